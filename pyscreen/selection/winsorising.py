"""Winsorising, which bounds the pull of outliers on the scores of heavy-tailed columns."""

from typing import NamedTuple

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.stats.products import column_products, copied_columns

HEAVY_KURTOSIS = 6  # a normal law has 3
REACH = 4  # in median absolute deviations: 2.7 standard deviations of a normal law
_PADDED_CELLS = 1 << 17


class Limits(NamedTuple):
    positions: Positions  # of the winsorised columns in X, ascending
    bounds: Floats  # for each, the lowest and highest value that it keeps

    def of(self, position: int) -> Floats | None:
        slot = self.positions.searchsorted(position)
        found = slot < len(self.positions) and self.positions[slot] == position
        return self.bounds[slot] if found else None

    def among(self, positions: Positions) -> Floats:
        """The bounds of these columns, which are infinite for one that is not winsorised."""
        slots = self.positions.searchsorted(positions).clip(max=len(self.positions) - 1)
        is_bounded = self.positions[slots] == positions
        return np.where(is_bounded[:, None], self.bounds[slots], [-np.inf, np.inf])


def find_bounds(block: Block) -> Floats:
    """For each column, its median less and plus REACH typical deviations; NaN if that cuts nothing.

    Cells at the median do not count towards the typical deviation, so that it is never 0.
    """
    bounds = np.empty((block.shape[1], 2))
    for chosen, part in copied_columns(block, np.arange(block.shape[1])):
        bounds[chosen] = _sparse_bounds(part) if part.is_sparse else _dense_bounds(part.values.T)
    return bounds


def _sparse_bounds(block: Block) -> Floats:
    """Columns with about as many cells are padded with NaN to one length, and taken together."""
    starts, bounds = block.values.indptr, np.empty((block.shape[1], 2))
    counts = np.diff(starts)
    # One more zero than there are other cells keeps the median at 0.
    lengths = np.minimum(2 * counts + 1, block.shape[0])
    classes = np.frexp(lengths)[1]
    cells = np.append(block.values.data, 0)
    for exponent in np.unique(classes).tolist():
        alike = np.flatnonzero(classes == exponent)
        for some in np.array_split(
            alike, min((len(alike) << exponent) // _PADDED_CELLS + 1, len(alike))
        ):
            places = np.arange(lengths[some].max())
            values = cells[np.where(places < counts[some, None], starts[some, None] + places, -1)]
            bounds[some] = _dense_bounds(np.where(places < lengths[some, None], values, np.nan))
    return bounds


def _dense_bounds(columns: Array) -> Floats:
    values = np.array(columns, dtype=np.float64, order="C")
    values.sort()
    each = np.arange(len(values))
    observed = values.shape[1] - np.count_nonzero(np.isnan(values), axis=1)
    median = values[each, (observed - 1) // 2] / 2 + values[each, observed // 2] / 2
    with np.errstate(over="ignore"):
        values -= median[:, None]
        np.abs(values, out=values).sort()
        reach = REACH * values[each, (observed + np.count_nonzero(values == 0, axis=1) - 1) // 2]
        reach[values[each, observed - 1] <= reach] = np.nan
        return np.column_stack([median - reach, median + reach])


def winsorised_field(block: Block, field: str, weights: Floats, limits: Limits) -> Floats:
    """A field of `column_products`, with each column in `limits` held within its bounds."""
    bounds = limits.among(block.positions) if len(limits.positions) else None
    if bounds is not None and not np.isfinite(bounds).any():
        bounds = None
    return column_products(block, weights, bounds=bounds)[field]
