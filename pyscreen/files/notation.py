"""What the text of a cell stands for: a number, a gap, a moment in time or a word."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Array, Floats
from pyscreen.data.column import Column, as_column

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", ".")

_TRUTH = {"true": "1", "false": "0"}
_SWAP_MARKS = str.maketrans(",.", ".,")
_FRACTION = re.compile(r"[-+−]?\d*([.,])\d+(?:[eE][-+]?\d+)?")
_ONE_GROUP = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_COUNT = re.compile(r"-?[1-9]\d{0,2}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
_CLOCK = re.compile(r"(?:(-?\d+) days?,? )?\+?(\d+):(\d\d):(\d\d(?:\.\d+)?)")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_ANY_DATE = re.compile(
    r"(\d\d?([./-])\d\d?\2(\d\d|\d{4})|\d{4}([./-])\d\d?\4\d\d?"
    rf"|\d\d?\.?[ -]?{_MONTH}[ -]?(\d\d|\d{{4}})|{_MONTH} \d\d?,? \d{{4}})([ T,]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)


def tidied(cell: str) -> str:
    """Without padding or line breaks, and with accents in one form."""
    return unicodedata.normalize("NFC", cell.strip().replace("\n", " "))


def all_tidied(cells: list[str]) -> list[str]:
    """Equal cells come to share one string."""
    distinct = set(cells)
    joined = "".join(distinct)
    is_tidy = joined.isascii() and joined.isprintable() and " " not in joined
    meanings = dict(zip(distinct, distinct if is_tidy else map(tidied, distinct), strict=True))
    return list(map(meanings.__getitem__, cells))


@dataclass(frozen=True)
class Notation:
    missing: Collection[str] = MISSING
    decimal: str = "."
    grouped: bool = False  # the user stated the decimal mark, so the other one groups thousands

    def read(self, cell: str) -> float | str:
        """The number, NaN for a gap, or else the word."""
        text = cell.strip()
        if text in self.missing:
            return math.nan
        number = text.translate(_SWAP_MARKS) if self.decimal == "," else text
        number = _TRUTH.get(number.lower(), number).replace("−", "-")
        if self.grouped and _GROUPS.fullmatch(number):
            number = number.replace(",", "")
        try:
            return tidied(text) if "_" in number else float(number)  # Python takes 1_0 for 10
        except ValueError:
            return tidied(text)

    def is_word(self, cell: str) -> bool:
        return isinstance(self.read(cell), str)

    def read_all(self, cells: Sequence[str]) -> tuple[Floats, Array | None]:
        """The numbers, NaN elsewhere; and the words, None elsewhere, if there are any."""
        meanings = {cell: self.read(cell) for cell in set(cells)}
        words = {cell: word for cell, word in meanings.items() if isinstance(word, str)}
        numbers = meanings | dict.fromkeys(words, math.nan)
        return (
            np.fromiter(map(numbers.__getitem__, cells), float, len(cells)),
            np.fromiter(map(words.get, cells), object, len(cells)) if words else None,
        )


def find_decimal(rows: list[list[str]], separator: str) -> str | None:
    """The decimal mark in these rows, or None if they hold no fractions."""
    marked: dict[str, list[tuple[int, str]]] = {".": [], ",": []}
    for row in rows:
        for k, cell in enumerate(row[:500]):
            if match := _FRACTION.fullmatch(cell.strip()):
                marked[match[1]].append((k, match[0]))
    mark = "," if len(marked[","]) > len(marked["."]) else "."
    if not marked[mark]:
        return None
    columns = {k for k, _ in marked[mark]}
    # Who writes three decimals writes 504.000. Who separates with semicolons writes 0,5.
    beside_counts = any(
        _COUNT.fullmatch(row[k].strip()) for row in rows for k in columns if k < len(row)
    )
    if mark == ",":
        is_suspect = separator != ";"
    else:
        is_suspect = separator == ";" or (separator != "," and beside_counts)
    if is_suspect and all(_ONE_GROUP.fullmatch(cell) for _, cell in marked[mark]):
        raise ambiguous_mark(marked[mark][0][1])
    return mark


def refuse_late_groups(values: Floats) -> None:
    """For a file whose first lines held whole numbers only."""
    fractions = np.concatenate(
        [np.empty(0), *(part[np.floor(part) < part] for part in np.array_split(values, 64))]
    )
    sizes = np.abs(fractions)
    is_group = (sizes > 1) & (sizes < 1000) & (sizes.round(3) == sizes)
    if len(sizes) and is_group.all() and (sizes.round(2) != sizes).mean() > 0.5:
        raise ambiguous_mark(f"{fractions[0]:.3f}")


def ambiguous_mark(cell: str) -> InputError:
    name, mark, other = ("comma", ",", ".") if "," in cell else ("point", ".", ",")
    return InputError(
        'the {name} in {cell!r} may mark decimals or thousands; pass {decimal}="{mark}" for the '
        'first, or {decimal}="{other}" for the second',
        name=name,
        cell=cell,
        mark=mark,
        other=other,
    )


def as_times(column: Column) -> Column | None:
    """A column of text in days, if it holds only ISO 8601 dates, or only hours:minutes:seconds."""
    for convert in (_iso_date, _duration):
        try:
            times = as_column(list(map(convert, column.levels or ())), "")
        except ValueError:
            continue
        return Column(times.values[column.values], column.missing, unit=times.unit)
    return None


def _iso_date(text: str) -> datetime:
    return datetime.fromisoformat(text if _ISO_DATE.fullmatch(text) else "")


def _duration(text: str) -> timedelta:
    if not (match := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    days, hours, minutes, seconds = map(float, match.groups("0"))
    return timedelta(days, seconds, minutes=minutes, hours=hours)


def looks_like_dates(column: Column) -> bool:
    levels = (column.levels or ())[:200]
    return 2 * sum(_ANY_DATE.fullmatch(level) is not None for level in levels) > len(levels)
