"""The one interface to X. Each kind of input is a subclass that says how to read columns."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Self

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution

Task = Callable[[Block], Array]

_BLOCK_CELLS = 1 << 22  # some 10 ms of sorting


class Features(ABC):
    def __init__(self, shape: tuple[int, int], names: tuple[str, ...] | None = None) -> None:
        self.n_rows, self.n_columns = shape
        self.names = names
        self.classes: Mapping[int, tuple[str, ...]] = {}  # each nominal column's labels, by code
        self.rows: Positions | None = None

    @abstractmethod
    def read(self, columns: Positions) -> Block:
        """These columns, given in ascending order, on `self.rows`."""

    def with_rows(self, rows: Positions) -> Self:
        """The same features on these rows only, given in ascending order. Nothing is copied."""
        subset = copy.copy(self)
        subset.rows = rows if self.rows is None else self.rows[rows]
        subset.n_rows = len(rows)
        return subset

    def take(self, columns: Positions) -> Floats:
        """A few columns, in any order, as a dense float64 array with NaN for missing cells."""
        distinct, inverse = np.unique(np.asarray(columns, dtype=np.intp), return_inverse=True)
        if not len(distinct):
            return np.empty((self.n_rows, 0))
        return self.read(distinct).dense()[:, inverse]

    def map(
        self, task: Task, execution: Execution, columns: Positions | None = None, cost: float = 1
    ) -> Array:
        """Run `task` on blocks of `columns` (ascending; all by default) and join the outcomes.

        `task` returns an array with a leading entry for each column, which must not depend on the
        block's other columns, and must pickle, so that it can run in another process. `cost` is
        its time for each cell relative to a sort's: dearer tasks get smaller blocks.
        """
        if columns is None:
            columns = np.arange(self.n_columns)
        blocks = self.split(columns, execution, cost)
        return np.concatenate(execution.run(lambda block: task(self.read(block)), blocks))

    def split(self, columns: Positions, execution: Execution, cost: float) -> list[Positions]:
        """Blocks of equal width, and as many for one thread as for another."""
        work = self.n_rows * len(columns) * cost / _BLOCK_CELLS
        threads = execution.threads if work > 0.1 else 1
        count = threads * max(1, round(work / threads))
        return np.array_split(columns, max(1, min(count, len(columns))))

    def name(self, position: int) -> str:
        return f"x{position}" if self.names is None else self.names[position]
