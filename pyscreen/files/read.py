"""`read`: a file of any supported format as a Table."""

import codecs
import lzma
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyscreen._messages import InputError
from pyscreen._options import choice, flag, whole_number
from pyscreen.data.column import is_a
from pyscreen.data.table import Table
from pyscreen.files.annotations import identifiers_of, joined_columns, merged
from pyscreen.files.formats import read_table
from pyscreen.files.matrices import companions, from_anndata
from pyscreen.files.request import Request


def read(
    path: str | os.PathLike[str],
    *,
    annotations: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
    id: str | None = None,
    annotation_id: str | None = None,
    by_position: bool = False,
    features_in_rows: bool = False,
    layer: str | None = None,
    nominal: Sequence[str] = (),
    exclude: Sequence[str] = (),
    missing: Sequence[str] = (),
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a data file, ready for `screen` and `select`, in which y and `given` can then be names.

    Parameters
    ----------
    path : path
        Delimited text, GCT or GEO (also compressed), a workbook, Parquet, Arrow, .npy, .mat, ARFF,
        LIBSVM, Matrix Market, .h5ad, or PLINK's .bed or .raw; a folder from 10x Genomics or of
        Parquet parts; or an AnnData in memory.
    annotations : list of path
        One or more further files with the response and covariates, matched by sample identifier.
    id : str
        The column that identifies the samples, or that names the features if those are in rows.
        It is usually found unaided.
    annotation_id : str
        The column that identifies the samples in the annotations.
    by_position : bool
        Pair the rows of the files in order, without identifiers.
    features_in_rows : bool
        The file has a line for each feature and a column for each sample, as a .gct always has.
        The samples are the columns that the annotations name; the others describe the features.
    layer : str
        The layer of an AnnData to read in place of its X, or "raw"; or the matrix in a .mat file.
    nominal : list of str
        Columns that hold unordered classes although they look like numbers.
    exclude : list of str
        Columns that are not to be scored.
    missing : list of str
        What else marks a missing cell in text and workbooks, besides blanks, NA, NaN and the like.
    separator : str
        The character between cells. It is usually found unaided.
    decimal : {".", ","}
        The decimal mark. It is usually found unaided. If it is stated, the other may group digits.
    header : bool
        Whether a line names the columns. It is usually found unaided.
    skip : int
        Lines to pass over before looking for the header.
    sheet : str
        The sheet of a workbook; by default, the largest.
    encoding : str
        That of text files, if it is not UTF-8; Excel often writes "cp1252" or "utf-16".

    Returns
    -------
    Table
        A row for each sample. Its `notes` say what was set aside, and are repeated in each result.

    Examples
    --------
    >>> import pathlib, tempfile, pyscreen as ps
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "mice.csv")
    ...     _ = file.write_text("mouse;dose;weight\\nm1;0,5;21\\nm2;1,5;NA\\n")
    ...     ps.read(file)
    Table of 2 samples and 2 columns: 'dose', 'weight'; annotated with 'mouse'
    """
    separator = "\t" if separator in ("\\t", "tab") else separator
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise ValueError(
            f'separator must be one character, such as "," or "\\t", not {separator!r}'
        )
    request = Request(
        Path("AnnData" if is_a(path, "anndata", "AnnData") else path),
        id=id,
        nominal=_strings(nominal),
        exclude=_strings(exclude),
        missing=_strings(missing),
        features_in_rows=flag("features_in_rows", features_in_rows),
        header=None if header is None else flag("header", header),
        separator=separator,
        decimal=None if decimal is None else choice("decimal", decimal, (".", ",")),
        skip=whole_number("skip", skip),
        sheet=sheet,
        layer=layer,
        encoding=_encoding(encoding),
    )
    others = [annotations] if isinstance(annotations, str | os.PathLike) else annotations or ()
    seconds = [
        Request(
            Path(other),
            id=annotation_id,
            nominal=request.nominal,
            missing=request.missing,
            encoding=request.encoding,
            annotates=True,
            other_id=id,
        )
        for other in others
    ]
    # Either file may be needed to make sense of the other.
    if request.features_in_rows:
        extras = list(map(_read, seconds))
        table = _read(request if by_position else _knowing_samples_of(request, extras), path)
    else:
        table = _read(request, path)
        extras = [_read(_knowing_samples_of(second, [table])) for second in seconds]
    columns: dict[str, Any] = {}
    notes = [*table.notes]
    for second, extra in zip(seconds, extras, strict=True):
        # A .cls has no identifiers: the format itself pairs by position.
        in_order = flag("by_position", by_position) or second.format == ".cls"
        keys = None if request.features_in_rows else id, annotation_id
        with _blaming(second.path):
            found, more = joined_columns(table, extra, in_order, keys)
        columns, notes = merged(columns, found), notes + more
    table = replace(table, annotations={**table.annotations, **columns}, notes=notes)
    return _with_exclusions(table, request) if request.nominal or request.exclude else table


def files_of(path: Path) -> list[Path]:
    """Every file that reading `path` may open."""
    if path.is_dir():
        return [path, *(each for each in path.rglob("*") if each.is_file())]
    if path.suffix.lower() == ".bed":
        return [path, path.with_suffix(".bim"), path.with_suffix(".fam")]
    return [path, *companions(path)]


def _read(request: Request, source: Any = None) -> Table:
    if is_a(source, "anndata", "AnnData"):
        return from_anndata(source, request)
    with _blaming(request.path):
        return read_table(request)


def _knowing_samples_of(request: Request, others: list[Table]) -> Request:
    ways = [identifiers_of(other) for other in others]
    samples = {label for way in ways for labels in way.values() for label in labels} - {""}
    is_plink = request.annotates and any("IID" in way for way in ways)
    return replace(request, other_samples=samples, is_plink=is_plink)


def _with_exclusions(table: Table, request: Request) -> Table:
    features = table.features()
    for name in request.nominal:
        features.find(name, "nominal")
    names = [name for name in request.exclude if name not in features.descriptions]
    positions = [k for name in names if (k := features.find(name, "exclude")) is not None]
    return replace(table, exclude=sorted({*table.exclude, *positions}))


def _encoding(name: str | None) -> str:
    try:
        known = codecs.lookup(name or "utf-8").name
    except LookupError:
        raise InputError(
            '{encoding} must be a name such as "cp1252", not {name!r}', name=name
        ) from None
    return "utf-8-sig" if known == "utf-8" else known


def _strings(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else [str(value) for value in values]


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Errors name the file that caused them."""
    path.stat()
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            "{path}: it is not text in the expected encoding; save it as UTF-8, or pass an "
            '{encoding} such as "cp1252" or "utf-16"',
            path=path,
        ) from error
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"{path}: it is damaged or cut short ({error})") from error
    except (ValueError, OSError) as error:
        if getattr(error, "filename", None):
            raise
        cause = error.args[0] if isinstance(error, InputError) else str(error)
        raise InputError("{path}: {cause}", path=path, cause=cause) from error
