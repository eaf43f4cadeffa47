"""Writing results: whole or not at all, and never over an input."""

import csv
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyscreen import _forks

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_BULK_ROWS = 1 << 15  # so many are written in the time that Polars takes to import


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, what could not or must not be written."""
    taken = list(inputs)
    for output in outputs:
        for other in taken:
            linked = output.exists() and other.exists() and output.samefile(other)
            if linked or output.resolve() == other.resolve():
                raise ValueError(f"writing {output} would overwrite {other}; choose another name")
        if output.is_dir() or not output.resolve().parent.is_dir():
            raise ValueError(f"cannot write {output}; name a file in a folder that exists")
        taken.append(output)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is complete."""
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device, which must stay one
        return
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield draft
        if path.exists():
            draft.chmod(path.stat().st_mode)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_table(path: Path, table: Mapping[str, Any], run: Mapping[str, Any]) -> None:
    """CSV, or TSV by the suffix. The entries of `run` are last columns, filled in the first row.

    Comment lines would hold them too, but no CSV reader skips those unasked.
    """
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, "excel-tab" if path.suffix.lower() == ".tsv" else "excel", table, run)


def write_rows(stream: Any, dialect: Any, table: Mapping[str, Any], run: Mapping[str, Any]) -> None:
    about = [json.dumps(v, ensure_ascii=False) if isinstance(v, dict) else v for v in run.values()]
    blank = [""] * len(about)
    writer = csv.writer(stream, dialect)
    writer.writerow(_cells([*table, *run]))
    count = max(map(len, table.values()), default=0)
    singly = count if count <= _BULK_ROWS or _forks.polars_is_stranded else 1
    rows = enumerate(zip(*(_cells(values[:singly]) for values in table.values()), strict=True))
    writer.writerows([*row, *(blank if k else about)] for k, row in rows)
    for start in range(singly, count, _BULK_ROWS):
        columns = [values[start : start + _BULK_ROWS] for values in table.values()]
        stream.write(_in_bulk(columns, len(about), writer.dialect))


def _in_bulk(columns: list[Any], blanks: int, dialect: Any) -> str:
    """These rows as text. Polars spells a float ten times as fast as Python, and as exactly."""
    import polars as pl

    def series(values: Any) -> pl.Series:
        if _holds(values, "iuf"):
            return pl.Series(values.astype(float) if _holds(values, "f") else values)
        cells = [None if cell is None else str(cell) or None for cell in _cells(values)]
        return pl.Series(cells, dtype=pl.String)

    filled = list(map(series, columns))
    filled += [pl.repeat(None, len(filled[0]), dtype=pl.String, eager=True)] * blanks
    return pl.DataFrame({str(k): column for k, column in enumerate(filled)}).write_csv(
        include_header=False, separator=dialect.delimiter, line_terminator=dialect.lineterminator
    )


def _holds(values: Any, kinds: str) -> bool:
    return hasattr(values, "tolist") and values.dtype.kind in kinds


def _cells(values: Any) -> list[Any]:
    if _holds(values, "biuf"):
        return values.tolist()
    # A leading apostrophe tells a spreadsheet that this is text, and no formula.
    return [f"'{v}" if isinstance(v, str) and v.startswith(_FORMULA_STARTS) else v for v in values]


def write_json(path: Path, record: Any, run: Mapping[str, Any]) -> None:
    """The whole result, which `from_json` reads back, with `run` among its settings."""
    described = replace(record, settings={**run, **record.settings})
    with replacing(path) as draft:
        draft.write_text(described.to_json() + "\n", encoding="utf-8")
