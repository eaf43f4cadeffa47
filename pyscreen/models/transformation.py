"""Residuals that see the size of an effect, from the order of y alone.

A row's rank among its neighbours is bounded, which protects against outliers but caps the evidence
of a rare feature with a large effect. These residuals come from a working model for y given the
index. Their mean given the index is 0 whether or not that model is right. Rows are by position.
"""

import math
from typing import NamedTuple

import numpy as np

from pyscreen._kernels.rising import rising_fit
from pyscreen._types import Floats, Positions
from pyscreen.data.response import Response
from pyscreen.stats.cox import PartialLikelihood
from pyscreen.stats.curves import normal_scores
from pyscreen.stats.projection import orthonormal_basis

_NOISE = np.array([-1.69, -0.92, -0.5, -0.16, 0.16, 0.5, 0.92, 1.69])  # normal octiles, of sd 1
_MOST_MATCHED = 4096  # rows whose indices stand for all
_LEAST_CORRELATION = 0.05
_DF_PER_STEP = 1.5  # that an isotonic fit spends (Meyer and Woodroofe 2000)


class WorkingFit(NamedTuple):
    scores: Floats  # y on a scale where least squares is about right
    residuals: Floats
    monotone_residuals: Floats  # from the most flexible rising link


class NormalTransformation:
    """g(y) = f(index) + normal noise, where f is straight unless it must bend."""

    def __init__(self, scores: Floats, *, is_continuous: bool) -> None:
        """`scores` are y's normal scores."""
        self.is_continuous, self.scores = is_continuous, scores
        self.starts, self.counts = _runs(scores)
        is_tied = len(self.starts) < len(scores)
        self.untied = normal_scores(np.arange(len(scores))) if is_tied else scores

    def _averaged(self, values: Floats) -> Floats:
        if len(self.starts) == len(values):
            return values
        return (np.add.reduceat(values, self.starts) / self.counts).repeat(self.counts)

    def null(self) -> WorkingFit:
        return WorkingFit(self.scores, self.scores, self.scores)

    def fit(self, index: Floats, winsorised: Floats) -> WorkingFit:
        """`winsorised` is the index of the winsorised columns, with a mean of 0."""
        scores = self._matched(winsorised, self._matched(winsorised, self.scores))
        straight = scores - winsorised * (winsorised.dot(scores) / winsorised.dot(winsorised))
        fitted, steps = _isotonic(index, scores)
        bent = scores - fitted
        spent = min(_DF_PER_STEP * steps / len(index), 0.9)
        residuals = bent if bent.dot(bent) < (1 - spent) * straight.dot(straight) else straight
        return WorkingFit(
            scores, self._normalised(residuals) if self.is_continuous else residuals, bent
        )

    def _matched(self, index: Floats, scores: Floats) -> Floats:
        """g(y) as the quantiles of the index plus the noise that its correlation with y implies."""
        n, squares = len(index), index.dot(index)
        r = max(index.dot(scores) / math.sqrt(squares * scores.dot(scores)), _LEAST_CORRELATION)
        noise = math.sqrt(max(1 / (r * r) - 1, 0) * squares / n) * _NOISE
        step = -(-n // _MOST_MATCHED)
        some = index if step == 1 else np.sort(index)[step // 2 :: step]
        sums = (some[:, None] + noise).ravel()
        sums.sort()
        quantiles = sums.reshape(len(some), -1).dot(np.full(len(noise), 1 / len(noise)))
        if step > 1:
            quantiles = np.interp(np.arange(n), np.arange(step // 2, n, step), quantiles)
        return self._averaged(quantiles - quantiles.sum() / n)

    def _normalised(self, residuals: Floats) -> Floats:
        """Their normal scores, which no outlier dominates."""
        order, scores = residuals.argsort(), np.empty(len(residuals))
        starts, counts = _runs(residuals[order])
        scores[order] = (np.add.reduceat(self.untied, starts) / counts).repeat(counts)
        return scores


class ProportionalHazards:
    """Cox's model in a cubic of the index's normal scores, and its martingale residuals."""

    def __init__(self, response: Response) -> None:
        assert response.event is not None
        rows = response.ranking.rows
        self.cox = PartialLikelihood(response.values[rows], response.event[rows])

    def null(self) -> WorkingFit:
        return self._at(np.zeros(self.cox.n))

    def fit(self, index: Floats, winsorised: Floats) -> WorkingFit:
        powers = np.vander(normal_scores(index), 4, increasing=True)
        powers[:, 0] = winsorised
        return self._at(self.cox.fitted_index(orthonormal_basis(powers)))

    def _at(self, fitted: Floats) -> WorkingFit:
        _, residuals, expected = self.cox.evaluate(fitted)
        # The working response of a Newton step, with every row at the mean curvature.
        return WorkingFit(fitted + residuals / expected.mean(), residuals, residuals)


def _runs(ordered: Floats) -> tuple[Positions, Positions]:
    """Where each run of ties starts, and its length. Rounding must not split equal rows."""
    is_edge = np.ones(len(ordered) + 1, bool)
    is_edge[1:-1] = ordered[1:] - ordered[:-1] > 1e-12
    edges = is_edge.nonzero()[0]
    return edges[:-1], edges[1:] - edges[:-1]


def _isotonic(index: Floats, values: Floats) -> tuple[Floats, int]:
    """The least-squares rising function of the index, and its number of steps."""
    order, fitted = index.argsort(), np.empty(len(index))
    starts, counts = _runs(index[order])
    levels = np.empty(len(starts))
    steps = rising_fit(np.add.reduceat(values[order], starts), counts, levels)
    fitted[order] = levels.repeat(counts)
    return fitted, steps
