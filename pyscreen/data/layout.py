"""Where a fit's inputs were in its data and what they meant, so that new data is read alike."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._messages import InputError, InputTypeError, Text
from pyscreen._types import Floats, Positions
from pyscreen.data.column import Column, listing, recoded
from pyscreen.data.features import Features
from pyscreen.data.given import encoded, find_covariates
from pyscreen.data.matching import Matcher
from pyscreen.data.problem import Problem
from pyscreen.data.sources import as_features

Alleles = tuple[str, str] | None  # the one that is counted, and the other

_AS_STORED = "stored"  # the unit in a fit of format 1: whatever ticks the data has
_UNSEEN = ("", "0", ".")  # the second allele of a marker that does not vary
_KINDS = {None: "numbers", _AS_STORED: "numbers", "date": "dates", "duration": "durations"}


def layout_of(problem: Problem, columns: Positions) -> dict[str, Any]:
    """Plain data that describes these columns of X and the covariates, for `read_layout`."""
    features = problem.features
    positions = tuple(map(int, columns))
    encoding = () if problem.given is None else problem.given.encoding
    return {
        "n_columns": features.n_columns,
        "positions": positions,
        "names": None if features.names is None else tuple(map(features.name, positions)),
        "grades": tuple(features.grades.get(k, features.classes.get(k)) for k in positions),
        "units": tuple(features.times.get(k, (None,))[0] for k in positions),
        "alleles": tuple(_alleles(features, k) for k in positions),
        "given": tuple(e | {"alleles": _alleles(features, e["position"])} for e in encoding),
    }


def read_layout(layout: dict[str, Any], X: Any, given: Any = None) -> tuple[Floats, Floats]:
    """The fit's columns of a new X, with NaN in the gaps, and its covariates, with their means."""
    features = as_features(X)
    names = layout["names"] or [None] * len(layout["positions"])
    if layout["names"] is None or features.names is None:
        _require_width(layout, features)
    positions = [
        _locate(layout, features, name, position)
        for name, position in zip(names, layout["positions"], strict=True)
    ]
    values = features.take(np.array(positions, dtype=np.intp))
    meanings = zip(positions, layout["grades"], layout["units"], layout["alleles"], strict=True)
    for k, (position, levels, unit, alleles) in enumerate(meanings):
        what = features.subject(position)
        if any(position in kind for kind in (features.classes, features.grades, features.times)):
            column = features.column(position)
        else:
            column = Column(values[:, k]).without(np.isnan(values[:, k]))
        column = _counted(column, alleles, _alleles(features, position), what)
        values[:, k] = _as_in_fit(column, levels, unit, what).numbers()
    parts = [np.empty((features.n_rows, 0))]
    covariates = _covariates(layout, features, given)
    for entry, (column, source) in zip(layout["given"], covariates, strict=True):
        what = Text("column {column!r} of {given}", column=entry["name"])
        levels = None if entry["levels"] is None else tuple(entry["levels"])
        column = _counted(column, entry["alleles"], _alleles(features, source), what)
        column = _as_in_fit(column, levels, entry["unit"], what)
        part = encoded(column, levels, entry["name"])[:, list(entry["kept"])]
        parts.append(np.where(np.isnan(part), entry["means"], part))
    return values, np.hstack(parts)


def _as_in_fit(column: Column, levels: Any, unit: str | None, what: str) -> Column:
    """`column` in the fit's own codes or unit."""
    absent = np.zeros(len(column), dtype=bool) if column.missing is None else column.missing
    if levels is not None:
        known = recoded(column, tuple(levels), what)
        if known.missing is not None and (new := known.missing & ~absent).any():
            _report_new_classes(column.with_rows(np.flatnonzero(new)), absent | new, levels, what)
        return known
    if absent.all():  # an empty column may have any type
        return Column(np.zeros(len(column)), absent)
    if column.levels is not None or unit not in (_AS_STORED, column.unit):
        raise InputTypeError(
            "{what} must hold {wanted}, as it did in the fit, not {found}",
            what=what,
            wanted=_KINDS[unit],
            found="classes" if column.levels is not None else _KINDS[column.unit],
        )
    if unit == _AS_STORED and column.unit:
        return replace(column, values=column.values * column.per_day)
    return column


