"""Delimited text. The `csv` module defines what it means, and Polars hurries through the bulk."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import chain, islice
from typing import IO

import numpy as np

from pyscreen import _forks
from pyscreen.files.grid import MARKS, Grid, GridBuilder, Numbered, is_remark
from pyscreen.files.header import Row, find_header
from pyscreen.files.notation import MISSING, Notation, find_decimal, refuse_late_groups
from pyscreen.files.request import Request

HEAD_LINES = 60  # in which the header and the notation are looked for
_HEAD_CHARACTERS = 1 << 18  # or fewer, if they are long
_CHUNK_CHARACTERS = 32 << 20
_BULK_CHARACTERS = 1 << 18  # less is read before Polars has been imported
_BATCH_CELLS = 1 << 17  # that are held as Python strings at one time
_SEPARATORS = "\t;,|"  # the rarer in other roles, the earlier
_QUOTED = re.compile(r'"[^"]*"')
_PLINK_HEADER = re.compile(r"\s*#?(FID\s+)?IID\s", re.IGNORECASE)

csv.field_size_limit(2**31 - 1)  # a protein's list of peptides can pass the default


def read_text(
    stream: IO[str], request: Request, header: Row | None = None, line: int = 0, first: str = ""
) -> Grid:
    """The table in `first` and the rest of `stream`, which has `line` lines before these."""
    head = _head(chain([first], iter(stream.readline, "")))
    separator = request.separator or _find_separator(head, request)
    lines = _Lines(stream, separator, line)
    builder, is_unsure = started(list(lines.rows("".join(head))), request, separator, header)
    while text := stream.read(_CHUNK_CHARACTERS):
        # The last lines stay behind: they may be unfinished, or a footer.
        cut = text.rfind("\n", 0, -_BULK_CHARACTERS // 64) + 1
        if cut > _BULK_CHARACTERS and lines.add_in_bulk(text[:cut], builder):
            text = text[cut:]
        rows = lines.rows(text + stream.readline())
        while batch := list(islice(rows, 1 + _BATCH_CELLS // builder.width)):
            builder.add_rows(batch)
    grid = builder.finished()
    if is_unsure and separator != ",":
        refuse_late_groups(grid.values)
    return grid


def started(
    head: list[Numbered], request: Request, separator: str, header: Row | None = None
) -> tuple[GridBuilder, bool]:
    """A grid begun with its first rows, and whether these left the decimal mark open."""
    head = [(line, row) for line, row in head if any(map(str.strip, row))]
    if not head:
        raise ValueError("it is empty; it needs a header and a line for each sample")
    mark = request.decimal or find_decimal([row for _, row in head[:HEAD_LINES]], separator)
    notation = Notation({*MISSING, *request.missing}, mark or ".", request.decimal is not None)
    if header is None:
        head = _without_comments(head, notation)
        top, header = find_header([row for _, row in head[:HEAD_LINES]], request, notation)
        head = head[top:]
    body = [row for _, row in head[:HEAD_LINES] if not is_remark(row, len(header) - 1)]
    builder = GridBuilder(header, body, request, notation)
    builder.add_rows(head)
    return builder, mark is None


def _without_comments(head: list[Numbered], notation: Notation) -> list[Numbered]:
    """The header itself may be marked, as in #FID, or "# x,y" from NumPy."""
    first = next((k for k, (_, row) in enumerate(head) if not row[0].startswith(MARKS)), 0)
    data = head[first][1]
    marked = [k for k in range(first) if not head[k][1][0].startswith(("!", "^", "##", "#q2:"))]
    if marked and sum(map(bool, (row := head[marked[-1]][1]))) >= max(2, sum(map(bool, data))):
        has_numbers = any(cell and not notation.is_word(cell) for cell in data)
        if has_numbers or not row[0].startswith("# "):
            return [head[marked[-1]], *(each for each in head[first:] if not is_remark(each[1], 0))]
    return [head[first], *(each for each in head[first + 1 :] if not is_remark(each[1], 0))]


