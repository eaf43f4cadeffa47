"""Screening given covariates: score x and y first, then project both off a flexible basis.

Ranking residuals instead would split the ties of x by the covariates.
"""

import math
from typing import ClassVar

import numpy as np

from pyscreen._caching import cached_property
from pyscreen._kernels.projected import ORDINARY, Projector, tabulate
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.problem import Given
from pyscreen.data.response import Response
from pyscreen.measures.measure import PATTERNS, Measure
from pyscreen.measures.omnibus import RANK_SCORES
from pyscreen.measures.pearson import finite_values
from pyscreen.measures.tie_blocks import OBSERVED, Chunk, tie_blocks
from pyscreen.stats.basis import condition_on
from pyscreen.stats.cox import PartialLikelihood
from pyscreen.stats.curves import midranks
from pyscreen.stats.products import picked_columns
from pyscreen.stats.projection import ConditionalScore, project_off, unit_columns


class SpearmanGiven(Measure):
    """The absolute partial correlation of the midranks. Arrays go by place."""

    name = "spearman"
    cost: float = 2
    x_degree: ClassVar[int] = 1  # of the polynomials in the ranks; 0 takes the values themselves
    y_degree: ClassVar[int] = 1

    def __init__(self, response: Response, given: Given | None, seed: int) -> None:
        super().__init__(response, given, seed)
        assert given is not None
        covariates, n = given.values[response.ranking.rows], len(response)
        scores, predicted = self.response_scores(covariates[:, :0])
        self.basis = condition_on(covariates, scores).basis
        if predicted is not None:
            scores, predicted = self.response_scores(self.basis)
        self.residuals = _residuals(self.basis, scores)
        self.trend = self.residuals[:, 0]
        self.tables = tabulate(self.basis, self.residuals)
        squares = self.residuals**2
        if predicted is None:
            squares /= np.maximum(1 - 1 / n - (self.basis**2).sum(axis=1, keepdims=True), 0.1)
            variances = np.maximum(squares - project_off(self.basis, squares), 0)
        else:  # it gives the pattern over the rows, and the residuals give the level
            level = squares.sum() / max(n - 1 - self.basis.shape[1], 1)
            variances = predicted * level / max(predicted.mean(), 1e-300)
        self.variances = np.vstack([variances, variances.sum(axis=0)]).T.copy()

    def response_scores(self, basis: Floats) -> tuple[Floats, Floats | None]:
        """y's scores; and for a censored y, which alone needs `basis`, each one's variance."""
        response = self.response
        values = response.values[response.ranking.rows]
        if response.kind == "classes":
            return (values[:, None] == np.unique(values)) * 1.0, None
        if response.event is not None:
            cox = PartialLikelihood(values, response.event[response.ranking.rows])
            index = cox.fitted_index(basis)
            scores, variances = cox.martingale_residuals(index, by_follow_up=not self.x_degree)
            return scores[:, None], variances[:, None]
        levels = midranks(values)
        degree = min(self.y_degree, int(np.count_nonzero(np.diff(levels))))
        vectors, triangle = np.linalg.qr(np.vander(levels, degree + 1, increasing=True))
        return (vectors * np.sign(triangle.diagonal()))[:, 1:], None

    def projector(self, tables: tuple[Array, ...], variances: Floats | None) -> Projector:
        return Projector(tables, variances, self.x_degree, self.response.kind)

    def score(self, block: Block) -> Array:
        scores = np.zeros(block.shape[1], RANK_SCORES)
        projector = self.projector(self.tables, self.variances)
        for chunk in tie_blocks(block, self.response.ranking, levels=not self.x_degree):
            self.score_chunk(projector, block, chunk, scores[chunk.columns])
        return scores

    def score_chunk(self, projector: Projector, block: Block, chunk: Chunk, out: Array) -> None:
        nominal = (
            np.zeros(len(out), bool) if block.nominal is None else block.nominal[chunk.columns]
        )
        r, z, log_p = out["score"], out["strength"], out["log_p"]
        projector.score(chunk, nominal.view(np.uint8), r, z, log_p, out["terms"], out["pattern"])
        out["observed"] = chunk.header[:, OBSERVED]
        out["strength"] = -log_p if self.x_degree else np.where(log_p < np.inf, z, -np.inf)
        np.minimum(log_p, 0, out=log_p)
        out["score"] = np.abs(r if self.x_degree < 2 else log_p / math.log(10))

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        """y's residuals are shuffled, which keeps the features' dependence on the covariates."""
        strengths = np.empty((block.shape[1], len(permutations)))
        for chunk in tie_blocks(block, self.response.ranking):
            scores = np.zeros(len(chunk.header), RANK_SCORES)
            for number, permutation in enumerate(permutations):
                tables = tabulate(self.basis, _residuals(self.basis, self.residuals[permutation]))
                projector = self.projector(tables, None)
                self.score_chunk(projector, block, chunk, scores)
                strengths[chunk.columns, number] = scores["strength"]
        return strengths

    def notes(self, scores: Array) -> list[str]:
        if not self.residuals.any():
            return ["The given covariates explain y wholly, so no feature can add to them."]
        return super().notes(scores)


class OmnibusGiven(SpearmanGiven):
    """The omnibus test without ξ, which has no conditional form of the same cost."""

    name = "omnibus"
    x_degree = 4
    y_degree = 3


class ConcordanceGiven(SpearmanGiven):
    """The absolute partial correlation of the feature's values with the concordance weights."""

    name = "concordance"
    cost = 0.5
    x_degree = 0

    def conditional_score(self, residuals: Floats) -> ConditionalScore:
        places = self.response.ranking.places
        return ConditionalScore(self.basis[places], residuals[places])

    def score(self, block: Block) -> Array:
        """One pass settles the complete columns of no interest; the rest are read more closely."""
        from scipy.special import log_ndtr

        z, observed = self.plain.with_counts(block)
        z, scores = z[:, 0], np.zeros(len(z), RANK_SCORES)
        scores["score"] = np.abs(z) / math.sqrt(max(self.plain.freedom, 1))
        scores["strength"], scores["log_p"] = np.abs(z), log_ndtr(-np.abs(z)) + math.log(2)
        scores["observed"] = observed
        scores["pattern"] = np.where(z > 0, *map(PATTERNS.index, ("increasing", "decreasing")))
        unsettled = (np.abs(z) > ORDINARY) | (z == 0) | (observed < block.shape[0])
        columns = np.flatnonzero(unsettled & ~np.isnan(z))
        if len(columns):
            scores[columns] = super().score(picked_columns(block, columns))
        return scores

    @cached_property
    def plain(self) -> ConditionalScore:
        return self.conditional_score(self.residuals)

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        return np.abs(self.conditional_score(self.residuals[permutations.T, 0])(block))


class PearsonGiven(ConcordanceGiven):
    """The absolute partial correlation of the values."""

    name = "pearson"

    def response_scores(self, basis: Floats) -> tuple[Floats, None]:
        return unit_columns(
            finite_values(self.response, self.name)[self.response.ranking.rows]
        ), None


def _residuals(basis: Floats, scores: Floats) -> Floats:
    """With exact zeros for a score that the basis explains."""
    residuals = project_off(basis, scores)
    return residuals * ((residuals**2).sum(axis=0) > 1e-18 * (scores**2).sum(axis=0))
