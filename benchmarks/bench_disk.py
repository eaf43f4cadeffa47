"""Screening files on disk: time for each gigabyte, and allocated memory.

The argument is the larger size in gigabytes (default 8). It needs twice that free in TMPDIR.
"""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import pyscreen as ps
from benchmarks.timing import print_table

ROWS, TILE = 10_000, 500
rng = np.random.default_rng(0)


def tiles(count: int, shape: tuple[int, int]) -> Iterator[np.ndarray]:
    """Tie-free values, quicker than drawing each tile afresh."""
    tile = rng.random(shape)
    for _ in range(count):
        tile += 1e-3
        yield tile


def write_npy(path: Path, p: int, by_columns: bool) -> Any:
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": by_columns, "shape": (ROWS, p)}
        np.lib.format.write_array_header_1_0(file, header)
        for tile in tiles(p // TILE, (ROWS, TILE)):
            file.write(tile.data)
    return np.load(path, mmap_mode="r")


def write_hdf5(path: Path, p: int, by_columns: bool) -> Any:
    with h5py.File(path, "w") as file:
        X = file.create_dataset("X", (ROWS, p), float, chunks=(ROWS, 50) if by_columns else (5, p))
        if by_columns:
            for k, tile in enumerate(tiles(p // TILE, (ROWS, TILE))):
                X[:, k * TILE : (k + 1) * TILE] = tile
        else:
            for k, tile in enumerate(tiles(ROWS // 50, (50, p))):
                X[k * 50 : (k + 1) * 50] = tile
    return h5py.File(path)["X"]


def rows(gigabytes: float) -> Iterator[list[object]]:
    y = rng.normal(size=ROWS)
    ps.screen(rng.random((ROWS, 2)), y)
    for name, write in ((".npy", write_npy), ("HDF5", write_hdf5)):
        for by_columns in (True, False):
            for size in (gigabytes / 4, gigabytes):
                p = max(1, round(size * 1e9 / 8 / ROWS / TILE)) * TILE
                with tempfile.TemporaryDirectory() as folder:
                    X = write(Path(folder, "X"), p, by_columns)
                    tracemalloc.start()
                    start = time.perf_counter()
                    ps.screen(X, y)
                    seconds = time.perf_counter() - start
                    peak = tracemalloc.get_traced_memory()[1]
                    tracemalloc.stop()
                    del X
                size = 8 * ROWS * p / 1e9
                order = "columns" if by_columns else "rows"
                yield [f"{name} by {order}", size, seconds, seconds / size, round(peak / 1e6)]


if __name__ == "__main__":
    print_table(
        "Files of 10,000 rows, just written and so partly cached (default screen, all cores)",
        ["File", "GB", "Seconds", "Seconds a GB", "MB allocated"],
        rows(float(sys.argv[1]) if len(sys.argv) > 1 else 8),
    )
