"""One column of any kind, such as y or a covariate, as numbers or as codes of classes."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from pyscreen._types import Array, Bools, Positions


@dataclass(frozen=True)
class Categorical:
    """Classes as `codes`, which count from 0 into `levels`. A negative or NaN code is missing.

    It serves as y, as a covariate, or as a column of X, where pandas is not at hand.

    >>> grade = Categorical([0, 2, 1, -1], ["low", "middle", "high"], ordered=True)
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

    def __len__(self) -> int:
        return len(self.values)

    def with_rows(self, rows: Positions | None) -> "Column":
        if rows is None:
            return self
        missing = None if self.missing is None else self.missing[rows]
        return replace(self, values=self.values[rows], missing=missing, samples=None)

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
        raise TypeError(f"{what} must hold a value for each row, not be a single value")
    if shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{what} must be one column, but has shape {shape}; pass one response at a time, or "
            "Survival(time, event) for a censored one"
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
        return Column(values.astype(np.int64), _if_any(np.isnat(values)))
    if kind in "US":
        levels, codes = np.unique(values.astype(str), return_inverse=True)
        return Column(_compact(codes, len(levels)), None, tuple(levels.tolist()), False, True)
    if kind in "OT":
        return _from_objects(values.tolist(), what)
    raise TypeError(f"{what} has type {values.dtype}; convert it to real numbers or to classes")


def _from_objects(items: list[Any], what: str) -> Column:
    na = getattr(sys.modules.get("pandas"), "NA", None)
    missing = np.array(
        [x is None or x is na or (isinstance(x, Real | Decimal) and x != x) for x in items], bool
    )
    present = [item for item, absent in zip(items, missing.tolist(), strict=True) if not absent]
    types = set(map(type, present))
    if all(issubclass(cls, Integral | np.bool_) for cls in types):
        values = np.array(present)
        values = values.astype(np.float64) if values.dtype == object else values
    elif all(issubclass(cls, Real | Decimal | np.bool_) for cls in types):
        values = np.array(present, dtype=np.float64)
    elif all(issubclass(cls, str | bytes) for cls in types):
        values = np.array(present)
    elif types == {date}:
        values = np.array(present, dtype="datetime64[D]")
    else:
        row = next(i for i in np.flatnonzero(~missing) if not isinstance(items[i], Real))
        raise TypeError(
            f"{what} must hold only numbers or only strings, but row {row} holds "
            f"{items[row]!r:.40}; correct it, or make it None if it is missing"
        )
    return _spread(_from_array(values, what), missing)


def _from_codes(value: Categorical, what: str) -> Column:
    levels = tuple(map(str, value.levels))
    codes = as_column(value.codes, what)
    numbers = np.nan_to_num(codes.numbers(), nan=-1)
    if codes.levels is not None or (numbers >= len(levels)).any() or (numbers % 1).any():
        raise ValueError(f"the codes of {what} must be whole numbers from 0 to {len(levels) - 1}")
    if len(set(levels)) < len(levels):
        raise ValueError(f"the levels of {what} repeat; give each class its own label")
    missing = numbers < 0
    compact = _compact(np.where(missing, 0, numbers), len(levels))
    return Column(compact, _if_any(missing), levels, bool(value.ordered), samples=codes.samples)


def _from_series(value: Any, library: str, what: str) -> Column:
    if len(getattr(value, "shape", ())) == 2:
        _require_one_column(value.shape, what)
        value = column_of_frame(value, 0)
    if library != "pandas":
        return _from_arrow_like(value, library, what)
    pandas = sys.modules["pandas"]
    samples = value.index if isinstance(value, pandas.Series) else None
    if isinstance(value.dtype, pandas.CategoricalDtype):
        classes = pandas.Categorical(value)
        column = _from_codes(Categorical(classes.codes, classes.categories, classes.ordered), what)
    elif isinstance(value.dtype, np.dtype):
        column = _from_array(value.to_numpy(), what)
    else:
        column = _from_arrow_like(pandas.Series(value), library, what)
    return replace(column, samples=samples)


def _from_arrow_like(value: Any, library: str, what: str) -> Column:
    """A series whose gaps are nulls."""
    import narwhals as nw

    if library == "pyarrow" and not hasattr(value, "chunks"):
        value = sys.modules["pyarrow"].chunked_array([value])
    series = nw.from_native(value, series_only=True)
    is_coded = series.dtype in (nw.Categorical, nw.Enum)
    has_times = series.dtype.is_temporal()
    # Plain conversions only: Polars runs the rest on threads, which hang in a forked child.
    if is_coded or (series.null_count() and not has_times):
        column = _from_objects(series.to_list(), what)
    else:
        column = _from_array(np.asarray(series.to_numpy()), what)
    if not is_coded:
        return column
    if nw.is_ordered_categorical(series):
        if isinstance(series.dtype, nw.Enum):
            stated = series.dtype.categories
        else:
            stated = series.to_arrow().dictionary.to_pylist()
        column = replace(recoded(column, tuple(map(str, stated)), what), ordered=True)
    return replace(column, is_text=False)


def recoded(column: Column, levels: tuple[str, ...], what: str) -> Column:
    """The same classes as codes into `levels`, which must hold all that occur."""
    if column.levels is None:
        if column.missing is not None and column.missing.all():
            return replace(column, levels=levels)
        raise TypeError(f"{what} must hold the classes {listing(levels)}, not numbers")
    codes = {level: code for code, level in enumerate(levels)}
    values = np.array([codes.get(level, -1) for level in column.levels] or [-1])[column.values]
    unknown = values < 0 if column.missing is None else (values < 0) & ~column.missing
    if unknown.any():
        raise ValueError(
            f"{what} holds the class {column.levels[column.values[unknown.argmax()]]!r}, which "
            f"the fit has not seen; it knows {listing(levels)}"
        )
    return replace(column, values=values, levels=levels)


def listing(names: Sequence[Any], most: int = 5) -> str:
    """The first few of `names`, for a message."""
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def no_such_column(what: str, name: str, known: Sequence[str]) -> ValueError:
    from difflib import get_close_matches

    if not known:
        return ValueError(f"{what} names {name!r}, but X has no column names; pass the values")
    folded = {other.casefold(): other for other in known}
    nearest = [folded[match] for match in get_close_matches(name.casefold(), folded)]
    hint = f"did you mean {listing(nearest)}?" if nearest else f"there are {listing(known)}"
    return ValueError(f"{what} names {name!r}, but there is no such column; {hint}")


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
