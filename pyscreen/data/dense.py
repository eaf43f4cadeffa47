"""Features held in a NumPy array."""

import numpy as np

from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.features import Features


class DenseFeatures(Features):
    def __init__(self, values: Array, names: tuple[str, ...] | None = None) -> None:
        super().__init__((values.shape[0], values.shape[1]), names)
        self.values = values

    def read(self, columns: Positions) -> Block:
        first, last = columns[0], columns[-1]
        if last - first + 1 == len(columns):
            block = Block(self.values[:, first : last + 1], columns, self.rows)
        else:
            block = Block(self.values, columns, self.rows, columns)
        dtype = kernel_dtype(self.values.dtype)
        if dtype == self.values.dtype and self.values.flags.aligned:
            return block
        return Block(block.gathered().astype(dtype), columns)


def kernel_dtype(dtype: np.dtype) -> np.dtype:
    """The nearest type that the kernels read."""
    if dtype.kind == "b":
        return np.dtype(np.uint8)
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return dtype.newbyteorder("=")
