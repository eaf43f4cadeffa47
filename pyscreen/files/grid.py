"""The cells of a delimited file as a header and a matrix, with the words kept aside."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from pyscreen._types import Bools, Floats, Positions
from pyscreen.files import cells
from pyscreen.files.cells import Lines

MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", ".")
_TRUTH = {"true": "1", "false": "0"}
_NO_WORDS = pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64, "text": pl.String})


@dataclass(frozen=True)
class Grid:
    header: list[str]
    values: Floats  # NaN where a cell is missing or holds a word
    lines: Positions  # of each row in the file, from 1
    words: pl.DataFrame  # row, column and text
    exact: dict[int, list[str]]  # the text of the columns that may be labels, where 007 is not 7


class _Frame(NamedTuple):
    """Where the table lies among the lines."""

    top: int  # the first line of data
    left: int  # blank columns before the table
    header: list[str]


class _Part(NamedTuple):
    values: Floats
    lines: Positions
    words: pl.DataFrame
    exact: dict[int, pl.Series]
    n_lines: int
    misfit: tuple[int, int] | None  # the first line of the wrong length, and its cells


def read_grid(
    stream: IO[bytes],
    is_label: Callable[[str], bool],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    skip: int = 0,
    missing: Collection[str] = (),
) -> Grid:
    """The exact text is kept of the first column, and of those whose names pass `is_label`."""
    for _ in range(skip):
        stream.readline()
    head = cells.read_head(stream)
    if not head.strip():
        raise ValueError("it is empty; it needs a header and a line for each sample")
    mark = cells.find_separator(head) if separator is None else separator.encode()
    chunks = cells.chunks(head, stream, mark)
    head = next(chunks)
    first = cells.parse(head, mark)
    point = decimal or cells.find_decimal(first, mark)
    if point != ".":
        first = cells.parse(head, mark, point)
    frame = _find_table(first)
    labels = [k for k, name in enumerate(frame.header) if k == 0 or is_label(name)]
    absent = [*MISSING, *missing]

    def convert(chunk: bytes | Lines) -> _Part:
        if isinstance(chunk, Lines):
            return _rows(chunk, frame, labels, absent, point)
        return _rows(cells.parse(chunk, mark, point), frame._replace(top=0), labels, absent, point)

    grid = _joined(_in_threads(convert, first, chunks), frame.header, skip + 1)
    for code in cells.as_numbers(pl.Series(absent), point).drop_nulls():  # such as -999
        grid.values[grid.values == code] = np.nan
    return grid


def _in_threads(
    convert: Callable[[bytes | Lines], _Part], first: Lines, chunks: Iterable[bytes]
) -> Iterator[_Part]:
    """In order, and only a few chunks ahead, so that the text is never in memory whole."""
    threads = min(pl.thread_pool_size(), 8)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[_Part]] = deque([pool.submit(convert, first)])
        for chunk in chunks:
            pending.append(pool.submit(convert, chunk))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _find_header(lines: Lines, filled: dict[int, Positions]) -> int:
    """The first line that is about as full as the fullest. `filled` has each line's cells."""

    def looks_like_data(k: int) -> bool:
        text = lines.line(k)
        return bool(text.is_in(MISSING).any() or not np.isnan(lines.numbers[lines.span(k)]).all())

    most = max(map(len, filled.values()))
    full = [k for k, at in filled.items() if len(at) >= min(most - 1, 0.75 * most)]
    fullest = next(k for k in full if len(filled[k]) == most)
    if full[0] == fullest:
        return fullest
    # A header may lack only the name above the row names. In a narrow table, so does a title.
    for k in full[: full.index(fullest)]:
        if filled[k][0] > filled[fullest][0]:
            return k
    if looks_like_data(fullest):
        return full[full.index(fullest) - 1] if most <= 4 else full[0]
    return fullest if most == 2 or any(map(looks_like_data, full[-2:])) else full[0]


