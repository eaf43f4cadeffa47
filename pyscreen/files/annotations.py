"""Joining the columns of a second file to the samples of the first."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._types import Positions
from pyscreen.data.column import Column, as_column, listing
from pyscreen.data.sources import as_features
from pyscreen.data.table import Table
from pyscreen.files.sheet import Unreadable, is_row_count


def annotated(table: Table, extra: Table, by_position: bool, key: str | None) -> Table:
    """`table`, with the columns of `extra` as annotations. `key` names the one to match on."""
    source = as_features(extra)
    if by_position:
        count = len(table.samples) if table.samples is not None else as_features(table).n_rows
        if source.n_rows != count:
            raise ValueError(
                f"it has {source.n_rows:,} samples and the data has {count:,}, so they cannot be "
                "paired by position; give both a column of identifiers"
            )
        rows, notes = np.arange(count), ["The annotations were paired with the data by position."]
    else:
        rows, notes = _matching_rows(table, extra, key)
    columns: dict[str, Any] = {source.name(k): source.column(k) for k in range(source.n_columns)}
    if len(columns) < source.n_columns:
        repeated = [name for name, count in Counter(source.names).items() if count > 1]
        columns |= {name: Unreadable(f"the annotations have {name!r} twice") for name in repeated}
    columns |= {name: value for name, value in extra.annotations.items() if name not in columns}
    joined = {
        name: value if isinstance(value, Unreadable) else _on_rows(as_column(value, name), rows)
        for name, value in columns.items()
    }
    return replace(table, annotations={**table.annotations, **joined}, notes=[*table.notes, *notes])


def _matching_rows(table: Table, extra: Table, key: str | None) -> tuple[Positions, list[str]]:
    """Each sample's row of `extra`, or -1."""
    remedy = "name it with id and annotation_id, or pass by_position if the rows are in one order"
    if table.samples is None or extra.samples is None:
        side = "the data" if table.samples is None else "it"
        raise ValueError(f"{side} has no column of sample identifiers to match on; {remedy}")
    samples = list(map(str, table.samples))
    choices = [list(map(str, extra.samples))]
    if key is None:
        choices += [ids for ids in extra.annotations.values() if isinstance(ids, list)]
    wanted = set(samples) - {""}
    ids = max(choices, key=lambda choice: len(wanted.intersection(choice)))
    if (
        is_row_count(samples)
        and is_row_count(ids)
        and not any(
            isinstance(named, list) and named == samples for named in table.annotations.values()
        )
    ):
        raise ValueError(f"both files only number their rows, which identifies no sample; {remedy}")
    if not wanted.intersection(ids):
        raise ValueError(
            f"its samples ({listing(ids, 3)}) are not those of the data ({listing(samples, 3)}); "
            f"if another column identifies them, {remedy}"
        )
    if repeated := [name for name, count in Counter(ids).items() if count > 1 and name in wanted]:
        raise ValueError(f"it has more than one row for {listing(repeated)}; keep one for each")
    found = {name: row for row, name in enumerate(ids) if name in wanted}
    absent = [name for name in samples if name not in found]
    notes = [f"No annotations for {len(absent):,} samples: {listing(absent)}."] if absent else []
    return np.array([found.get(name, -1) for name in samples], dtype=np.intp), notes


def _on_rows(column: Column, rows: Positions) -> Column:
    column = replace(column.with_rows(rows), samples=None)
    missing = rows < 0 if column.missing is None else column.missing | (rows < 0)
    return replace(column, missing=missing if missing.any() else None)
