"""The adaptive method's rule: GC-SS over terms of every kind."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from pyscreen._messages import Text
from pyscreen._types import Floats
from pyscreen.models.terms import Curve
from pyscreen.selection.admission import GcSs, Offer
from pyscreen.selection.candidates import Support
from pyscreen.selection.criterion import margin, pruned, without, worsening
from pyscreen.selection.model import Model, Path
from pyscreen.selection.proposals import Proposal, Proposer
from pyscreen.selection.restart import WidePool, has_signs_of_more
from pyscreen.selection.settings import MOST_FEATURES
from pyscreen.stats.projection import equivalent_z

# All were set by study_selection.
_CONTENDERS = 3  # lines and factors that are tested exactly, once the best has failed
_CONTENDING_SHARE = 0.6  # of its threshold, which such a one's score must reach
_TRIAL_SLACK = 4.0  # a trial that comes this near to paying is judged by refits
_CONCEALING = 0.05  # a feature that correlates less with every other conceals none
_REVEALED = 0.5  # a trial goes on only if it has raised the next score by this much
_OBVIOUS, _MOST_OBVIOUS = 1.25, 20  # lines with so many times their threshold come in together


class Adaptive(GcSs):
    """Lines and factors while they pay. Then, in order of cost, whatever else does."""

    first_level = 0.03  # leaves 0.02 of a family-wise 0.05 for the other kinds of term

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.proposer = Proposer(model.candidates, model.criterion, model.settings)
        self.most_df = min(self.candidates.n // 2, MOST_FEATURES) // model.n_indices
        self.max_rounds = self.settings.max_rounds or self.max_rounds + self.most_df
        self.has_least_squares = model.n_indices == 1 and model.related is None  # as a stand-in
        self.shortlist: list[Proposal] = []
        self.exhausted: dict[frozenset[int], Support] = {}  # with the lines that were on trial
        self._prunings: dict[Support, Support] = {}
        self.selections: Counter[frozenset[int]] = Counter()
        self.settled: Support | None = None  # a model to select from in this round

    def start(self) -> Offer:
        start = super().start()
        # Whether a first line may come in by the criterion, which under the BIC is too lax.
        self.may_begin = start is not None or self.model.criterion.per_feature > self.critical
        return start or Offer((), 0.0)

    def room(self, support: Support) -> int:
        return self.cap - len(self.model.criterion.features(support))

    def is_full(self, support: Support) -> bool:
        """At the cap, the features in the model may still gain curves and products."""
        is_capped = self.room(support) <= 0 and self.cap < self.candidates.p
        return is_capped and frozenset(support) in self.exhausted

    def is_repeat(self, support: Support, screened: set[frozenset[int]]) -> bool:
        self.selections[key := frozenset(support)] += 1
        return key in self.exhausted or self.selections[key] > 1

    def admit(self, support: Support) -> Offer:
        model, offer, key = self.model, super().admit(support), frozenset(support)
        if offer.terms and self._paying(support, offer.terms[:1]):
            terms = offer.terms + self._obvious(support, offer.terms)
        elif key in self.exhausted or not self.cap or model.is_perfect(support):
            terms = ()
            self.exhausted.setdefault(key, ())
        else:
            terms = self._best(support, self._contenders(support)) or self._derived(support)
            # The dearest searches wait until the model has been pruned.
            if not terms and (key in self.selections or self._pruned(support) == support):
                self.exhausted[key] = ()
                terms = self._pair(support) or self._together(support, offer.threshold)
                if terms:
                    del self.exhausted[key]
        if model.criterion.least and not (terms or support):  # it passed the first feature's test
            terms = (max(self.first_contenders, key=lambda k: model.gain((), k)),)
        if terms:
            self.has_signal = True
        elif self.settings.tune == "cv" and support:  # the folds may want a few more
            terms, self.settled = self.exhausted.get(key, ()), support
        return offer._replace(terms=terms)

    def defers(self, support: Support, offer: Offer) -> bool:
        return bool(offer.terms and self.settings.look_ahead) and self.settled is None

    def _obvious(self, support: Support, admitted: Support) -> Support:
        """Lines that plainly pay beside `admitted`, which saves a refit and a pass each."""
        model, strengths = self.model, self.scores(support)[:, 0]
        bar = _OBVIOUS * model.criterion.per_feature
        if (
            len(admitted) > 1
            or not self.has_least_squares
            or np.count_nonzero(strengths**2 > bar) < 2
        ):
            return ()
        best = model.best(support, strengths * (strengths**2 > bar), _MOST_OBVIOUS)
        taken, residuals = admitted, model.residuals(support)
        for term, part in zip(best, self.candidates.fetch(best), strict=True):
            if term in taken or self.candidates.is_factor[term] or self.room(support + taken) < 1:
                continue
            if model.span.independent(support + taken, (term,), 1):
                column, left = model.span.residuals(
                    support + taken, np.vstack([part.winsorised, residuals])
                )
                if model.test(support, column[None], left[None]) > bar:
                    taken += (term,)
        return taken[1:]

    def _derived(self, support: Support) -> Support:
        if terms := self._best_listed(support, self.shortlist):
            return terms
        proposer, residuals = self.proposer, self.model.whitened_residuals(support)
        proposals = list(proposer.singles(support, residuals))
        if self.settings.interactions != "none":
            proposals += proposer.products(support, residuals)
        return self._best_listed(support, proposals)

    def _pair(self, support: Support) -> Support:
        if self.settings.interactions == "none" or (
            self.room(support) < 2 and self.cap < self.candidates.p
        ):
            return ()
        residuals, scores = self.model.whitened_residuals(support), self.scores(support)[:, 0]
        return self._best_listed(support, self.proposer.pairs(support, residuals, scores))

    def _contenders(self, support: Support) -> list[int]:
        """The next best own terms, and those of the features that only derived terms use."""
        strengths, criterion = self.scores(support)[:, 0], self.model.criterion
        best = self.model.best(support, strengths, _CONTENDERS)
        if self.candidates.has_factors:  # their scores are low if they correlate with the model
            best += self.model.best(support, strengths * self.candidates.is_factor, _CONTENDERS)
        return [
            k
            for k in dict.fromkeys(best + criterion.features(support))
            if k not in support
            and (
                self.candidates.is_factor[k]
                or strengths[k] ** 2 > _CONTENDING_SHARE * criterion.threshold(support, k)
            )
        ]

    def _best(self, support: Support, terms: Iterable[int]) -> Support:
        """The one that lowers the criterion most, if any does."""
        margins = self._paying(support, terms)
        return (max(margins, key=margins.__getitem__),) if margins else ()

    def _paying(self, support: Support, terms: Iterable[int]) -> dict[int, float]:
        df = len(self.model.matrix(support).gram) - self.model.n_given
        margins = {
            k: margin(self.model, support, k)
            for k in terms
            if k not in support
            and (support or self.may_begin or k >= self.candidates.p)
            and self.room((*support, k)) >= 0
            and df + self.candidates.term(k).df <= self.most_df
        }
        return {k: value for k, value in margins.items() if value > 0}

    def _best_listed(self, support: Support, proposals: Iterable[Proposal]) -> Support:
        """The same of proposals. The others that pay are tried first in the next round."""
        numbered = {k: each for each in proposals if (k := self.proposer.number(each)) is not None}
        paying = self._paying(support, numbered)
        self.shortlist = [numbered[k] for k in paying]
        return self._best(support, paying)

    def _together(self, support: Support, threshold: float) -> Support:
        """Lines that pay only beside each other: a few on trial, or many from a wide pool."""
        if not (support or self.may_begin) or self.room(support) <= 0:
            return ()
        trial, excess = self._looked_ahead(support, threshold)
        self.exhausted[frozenset(support)] = trial
        if excess < _TRIAL_SLACK and len(trial) > 1 and (terms := self._judged(support, trial)):
            return terms
        if not self.has_least_squares:
            return ()
        if not has_signs_of_more(self.scores(support)[:, 0], self.candidates.n):
            return ()
        pool = WidePool(self.model, support, self.model.working_response(support)[0])
        new = tuple(k for k in pool.proposed(self.room(pool.others)) if k not in support)
        new = self.model.span.independent(support, new, len(new))
        return self._judged(support, new) if len(new) > 1 else self._best(support, new)

    def _looked_ahead(self, support: Support, threshold: float) -> tuple[Support, float]:
        """GC-SS's trial, by least squares on one fit's residuals; and the least that it costs."""
        model = self.model
        if self.settings.conditional == "raw":
            threshold /= float(np.linalg.norm(model.gradient(support)))
        trial: Support = ()
        first, is_cv = np.empty(0), self.settings.tune == "cv"
        left, excess, least, df = self.settings.look_ahead, 0.0, np.inf, model.matrix(support).df
        while left:
            scores = self._trial_scores(support, trial)
            first = first if trial else scores[:, 0]
            if not (terms := self.strongest(support + trial, scores[:, 0], 1)):
                break
            score = scores[terms[0], 0]
            if trial and not is_cv and score < min(first[terms[0]] + _REVEALED, threshold):
                break
            excess += model.criterion.threshold(support + trial, terms[0])
            excess -= float(equivalent_z(score, df - len(trial))) ** 2
            trial, left, least = trial + terms, left - (score < threshold), min(least, excess)
            if excess < 0 and len(trial) > 1:
                break
            if not is_cv and not self.candidates.has_correlates(terms, _CONCEALING):
                break
        return trial, least

    def _trial_scores(self, support: Support, trial: Support) -> Floats:
        if self.model.related is not None or not (trial or self.settings.conditional == "raw"):
            return self.scores(support + trial)
        return self.model.scores_for(support + trial, self.model.residuals(support))

    def _judged(self, support: Support, new: Support) -> Support:
        """Those of `new` that the criterion keeps, if it prefers the model that results."""
        model, criterion = self.model, self.model.criterion
        kept = pruned(model, support + new, support + new)
        terms = tuple(k for k in kept if k not in support)
        relief = criterion.relief(kept) - criterion.relief(support)
        if not terms or self.room(kept) < 0 or worsening(model, support, kept) >= relief:
            return ()
        self.settled = kept
        return terms

    def select(self, pool: Support) -> tuple[Path, Support]:
        if self.settled is not None:
            pool, self.settled = self.settled, None
        support = self._pruned(pool)
        return self.model.path_through(support), support

    def _pruned(self, pool: Support) -> Support:
        if pool not in self._prunings:
            simplest = self._simplest(pool)
            self._prunings[pool] = pruned(self.model, simplest, simplest)
        return self._prunings[pool]

    def _simplest(self, pool: Support) -> Support:
        """One shape for each feature: its finest curve, or its line if no bend is needed."""
        model, candidates = self.model, self.candidates
        curves = [k for k in pool if k >= candidates.p and isinstance(candidates.term(k), Curve)]
        for curve in sorted(curves, key=lambda k: -candidates.term(k).df):
            if curve not in pool:
                continue
            (line,) = model.criterion.features((curve,))
            lesser = [k for k in curves if k != curve and model.criterion.features((k,)) == [line]]
            pool = tuple(k for k in pool if k != line and k not in lesser)
            straight = (*without(pool, curve), line)
            if margin(model, straight, curve) < 0 < margin(model, straight[:-1], line):
                pool = straight
        return pool

    def notes(self) -> tuple[str, ...]:
        paired, p = self.proposer.paired, self.candidates.p
        if not paired:
            return ()
        rows = self.proposer.sample.n
        notes: tuple[str, ...] = ()
        if rows < self.candidates.n:
            note = 'Terms were shortlisted on {rows:,} rows; {interactions}="all" uses them all.'
            notes = (Text(note, rows=rows),)
        if paired == p:
            return (
                f"All {p * (p - 1) // 2:,} pairs of features were scanned for products.",
                *notes,
            )
        note = (
            "Products were sought with each selected feature, and among the {paired:,} most "
            'promising of the {p:,}; {interactions}="all" scans every pair.'
        )
        return (Text(note, paired=paired, p=p), *notes)
