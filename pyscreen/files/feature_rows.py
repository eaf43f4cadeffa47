"""A table with a line for each feature: which columns are samples, and which describe features."""

import re
from dataclasses import replace

import numpy as np

from pyscreen._types import Array
from pyscreen.data.column import as_column, listing
from pyscreen.data.features import as_index
from pyscreen.data.table import Table
from pyscreen.files.grid import Grid, spelled
from pyscreen.files.header import names_features
from pyscreen.files.request import Request
from pyscreen.files.sample_rows import TOTAL, encoded_table, has_fractions, is_row_count, require_id

# Reads that HTSeq and STAR gave to no gene.
_UNASSIGNED = re.compile(r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)")
# Columns of numbers that are no samples, even if no annotations say so.
_ABOUT_FEATURES = re.compile(
    r"#?(chr|chrom|chromosome|start|end|length|pos|position|entrez|(.*[ _.]|gene|probe)?id)",
    re.IGNORECASE,
)


def features_in_rows(grid: Grid, request: Request, samples: list[int] | None = None) -> Table:
    """The format may state which columns are `samples`."""
    header = grid.header
    require_id(request, header)
    samples = _named_samples(grid, request) if samples is None else samples
    key = _names_column(grid, request, samples)
    if not samples:
        samples = [k for k in range(len(header)) if k != key and _may_be_sample(grid, k, request)]
    if not samples:
        raise ValueError("no column holds numbers; are the features really in its rows?")
    names = [""] * len(grid.lines) if key is None else grid.labels(key)
    is_summary = np.array([bool(TOTAL.fullmatch(x) or _UNASSIGNED.fullmatch(x)) for x in names])
    summaries = {names[row]: grid.values[row, samples] for row in np.flatnonzero(is_summary)}
    if summaries:
        rows = np.flatnonzero(~is_summary)
        if not len(rows):
            raise ValueError(f"it holds only summaries: {listing(list(summaries))}")
        grid, names = grid.with_rows(as_index(rows)), [names[row] for row in rows]
    table = _transposed(grid, request, samples, names)
    others = sorted(set(range(len(header))) - {key, *samples})
    about = {header[k]: _description(grid, k) for k in others if header[k]}
    kept = np.flatnonzero([name not in table.annotations for name in names])
    notes = [*table.notes]
    if summaries:
        notes.append(f"Passed over as summaries, not features: {listing(list(summaries))}.")
    if worded := [names[kept[k]] for k in table.classes if names[kept[k]] not in request.nominal]:
        notes.append(f"Read as classes, as these lines hold words: {listing(worded)}.")
    if numeric := [name for name, values in about.items() if values.dtype != object]:
        notes.append(f"Read as descriptions of the features, not samples: {listing(numeric)}.")
    return replace(
        table,
        annotations={**table.annotations, **summaries},
        descriptions={name: values[kept] for name, values in about.items()},
        notes=notes,
    )


def _named_samples(grid: Grid, request: Request) -> list[int]:
    """The columns that the annotations name, and those among or like them that they lack."""
    header = grid.header
    named = [k for k, name in enumerate(header) if name in request.other_samples]
    if not named:
        return []
    shapes = {_shape(header[k]) for k in named}
    return [
        k
        for k, name in enumerate(header)
        if name in request.other_samples
        or (
            (named[0] < k < named[-1] or _shape(name) in shapes)
            and _may_be_sample(grid, k, request)
        )
    ]


def _shape(label: str) -> str:
    """What s1 and s27 share."""
    return re.sub(r"\d+", "0", label)


def _may_be_sample(grid: Grid, k: int, request: Request) -> bool:
    name = grid.header[k]
    if not name or name == request.id or name in request.exclude:
        return False
    if TOTAL.fullmatch(name) or _ABOUT_FEATURES.fullmatch(name):
        return False
    words = np.count_nonzero(grid.words[k].astype(bool)) if k in grid.words else 0
    return not words or bool(words <= np.count_nonzero(~np.isnan(grid.values[:, k])))


def _names_column(grid: Grid, request: Request, samples: list[int]) -> int | None:
    """The column that names the features: the first that is no sample and could."""
    header = grid.header
    if request.id is not None:
        return header.index(request.id)
    others = sorted(set(range(len(header))) - set(samples))
    for k in others:
        is_label = k in grid.words or names_features(header[k], request)
        if is_label and not has_fractions(grid.values[:, k]):
            labels = grid.labels(k)
            if len(set(labels)) > len(labels) / 2 and not is_row_count(labels):
                return k
    return others[0] if others and not has_fractions(grid.values[:, others[0]]) else None


def _transposed(grid: Grid, request: Request, samples: list[int], names: list[str]) -> Table:
    values = grid.values[:, as_index(np.array(samples))].T
    ids = [grid.header[k] for k in samples]
    wordy = {at: grid.words[k] for at, k in enumerate(samples) if k in grid.words}
    columns = {}
    for row in np.flatnonzero(np.any([text.astype(bool) for text in wordy.values()], axis=0)):
        words = np.array([wordy[at][row] if at in wordy else None for at in range(len(ids))])
        columns[int(row)] = as_column(spelled(values[:, row], words.astype(object)), names[row])

    def locate(sample: int, row: int) -> str:
        return f"line {grid.lines[row]}, under {ids[sample]!r}"

    table = encoded_table(values, names, list(range(len(names))), columns, request, locate)
    return replace(table, samples=ids)


def _description(grid: Grid, k: int) -> Array:
    values = grid.values[:, k]
    if k in grid.words or np.isnan(values).all():
        return np.array([cell or "" for cell in grid.text(k)], dtype=object)
    is_whole = (np.abs(values) < 2**53).all() and not has_fractions(values)
    return values.astype(np.int64) if is_whole else values.copy()