def _report_new_classes(new: Column, absent: Any, levels: Any, what: str) -> None:
    parts = {"what": what, "known": listing(levels), "count": len(new)}
    if new.levels is None and absent.all():  # codes in place of labels, most likely
        raise InputTypeError("{what} must hold the classes {known}, not numbers", **parts)
    labels = np.unique(new.values if new.levels is None else new.text())
    note = Text(
        "{what} holds {labels}, which the fit has not seen (it knows {known}); it counts as "
        "missing there, in {count:,} of the rows",
        labels=listing(labels.tolist()),
        **parts,
    )
    warnings.warn(note, stacklevel=2)


def _alleles(features: Features, position: int | None) -> Alleles:
    if position is None or "allele" not in features.descriptions:
        return None
    other = features.descriptions.get("other_allele")
    counted = features.descriptions["allele"][position]
    return str(counted).upper(), "" if other is None else str(other[position]).upper()


def _counted(column: Column, wanted: Alleles, found: Alleles, what: str) -> Column:
    """Genotypes as counts of the allele that the fit counted."""
    if wanted is None or found is None:
        return column

    def agreement(alleles: tuple[str, ...]) -> int:
        """How many alleles are the same, or −1 if any differ."""
        pairs = [p for p in zip(wanted, alleles, strict=True) if not set(p) & set(_UNSEEN)]
        return len(pairs) if all(ours == theirs for ours, theirs in pairs) else -1

    same, swapped = agreement(found), agreement(found[::-1])
    if max(same, swapped) < 0:
        raise InputError(
            "{what} has the alleles {found}, but had {wanted} in the fit; put both sets of "
            "genotypes on one strand and one build",
            what=what,
            found="/".join(found),
            wanted="/".join(wanted),
        )
    return column if same >= swapped else replace(column, values=2.0 - column.values)


def _require_width(layout: dict[str, Any], features: Features) -> None:
    if features.n_columns != layout["n_columns"]:
        raise InputError(
            "{X} has {found:,} columns, but the fit's {fitted_X} had {wanted:,}; without names "
            "on both they must be the same columns, with a row for each sample",
            found=features.n_columns,
            wanted=layout["n_columns"],
        )


def _locate(layout: dict[str, Any], features: Features, name: str | None, position: int) -> int:
    if name is None or features.names is None:
        return position
    if features.n_columns == layout["n_columns"] and features.names[position] == name:
        return position  # also where the name repeats
    found = features.find(name, "the fit")
    if found is None:
        raise InputError(
            "the fit needs {column!r} as a column of {X}, not as an annotation", column=name
        )
    return found


def _covariates(
    layout: dict[str, Any], features: Features, given: Any
) -> list[tuple[Column, int | None]]:
    """Each covariate of the fit, with its position if it is a column of X."""
    entries, matcher = layout["given"], Matcher(features)
    names = [entry["name"] for entry in entries]
    if not entries:
        return []
    if given is None:
        named = layout["names"] is not None and features.names is not None
        annotated = all(name in features.annotations for name in names)
        if (named or annotated) and all(entry["in_x"] for entry in entries):
            return [(matcher.column(n, "the fit"), features.find(n, "the fit")) for n in names]
        if any(entry["position"] is None for entry in entries):
            raise InputError(
                "the fit conditioned on {names}; pass their values as {given}", names=listing(names)
            )
        return [(matcher.at(entry["position"]), entry["position"]) for entry in entries]
    found = find_covariates(given, matcher)
    by_name = {each.name: (each.column, each.position) for each in found}
    if len(set(names)) == len(names) and by_name.keys() >= set(names):
        return [by_name[name] for name in names]
    unnamed = [f"given{k}" for k in range(len(names))]
    if len(found) == len(names) and unnamed in (names, list(by_name)):
        return [(each.column, each.position) for each in found]
    raise InputError(
        "{given} holds {found}, but the fit needs {names}",
        found=listing(list(by_name)),
        names=listing(names),
    )
