"""The sides of products: a number's normal scores, or a level of a factor, as 8-bit codes."""

from collections.abc import Iterator
from functools import cache, partial
from statistics import NormalDist

import numpy as np

from pyscreen._kernels.codes import encode
from pyscreen._kernels.pair_sums import ROW_MULTIPLE
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.features import Features
from pyscreen.data.ranking import Ranking
from pyscreen.measures.tie_blocks import tie_blocks

_LARGEST_SCORE = 2.5  # winsorising here keeps 98% of a normal feature, and tames a product's tails
_QUANTILES = 512
_LEAST_LEVEL_ROWS, _MOST_LEVELS = 5, 32


class Sides:
    """One side for each ordered column, and one for each common level of a factor.

    Codes take a byte a cell. They are kept if they fit in half of `execution.memory`, and are
    otherwise made again from X, `width` sides at a time.
    """

    def __init__(self, features: Features, columns: Positions, execution: Execution) -> None:
        self.features, self.execution = features, execution
        self.n = features.n_rows
        self.stride = -(-self.n // ROW_MULTIPLE) * ROW_MULTIPLE
        factors = np.intersect1d(list(features.classes), columns) if features.classes else ()
        levels = {int(j): common_levels(features.take(np.array([j]))[:, 0]) for j in factors}
        counts = np.ones(len(columns), np.intp)
        counts[columns.searchsorted(list(levels))] = list(map(len, levels.values()))
        self.columns = columns.repeat(counts)  # each side's, in X
        self.levels = np.full(len(self.columns), -1)  # the code of its level, if it has one
        self.levels[np.isin(self.columns, list(levels))] = np.concatenate([[], *levels.values()])
        self.counts = counts.repeat(counts)  # how many sides its column has
        self.width = max(execution.memory // (2 * self.stride), 2)
        self.kept: Array | None = None
        if len(self) <= self.width:
            self.kept = self.read(np.arange(len(self)))
        else:  # two parts meet at a time
            self.width //= 2

    def __len__(self) -> int:
        return len(self.columns)

    def parts(self, start: int = 0) -> Iterator[tuple[slice, Array]]:
        """Consecutive sides, and their codes."""
        for first in range(start, len(self), self.width):
            part = slice(first, min(first + self.width, len(self)))
            yield part, self.read(np.arange(first, part.stop)) if self.kept is None else self.kept

    def varying_columns(self) -> int:
        varies = np.concatenate([codes.any(axis=1) for _, codes in self.parts()])
        return len(np.unique(self.columns[varies]))

    def at(self, sides: Positions) -> Array:
        """The codes of a few sides, in any order."""
        distinct, inverse = np.unique(sides, return_inverse=True)
        return self.read(distinct)[inverse]

    def read(self, sides: Positions) -> Array:
        """For ascending sides, their codes as rows."""
        if self.kept is not None:
            return self.kept[sides]
        columns, levels = self.columns[sides], self.levels[sides]
        ordered, task = levels < 0, partial(_codes, stride=self.stride)
        quiet = Execution(self.execution.threads, self.execution.memory)
        if len(sides) and ordered.all():
            return self.features.map(task, quiet, columns)
        codes = np.zeros((len(sides), self.stride), np.int8)
        if ordered.any():
            codes[ordered] = self.features.map(task, quiet, columns[ordered])
        for column in np.unique(columns[~ordered]):
            own, values = columns == column, self.features.take(np.array([column]))
            indicators = np.where(np.isnan(values), np.float32(np.nan), values == levels[own])
            codes[own] = task(Block(indicators, sides[own]))
        return codes


def common_levels(codes: Floats) -> Positions:
    """A factor's commonest levels, or one of just two. Their order ignores their names."""
    levels, first, sizes = np.unique(codes[~np.isnan(codes)], return_index=True, return_counts=True)
    if len(levels) <= 2:  # as in a column of 0 and 1, the later level is high
        return levels[1:].astype(np.intp)
    order = np.lexsort((first, -sizes))[:_MOST_LEVELS]
    return levels[order[sizes[order] >= _LEAST_LEVEL_ROWS]].astype(np.intp)


def _codes(block: Block, stride: int) -> Array:
    n, p = block.shape
    codes, rows = np.empty((p, stride), np.int8), np.arange(n, dtype=np.int32)
    for chunk in tie_blocks(block, Ranking(rows, rows, rows + 1, False)):
        encode(chunk, n, _quantiles(), codes[chunk.columns])
    return codes


@cache
def _quantiles() -> Floats:
    inner = [NormalDist().inv_cdf(k / _QUANTILES) for k in range(1, _QUANTILES)]
    return np.clip([-np.inf, *inner, np.inf], -_LARGEST_SCORE, _LARGEST_SCORE)
