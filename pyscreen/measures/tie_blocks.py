"""Any block of columns as ordered tie blocks, the one form that the rank measures read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pyscreen._kernels.ordering import Orderer, permute
from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import stop_if_abandoned
from pyscreen.data.ranking import Ranking, exact_doubles

# The columns of a chunk's header. kernels/ordering/tie_blocks.pxd gives the whole layout.
START, OBSERVED, LISTED, BLOCKS, ZERO_BLOCK, RUNS = range(6)

_CHUNK_CELLS = 1 << 18  # enough to hide Python's overhead, few enough to stay in the cache
_TALL_CHUNK_CELLS = 1 << 23
_SIDE_BY_SIDE = 16  # short columns are sorted up to so many at once


class Chunk(NamedTuple):
    """Consecutive columns of a block. The next chunk overwrites these arrays."""

    header: Array
    positions: Array
    index: Array  # type: ignore[assignment]  # hides tuple.index
    sizes: Array
    levels: Floats
    columns: slice  # within the block

    def is_plain(self, n: int) -> Bools:
        """Which columns are complete and tie-free, so that `index` lists all n positions by x."""
        return (self.header[:, BLOCKS] == n) & (self.header[:, LISTED] == n)

    def permuted(self, permutations: Positions) -> Iterator[Chunk]:
        """The chunk for each permutation, with the row at position i moved to permutation[i]."""
        moved = self._replace(
            positions=np.empty_like(self.positions), index=np.empty_like(self.index)
        )
        for permutation in permutations:
            permute(self, permutation, moved.positions, moved.index)
            yield moved

    def reranked(self, old: Ranking, new: Ranking) -> Chunk:
        """The chunk for another response, without a second sort."""
        if new is old or np.array_equal(new.rows, old.rows):
            return self
        return next(self.permuted(new.positions[old.rows].astype(np.intp)[None]))


def tie_blocks(
    block: Block,
    ranking: Ranking,
    *,
    levels: bool = False,
    runs: bool = False,
    unlist_zeros: bool = True,
) -> Iterator[Chunk]:
    """The block's columns, a few at a time.

    `levels` adds each tie block's value. `runs` leaves a column with few ties as an order and its
    runs of ties, which is quicker. `unlist_zeros` treats a mostly zero dense column as sparse.
    """
    n, p = block.shape
    if block.is_sparse:
        width = min(p, _CHUNK_CELLS // 64)
        cells = min(block.values.nnz + p, _CHUNK_CELLS) + n + 1
    else:
        width = _dense_width(block)
        cells = width * n
    positions, index, sizes = np.empty((3, cells), dtype=np.int32)
    header = np.empty((width, RUNS + 1), dtype=np.int64)
    arrays = positions, index, sizes, np.empty(cells if levels else 0)
    orderer = Orderer(ranking.rows, ranking.positions, header, *arrays, runs, unlist_zeros)
    order = _order_sparse if block.is_sparse else _order_dense
    for first, count in order(block, orderer, width, levels):
        stop_if_abandoned()
        yield Chunk(header[:count], *arrays, slice(first, first + count))


def _dense_width(block: Block) -> int:
    n, p = block.shape
    width = max(_CHUNK_CELLS // n, 1)
    row_stride, column_stride = block.values.strides
    if abs(column_stride) < abs(row_stride):  # use the whole of each cache line that is fetched
        width = max(width, min(128 // block.values.itemsize, _TALL_CHUNK_CELLS // n))
    width = -(-p // -(-p // width))
    return width + -width % _SIDE_BY_SIDE if width > 4 * _SIDE_BY_SIDE else width


def _order_dense(
    block: Block, orderer: Orderer, width: int, levels: bool
) -> Iterator[tuple[int, int]]:
    values = block.values
    columns = np.arange(values.shape[1]) if block.columns is None else block.columns
    rows = None if block.rows is None else np.ascontiguousarray(block.rows, dtype=np.intp)
    offsets = columns * values.strides[1]
    for first in range(0, len(columns), width):
        chunk = slice(first, first + width)
        orderer.dense(values, rows, offsets[chunk])
        if orderer.saw_huge and values.dtype.kind != "f":
            exact = _exact_columns(values, columns[chunk], levels)
            orderer.dense(exact, rows, np.arange(exact.shape[1]) * exact.strides[1])
        yield first, len(columns[chunk])


def _exact_columns(values: Array, columns: Positions, levels: bool) -> Floats:
    """Integers beyond 2^53 as doubles that keep their distances if `levels`, else their order."""
    if levels:
        picked = values[:, columns]
        return (picked - picked.min(axis=0)).view(np.uint64).astype(np.float64)
    return np.array([exact_doubles(values[:, column]) for column in columns]).T


def _order_sparse(
    block: Block, orderer: Orderer, width: int, levels: bool
) -> Iterator[tuple[int, int]]:
    matrix: Any = block.values
    data = matrix.data.astype(np.float64, copy=False) if levels else exact_doubles(matrix.data)
    arrays = np.ascontiguousarray(data), np.ascontiguousarray(matrix.indices, dtype=np.int32)
    starts = np.ascontiguousarray(matrix.indptr, dtype=np.int64)
    first = 0
    while first < matrix.shape[1]:
        count = orderer.sparse(*arrays, starts[first:])
        yield first, count
        first += count
