"""Features held in a NumPy array, which may be masked or mapped from a file."""

import numpy as np

from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.column import kernel_dtype, with_gaps
from pyscreen.data.execution import Execution
from pyscreen.data.features import BLOCK_CELLS, Features, as_index

_RUN_BYTES = 8192  # a pass bound by memory needs runs this long for the prefetcher to keep up


class DenseFeatures(Features):
    def __init__(self, values: Array, names: tuple[str, ...] | None = None) -> None:
        super().__init__((values.shape[0], values.shape[1]), names)
        # A bool is a byte, so the kernels can read it in place.
        self.values = values.view(np.uint8) if values.dtype.kind == "b" else values
        self.in_place = values.flags.aligned and kernel_dtype(values.dtype) == self.values.dtype

    def read(self, columns: Positions) -> Block:
        block = view(self.values, columns, self.rows)
        if self.in_place:
            return block
        return Block(block.gathered().astype(kernel_dtype(self.values.dtype)), columns)

    def width(self, execution: Execution, cost: float) -> int:
        if not self.in_place:
            return super().width(execution, cost)
        width = int(BLOCK_CELLS / cost / self.n_rows)
        down, across = map(abs, self.values.strides)
        if down <= across:  # a block of long columns must outlast the setting up of its scratch
            return max(width, 8 if cost <= 4 else 1)
        # Row-major: a narrow block wastes most of each cache line, or page, that it touches.
        wanted = _RUN_BYTES // self.values.itemsize if cost < 0.5 else 64
        return max(width, min(wanted, 16 * width), 16 if cost <= 4 else 1)


class MaskedFeatures(Features):
    def __init__(self, values: np.ma.MaskedArray) -> None:
        super().__init__((values.shape[0], values.shape[1]))
        self.values, self.mask = np.asarray(values.data), np.asarray(values.mask)

    def read(self, columns: Positions) -> Block:
        values = view(self.values, columns, self.rows).gathered()
        values = np.require(values, kernel_dtype(values.dtype), "A")
        mask = view(self.mask, columns, self.rows).gathered()
        return Block(with_gaps(values, mask) if mask.any() else values, columns)


def view(values: Array, columns: Positions, rows: Positions | None) -> Block:
    index = as_index(columns)
    if isinstance(index, slice):
        return Block(values[:, index], columns, rows)
    return Block(values, columns, rows, columns)
