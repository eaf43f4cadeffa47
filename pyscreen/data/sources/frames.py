"""Features whose columns have types of their own: data frames, and columns given one by one."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from pyscreen import _forks
from pyscreen._messages import InputError, Text
from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.column import Column, as_column, column_of_frame, kernel_dtype, library_of
from pyscreen.data.execution import Execution
from pyscreen.data.features import Costs, Features, as_index
from pyscreen.data.matching import alignment
from pyscreen.data.sources.dense import DenseFeatures
from pyscreen.data.sources.saved import Saved, as_saved

Bulk = Callable[[Positions], Array]

_FEW_COLUMNS = 32


class MixedFeatures(Features):
    """Columns fall into groups of one type. A block stays within a group, and so stays exact.

    `readers` has a function for each group, which returns some of its columns as a matrix.
    """

    def __init__(self, shape: tuple[int, int], names: tuple[str, ...] | None) -> None:
        super().__init__(shape, names)
        self.groups = np.zeros(shape[1], dtype=np.intp)
        self.readers: list[Bulk] = []

    def add_group(self, positions: Any, reader: Bulk) -> None:
        self.groups[positions] = len(self.readers)
        self.readers.append(reader)

    def add_columns(self, values: Iterable[tuple[int, Any]]) -> None:
        """Take in the columns that have to be converted one at a time."""
        columns: dict[int, Column] = {}
        by_type: dict[np.dtype, list[int]] = {}
        for position, value in values:
            # Naming a column takes longer than to convert plain numbers, which cannot fail.
            is_plain = type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "biuf"
            what = "" if is_plain else self.subject(position)
            column = as_column(value, what)
            if len(column) != self.n_rows:
                raise InputError(
                    "{what} has {rows} rows, but the first has {wanted}",
                    what=self.subject(position),
                    rows=len(column),
                    wanted=self.n_rows,
                )
            if self.samples is None:
                self.samples = column.samples
            elif column.samples is not None:
                column = column.with_rows(alignment(self.samples, column.samples, what))
            columns[position] = column
            complete = column.missing is None
            by_type.setdefault(column.values.dtype if complete else np.dtype(float), []).append(
                position
            )
        for positions in by_type.values():
            self.add_group(positions, lambda at: np.array([columns[k].numbers() for k in at]).T)
        coded = [(k, c, c.levels) for k, c in columns.items() if c.levels is not None]
        self.classes = {k: levels for k, column, levels in coded if not column.ordered}
        self.grades = {k: levels for k, column, levels in coded if column.ordered}
        self.text = {k: column for k, column, _ in coded if column.is_text}
        self.times = {k: (c.unit, c.per_day) for k, c in columns.items() if c.unit}

    def read(self, columns: Positions) -> Block:
        groups = self.groups[columns]
        if (groups == groups[0]).all():
            values = self.readers[groups[0]](columns)
            return Block(np.require(values, kernel_dtype(values.dtype), "A"), columns, self.rows)
        parts = {group: self.read(columns[groups == group]).values for group in np.unique(groups)}
        values = np.empty((len(parts[groups[0]]), len(columns)), order="F")
        for group, part in parts.items():
            values[:, groups == group] = part
        return Block(values, columns, self.rows)

    def costs(self) -> Costs:
        return Costs(fetch=1)  # a block is copied before its rows are picked

    def split(self, columns: Positions, execution: Execution, cost: float) -> list[Positions]:
        groups = self.groups[columns]
        blocks = []
        for group in np.flatnonzero(np.bincount(groups)):
            blocks += super().split(columns[groups == group], execution, cost)
        return blocks


def from_columns(columns: Sequence[Any], names: tuple[str, ...] | None) -> Features:
    first = as_column(columns[0] if len(columns) else [], Text("the first column of {X}"))
    features = MixedFeatures((len(first), len(columns)), names)
    features.add_columns(enumerate(columns))
    return features


def from_frame(frame: Any) -> Features:
    """A pandas, Polars or Arrow table.

    Numeric columns go through each library's own bulk conversion, and types are looked at once
    each, since a wrapper for every column of a wide frame would cost more than screening it.
    """
    library = library_of(frame)
    saved = as_saved(frame) if library != "pandas" else Saved(frame, frame.index)
    frame = saved.frame
    names, types, read = {"pandas": _pandas, "polars": _polars, "pyarrow": _arrow}[library](frame)
    groups = _by_type(types)
    main = max(groups, key=len, default=np.arange(0))
    matrix = _pandas_view(frame, main) if library == "pandas" else None
    features: Features
    if matrix is not None and len(groups) == 1:
        features = DenseFeatures(matrix, names)
    else:
        features = MixedFeatures(frame.shape, names)
        singly: list[int] = []
        for positions in groups:
            if matrix is not None and positions is main:
                features.add_group(main, lambda at: matrix[:, as_index(np.searchsorted(main, at))])
            elif _is_plain_number(column_of_frame(frame, int(positions[0]))):
                features.add_group(positions, read)
            else:
                singly += positions.tolist()
        features.add_columns((k, column_of_frame(frame, k)) for k in sorted(singly))
    features.samples, features.annotations = saved.samples, saved.index
    features.notes = saved.notes
    return features


def _by_type(types: list[Any]) -> list[Positions]:
    codes = {dtype: code for code, dtype in enumerate(dict.fromkeys(types))}
    if len(codes) == 1:
        return [np.arange(len(types))]
    groups = np.fromiter(map(codes.__getitem__, types), np.intp, len(types))
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups)))[:-1]


def _is_plain_number(series: Any) -> bool:
    if library_of(series) == "pandas":
        return series.dtype.kind in "biuf" and "decimal" not in str(series.dtype)
    import narwhals as nw

    dtype = nw.from_native(series, series_only=True).dtype
    return (dtype.is_integer() or dtype.is_float()) and dtype not in (nw.Int128, nw.UInt128)


def _pandas(frame: Any) -> tuple[tuple[str, ...] | None, list[Any], Bulk]:
    @cache
    def arrays() -> list[Any]:
        # The public ways make a Series of each column, which takes longer than to screen it.
        quick = getattr(frame, "_iter_column_arrays", None)
        return list(quick()) if quick else [column.array for _, column in frame.items()]

    def read(columns: Positions) -> Array:
        chosen, dtype = [arrays()[k] for k in columns.tolist()], types[columns[0]]
        if isinstance(dtype, np.dtype):
            return np.array(chosen).T
        whole = type(chosen[0])._concat_same_type(chosen)  # of the ExtensionArray interface
        if np.asarray(whole.isna()).any():
            values = np.asarray(whole.astype("Float64").to_numpy(float, na_value=np.nan))
        else:
            values = np.asarray(whole, getattr(dtype, "numpy_dtype", None) or dtype.subtype)
        return values.reshape(len(chosen), -1).T

    labels, types = frame.columns, frame.dtypes.tolist()
    unnamed = labels.dtype.kind == "i" and np.array_equal(labels, np.arange(len(labels)))
    return None if unnamed else tuple(map(str, labels.tolist())), types, read


def _pandas_view(frame: Any, columns: Positions) -> Array | None:
    """These columns of one type as a view, if pandas holds them in one matrix."""
    others = np.delete(np.arange(frame.shape[1]), columns).tolist()
    if not len(columns) or len(others) > _FEW_COLUMNS:
        return None
    first, last = frame.iloc[:, columns[0]], frame.iloc[:, columns[-1]]
    if not isinstance(first.dtype, np.dtype) or first.dtype.kind not in "biuf":
        return None
    if _owner(first.to_numpy()) is not _owner(last.to_numpy()):
        return None
    # Selecting columns would copy them; deleting the others from a shallow copy does not.
    frame = frame.copy(deep=False)
    frame.columns = np.arange(frame.shape[1])
    for position in others:
        del frame[position]
    is_view = np.may_share_memory(frame.iloc[:1].to_numpy(), first.to_numpy())
    return frame.to_numpy() if is_view else None


def _owner(values: Array) -> Array:
    return _owner(values.base) if isinstance(values.base, np.ndarray) else values


def _polars(frame: Any) -> tuple[tuple[str, ...], list[Any], Bulk]:
    def read(columns: Positions) -> Array:
        if _forks.polars_is_stranded:  # a series is converted without threads
            return np.array([frame.to_series(k).to_numpy() for k in columns.tolist()]).T
        # By position, Polars would make a Python object of each column.
        return frame[:, [names[k] for k in columns.tolist()]].to_numpy()

    names = tuple(frame.columns)
    if names:
        frame.get_column_index(names[0])  # builds an index of names, which each `read` reuses
    # A type's class is enough to tell the numbers apart, and is much quicker to hash.
    return names, list(map(type, frame.dtypes)), read


def _arrow(table: Any) -> tuple[tuple[str, ...], list[Any], Bulk]:
    def read(columns: Positions) -> Array:
        batches = table.select(columns.tolist()).to_batches()
        parts = [_arrow_matrix(batch) for batch in batches if len(batch)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    return tuple(table.schema.names), [dtype.id for dtype in table.schema.types], read


def _arrow_matrix(batch: Any) -> Array:
    try:
        return batch.to_tensor(row_major=False).to_numpy()
    except TypeError:  # it has nulls; asking for NaN at once would round large integers
        return batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
