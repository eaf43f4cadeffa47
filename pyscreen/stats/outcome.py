"""y as scores, and what the covariates leave of them. Arrays go by position, in the order of y.

y is scored first and projected afterwards. Ranking residuals instead would split its ties by the
covariates.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from pyscreen._types import Array, Floats
from pyscreen.data.response import Response
from pyscreen.stats.basis import condition_on
from pyscreen.stats.cox import PartialLikelihood
from pyscreen.stats.curves import midranks, normal_scores
from pyscreen.stats.projection import Projection, as_doubles, unit_columns

# "pairs" are midranks, or under censoring the weights of the concordance. "polynomials" are the
# normal scores, and then polynomials in the midranks.
Scale = Literal["values", "ranks", "pairs", "polynomials"]
Conditioner = Callable[[Floats, Floats], Projection]  # from the covariates and y's scores

# The omnibus lies between proportional hazards and early differences, and is good for both.
_OMNIBUS_POWER = 0.4
# The best power of the sd is 2 if a feature's effect is the same in every row, and 1 if it scales
# with the noise. The others were set by benchmarks/study_given.py.
_PRECISION_POWER, _LEAST_SD, _UNEVEN_CHI2, _LARGEST_TIE = 1.8, 0.3, 5, 0.1
_Y_DEGREE = 3
_MOST_CLASS_TARGETS = 12


@dataclass(frozen=True)
class Outcome:
    """y's scores as columns, with the projection that conditions on the covariates."""

    scores: Floats  # of classes: the indicators of a few unions of them
    projection: Projection
    variances: Floats | None = None  # of the scores, where a model gives their pattern
    labels: Array | None = None  # each position's class, counted from 0 without gaps
    absorbed: int = 0  # df that have been taken out beside the projection

    def one_against_rest(self) -> Outcome:
        """With a score for each class, for the tests that cannot take them jointly."""
        if self.labels is None:
            return self
        indicators = self.labels[:, None] == np.arange(self.labels.max() + 1)
        return replace(self, scores=indicators * 1.0, labels=None)


def conditioned(
    response: Response,
    covariates: Floats | None,
    scale: Scale,
    basis_for: Conditioner = condition_on,
    *,
    weighs: bool = True,
) -> Outcome:
    """`covariates` has a row for each row of the response, in their own order.

    If it `weighs`, the omnibus's first score counts noisy rows for less.
    """
    rows = response.ranking.rows
    values, labels = response.values[rows], None
    covariates = np.empty((len(rows), 0)) if covariates is None else covariates[rows]
    if response.event is not None:
        return _censored(
            PartialLikelihood(values, response.event[rows]), covariates, scale, basis_for
        )
    if response.kind == "classes":
        labels = np.unique(values, return_inverse=True)[1].astype(np.int32)
        scores = _class_targets(labels, covariates)
    else:
        scores = ordered_scores(values, scale)
    projection = basis_for(covariates, scores)
    if weighs and scale == "polynomials" and labels is None:
        scores[:, 0] = _by_precision(scores[:, 0], projection)
    return Outcome(scores, projection, labels=labels)


def _by_precision(score: Floats, projection: Projection) -> Floats:
    """A continuous score's residuals, weighted down where they plainly vary more."""
    residuals = projection.residuals(score)
    pattern, trust = projection.pattern(np.abs(residuals))
    chi2 = projection.rank / (1 - min(float(trust), 1 - 1e-9))
    if chi2 < 1.5 * projection.rank + _UNEVEN_CHI2 or not residuals.any():
        return score
    if np.unique(score, return_counts=True)[1].max() > _LARGEST_TIE * len(score):
        return score  # at a floor or a ceiling, the signal shrinks with the variance
    sd = np.maximum(1 + trust * pattern / np.abs(residuals).mean(), _LEAST_SD)
    return unit_columns(residuals / sd**_PRECISION_POWER)


def ordered_scores(values: Array, scale: Scale) -> Floats:
    """Centred columns of length 1."""
    if scale == "values":
        return unit_columns(as_doubles(values[:, None]))
    ranks = midranks(values)
    if scale != "polynomials":
        return unit_columns(ranks[:, None])
    degree = min(_Y_DEGREE, len(np.unique(ranks)) - 1)
    vectors, triangle = np.linalg.qr(np.vander(ranks, degree + 1, increasing=True))
    higher = (vectors * np.sign(triangle.diagonal()))[:, 2:]
    return np.column_stack([unit_columns(normal_scores(values)), higher])


def _censored(
    cox: PartialLikelihood, covariates: Floats, scale: Scale, basis_for: Conditioner
) -> Outcome:
    """Martingale residuals, whose mean is 0 however long a row was followed."""
    power = _OMNIBUS_POWER if scale == "polynomials" else 1
    residuals_at = partial(cox.martingale_residuals, by_follow_up=scale == "pairs", power=power)
    scores, _ = residuals_at(np.zeros(cox.n))
    projection = basis_for(covariates, scores[:, None])
    index = cox.fitted_index(projection.basis)
    scores, variances = residuals_at(index)
    return Outcome(scores[:, None], projection, variances[:, None])


def _class_targets(labels: Array, covariates: Floats) -> Floats:
    """Indicators of the classes, in an order that their codes have no part in.

    Small classes are merged with those that lie next to them in the covariates.
    """
    sizes = np.bincount(labels)
    centres = np.bincount(labels, unit_columns(covariates).sum(axis=1)) / sizes
    unions = np.empty(len(sizes), np.intp)
    order = np.lexsort((sizes, centres.round(11)))
    unions[order] = (sizes[order].cumsum() - sizes[order] / 2) * _MOST_CLASS_TARGETS // len(labels)
    return (unions[labels, None] == np.unique(unions)) * 1.0
