"""Winsorising, which bounds the pull of outliers on the scores of heavy-tailed columns."""

from typing import NamedTuple

import numpy as np

from pyscreen._kernels.shapes import median_bounds
from pyscreen._types import Floats, Positions
from pyscreen.data.block import Block
from pyscreen.stats.products import column_products, columns_as_rows, few_columns

HEAVY_KURTOSIS = 6  # a normal law has 3
REACH = 4  # in median absolute deviations: 2.7 standard deviations of a normal law
_PADDED_CELLS = 1 << 17


class Limits(NamedTuple):
    positions: Positions  # of the winsorised columns in X, ascending
    bounds: Floats  # for each, the lowest and highest value that it keeps

    def of(self, position: int) -> Floats | None:
        if not len(self.positions):
            return None
        slot = self.positions.searchsorted(position)
        found = slot < len(self.positions) and self.positions[slot] == position
        return self.bounds[slot] if found else None

    def among(self, positions: Positions) -> Floats:
        """The bounds of these columns, which are infinite for one that is not winsorised."""
        slots = self.positions.searchsorted(positions).clip(max=len(self.positions) - 1)
        is_bounded = self.positions[slots] == positions
        return np.where(is_bounded[:, None], self.bounds[slots], [-np.inf, np.inf])


def midpoints(bounds: Floats) -> tuple[Floats, Floats]:
    """The middle of each pair of bounds, and half of its width."""
    low, high = bounds.T / 2
    return low + high, high - low


def find_bounds(block: Block) -> Floats:
    """For each column, its median less and plus REACH typical deviations; NaN if that cuts nothing.

    Cells at the median do not count towards the typical deviation, so that it is never 0.
    """
    if block.is_sparse:
        return _sparse_bounds(block)
    parts = few_columns(block, np.arange(block.shape[1]))
    return np.concatenate([dense_bounds(columns_as_rows(part)) for _, part in parts])


def _sparse_bounds(block: Block) -> Floats:
    """Columns with about as many cells are padded with NaN to one length, and taken together."""
    starts, bounds = block.values.indptr, np.empty((block.shape[1], 2))
    counts = np.diff(starts)
    # One more zero than there are other cells keeps the median at 0.
    lengths = np.minimum(2 * counts + 1, block.shape[0])
    classes = np.frexp(lengths)[1]
    cells = np.concatenate([block.values.data, [0]], dtype=np.float64)
    for exponent in np.unique(classes).tolist():
        alike = np.flatnonzero(classes == exponent)
        for some in np.array_split(
            alike, min((len(alike) << exponent) // _PADDED_CELLS + 1, len(alike))
        ):
            places = np.arange(lengths[some].max())
            values = cells[np.where(places < counts[some, None], starts[some, None] + places, -1)]
            bounds[some] = dense_bounds(np.where(places < lengths[some, None], values, np.nan))
    return bounds


def dense_bounds(columns: Floats) -> Floats:
    """`columns` has a row for each, and is overwritten."""
    columns.sort()
    bounds = np.empty((len(columns), 2))
    median_bounds(columns, REACH, bounds)
    return bounds


def winsorised_field(block: Block, field: str, weights: Floats, limits: Limits) -> Floats:
    """A field of `column_products`, with each column in `limits` held within its bounds."""
    bounds = limits.among(block.positions) if len(limits.positions) else None
    if bounds is not None and not np.isfinite(bounds).any():
        bounds = None
    return column_products(block, weights, bounds=bounds)[field]
