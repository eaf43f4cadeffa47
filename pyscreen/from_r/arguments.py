"""R's data, from the tagged lists that pyscreenr's R/arguments.R makes of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.column import Categorical, with_gaps
from pyscreen.data.features import Features
from pyscreen.data.response import Survival
from pyscreen.data.sources import as_features
from pyscreen.data.sources.dense import DenseFeatures, view
from pyscreen.data.sources.frames import MixedFeatures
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


class Decoder:
    def __init__(self) -> None:
        self.labels: list[Sequence[str]] = []  # the user's own words, as they are met

    def decoded(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self.decoded, value))
        if not isinstance(value, dict):
            return value
        if "r_type" not in value:
            return {name: self.decoded(item) for name, item in value.items()}
        fields = dict(value)
        return getattr(self, f"_{fields.pop('r_type')}")(**fields)

    def _numbers(self, values: Array) -> Array:
        return _without_na(values)

    def _text(self, values: Array) -> Array:
        self.labels.append(values.tolist())
        return values

    def _factor(self, codes: Array, levels: list[str], ordered: bool) -> Categorical:
        self.labels.append(levels)
        return Categorical(np.maximum(codes, 0) - 1, levels, ordered)

    def _surv(self, time: Array, event: Array) -> Survival:
        return Survival(time, event)

    def _matrix(self, values: Array, names: Any, skipped: Array) -> Features:
        features = IntegerFeatures(values) if values.dtype == np.int32 else DenseFeatures(values)
        return self._labelled(features, names, skipped)

    def _sparse(
        self, parts: Vectors, shape: list[int], by_row: bool, names: Any, skipped: Array
    ) -> Features:
        from scipy.sparse import csc_array, csr_array

        matrix = (csr_array if by_row else csc_array)(tuple(parts.values()), shape=tuple(shape))
        return self._labelled(as_features(matrix), names, skipped)

    def _frame(
        self, shape: list[int], blocks: list[Any], singles: list[Any], names: Any, skipped: Array
    ) -> Features:
        features = MixedFeatures((shape[0], shape[1]), None)
        self._labelled(features, names, skipped)
        features.add_group(slice(None), lambda at: np.zeros((shape[0], len(at))))  # left behind
        for positions, vectors in blocks:
            features.add_group(positions, partial(_read_block, positions, [*vectors.values()]))
        features.add_columns((position, self.decoded(column)) for position, column in singles)
        return features

    def _fit(self, json: str, coef: Array, names: Any) -> SelectResult:
        fit = SelectResult.from_json(json)
        self.labels.append([entry["name"] for entry in fit.layout["given"] if not entry["in_x"]])
        return replace(fit, coef=coef, feature_names=self._names(names))

    def _labelled(self, features: Features, names: Any, skipped: Array) -> Features:
        features.names, features.skipped = self._names(names), skipped.tolist()
        return features

    def _names(self, names: str | list[str] | None) -> tuple[str, ...] | None:
        if names is None:
            return None
        labels = (names,) if isinstance(names, str) else tuple(names)  # R has no scalars
        self.labels.append(labels)
        return labels


def _read_block(positions: Positions, vectors: list[Array], columns: Positions) -> Array:
    chosen = [vectors[k] for k in np.searchsorted(positions, columns).tolist()]
    return _without_na(np.concatenate(chosen, axis=None).reshape(len(chosen), -1).T)