def _find_table(lines: Lines) -> _Frame:
    is_filled = np.ones(len(lines.numbers), dtype=bool)
    is_filled[lines.blanks] = False
    head = range(min(len(lines), cells.HEAD_LINES))
    filled = {k: at for k in head if len(at := np.flatnonzero(is_filled[lines.span(k)]))}
    if not filled or (top := _find_header(lines, filled)) == max(filled):
        raise ValueError("it has no lines of data below a header")
    header = lines.line(top).to_list()
    body = [at for k, at in filled.items() if k > top]
    right = max(int(at[-1]) for at in body) + 1
    lengths = {int(lines.marks[k + 1] - lines.marks[k]) - 1 for k in filled if k > top}
    if lengths == {right} and right == len(header) + 1:
        header.insert(0, "")  # R writes no name above its row names
    named = [k for k, name in enumerate(header) if name]
    left = min(named[0], *(int(at[0]) for at in body))
    numbers = lines.numbers[lines.span(top)][1:]
    if not np.isnan(numbers).any() and len(numbers) > 1 and not _may_be_names(numbers):
        raise ValueError("its first line holds data; add a header line that names the columns")
    return _Frame(top + 1, left, header[left : max(named[-1] + 1, right)])


def _may_be_names(numbers: Floats) -> bool:
    """Identifiers are whole and distinct, and wavelengths are in order."""
    if (numbers % 1 == 0).all():
        return len(np.unique(numbers)) > 0.9 * len(numbers)
    return len(numbers) >= 10 and abs(np.sign(np.diff(numbers)).sum()) == len(numbers) - 1


def _rows(lines: Lines, frame: _Frame, labels: list[int], missing: list[str], point: str) -> _Part:
    width, marks = len(frame.header), lines.marks
    lengths = np.diff(marks) - 1

    def blanks_from(starts: Positions) -> Positions:
        return np.searchsorted(lines.blanks, marks[1:]) - np.searchsorted(lines.blanks, starts)

    in_use = blanks_from(marks[:-1]) < lengths
    in_use[: frame.top] = False
    starts = marks[:-1] + 1 + frame.left
    excess = lengths - frame.left - width
    misfits = np.flatnonzero(in_use & ((excess < 0) | (blanks_from(starts + width) < excess)))
    if len(misfits):
        misfit = int(misfits[0]), int(lengths[misfits[0]]) - frame.left
        return _Part(np.empty(0), misfits, _NO_WORDS, {}, 0, misfit)
    used = np.flatnonzero(in_use)
    starts = starts[used]
    padded = lines.numbers if len(lines.numbers) >= width else np.empty(width)
    values = np.lib.stride_tricks.sliding_window_view(padded, width)[starts]

    others = lines.others[lines.others >= starts[0]] if len(starts) else starts
    rows = np.searchsorted(starts, others, side="right") - 1
    columns = others - starts[rows]
    inside = columns < width
    rows, columns = rows[inside], columns[inside]
    words = _NO_WORDS
    if len(rows):
        text = cells.unmarked(lines.text.gather(others[inside]))
        values[rows, columns], is_word = _second_look(text, missing, point)
        words = pl.DataFrame({"row": rows, "column": columns, "text": text}).filter(is_word)
    exact = {k: lines.text.gather(starts + k) for k in labels}
    return _Part(values, used, words, exact, len(lines), None)


def _second_look(text: pl.Series, missing: list[str], point: str) -> tuple[Floats, Bools]:
    """The values of cells that are not plain numbers, and which of them are words."""
    is_present = ~text.is_in(missing).to_numpy()
    tidied = text.str.to_lowercase().replace(_TRUTH).str.replace("−", "-", literal=True)
    numbers = cells.as_numbers(tidied, point)
    values = np.where(is_present, numbers.to_numpy(), np.nan)
    return values, is_present & numbers.is_null().to_numpy()


def _joined(parts: Iterable[_Part], header: list[str], line: int) -> Grid:
    # Grown in place, so that the numbers are never held twice.
    buffer, count = bytearray(), 0
    lines, words = [], [_NO_WORDS]
    pieces: dict[int, list[pl.Series]] = {}
    for part in parts:
        if part.misfit is not None:
            raise ValueError(
                f"line {line + part.misfit[0]} has {part.misfit[1]:,} cells, but the header has "
                f"{len(header):,}; complete or remove that line"
            )
        buffer += part.values.data
        lines.append(part.lines + line)
        if len(part.words):
            words.append(part.words.with_columns(pl.col("row") + count))
        for column, text in part.exact.items():
            pieces.setdefault(column, []).append(text)
        count, line = count + len(part.lines), line + part.n_lines
    values = np.frombuffer(buffer).reshape(count, len(header))
    exact = {column: cells.unmarked(pl.concat(text)).to_list() for column, text in pieces.items()}
    return Grid(header, values, np.concatenate(lines), pl.concat(words), exact)
