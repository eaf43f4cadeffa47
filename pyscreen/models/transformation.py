"""Residuals that see the size of an effect, from the order of y alone.

A row's rank among its neighbours is bounded, which protects against outliers but caps the evidence
of a rare feature with a large effect. These residuals come from a working model for y given the
index. Their mean given the index is 0 whether or not that model is right. Rows are by place.
"""

import math
from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats
from pyscreen.data.response import Response
from pyscreen.stats.cox import PartialLikelihood
from pyscreen.stats.curves import normal_scores
from pyscreen.stats.projection import orthonormal_basis

_DEGREE = 4  # of g in y's normal scores
_SHRINKAGE = 2.0  # a bend in g counts once its χ² passes this, as under the AIC
_DF_PER_STEP = 1.5  # that an isotonic fit spends (Meyer and Woodroofe 2000)


class WorkingFit(NamedTuple):
    scores: Floats  # y on a scale where least squares is about right
    residuals: Floats
    monotone_residuals: Floats  # from the most flexible rising link


class NormalTransformation:
    """g(y) = f(index) + noise, for a smooth g and an f that is straight unless it must bend."""

    def __init__(self, response: Response) -> None:
        scores = normal_scores(response.values[response.ranking.rows])
        levels = 1 + int(np.count_nonzero(scores[1:] != scores[:-1]))
        powers = np.vander(scores, min(_DEGREE + 1, levels), increasing=True)
        self.basis = np.linalg.qr(powers)[0].T[1:]
        self.basis[0] *= np.sign(self.basis[0].dot(scores))

    def fit(self, index: Floats | None) -> WorkingFit:
        if index is None:
            return WorkingFit(self.basis[0], self.basis[0], self.basis[0])
        index = index - index.sum() / len(index)
        n, squares, slopes = len(index), index.dot(index), self.basis.dot(index)
        noise = max(squares - slopes.dot(slopes), 0) / n
        slopes[1:] *= np.maximum(1 - _SHRINKAGE * noise / np.maximum(slopes[1:] ** 2, 1e-300), 0)
        slopes[0] = max(slopes[0], 1e-6 * math.sqrt(squares))
        scores = slopes.dot(self.basis)  # g(y) estimates E(index | y), as in Breiman's ACE
        straight = scores - index * (index.dot(scores) / squares)
        fitted, steps = _isotonic(index, scores)
        bent = scores - fitted
        spent = min(_DF_PER_STEP * steps / n, 0.9)
        is_bent = bent.dot(bent) < (1 - spent) * straight.dot(straight)
        return WorkingFit(scores, bent if is_bent else straight, bent)


class ProportionalHazards:
    """Cox's model in a cubic of the index's normal scores, and its martingale residuals."""

    def __init__(self, response: Response) -> None:
        assert response.event is not None
        rows = response.ranking.rows
        self.cox = PartialLikelihood(response.values[rows], response.event[rows])

    def fit(self, index: Floats | None) -> WorkingFit:
        fitted = np.zeros(self.cox.n)
        if index is not None:
            powers = np.vander(normal_scores(index), 4, increasing=True)
            powers[:, 0] = index
            fitted = self.cox.fitted_index(orthonormal_basis(powers))
        _, residuals, expected = self.cox.evaluate(fitted)
        # The working response of a Newton step, with every row at the mean curvature.
        return WorkingFit(fitted + residuals / expected.mean(), residuals, residuals)


def _isotonic(index: Floats, values: Floats) -> tuple[Floats, int]:
    """The least-squares rising function of the index, and its number of steps."""
    from scipy.optimize import isotonic_regression

    order = index.argsort()
    ordered = index[order]
    # Rounding must not split rows whose terms are the same.
    apart = ordered[1:] - ordered[:-1] > 1e-12
    starts = np.concatenate([[0], np.flatnonzero(apart) + 1, [len(index)]])
    counts = starts[1:] - starts[:-1]
    fit = isotonic_regression(np.add.reduceat(values[order], starts[:-1]) / counts, weights=counts)
    fitted = np.empty(len(index))
    fitted[order] = fit.x.repeat(counts)
    return fitted, len(fit.weights)
