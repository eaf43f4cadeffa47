"""The C-index and the smoothed C-statistic: sums over the pairs of rows that y puts in order."""

import re
from typing import Any, NamedTuple

import numpy as np

from pyscreen._kernels.pairs import Sweep, count_pairs
from pyscreen._options import number
from pyscreen._types import Array, Floats
from pyscreen.data.problem import Problem, as_problem
from pyscreen.data.response import Response


class Pairs(NamedTuple):
    """Which pairs are comparable, in the form that the kernels read."""

    rows: Array  # the row at each position
    bounds: Array  # the first position of each run that ties in y and in event, then n
    event: Array  # at each position


def comparable_pairs(response: Response) -> Pairs:
    rows, ranks = response.ranking.rows, response.ranking.ranks
    event = np.ones(len(rows), bool) if response.event is None else response.event[rows]
    starts = np.ones(len(rows) + 1, bool)
    starts[1:-1] = (ranks[1:] != ranks[:-1]) | (event[1:] != event[:-1])
    return Pairs(rows, np.flatnonzero(starts).astype(np.int32), event.view(np.uint8))


def pair_counts(score: Array, pairs: Pairs) -> tuple[Array, Array]:
    """For a score by position, each position's concordant less discordant pairs, and its pairs."""
    order = score.argsort()
    ordered = score[order]
    levels, net, count = np.zeros((3, len(score)), np.int32)
    levels[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1])
    count_pairs(pairs.bounds, pairs.event, levels, net, count)
    return net, count


def c_index(score: Array, pairs: Pairs) -> float:
    """Of a score by position. NaN if no pair is comparable."""
    net, count = (int(part.sum(dtype=np.int64)) for part in pair_counts(score, pairs))
    return (net + count) / (2 * count) if count else np.nan


def concordance(score: Any, y: Any, *, reverse: bool = False) -> Any:
    """Harrell's C-index: the share of comparable pairs that `score` puts in the order of y.

    A tie in the score counts half. Rows where the score or y is missing are left out.

    Parameters
    ----------
    score : vector or matrix
        Higher for a higher y or a longer life.
    y : vector or Survival
    reverse : bool
        The score is a risk: higher for a lower y or a shorter life.

    Returns
    -------
    float or array
        For a score of several columns, an index for each.

    Examples
    --------
    >>> from pyscreen import Survival
    >>> y = Survival([2, 4, 4, 4, 7, 9], [1, 1, 0, 1, 0, 1])
    >>> round(11 * concordance([1, 5, 2, 3, 3, 6], y), 9)
    7.5
    """
    problem = _scores_and_response(score, y, "score", "concordance")
    response = problem.response
    complete = comparable_pairs(response)
    indices = np.full(len(problem.candidates), np.nan)
    for k in range(len(indices)):
        block = problem.features.read(problem.candidates[k : k + 1])
        values = (block.values.toarray() if block.is_sparse else block.gathered())[:, 0]
        observed, pairs = np.flatnonzero(values == values), complete
        if len(observed) < 2:
            continue
        if len(observed) < len(values):
            values, pairs = values[observed], comparable_pairs(response.with_rows(observed))
        indices[k] = c_index(values[pairs.rows], pairs)
    indices = 1 - indices if reverse else indices
    return float(indices[0]) if len(indices) == 1 else indices


def smoothed_concordance(z: Any, y: Any, h: float) -> tuple[float, Floats]:
    """C_s = Σ I(y_i > y_j) Φ((z_i − z_j)/h) / (n(n − 1)), and its gradient in z, in linear time.

    Parameters
    ----------
    z : vector
        The index of each row.
    y : vector or Survival
        If it is censored, a pair counts when its shorter time is an event.
    h : float
        The bandwidth, in the units of z.

    Returns
    -------
    value : float
    gradient : array
        For each row; 0 where y is missing, as those rows are left out.

    References
    ----------
    Ma, Li, Lin and Li, Concordance measure-based feature screening and variable selection.

    Examples
    --------
    >>> value, gradient = smoothed_concordance([0.1, 0.2, 0.3, 0.4], [1, 2, 3, 4], 1e-3)
    >>> round(value, 12)
    0.5
    """
    h = number("h", h, 1e-305)
    problem = _scores_and_response(z, y, "z", "smoothed_concordance")
    if len(problem.candidates) != 1:
        raise ValueError(f"z must be one column, not {len(problem.candidates)}")
    pairs = comparable_pairs(problem.response)
    index = problem.features.read(problem.candidates).dense()[:, 0][pairs.rows]
    if not np.isfinite(index).all():
        raise ValueError(
            "z holds a missing or infinite value; make it finite, or leave the row out"
        )
    by_position = np.empty(len(index))
    value = Sweep(pairs.bounds, pairs.event, h).statistic(index, by_position)
    gradient = np.zeros(len(index) + problem.n_dropped)
    gradient[pairs.rows if problem.rows is None else problem.rows[pairs.rows]] = by_position
    return value, gradient


def _scores_and_response(score: Any, y: Any, name: str, function: str) -> Problem:
    try:
        problem = as_problem(score, y)
    except (TypeError, ValueError) as error:
        raise type(error)(re.sub(r"\bX\b", name, str(error))) from None
    problem.response.require_order(function, allow_censored=True)
    problem.require_numbers(function)
    return problem
