"""Which of a table's first rows names the columns."""

import re
from collections.abc import Sequence

import numpy as np

from pyscreen._messages import InputError
from pyscreen.files.notation import Notation, tidied
from pyscreen.files.request import Request

Row = list[str]

_NAMES_FEATURES = re.compile(
    r"\D*(gene|probe|symbol|name|feature|protein|transcript|entrez|otu|tax|marker|snp)\D*",
    re.IGNORECASE,
)
_FEWEST_IN_ORDER = 6  # so many counts are in order by chance once in 360 times


def names_features(name: str, request: Request) -> bool:
    return request.suggests(name) or _NAMES_FEATURES.fullmatch(name) is not None


def find_header(rows: Sequence[Row], request: Request, notation: Notation) -> tuple[int, Row]:
    """The first row of data, and the names. None of `rows` is blank."""
    top = _fullest(rows, notation) if len(rows) > 1 else 0
    if request.header is not None:
        is_data = not request.header
    else:
        is_data = len(rows) > 1 and _is_data(rows[top], rows[top + 1 :], request, notation)
    if is_data:
        first = rows[top]
        if request.is_plink and (count := sum(map(bool, first)) - 2) > 0:
            return top, ["FID", "IID", *(f"PHENO{k + 1}" for k in range(count))]
        if request.header is None:
            raise InputError(
                "its first line seems to hold data; add a header line that names the columns"
                + ("" if request.annotates else ", or say whether it has one with {header}")
            )
        is_named = request.features_in_rows and notation.is_word(first[0])
        return top, ["" if is_named and not k else f"x{k}" for k in range(len(first))]
    header, body = list(map(tidied, rows[top])), rows[top + 1 :]
    if not body:
        raise ValueError("it has no lines of data below a header")
    shortest = min(map(len, body))
    header[0] = header[0].removeprefix("# ")
    if header[0] == "#" and len(header) == shortest + 1:
        del header[0]
    if not any(cell.strip() for row in body for cell in row[len(header) :]):
        header += [""] * (shortest - len(header))
    elif shortest == max(map(len, body)) == len(header) + 1:
        header.insert(0, "")  # R writes no name above its row names
    return top + 1, header


def _fullest(rows: Sequence[Row], notation: Notation) -> int:
    """The first row that is about as full as the fullest."""

    def has_values(k: int) -> bool:
        return any(cell.strip() and not notation.is_word(cell) for cell in rows[k])

    def indent(k: int) -> int:
        return next(at for at, cell in enumerate(rows[k]) if cell.strip())

    counts = [len(row) - row.count("") for row in rows]
    most = max(counts)
    full = [k for k, count in enumerate(counts) if count >= min(most - 1, 0.75 * most)]
    fullest = counts.index(most)
    if full[0] == fullest:
        return fullest
    # A header may lack only the name above the row names. In a narrow table, so does a title.
    for k in full[: full.index(fullest)]:
        if indent(k) > indent(fullest):
            return k
    if has_values(fullest):
        return full[full.index(fullest) - 1] if most <= 4 else full[0]
    return fullest if most == 2 or any(map(has_values, full[-2:])) else full[0]


def _is_data(row: Row, below: Sequence[Row], request: Request, notation: Notation) -> bool:
    """Whether nothing sets `row` apart from those below it."""
    if not below or all(len(other) == len(row) + 1 for other in below):
        return False
    known, cells = request.other_samples, [cell.strip() for cell in row]
    for k, cell in enumerate(cells):
        under = [other[k] for other in below if k < len(other) and other[k].strip()]
        heads_numbers = notation.is_word(cell) and not any(map(notation.is_word, under))
        if under and (heads_numbers or (k == 0 and not cell)):
            return False
    if request.annotates and any(cell in known for cell in cells[:2]):
        return True
    numbers = notation.read_all(cells)[0]
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or request.is_plink:
        return bool(len(numbers))
    # Numbers may be names: identifiers are whole and distinct, and wavelengths are in order.
    steps = np.diff(numbers)
    in_order = len(numbers) >= _FEWEST_IN_ORDER and abs(np.sign(steps).sum()) == len(steps)
    if in_order or (len(steps) and (steps == 1).all()):
        return False
    if (numbers % 1).any() or len(np.unique(numbers)) <= 0.9 * len(numbers):
        return not names_features(cells[0], request)
    is_named = not request.annotates and sum(cell in known for cell in cells) > len(numbers) / 2
    return not (is_named or names_features(cells[0], request))
