"""A term's columns, standardised for fitting. Rows are by position, in the order of y."""

import math
from typing import NamedTuple

import numpy as np

from pyscreen._types import Array, Bools, Floats
from pyscreen.data.block import Block
from pyscreen.selection.winsorising import HEAVY_KURTOSIS, find_bounds
from pyscreen.stats.products import column_products
from pyscreen.stats.projection import IN_SPAN

_FARTHEST = 1e6  # standard deviations; beyond it, squares would swamp the other rows' digits


class Standardised(NamedTuple):
    """values = rotation · (the term's columns − centre)/scale, with a row for each df."""

    values: Floats
    winsorised: Floats  # the same with outliers pulled in: mean 0, mean square 1, uncorrelated
    centre: Floats | float
    scale: float
    is_coarse: bool  # most cells repeat another
    missing: Bools | None  # the rows in which the term's means stand in
    rotation: Floats | None = None  # of a term with several columns

    def of(self, columns: Floats) -> Floats:
        """`values` for other rows, from the term's columns on them."""
        values = ((columns - self.centre) / self.scale).T
        return values if self.rotation is None else self.rotation.dot(values)

    def unrotated(self, beta: Floats) -> Floats:
        """Coefficients of `values` as those of the term's own columns over `scale`."""
        return beta if self.rotation is None else self.rotation.T.dot(beta)


def standardised_line(column: Floats, moments: Array, bounds: Floats | None) -> Standardised:
    """`column` is overwritten. `moments` is its record from `column_products`."""
    mean, n, observed = float(moments["mean"]), len(column), int(moments["observed"])
    origin, unit = mean, float(moments["spread"]) or 1.0
    if bounds is not None:
        origin, unit = bounds[0] / 2 + bounds[1] / 2, bounds[1] / 2 - bounds[0] / 2
    missing = np.isnan(column) if observed < n else None
    if missing is not None:
        column[missing] = mean if observed else origin
    if bounds is None:
        values = winsorised = (column - origin) / unit
    else:
        with np.errstate(over="ignore"):
            values = ((column - origin) / unit).clip(-_FARTHEST, _FARTHEST)
        winsorised = values.clip(-1, 1)
        if missing is not None:
            winsorised[missing] = winsorised[~missing].mean()
    shift = winsorised.sum() / n
    winsorised = winsorised - shift
    sd = math.sqrt(winsorised.dot(winsorised) / n) or 1.0
    winsorised = winsorised[None] / sd
    values = winsorised if bounds is None else (values[None] - shift) / sd
    return Standardised(
        values, winsorised, origin + shift * unit, sd * unit, _is_coarse(column), missing
    )


def standardised_covariate(values: Floats, robust: bool) -> Standardised:
    block = Block(values[:, None], np.zeros(1, np.intp))
    (moments,) = column_products(block, np.empty((len(values), 0)))
    bounds = find_bounds(block)[0] if robust and moments["kurtosis"] > HEAVY_KURTOSIS else None
    usable = bounds is not None and np.isfinite(bounds).all()
    return standardised_line(values.copy(), moments, bounds if usable else None)


def whitened(derived: Floats, means: tuple[float, ...]) -> Standardised:
    """From `Term.derive`. A penalty on the length of the coefficients is then free of the basis."""
    missing = np.isnan(derived[:, 0])
    centred = (derived - means).T
    centred[:, missing] = 0
    variances, axes = np.linalg.eigh(centred.dot(centred.T) / len(derived))
    kept = variances > IN_SPAN * variances[-1]
    kept[-1] = True  # a constant term has one column of zeros
    rotation = (axes[:, kept] / np.sqrt(np.where(variances > 0, variances, 1)[kept])).T
    values = rotation.dot(centred)
    is_coarse = _is_coarse(centred.sum(axis=0))
    return Standardised(
        values,
        values,
        np.array(means),
        1.0,
        is_coarse,
        missing if missing.any() else None,
        rotation,
    )


def _is_coarse(column: Floats) -> bool:
    column.sort()
    return 2 * int(np.count_nonzero(column[1:] == column[:-1])) > len(column)
