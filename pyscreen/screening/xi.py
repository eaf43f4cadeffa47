"""`xi`: Chatterjee's coefficient on its own, with its tests."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyscreen._options import choice
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.cores import serial_blas
from pyscreen.data.execution import Execution, as_execution, stop_if_abandoned
from pyscreen.data.features import BLOCK_CELLS, Features
from pyscreen.data.many import ManyProblems, as_many_problems
from pyscreen.data.problem import Problem, as_problem
from pyscreen.measures.chatterjee import XiWithSd
from pyscreen.measures.xi_products import XiColumns, XiResponses, dense_chunks
from pyscreen.screening.associations.associate import check_responses
from pyscreen.screening.associations.sifting import dense_tile
from pyscreen.screening.driver import score_columns
from pyscreen.screening.methods import check_suits

_TILE_CELLS = 1 << 20


class XiTest(NamedTuple):
    """ξ, its standard deviation when x and y are independent, and its one-sided p-value."""

    statistic: Any
    sd: Any
    pvalue: Any


@serial_blas
def xi(x: Any, y: Any, *, test: str | None = None, n_jobs: int | None = None) -> Any:
    """Chatterjee's coefficient of y on x: near 0 if they are independent, near 1 if y = f(x).

    It is not symmetric: a gene that cycles is a function of time, so it shows in `xi(time, genes)`.
    Ties in x are averaged exactly, so the value depends on neither a seed nor the rows' order.

    Parameters
    ----------
    x, y : vector or matrix
        A matrix may take any form that `screen` takes. Each pair of columns is scored on the rows
        in which both are observed.
    test : {"permutation", "asymptotic"}, optional
        Also test for independence. "permutation" is the test of `screen`, which holds under any
        ties. "asymptotic" is Chatterjee's normal limit, as in XICOR: it is far too liberal when y
        has a rare value, and too conservative when x has ties.
    n_jobs : int
        Threads; by default, every core that the process may use.

    Returns
    -------
    float or array
        ξ, with an axis for the columns of x and one for those of y; a vector has none. It is NaN
        for a constant column of y. With `test`, the named tuple (statistic, sd, pvalue).

    References
    ----------
    Chatterjee (2021). A new coefficient of correlation. JASA 116, 2009–2022.

    Examples
    --------
    >>> import numpy as np, pyscreen as ps
    >>> round(ps.xi([0.5, 0.1, 0.9, 0.3, 0.7, 0.8, 0.2], [3, 1, 4, 1, 5, 9, 2]), 2)
    0.37
    >>> time = np.arange(100)
    >>> ps.xi(time, np.column_stack([np.sin(time / 5), time % 2])).round(2)
    array([ 0.82, -0.98])
    """
    if test is not None:
        choice("test", test, ("permutation", "asymptotic"))
    execution = as_execution(n_jobs)
    if _axes(y) == 2:
        values = _matrices(as_many_problems(x, y), test, execution)
    else:
        problem = as_problem(x, y)
        check_suits("xi", problem)
        values = _one_response(problem, problem.candidates, test, execution)
    if _axes(x) == 1:
        values = [each[0] if each.ndim > 1 else float(each[0]) for each in values]
    return values[0] if test is None else XiTest(*values)


def _axes(values: Any) -> int:
    if isinstance(values, dict | Features):
        return 2
    return len(values.shape if hasattr(values, "shape") else np.shape(values))


def _one_response(
    problem: Problem, columns: Positions, test: str | None, execution: Execution
) -> list[Any]:
    scores = score_columns(
        problem.features, XiWithSd(problem.response, None, 0), columns, execution
    )
    statistic = np.array(scores["score"])
    if test is None:
        return [statistic]
    if test == "permutation":
        return [statistic, np.array(scores["sd"]), np.exp(scores["log_p"])]
    from scipy.special import ndtr

    sd = _asymptotic_sds(problem, scores)
    return [statistic, sd, np.where(scores["strength"] > -np.inf, ndtr(-statistic / sd), 1)]


def _matrices(many: ManyProblems, test: str | None, execution: Execution) -> list[Any]:
    """The products serve where they can, and the rest is scored a response at a time."""
    check_responses("xi", many)
    features, candidates = many.shared.features, many.shared.candidates
    out = np.full((1 if test is None else 3, len(candidates), len(many.responses)), np.nan)
    for batch, values in many.batches(many.responses):
        at = np.searchsorted(many.responses, batch)
        quick = np.flatnonzero((values.max(axis=0) > values.min(axis=0)) & (test is None))
        if len(quick):
            task = _Products(XiResponses(values[:, quick], np.float64))
            cost = BLOCK_CELLS / _TILE_CELLS
            out[0][:, at[quick]] = features.map(task, execution, candidates, cost)
        for k in np.flatnonzero(np.isnan(out[0][:, at]).any(axis=0)):
            rows = np.flatnonzero(np.isnan(out[0, :, at[k]]))
            problem = many.problem(batch[k], values[:, k])
            if problem is not None:
                out[:, rows, at[k]] = _one_response(problem, candidates[rows], test, execution)
    if test is not None:
        out[2, np.isnan(out[0])] = 1
    return list(out)


@dataclass(frozen=True)
class _Products:
    responses: XiResponses

    def __call__(self, block: Block) -> Floats:
        """Columns by responses; NaN for a column that the products leave out."""
        n, p = block.shape
        out = np.empty((p, len(self.responses.means)))
        for at in np.array_split(np.arange(p), min(-(-n * p // _TILE_CELLS), p)):
            stop_if_abandoned()
            columns = XiColumns((n, len(at)), np.float64)
            for chunk in dense_chunks(dense_tile(block, at)):
                columns.add(chunk)
            out[at] = columns.deficits(self.responses, slice(None)).T / self.responses.means
            out[at[columns.left_out]] = np.nan
        return out


def _asymptotic_sds(problem: Problem, scores: Array) -> Floats:
    ranking = problem.response.ranking
    sds = np.full(len(scores), _asymptotic_sd(ranking.ranks))
    for position in np.flatnonzero(scores["observed"] < len(ranking.ranks)):
        missing = np.isnan(problem.features.take(problem.candidates[[position]])[:, 0])
        observed = ranking.ranks[~missing[ranking.rows]]
        sds[position] = _asymptotic_sd(np.searchsorted(observed, observed, side="right"))
    return sds


def _asymptotic_sd(ranks: Array) -> float:
    """The estimate in Chatterjee (2021), Theorem 2.3, from y's ranks in ascending order."""
    n = len(ranks)
    if n == 0 or ranks[0] == n:
        return math.nan
    u, later = ranks / n, np.arange(n - 1, -1, -1)
    weights = (2 * later + 1) / n
    a, c = np.mean(weights * u * u), np.mean(weights * u)
    b = np.mean(((np.cumsum(u) + later * u) / n) ** 2)
    below = np.searchsorted(ranks, ranks) / n
    return math.sqrt((a - 2 * b + c * c) / n) / float(np.mean(below * (1 - below)))
