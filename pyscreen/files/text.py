"""Delimited text. The `csv` module defines what it means, and Polars hurries through the bulk."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from io import StringIO
from itertools import chain
from typing import IO

import numpy as np

from pyscreen import _forks
from pyscreen.data.cores import usable_cores
from pyscreen.files.grid import MARKS, Batch, Grid, GridBuilder, Numbered, is_remark
from pyscreen.files.header import Row, find_header
from pyscreen.files.notation import MISSING, Notation, find_decimal, refuse_late_groups
from pyscreen.files.request import Request

HEAD_LINES = 60  # in which the header and the notation are looked for
_HEAD_CHARACTERS = 1 << 18  # or fewer, if they are long
_CHUNK_CHARACTERS = 2 << 20  # small enough that the allocator reuses its pages
_BULK_CHARACTERS = 1 << 18  # less is read before Polars has been imported
_END = "\x1e"  # ASCII's record separator
_SEPARATORS = "\t;,|"  # the rarer in other roles, the earlier
_QUOTED = re.compile(r'"[^"]*"')
_PLINK_HEADER = re.compile(r"\s*#?(FID\s+)?IID\s", re.IGNORECASE)


def read_text(
    stream: IO[str], request: Request, header: Row | None = None, line: int = 0, first: str = ""
) -> Grid:
    """The table in `first` and the rest of `stream`, which has `line` lines before these."""
    head = _head(chain([first], iter(stream.readline, "")))
    separator = request.separator or _find_separator(head, request)
    text = _with_closed_quotes("".join(head), stream)
    builder, is_unsure = begin_grid(_rows(text, separator, line), request, separator, header)
    line += text.count("\n")
    for text, batch in _chunks(stream, separator, builder):
        if batch is None:
            builder.add_rows(_rows(text, separator, line))
            line += text.count("\n")
        else:
            builder.add(batch, line + 1 + np.arange(len(batch.values)))
            line += len(batch.values)
    grid = builder.finished()
    if is_unsure and separator != ",":
        refuse_late_groups(grid.values)
    return grid


def begin_grid(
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
    data_width = max(2, sum(map(bool, data)))
    has_numbers = any(cell and not notation.is_word(cell) for cell in data)
    never = ("!", "^", "##", "#q2:", *(() if has_numbers else ("# ",)))
    marked = [
        (line, row)
        for line, row in head[:first]
        if not row[0].startswith(never) and sum(map(bool, row)) >= data_width
    ]
    return [*marked[-1:], head[first], *(x for x in head[first + 1 :] if not is_remark(x[1], 0))]


def _head(source: Iterator[str]) -> list[str]:
    lines, sizes = [], list[int]()
    for line in source:
        lines.append(line)
        if line.strip() and not line.startswith(MARKS):
            sizes.append(len(line))
            is_long = sum(sizes[:-1]) > _HEAD_CHARACTERS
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


def _with_closed_quotes(text: str, stream: IO[str]) -> str:
    lines, is_open = [text], '"' in text and text.count('"') % 2
    while is_open and (line := stream.readline()):
        lines.append(line)
        is_open ^= line.count('"') % 2
    return "".join(lines)


def _rows(text: str, separator: str, before: int) -> list[Numbered]:
    lines, rows = StringIO(text).readlines(), []
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    limit = csv.field_size_limit(2**31 - 1)  # a protein's list of peptides can pass the default
    try:
        while (done := reader.line_num) < len(lines):
            try:
                rows.append((before + done + 1, next(reader)))
            except csv.Error as error:
                if not lines[done].startswith(MARKS):
                    raise ValueError(
                        f"line {before + done + 1} is not delimited text, or leaves a quote open; "
                        'within quotes, write " as ""'
                    ) from error
    finally:
        csv.field_size_limit(limit)
    return rows


def _chunks(
    stream: IO[str], separator: str, builder: GridBuilder
) -> Iterator[tuple[str, Batch | None]]:
    """Whole lines, in order, and only a few chunks ahead: the text is never in memory whole."""
    threads = min(usable_cores(), 8)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[tuple[str, Future[Batch | None]]] = deque()
        while (text := stream.read(_CHUNK_CHARACTERS) + stream.readline()) or pending:
            if text:
                text = _with_closed_quotes(text, stream)
                pending.append((text, pool.submit(_in_bulk, text, separator, builder)))
            if not text or len(pending) > threads:
                text, batch = pending.popleft()
                yield text, batch.result()


def _in_bulk(text: str, separator: str, builder: GridBuilder) -> Batch | None:
    """These lines, if each is one full row.

    A table costs Polars time for each column, so it is shown one column: the separator ends a line.
    """
    if len(text) < _BULK_CHARACTERS or _forks.polars_is_stranded or builder.nominal_rows:
        return None
    import polars as pl

    data = (text.replace("\t", " ") if separator == " " else text).encode()
    run = data.replace(b"\n", f"{separator}{_END}{separator}".encode())
    n_lines, step = (len(run) - len(data)) // 2, len(builder.header) + 1
    try:
        cells = pl.read_csv(
            run, has_header=False, schema={"": pl.String}, separator="\x1f", eol_char=separator
        ).to_series()
    except pl.exceptions.PolarsError:
        return None
    if (
        len(cells) != n_lines * step
        or not cells.gather_every(step, step - 1).eq_missing(_END).all()
    ):
        return None
    plain = (
        cells.str.replace_many([",", "."], [".", ","]) if builder.notation.decimal == "," else cells
    )
    numbers = plain.cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True)
    rest = numbers.is_null().arg_true().to_numpy().astype(np.intp)
    rest = rest[rest % step < step - 1]
    batch = builder.batch(
        values.reshape(n_lines, step)[:, :-1],
        np.divmod(rest, step),
        cells.gather(rest).fill_null("").to_list(),
        {k: cells.gather_every(step, k).fill_null("").to_list() for k in builder.labelled},
    )
    blank = np.flatnonzero(np.isnan(batch.values).all(axis=1))
    if any(
        is_remark(cells[k * step : (k + 1) * step - 1].fill_null("").to_list(), 0) for k in blank
    ):
        return None
    return batch
