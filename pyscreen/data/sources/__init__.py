"""Which kind of Features an X becomes."""

import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyscreen._messages import InputError, InputTypeError
from pyscreen.data.column import Categorical, Column, is_a, library_of, listing, unwrapped
from pyscreen.data.features import Features, Source
from pyscreen.data.labels import as_descriptions
from pyscreen.data.sources.arrays import from_matrix, is_sparse
from pyscreen.data.sources.frames import from_columns, from_frame

MAX_ROWS = MAX_COLUMNS = 10**9  # the kernels hold twice a rank in 32 bits


def as_features(X: Any) -> Features:
    """X behind the block interface. Its numbers are not read."""
    if type(X) is np.ndarray:
        return _from_array(X)
    if isinstance(X, Features):
        return X
    if isinstance(X, Source):
        return X.features()
    if isinstance(X, str | os.PathLike):
        raise InputTypeError(
            "{X} must be data, not a path; pass pyscreen.read({path!r})", path=str(X)
        )
    if isinstance(X, Mapping) and not hasattr(X, "tocsr"):  # SciPy's DOK format is a dict
        return from_columns(list(X.values()), tuple(map(str, X)))
    if isinstance(X, Categorical | Column):
        return from_columns([X], None)
    if is_a(X, "xarray", "DataArray"):
        return _from_xarray(X)
    if library_of(X := unwrapped(X)):
        return _from_library(X)
    if is_a(X, "anndata", "AnnData"):
        return _from_anndata(X)
    if is_a(X, "anndata.abc", "CSRDataset") or is_a(X, "anndata.abc", "CSCDataset"):
        X = X.to_memory()
    if is_a(X, "dask.array", "Array"):
        from pyscreen.data.sources.cluster import DaskFeatures

        return DaskFeatures(_numeric(_matrix(X)))
    if isinstance(X, np.memmap) or is_a(X, "h5py", "Dataset") or is_a(X, "zarr", "Array"):
        return _from_disk(X)
    if is_a(X, "h5py", "Group") or is_a(X, "zarr", "Group"):
        raise InputTypeError(
            "{X} is a group; pass one of its arrays: {names}", names=listing(list(X))
        )
    if is_sparse(X):
        return from_matrix(_checked(X.reshape((-1, 1)) if X.ndim == 1 else X))
    if np.ma.is_masked(X):
        return _from_array(X)
    try:
        values = np.asarray(X)
    except ValueError as error:
        raise InputError("{X} must be a table, but its rows differ in length") from error
    # In a list of rows with some strings, the numbers must stay numbers.
    return _from_array(np.asarray(X, object) if values.dtype.kind == "U" else values)


def _from_array(values: Any) -> Features:
    if values.dtype.names:
        return from_columns([values[name] for name in values.dtype.names], values.dtype.names)
    values = _matrix(values)
    if values.dtype.kind in "biuf":
        return from_matrix(values)
    return from_columns(list(values.T), None)


def _matrix(values: Any) -> Any:
    if values.ndim == 0:
        raise InputTypeError(
            "{X} must be an array, a data frame or a sparse matrix, not {value!s:.60}", value=values
        )
    return _checked(values[:, None] if values.ndim == 1 else values)


def _checked(matrix: Any) -> Any:
    shape = matrix.shape
    if len(shape) != 2:
        raise InputError(
            "{X} must have rows and columns, but has shape {shape}; reshape it", shape=shape
        )
    if shape[0] > MAX_ROWS or shape[1] > MAX_COLUMNS:
        raise InputError(
            "{X} has shape {shape}, beyond the limits of {rows:,} rows and {columns:,} columns; "
            "sample the rows, or screen the columns in parts",
            shape=shape,
            rows=MAX_ROWS,
            columns=MAX_COLUMNS,
        )
    if matrix.dtype.kind == "c":
        raise InputTypeError("{X} holds complex numbers; pass their real parts or their magnitudes")
    return matrix


def _numeric(matrix: Any) -> Any:
    if matrix.dtype.kind not in "biuf":
        raise InputTypeError(
            "{X} has type {dtype}; on disk or on a cluster it must hold numbers", dtype=matrix.dtype
        )
    return matrix


def _from_disk(X: Any) -> Features:
    from pyscreen.data.sources import stored

    if X.ndim == 1 or not X.size:
        return _from_array(np.asarray(X[...]))
    _numeric(_checked(X))
    if isinstance(X, np.memmap):
        return as_features(stored.from_memmap(X))
    if is_a(X, "h5py", "Dataset"):
        return as_features(stored.from_hdf5(X))
    return stored.StoredFeatures(X, X.chunks)


def _from_library(X: Any) -> Features:
    if is_a(X, "polars", "LazyFrame"):
        raise InputTypeError("{X} is a LazyFrame; call .collect() on it first")
    if is_a(X, "pyarrow", "RecordBatch"):
        X = sys.modules["pyarrow"].Table.from_batches([X])
    if len(getattr(X, "shape", ())) == 2:
        return from_frame(X)
    name = getattr(X, "name", None)
    return from_columns([X], None if name in (None, "") else (str(name),))


def _from_xarray(array: Any) -> Features:
    features = as_features(array.data)
    rows, columns = (*array.dims, None)[:2]
    features.samples = array.indexes.get(rows)
    names = array.indexes.get(columns, [array.name] if columns is None and array.name else None)
    features.names = None if names is None else tuple(map(str, names))
    others = {str(k): each for k, each in array.coords.items() if k not in array.dims}
    features.annotations = {k: each.data for k, each in others.items() if each.dims == (rows,)}
    about = {k: each.to_numpy() for k, each in others.items() if each.dims == (columns,)}
    features.descriptions = as_descriptions(about, features.n_columns)
    return features


def _from_anndata(data: Any) -> Features:
    if data.X is None:
        raise InputError("{X} is an AnnData without .X; pass pyscreen.read({X}, {layer}=...)")
    features = as_features(data.X)
    features.names, features.samples = tuple(map(str, data.var_names)), data.obs_names
    features.annotations = data.obs
    features.descriptions = as_descriptions(data.var, features.n_columns)
    return features
