"""One column of any kind, such as y or a covariate, as numbers or as codes of classes."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import compress
from numbers import Integral, Real
from typing import Any

import numpy as np

from pyscreen._messages import InputError, InputTypeError, Text, joined
from pyscreen._types import Array, Bools, Positions


@dataclass(frozen=True)
class Categorical:
    """A column of classes, to serve as y, as a covariate or in X where pandas is not at hand.

    Parameters
    ----------
    codes : array of int
        Each row's class, counted from 0 into `levels`. A negative or NaN code is missing.
    levels : list
        The classes' labels. Of two, the later is high.
    ordered : bool
        Whether `levels` are in rising order, so that the codes can be taken for numbers.

    Attributes
    ----------
    codes, levels, ordered
        As they were passed. They are checked when the column is used.

    Examples
    --------
    >>> grade = Categorical([0, 2, 1, -1], ["low", "middle", "high"], ordered=True)
    >>> grade.levels[grade.codes[1]]
    'high'
    """

    codes: Any
    levels: Sequence[Any]
    ordered: bool = False


@dataclass(frozen=True)
class Column:
    values: Array  # numbers in their own type, or codes; arbitrary where `missing`
    missing: Bools | None = None
    levels: tuple[str, ...] | None = None  # what the codes stand for
    ordered: bool = True
    is_text: bool = False  # the levels were found in strings, not declared
    samples: Any = None  # the rows' labels
    unit: str | None = None  # "date" or "duration", for values in days (since 1970, in UTC)
    per_day: float = 1  # the ticks in which those were stored
    no_response: Bools | None = None  # further rows that are missing if the column is y

    def __len__(self) -> int:
        return len(self.values)

    def with_rows(self, rows: Positions | None) -> Column:
        if rows is None:
            return self
        missing, no_response = (
            None if flags is None else flags[rows] for flags in (self.missing, self.no_response)
        )
        return replace(
            self, values=self.values[rows], missing=missing, no_response=no_response, samples=None
        )

    def without(self, absent: Bools | None) -> Column:
        """The same column, with these rows missing too."""
        if absent is None:
            return self
        missing = absent if self.missing is None else self.missing | absent
        return replace(self, missing=_if_any(missing))

    def numbers(self) -> Array:
        """The values, with NaN where they are missing."""
        return self.values if self.missing is None else with_gaps(self.values, self.missing)

    def text(self) -> Array:
        """The classes' labels as `str` objects, with "" where they are missing."""
        labels = np.array([*(self.levels or ()), ""], dtype=object)
        codes = self.values.astype(np.intp)
        return labels[codes if self.missing is None else np.where(self.missing, -1, codes)]


def with_gaps(values: Array, missing: Bools) -> Array:
    """A copy with NaN in the missing cells, in the smallest float type that holds the rest."""
    filled = values.astype(np.promote_types(values.dtype, np.float32))
    filled[missing] = np.nan
    return filled


def time_column(ticks: Array, unit: str, per_day: float) -> Column:
    """Dates or durations in days, with the same bits whatever their ticks were."""
    if per_day < 1:
        days = ticks * round(1 / per_day)
    else:
        with np.errstate(invalid="ignore"):  # NaN is a gap
            whole, rest = np.divmod(ticks, round(per_day))
        days = whole + rest / per_day
    days = np.asarray(days, dtype=np.float64)
    return Column(days, _if_any(np.isnan(days)), unit=unit, per_day=per_day)


def kernel_dtype(dtype: np.dtype) -> np.dtype:
    """The nearest type that the kernels read."""
    if dtype.kind == "b":
        return np.dtype(np.uint8)
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return dtype.newbyteorder("=")


def library_of(value: Any) -> str:
    """Which table library `value` comes from, if any, found without importing one."""
    for cls in type(value).__mro__:
        if (name := cls.__module__.partition(".")[0]) in ("pandas", "polars", "pyarrow"):
            return name
    return ""


