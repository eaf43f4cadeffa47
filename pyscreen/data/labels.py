"""Descriptions of the features, such as a gene's symbol or a marker's chromosome."""

from typing import Any

import numpy as np

from pyscreen._types import Array
from pyscreen.data.column import as_column, column_of_frame, library_of


def as_descriptions(columns: Any, count: int) -> dict[str, Array]:
    """A mapping or a frame as arrays of numbers, or of `str` objects with "" in the gaps."""
    if library := library_of(columns):
        names = columns.column_names if library == "pyarrow" else columns.columns
        columns = {name: column_of_frame(columns, k) for k, name in enumerate(names)}
    described = {}
    for name, values in columns.items():
        if isinstance(values, str) or len(values) != count:
            raise ValueError(
                f"the description {name!r} must have an entry for each of {count} columns"
            )
        described[str(name)] = _plain(values)
    return described


def _plain(values: Any) -> Array:
    if isinstance(values, np.ndarray) and values.dtype.kind in "OU":
        items = values.tolist()
        if set(map(type, items)) == {str}:  # as from a file: a million need not be sorted
            return values.astype(object)
    try:
        column = as_column(values, "a description")
    except TypeError, ValueError:  # anything can be shown
        return np.array([str(value) for value in values], dtype=object)
    if column.levels is None:
        return np.array(column.numbers())
    return column.text()
