"""Formats of expression studies that say where their samples are: GCT, CLS and those of GEO."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from io import StringIO
from itertools import chain, islice, takewhile
from typing import IO, Any

import numpy as np

from pyscreen.data.column import Categorical, listing
from pyscreen.data.table import Table
from pyscreen.files.annotations import columns_of
from pyscreen.files.feature_rows import features_in_rows
from pyscreen.files.grid import GridBuilder
from pyscreen.files.header import Row
from pyscreen.files.notation import MISSING, Notation, tidied
from pyscreen.files.request import Request
from pyscreen.files.sample_rows import Identifiers, samples_in_rows
from pyscreen.files.text import read_text

GCT_START = re.compile(r"#1\.[23]\s*$")
GEO_START = re.compile(r"!Series_|!Sample_|\^[A-Z]+ = ")


def _cells(line: str) -> Row:
    return list(map(tidied, next(csv.reader([line.rstrip("\n")], delimiter="\t"), [])))


def _table(
    stream: IO[str], request: Request, header: Row, line: int, samples: Iterable[int]
) -> tuple[Table, int]:
    """The features in the lines below `header`, and how many lines they took."""
    request = replace(request, features_in_rows=True, separator="\t")
    grid = read_text(stream, request, header, line)
    request = replace(request, id=request.id or (header[0] if header[0] else None))
    return features_in_rows(grid, request, list(samples)), len(grid.lines)


def _with_fields(table: Table, fields: dict[str, Sequence[str]], request: Request) -> Table:
    """`table`, annotated with what the file says of each sample."""
    if not fields:
        return table
    request = replace(request, id=None, features_in_rows=False, annotates=True)
    notation = Notation({*MISSING, "na", "-666", *request.missing})  # GCT 1.3 writes these two
    header = ["\0", *fields]
    rows = [["0.5", *row] for row in zip(*fields.values(), strict=True)]  # lest one be blank
    builder = GridBuilder(header, rows, request, notation)
    builder.add_rows(enumerate(rows, 1))
    columns = columns_of(samples_in_rows(builder.finished(), request))
    named = {name: columns[name] for name in fields if name in columns}
    return replace(table, annotations={**table.annotations, **named})


def read_gct(stream: IO[str], request: Request) -> Table:
    """After the version: the counts of features and samples, and in 1.3 of their fields."""
    counts = stream.readline().split()
    if len(counts) not in (2, 4) or not all(map(str.isdigit, counts)):
        raise ValueError("its second line must count the features and the samples")
    n_features, n_samples, n_about, n_fields = [*map(int, counts), 1, 0][:4]
    header, first = _cells(stream.readline()), 1 + n_about
    while header and not header[-1]:
        header.pop()
    fields = [_cells(line) for line in islice(iter(stream.readline, ""), n_fields)]
    if len(header) != first + n_samples or any(len(row) < len(header) for row in fields):
        raise ValueError(
            f"it announces {n_samples:,} samples, but holds {len(header) - first:,}, or lines "
            "about them that are shorter; correct its second line"
        )
    table, count = _table(stream, request, header, 3 + n_fields, range(first, len(header)))
    if count != n_features:
        raise ValueError(
            f"it announces {n_features:,} features, but holds {count:,}; if it is whole, correct "
            "its second line"
        )
    return _with_fields(table, {row[0]: row[first : len(header)] for row in fields}, request)


def read_cls(request: Request) -> Table:
    """GenePattern's class file: the counts, the classes' names, and a label for each sample."""
    with request.open() as stream:
        lines = [line.split() for line in stream if line.strip()]
    if lines and lines[0][0].lower() == "#numeric":
        profiles = [part.split("\n", 1) for part in "\n".join(map(" ".join, lines[1:])).split("#")]
        notation = Notation({*MISSING, *request.missing})
        columns = {p[0].strip(): notation.read_all(p[-1].split()) for p in profiles[1:]}
        if not columns or any(words is not None for _, words in columns.values()):
            raise ValueError("after #numeric it needs a line of # and a name, and one of numbers")
        return Table({name: values for name, (values, _) in columns.items()})
    if len(lines) < 3 or not lines[1][0].startswith("#") or not lines[0][0].isdigit():
        raise ValueError("a .cls file needs three lines: counts, # and the classes, and the labels")
    names = " ".join(lines[1])[1:].split()
    labels = [label for line in lines[2:] for label in line]
    if len(labels) != int(lines[0][0]):
        raise ValueError(f"it announces {lines[0][0]} samples, but holds {len(labels)} labels")
    if not set(labels) <= set(names):
        numbered = [str(code) for code in range(len(names))]
        symbols = numbered if set(labels) <= set(numbered) else list(dict.fromkeys(labels))
        if len(symbols) != len(names):
            raise ValueError(f"it names {len(names)} classes, but uses {listing(symbols)}")
        labels = [names[symbols.index(label)] for label in labels]
    return Table({"class": Categorical([names.index(label) for label in labels], names)})


def read_geo(first: str, stream: IO[str], request: Request) -> Table:
    """A series matrix, or SOFT: a data set with one table, or a family with one for each sample."""
    facts: dict[Any, dict[str, str]] = {}  # by sample, or by column in a series matrix
    series: dict[str, dict[str, str]] = {}
    subset: dict[str, str] = {}
    sample, table = "", None
    for number, line in enumerate(chain([first], iter(stream.readline, "")), 1):
        key, value = map(str.strip, re.split(r" = |\t|$", line.rstrip("\n"), maxsplit=1))
        key = key.lower()
        if key in ("!series_matrix_table_begin", "!dataset_table_begin"):
            header = _cells(stream.readline())
            own = [k for k, name in enumerate(header) if re.fullmatch(r"GSM\d+", name)]
            samples = own if own and "dataset" in key else range(1, len(header))
            table = _table(stream, request, header, number + 1, samples)[0]
        elif key == "^sample":
            sample = value
        elif key == "!sample_table_begin":
            lines = takewhile(lambda x: not x.startswith("!"), iter(stream.readline, ""))
            names, *rows = csv.reader(lines, delimiter="\t")
            at = names.index("VALUE")
            series[sample] = {row[0]: row[at] if at < len(row) else "" for row in rows if row}
        elif key.startswith("!sample_"):
            cells = {sample: value} if sample else dict(enumerate(_cells(line)[1:]))
            for owner, cell in cells.items():
                _note_fact(facts.setdefault(owner, {}), key.removeprefix("!sample_"), cell)
        elif key == "^subset":
            subset = {}
        elif key.startswith("!subset_"):
            subset[key.removeprefix("!subset_")] = value
            if subset.keys() >= {"type", "description", "sample_id"}:
                for owner in subset["sample_id"].split(","):
                    facts.setdefault(owner, {})[subset["type"]] = subset["description"]
    table = _from_series(series, request) if table is None else table
    found = [facts.get(name, facts.get(k, {})) for k, name in enumerate(table.samples or ())]
    keys = dict.fromkeys(key for each in found for key in each)
    table = _with_fields(
        table, {key: [each.get(key, "") for each in found] for key in keys}, request
    )
    ids = {"geo_accession": Identifiers(table.samples)}
    return replace(table, annotations={**table.annotations, **ids})


def _note_fact(facts: dict[str, str], key: str, text: str) -> None:
    """A characteristic is written as "tissue: liver", and its line may differ between samples."""
    name, colon, value = text.partition(":")
    if key.startswith("characteristics") and colon:
        facts[name.strip() + ("_ch2" if key.endswith("ch2") else "")] = value.strip()
    elif key == "title" or key.startswith(("characteristics", "source_name", "organism")):
        facts.setdefault(key, text)


def _from_series(series: dict[str, dict[str, str]], request: Request) -> Table:
    probes = dict.fromkeys(probe for values in series.values() for probe in values)
    if not probes:
        raise ValueError(
            "it holds no table of values; those are in the series' supplementary files"
        )
    text = "\n".join("\t".join([p, *(each.get(p, "") for each in series.values())]) for p in probes)
    return _table(StringIO(text), request, ["ID_REF", *series], 0, np.arange(len(series)) + 1)[0]
