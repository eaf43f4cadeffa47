"""The one basis of the covariates, in which their effects may take any smooth shape.

A feature's score is biased by the product of what the basis misses in its mean and in y's. So the
basis grows by forward selection until it misses nothing that the features share, and then nothing
in y's scores. This is the double selection of Belloni, Chernozhukov and Hansen (2014). No single
feature has much say in the choice, so their tests keep their level.
"""

import copy
import math
from itertools import islice

import numpy as np

from pyscreen._types import Array, Floats
from pyscreen.stats.curves import Variable, unit_rows
from pyscreen.stats.growth import LEAST_DEGREE, grown
from pyscreen.stats.projection import IN_SPAN, Projection, orthonormal, unit_columns

# These were set by benchmarks/study_given.py.
_ROWS_PER_TERM = 5
_MOST_TERMS = 300
_MOST_EXTRA_STRATA = 40
_DF_PER_COMMON_BEND = 18
_MOST_COMMON_BENDS = 12
_FIRST_CURVES = 24  # polynomials on offer at first, among all the covariates
_MOST_VARIABLES = 64  # that may bend
_SHARED_COMPONENTS = 3


class Basis:
    """What every y on these rows shares: the covariates, and the curves in them that X needs.

    Few distinct rows are strata, with a column each. Otherwise curves in each covariate, curves in
    their fitted index, and products of two curves enter while they lower an information criterion.
    `features` holds the normal scores of a sample of X's columns.
    """

    def __init__(self, covariates: Floats, features: Floats | None = None) -> None:
        (n, m), self.variables = covariates.shape, list[Variable]()
        budget = min((n - m) // _ROWS_PER_TERM, _MOST_TERMS)
        strata = _strata(covariates, m + 1 + min(budget // 2, _MOST_EXTRA_STRATA))
        if strata is not None:
            self.common = Projection.linear(
                (strata[:, None] == np.arange(1, strata.max() + 1)) * 1.0
            )
            return
        self.inputs = unit_columns(np.asfortranarray(covariates))
        linear = Projection(orthonormal(self.inputs, IN_SPAN))
        self.limit, degree = linear.rank + budget, max(_FIRST_CURVES // m, LEAST_DEGREE)
        self.variables = [Variable(column, degree) for column in self.inputs.T]
        self.common = _with_common_bends(linear, self.variables)
        if features is not None:
            self.common = self._with_shared_curves(unit_columns(features))

    def _with_shared_curves(self, features: Floats) -> Projection:
        """A curve that is too weak to show in y still biases every feature that follows it."""
        left = unit_columns(self.common.residuals(features)) / math.sqrt(features.shape[1])
        # Each component's sum of squares is the share of the features' variance that it holds.
        components = left @ np.linalg.eigh(left.T @ left)[1][:, : -_SHARED_COMPONENTS - 1 : -1]
        limit = (self.common.rank + self.limit + 1) // 2 + 1
        return grown(
            self.common,
            self._relevant(components),
            components,
            min(limit, self.limit),
            is_shared=True,
        )

    def _relevant(self, targets: Floats) -> list[Variable]:
        """Copies of the covariates whose lines or squares explain the most."""
        squares = unit_rows(self.inputs.T**2) @ unit_columns(self.common.residuals(targets))
        relevance = ((self.inputs.T @ targets) ** 2 + squares**2).sum(axis=1).round(12)
        return [
            copy.copy(self.variables[k])
            for k in np.argsort(-relevance, kind="stable")[:_MOST_VARIABLES]
        ]

    def explaining(self, targets: Floats) -> Projection:
        """The common columns, and then those that y's scores need. The most telling comes first."""
        if not self.variables:
            return self.common
        targets = unit_columns(targets)
        variables = self._relevant(targets)
        # The first score goes alone, so that the others find its index ready.
        projection = grown(self.common, variables, targets[:, :1], self.limit)
        if targets.shape[1] > 1:
            return grown(projection, variables, targets, self.limit)
        if not ((targets.min() < targets) & (targets < targets.max())).any():
            return projection  # the variance of a two-valued y follows from its mean
        sizes = unit_columns(np.abs(projection.residuals(targets)))
        return grown(projection, variables, np.hstack([targets, sizes]), self.limit)


def condition_on(covariates: Floats, targets: Floats | None = None) -> Projection:
    """The projection off the covariates and those functions of them that explain the `targets`.

    Rows may come in any order. `stats.related.basis_of` also lets the features have their say.
    """
    basis = Basis(covariates)
    return basis.common if targets is None else basis.explaining(targets)


def with_curves(
    projection: Projection, variables: list[Variable], targets: Floats, limit: int
) -> Projection:
    """Grown to a rank of at most `limit` by curves in one variable each, so that it stays additive.

    The `variables` remember how finely they are fitted, for the next call.
    """
    return grown(projection, variables, unit_columns(targets), limit, is_additive=True)


def _strata(covariates: Floats, most: int) -> Array | None:
    """Numbers for the distinct rows, unless there are more than `most`."""
    strata = np.zeros(len(covariates), np.intp)
    for column in covariates.T:
        levels, codes = np.unique(column, return_inverse=True)
        found, strata = np.unique(strata * len(levels) + codes, return_inverse=True)
        if len(found) > most:
            return None
    return strata


def _with_common_bends(projection: Projection, variables: list[Variable]) -> Projection:
    """Where they cost little, these serve the features whatever y needs."""
    room = min(projection.df // _DF_PER_COMMON_BEND, _MOST_COMMON_BENDS)
    curved = list(islice((variable for variable in variables if variable.levels > 2), room + 1))
    if not 0 < len(curved) <= room:
        return projection
    bends = [(each.scores, each.ranks, each.scores**2)[: room // len(curved)] for each in curved]
    return projection.extended(np.vstack(bends).T)
