"""Formats whose cells or columns have types: Parquet, Arrow, ARFF and workbooks."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen.data.column import Categorical, as_column, listing
from pyscreen.data.sources.saved import as_saved
from pyscreen.data.table import Table
from pyscreen.files.feature_rows import features_in_rows
from pyscreen.files.grid import Grid
from pyscreen.files.matrices import damaged
from pyscreen.files.request import Request, library
from pyscreen.files.sample_rows import (
    is_named_identifier,
    is_text_identifier,
    require_id,
    with_identifiers,
)
from pyscreen.files.text import begin_grid


def parts_of(folder: Path) -> list[Path]:
    """The Parquet files within, with part 2 before part 10."""
    parts = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".parquet", ".pq", ".parq")
        and path.is_file()
        and not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    ]
    return sorted(parts, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(20), str(path)))


def read_parquet(request: Request) -> Table:
    from pyarrow import dataset, parquet

    path = request.path.absolute()
    with damaged("Parquet file"):
        if path.is_dir():
            parts = [part.as_posix() for part in parts_of(path)]
            source = dataset.dataset(parts, partitioning="hive", partition_base_dir=path.as_posix())
            table = source.to_table()
        else:
            with request.open(binary=True) as stream:
                table = parquet.ParquetFile(stream).read()
    return _from_arrow(table, request)


def read_feather(request: Request) -> Table:
    from pyarrow import feather

    with damaged("Arrow file"):
        table = feather.read_table(request.path)
    return _from_arrow(table, request)


def _from_arrow(table: Any, request: Request) -> Table:
    import pyarrow as pa
    from pyarrow import compute

    saved = as_saved(table)
    table = saved.frame.replace_schema_metadata()
    names = table.column_names
    require_id(request, [*names, *saved.index])
    index = {"": saved.samples} if saved.samples is not None and len(saved.index) != 1 else {}
    identifiers = {name: _text(labels) for name, labels in (index | saved.index).items()}
    if request.features_in_rows:
        return _transposed(table, identifiers, request)
    key = request.id or next(iter(identifiers), None)
    columns = {}
    for name, field, values in zip(names, table.schema, table.columns, strict=True):
        kind = field.type
        is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind) or "view" in str(kind)
        if name in request.exclude and pa.types.is_nested(kind):
            values = pa.nulls(len(table), pa.float32())
        elif pa.types.is_nested(kind):
            if request.annotates:
                continue
            raise InputError(
                "column {column!r} holds a {kind}, not one value a row; list it under {exclude}",
                column=name,
                kind=kind,
            )
        elif name in request.nominal or b"_PL_CATEGORICAL2" in (field.metadata or ()):
            text = values.cast(pa.string()).combine_chunks()  # Polars' levels have no order
            levels = text.drop_null().unique().sort()
            values = pa.DictionaryArray.from_arrays(compute.index_in(text, levels), levels)
        elif (is_text or request.suggests(name)) and _identifies(name, values, is_text, request):
            identifiers[name] = _text(values.to_pylist())
            continue
        columns[name] = values
    if len(set(names)) < len(names):
        raise ValueError("its columns' names repeat; rename them")
    return with_identifiers(Table(pa.table(columns), notes=saved.notes), identifiers, key)


def _identifies(name: str, values: Any, is_text: bool, request: Request) -> bool:
    if is_text and is_text_identifier(name, as_column(values, name), request):
        return True
    fractional = str(values.type) in ("double", "float", "halffloat")
    return is_named_identifier(name, _text(values.to_pylist()), fractional, request)


def _text(labels: Any) -> list[str]:
    return ["" if label is None else str(label) for label in labels]


def _transposed(table: Any, index: dict[str, list[str]], request: Request) -> Table:
    header, first = [*index, *table.column_names], len(index)
    values = np.empty((len(table), len(header)), order="F")
    exact = {k: np.array(labels, dtype=object) for k, labels in enumerate(index.values())}
    for k, source in enumerate(table.columns, first):
        if str(source.type).startswith(
            ("int", "uint", "float", "double", "half", "decimal", "bool")
        ):
            values[:, k] = as_column(source, header[k]).numbers()
        else:
            exact[k] = np.array(_text(source.to_pylist()), dtype=object)
    values[:, list(exact)] = np.nan
    words = {k: np.array([x or None for x in text], dtype=object) for k, text in exact.items()}
    return features_in_rows(Grid(header, values, np.arange(len(table)) + 1, words, exact), request)


def read_arff(request: Request) -> Table:
    from scipy.io import arff

    request.refuse_features_in_rows()
    with request.open() as stream, damaged("ARFF file of numbers, classes and dates"):
        rows, about = arff.loadarff(stream)
    columns: dict[str, Any] = {}
    for name in about.names():
        kind, levels = about[name]
        columns[name] = rows[name]
        if kind == "nominal":
            codes = {level.encode(): code for code, level in enumerate(levels)}
            columns[name] = Categorical([codes.get(x, -1) for x in rows[name]], levels)
    return Table(columns)


def workbook_grid(request: Request) -> tuple[Grid, list[str]]:
    calamine = library("python_calamine", "python-calamine")
    with request.open(binary=True) as stream, damaged("workbook"):
        book = calamine.CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names
        pages = {
            x: book.get_sheet_by_name(x, load_merged_cells=False)
            for x in names
            if request.sheet in (None, x)
        }
    if not pages:
        raise ValueError(f"it has no sheet {request.sheet!r}, only {listing(names)}")
    filled = [name for name, page in pages.items() if page.height]
    # Notes and titles on other sheets are small beside a table of many features.
    name = max(pages, key=lambda name: pages[name].height * pages[name].width)
    cells = pages[name].to_python(skip_empty_area=False) if filled else []
    mark = request.decimal or "."
    rows = [(k, [_spelled(cell, mark) for cell in row]) for k, row in enumerate(cells, 1)]
    builder = begin_grid(rows[request.skip :], request, ",")[0]
    notes = [f"Read the largest sheet, {name!r}, of {listing(filled)}."] if len(filled) > 1 else []
    return builder.finished(), notes


def _spelled(cell: Any, mark: str) -> str:
    """A typed cell as text that means the same. A date's is ISO 8601."""
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.0f}" if cell.is_integer() else repr(cell).replace(".", mark)