def _head(source: Iterator[str]) -> list[str]:
    lines, sizes = [], list[int]()
    for line in source:
        lines.append(line)
        if line.strip() and not line.startswith(MARKS):
            sizes.append(len(line))
            is_long = sum(sizes[:-2]) > _HEAD_CHARACTERS
            if is_long or len(sizes) == HEAD_LINES:
                break
    return lines


def _find_separator(head: list[str], request: Request) -> str:
    """The one that splits the most lines into the same number of cells. " " is any white space."""
    lines = [line for line in _QUOTED.sub("_", "".join(head)).split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "##", "!", "^"))] or lines

    def agreement(separator: str) -> int:
        counts = Counter(
            len(line.split()) - 1 if separator == " " else line.count(separator) for line in lines
        )
        # R leaves the header one cell short.
        return max((n + (k > 1 and k - 1 in counts) for k, n in counts.items() if k), default=0)

    best = max(_SEPARATORS, key=agreement)
    if best == "\t" and (request.is_plink or (lines and _PLINK_HEADER.match(lines[0]))):
        is_regular = len({len(line.split()) for line in lines}) == 1
        return " " if is_regular or not agreement(best) else best
    return " " if " " in "".join(lines) and agreement(" ") > 2 * agreement(best) else best


class _Lines:
    def __init__(self, stream: IO[str], separator: str, count: int) -> None:
        self.stream, self.separator, self.count = stream, separator, count

    def rows(self, text: str) -> Iterator[Numbered]:
        """The rows that begin in `text`. A quoted cell may run on into the stream."""
        lines = StringIO(text).readlines()
        source: Iterator[str] = chain(lines, iter(self.stream.readline, ""))
        if self.separator == " ":
            source = (line.replace("\t", " ").strip() + "\n" for line in source)
        reader = csv.reader(source, delimiter=self.separator, skipinitialspace=True, strict=True)
        while (done := reader.line_num) < len(lines):
            try:
                yield self.count + done + 1, next(reader)
            except csv.Error as error:
                if not lines[done].startswith(MARKS):
                    raise ValueError(
                        f"line {self.count + done + 1} is not delimited text, or leaves a quote "
                        'open; within quotes, write " as ""'
                    ) from error
        self.count += reader.line_num

    def add_in_bulk(self, text: str, builder: GridBuilder) -> bool:
        """Add these lines if each is a full row, with numbers where the first rows had them."""
        if _forks.polars_is_stranded or builder.nominal_rows:
            return False
        import polars as pl

        notation, width, separator = builder.notation, len(builder.header), self.separator
        schema: dict[str, type[pl.DataType]] = dict.fromkeys(map(str, range(width)), pl.Float64)
        schema |= dict.fromkeys(map(str, builder.labelled), pl.String)
        data = (text.replace("\t", " ") if separator == " " else text).encode()
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                schema=schema,
                null_values=[mark for mark in notation.missing if mark and mark.encode() in data],
                decimal_comma=notation.decimal == ",",
            )
        except pl.exceptions.PolarsError:
            return False
        last = data[data.rfind(b"\n", 0, -1) :]
        if len(frame) != data.count(b"\n") or last.count(b'"') % 2:
            return False
        cells = {k: frame.to_series(k).fill_null("").to_list() for k in builder.labelled}
        if frame.to_series(width - 1).null_count():  # Polars fills up a short line
            quoted = sum("".join(column).count(separator) for column in cells.values())
            if data.count(separator.encode()) - quoted != len(frame) * (width - 1):
                return False
        words = {}
        for k, column in cells.items():
            numbers, found = notation.read_all(column)
            frame.replace_column(k, pl.Series(str(k), numbers))
            if found is not None:
                words[k] = found
        values = frame.to_numpy(order="c")
        for k in np.flatnonzero(np.isnan(values).all(axis=1)):
            if is_remark([column[k] for column in cells.values()], 0):
                return False
        builder.add(values, self.count + 1 + np.arange(len(frame)), words, cells)
        self.count += len(frame)
        return True
