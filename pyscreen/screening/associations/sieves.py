"""Quick, rough evidence for every pair of a tile of X and a panel of responses.

Evidence is a z: the normal deviate whose two tails are the pair's p-value. A sieve may overstate
it, which costs an exact test. It is not to understate it by more than its `margin`.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from pyscreen._types import Array, Bools
from pyscreen.data.block import Block
from pyscreen.data.problem import Problem
from pyscreen.screening.associations.scores import (
    MOST_MISSING,
    Packed,
    Rounded,
    Scores,
    conditioned,
    likely_terms,
    rank_scores,
    value_scores,
    without_plain_terms,
)
from pyscreen.stats.projection import equivalent_z
from pyscreen.stats.related import basis_of

# The margins, in z. Set by the "sieve" part of benchmarks/study_associations.py.
PLAIN_MARGIN = 0.3
_GAP_MARGIN = 0.3  # more, for a column with gaps
_BASIS_MARGIN = 10  # more, over √df: the exact test adds terms of its own to the covariates' basis
_WIDEST_MARGIN = 1.5


class Prepared(NamedTuple):
    """Some columns of X or of Y, as a sieve reads them."""

    parts: Any
    left_out: Bools  # those that only the exact test can judge
    has_gaps: bool = False


class Sieve(ABC):
    rows_per_column = 1  # of a matrix product
    bytes_per_cell = 4  # of a panel

    def __init__(self, problem: Problem) -> None:
        self.n, self.basis, self.df = len(problem.response), None, len(problem.response) - 1
        self.own_margin, self.terms = PLAIN_MARGIN, None
        if problem.given is not None:
            projection = basis_of(problem).common
            self.basis, self.df = projection.basis.astype(np.float32), max(projection.df, 2)
            self.terms = likely_terms(problem.given.values, projection)
            self.own_margin = min(PLAIN_MARGIN + _BASIS_MARGIN / self.df**0.5, _WIDEST_MARGIN)

    def margin(self, *, with_gaps: bool) -> float:
        return self.own_margin + _GAP_MARGIN * with_gaps

    def kinds(self, values: Array) -> Array:
        """For each response, -1 if it needs the exact test; a panel holds one kind of the rest."""
        return np.where(np.isnan(values).mean(axis=0) > MOST_MISSING, -1, 0)

    @abstractmethod
    def panel(self, values: Array) -> Prepared:
        """From responses in columns."""

    @abstractmethod
    def tile(self, block: Block) -> Prepared:
        """From a dense block."""

    @abstractmethod
    def evidence(self, tile: Any, panel: Any, span: slice) -> Array:
        """The panel's responses in `span` by columns, in float32 on a scale that rises with z."""

    def z_of(self, evidence: Array) -> Array:
        return evidence

    def evidence_at(self, z: float) -> float:
        return z


class CorrelationSieve(Sieve):
    """The evidence is r²."""

    def __init__(self, problem: Problem, *, ranked: bool) -> None:
        super().__init__(problem)
        self.ranked = ranked

    def panel(self, values: Array) -> Prepared:
        scores = without_plain_terms(self._scores(as_block(values)), self.terms, self.df)
        return Prepared(Rounded(scores), scores.left_out, scores.gaps is not None)

    def tile(self, block: Block) -> Prepared:
        scores = self._scores(block)
        return Prepared(Packed(scores), scores.left_out, scores.gaps is not None)

    def _scores(self, block: Block) -> Scores:
        return conditioned(
            rank_scores(block, 1) if self.ranked else value_scores(block), self.basis
        )

    def evidence(self, tile: Packed, panel: Rounded, span: slice) -> Array:
        return panel.squared_correlations(span, tile)[:, 0, 0]

    def z_of(self, evidence: Array) -> Array:
        return equivalent_z(np.sqrt(evidence.astype(np.float64) * self.df), self.df)

    def evidence_at(self, z: float) -> float:
        return -math.expm1(-(max(z, 0) ** 2) / (self.df - 1.5))


def as_block(values: Array) -> Block:
    return Block(values, np.arange(values.shape[1]))
