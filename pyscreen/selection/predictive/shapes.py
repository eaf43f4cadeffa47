"""The curves, products and gaps that would improve a linear stack.

The stack has taken the lines and factors, however many they are, so least squares on what it leaves
is enough. Its index is bent first, as the link will be: a bend in the link needs no term.
"""

from collections.abc import Iterable

import numpy as np

from pyscreen._types import Floats
from pyscreen.models import links
from pyscreen.models.terms import Curve, Term
from pyscreen.selection.calibrating import bend
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.selection.ebic import Criterion
from pyscreen.selection.evidence import on_one_df, score_chi_square
from pyscreen.selection.proposals import Proposal, Proposer
from pyscreen.selection.related import RelatedRows
from pyscreen.selection.settings import Settings
from pyscreen.selection.span import Span
from pyscreen.stats.projection import orthonormal_basis

# These were set by benchmarks/study_prediction.py.
_MOST_LEADING, _LEADING_Z, _LEADING_DF = 12, 2.0, 3  # features whose own terms are refitted
_PIECES = 4  # of the bend
_MOST_ROUNDS = 8
_ROWS_PER_DF, _MOST_DF = 5, 200  # of all the terms


class Shapes:
    """A forward search on all the rows. Each training set then tests its finds on its own rows.

    A search of its own would give a set more only by a false find, which is rare.
    """

    def __init__(
        self,
        candidates: Candidates,
        settings: Settings,
        targets: Floats,
        index: Floats,
        masks: Floats,
    ) -> None:
        """`index` is the stack's for each of `targets`, out of fold. `masks` mark the sets."""
        self.candidates, self.settings, rows = candidates, settings, candidates.rows
        self.criterion = Criterion(candidates, settings)
        self.proposer = Proposer(candidates, self.criterion, settings)
        pairs = zip(index, targets, strict=True)
        bent = np.array([links.latent(bend(own, wanted, _PIECES), own) for own, wanted in pairs])
        self.span = Span(candidates, orthonormal_basis(bent.T[rows]).T)
        self.scores = orthonormal_basis(targets.T[rows]).T * candidates.n**0.5
        self.masks = masks[:, rows] > 0
        self.related = None
        if not candidates.problem.design.is_independent:
            self.related = RelatedRows(self.span, self.scores, 0)
        self.support: Support = ()
        self.passes: dict[int, list[bool]] = {}  # of each term found, in each set

    def by_set(self, weights: Floats) -> list[tuple[Term, ...]]:
        """`weights` are the candidates' in the stack, in sds of what it leaves."""
        best = np.argsort(-weights, kind="stable")[:_MOST_LEADING]
        best = best[weights[best] * self.candidates.n**0.5 > _LEADING_Z].tolist()
        leading = [k for k in best if self.candidates.term(k).df <= _LEADING_DF]
        self._take(self.span.independent((), leading, self.candidates.n // 10))
        for _ in range(_MOST_ROUNDS):
            if not (self._admit(self._derived()) or self._admit(self._pairs())):
                break
        return [
            _finest(self.candidates.term(k) for k, passes in self.passes.items() if passes[which])
            for which in range(len(self.masks))
        ]

    def _take(self, support: Support) -> None:
        self.support = support
        self.residuals = orthonormal_basis(self.span.residuals(support, self.scores).T).T

    def _scanned(self) -> Floats:
        related = self.related
        residuals = self.residuals if related is None else related.weights(self.support)
        return residuals * self.candidates.n**0.5

    def _derived(self) -> list[Proposal]:
        residuals = self._scanned()
        if not len(residuals):
            return []
        proposals = list(self.proposer.singles(self.support, residuals))
        if self.settings.interactions != "none":
            proposals += self.proposer.products(self.support, residuals)
        return proposals

    def _pairs(self) -> Iterable[Proposal]:
        if self.settings.interactions == "none" or not len(residuals := self._scanned()):
            return ()
        scores = np.linalg.norm(self.candidates.products(self.scores), axis=1)
        return self.proposer.pairs(self.support, residuals, scores / self.candidates.n**0.5)

    def _admit(self, proposals: Iterable[Proposal]) -> bool:
        """Those that pay, best first, if they still do beside the better ones."""
        numbers = {self.proposer.number(each): None for each in proposals}
        margins = {k: self._margin(k) for k in numbers if k is not None and k not in self.support}
        before = len(self.support)
        for term in sorted(margins, key=margins.__getitem__, reverse=True):
            if margins[term] > 0 and (len(self.support) == before or self._margin(term) > 0):
                self.passes[term] = self._passes(term)
                self._take((*self.support, term))
        return len(self.support) > before

    def _margin(self, term: int) -> float:
        df = len(self.span.basis(self.support)) + self.candidates.term(term).df
        if df * len(self.scores) > min(self.candidates.n // _ROWS_PER_DF, _MOST_DF):
            return 0.0
        return self._gain(term) - self.criterion.threshold(self.support, term)

    def _gain(self, term: int) -> float:
        if self.related is None:
            return self._deviance(self._columns(term), self.residuals)
        return self.related.deviance(self.support, self.candidates.fetch((term,))[0].winsorised)

    def _columns(self, term: int) -> Floats:
        columns, basis = self.candidates.fetch((term,))[0].winsorised, self.span.basis(self.support)
        return columns - columns.dot(basis.T).dot(basis)

    def _deviance(self, columns: Floats, residuals: Floats) -> float:
        df = columns.shape[1] - 1 - len(self.span.basis(self.support))
        tests = [score_chi_square(columns, each, df) for each in residuals]
        return float(on_one_df(*np.sum(tests, axis=0))) if tests else 0.0

    def _passes(self, term: int) -> list[bool]:
        """The gain in a set is that on all the rows, times the set's share of the deviance."""
        columns = self._columns(term)
        deviances = np.array(
            [self._deviance(columns[:, m], self.residuals[:, m]) for m in self.masks]
        )
        needed = self.criterion.threshold(self.support, term) * deviances[-1]
        by_fold = (self._gain(term) * deviances[:-1] >= needed).tolist()
        # Where little can be predicted, a false term does much harm, so most folds must agree.
        return [*by_fold, 2 * sum(by_fold) >= len(by_fold)]


def _finest(terms: Iterable[Term]) -> tuple[Term, ...]:
    """A feature's finest curve holds its others."""
    by_df = sorted(terms, key=lambda term: term.df)
    kept = {term.features if isinstance(term, Curve) else term: term for term in by_df}
    return tuple(sorted(kept.values(), key=lambda term: term.order))
