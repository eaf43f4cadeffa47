"""Splits of the rows that spread y evenly, or keep related rows together."""

from typing import Any

import numpy as np

from pyscreen._types import Positions
from pyscreen.data.matching import Matcher
from pyscreen.data.problem import Problem
from pyscreen.data.response import Response


def as_groups(problem: Problem, matcher: Matcher, groups: Any) -> Positions:
    """Codes from 0 for the rows in use."""
    column = matcher.column(groups, "groups").with_rows(problem.rows)
    if column.missing is not None and column.missing.any():
        raise ValueError("groups has missing values; give each such row a group of its own")
    return np.unique(column.values, return_inverse=True)[1]


def assign_folds(
    response: Response, groups: Positions | None, count: int, rng: np.random.Generator
) -> Positions:
    """Each row's fold. Without groups, each run of `count` rows in the order of y is dealt out."""
    n = len(response)
    units = n if groups is None else int(groups.max()) + 1
    if count > units:
        raise ValueError(
            f"{count} folds need as many {'rows' if groups is None else 'groups'}, but there are "
            f"{units}; ask for fewer"
        )
    if groups is None:
        hands = rng.permuted(np.tile(np.arange(count), (-(-n // count), 1)), axis=1)
        folds = np.empty(n, np.intp)
        folds[_shuffled_order(response, rng)] = hands.ravel()[:n]
        return folds
    sizes, loads, folds = np.bincount(groups), np.zeros(count), np.empty(units, np.intp)
    for group in np.lexsort((rng.random(units), -sizes)):
        folds[group] = loads.argmin()
        loads[folds[group]] += sizes[group]
    return folds[groups]


def draw_subsample(
    response: Response, groups: Positions | None, fraction: float, rng: np.random.Generator
) -> Positions:
    """About `fraction` of the rows, evenly spread over y, or of the groups. Ascending."""
    if groups is not None:
        units = int(groups.max()) + 1
        return np.flatnonzero((rng.permutation(units) < max(round(fraction * units), 1))[groups])
    n = len(response)
    edges = np.linspace(0, n, max(round(fraction * n), 1) + 1).astype(np.intp)
    return np.sort(_shuffled_order(response, rng)[rng.integers(edges[:-1], edges[1:])])


def _shuffled_order(response: Response, rng: np.random.Generator) -> Positions:
    """The rows by event and then y, with ties in random order."""
    keys = [rng.random(len(response)), response.values]
    return np.lexsort(keys if response.event is None else [*keys, response.event])
