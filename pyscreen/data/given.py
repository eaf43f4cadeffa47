"""Covariates to condition on: found, encoded as numbers, and rid of redundancy."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from pyscreen._messages import InputError, InputTypeError, Text, about_argument
from pyscreen._options import whole_number
from pyscreen._types import Bools, Floats, Positions
from pyscreen.data.column import Column, listing, recoded
from pyscreen.data.matching import Matcher
from pyscreen.data.sources import as_features
from pyscreen.data.text import refuse_stray_word

_COLLINEAR = 1e-7  # the share of a covariate's spread that the earlier ones must leave unexplained
_MAX_COVARIATES = 2000
_NARROWEST = 1e-302
_FEW_CLASSES = 10  # so few strings are classes, even if they look like numbers


@dataclass(frozen=True)
class Given:
    """Covariates to condition on, complete and finite, with classes as 0/1 indicator columns.

    None is constant, or a linear combination of the others.
    """

    values: Floats
    names: tuple[str, ...]
    encoding: tuple[dict[str, Any], ...] = ()  # plain data from which `encoded` repeats the values

    @cached_property
    def derived(self) -> dict[str, Any]:
        """Room for what is worked out from these rows once, and serves many responses."""
        return {}


class Covariate(NamedTuple):
    name: str
    column: Column
    in_x: bool = False  # as one of its columns or annotations
    position: int | None = None


def find_covariates(given: Any, matcher: Matcher) -> list[Covariate]:
    if isinstance(given, str | Real):
        given = [given]
    n = matcher.features.n_rows
    if type(given).__name__ == "Index" and len(given) != n:  # some of a frame's columns
        given = list(map(str, given))
    if isinstance(given, list | tuple | range) and _are_keys(given, n):
        return [_in_features(key, matcher) for key in given]
    with about_argument("given"):
        table = as_features(given)
    if table.n_rows != n:
        raise InputError(
            "{given} has {rows:,} rows, but {X} has {n:,}; pass values with a row for each sample, "
            "or the names or positions of columns of {X}",
            rows=table.n_rows,
            n=n,
        )
    _require_few(table.n_columns, _MAX_COVARIATES)
    covariates = []
    for position in range(table.n_columns):
        column = table.column(position)
        labelled = replace(column, samples=table.samples)
        name = table.names[position] if table.names else Text("given{position}", position=position)
        covariates.append(Covariate(name, matcher.column(labelled, "given")))
    return covariates


def _are_keys(items: Sequence[Any], n: int) -> bool:
    """Whether a list names columns. One with an item for each row may hold values instead."""
    if not all(isinstance(item, str | Real) for item in items):
        return False
    return len(items) != n or (
        len(set(items)) == n and all(isinstance(k, str | int) for k in items)
    )


def _in_features(key: Any, matcher: Matcher) -> Covariate:
    features = matcher.features
    if isinstance(key, str):
        return Covariate(key, matcher.column(key, "given"), True, features.find(key, "given"))
    position = whole_number("a position in given (pass values as an array, not a list)", key)
    if position >= features.n_columns:
        raise InputError(
            "{given} holds the position {position}, but {X} has {count} columns, counted from "
            "{first}; pass a name as a string, and values as an array",
            position=position,
            count=features.n_columns,
            first=Text("{position}", position=0),
        )
    return Covariate(features.name(position), matcher.at(position), True, position)


def as_given(
    covariates: list[Covariate], rows: Positions | None
) -> tuple[Given | None, tuple[str, ...]]:
    """The covariates on `rows`, where they must be complete, and a note of any left out."""
    parts, names = [], []
    encoding: list[dict[str, Any]] = []
    for name, column, in_x, position in covariates:
        if len(column.levels or ()) > _FEW_CLASSES:
            refuse_stray_word(column, _subject(name))
        column = column.with_rows(rows)
        levels = None
        if column.levels is not None:
            levels = tuple(column.levels[code] for code in np.unique(column.values))
        # The first class is the baseline.
        names += [name] if levels is None else [f"{name}={level}" for level in levels[1:]]
        _require_few(len(names), min(len(column) - 3, _MAX_COVARIATES), name)
        parts.append(encoded(column, levels, name))
        _require_digits(parts[-1], name)
        source = {"name": name, "in_x": in_x, "position": position}
        encoding.append(source | {"levels": levels, "unit": column.unit})
    values = np.vstack([part.T for part in parts]).T  # each column in one piece
    kept = _independent(values)
    start = 0
    for entry, part in zip(encoding, parts, strict=True):
        own = np.flatnonzero(kept[start : start + part.shape[1]])
        means = (part[:, own] / len(part)).sum(axis=0)
        entry |= {"kept": tuple(own.tolist()), "means": tuple(means.tolist())}
        start += part.shape[1]
    idle = list(compress(names, ~kept))
    idle += [c.name for c, part in zip(covariates, parts, strict=True) if not part.shape[1]]
    notes = (f"Left out of given, as constant or implied by the rest: {listing(idle)}.",)
    kept_names = tuple(compress(names, kept))
    given = Given(values if kept.all() else values[:, kept], kept_names, tuple(encoding))
    return given if kept_names else None, notes if idle else ()


def encoded(column: Column, levels: tuple[str, ...] | None, name: str) -> Floats:
    """Numbers as one column and classes as indicators, with NaN in the missing rows."""
    what = _subject(name)
    if levels is not None:
        codes = recoded(column, levels, what).numbers()[:, None]
        return np.where(np.isnan(codes), np.nan, codes == np.arange(1, len(levels)))
    if column.levels is not None:
        raise InputTypeError("{what} must hold numbers, as it did in the fit", what=what)
    values = column.numbers().astype(np.float64)[:, None]
    if np.isinf(values).any():
        raise InputError(
            "{what} holds an infinite value; make it finite, or {NaN} if it is missing", what=what
        )
    return values


def _subject(name: str) -> Text:
    return Text("column {column!r} of {given}", column=name)


def _require_digits(values: Floats, name: str) -> None:
    """Refuse units so small that digits are lost, and a coefficient would overflow."""
    if values.size and 0 < (span := float(values.max()) - float(values.min())) < _NARROWEST:
        raise InputError(
            "{what} varies by only {span:.0e}, too little for a coefficient in its units to be "
            "finite; rescale it",
            what=_subject(name),
            span=span,
        )


def _require_few(count: int, most: int, name: str | None = None) -> None:
    if count > most:
        where = "" if name is None else f" by the end of {name!r}, with one for each class"
        raise ValueError(
            f"given has {count:,} columns{where}, but at most {most:,} can be used here; "
            "condition on fewer, or merge rare classes"
        )


def _independent(values: Floats) -> Bools:
    """Which columns are neither constant nor linear in those before them."""
    lowest, highest = values.min(axis=0), values.max(axis=0)
    kept = lowest < highest
    varying = np.flatnonzero(kept)
    columns = values[:, varying]
    columns /= np.maximum(highest, -lowest)[varying]
    columns -= columns.mean(axis=0)
    columns /= np.sqrt(np.einsum("ij,ij->j", columns, columns))
    # Cholesky's way is thrice as quick but keeps half the digits, so it settles only plain cases:
    # it succeeds if the least eigenvalue is above the shift, and no column leaves less than that.
    with suppress(np.linalg.LinAlgError):
        np.linalg.cholesky(columns.T @ columns - _COLLINEAR * np.eye(len(varying)))
        return kept
    # The triangle has the columns' inner products in fewer rows.
    triangle = np.asarray(np.linalg.qr(columns, mode="r"))
    if (np.abs(triangle.diagonal()) > _COLLINEAR).all():
        return kept
    basis, size = np.empty(triangle.shape[::-1]), 0
    for k, rest in zip(varying, triangle.T, strict=True):
        for _ in range(2):  # Gram-Schmidt once leaves too much rounding
            rest -= (basis[:size] @ rest) @ basis[:size]
        kept[k] = (length := np.linalg.norm(rest)) > _COLLINEAR
        if kept[k]:
            basis[size] = rest / length
            size += 1
    return kept
