"""Joining the columns of further files to the samples of the first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._messages import InputError, Text
from pyscreen._types import Positions
from pyscreen.data.column import Column, as_column, listing
from pyscreen.data.table import Table
from pyscreen.data.text import lookalike_notes
from pyscreen.files.plink import as_phenotypes
from pyscreen.files.sample_rows import Identifiers, Unreadable, is_row_count

_REMEDY = Text(
    "name it with {id} and {annotation_id}, or pass {by_position} if the rows are in one order"
)
_RELATIVES = ("FID", "PAT", "MAT")  # which name others, unless the samples' own labels are theirs


def columns_of(table: Table) -> dict[str, Any]:
    """The columns and the annotations of `table`, by name."""
    source = table.features()
    columns: dict[str, Any] = {source.name(k): source.column(k) for k in range(source.n_columns)}
    repeated = [name for name, count in Counter(source.names or ()).items() if count > 1]
    columns |= {name: Unreadable(f"the annotations have {name!r} twice") for name in repeated}
    return columns | {name: v for name, v in table.annotations.items() if name not in columns}


def identifiers_of(table: Table) -> dict[str, list[str]]:
    """Each way in which `table` names its samples. Under "" is the best."""
    ways: dict[str, Any] = {
        k: v for k, v in table.annotations.items() if isinstance(v, Identifiers)
    }
    ways = ways if table.samples is None else {"": table.samples, **ways}
    return {k: ["" if x is None else str(x) for x in labels] for k, labels in ways.items()}


def joined_columns(
    table: Table, extra: Table, by_position: bool, keys: tuple[str | None, str | None]
) -> tuple[dict[str, Any], list[str]]:
    """The columns of `extra` on the rows of `table`, and notes. `keys` are the user's, if any."""
    if by_position:
        count, found = table.features().n_rows, extra.features().n_rows
        if found != count:
            raise ValueError(
                f"it has {found:,} samples and the data has {count:,}, so they cannot be paired "
                "by position; give both a header and a column of identifiers"
            )
        rows, notes = np.arange(count), ["The annotations were paired with the data by position."]
    else:
        rows, notes = _matching_rows(*_labels(identifiers_of(table), identifiers_of(extra), *keys))
    columns = columns_of(extra)
    classes = (column for column in columns.values() if isinstance(column, Column))
    notes += lookalike_notes(replace(column, is_text=True) for column in classes)
    if "IID" in identifiers_of(extra):
        columns, coded = as_phenotypes(columns)
        notes += coded
    return {
        name: value
        if isinstance(value, Unreadable)
        else as_column(value, name).with_rows(rows).without(rows < 0)
        for name, value in columns.items()
        if name not in identifiers_of(table) or not isinstance(value, Identifiers)
    }, notes


def merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """The columns of two files. One that both have must agree wherever both have a value."""
    columns = earlier | later
    for name in earlier.keys() & later.keys():
        first, second = earlier[name], later[name]
        if not (isinstance(first, Column) and isinstance(second, Column) and _agree(first, second)):
            columns[name] = Unreadable(f"two files of annotations differ in {name!r}; rename one")
        elif _gaps(first).sum() <= _gaps(second).sum():
            columns[name] = first
    return columns


def _gaps(column: Column) -> Any:
    return np.zeros(len(column), dtype=bool) if column.missing is None else column.missing


def _agree(first: Column, second: Column) -> bool:
    ours, theirs = (c.values if c.levels is None else c.text() for c in (first, second))
    return bool(((ours == theirs) | _gaps(first) | _gaps(second)).all())


def _labels(
    ours: dict[str, list[str]], theirs: dict[str, list[str]], our_key: str | None, key: str | None
) -> tuple[list[str], list[str]]:
    """The labels by which to join the data's samples and the rows of the annotations."""
    if not ours or not theirs:
        raise InputError(
            "{side} has no column of sample identifiers to match on; {remedy}",
            side="it" if ours else "the data",
            remedy=_REMEDY,
        )
    if our_key is None and key is None and ours.keys() & theirs.keys() >= {"FID", "IID"}:
        samples, ids = (
            [*map(" ".join, zip(x["FID"], x["IID"], strict=True))] for x in (ours, theirs)
        )
        if set(samples).isdisjoint(ids) and not set(ours["IID"]).isdisjoint(theirs["IID"]):
            raise InputError(
                "its families (FID) are not those of the data; to match on IID alone, set "
                "{annotation_id} to IID"
            )
        return samples, ids
    stated = our_key or key
    if stated in ours and stated in theirs and (our_key or stated) == (key or stated):
        return ours[stated], theirs[stated]
    if is_row_count(ours[""]) and is_row_count(theirs[""]) and len(ours) == 1:
        others = [x for name, x in theirs.items() if name and not is_row_count(x)]
        if not others and key is None:
            raise InputError(
                "both files only number their rows, which identifies no sample; {remedy}",
                remedy=_REMEDY,
            )
    choices = [theirs[""]] if key else [x for k, x in theirs.items() if k not in _RELATIVES]
    spare = [] if our_key else [x for x in ours.values() if len(set(x)) == len(x)]
    for samples in (ours[""], *spare):
        wanted = set(samples) - {""}
        ids = max(choices, key=lambda choice: len(wanted.intersection(choice)))
        if not wanted.isdisjoint(ids) and (samples is ours[""] or not is_row_count(samples)):
            return samples, ids
    return ours[""], theirs[""]


def _matching_rows(samples: Sequence[str], ids: Sequence[str]) -> tuple[Positions, list[str]]:
    """Each sample's place among `ids`, or -1."""
    wanted = set(samples) - {""}
    if wanted.isdisjoint(ids):
        raise InputError(
            "its samples ({theirs}) are not those of the data ({ours}); if another column "
            "identifies them, {remedy}",
            theirs=listing(ids, 3),
            ours=listing(samples, 3),
            remedy=_REMEDY,
        )
    if repeated := [name for name, count in Counter(ids).items() if count > 1 and name in wanted]:
        raise ValueError(f"it has more than one row for {listing(repeated)}; keep one for each")
    found = {name: row for row, name in enumerate(ids) if name in wanted}
    absent = [name for name in samples if name not in found]
    notes = [f"No annotations for {len(absent):,} samples: {listing(absent)}."] if absent else []
    return np.array([found.get(name, -1) for name in samples], dtype=np.intp), notes
