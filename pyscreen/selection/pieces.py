"""Blocks of X made ready for a linear index: centred, winsorised, and with means in their gaps."""

import operator
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block

_NEAR_ZERO = 100  # sds: a mean within them costs few digits if it is taken off after a product
_SLAB_CELLS, _LEAST_HEIGHT = 1 << 17, 512


class Tables(NamedTuple):
    """An entry for each of some columns of X, ascending."""

    positions: Positions
    means: Floats
    inverse_sds: Floats  # 0 for a constant column
    bounds: Floats  # ±inf unless it is winsorised
    has_gaps: Array


class Piece(NamedTuple):
    """Some columns, which are (values − shifts) × scales. Centred values have no shifts."""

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

    def copy_to(self, out: Floats, slots: Positions, rows: Positions | None) -> None:
        """These columns, as the rows of `out`."""
        if not len(slots):
            return
        values = self.values.T[slots]
        values = values if isinstance(values, np.ndarray) else values.toarray()
        if rows is not None:
            values = values.take(rows, axis=1, out=out, mode="clip")  # which needs no buffer
        if self.shifts is not None:
            values -= self.shifts[slots, None]
        np.multiply(values, self.scales[slots, None], out=out)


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
    values, is_bounded, has_gaps = block.gathered(), np.isfinite(low).any(), tables.has_gaps[slots]
    if not (is_bounded or has_gaps.any()) and (np.abs(means * scales) < _NEAR_ZERO).all():
        suits_blas = values.dtype == np.float64 and min(values.strides) == 8
        return Piece(values if suits_blas else values.astype(np.float64), means, scales)
    values = values - means
    if is_bounded:
        values.clip(low - means, high - means, out=values)
    if has_gaps.any():
        values[np.isnan(values)] = 0
    return Piece(values, None, scales)


def slabs(block: Block) -> Iterator[tuple[slice, Block]]:
    """A tall dense block, a few rows at a time, so that its centred copy stays in the cache."""
    n, width = block.shape
    height = n if block.is_sparse else max(_SLAB_CELLS // width, _LEAST_HEIGHT)
    if height >= n:
        yield slice(None), block
        return
    for top in range(0, n, height):
        rows = slice(top, top + height)
        if block.rows is None:
            yield rows, replace(block, values=block.values[rows])
        else:
            yield rows, replace(block, rows=block.rows[rows])


def block_index(block: Block, tables: Tables, coef: Floats) -> Floats:
    own = coef[:, tables.positions.searchsorted(block.positions)]
    return np.hstack([prepared(slab, tables).times(own) for _, slab in slabs(block)])


def block_products(block: Block, tables: Tables, vectors: Floats) -> Floats:
    parts = (prepared(slab, tables).products(vectors[:, rows]) for rows, slab in slabs(block))
    return reduce(operator.iadd, parts)
