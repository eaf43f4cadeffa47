"""The adaptive method's rule: GC-SS over terms of every kind."""

from collections.abc import Iterable

from pyscreen._messages import Text
from pyscreen.models.terms import Curve
from pyscreen.selection.admission import GcSs, Offer
from pyscreen.selection.candidates import Support
from pyscreen.selection.criterion import margin, pruned, without, worsening
from pyscreen.selection.model import Model, Path
from pyscreen.selection.proposals import Proposal, Proposer
from pyscreen.selection.restart import WidePool, has_signs_of_more
from pyscreen.selection.settings import MOST_FEATURES

_CONTENDERS = 3  # lines and factors that are tested exactly, once the best has failed
_CONTENDING_SHARE = 0.6  # of its threshold, which such a one's score must reach


class Adaptive(GcSs):
    """Lines and factors while they pay. Then, in order of cost, whatever else does.

    Only when nothing does are lines let in on trial.
    """

    first_level = 0.03  # leaves 0.02 of a family-wise 0.05 for the other kinds of term

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.proposer = Proposer(model)
        self.most_df = min(self.candidates.n // 2, MOST_FEATURES) // model.n_indices
        self.max_rounds = self.settings.max_rounds or self.max_rounds + self.most_df
        self.shortlist: list[Proposal] = []
        self.exhausted: set[frozenset[int]] = set()

    def start(self) -> Offer:
        start = super().start()
        self.may_try = start is not None
        return start or Offer((), 0.0)

    def room(self, support: Support) -> int:
        return self.cap - len(self.model.criterion.features(support))

    def is_full(self, support: Support) -> bool:
        return self.room(support) <= 0 and self.cap < self.candidates.p

    def admit(self, support: Support) -> Offer:
        offer = super().admit(support)
        if not (support or self.may_try):
            offer = offer._replace(terms=())
        on_trial, key = self.excess > 0, frozenset(support)
        if on_trial or key in self.exhausted or self.cap == 0:
            return offer
        if offer.terms and margin(self.model, support, offer.terms[0]) > 0:
            return offer
        if terms := self._richer(support):
            self.has_signal = True
            return offer._replace(terms=terms)
        self.exhausted.add(key)
        return offer

    def _richer(self, support: Support) -> Support:
        model, proposer = self.model, self.proposer
        if terms := self._best(support, self._contenders(support)):
            return terms
        if terms := self._best_listed(support, self.shortlist):
            return terms
        if model.is_perfect(support):
            return ()
        residuals, multiplies = (
            model.whitened_residuals(support),
            self.settings.interactions != "none",
        )
        proposals = list(proposer.singles(support, residuals))
        if multiplies:
            proposals += proposer.products(support, residuals)
        terms = self._best_listed(support, proposals)
        if multiplies and not terms:
            terms = self._best_listed(support, proposer.pairs(support, residuals))
        return terms or self._restarted(support)

    def _contenders(self, support: Support) -> list[int]:
        """The next best own terms, and those of the features that only derived terms use."""
        if not (support or self.may_try):
            return []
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

    def _restarted(self, support: Support) -> Support:
        model, response = self.model, self.model.working_response(support)
        if not (support or self.may_try) or response is None:
            return ()
        if not has_signs_of_more(self.scores(support)[:, 0], self.candidates.n):
            return ()
        pool = WidePool(model, support, response)
        lines = pool.proposed(self.room(pool.others))
        new = tuple(k for k in lines if k not in support)
        new = model.span.independent(support, new, len(new))
        if len(new) <= 1:
            return self._best(support, new)
        kept = pruned(model, support + new, support + new)
        if self.room(kept) < 0 or worsening(model, support, kept) >= 0:
            return ()
        self.restarted = kept
        return tuple(k for k in kept if k not in support)

    def defers(self, support: Support, offer: Offer) -> bool:
        return self.restarted is None and super().defers(support, offer)

    restarted: Support | None = None  # the model that the wide pool has just led to

    def select(self, pool: Support) -> tuple[Path, Support]:
        if self.restarted is not None:
            pool, self.restarted = self.restarted, None
        return super().select(self._simplest(pool))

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
        if paired == p:
            return (f"All {p * (p - 1) // 2:,} pairs of features were scanned for products.",)
        note = (
            "Products were sought with each selected feature, and among the {paired:,} most "
            'promising of the {p:,}; {interactions}="all" scans every pair.'
        )
        return (Text(note, paired=paired, p=p),)