def is_a(value: Any, module: str, name: str) -> bool:
    """isinstance, without importing the library."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def unwrapped(value: Any) -> Any:
    """The frame or series behind one of narwhals or Dask."""
    if any(is_a(value, "narwhals", name) for name in ("DataFrame", "LazyFrame", "Series")):
        value = value.to_native()
    is_lazy = is_a(value, "dask.dataframe", "DataFrame") or is_a(value, "dask.dataframe", "Series")
    return value.compute() if is_lazy else value


def column_of_frame(frame: Any, position: int) -> Any:
    if library_of(frame) == "pandas":
        return frame.iloc[:, position]
    return frame.to_series(position) if library_of(frame) == "polars" else frame.column(position)


def as_column(value: Any, what: str) -> Column:
    """`what` names the value in errors."""
    if type(value) is np.ndarray:
        return _from_array(value, what)
    if isinstance(value, Column):
        return value
    if isinstance(value, Categorical):
        return _from_codes(value, what)
    if is_a(value, "xarray", "DataArray"):
        labels = value.indexes.get(value.dims[0]) if value.dims else None
        return replace(as_column(value.data, what), samples=labels)
    value = value.compute() if is_a(value, "dask.array", "Array") else unwrapped(value)
    if library := library_of(value):
        return _from_series(value, library, what)
    if np.ma.isMaskedArray(value):
        _require_one_column(value.shape, what)
        return _spread(_from_array(value.compressed(), what), np.ma.getmaskarray(value).ravel())
    if hasattr(value, "toarray"):
        _require_one_column(value.shape, what)
        value = value.toarray()
    # As objects, lest NumPy turn a NaN among strings into the word "nan".
    return _from_array(np.asarray(value, object if isinstance(value, list | tuple) else None), what)


def _require_one_column(shape: tuple[int, ...], what: str) -> None:
    if not shape:
        raise InputTypeError(
            "{what} must hold a value for each row, not be a single value", what=what
        )
    if shape[1:] not in ((), (1,)):
        raise InputError(
            "{what} must be one column, but has shape {shape}; pass one response at a time, or "
            "{Survival}(time, event) for a censored one",
            what=what,
            shape=shape,
        )


def _from_array(values: Array, what: str) -> Column:
    if values.ndim != 1:
        _require_one_column(values.shape, what)
        values = values[:, 0]
    kind = values.dtype.kind
    if kind in "biuf":
        values = np.require(values, kernel_dtype(values.dtype), ("C", "A"))
        return Column(values, _if_any(np.isnan(values)) if kind == "f" else None)
    if kind in "mM":
        return _from_times(values)
    if kind in "US":
        levels, codes = np.unique(values.astype(str), return_inverse=True)
        return Column(_compact(codes, len(levels)), None, tuple(levels.tolist()), False, True)
    if kind in "OT":
        return _from_objects(values.tolist(), what)
    raise InputTypeError(
        "{what} has type {dtype}; convert it to real numbers or to classes",
        what=what,
        dtype=values.dtype,
    )


def _from_times(values: Array) -> Column:
    kind = values.dtype.kind
    if np.datetime_data(values.dtype)[0] in ("Y", "M", "generic"):  # no whole number of days
        values = values.astype(f"{kind}8[s]")
    name, count = np.datetime_data(values.dtype)
    per_day = float(np.timedelta64(1, "D") / np.ones(1, f"m8[{count}{name}]")[0])
    column = time_column(values.astype(np.int64), "date" if kind == "M" else "duration", per_day)
    return column.without(np.isnat(values))


def _from_objects(items: list[Any], what: str) -> Column:
    if str in set(map(type, items)):
        # Labels repeat, so each is converted once. A mistake is left to be reported with its row.
        with suppress(TypeError):
            places = {item: place for place, item in enumerate(dict.fromkeys(items))}
            rows = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
            return _from_cells(list(places), what).with_rows(rows)
    return _from_cells(items, what)


def _from_cells(items: list[Any], what: str) -> Column:
    na, nat = (getattr(sys.modules.get("pandas"), name, None) for name in ("NA", "NaT"))
    numbers = Real | Decimal | np.datetime64
    has_nan = {cls for cls in set(map(type, items)) if issubclass(cls, numbers)}
    missing = np.array(
        [x is None or x is na or x is nat or (type(x) in has_nan and x != x) for x in items],
        dtype=bool,
    )
    present = list(compress(items, (~missing).tolist()))
    types = set(map(type, present))
    if types and all(issubclass(cls, timedelta | time | np.timedelta64) for cls in types):
        values = np.array(list(map(_as_duration, present)), dtype="timedelta64[us]")
    elif all(issubclass(cls, Integral | np.bool_) for cls in types):
        values = np.array(present)
        values = values.astype(np.float64) if values.dtype == object else values
    elif all(issubclass(cls, Real | Decimal | np.bool_) for cls in types):
        values = np.array(present, dtype=np.float64)
    elif all(issubclass(cls, str | bytes) for cls in types):
        values = np.array(present)
    elif types == {date}:
        values = np.array(present, dtype="datetime64[D]")
    elif all(issubclass(cls, date | np.datetime64) for cls in types):
        values = np.array(list(map(_in_utc, present)), dtype="datetime64[us]")
    else:
        row = int(next(i for i in np.flatnonzero(~missing) if not isinstance(items[i], Real)))
        raise InputTypeError(
            "{what} must hold only numbers or only strings, but row {row} holds {value!r:.40}; "
            "correct it, or make it {None} if it is missing",
            what=what,
            row=row,
            value=items[row],
        )
    return _spread(_from_array(values, what), missing)


def _as_duration(value: Any) -> Any:
    """A time of day counts from midnight."""
    if not isinstance(value, time):
        return value
    return datetime.combine(date.min, value, tzinfo=None) - datetime.min


def _in_utc(value: Any) -> Any:
    return value.astimezone(UTC).replace(tzinfo=None) if getattr(value, "tzinfo", None) else value


def _from_codes(value: Categorical, what: str) -> Column:
    levels = tuple(map(str, value.levels))
    codes = as_column(value.codes, what)
    numbers = np.nan_to_num(codes.numbers(), nan=-1)
    if codes.levels is not None or (numbers >= len(levels)).any() or (numbers % 1).any():
        raise InputError(
            "the codes of {what} must be whole numbers from 0 to {last}",
            what=what,
            last=len(levels) - 1,
        )
    if len(set(levels)) < len(levels):
        raise InputError("the levels of {what} repeat; give each class its own label", what=what)
    missing = numbers < 0
    compact = _compact(np.where(missing, 0, numbers), len(levels))
    return Column(compact, _if_any(missing), levels, bool(value.ordered), samples=codes.samples)


def _from_series(value: Any, library: str, what: str) -> Column:
    if len(getattr(value, "shape", ())) == 2:
        _require_one_column(value.shape, what)
        value = column_of_frame(value, 0)
    return {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}[library](
        value, what
    )


def _from_pandas(value: Any, what: str) -> Column:
    pandas, dtype = sys.modules["pandas"], value.dtype
    array = getattr(value, "array", value)
    if isinstance(dtype, np.dtype):
        column = _from_array(value.to_numpy(), what)
    elif isinstance(dtype, pandas.CategoricalDtype):
        column = _from_codes(Categorical(array.codes, array.categories, array.ordered), what)
    elif isinstance(dtype, pandas.ArrowDtype):
        column = _from_arrow(array.__arrow_array__(), what)
    elif isinstance(dtype, pandas.DatetimeTZDtype):
        column = _from_times(array.tz_convert(None).to_numpy())
    elif isinstance(dtype, pandas.PeriodDtype):
        column = _from_times(array.to_timestamp().to_numpy())
    elif dtype.kind in "biuf":
        absent = np.asarray(array.isna())
        column = _spread(_from_array(np.asarray(array[~absent], dtype.type), what), absent)
    else:
        column = _from_objects(array.tolist(), what)
    return replace(column, samples=value.index if isinstance(value, pandas.Series) else None)


def _from_polars(series: Any, what: str) -> Column:
    # Plain conversions only: Polars runs the rest on threads, which hang in a forked child.
    polars, dtype = sys.modules["polars"], series.dtype
    is_whole = dtype.is_integer() and dtype != polars.Int128 and not series.null_count()
    if is_whole or dtype.is_float() or dtype in (polars.Date, polars.Datetime, polars.Duration):
        return _from_array(series.to_numpy(), what)
    column = _from_objects(series.to_list(), what)
    if dtype == polars.Enum:
        column = replace(recoded(column, tuple(dtype.categories), what), ordered=True)
    return replace(column, is_text=False) if dtype in (polars.Enum, polars.Categorical) else column


def _from_arrow(array: Any, what: str) -> Column:
    arrow = sys.modules["pyarrow"]
    array = array if hasattr(array, "chunks") else arrow.chunked_array([array])
    types, dtype = arrow.types, array.type
    if types.is_dictionary(dtype):
        array = array.combine_chunks()  # which unifies their dictionaries
        codes = array.indices.to_numpy(zero_copy_only=False)
        labels = array.dictionary.to_pylist()
        column = _from_codes(Categorical(codes, labels, dtype.ordered), what)
        return column.without(column.values == labels.index(None) if None in labels else None)
    is_time = types.is_timestamp(dtype) or types.is_date(dtype) or types.is_duration(dtype)
    if is_time or types.is_floating(dtype) or (types.is_integer(dtype) and not array.null_count):
        return _from_array(array.to_numpy(), what)
    return _from_objects(array.to_pylist(), what)


def recoded(column: Column, levels: tuple[str, ...], what: str) -> Column:
    """The same classes as codes into `levels`. A class that is not among those becomes missing."""
    if column.levels is None:
        column = _as_labels(column, levels)
    codes = {level: code for code, level in enumerate(levels)}
    values = np.array([codes.get(level, -1) for level in column.levels or ()] or [-1])[
        column.values
    ]
    return replace(column, values=values, levels=levels).without(values < 0)


def _as_labels(column: Column, levels: tuple[str, ...]) -> Column:
    """Numbers or dates as classes, under the labels among `levels` that spell them."""
    spellings: dict[float, list[str]] = {}
    for level in levels:
        with suppress(ValueError):
            if column.unit == "date":
                number = float(_from_objects([datetime.fromisoformat(level)], "").values[0])
            else:
                number = float({"False": "0", "True": "1"}.get(level, level))
            spellings.setdefault(number, []).append(level)
    found, codes = np.unique(column.values, return_inverse=True)
    # 1.1 may stand for "1.1" or for "1.10", and so for neither.
    labels = [" or ".join(spellings.get(x, [f"{x:.15g}"])) for x in found.tolist()]
    return Column(codes, column.missing, tuple(labels))


def listing(names: Sequence[Any], most: int = 5) -> Text:
    """The first few of `names`, for a message."""
    shown = joined(
        Text("{name!r}", name=name if isinstance(name, Text) else str(name))
        for name in names[:most]
    )
    if len(names) <= most:
        return shown
    return Text("{shown} and {more:,} more", shown=shown, more=len(names) - most)


def no_such_column(what: str, name: str, known: Sequence[str]) -> InputError:
    from difflib import get_close_matches

    subject = Text("{argument}", argument=what)
    if not known:
        return InputError(
            "{what} names {column!r}, but {X} has no column names; pass the values",
            what=subject,
            column=name,
        )
    folded = {other.casefold(): other for other in known}
    nearest = [folded[match] for match in get_close_matches(name.casefold(), folded)]
    return InputError(
        "{what} names {column!r}, but there is no such column; "
        + ("did you mean {names}?" if nearest else "there are {names}"),
        what=subject,
        column=name,
        names=listing(nearest or known),
    )


def _spread(present: Column, missing: Bools) -> Column:
    """The column that has `present` in the rows that are not missing."""
    if not missing.any():
        return present
    values, gaps = np.zeros(len(missing), present.values.dtype), missing.copy()
    values[~missing] = present.values
    if present.missing is not None:
        gaps[~missing] = present.missing
    return replace(present, values=values, missing=gaps)


def _compact(codes: Array, count: int) -> Array:
    return codes.astype(np.min_scalar_type(count))


def _if_any(missing: Bools) -> Bools | None:
    return missing if missing.any() else None
