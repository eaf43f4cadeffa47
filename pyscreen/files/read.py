"""`read`: a file of any supported format as a Table."""

import codecs
import lzma
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pyscreen._options import choice, flag, whole_number
from pyscreen.data.sources import as_features
from pyscreen.data.table import Table
from pyscreen.files.annotations import annotated
from pyscreen.files.formats import Request, format_of, read_table
from pyscreen.files.sheet import Roles


def read(
    path: str | os.PathLike[str],
    *,
    annotations: str | os.PathLike[str] | None = None,
    id: str | None = None,
    annotation_id: str | None = None,
    by_position: bool = False,
    features_in_rows: bool = False,
    nominal: Sequence[str] = (),
    exclude: Sequence[str] = (),
    missing: Sequence[str] = (),
    separator: str | None = None,
    decimal: str | None = None,
    skip: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a data file, ready for `screen` and `select`, in which y and `given` can then be names.

    Parameters
    ----------
    path : path
        Delimited text (.csv, .tsv, .gct, also compressed), .xlsx, .parquet, .npy, .h5ad or .bed.
    annotations : path
        A second file with the response and covariates, matched by sample identifier.
    id : str
        The column that identifies the samples, or that names the features if those are in rows.
        It is usually found unaided.
    annotation_id : str
        The column that identifies the samples in the second file.
    by_position : bool
        Pair the rows of the two files in order, without identifiers.
    features_in_rows : bool
        The file has a line for each feature and a column for each sample, as a .gct always has.
    nominal : list of str
        Columns that hold unordered classes although they look like numbers.
    exclude : list of str
        Columns that are not to be scored.
    missing : list of str
        What else marks a missing cell in text and workbooks, besides blanks, NA, NaN and the like.
    separator : str
        The character between cells. It is usually found unaided.
    decimal : {".", ","}
        The decimal mark. It is usually found unaided.
    skip : int
        Lines to pass over before looking for the header.
    sheet : str
        The sheet of a workbook; by default, the largest.
    encoding : str
        That of text files, if it is not UTF-8; Excel often writes "cp1252" or "utf-16".

    Examples
    --------
    >>> import pathlib, tempfile, pyscreen as ps
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "mice.csv")
    ...     _ = file.write_text("mouse;dose;weight\\nm1;0,5;21\\nm2;1,5;NA\\n")
    ...     ps.read(file)
    Table of 2 samples and 2 columns: 'dose', 'weight'; annotated with 'mouse'
    """
    path, nominal, exclude = Path(path), _strings(nominal), _strings(exclude)
    separator = "\t" if separator in ("\\t", "tab") else separator
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise ValueError(
            f'separator must be one character, such as "," or "\\t", not {separator!r}'
        )
    if encoding is not None:
        try:
            codecs.lookup(encoding)
        except LookupError:
            raise ValueError(
                f'encoding must be a name such as "cp1252", not {encoding!r}'
            ) from None
    dialect = {
        "separator": separator,
        "decimal": None if decimal is None else choice("decimal", decimal, (".", ",")),
        "skip": whole_number("skip", skip),
        "missing": _strings(missing),
    }
    turned = flag("features_in_rows", features_in_rows) or format_of(path) == ".gct"
    with _blaming(path):
        # Anything goes in a nominal column, as it must in one that is excluded.
        table = read_table(
            Request(path, Roles(id, nominal + exclude), turned, sheet, encoding, dialect)
        )
    if annotations is not None:
        second = Path(annotations)
        roles = Roles(annotation_id, nominal, hint=id, lenient=True)
        # A .cls has no identifiers: the format itself pairs by position.
        in_order = flag("by_position", by_position) or format_of(second) == ".cls"
        with _blaming(second):
            extra = read_table(
                Request(second, roles, False, None, encoding, {"missing": dialect["missing"]})
            )
            table = annotated(table, extra, in_order, annotation_id)
    if not nominal and not exclude:
        return table
    features = as_features(table)
    for name in nominal:
        features.find(name, "nominal")
    positions = [features.find(name, "exclude") for name in exclude]
    return replace(table, exclude=[position for position in positions if position is not None])


def _strings(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else [str(value) for value in values]


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Errors name the file that caused them."""
    path.stat()
    try:
        yield
    except UnicodeError as error:
        raise ValueError(
            f"{path}: it is not text in the expected encoding; save it as UTF-8, or pass an "
            'encoding such as "cp1252" or "utf-16"'
        ) from error
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"{path}: it is damaged or cut short ({error})") from error
    except (ValueError, OSError) as error:
        if getattr(error, "filename", None):
            raise
        raise ValueError(f"{path}: {error}") from error
