"""Features on disk, streamed in slabs of whole columns within the memory budget."""

import itertools
import os
import shutil
import tempfile
import threading
from typing import Any

import numpy as np

from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.column import kernel_dtype
from pyscreen.data.execution import Execution
from pyscreen.data.features import BLOCK_CELLS, Costs, Features, Sweep, as_index
from pyscreen.data.sources.slab import SlabJob

_MOST_REREADS = 3  # of each chunk in one pass; beyond that a copy by columns is cheaper
_MOST_BYTES = 128 << 20  # in one read, whatever the budget, because Ctrl-C waits for it
DECODING_COST = 30  # of a cell at worst, as with gzip (bench_inputs)
_READAHEAD_BYTES = 128 << 10


class StoredFeatures(Features):
    """`source` has a shape, a dtype and NumPy's indexing, and is read from disk in `chunks`.

    A `packed` source is quicker to decode than a plain copy of it would be to read.
    """

    def __init__(self, source: Any, chunks: tuple[int, int], packed: bool = False) -> None:
        super().__init__(source.shape)
        self.source, self.packed = source, packed
        self.chunks = min(chunks[0], self.n_rows), min(chunks[1], self.n_columns)
        self.copy = _ColumnCopy()  # shared with every subset of the rows

    def read(self, columns: Positions) -> Block:
        values = self.load(as_index(columns))
        return Block(np.require(values, kernel_dtype(values.dtype), "A"), columns, self.rows)

    def load(self, columns: slice | Positions) -> Array:
        if parts := [stripe[:, columns] for stripe in self.copy.stripes]:
            return parts[0] if len(parts) == 1 else np.concatenate(parts)
        return np.asarray(self.source[:, columns])

    def costs(self) -> Costs:
        return Costs(fetch=DECODING_COST, together=self.n_columns)  # slabs are read whole

    def sweep(self, sweep: Sweep, columns: Positions, execution: Execution) -> Any:
        width = self.slab_width(sweep.plan, is_again=next(self.copy.passes) > 0)
        job = SlabJob(sweep, self.rows, self.classes)

        def run(group: Positions) -> Any:
            start = int(group[0])
            return job.run(self.load(slice(start, int(group[-1]) + 1)), start, group)

        groups = np.split(columns, np.flatnonzero(np.diff(columns // width)) + 1)
        return sweep.merged(run, groups, execution)

    def slab_width(self, execution: Execution, is_again: bool) -> int:
        """Whole chunks if they fit in memory. X is first copied if they are far too wide, or if
        they would be decoded again and the system can cache the copy.
        """
        height, unit = self.source.shape[0], self.chunks[1]
        # Decoding a slab may need a second copy of it for a moment.
        room = min(execution.memory // (2 * execution.threads), _MOST_BYTES)
        cells = max(1, room // self.source.dtype.itemsize)
        fitting = max(1, cells // height)
        size = height * self.n_columns * self.source.dtype.itemsize
        is_too_wide = unit > _MOST_REREADS * fitting
        if is_too_wide or (is_again and not self.packed and _is_affordable(size)):
            self.copy.make(self.source, self.chunks, cells, execution)
        unit = 1 if is_too_wide else unit
        wanted = min(fitting, BLOCK_CELLS // height, -(-self.n_columns // execution.threads))
        return max(1, wanted // unit) * unit if unit <= fitting else -(-unit // -(-unit // fitting))


def _physical_memory() -> int:
    has_size = hasattr(os, "sysconf")
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if has_size else 8 << 30


def _is_affordable(size: int) -> bool:
    try:
        return 4 * size < min(_physical_memory(), shutil.disk_usage(tempfile.gettempdir()).free)
    except OSError:  # there is no folder to write in
        return False


class _ColumnCopy:
    """A temporary file of stripes of rows, each stored by columns.

    A file stored by rows would otherwise be read again for every slab, in quadratic time.
    """

    def __init__(self) -> None:
        self.stripes: list[Array] = []
        self.lock, self.passes = threading.Lock(), itertools.count()

    def make(self, source: Any, chunks: tuple[int, int], cells: int, execution: Execution) -> None:
        with self.lock:
            if self.stripes:
                return
            n, p = source.shape
            height = n if n * chunks[1] <= cells else max(1, cells // p // chunks[0]) * chunks[0]
            width = max(1, cells // height // chunks[1]) * chunks[1]
            tops = range(0, n, height)
            with tempfile.TemporaryFile() as file:
                for top in execution.tracked(tops, len(tops)):
                    for left in range(0, p, width):
                        tile = np.asarray(source[top : top + height, left : left + width])
                        _write(file, np.ascontiguousarray(tile.T))
                cells_on_disk = np.asarray(np.memmap(file, source.dtype, "r"))
            self.stripes = [
                cells_on_disk[top * p : (top + height) * p].reshape(p, -1).T for top in tops
            ]


def _write(file: Any, values: Array) -> None:
    try:
        file.write(values.data)
        file.flush()
    except OSError as error:
        raise OSError(
            f"a copy of X by columns in {tempfile.gettempdir()} failed "
            f"({error.strerror}); set TMPDIR to a disk with room for X"
        ) from error


def from_hdf5(dataset: Any) -> Any:
    """Features, or a map of the file if the values lie there in one plain piece."""
    if dataset.chunks is not None:
        return StoredFeatures(dataset, dataset.chunks)
    file, offset = dataset.file, dataset.id.get_offset()
    plain = dataset.id.get_storage_size() == dataset.nbytes > 0 and file.driver == "sec2"
    if offset is None or not plain:
        return StoredFeatures(dataset, (1, dataset.shape[1]))
    if file.mode != "r":
        file.flush()
    # By its descriptor, since the name may by now be another file's.
    with open(file.id.get_vfd_handle(), "rb", closefd=False) as handle:
        return np.memmap(handle, dataset.dtype, "r", offset, dataset.shape)


def from_memmap(values: np.memmap) -> Any:
    """The plain array, unless it is stored by rows and too large for the system to cache."""
    if values.nbytes < _physical_memory() / 2 or abs(values.strides[0]) <= abs(values.strides[1]):
        return np.asarray(values)
    return StoredFeatures(values, (1, _READAHEAD_BYTES // values.itemsize))
