"""What the columns of a file are: features, classes, or the identifiers of the samples."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import polars as pl

from pyscreen._types import Array
from pyscreen.data.column import Column, as_column, listing, no_such_column
from pyscreen.data.features import as_index
from pyscreen.data.table import Table
from pyscreen.data.text import is_identifier, stray_word
from pyscreen.files.grid import Grid

_IDENTIFIER = re.compile(
    r"(?i:|#|no\.?|index|row[ _.]?(names?|number)?|#?[fi]?id|.*[ _.-]id|id[ _.-].*"
    r"|(sample|subject|patient|participant|specimen)s?[ _.-]?(id|name|no\.?|number)?"
    r"|unnamed: 0|__index_level_0__)|.*[a-z]I[dD]"
)
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns."""

    id: str | None = None
    nominal: Collection[str] = ()
    hint: str | None = None  # the other file's id
    lenient: bool = False  # an unreadable column is an error only once it is used

    def suggests(self, name: str) -> bool:
        """Whether a column is named like an identifier."""
        return name in (self.id, self.hint) or _IDENTIFIER.fullmatch(name) is not None

    def confirms(self, name: str, labels: list[str], has_fractions: bool) -> bool:
        """Whether it is one. "patient" may also be a flag, and "index" a measure."""
        if name == self.id:
            return True
        if has_fractions or name in self.nominal or not self.suggests(name):
            return False
        return name.lower().endswith("id") or not any(labels) or len(set(labels)) > len(labels) / 2

    def detects(self, name: str, column: Column) -> bool:
        """Whether a column of text identifies the rows, whatever its name."""
        return name not in self.nominal and is_identifier(column) and stray_word(column) is None

    def require(self, names: Sequence[str]) -> None:
        if self.id is not None and self.id not in names:
            raise no_such_column("id", self.id, names)


@dataclass(frozen=True)
class Unreadable:
    """Stands for a column that may never be needed, and fails when it is."""

    message: str

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise ValueError(self.message)


def samples_in_rows(grid: Grid, roles: Roles) -> Table:
    grid, notes = _without_totals(grid)
    names, values = grid.header, grid.values
    roles.require(names)
    labels = {
        k: text
        for k, text in grid.exact.items()
        if roles.confirms(names[k], text, _has_fractions(values[:, k]))
    }
    columns = {}
    for k, column in _text_columns(values, grid.words, names, roles.nominal, labels):
        if roles.detects(names[k], column):
            labels[k] = grid.exact.get(k) or _text_of(column)
        else:
            columns[k] = column
    kept = [k for k in range(len(names)) if k not in labels]
    annotations = {names[k]: text for k, text in sorted(labels.items()) if any(text)}
    table = _coded(values, names, kept, columns, roles, lambda row, _: f"line {grid.lines[row]}")
    return _labelled(replace(table, notes=notes), annotations, roles.id)


def _without_totals(grid: Grid) -> tuple[Grid, list[str]]:
    """A spreadsheet's last line often sums up the others, and would be a huge outlier."""
    firsts, last = grid.exact[0], len(grid.lines) - 1
    if not last or not _TOTAL.fullmatch(firsts[last]) or firsts.count(firsts[last]) > 1:
        return grid, []
    shorter = Grid(
        grid.header,
        grid.values[:last],
        grid.lines[:last],
        grid.words.filter(pl.col("row") < last),
        {column: text[:last] for column, text in grid.exact.items()},
    )
    return shorter, [f"Line {grid.lines[last]}, {firsts[last]!r}, was not taken for a sample."]


def features_in_rows(grid: Grid, roles: Roles) -> Table:
    header, words = grid.header, grid.words
    roles.require(header)
    key = 0 if roles.id is None else header.index(roles.id)
    names = grid.exact[key]
    # Columns of mostly words, such as descriptions, are about the features and are no samples.
    wordy = np.bincount(words["column"].to_numpy(), minlength=len(header))
    is_sample = np.array([bool(name) for name in header])
    for k in np.flatnonzero(wordy):
        is_sample[k] &= wordy[k] <= np.count_nonzero(~np.isnan(grid.values[:, k]))
    is_sample[key] = False
    samples = np.flatnonzero(is_sample)
    if not len(samples):
        raise ValueError("no column holds numbers; are the features really in its rows?")
    values = grid.values[:, as_index(samples)].T
    words = words.filter(is_sample[words["column"].to_numpy()])
    rows = np.searchsorted(samples, words["column"].to_numpy())
    words = pl.DataFrame({"row": rows, "column": words["row"], "text": words["text"]})
    columns = dict(_text_columns(values, words, names, roles.nominal, ()))
    ids = [header[k] for k in samples.tolist()]

    def place(row: int, feature: int) -> str:
        return f"line {grid.lines[feature]}, under {ids[row]!r}"

    table = _coded(values, names, list(range(len(names))), columns, roles, place)
    return _labelled(table, {"": ids}, None)


