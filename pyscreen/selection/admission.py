"""Admission rules: which terms each method lets in during a round of the search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.selection.candidates import Support
from pyscreen.selection.concordance import ConcordanceModel
from pyscreen.selection.criterion import margin, pruned
from pyscreen.selection.evidence import critical_deviance
from pyscreen.selection.model import Model, Path
from pyscreen.selection.settings import MOST_FEATURES
from pyscreen.selection.span import APART
from pyscreen.stats.permutation import null_threshold

FIRST_FEATURE_LEVEL = 0.05  # family-wise

# These were set by study_selection.
_CONTENDERS = 5  # for the first feature: the largest score may be a few rows' fluke
_NOISE_COUNT = 0.3  # of null features expected above the threshold of GC-SS
_BATCH = 20  # the most that the concordance methods admit at once
_ALL_AT_ONCE = 50  # up to this many features, "psc" needs no screening
_APART_IN_BATCH = 0.01  # a near-duplicate waits for a later round, where it must stand on its own

_ROUNDS_PER_TERM = 10  # a guard only: searches end long before
_MOST_PASSED_OVER = 8  # redundant candidates, for each that is admitted
_ISIS_ROUNDS = 10  # as in R's SIS
_ISIS_FIRST_SHARE = 2 / 3  # of the model, in the first round (Fan, Samworth and Wu 2009)
_ISIS_CARRIED = 2  # out of a first round that selects nothing


class Offer(NamedTuple):
    terms: Support
    best_score: float
    threshold: float = math.nan


class Rule(ABC):
    apart: ClassVar[float] = APART  # the share of a term's variance that must be new in a batch

    def __init__(self, model: Model) -> None:
        self.model, self.candidates, self.settings = model, model.candidates, model.settings
        settings, n = self.settings, self.candidates.n
        cap = settings.max_features
        if cap is None:
            cap = min(
                max(model.size_cap(), len(settings.start), settings.start_best), MOST_FEATURES
            )
        self.cap = max(min(cap, n - len(model.covariates) - 3, self.candidates.p), 0)
        self.max_rounds = settings.max_rounds or _ROUNDS_PER_TERM * (self.cap + 1)
        self.has_signal = True  # so that an empty model may be screened again
        self._scored: tuple[Support | None, Floats] = None, np.empty(0)

    def start(self) -> Offer | None:
        """The first model, or None if the search need not begin."""
        positions = self.candidates.problem.candidates.searchsorted(self.settings.start)
        return self._starting(positions.tolist())

    def _starting(self, offered: Iterable[int]) -> Offer:
        strengths = self.scores(())[:, 0]
        terms = self.model.span.independent((), offered, self.cap)
        terms += self.strongest(terms, strengths, self.settings.start_best)
        return Offer(terms, float(strengths.max()))

    @abstractmethod
    def admit(self, support: Support) -> Offer:
        """The terms that join `support` in this round."""

    def defers(self, support: Support, offer: Offer) -> bool:
        """Whether to screen again before selecting."""
        return False

    def select(self, pool: Support) -> tuple[Path, Support]:
        path = self.model.tune(pool)
        return path, self.model.support_at(path.pool, path.knots[path.chosen])

    def is_full(self, support: Support) -> bool:
        return self.room(support) <= 0

    def is_repeat(self, support: Support, screened: set[frozenset[int]]) -> bool:
        """Whether another round on the model that was just selected could find nothing new."""
        return frozenset(support) in screened

    def room(self, support: Support) -> int:
        """For more features."""
        return self.cap - len(support)

    def notes(self) -> tuple[str, ...]:
        """What the user should know of the search that has been run."""
        return ()

    def scores(self, support: Support) -> Floats:
        """Each candidate's strength given `support`; under a shuffle too, if the rule uses one."""
        if self._scored[0] != support:
            self._scored = support, self._scores(support, self._permutation())
        return self._scored[1]

    def _scores(self, support: Support, permutation: Positions | None) -> Floats:
        return self.model.scores(support, permutation)

    def _permutation(self) -> Positions | None:
        return None

    def strongest(self, support: Support, strengths: Floats, count: int) -> Support:
        """The `count` best that fit under the cap, passing over any that the others imply."""
        count = wanted = min(count, self.room(support))
        while count > 0:
            best = self.model.best(support, strengths, wanted)
            terms = self.model.span.independent(support, best, count, self.apart)
            if len(terms) == count or len(best) < wanted or wanted > _MOST_PASSED_OVER * count:
                return terms
            wanted *= 2
        return ()

    def _offer(self, support: Support, count: int, threshold: float = math.nan) -> Offer:
        strengths = self.scores(support)[:, 0]
        return Offer(self.strongest(support, strengths, count), float(strengths.max()), threshold)


