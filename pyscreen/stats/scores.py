"""Columns as standardised scores: the one form that the conditional tests read."""

from typing import NamedTuple

import numpy as np

from pyscreen._kernels.scoring import expand, score_values
from pyscreen._types import Array, Floats

# The columns of a batch's header. kernels/conditional/scored.pxd gives the whole layout.
START, OBSERVED, LISTED, COUNT, SIGN, CONTINUOUS = range(6)
MOST_SCORES = 4
_PADDING = 16


def aligned_zeros(height: int, width: int) -> Floats:
    """A matrix that starts on a cache line, so that fewer vectors straddle two."""
    room = np.zeros(height * width + 8)
    return room[-room.ctypes.data % 64 // 8 :][: height * width].reshape(height, width)


class Batch(NamedTuple):
    header: Array
    positions: Array
    values: Floats
    zeros: Floats

    @classmethod
    def empty(cls, columns: int, cells: int, degree: int) -> Batch:
        """With room for `degree` scores of so many cells in all."""
        return cls(
            np.empty((columns, CONTINUOUS + 1), np.int64),
            np.empty(cells + _PADDING, np.int32),
            aligned_zeros(degree, cells + _PADDING),
            np.empty((columns, MOST_SCORES)),
        )

    @classmethod
    def of(cls, values: Array) -> Batch:
        """From values[j, i], or scores values[a, j, i], with NaN where column j lacks row i."""
        values = np.ascontiguousarray(values if values.ndim == 3 else values[None])
        degree, columns, n = values.shape
        batch = cls.empty(columns, columns * n, 1 if degree == 1 else MOST_SCORES)
        score_values(values, batch)
        return batch

    @property
    def columns(self) -> int:
        return len(self.header)

    def first(self, columns: int) -> Batch:
        return self.part(0, columns)

    def part(self, first: int, count: int) -> Batch:
        columns = slice(first, first + count)
        return self._replace(header=self.header[columns], zeros=self.zeros[columns])

    def dense(self, n: int, dtype: type = np.float64) -> Array:
        """Score a of column j at position i as [a, j, i], with 0 for a missing row."""
        out: Array = np.empty((max(self.header[:, COUNT].max(), 1), self.columns, n), dtype)
        expand(self, out)
        return out
