"""The cells of a table as a header and a matrix, with the words kept aside."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.files.header import Row
from pyscreen.files.notation import Notation, all_tidied, tidied
from pyscreen.files.request import Request

Numbered = tuple[int, Row]  # with its line in the file, from 1

MARKS = ("#", "!", "^")  # of lines that are about the data


@dataclass(frozen=True)
class Grid:
    header: Row
    values: Floats  # NaN where a cell is missing or holds a word
    lines: Positions  # of each row in the file
    words: dict[int, Array]  # of the columns that have some: None in the other cells
    exact: dict[int, Array]  # all the text of the columns that may be labels, where 007 is not 7

    def text(self, column: int) -> Array:
        """A column as `str` objects, with None where it is missing."""
        values, words = self.values[:, column], self.words.get(column)
        return spelled(values, words, self.exact.get(column))

    def labels(self, column: int) -> list[str]:
        """The same with "" for a blank cell. NA may be a name."""
        return [
            cell or ""
            for cell in (self.exact[column] if column in self.exact else self.text(column))
        ]

    def with_rows(self, rows: slice | Positions) -> Grid:
        words, exact = (
            {k: text[rows] for k, text in each.items()} for each in (self.words, self.exact)
        )
        words = {k: text for k, text in words.items() if text.astype(bool).any()}
        return Grid(self.header, self.values[rows], self.lines[rows], words, exact)


def spelled(values: Floats, words: Array | None, exact: Array | None = None) -> Array:
    text = np.full(len(values), None) if words is None else words.copy()
    numeric = np.flatnonzero(~np.isnan(values))
    text[numeric] = [f"{x:.15g}" for x in values[numeric]] if exact is None else exact[numeric]
    return text


def is_remark(row: Row, width: int) -> bool:
    """Whether a row holds nothing, or a comment. A sample may yet be called #1."""
    if not row or not row[0].startswith(MARKS):
        return not any(map(str.strip, row))
    return row[0].startswith(("# ", "#q2:")) or len(row) < width or not any(row[1:])


class Batch(NamedTuple):
    values: Floats
    words: dict[int, Array]
    exact: dict[int, list[str]]


class GridBuilder:
    """Takes rows in batches. The numbers grow in place, so that they are never held twice."""

    def __init__(self, header: Row, head: Sequence[Row], request: Request, notation: Notation):
        self.header, self.notation = header, notation
        self.width = max(k for k, name in enumerate(header) if name) + 1
        self.labelled = _label_columns(header, head, request, notation)
        # Where the features are in rows, a nominal one is a row, and its text must be kept too.
        self.nominal_rows = set(request.nominal) if request.features_in_rows else set()
        self.buffer, self.count = bytearray(), 0
        self.lines: list[Positions] = []
        self.words: dict[int, list[tuple[int, Array]]] = {}
        self.exact: dict[int, list[str]] = {k: [] for k in self.labelled}

    def add_rows(self, numbered: Iterable[Numbered]) -> None:
        kept = [(n, self._fitted(n, row)) for n, row in numbered if not is_remark(row, self.width)]
        if not kept:
            return
        lines, rows = zip(*kept, strict=True)
        cells, shape = list(chain.from_iterable(rows)), (len(rows), len(self.header))
        exact = {k: cells[k :: shape[1]] for k in self.labelled}
        everywhere = np.divmod(np.arange(len(cells)), shape[1])
        batch = self.batch(np.empty(shape), everywhere, cells, exact)
        for k, row in enumerate(rows if self.nominal_rows else ()):
            if any(row[at].strip() in self.nominal_rows for at in self.labelled):
                for at in np.flatnonzero(~np.isnan(batch.values[k])).tolist():
                    batch.words.setdefault(at, np.full(len(rows), None))[k] = tidied(row[at])
                batch.values[k] = np.nan
        self.add(batch, np.array(lines))

    def batch(
        self, values: Floats, at: tuple[Array, Array], cells: list[str], exact: dict[int, list[str]]
    ) -> Batch:
        """`values`, with the `cells` `at` these rows and columns still to be read."""
        values[at], found = self.notation.read_all(cells)
        words = {}
        if found is not None:
            is_word = found.astype(bool)
            columns, which = np.unique(at[1][is_word], return_inverse=True)
            table = np.full((len(columns), len(values)), None)
            table[which, at[0][is_word]] = found[is_word]
            words = dict(zip(columns.tolist(), table, strict=True))
        return Batch(np.ascontiguousarray(values), words, exact)

    def add(self, batch: Batch, lines: Positions) -> None:
        self.buffer += batch.values.data
        self.lines.append(lines)
        for k, text in batch.words.items():
            self.words.setdefault(k, []).append((self.count, text))
        for k, column in batch.exact.items():
            self.exact[k] += all_tidied(column)
        self.count += len(lines)

    def _fitted(self, line: int, row: Row) -> Row:
        full = len(self.header)
        if len(row) < self.width or any(map(str.strip, row[full:])):
            raise ValueError(
                f"line {line} has {len(row):,} cells, but the header has {self.width:,}; complete "
                "or remove that line"
            )
        return row if len(row) == full else row[:full] + [""] * (full - len(row))

    def finished(self) -> Grid:
        if not self.count:
            raise ValueError("it has no lines of data below a header")
        values = np.frombuffer(self.buffer).reshape(self.count, -1)
        words = {k: np.full(self.count, None) for k in self.words}
        for k, pieces in self.words.items():
            for start, text in pieces:
                words[k][start : start + len(text)] = text
        plain = Notation(decimal=self.notation.decimal)
        for code in map(plain.read, self.notation.missing):
            if isinstance(code, float) and code == code:  # -999 also stands for -999.0
                values[values == code] = np.nan
        exact = {k: np.array(text, dtype=object) for k, text in self.exact.items()}
        return Grid(self.header, values, np.concatenate(self.lines), words, exact)


def _label_columns(
    header: Row, head: Sequence[Row], request: Request, notation: Notation
) -> list[int]:
    """The columns that are named like labels, or begin with a word."""
    named = {*request.nominal, "PAT", "MAT"}
    rows = head[:1] if request.features_in_rows else head
    cells = (each for row in rows for each in enumerate(row))
    found = {k for k, cell in cells if cell.lower() != cell.upper() and notation.is_word(cell)}
    found |= {k for k, name in enumerate(header) if name in named or request.suggests(name)}
    return sorted(k for k in found | {0} if k < len(header))
