"""The one mechanism by which a row design gives a conditional score its valid null."""

from functools import partial

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.design import Design
from pyscreen.data.problem import Problem
from pyscreen.stats.basis import Basis, condition_on
from pyscreen.stats.clusters import ClusterTest
from pyscreen.stats.conditional import ScoreTest, independent_test
from pyscreen.stats.curves import normal_scores
from pyscreen.stats.outcome import Conditioner, Outcome, Scale, conditioned
from pyscreen.stats.projection import Projection
from pyscreen.stats.series import SerialTest

# A curve that the features share is sought in a sample of them. With more rows than these, y itself
# shows any curve that matters. Set by benchmarks/study_given.py.
_SAMPLED_COLUMNS, _FEWEST_COLUMNS, _MOST_ROWS, _LARGEST_TIE = 32, 12, 5000, 0.8
_SHORTEST_SERIES = 12  # shorter ones are left to the groups, whose test holds under any memory


def outcome_for(problem: Problem, scale: Scale, basis_for: Conditioner | None = None) -> Outcome:
    """y's scores and the basis of the covariates, by position, as the row design needs them."""
    response, design = problem.response, problem.design
    covariates = None if problem.given is None else problem.given.values
    if design.groups is not None and not design.is_independent and design.is_constant(response):
        basis_for = partial(basis_between, design.groups[response.ranking.rows])
    basis_for = basis_for or partial(_by_position, problem)
    return conditioned(response, covariates, scale, basis_for, weighs=design.is_independent)


def basis_of(problem: Problem) -> Basis:
    """The one basis of the problem's covariates, by row."""
    if problem.given is None:
        return Basis(np.empty((len(problem.response), 0)))
    if "basis" not in problem.given.derived:
        problem.given.derived["basis"] = Basis(problem.given.values, _sampled_scores(problem))
    return problem.given.derived["basis"]


def _by_position(problem: Problem, covariates: Floats, targets: Floats) -> Projection:
    ranking = problem.response.ranking
    basis = basis_of(problem).explaining(targets[ranking.positions]).basis
    return Projection(basis.T.take(ranking.rows, axis=1).T)


def _sampled_scores(problem: Problem) -> Floats | None:
    """Normal scores of evenly spaced columns, with 0 in their missing cells."""
    columns, n = problem.candidates, len(problem.response)
    if n > _MOST_ROWS or len(columns) < _FEWEST_COLUMNS:
        return None
    sample = columns[
        np.linspace(0, len(columns) - 1, min(len(columns), _SAMPLED_COLUMNS)).astype(np.intp)
    ]
    values = problem.features.take(np.setdiff1d(sample, list(problem.features.classes)))
    scores = np.zeros(values.shape[::-1])
    for column, out in zip(values.T, scores, strict=True):
        seen = ~np.isnan(column)
        out[seen] = normal_scores(column[seen]) if seen.any() else 0
    commonest = (scores == np.median(scores, axis=1, keepdims=True)).mean(axis=1)
    scores = scores[commonest <= _LARGEST_TIE]
    return scores.T if len(scores) >= _FEWEST_COLUMNS else None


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
