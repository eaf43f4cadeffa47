"""Delimited text as one long run of cells.

A CSV library pays for every column, which is slow when there are 50,000. So Polars is told that
the separator ends a line and sees a single column, in which a mark stands for each real line break.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
import polars as pl

from pyscreen._types import Floats, Positions

_CHUNK_BYTES = 8 << 20
_MARK, _UNUSED = "\x1e", "\x1f"  # ASCII's own record and unit separators
_QUOTED = re.compile(rb'"[^"]*"')
_SEPARATORS = (b"\t", b";", b",", b"|", b" ")  # the rarer in other roles, the earlier
HEAD_LINES = 60  # in which the header and the format are looked for


@dataclass(frozen=True)
class Lines:
    text: pl.Series  # every cell, with a mark before each line and after the last
    numbers: Floats  # the same cells, NaN where they are not numbers
    others: Positions  # the cells that are not numbers, blank or marks
    blanks: Positions
    marks: Positions

    def __len__(self) -> int:
        return len(self.marks) - 1

    def span(self, index: int) -> slice:
        return slice(int(self.marks[index]) + 1, int(self.marks[index + 1]))

    def line(self, index: int) -> pl.Series:
        return unmarked(self.text[self.span(index)])


def unmarked(cells: pl.Series) -> pl.Series:
    """The cells as text for people: no padding, no nulls, and a space for a quoted line break."""
    text = cells.fill_null("").str.replace_all(f".{_MARK}.", " ")
    return text.str.strip_chars().str.normalize("NFC")


def read_head(stream: IO[bytes]) -> bytes:
    """The first whole lines: enough to see the header and some data."""
    head = stream.read(_CHUNK_BYTES // 32)
    head += b"".join(stream.readline() for _ in range(12))
    return head.removeprefix(b"\xef\xbb\xbf")


def find_separator(head: bytes) -> bytes:
    """The separator that splits the most lines into the same number of cells."""
    lines = [line for line in _QUOTED.sub(b"", head).splitlines()[:HEAD_LINES] if line.strip()]

    def agreement(separator: bytes) -> int:
        counts = Counter(line.count(separator) for line in lines)
        # R leaves the header one cell short.
        votes = (
            times + (count > 1 and count - 1 in counts) for count, times in counts.items() if count
        )
        return max(votes, default=0)

    best = max(_SEPARATORS[:-1], key=agreement)
    return b" " if agreement(b" ") > 2 * agreement(best) else best


def chunks(head: bytes, stream: IO[bytes], separator: bytes) -> Iterator[bytes]:
    """Whole lines, a few megabytes at a time, never cut within quotes."""
    chunk = head
    while chunk:
        if _has_quotes(chunk, separator):
            lines, is_open = [chunk], chunk.count(b'"') % 2
            while is_open and (line := stream.readline()):
                lines.append(line)
                is_open ^= line.count(b'"') % 2
            chunk = b"".join(lines)
        yield chunk
        chunk = stream.read(_CHUNK_BYTES) + stream.readline()


def _has_quotes(chunk: bytes, separator: bytes) -> bool:
    """Whether any cell opens with a quote. Elsewhere it is a letter, as in 5" disk."""
    return b'"' in chunk and (
        chunk.startswith(b'"') or separator + b'"' in chunk or b'\n"' in chunk
    )


def parse(chunk: bytes, separator: bytes, decimal: str = ".") -> Lines:
    if b"\r" in chunk:
        chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if separator == b" " and b'"' not in chunk:  # aligned columns
        chunk = b"\n".join(b" ".join(line.split()) for line in chunk.splitlines())
    mark = _MARK.encode() + separator
    source = b"".join(
        (
            mark,
            chunk.replace(b"\n", separator + mark),
            b"" if chunk[-1:] == b"\n" else separator + mark,
        )
    )
    try:
        text = pl.read_csv(
            source,
            has_header=False,
            schema={"cell": pl.String},
            separator=_UNUSED,
            eol_char=separator.decode(),
            quote_char='"' if _has_quotes(chunk, separator) else None,
        ).to_series()
    except pl.exceptions.PolarsError as error:
        chunk.decode()  # the likelier cause
        raise ValueError(
            'it is not delimited text, or a quote is left open; within quotes, write " as ""'
        ) from error
    numbers = as_numbers(text, decimal)
    rest = numbers.is_null().arg_true().to_numpy().astype(np.intp)
    words = text.gather(rest)
    is_mark = words.eq_missing(_MARK).to_numpy()
    is_blank = ~is_mark
    if is_blank.any():
        is_blank &= (words.fill_null("").str.strip_chars() == "").to_numpy()
    return Lines(
        text, numbers.to_numpy(), rest[~is_mark & ~is_blank], rest[is_blank], rest[is_mark]
    )


def as_numbers(text: pl.Series, decimal: str) -> pl.Series:
    if decimal == ",":
        # Swapped, so that a point, which may group thousands, is not taken for a decimal one.
        text = text.str.replace_many([",", "."], [".", ","])
    return text.cast(pl.Float64, strict=False)


def find_decimal(lines: Lines, separator: bytes) -> str:
    """Whether these lines, parsed with decimal points, were written with decimal commas."""
    words = unmarked(lines.text.gather(lines.others))
    commas = words.filter(words.str.contains(r"^[-+−]?\d*,\d+([eE][-+]?\d+)?$"))
    if len(commas) <= np.count_nonzero(np.floor(lines.numbers) < lines.numbers):
        return "."
    if separator != b";" and commas.str.contains(r"^[-+−]?[1-9]\d{0,2},\d{3}$").all():
        raise ValueError(
            f'the comma in {commas[0]!r} may mark decimals or thousands; pass decimal="," for the '
            "first, or save the numbers without grouping"
        )
    return ","