class _Shuffling(Rule):
    """Admits only those that beat the `null_rank`-th best score of one shuffle of the rows."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.rng = np.random.default_rng(self.settings.seed)

    def _permutation(self) -> Positions:
        return self.candidates.problem.design.permutations(1, self.rng)[0]

    def _offer(self, support: Support, count: int, threshold: float = math.nan) -> Offer:
        scores = self.scores(support)
        threshold = null_threshold(scores[:, 1:], self.settings.null_rank)
        passing = int(np.count_nonzero(scores[:, 0] >= threshold))
        return super()._offer(support, min(count, passing), threshold)


class _ByConcordance(Rule):
    """‖β‖ = 1 leaves no room for the empty model, so a first feature must pass a test."""

    apart = _APART_IN_BATCH
    model: ConcordanceModel
    first_level = FIRST_FEATURE_LEVEL

    def start(self) -> Offer | None:
        start = super().start()
        model, is_raw = self.model, self.settings.conditional == "raw"
        strengths = (model.scores((), None) if is_raw else self.scores(()))[:, 0]
        self.critical = critical = critical_deviance(self.first_level, self.candidates.p)
        self.first_contenders = model.best((), strengths, _CONTENDERS)
        passed = any(model.gain((), k) >= critical for k in self.first_contenders)
        if passed:
            model.criterion.least, model.first_threshold = 1, critical
        self.has_signal = passed or bool(start and start.terms)
        # Features that fail alone may pay together, unless their penalty is less than that test.
        is_strict = model.criterion.per_feature >= critical
        return start if self.has_signal or (self._looks_ahead() and is_strict) else None

    def _looks_ahead(self) -> bool:
        return False

    def _scores(self, support: Support, permutation: Positions | None) -> Floats:
        is_raw = self.settings.conditional == "raw"
        return (self.model.raw_scores if is_raw else self.model.scores)(support, permutation)

    def _batch(self, support: Support) -> int:
        """Half of the room that is left, which leaves some for the features that these conceal."""
        return min(max((self.cap - len(support)) // 2, 1), _BATCH)


class _LookingAhead(_ByConcordance):
    """Puts off selection while terms come in one or two at a time.

    Nothing need be dropped while each term lowers the criterion. And one that does not may yet
    reveal others that make up for it, so a few below the threshold are let in on trial.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.trials_left = self.settings.look_ahead
        self.excess = 0.0  # of the criterion over its least

    def _looks_ahead(self) -> bool:
        return self.settings.look_ahead > 0

    def defers(self, support: Support, offer: Offer) -> bool:
        if not 0 < len(offer.terms) <= self.settings.look_ahead:
            return False
        for k, term in enumerate(offer.terms):
            self.excess -= margin(self.model, support + offer.terms[:k], term)
        if self.excess <= 0:
            self.trials_left, self.excess = self.settings.look_ahead, 0.0
        elif not offer.best_score >= offer.threshold:
            self.trials_left -= 1
        return self.trials_left > 0

    def select(self, pool: Support) -> tuple[Path, Support]:
        if self.excess > 0:
            pool = pruned(self.model, pool, pool)
        self.trials_left, self.excess = self.settings.look_ahead, 0.0
        return super().select(pool)


class Psc(_ByConcordance):
    """A batch of the best; or all at once, if they are few."""

    def _starting(self, offered: Iterable[int]) -> Offer:
        are_few = self.candidates.p <= min(self.cap, _ALL_AT_ONCE)
        return super()._starting(range(self.candidates.p) if are_few else offered)

    def admit(self, support: Support) -> Offer:
        return self._offer(support, self._batch(support))


class PcSs(_Shuffling, _LookingAhead):
    """Those that beat a shuffle; failing any, the best on trial."""

    def admit(self, support: Support) -> Offer:
        offer = self._offer(support, self._batch(support))
        if offer.terms or not self.trials_left:
            return offer
        return offer._replace(terms=self.strongest(support, self.scores(support)[:, 0], 1))


class GcSs(_LookingAhead):
    """The `admit` best."""

    def admit(self, support: Support) -> Offer:
        threshold = math.sqrt(critical_deviance(_NOISE_COUNT, self.candidates.p))
        if self.settings.conditional == "raw":
            threshold *= float(np.linalg.norm(self.model.gradient(support)))
        return self._offer(support, self.settings.admit, threshold)


class Isis(Rule):
    """Enough to fill the model."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.max_rounds = self.settings.max_rounds or _ISIS_ROUNDS
        self.is_first = self.max_rounds > 1  # of several rounds

    def admit(self, support: Support) -> Offer:
        count = self.cap - len(support)
        if self.is_first and not support:
            count = max(int(_ISIS_FIRST_SHARE * count + 1e-9), 1)
        return self._offer(support, count)

    def select(self, pool: Support) -> tuple[Path, Support]:
        path, support = super().select(pool)
        if self.is_first and not support and self.cap > _ISIS_CARRIED:
            support = pool[:_ISIS_CARRIED]  # features may pay only beside those that they conceal
        self.is_first = False
        return path, support


class PermutedIsis(_Shuffling, Isis):
    """Those that beat a shuffle, up to enough to fill the model."""
