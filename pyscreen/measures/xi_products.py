"""ξ for every pair of many complete columns and many complete responses.

Each method finds the deficit of the neighbour sum S below its null mean; ξ is that over the mean.

A column of small tie blocks is walked in its order, with responses across a vector. A column of K
large blocks is walked in y's order instead. Let G be the share of all rows seen so far, G + d_k the
share of block k, and `gap` the next step in y's ranks. Averaging over the orders of tied rows gives

    mean − S = Σ gap · [d'Ad − (1 − 2G) w'd − 2(K − 1) G(1 − G)],

where A has twice the blocks' sizes on its diagonal and 1 beside it, and w counts each block's
neighbours. As Σ size · d = 0, the first term is the squares of K − 1 running sums.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from pyscreen._kernels.many_xi import (
    SERIES_WIDTH,
    SHORT_ROWS,
    neighbour_deficits,
    squared_running_sums,
)
from pyscreen._kernels.neighbours import Neighbours
from pyscreen._kernels.omnibus import order_rows
from pyscreen._types import Array, Bools, Positions
from pyscreen.data.block import Block
from pyscreen.data.ranking import Ranking, rank_response
from pyscreen.measures.tie_blocks import BLOCKS, OBSERVED, Chunk, tie_blocks

# Times for each row and pair, in steps of a tie-free walk.
_TIE_COST = 20  # of a tie block, besides its pairs
_SERIES_COST = 3
_MOST_COST = 100  # beyond which scoring one response at a time is as quick


def row_order(n: int) -> Ranking:
    """The ranking under which a row's position is its number."""
    rows = np.arange(n, dtype=np.int32)
    return Ranking(rows, rows, rows + 1, False)


def dense_chunks(tile: Block) -> Iterator[Chunk]:
    """A dense block's columns with every observed row listed, by row number."""
    return tie_blocks(tile, row_order(tile.shape[0]), unlist_zeros=False)


class XiResponses:
    """The ranks of complete responses that vary. `values` has a column for each."""

    def __init__(self, values: Array, dtype: Any) -> None:
        n, q = values.shape
        self.dtype, self.orders = dtype, np.empty((q, n), np.int32)
        ranks = np.empty((q, n), np.int16 if n <= SHORT_ROWS else np.int32)
        nulls = np.tile(Neighbours(row_order(n)).tie_free_null(), (q, 1))
        self.tie_free_sd = nulls[0, 1]
        for k, column in enumerate(values.T):
            ranking = rank_response(column, None)
            self.orders[k], ranks[k, ranking.rows] = ranking.rows, ranking.ranks
            if ranking.tied:
                nulls[k] = Neighbours(ranking).tie_free_null()
        self.ranks = np.ascontiguousarray(ranks.T)
        self.means, self.sds = nulls.T.copy()  # of S, for a tie-free column

    @cached_property
    def gaps(self) -> Array:
        ascending = np.take_along_axis(self.ranks.T, self.orders, axis=1)
        return np.diff(ascending, append=ascending[:, -1:]).astype(self.dtype)

    @cached_property
    def slopes(self) -> Array:
        """For each row, Σ gap · (1 − 2G) from its position in y's order on."""
        n = self.orders.shape[1]
        steps = self.gaps * (1 - 2 * np.arange(1, n + 1) / n).astype(self.dtype)
        slopes = np.empty_like(steps)
        np.put_along_axis(slopes, self.orders, steps[:, ::-1].cumsum(axis=1)[:, ::-1], axis=1)
        return slopes


