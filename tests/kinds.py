"""Each kind of input that X may be, made from a float array and a scratch folder."""

import anndata
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import zarr
from scipy import sparse

import pyscreen as ps


def names(X):
    return [f"x{k}" for k in range(X.shape[1])]


def read_only(X):
    X = X.copy()
    X.setflags(write=False)
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


def in_pieces(X):
    return pd.DataFrame(dict(zip(names(X), X.T.copy(), strict=True)), copy=False)


def arrow(X):
    table = pa.table([pa.array(column, from_pandas=True) for column in X.T], names(X))
    return pa.concat_tables([table[:7], table[7:]])


def memmap(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def hdf5(X, folder, **storage):
    return h5py.File(folder / "X.h5", "w", userblock_size=512).create_dataset(
        "X", data=X, **storage
    )


def zarr_array(X, folder, chunks):
    array = zarr.open(folder / "X.zarr", mode="w", shape=X.shape, chunks=chunks, dtype=X.dtype)
    array[:] = X
    return array


def backed(X, folder):
    anndata.AnnData(X).write_h5ad(folder / "X.h5ad")
    return anndata.read_h5ad(folder / "X.h5ad", backed="r")


ON_DISK = {
    "memmap": memmap,
    "hdf5": hdf5,
    "hdf5 by rows": lambda X, folder: hdf5(X, folder, chunks=(4, X.shape[1]), compression="lzf"),
    "hdf5 by columns": lambda X, folder: hdf5(X.astype(">f8"), folder, chunks=(len(X), 4)),
    "zarr": lambda X, folder: zarr_array(X, folder, (len(X) // 2 + 1, X.shape[1] // 2)),
    "anndata on disk": backed,
    "sparse anndata on disk": lambda X, folder: backed(sparse.csr_matrix(X), folder),
}
IN_MEMORY = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
    "read-only": read_only,
    "swapped": lambda X: X.astype(X.dtype.newbyteorder()),
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "objects": lambda X: np.where(np.isnan(X), None, X),
    "masked": lambda X: np.ma.array(np.nan_to_num(X, nan=9), mask=np.isnan(X)),
    "columns": lambda X: dict(zip(names(X), X.T, strict=True)),
    "table": lambda X: ps.Table(X, names(X)),
    "pandas": lambda X: pd.DataFrame(X, columns=names(X)),
    "pandas in pieces": in_pieces,
    "pandas nullable": lambda X: pd.DataFrame(X).astype("Float64"),
    "pandas sparse": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "polars": lambda X: pl.DataFrame(X, names(X), orient="row").fill_nan(None),
    "arrow": arrow,
    "csc": sparse.csc_array,
    "csr": sparse.csr_matrix,
    "dok": sparse.dok_array,
    "coo": sparse.coo_array,
    "dask": lambda X: da.from_array(X, chunks=(-1, 25)),
    "dask by rows": lambda X: da.from_array(X, chunks=(17, -1)),
    "anndata": lambda X: anndata.AnnData(sparse.csr_matrix(X)),
}
KINDS = ON_DISK | {name: lambda X, folder, make=make: make(X) for name, make in IN_MEMORY.items()}
