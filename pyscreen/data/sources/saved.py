"""A pandas frame that went through Arrow or Parquet, with its index and categories put back.

Arrow keeps what it cannot hold in its types as JSON, under the schema's key "pandas".
"""

import sys
from dataclasses import dataclass, field
from typing import Any

from pyscreen.data.column import library_of, listing

_UNNAMED_INDEX = ("__index_level_", "__null_dask_index__")


@dataclass(frozen=True)
class Saved:
    frame: Any  # without the index
    samples: Any = None
    index: dict[str, Any] = field(default_factory=dict)  # its named levels
    notes: tuple[str, ...] = ()


def as_saved(frame: Any) -> Saved:
    if library_of(frame) == "polars":  # which drops the metadata, but keeps the index's column
        last = frame.to_series(frame.width - 1) if frame.width else None
        if last is None or not last.name.startswith(_UNNAMED_INDEX):
            return Saved(frame)
        rest = frame.clone()
        return Saved(rest, rest.drop_in_place(last.name).to_list())
    metadata = frame.schema.pandas_metadata
    if not metadata:
        return Saved(frame)
    stored = [name for name in metadata["index_columns"] if name in frame.column_names]
    levels = {name: frame[name].to_pylist() for name in stored}
    frame, unsure = frame.drop_columns(stored), []
    for entry in metadata["columns"]:
        is_period = str(entry["numpy_type"]).startswith("period[")
        if entry["pandas_type"] != "categorical" and not is_period:
            continue
        position = frame.schema.get_field_index(entry["field_name"])
        if position < 0 or hasattr(frame.field(position).type, "ordered"):
            continue
        ordered = not is_period and entry["metadata"]["ordered"]
        column = frame.column(position)
        column = _periods(column, entry["numpy_type"]) if is_period else _classes(column, ordered)
        frame = frame.set_column(position, entry["field_name"], column)
        unsure += [entry["field_name"]] if ordered else []
    note = f"Parquet keeps no order for numbered categories; taken as rising: {listing(unsure)}."
    return Saved(
        frame,
        _samples(list(levels.values()), metadata["index_columns"], len(frame)),
        {name: labels for name, labels in levels.items() if not name.startswith(_UNNAMED_INDEX)},
        (note,) if unsure else (),
    )


def _samples(levels: list[list[Any]], stated: list[Any], count: int) -> Any:
    if levels:
        return levels[0] if len(levels) == 1 else list(zip(*levels, strict=True))
    ranges = [range(e["start"], e["stop"], e["step"]) for e in stated if isinstance(e, dict)]
    # A slice of the table keeps the whole one's metadata.
    return ranges[0] if ranges and len(ranges[0]) == count and ranges[0] != range(count) else None


def _classes(column: Any, ordered: bool) -> Any:
    """Parquet stores categories that are not strings as plain values."""
    from pyarrow import compute

    levels = column.drop_null().unique().sort()
    codes = compute.index_in(column, levels).combine_chunks()
    return sys.modules["pyarrow"].DictionaryArray.from_arrays(codes, levels, ordered=ordered)


def _periods(column: Any, dtype: str) -> Any:
    import pandas

    periods = pandas.api.types.pandas_dtype(dtype).__from_arrow__(column)
    return sys.modules["pyarrow"].array(periods.to_timestamp())
