"""R's data, from the tagged lists that pyscreenr's R/arguments.R makes of them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.column import Categorical, time_column, with_gaps
from pyscreen.data.features import Features, as_index
from pyscreen.data.response import Survival
from pyscreen.data.sources import as_features
from pyscreen.data.sources.dense import DenseFeatures, view
from pyscreen.data.sources.frames import MixedFeatures
from pyscreen.from_r.wording import RWording, in_r_terms
from pyscreen.results.encoding import loads
from pyscreen.results.selection import SelectResult

NA_INTEGER = -(2**31)
Vectors = dict[str, Array]  # in R's memory, under keys that mean nothing


class IntegerFeatures(Features):
    """An integer matrix in R's memory. NA is looked for block by block, so that none is copied."""

    def __init__(self, values: Array) -> None:
        super().__init__((values.shape[0], values.shape[1]))
        self.values = values

    def read(self, columns: Positions) -> Block:
        return Block(_without_na(view(self.values, columns, self.rows).gathered()), columns)


def _without_na(values: Array) -> Array:
    if values.dtype == np.int32 and values.min(initial=0) == NA_INTEGER:
        return with_gaps(values, values == NA_INTEGER)
    return values


def decoded(value: Any) -> Any:
    """Python's form of what R sent. A tagged list has the arguments of its reader."""
    if isinstance(value, list):
        return list(map(decoded, value))
    if not isinstance(value, dict):
        return value
    if "r_type" not in value:
        return {name: decoded(item) for name, item in value.items()}
    fields = dict(value)
    return _READERS[fields.pop("r_type")](**fields)


def _factor(codes: Array, levels: list[str], ordered: bool) -> Categorical:
    return Categorical(np.maximum(codes, 0) - 1, levels, ordered)


def _matrix(values: Array, names: Any, skipped: Array) -> Features:
    features = IntegerFeatures(values) if values.dtype == np.int32 else DenseFeatures(values)
    return _labelled(features, names, skipped)


def _sparse(parts: Vectors, shape: list[int], by_row: bool, names: Any, skipped: Array) -> Features:
    from scipy.sparse import csc_array, csr_array

    matrix = (csr_array if by_row else csc_array)(tuple(parts.values()), shape=tuple(shape))
    return _labelled(as_features(matrix), names, skipped)


def _frame(
    shape: list[int],
    blocks: list[Any],
    matrices: list[Any],
    singles: list[Any],
    names: Any,
    skipped: Array,
) -> Features:
    features = MixedFeatures((shape[0], shape[1]), None)
    _labelled(features, names, skipped)
    features.add_group(slice(None), lambda at: np.zeros((shape[0], len(at))))  # left behind
    for positions, vectors in blocks:
        features.add_group(positions, partial(_read_block, positions, [*vectors.values()]))
    for positions, values in matrices:
        features.add_group(positions, partial(_read_matrix, positions[0], values))
    features.add_columns((position, decoded(column)) for position, column in singles)
    return features


def _fit(json: str, coef: Array, shape: list[int] | None, names: Any) -> SelectResult:
    coef = coef.reshape(shape or -1, order="F")
    fit = SelectResult.from_dict(loads(json) | {"coef": coef, "feature_names": _names(names)})
    return in_r_terms(fit, RWording())


def _labelled(features: Features, names: Any, skipped: Array) -> Features:
    features.names, features.skipped = _names(names), skipped.tolist()
    return features


def _names(names: str | list[str] | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    return (names,) if isinstance(names, str) else tuple(names)  # R has no scalars


def _read_matrix(first: int, values: Array, columns: Positions) -> Array:
    return _without_na(values[:, as_index(columns - first)])


def _read_block(positions: Positions, vectors: list[Array], columns: Positions) -> Array:
    chosen = [vectors[k] for k in np.searchsorted(positions, columns).tolist()]
    joined = np.frombuffer(b"".join(chosen), chosen[0].dtype)  # twice as quick as np.concatenate
    return _without_na(joined.reshape(len(chosen), -1).T)


_READERS: dict[str, Callable[..., Any]] = {
    "numbers": _without_na,
    "text": lambda values: values,
    "time": time_column,
    "factor": _factor,
    "surv": Survival,
    "matrix": _matrix,
    "sparse": _sparse,
    "frame": _frame,
    "fit": _fit,
}
