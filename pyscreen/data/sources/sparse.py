"""Features held in a SciPy sparse matrix, which is never made dense."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.column import kernel_dtype
from pyscreen.data.execution import Execution
from pyscreen.data.features import Costs, Features, as_index

_BLOCK_ENTRIES = 1 << 19
_COLUMN_ENTRIES = 8  # a column's fixed cost, counted in entries
_STRIPE_ENTRIES = 1 << 22  # transposed in one step, which Ctrl-C must wait for
_PICK_COST = 8  # of an entry, in choosing rows (bench_inputs)
_ENTRY_BYTES = 48  # a block's value and index, and the copies made on the way to it


class _ByColumns:
    """The matrix as stripes of rows, each in CSC form, made when they are first needed."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix

    @cached_property
    def stripes(self) -> list[Any]:
        return [self.matrix] if self.matrix.format == "csc" else _stripes(self.matrix)

    @cached_property
    def counts(self) -> Array:
        return np.sum([np.diff(stripe.indptr) for stripe in self.stripes], axis=0)


class SparseFeatures(Features):
    """`matrix` is the input, as CSC or CSR: with all its rows, and maybe duplicate entries."""

    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.shape)
        self.matrix = matrix if matrix.format == "csc" else matrix.tocsr()
        self.by_columns = _ByColumns(self.matrix)  # shared with every subset of the rows

    def read(self, columns: Positions) -> Block:
        index = as_index(columns)
        parts = [_columns(stripe, index) for stripe in self.by_columns.stripes]
        values = parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csc")
        if not values.has_canonical_format:
            values = values.copy()
            values.sum_duplicates()
        if self.rows is not None:
            values = values[self.rows]
            values.sort_indices()
        return Block(values.astype(kernel_dtype(values.dtype), copy=False), columns)

    def costs(self) -> Costs:
        density = self.matrix.nnz / self.matrix.shape[0] / self.n_columns
        return Costs(density, _PICK_COST * (density + _COLUMN_ENTRIES / self.n_rows))

    def split(self, columns: Positions, execution: Execution, cost: float) -> list[Positions]:
        """Blocks with equal numbers of entries."""
        # Zeros count a little, because some methods have to visit them.
        entries = np.cumsum(self.by_columns.counts[columns] + _COLUMN_ENTRIES + self.n_rows // 1024)
        most = min(_BLOCK_ENTRIES / cost, execution.memory / (_ENTRY_BYTES * execution.threads))
        count = min(int(entries[-1] / most) + 1, len(columns))
        if entries[-1] * cost > _BLOCK_ENTRIES / 10:
            count = execution.threads * -(-count // execution.threads)
        cuts = np.searchsorted(entries, entries[-1] * np.arange(1, count) / count)
        return [block for block in np.split(columns, cuts) if len(block)]


def _stripes(matrix: Any) -> list[Any]:
    # Each stripe has a pointer for every column, which must stay small beside its entries.
    step = max(_STRIPE_ENTRIES, 8 * matrix.shape[1])
    cuts = np.searchsorted(matrix.indptr, np.arange(step, matrix.nnz, step))
    bounds = np.unique([0, *cuts, matrix.shape[0]]).tolist()
    return [_columns(matrix.T, slice(*span)).T.tocsc() for span in pairwise(bounds)]


def _columns(matrix: Any, index: slice | Positions) -> Any:
    if not isinstance(index, slice):
        return sparse.csc_array(matrix[:, index])
    pointers = matrix.indptr[index.start : index.stop + 1]
    entries = slice(pointers[0], pointers[-1])
    # Filled in afterwards, because the constructor copies a small view of a large array.
    part = sparse.csc_array((matrix.shape[0], len(pointers) - 1), dtype=matrix.dtype)
    part.data, part.indices = matrix.data[entries], matrix.indices[entries]
    part.indptr = pointers - pointers[0]
    return part
