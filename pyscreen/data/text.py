"""What a column of strings was meant as: classes, the rows' names, or numbers gone wrong."""

import re

import numpy as np

from pyscreen.data.column import Column

_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")


def is_identifier(column: Column) -> bool:
    """Whether no string repeats. As classes they could tell nothing about y."""
    present = len(column) - (0 if column.missing is None else np.count_nonzero(column.missing))
    return bool(len(column.levels or ()) == present > len(column) / 2)


def stray_word(column: Column) -> int | None:
    """In a column of mostly numbers, the first row with a word, or failing that with a fraction.

    Whole numbers alone may well be codes or identifiers.
    """
    levels = column.levels or ()
    present = np.ones(len(column), dtype=bool) if column.missing is None else ~column.missing
    numeric = np.array([_NUMBER.fullmatch(level) is not None for level in levels], dtype=bool)
    if not numeric.any() or numeric[column.values[present]].mean() <= 0.5:
        return None
    odd = ~numeric if not numeric.all() else np.array(["." in x or "," in x for x in levels])
    rows = np.flatnonzero(odd[column.values] & present)
    return int(rows[0]) if len(rows) else None
