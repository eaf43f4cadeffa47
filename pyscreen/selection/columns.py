"""A term's columns, standardised for fitting. Rows are by position, in the order of y."""

from typing import NamedTuple

import numpy as np

from pyscreen._kernels.shapes import standardise, winsorise
from pyscreen._types import Array, Bools, Floats
from pyscreen.data.block import Block
from pyscreen.selection.winsorising import HEAVY_KURTOSIS, find_bounds, midpoints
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
    observed, mean, sd = moments.item()[:3]
    winsorised, n = column[None].copy(), len(column)
    missing = np.isnan(column) if observed < n else None
    if bounds is not None:
        winsorise(winsorised, bounds[None])
    origin = (mean, sd) if bounds is None else midpoints(bounds)
    found = np.array([*origin, n])
    standardise(winsorised, found[:1], found[1:2], found[2:])
    centre, scale = found.item(0) if observed else 0.0, found.item(1) or 1.0
    if missing is not None:
        column[missing] = mean if observed else 0
    values = winsorised
    if bounds is not None:
        farthest = _FARTHEST * origin[1] / scale
        with np.errstate(over="ignore"):
            values = ((column[None] - centre) / scale).clip(-farthest, farthest)
    return Standardised(values, winsorised, centre, scale, _is_coarse(column), missing)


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