def from_frame(frame: pl.DataFrame, roles: Roles) -> Table:
    """For formats whose columns have types."""
    names = frame.columns
    roles.require(names)
    annotations = {}
    for name, dtype in zip(names, frame.dtypes, strict=True):
        if roles.suggests(name) or dtype == pl.String:
            text = frame[name].cast(pl.String).fill_null("").to_list()
            confirmed = roles.confirms(name, text, dtype.is_float())
            if confirmed or roles.detects(name, as_column(frame[name], name)):
                annotations[name] = text
    nominal = [name for name in roles.nominal if name in names]
    frame = frame.drop(annotations).with_columns(
        frame[name].cast(pl.String).cast(pl.Categorical) for name in nominal
    )
    return _labelled(Table(frame), annotations, roles.id)


def _labelled(table: Table, identifiers: dict[str, list[str]], key: str | None) -> Table:
    """`table` with the best of `identifiers` as its samples, and the named ones as annotations."""

    def merit(name: str) -> tuple[bool, bool, int]:
        return name == key, not is_row_count(identifiers[name]), len(set(identifiers[name]))

    samples = identifiers[max(identifiers, key=merit)] if identifiers else None
    named = {name: [cell or None for cell in text] for name, text in identifiers.items() if name}
    notes = [*table.notes]
    if named:
        notes.append(f"Read as identifiers, not features: {listing(list(named))}.")
    return replace(table, samples=samples, annotations={**table.annotations, **named}, notes=notes)


def is_row_count(labels: Sequence[Any]) -> bool:
    """Whether the labels only number the rows, as R and pandas do by default."""
    first = str(labels[0])
    return first in ("0", "1") and all(str(x) == str(k) for k, x in enumerate(labels, int(first)))


def _has_fractions(values: Array) -> bool:
    return bool((np.floor(values) < values).any())


def _text_columns(
    values: Array,
    words: pl.DataFrame,
    names: Sequence[str],
    nominal: Collection[str],
    skipped: Collection[int],
) -> Iterator[tuple[int, Column]]:
    """The columns that hold words or are said to be nominal, with their numbers as text too."""
    groups = {int(k): part for (k,), part in words.partition_by("column", as_dict=True).items()}
    stated = {k for k, name in enumerate(names) if name in nominal} if nominal else set()
    for k in sorted((groups.keys() | stated) - set(skipped)):
        text = np.full(len(values), None, dtype=object)
        numeric = np.flatnonzero(~np.isnan(values[:, k]))
        text[numeric] = [f"{number:.15g}" for number in values[numeric, k].tolist()]
        if k in groups:
            text[groups[k]["row"].to_numpy()] = groups[k]["text"].to_list()
        yield k, as_column(text, names[k])


def _text_of(column: Column) -> list[str]:
    text = np.array(column.levels)[column.values]
    return (text if column.missing is None else np.where(column.missing, "", text)).tolist()


def _coded(
    values: Array,
    names: Sequence[str],
    kept: list[int],
    columns: dict[int, Column],
    roles: Roles,
    place: Callable[[int, int], str],
) -> Table:
    """The `kept` columns, with codes written into those that hold classes."""
    unreadable, classes = {}, {}
    for k, column in columns.items():
        if names[k] not in roles.nominal and (row := stray_word(column)) is not None:
            message = (
                f"{place(row, k)}: {names[k]!r} holds numbers, but {_text_of(column)[row]!r} is "
                "not a plain one; correct it, or list it under missing or the column under nominal"
            )
            if not roles.lenient:
                raise ValueError(message)
            unreadable[names[k]] = Unreadable(f"among the annotations, {message}")
            kept.remove(k)
        elif column.levels is not None:
            values[:, k], classes[k] = column.numbers(), column.levels
    positions = np.array(kept, dtype=np.intp)
    return Table(
        values[:, as_index(positions) if kept else positions],
        [names[k] or f"x{position}" for position, k in enumerate(kept)],
        classes={int(np.searchsorted(positions, k)): levels for k, levels in classes.items()},
        annotations=unreadable,
    )
