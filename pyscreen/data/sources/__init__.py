"""Which kind of Features an X becomes."""

import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyscreen.data.column import Categorical, library_of, listing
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
        raise TypeError(f"X must be data, not a path; pass pyscreen.read({str(X)!r})")
    if isinstance(X, Mapping) and not hasattr(X, "tocsr"):  # SciPy's DOK format is a dict
        return from_columns(list(X.values()), tuple(map(str, X)))
    if isinstance(X, Categorical):
        return from_columns([X], None)
    if library_of(X):
        return _from_library(X)
    if _is_a(X, "anndata", "AnnData"):
        return _from_anndata(X)
    if _is_a(X, "anndata.abc", "CSRDataset") or _is_a(X, "anndata.abc", "CSCDataset"):
        X = X.to_memory()
    if _is_a(X, "dask.array", "Array"):
        from pyscreen.data.sources.cluster import DaskFeatures

        return DaskFeatures(_numeric(_matrix(X)))
    if isinstance(X, np.memmap) or _is_a(X, "h5py", "Dataset") or _is_a(X, "zarr", "Array"):
        return _from_disk(X)
    if _is_a(X, "h5py", "Group") or _is_a(X, "zarr", "Group"):
        raise TypeError(f"X is a group; pass one of its arrays: {listing(list(X))}")
    if is_sparse(X):
        return from_matrix(_checked(X.reshape((-1, 1)) if X.ndim == 1 else X))
    if np.ma.is_masked(X):
        return _from_array(X)
    try:
        values = np.asarray(X)
    except ValueError as error:
        raise ValueError("X must be a table, but its rows differ in length") from error
    # In a list of rows with some strings, the numbers must stay numbers.
    return _from_array(np.asarray(X, object) if values.dtype.kind == "U" else values)


def _is_a(value: Any, module: str, name: str) -> bool:
    """isinstance, without importing the library."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _from_array(values: Any) -> Features:
    if values.dtype.names:
        return from_columns([values[name] for name in values.dtype.names], values.dtype.names)
    values = _matrix(values)
    if values.dtype.kind in "biuf":
        return from_matrix(values)
    return from_columns(list(values.T), None)


def _matrix(values: Any) -> Any:
    if values.ndim == 0:
        raise TypeError(f"X must be an array, a data frame or a sparse matrix, not {values!s:.60}")
    return _checked(values[:, None] if values.ndim == 1 else values)


def _checked(matrix: Any) -> Any:
    shape = matrix.shape
    if len(shape) != 2:
        raise ValueError(f"X must have rows and columns, but has shape {shape}; reshape it")
    if shape[0] > MAX_ROWS or shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has shape {shape}, beyond the limits of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} "
            "columns; sample the rows, or screen the columns in parts"
        )
    if matrix.dtype.kind == "c":
        raise TypeError("X holds complex numbers; pass their real parts or their magnitudes")
    return matrix


def _numeric(matrix: Any) -> Any:
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"X has type {matrix.dtype}; on disk or on a cluster it must hold numbers")
    return matrix


def _from_disk(X: Any) -> Features:
    from pyscreen.data.sources import stored

    if X.ndim == 1 or not X.size:
        return _from_array(np.asarray(X[...]))
    _numeric(_checked(X))
    if isinstance(X, np.memmap):
        return as_features(stored.from_memmap(X))
    if _is_a(X, "h5py", "Dataset"):
        return as_features(stored.from_hdf5(X))
    return stored.StoredFeatures(X, X.chunks)


def _from_library(X: Any) -> Features:
    if _is_a(X, "polars", "LazyFrame"):
        raise TypeError("X is a LazyFrame; call .collect() on it first")
    if _is_a(X, "pyarrow", "RecordBatch"):
        X = sys.modules["pyarrow"].Table.from_batches([X])
    if len(getattr(X, "shape", ())) == 2:
        return from_frame(X)
    name = getattr(X, "name", None)
    return from_columns([X], None if name in (None, "") else (str(name),))


def _from_anndata(data: Any) -> Features:
    if data.X is None:
        raise ValueError("X is an AnnData without .X; assign one of its layers to .X")
    features = as_features(data.X)
    features.names, features.samples = tuple(map(str, data.var_names)), data.obs_names
    features.annotations = data.obs
    features.descriptions = as_descriptions(data.var, features.n_columns)
    return features
