"""`screen` and `select` on each kind of input, as multiples of the time on the same array.

Name some kinds on the command line to time only those.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import anndata
import bed_reader
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import zarr
from scipy import sparse

import pyscreen as ps
from benchmarks.timing import best_times, print_table

N, P = 1000, 10_000
NAMES = [f"g{k}" for k in range(P)]
CALLS = {
    "`screen`": ps.screen,
    '`"pearson"`': partial(ps.screen, method="pearson"),
    "`select`": ps.select,
    '`"isis"`': partial(ps.select, method="isis"),
}


def in_zarr(X: np.ndarray, folder: Path) -> object:
    array = zarr.open_array(folder / "X", mode="w", shape=X.shape, chunks=(N, 500), dtype=X.dtype)
    array[:] = X
    return array


def in_plink(X: np.ndarray, folder: Path) -> object:
    bed_reader.to_bed(folder / "X.bed", X)
    return ps.read(folder / "X.bed")


def in_hdf5(X: np.ndarray, folder: Path, **storage: object) -> object:
    return h5py.File(folder / "X.h5", "w").create_dataset("X", data=X, **storage)


# The kind of values, and how they are held.
KINDS = {
    "pandas": ("normal", lambda X, _: pd.DataFrame(X, columns=NAMES)),
    "pandas, column by column": (
        "normal",
        lambda X, _: pd.DataFrame(dict(zip(NAMES, X.T.copy(), strict=True)), copy=False),
    ),
    "pandas, nullable": ("normal", lambda X, _: pd.DataFrame(X).astype("Float64")),
    "Polars": ("normal", lambda X, _: pl.DataFrame(dict(zip(NAMES, X.T.copy(), strict=True)))),
    "Arrow": ("normal", lambda X, _: pa.table(list(X.T), NAMES)),
    "dict": ("normal", lambda X, _: dict(zip(NAMES, X.T, strict=True))),
    "masked": ("gaps", lambda X, _: np.ma.masked_invalid(X)),
    "CSC, 5%": ("sparse", lambda X, _: sparse.csc_array(X)),
    "AnnData, CSR, 5%": ("sparse", lambda X, _: anndata.AnnData(sparse.csr_matrix(X))),
    "HDF5 in chunks": ("normal", partial(in_hdf5, chunks=(250, 500))),
    "HDF5, gzip": ("normal", partial(in_hdf5, chunks=(250, 500), compression="gzip")),
    "Zarr": ("normal", in_zarr),
    "PLINK": ("genotypes", in_plink),
    "Dask": ("normal", lambda X, _: da.from_array(X, chunks=(-1, 1000))),
}


def row(kind: str) -> list[object]:
    values, hold = KINDS[kind]
    rng = np.random.default_rng(0)
    X = rng.normal(size=(P, N)).T
    if values == "sparse":
        X[np.abs(X) < 1.96] = 0
    elif values == "genotypes":
        X = (X > 0).astype(np.int8) + (X > 1)
    y = X[:, 1000::2000].sum(axis=1) + rng.normal(size=N)
    if values == "gaps":
        X[::97, ::3] = np.nan
    with tempfile.TemporaryDirectory() as folder:
        held = hold(X, Path(folder))
        pairs = [
            best_times(*(partial(call, data, y, n_jobs=1) for data in (held, X)), budget=0.3)
            for call in CALLS.values()
        ]
    return [kind, *(f"{ours:.3f} s, {ours / plain:.1f}×" for ours, plain in pairs)]


if __name__ == "__main__":
    print_table(
        f"Kinds of input at {N:,} × {P:,}, on one thread",
        ["Input", *CALLS],
        map(row, sys.argv[1:] or KINDS),
    )
