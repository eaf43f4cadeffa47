"""Blocks of X made ready for a linear index: centred, winsorised, and with means in their gaps."""

from typing import Any, NamedTuple

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block


class Tables(NamedTuple):
    """An entry for each of some columns of X, ascending."""

    positions: Positions
    means: Floats
    inverse_sds: Floats  # 0 for a constant column
    bounds: Floats  # ±inf unless it is winsorised
    has_gaps: Array


class Piece(NamedTuple):
    """Some columns, which are (values − shifts) × scales. Only sparse values have shifts."""

    values: Any
    shifts: Floats | None
    scales: Floats

    def times(self, coef: Floats) -> Floats:
        coef = coef * self.scales
        if self.shifts is None:
            return coef @ self.values.T
        return (self.values @ coef.T).T - (coef @ self.shifts)[:, None]

    def products(self, vectors: Floats) -> Floats:
        if self.shifts is None:
            return vectors @ self.values * self.scales
        sums = (self.values.T @ vectors.T).T
        return (sums - np.outer(vectors.sum(axis=1), self.shifts)) * self.scales

    def columns(self, slots: Positions | slice) -> Floats:
        if self.shifts is None:
            return (self.values[:, slots] * self.scales[slots]).T
        return ((self.values[:, slots].toarray() - self.shifts[slots]) * self.scales[slots]).T


def prepared(block: Block, tables: Tables) -> Piece:
    slots = tables.positions.searchsorted(block.positions)
    means, scales = tables.means[slots], tables.inverse_sds[slots]
    low, high = tables.bounds[slots].T
    if block.is_sparse:
        values, at_zero = block.values.astype(np.float64), np.clip(0, low, high)
        owners = np.repeat(np.arange(len(slots)), np.diff(values.indptr))
        cells = values.data.clip(low[owners], high[owners])
        values.data = np.where(np.isnan(cells), means[owners], cells) - at_zero[owners]
        return Piece(values, means - at_zero, scales)
    values = block.gathered() - means
    if np.isfinite(low).any():
        values.clip(low - means, high - means, out=values)
    if tables.has_gaps[slots].any():
        values[np.isnan(values)] = 0
    return Piece(values, None, scales)


def block_index(block: Block, tables: Tables, coef: Floats) -> Floats:
    return prepared(block, tables).times(coef[:, tables.positions.searchsorted(block.positions)])
