"""The one mechanism by which a row design gives a conditional score its valid null."""

from functools import partial

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.design import Design
from pyscreen.data.problem import Problem
from pyscreen.stats.basis import condition_on
from pyscreen.stats.clusters import ClusterTest
from pyscreen.stats.conditional import ScoreTest, independent_test
from pyscreen.stats.outcome import Conditioner, Outcome, Scale, conditioned
from pyscreen.stats.projection import Projection
from pyscreen.stats.series import SerialTest

_SHORTEST_SERIES = 12  # shorter ones are left to the groups, whose test holds under any memory


def outcome_for(problem: Problem, scale: Scale, basis_for: Conditioner = condition_on) -> Outcome:
    """y's scores and the basis of the covariates, by position, as the row design needs them."""
    response, design = problem.response, problem.design
    covariates = None if problem.given is None else problem.given.values
    if design.groups is not None and not design.is_independent and design.is_constant(response):
        basis_for = partial(basis_between, design.groups[response.ranking.rows])
    return conditioned(response, covariates, scale, basis_for, weighs=design.is_independent)


def basis_between(labels: Array, covariates: Floats, targets: Floats) -> Projection:
    """`condition_on`, for a y that is constant in each of the groups that `labels` number.

    Its copies are no evidence for a curve, so covariates of whole groups are fitted on one row of
    each, and the others take the basis that needs no y.
    """
    firsts = np.unique(labels, return_index=True)[1]
    of_groups = (covariates == covariates[firsts][labels]).all(axis=0)
    among = condition_on(covariates[firsts][:, of_groups], targets[firsts]).basis[labels]
    return Projection.linear(np.hstack([among, condition_on(covariates[:, ~of_groups]).basis]))


def related_test(design: Design, rows: Array, outcome: Outcome, is_between: bool) -> ScoreTest:
    """The test of y's scores against any columns, for independent, grouped or serial rows.

    Entry i of the outcome, and of the columns, is of row rows[i]. `is_between` is
    `design.is_constant(response)`. A kinship has `stats.mixed`.
    """
    if design.is_independent:
        return independent_test(outcome)
    projection, scores = outcome.projection, outcome.one_against_rest().scores
    groups = np.zeros(design.n_rows, np.intp) if design.groups is None else design.groups
    sizes = np.bincount(groups)
    is_long = len(sizes) == 1 or (np.median(sizes[groups]) >= _SHORTEST_SERIES and not is_between)
    if design.serial and is_long:
        return SerialTest(_times(groups)[rows], np.append(0, sizes.cumsum()), projection, scores)
    return ClusterTest(groups[rows], projection, scores, is_between)


def _times(groups: Positions) -> Positions:
    """Each row's place when the series are laid end to end."""
    return np.argsort(np.argsort(groups, kind="stable"))
