"""What a paper reports of each feature beside its p-value: slopes, the AUC, allele frequencies."""

from functools import partial

import numpy as np

from pyscreen._kernels.rank_sums import ClassSums
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.data.ranking import Ranking
from pyscreen.measures.tie_blocks import tie_blocks
from pyscreen.stats.products import column_products
from pyscreen.stats.projection import as_doubles, unit_columns

# Which way each method's regression runs: the power of y's unit in its slopes.
_Y_POWERS = {"pearson": 1, "moderated": -1}
# A measure that has no AUCs of its own gets those of its best columns: so many, or so many cells.
_AUC_COLUMNS, _AUC_CELLS = 50, 1 << 18
_ROWS, _WINS, _SUMS = 0, 3, 6  # among the sums of `ClassSums`, and how many there are


def slopes_of(method: str, problem: Problem, scores: Array) -> tuple[Floats, Floats] | None:
    """And their standard errors, in the units of the data. Measures take y to have length 1."""
    if method not in _Y_POWERS or problem.response.kind != "ordered":
        return None
    y = as_doubles(problem.response.values)
    half_range = y.max() / 2 - y.min() / 2
    with np.errstate(all="ignore"):
        unit = (half_range / (np.ptp(unit_columns(y)) / 2)) ** _Y_POWERS[method]
        tested = np.where(scores["strength"] > -np.inf, unit, np.nan)
        return scores["slope"] * tested, scores["slope_error"] * tested


def aucs_of(
    problem: Problem, scores: Array, ranked: Positions, execution: Execution
) -> Floats | None:
    """For a y of two values, each candidate's area under the ROC curve, without the covariates.

    Unless the measure has found them all, they are of the first of the `ranked`.
    """
    response, ranks = problem.response, problem.response.ranking.ranks
    if response.kind != "ordered" or ranks[0] == len(ranks) or ranks[ranks[0]] < len(ranks):
        return None
    if "auc" in (scores.dtype.names or ()) and scores["auc"].any():
        return np.where(scores["strength"] > -np.inf, scores["auc"], np.nan)
    wanted = np.sort(ranked[: max(_AUC_COLUMNS, _AUC_CELLS // len(ranks))])
    aucs = np.full(len(scores), np.nan)
    if len(wanted):
        task = partial(_aucs, ranking=response.ranking)
        aucs[wanted] = problem.features.map(task, execution, problem.candidates[wanted])
    return aucs


def _aucs(block: Block, ranking: Ranking) -> Floats:
    sums = ClassSums(np.array([0, ranking.ranks[0], len(ranking.ranks)], np.intp), 0)
    found = np.zeros((block.shape[1], 2, _SUMS))
    for chunk in tie_blocks(block, ranking, levels=True):
        sums.score(chunk, found[chunk.columns])
    pairs = found[:, :, _ROWS].prod(axis=1)
    return found[:, 1, _WINS] / np.where(pairs > 0, pairs, np.nan)


def allele_frequencies(problem: Problem, execution: Execution) -> dict[str, Floats]:
    """Of the counted allele among the rows in use, if X holds PLINK genotypes."""
    if "allele" not in problem.features.descriptions:
        return {}
    task = partial(column_products, weights=np.empty((problem.features.n_rows, 0)))
    moments = problem.features.map(task, execution, cost=0.05)
    return {"frequency": np.where(moments["observed"] > 0, moments["mean"] / 2, np.nan)}
