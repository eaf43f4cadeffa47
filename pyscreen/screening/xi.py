"""`xi`: Chatterjee's coefficient on its own, with its tests."""

import math
from typing import Any, NamedTuple

import numpy as np

from pyscreen._options import choice
from pyscreen._types import Array, Floats
from pyscreen.data.execution import as_execution
from pyscreen.data.problem import Problem, as_problem
from pyscreen.measures.chatterjee import XiWithSd
from pyscreen.screening.driver import score_columns
from pyscreen.screening.methods import check_suits


class XiTest(NamedTuple):
    statistic: Any
    sd: Any  # of ξ when x and y are independent
    pvalue: Any


def xi(x: Any, y: Any, *, test: str | None = None, n_jobs: int | None = None) -> Any:
    """Chatterjee's coefficient of y on x: near 0 if they are independent, near 1 if y = f(x).

    Ties in x are averaged exactly, so the value depends on neither a seed nor the rows' order.

    Parameters
    ----------
    x : vector or matrix
        A matrix, in any form that `screen` takes, gives a value for each column.
    y : vector
    test : {"permutation", "asymptotic"}, optional
        Also test for independence. "permutation" is the test of `screen`, which holds under any
        ties. "asymptotic" is Chatterjee's normal limit, as in XICOR: it is far too liberal when y
        has a rare value, and too conservative when x has ties.
    n_jobs : int
        Threads; by default, every core that the process may use.

    Returns
    -------
    float or array
        ξ; or with `test`, the named tuple (statistic, sd, pvalue).

    References
    ----------
    Chatterjee (2021). A new coefficient of correlation. JASA 116, 2009–2022.

    Examples
    --------
    >>> import pyscreen as ps
    >>> round(ps.xi([0.5, 0.1, 0.9, 0.3, 0.7, 0.8, 0.2], [3, 1, 4, 1, 5, 9, 2]), 2)
    0.37
    """
    if test is not None:
        choice("test", test, ("permutation", "asymptotic"))
    is_vector = len(x.shape if hasattr(x, "shape") else np.shape(x)) == 1
    problem = as_problem(x, y)
    check_suits("xi", problem)
    measure = XiWithSd(problem.response, None, 0)
    scores = score_columns(problem.features, measure, problem.candidates, as_execution(n_jobs))
    values = [np.array(scores["score"])]
    if test == "permutation":
        values += [np.array(scores["sd"]), np.exp(scores["log_p"])]
    elif test == "asymptotic":
        from scipy.special import ndtr

        sd = _asymptotic_sds(problem, scores)
        values += [sd, np.where(scores["strength"] > -np.inf, ndtr(-values[0] / sd), 1)]
    outputs = [float(value[0]) for value in values] if is_vector else values
    return outputs[0] if test is None else XiTest(*outputs)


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
