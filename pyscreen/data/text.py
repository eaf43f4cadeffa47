"""What a column of strings was meant as: classes, the rows' names, or numbers gone wrong."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Bools
from pyscreen.data.column import Column

_WHOLE = re.compile(r"\s*[-+]?\d+\s*")
# Also as people write them: 1,234.5 or 12% or <0.01 or $5.
_NUMBER = re.compile(
    r"\s*[-+−<>(]?[$€£]?(\d+([.,'’\s]\d+)*\.?|[.,]\d+)([eE][-+]?\d+)?\s*[%$€£)]?\s*"
)
_PLAIN = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_TRAILING_MINUS = re.compile(r"\s*\d[\d.,]*[-−]\s*")


def is_identifier(column: Column) -> bool:
    """Whether no string repeats. As classes they could tell nothing about y."""
    present = len(column) - (0 if column.missing is None else np.count_nonzero(column.missing))
    return bool(len(column.levels or ()) == present > len(column) / 2)


def stray_word(column: Column) -> int | None:
    """In a column that was meant as numbers, the first row that shows why it is text.

    Whole numbers alone may well be codes or identifiers.
    """
    levels = column.levels or ()
    present = np.ones(len(column), dtype=bool) if column.missing is None else ~column.missing

    def matching(pattern: re.Pattern[str]) -> Bools:
        return np.array([pattern.fullmatch(level) is not None for level in levels], dtype=bool)

    numeric = matching(_NUMBER)
    if not numeric.any():
        return None
    whole, plain = matching(_WHOLE), matching(_PLAIN)
    if plain.any():  # or else they may be bands of age: 18-, 30-
        numeric |= matching(_TRAILING_MINUS)
    measured = (numeric & ~whole).any() and numeric.mean() > 0.5
    if not measured and numeric[column.values[present]].mean() <= 0.5:
        return None
    rows = np.flatnonzero(~(whole if plain.all() else plain)[column.values] & present)
    return int(rows[0]) if len(rows) else None


def refuse_stray_word(column: Column, what: str) -> None:
    if column.is_text and column.levels and (row := stray_word(column)) is not None:
        raise InputError(
            "{what} holds numbers as text, with {value!r} in row {row}; convert it to numbers, "
            "with {NaN} where missing, or to {a_categorical_type} if they are classes",
            what=what,
            value=column.levels[column.values[row]],
            row=row,
        )


def lookalike_notes(columns: Iterable[Column]) -> tuple[str, ...]:
    """A warning of the first classes that may be one class typed in two ways.

    They are not merged, because "Aa" and "aa" are different genotypes.
    """
    notes = []
    for column in columns:
        seen: dict[str, str] = {}
        for level in column.levels if column.is_text and column.levels else ():
            folded = unicodedata.normalize("NFKC", level).casefold().strip(" .")
            if len(folded) > 2 and seen.setdefault(folded, level) != level:
                notes.append(f"{seen[folded]!r} and {level!r} count as different classes.")
                break
    return tuple(dict.fromkeys(notes))[:3]
