"""A basis in which y's and the features' dependence on the covariates may take any smooth shape."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from pyscreen._types import Array, Floats
from pyscreen.stats.projection import orthonormal_basis, project_off, unit_columns

Term = Callable[[slice], Floats]  # one column, on some rows

_MOST_EXTRA_TERMS = 40
_MOST_CURVED = 12  # covariates that get a spline and products
_MOST_INDICES = 3
_CHOOSING_ROWS = 5000


def flexible_basis(covariates: Floats, targets: Floats, *, ranked: bool) -> Floats:
    """Orthonormal columns that span the centred covariates and some functions of them.

    Few distinct rows are strata, with a column each. Otherwise there are cubic splines in each
    covariate (in its rank if `ranked`) and in their best linear predictors of the targets, and
    products of pairs. If n cannot afford them all, those that best explain the `targets` are taken.
    """
    n, m = covariates.shape
    linear = orthonormal_basis(covariates)
    budget = int(min((n - m) / 5, 4 * n ** (1 / 3), _MOST_EXTRA_TERMS))
    strata = _strata(covariates, m + 1 + budget)
    if strata is not None:
        return orthonormal_basis((strata[:, None] == np.arange(1, strata.max() + 1)) * 1.0)
    inputs, targets = unit_columns(covariates), unit_columns(targets)
    if targets.shape[1] == 1:  # the basis is to describe its spread too
        targets = np.hstack([targets, unit_columns(np.abs(project_off(linear, targets)))])
    if m > _MOST_CURVED:
        relevance = ((inputs.T @ targets) ** 2).sum(axis=1)
        inputs = inputs[:, np.argsort(-relevance, kind="stable")[:_MOST_CURVED]]
    scales = [_scale(column, ranked) for column in inputs.T]
    terms = [_product(*pair) for pair in combinations(scales, 2)]
    if m > 1:
        # Rounding must not split rows that have the same covariates.
        indices = (linear @ (linear.T @ targets[:, :_MOST_INDICES])).astype(np.float32)
        scales += [_scale(index, ranked) for index in indices.T]
    terms = [term for scale in scales for term in _spline(scale)] + terms
    rows = slice(None, None, -(-n // _CHOOSING_ROWS))
    known = orthonormal_basis(linear[rows])
    candidates = project_off(known, unit_columns(np.column_stack([term(rows) for term in terms])))
    chosen = _choose(candidates, project_off(known, unit_columns(targets[rows])), budget)
    return orthonormal_basis(np.column_stack([linear, *(terms[k](slice(None)) for k in chosen)]))


def midranks(values: Array) -> Floats:
    """Scaled to lie within ±1, with mean 0."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((2 * counts.cumsum() - counts) / len(values) - 1)[inverse]


def _strata(covariates: Floats, most: int) -> Array | None:
    """Numbers for the distinct rows, unless there are more than `most`."""
    strata = np.zeros(len(covariates), np.intp)
    for column in covariates.T:
        levels, codes = np.unique(column, return_inverse=True)
        found, strata = np.unique(strata * len(levels) + codes, return_inverse=True)
        if len(found) > most:
            return None
    return strata


def _scale(column: Floats, ranked: bool) -> Floats:
    return midranks(column) if ranked else column.astype(np.float64)


def _product(first: Floats, second: Floats) -> Term:
    return lambda rows: first[rows] * second[rows]


def _spline(scale: Floats) -> Iterator[Term]:
    """Truncated powers. The knots crowd towards the ends, where means change fastest with rank."""
    for power in (1, 2, 3):
        yield lambda rows, power=power: scale[rows] ** power  # type: ignore[misc]
    count = min(int(1.3 * len(scale) ** (1 / 3)) - 2, 20)
    shares = (1 - np.cos(np.pi * np.arange(1, count + 1) / (count + 1))) / 2
    for share, knot in zip(shares, np.quantile(scale, shares), strict=True):
        side = 1 if share > 0.5 else -1
        yield lambda rows, knot=knot, side=side: np.maximum(side * (scale[rows] - knot), 0) ** 3  # type: ignore[misc]


def _choose(candidates: Floats, targets: Floats, count: int) -> list[int]:
    """Forward selection among columns that had length 1."""
    chosen: list[int] = []
    gram, products = candidates.T @ candidates, candidates.T @ targets
    for _ in range(count):
        left = np.where(gram.diagonal() > 1e-11, gram.diagonal(), np.nan)
        if np.isnan(left).all():
            break
        best = int(np.nanargmax((products**2).sum(axis=1) / left))
        shares = gram[best] / left[best]
        products = products - np.outer(shares, products[best])
        gram = gram - np.outer(shares, gram[best])
        chosen.append(best)
    return chosen
