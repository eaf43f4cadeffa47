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

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
    columns = [_cells(values) for values in table.values()]
    about = [json.dumps(v, ensure_ascii=False) if isinstance(v, dict) else v for v in run.values()]
    blank = [""] * len(about)
    writer = csv.writer(stream, dialect)
    writer.writerow(_cells([*table, *run]))
    rows = enumerate(zip(*columns, strict=True))
    writer.writerows([*row, *(blank if k else about)] for k, row in rows)


def _cells(values: Any) -> list[Any]:
    if hasattr(values, "tolist") and values.dtype.kind in "biuf":
        return values.tolist()
    # A leading apostrophe tells a spreadsheet that this is text, and no formula.
    return [f"'{v}" if isinstance(v, str) and v.startswith(_FORMULA_STARTS) else v for v in values]


def write_json(path: Path, record: Any, run: Mapping[str, Any]) -> None:
    """The whole result, which `from_json` reads back, with `run` among its settings."""
    described = replace(record, settings={**run, **record.settings})
    with replacing(path) as draft:
        draft.write_text(described.to_json() + "\n", encoding="utf-8")
