"""Formats that hold a matrix of numbers, each read by its own library."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pyscreen.data.column import Categorical, no_such_column
from pyscreen.data.layers import anndata_table
from pyscreen.data.table import Table
from pyscreen.files.request import Request, library
from pyscreen.files.sample_rows import require_id


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """A library meets a damaged file with whatever error comes first."""
    try:
        yield
    except ImportError, MemoryError, PermissionError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise ValueError(f"it is not a readable {kind} ({cause})") from error


def read_npy(request: Request) -> Table:
    with damaged(".npy file"):
        values = np.lib.format.open_memmap(request.path, mode="r")
    return Table(values.T if request.features_in_rows else values)


def read_h5ad(request: Request) -> Table:
    anndata = library("anndata", "anndata")
    with damaged(".h5ad file"):
        data = anndata.read_h5ad(request.path, backed="r")
    return from_anndata(data, request)


def from_anndata(data: Any, request: Request) -> Table:
    request.refuse_features_in_rows()
    table = anndata_table(data, request.layer)
    require_id(request, list(data.obs))
    nominal = {k: data.obs[k].astype("category").array for k in request.nominal if k in data.obs}
    samples = table.samples if request.id is None else list(data.obs[request.id])
    return replace(table, samples=samples, annotations={**table.annotations, **nominal})


def read_mat(request: Request) -> Table:
    """The matrix, with the vectors that fit its rows as annotations, or its columns as names."""
    from scipy.io import loadmat, matlab

    with request.open(binary=True) as stream, damaged("MATLAB file"):
        if matlab.matfile_version(stream)[0] == 2:
            raise ValueError("version 7.3 is HDF5: save it with -v7, or open it with h5py")
        content = {
            k: v for k, v in loadmat(stream, spmatrix=False).items() if not k.startswith("__")
        }
    matrices = {k: v for k, v in content.items() if v.ndim == 2 and v.dtype.kind in "biuf"}
    name = request.layer or max(matrices, key=lambda k: np.prod(matrices[k].shape), default="X")
    if name not in matrices:
        raise no_such_column("layer", name, list(matrices) or ["no matrix"])
    values = matrices[name].T if request.features_in_rows else matrices[name]
    vectors = {k: v for k in content if k != name and (v := _vector(content[k])) is not None}
    n, p = values.shape
    notes = [f"Read the matrix {name!r}, of {n:,} samples and {p:,} features."]
    annotations = {k: v for k, v in vectors.items() if len(v) == n}
    for k in annotations.keys() & set(request.nominal):
        levels, codes = np.unique(annotations[k], return_inverse=True)
        annotations[k] = Categorical(codes, levels.tolist())
    about = {k: v for k, v in vectors.items() if len(v) == p != n}
    names = next((about.pop(k) for k in list(about) if about[k].dtype.kind == "U"), None)
    return Table(values, names, annotations=annotations, descriptions=about, notes=notes)


def _vector(value: Any) -> Any:
    if value.dtype.kind == "U":  # a matrix of characters
        return np.char.strip(value)
    if value.ndim != 2 or min(value.shape) != 1 or value.dtype.names:
        return None
    if value.dtype.kind == "O":  # a cell array
        return np.array(["".join(map(str, np.ravel(cell))) for cell in value.ravel()])
    return (value.toarray() if hasattr(value, "toarray") else value).ravel()


def read_libsvm(request: Request) -> Table:
    request.refuse_features_in_rows()
    datasets = library("sklearn.datasets", "scikit-learn")
    with request.open(binary=True) as stream, damaged("LIBSVM file"):
        values, labels = datasets.load_svmlight_file(stream, zero_based=True)
    first = int(values.indices.min(initial=1) > 0)  # the format counts from 1, but some from 0
    names = list(map(str, range(first, values.shape[1])))
    return Table(values[:, first:], names, annotations={"label": labels})


def read_matrix_market(request: Request) -> Table:
    """With barcodes and features beside it, as 10x Genomics writes it: a column for each cell."""
    from scipy.io import mmread

    with request.open(binary=True) as stream, damaged("Matrix Market file"):
        values = mmread(stream, spmatrix=False)
    if len(beside := companions(request.path)) < 2:
        return Table(values.T if request.features_in_rows else values)
    features, cells = (_fields(replace(request, path=path)) for path in beside)
    if values.shape != (len(features), len(cells)):
        raise ValueError(
            f"it has shape {values.shape}, but {beside[0].name} lists {len(features):,} features "
            f"and {beside[1].name} {len(cells):,} barcodes"
        )
    about = dict(zip(("symbol", "feature_type"), features.T[1:], strict=False))
    return Table(
        values.T, features[:, 0].tolist(), samples=cells[:, 0].tolist(), descriptions=about
    )


def companions(matrix: Path) -> list[Path]:
    """The features and the barcodes of a 10x matrix, whose names may share a prefix."""
    prefix = matrix.name.partition("matrix.mtx")[0]
    found = (
        [matrix.with_name(f"{prefix}{name}.tsv{end}") for name in names for end in ("", ".gz")]
        for names in (("features", "genes"), ("barcodes",))
    )
    return [path for paths in found for path in [*filter(Path.exists, paths)][:1]]


def _fields(request: Request) -> Any:
    with request.open() as lines:
        return np.loadtxt(lines, dtype=object, delimiter="\t", comments=None, ndmin=2)