class XiColumns:
    """A tile's columns, added a chunk at a time. Those that neither method suits are `left_out`."""

    def __init__(self, shape: tuple[int, int], dtype: Any) -> None:
        n, self.count = shape
        self.dtype = dtype
        self.blocks = np.zeros(self.count, np.int64)
        self.index, self.sizes = np.empty((2, self.count, n), np.int32)
        self.walked, self.summed, self.left_out = np.zeros((3, self.count), bool)

    def add(self, chunk: Chunk, wanted: Bools | bool = True) -> None:
        """Columns that are constant, or not `wanted`, get a deficit of 0."""
        at, n = chunk.columns, self.index.shape[1]
        blocks = self.blocks[at] = chunk.header[:, BLOCKS]
        varies = (blocks > 1) & wanted
        usable = varies & (chunk.header[:, OBSERVED] == n)
        index, sizes = (
            each[: len(blocks) * n].reshape(-1, n) for each in (chunk.index, chunk.sizes)
        )
        self.index[at], walking, tied = index, np.ones(len(blocks)), usable & (blocks < n)
        if tied.any():
            most = blocks[tied].max()
            own = sizes[tied, :most] * (np.arange(most) < blocks[tied, None]).astype(np.float64)
            pairs = (own * (own - 1) / 2 + _TIE_COST * (own > 1)).sum(axis=1)
            walking[tied] = (pairs + (own[:, 1:] * own[:, :-1]).sum(axis=1)) / n
            self.sizes[at, :most] = sizes[:, :most]
        summing = _SERIES_COST * (blocks - 1)
        usable &= np.minimum(walking, summing) <= _MOST_COST
        self.walked[at], self.summed[at] = (
            usable & (walking <= summing),
            usable & (walking > summing),
        )
        self.left_out[at] = varies & ~usable
        reordered = np.flatnonzero(self.walked[at] & tied)
        if len(reordered):
            orders = np.empty((len(reordered), n), np.int32)
            order_rows(chunk, reordered, orders)
            self.index[at][reordered] = orders

    def deficits(self, responses: XiResponses, span: slice) -> Array:
        """Responses in `span` by columns."""
        means = responses.means[span]
        if self.walked.all():
            return self._walk(responses, span).T
        deficits = np.zeros((len(means), self.count), self.dtype)
        if self.walked.any():
            deficits[:, self.walked] = self._walk(responses, span).T
        if self.summed.any():
            series, linear, groups = self._series
            squares = np.empty((len(means), series.shape[0] * SERIES_WIDTH), self.dtype)
            squared_running_sums(series, responses.orders[span], responses.gaps[span], squares)
            products, done, lane = responses.slopes[span] @ linear.T, 0, 0
            for columns, rank in groups:
                count = len(columns)
                own = squares[:, lane : lane + rank * count].reshape(-1, rank, count).sum(axis=1)
                own -= products[:, done : done + count]
                own -= (rank / series.shape[1] * means[:, None]).astype(self.dtype)
                deficits[:, slice(None) if count == self.count else columns] = own
                done, lane = done + count, lane + rank * count
        return deficits

    @cached_property
    def _walks(self) -> tuple[Array, Array, Array]:
        which = slice(None) if self.walked.all() else self.walked
        return self.index[which], self.sizes[which], self.blocks[which]

    def _walk(self, responses: XiResponses, span: slice) -> Array:
        means = responses.means[span]
        out = np.empty((len(self._walks[0]), len(means)), self.dtype)
        neighbour_deficits(*self._walks, responses.ranks[:, span], means, out)
        return out

    @cached_property
    def _series(self) -> tuple[Array, Array, list[tuple[Positions, int]]]:
        """The running sums' terms and w'd's, by row; and the columns with each number of sums."""
        n, series, linear, groups = self.index.shape[1], [], [], []
        for blocks in np.unique(self.blocks[self.summed]).tolist():
            columns = np.flatnonzero(self.summed & (self.blocks == blocks))
            cells = self.index[columns] + blocks * np.arange(len(columns))[:, None]
            *own, slope = _block_terms(self.sizes[columns, :blocks], n).astype(self.dtype)
            series += [terms.take(cells) for terms in own]
            linear.append(slope.take(cells))
            groups.append((columns, blocks - 1))
        series.append(np.zeros((-sum(map(len, series)) % SERIES_WIDTH, n), self.dtype))
        grouped = np.vstack(series).reshape(-1, SERIES_WIDTH, n).transpose(0, 2, 1)
        return _line_aligned(grouped), np.vstack(linear), groups


def _line_aligned(values: Array) -> Array:
    """A copy that starts on a cache line, since its rows are read in random order."""
    room = np.empty(values.size + 64, values.dtype)
    start = -room.ctypes.data % 64 // values.itemsize
    copy = room[start : start + values.size].reshape(values.shape)
    copy[:] = values
    return copy


def _block_terms(sizes: Array, n: int) -> Array:
    """What a row of each block adds to each running sum, and last to w'd: sums, columns, blocks."""
    count, blocks = sizes.shape
    identity, beside = np.eye(blocks), np.eye(blocks, k=1) + np.eye(blocks, k=-1)
    steps = identity / sizes[:, :, None] - 1 / n  # of d
    whole = np.tile(identity[:, :-1], (count, 1, 1))  # d, from all but its last entry
    whole[:, -1] = -sizes[:, :-1] / sizes[:, -1:]
    form = whole.transpose(0, 2, 1) @ (2 * identity * sizes[:, :, None] + beside) @ whole
    roots = steps[:, :, :-1] @ np.linalg.cholesky(form)
    return np.concatenate([roots, steps @ beside.sum(axis=1)[:, None]], axis=2).transpose(2, 0, 1)
