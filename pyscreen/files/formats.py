"""One reader for each format, over that format's own library."""

import bz2
import csv
import gzip
import io
import lzma
import pickle
import subprocess
import sys
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from pyscreen import _forks
from pyscreen._types import Array
from pyscreen.data.column import Categorical, as_column, listing, with_gaps
from pyscreen.data.sources.stored import StoredFeatures
from pyscreen.data.table import Table
from pyscreen.files import sheet
from pyscreen.files.grid import read_grid

COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Request:
    path: Path
    roles: sheet.Roles
    features_in_rows: bool = False
    worksheet: str | None = None
    encoding: str | None = None
    dialect: Any = None  # options for read_grid


def format_of(path: Path) -> str:
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSIONS else suffix


def read_table(request: Request) -> Table:
    """Any suffix that is not known is taken for delimited text."""
    reader = _READERS.get(format_of(request.path), _text)
    if _forks.polars_is_stranded and reader in (_text, _workbook, _parquet):
        return _in_new_process(request)
    return reader(request)


def _in_new_process(request: Request) -> Table:
    # Not multiprocessing, whose workers, the usual forked children, may not have children.
    code = (
        "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
        f"from {__name__} import _answer; _answer()"
    )
    question = pickle.dumps(sys.path) + pickle.dumps(request)
    command = [sys.executable, "-P", "-c", code]
    done = subprocess.run(command, input=question, stdout=subprocess.PIPE, check=True)
    answer = pickle.loads(done.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _answer() -> None:
    answer: Table | Exception
    try:
        answer = read_table(pickle.load(sys.stdin.buffer))
        if isinstance(answer.values, pl.DataFrame):
            columns = {each.name: as_column(each, each.name) for each in answer.values}
            answer = replace(answer, values=columns)
    except (ValueError, TypeError, OSError, EOFError, ImportError) as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer)


def _library(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this format needs the package {package}: run `pip install {package}`"
        ) from error


def _open(request: Request) -> IO[bytes]:
    stream = COMPRESSIONS.get(request.path.suffix.lower(), open)(request.path, "rb")
    if request.encoding is None:
        return stream
    with stream:
        return io.BytesIO(stream.read().decode(request.encoding).encode())


def _from_stream(stream: IO[bytes], request: Request, **dialect: Any) -> Table:
    with stream:
        grid = read_grid(stream, request.roles.suggests, **(request.dialect or {}) | dialect)
    if request.features_in_rows:
        return sheet.features_in_rows(grid, request.roles)
    return sheet.samples_in_rows(grid, request.roles)


def _text(request: Request) -> Table:
    return _from_stream(_open(request), request)


def _workbook(request: Request) -> Table:
    calamine = _library("python_calamine", "python-calamine")
    try:
        book = calamine.CalamineWorkbook.from_path(str(request.path))
        names = book.sheet_names
        if request.worksheet is not None and request.worksheet not in names:
            raise ValueError(f"it has no sheet {request.worksheet!r}, only {listing(names)}")
        chosen = names if request.worksheet is None else [request.worksheet]
        pages = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen}
    except calamine.CalamineError as error:
        raise ValueError(f"it is not a readable workbook ({error})") from error
    filled = {name: page for name, page in pages.items() if page.height}
    # Notes and titles on other sheets are small beside a table of many features.
    name = max(filled, key=lambda name: filled[name].height * filled[name].width, default=None)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(
        [f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in (filled[name].to_python(skip_empty_area=False) if name else ())
    )
    table = _from_stream(io.BytesIO(text.getvalue().encode()), request, separator="\t")
    if len(filled) > 1:
        note = f"Read the largest sheet, {name!r}, of {listing(list(filled))}."
        return replace(table, notes=[*table.notes, note])
    return table


def _parquet(request: Request) -> Table:
    try:
        # Opened here, lest Polars take the name for a pattern or an address.
        with request.path.open("rb") as file:
            frame = pl.read_parquet(file)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"it is not a readable Parquet file ({error})") from error
    if not request.features_in_rows:
        return sheet.from_frame(frame, request.roles)
    table = sheet.from_frame(frame, sheet.Roles(request.roles.id))
    numbers = table.values.select(pl.selectors.numeric())
    return Table(numbers.to_numpy().T, table.samples, samples=numbers.columns)


def _npy(request: Request) -> Table:
    values = np.lib.format.open_memmap(request.path, mode="r")
    return Table(values.T if request.features_in_rows else values)


def _h5ad(request: Request) -> Table:
    _refuse_turning(request)
    data = _library("anndata", "anndata").read_h5ad(request.path, backed="r")
    if "X" not in data.file:
        raise ValueError("it has no matrix X; assign one of its layers to .X and save it again")
    request.roles.require(list(data.obs))
    obs = data.obs.reset_index(drop=True)
    obs = obs.astype({name: "category" for name in request.roles.nominal if name in obs})
    samples = obs.get(request.roles.id, data.obs_names)
    return Table(data.X, list(data.var_names), samples=list(samples), annotations=dict(obs.items()))


def _refuse_turning(request: Request) -> None:
    if request.features_in_rows:
        raise ValueError("this format fixes where its features are; leave out features_in_rows")


class _Genotypes:
    """A .bed file, indexed like a matrix of allele counts."""

    dtype = np.dtype(np.float32)  # at most; complete columns stay as bytes

    def __init__(self, bed: Any) -> None:
        self.bed, self.shape = bed, bed.shape

    def __getitem__(self, index: Any) -> Array:
        counts = self.bed.read(index, dtype="int8", num_threads=1)
        return with_gaps(counts, counts < 0) if counts.min() < 0 else counts


def _plink(request: Request) -> Table:
    _refuse_turning(request)
    bed = _library("bed_reader", "bed-reader").open_bed(request.path)
    phenotype = np.array([np.nan if x in ("-9", "NA") else float(x) for x in bed.pheno])
    if set(phenotype[~np.isnan(phenotype)].tolist()) == {0, 1, 2}:
        phenotype[phenotype == 0] = np.nan  # among controls (1) and cases (2)
    sex = Categorical(np.where(np.isin(bed.sex, (1, 2)), bed.sex - 1, -1), ("male", "female"))
    return Table(
        StoredFeatures(_Genotypes(bed), (bed.iid_count, 1)),
        bed.sid.tolist(),
        samples=bed.iid.tolist(),
        annotations={"phenotype": phenotype, "sex": sex, "family": bed.fid},
        descriptions={"allele": bed.allele_1, "other_allele": bed.allele_2},
        chromosomes=bed.chromosome,
        base_pairs=bed.bp_position,
    )


def _cls(request: Request) -> Table:
    """GenePattern's class file: the counts, the classes' names, and a label for each sample."""
    with _open(request) as stream:
        lines = [
            line.split() for line in stream.read().decode("utf-8-sig").splitlines() if line.strip()
        ]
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


_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _workbook),
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    ".npy": _npy,
    ".h5ad": _h5ad,
    ".bed": _plink,
    ".cls": _cls,
}
