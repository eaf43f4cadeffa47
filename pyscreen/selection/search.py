"""The loop behind every method: screen given the model, admit the best, select among them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats
from pyscreen.selection.candidates import Support
from pyscreen.selection.concordance import ConcordanceModel
from pyscreen.selection.criterion import pruned
from pyscreen.selection.evidence import critical_deviance
from pyscreen.selection.model import Model, Path
from pyscreen.stats.permutation import null_threshold

FIRST_FEATURE_LEVEL = 0.05  # family-wise
_CONTENDERS = 5  # for the first feature: the largest score may be a few rows' fluke
_NOISE_COUNT = 0.3  # of null features expected above the threshold of GC-SS
_BATCH = 20  # the most that the concordance methods admit at once
_ALL_AT_ONCE = 50  # up to this many features, "psc" needs no screening
_APART_IN_BATCH = 0.01  # a near-duplicate waits for a later round, where it must stand on its own
_ISIS_ROUNDS = 10
_CARRIED = 2  # out of a first round of ISIS that selects nothing

NO_SIGNAL = "no feature passed the test for a first feature"
REPEATED = "a model repeated"
FULL = "the model reached its size cap"
PERFECT = "the fit is perfect"
OUT_OF_ROUNDS = "max_rounds was reached"


class Round(NamedTuple):
    admitted: Support
    dropped: Support
    model: Support  # at the end of the round
    best_score: float
    threshold: float


@dataclass
class Search:
    """Runs once. Its findings are `path`, `rounds`, `stopped` and the widest `last_pool`."""

    model: Model
    rounds: list[Round] = field(default_factory=list)
    stopped: str = ""
    last_pool: Support = ()

    def __post_init__(self) -> None:
        self.candidates, self.settings = self.model.candidates, self.model.settings
        self.cap = min(
            self.settings.size_cap(self.candidates.n, self.model.n_given), self.candidates.p
        )
        self.rng = np.random.default_rng(self.settings.seed) if self.settings.permutes else None
        self.first_price = critical_deviance(FIRST_FEATURE_LEVEL, self.candidates.p)
        self.path = self._run()

    def _run(self) -> Path:
        model, settings = self.model, self.settings
        pool: Support = ()
        scores = self._scores(pool)
        passed = self._first_feature_passes(scores[:, 0])
        start = self._starting_set(scores[:, 0])
        lookout = _LookAhead(model)
        # Features that fail alone may pay together, unless the price is lower than that test.
        if not (passed or start or (lookout.steps and model.price >= self.first_price)):
            self.stopped = NO_SIGNAL
            return model.tune(())
        if start:
            pool = start
            self.rounds.append(Round(pool, (), pool, float(scores[:, 0].max()), np.nan))
            scores = self._scores(pool)
        screened = set()
        limit = settings.max_rounds or (_ISIS_ROUNDS if settings.family else 10 * self.cap + 10)
        while True:
            screened.add(frozenset(pool))
            admitted, threshold = self._admit(pool, scores)
            best_score = float(scores[:, 0].max())
            if settings.method == "pc-ss" and not admitted and lookout.spare:
                admitted = self._independent(pool, scores[:, 0], 1)
            grown = pool + admitted
            is_last = len(screened) >= limit
            if lookout.goes_on(pool, admitted, best_score >= threshold) and not (
                is_last or len(grown) >= self.cap or model.is_perfect(grown)
            ):
                pool = grown
                self.rounds.append(Round(admitted, (), pool, best_score, threshold))
            else:
                self.last_pool = grown
                path = model.tune(lookout.settled(grown))
                pool = model.support_at(path.pool, path.knots[path.chosen])
                is_first = len(screened) == 1 and not is_last
                if settings.family and is_first and not pool and self.cap > _CARRIED:
                    pool = grown[:_CARRIED]  # features may pay only beside those they conceal
                dropped = tuple(k for k in grown if k not in pool)
                self.rounds.append(Round(admitted, dropped, pool, best_score, threshold))
                if not (passed or start or pool):
                    self.stopped, self.last_pool = NO_SIGNAL, ()
                    return path
                for reason, holds in (
                    (PERFECT, model.is_perfect(pool)),
                    (FULL, len(pool) >= self.cap and self.cap < self.candidates.p),
                    (REPEATED, frozenset(pool) in screened),
                    (OUT_OF_ROUNDS, is_last),
                ):
                    if holds:
                        self.stopped = reason
                        return path
            scores = self._scores(pool)

    def _scores(self, pool: Support) -> Floats:
        if self.rng is None:
            return self.model.scores(pool, None)
        return self.model.scores(pool, self.candidates.problem.design.permutations(1, self.rng)[0])

    def _first_feature_passes(self, strengths: Floats) -> bool:
        model = self.model
        if not isinstance(model, ConcordanceModel):
            return True
        if self.settings.conditional == "raw":
            strengths = model.studentised((), None)[:, 0]
        contenders = model.best((), strengths, _CONTENDERS)
        model.least = int(any(model.gain((), k) >= self.first_price for k in contenders))
        return bool(model.least)

    def _starting_set(self, strengths: Floats) -> Support:
        settings, candidates = self.settings, self.candidates
        offered: Iterable[int] = np.searchsorted(
            candidates.problem.candidates, settings.start
        ).tolist()
        if settings.method == "psc" and candidates.p <= min(self.cap, _ALL_AT_ONCE):
            offered = range(candidates.p)
        start = candidates.independent((), offered, self.cap)
        if settings.start_best:
            start += self._independent(start, strengths, settings.start_best)
        return start

    def _admit(self, pool: Support, scores: Floats) -> tuple[Support, float]:
        """The features that the method's own rule lets in, and its threshold if it has one."""
        settings, strengths = self.settings, scores[:, 0]
        count, threshold = self.cap - len(pool), np.nan
        if settings.family is None:
            count = min(max(count // 2, 1), _BATCH)  # leaves room for those that they conceal
        elif not self.rounds and settings.max_rounds != 1:
            count = max(2 * count // 3, 1)
        if settings.method == "gc-ss":
            count = settings.admit
            threshold = critical_deviance(_NOISE_COUNT, self.candidates.p) ** 0.5
            if settings.conditional == "raw":
                assert isinstance(self.model, ConcordanceModel)
                threshold *= float(np.linalg.norm(self.model.gradient(pool)))
        elif settings.permutes:
            threshold = null_threshold(scores[:, 1:], settings.null_rank)
            count = min(count, int(np.count_nonzero(strengths >= threshold)))
        return self._independent(pool, strengths, count), threshold

    def _independent(self, pool: Support, strengths: Floats, count: int) -> Support:
        """The `count` best that fit under the cap, passing over any that the others imply."""
        count = wanted = min(count, self.cap - len(pool))
        while count > 0:
            best = self.model.best(pool, strengths, wanted)
            if self.settings.family is None:
                admitted = self.candidates.independent(pool, best, count, _APART_IN_BATCH)
            else:
                admitted = self.candidates.independent(pool, best, count)
            if len(admitted) == count or len(best) < wanted or wanted > 8 * count:
                return admitted
            wanted *= 2
        return ()


class _LookAhead:
    """Puts off selection while features come in one or two at a time.

    Nothing need be dropped while each feature pays its price. And one that does not may yet reveal
    others that pay for it, so a few below the threshold are let in on trial.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.steps = model.settings.look_ahead if model.settings.method in ("gc-ss", "pc-ss") else 0
        self.spare, self.debt = self.steps, 0.0

    def goes_on(self, pool: Support, admitted: Support, above_threshold: bool) -> bool:
        if not 0 < len(admitted) <= self.steps:
            return False
        assert isinstance(self.model, ConcordanceModel)
        self.debt += self.model.price_of(len(pool + admitted)) - self.model.price_of(len(pool))
        for k, feature in enumerate(admitted):
            self.debt -= self.model.gain(pool + admitted[:k], feature)
        if self.debt <= 0:
            self.spare, self.debt = self.steps, 0.0
        elif not above_threshold:
            self.spare -= 1
        return self.spare > 0

    def settled(self, pool: Support) -> Support:
        """`pool` without those on trial that did not pay. The next trial starts afresh."""
        in_debt, self.spare, self.debt = self.debt > 0, self.steps, 0.0
        if in_debt and isinstance(self.model, ConcordanceModel):
            return pruned(self.model, pool, pool)
        return pool
