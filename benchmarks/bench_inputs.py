"""What each kind of input costs the default screen, beside the plain array or the fastest peer."""

import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse
from sklearn.feature_selection import f_regression

import pyscreen as ps
from benchmarks.timing import best_times, print_table

Rows = Iterator[list[object]]
rng = np.random.default_rng(0)
screen = partial(ps.screen, n_jobs=1)


def peak_bytes(call: Callable[[], object]) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def ratio(what: str, ours: float, other: float, against: str) -> list[object]:
    return [what, ours, against, other, ours / other]


def sparse_rows() -> Rows:
    n, p, each = 100_000, 200_000, 100
    rows = rng.integers(n // each, size=(p, each), dtype=np.int32)
    rows += np.arange(0, n, n // each, dtype=np.int32)
    pointers = np.arange(0, p * each + 1, each, dtype=np.int32)
    by_columns = sparse.csc_array((rng.normal(size=p * each), rows.ravel(), pointers), (n, p))
    y = rng.normal(size=n)
    for X in (by_columns, by_columns.tocsr()):
        ours, peer = best_times(partial(screen, X, y), partial(f_regression, X, y), budget=3)
        memory = peak_bytes(partial(screen, X, y)) / (X.data.nbytes + X.indices.nbytes)
        what = f"{X.format.upper()} 100,000 × 200,000, 0.1% non-zero"
        detail = f"{ours / X.nnz * 1e9:.0f} ns a non-zero, {memory:.2f}× its size allocated"
        yield ratio(f"{what} ({detail})", ours, peer, "`f_regression`")


def genotype_rows() -> Rows:
    n, p, part = 2000, 200_000, 20_000
    y = rng.normal(size=n)
    counts = rng.integers(2, size=(2, n, part), dtype=np.int8).sum(axis=0, dtype=np.int8)
    floats = rng.normal(size=(n, part))
    for order in "CF":
        X, Z = np.asarray(np.tile(counts, p // part), order=order), np.asarray(floats, order=order)
        ours, other = best_times(partial(screen, X, y), partial(screen, Z, y), budget=2)
        memory = peak_bytes(partial(screen, X, y)) / X.nbytes
        what = f"int8 genotypes 2,000 × 200,000, order {order} ({memory:.2f}× its size allocated)"
        yield ratio(what, ours, other * p / part, "as many float64 cells")


def missing_rows() -> Rows:
    X, y = rng.normal(size=(1000, 10_000)), rng.normal(size=1000)
    gaps = np.where(rng.random(X.shape) < 0.05, np.nan, X)
    times = best_times(partial(screen, gaps, y), partial(screen, X, y), budget=2)
    yield ratio("5% missing cells, 1,000 × 10,000", *times, "complete data")


def frame_rows() -> Rows:
    X, y = rng.normal(size=(50_000, 1000)).T, rng.normal(size=1000)
    names = [f"g{k}" for k in range(X.shape[1])]
    frames = {
        "pandas": lambda: (pd.DataFrame(X, columns=names), y),
        "pandas, with y in it as integers": lambda: (
            pd.DataFrame(X, columns=names).assign(y=y.argsort()),
            "y",
        ),
        "Polars": lambda: (pl.DataFrame(dict(zip(names, X.T.copy(), strict=True))), y),
        "Arrow": lambda: (pa.table(list(X.T), names), y),
    }
    for library, make in frames.items():
        times = best_times(partial(screen, *make()), partial(screen, X, y), budget=1.5)
        yield ratio(f"{library}, 1,000 × 50,000", *times, "the array")


def bandit_rows() -> Rows:
    import h5py
    import zarr

    y = rng.normal(size=100_000)
    X = rng.normal(size=(300, len(y))).T
    with tempfile.TemporaryDirectory() as folder, h5py.File(Path(folder, "X.h5"), "w") as file:
        stored = zarr.open_array(
            Path(folder, "X.zarr"), mode="w", shape=X.shape, chunks=(len(y), 10), dtype=float
        )
        stored[:] = X
        for what, data in (
            ("CSC 100,000 × 20,000, 0.1%", sparse.random(len(y), 20_000, 0.001, "csc", float, rng)),
            ("CSC 100,000 × 300, 20%", sparse.csc_array(np.where(X > 0.84, X, 0))),
            ("Zarr 100,000 × 300", stored),
            ("HDF5 in chunks, 100,000 × 300", file.create_dataset("a", data=X, chunks=(5000, 10))),
            ("HDF5 in one piece, 100,000 × 300", file.create_dataset("b", data=X)),
        ):
            full = partial(screen, data, y, keep=20)
            times = best_times(partial(full, bandit=True), full, budget=2)
            yield ratio(f"`bandit=True` on {what}", *times, "the full screen")


def dask_rows() -> Rows:
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        # Tasks follow the chunks, and Dask may put most of them on one worker unless it is told.
        draw = partial(da.random.default_rng(0).random, (2000, 25_000), chunks=(-1, 6250))
        halves = [client.persist(draw(), workers=[worker]) for worker in client.nthreads()]
        wait(halves)
        spread = da.hstack(halves)
        X, y = spread.compute(), rng.normal(size=2000)
        equal = np.array_equal(ps.screen(spread, y).scores, ps.screen(X, y).scores)
        times = best_times(partial(ps.screen, spread, y), partial(ps.screen, X, y, n_jobs=2))
    what = f"Dask, two workers, 2,000 × 50,000 ({'equal' if equal else 'DIFFERENT'} scores)"
    yield ratio(what, *times, "two threads")


def csv_rows() -> Rows:
    """Each in a new process, as from a shell, and on all cores."""
    n, p = 500, 50_000
    pool = rng.normal(size=100_000).round(5).astype(str).astype(object)
    readers = {
        "`polars.read_csv`": "import polars as pl; pl.read_csv(file)",
        "the same, told the types": "import polars as pl; "
        f"pl.read_csv(file, schema={{f'g{{k}}': pl.Float64 for k in range({p})}})",
        "`numpy.loadtxt`": "import numpy as np; np.loadtxt(file, delimiter=',', skiprows=1)",
        "`pyarrow.csv.read_csv`": "from pyarrow import csv; "
        "csv.read_csv(file, csv.ReadOptions(block_size=1 << 28))",
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "wide.csv")
        with file.open("w") as stream:
            print(",".join(f"g{k}" for k in range(p)), file=stream)
            for _ in range(n):
                print(",".join(rng.choice(pool, p).tolist()), file=stream)
        commands = [["-m", "pyscreen", "screen", file, "--target", "g0"]]
        commands += [["-c", f"file = {str(file)!r}; {code}"] for code in readers.values()]
        run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
        ours, *others = best_times(
            *(partial(run, [sys.executable, *c]) for c in commands), budget=3
        )
    for reader, other in zip(readers, others, strict=True):
        yield ratio("`pyscreen screen` on a 500 × 50,000 CSV", ours, other, reader)


def read_rows() -> Rows:
    """Within this process. Polars stops at a frame of columns, and `read` at one matrix."""
    pool = rng.normal(size=100_000).round(5).astype(str).astype(object)
    for n, p in ((500, 20_000), (20_000, 500)):
        with tempfile.TemporaryDirectory() as folder:
            file, schema = Path(folder, "X.csv"), {f"g{k}": pl.Float64 for k in range(p)}
            rows = (",".join(rng.choice(pool, p).tolist()) for _ in range(n))
            file.write_text("\n".join([",".join(schema), *rows, ""]))
            times = best_times(partial(ps.read, file), partial(pl.read_csv, file, schema=schema))
        yield ratio(f"`read` on a {n:,} × {p:,} CSV", *times, "Polars, told the types")


PARTS = {
    "sparse": sparse_rows,
    "genotypes": genotype_rows,
    "missing": missing_rows,
    "frames": frame_rows,
    "bandit": bandit_rows,
    "dask": dask_rows,
    "csv": csv_rows,
    "read": read_rows,
}

if __name__ == "__main__":
    print_table(
        "Kinds of input (one thread, except Dask and the CSV)",
        ["Input", "Seconds", "Against", "Seconds", "Ratio"],
        (row for part in sys.argv[1:] or PARTS for row in PARTS[part]()),
    )
