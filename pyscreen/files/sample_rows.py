"""What the columns of a table of samples are: features, classes, dates or identifiers."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from pyscreen._messages import InputError, Text
from pyscreen._types import Array, Floats
from pyscreen.data.column import Column, as_column, listing, no_such_column
from pyscreen.data.features import as_index
from pyscreen.data.table import Table
from pyscreen.data.text import is_identifier, lookalike_notes, stray_word
from pyscreen.files.grid import Grid
from pyscreen.files.notation import as_times, looks_like_dates
from pyscreen.files.request import Request

TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


class Identifiers(list[str | None]):
    """An annotation that names the samples, by which a second file can be joined."""

    def __init__(self, labels: Any) -> None:
        super().__init__(label or None for label in labels)


@dataclass(frozen=True)
class Unreadable:
    """Stands for a column that may never be needed, and fails when it is."""

    message: str

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise InputError("{message}", message=self.message)


def samples_in_rows(grid: Grid, request: Request, stated: Collection[str] = ()) -> Table:
    """The format has `stated` that some columns are identifiers."""
    grid, notes = _without_totals(grid)
    names, values = grid.header, grid.values
    require_id(request, names)
    labels, columns, blank = {}, {}, set()
    for k in sorted(grid.exact.keys() | grid.words.keys()):
        name, has_words = names[k], k in grid.words
        if not name and not has_words and np.isnan(values[:, k]).all():
            blank.add(k)
            continue
        text = grid.labels(k)
        if name in stated or is_named_identifier(name, text, has_fractions(values[:, k]), request):
            labels[k] = text
        elif has_words or name in request.nominal:
            column = as_column(grid.text(k), name)
            if is_text_identifier(name, column, request):
                labels[k] = text
            else:
                columns[k] = column
    kept = [k for k in range(len(names)) if k not in labels and k not in blank]
    table = encoded_table(
        values, names, kept, columns, request, lambda row, _: f"line {grid.lines[row]}"
    )
    identifiers = {names[k]: text for k, text in labels.items() if any(text)}
    return with_identifiers(replace(table, notes=[*notes, *table.notes]), identifiers, request.id)


def require_id(request: Request, names: Sequence[str]) -> None:
    if request.id is not None and request.id not in names:
        raise no_such_column("annotation_id" if request.annotates else "id", request.id, names)


def is_named_identifier(name: str, labels: list[str], fractional: bool, request: Request) -> bool:
    """Whether a column is what its name suggests. "patient" may be a flag, "index" a measure."""
    if name == request.id:
        return True
    if fractional or name in request.nominal or not request.suggests(name):
        return False
    return name.lower().endswith("id") or not any(labels) or len(set(labels)) > len(labels) / 2


def is_text_identifier(name: str, column: Column, request: Request) -> bool:
    """Whether a column of text identifies the rows, whatever its name."""
    if name in request.nominal or not is_identifier(column):
        return False
    return not (looks_like_dates(column) or as_times(column)) and stray_word(column) is None


def has_fractions(values: Array) -> bool:
    return bool((np.floor(values) < values).any())


def _without_totals(grid: Grid) -> tuple[Grid, list[str]]:
    """A spreadsheet's last lines often sum up the others, and would be huge outliers."""
    count, notes = len(grid.lines), list[str]()

    def label_of(row: int) -> str | None:
        found = (text for text in grid.words.values() if TOTAL.fullmatch(text[row] or ""))
        return next((text[row] for text in found if text[row] not in text[:row]), None)

    while count > 1 and (label := label_of(count - 1)):
        count -= 1
        notes.insert(0, f"Line {grid.lines[count]}, {label!r}, was not taken for a sample.")
    return grid.with_rows(slice(count)) if notes else grid, notes


def with_identifiers(table: Table, identifiers: dict[str, list[str]], key: str | None) -> Table:
    """`table` with the best of `identifiers` as its samples, and the named ones as annotations."""

    def merit(name: str) -> tuple[bool, bool, int]:
        return name == key, not is_row_count(identifiers[name]), len(set(identifiers[name]))

    samples = identifiers[max(identifiers, key=merit)] if identifiers else None
    named = {name: Identifiers(text) for name, text in identifiers.items() if name}
    notes = [*table.notes]
    if named:
        notes.append(f"Read as identifiers, not features: {listing(list(named))}.")
    return replace(table, samples=samples, annotations={**table.annotations, **named}, notes=notes)


def is_row_count(labels: Sequence[Any]) -> bool:
    """Whether the labels only number the rows, as R and pandas do by default."""
    first = str(labels[0]) if len(labels) else ""
    return first in ("0", "1") and all(str(x) == str(k) for k, x in enumerate(labels, int(first)))


def encoded_table(
    values: Floats,
    names: Sequence[str],
    kept: list[int],
    columns: dict[int, Column],
    request: Request,
    locate: Callable[[int, int], str],
) -> Table:
    """The `kept` columns of `values`, with those that hold text written in as codes or days."""
    aside: dict[str, Any] = {}
    classes, times, undated, gone = {}, {}, [], set()
    for k, column in columns.items():
        name = names[k]
        is_free = name not in request.nominal and column.levels is not None
        if is_free and (days := as_times(column)) is not None:
            values[:, k], times[k] = days.numbers(), str(days.unit)
        elif is_free and looks_like_dates(column):
            aside[name] = replace(column, is_text=False)
            undated.append(name)
            gone.add(k)
        elif is_free and name not in request.exclude and (row := stray_word(column)) is not None:
            message = Text(
                "{where}: {column!r} holds numbers, but {value!r} is not a plain one; correct it, "
                "or list it under {missing} or the column under {nominal}",
                where=locate(row, k),
                column=name,
                value=column.text()[row],
            )
            if not request.annotates:
                raise InputError("{message}", message=message)
            aside[name] = Unreadable(Text("among the annotations, {message}", message=message))
            gone.add(k)
        elif column.levels is not None:
            values[:, k], classes[k] = column.numbers(), column.levels
    positions = np.array([k for k in kept if k not in gone], dtype=np.intp)
    note = f"Not scored, as their dates are not all written as 2024-12-31: {listing(undated)}."
    return Table(
        values[:, as_index(positions) if len(positions) else positions],
        [names[k] or f"x{position}" for position, k in enumerate(positions.tolist())],
        classes={int(np.searchsorted(positions, k)): levels for k, levels in classes.items()},
        times={int(np.searchsorted(positions, k)): unit for k, unit in times.items()},
        annotations=aside,
        notes=[*([note] if undated else []), *lookalike_notes(columns[k] for k in classes)],
    )
