"""Where a fit's inputs were in its data, so that it can find them again in new data."""

from typing import Any

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.column import Column, listing, recoded
from pyscreen.data.features import Features
from pyscreen.data.given import encoded, find_covariates
from pyscreen.data.matching import Matcher
from pyscreen.data.problem import Problem
from pyscreen.data.sources import as_features


def layout_of(problem: Problem, columns: Positions) -> dict[str, Any]:
    """Plain data that describes these columns of X and the covariates, for `read_layout`."""
    features = problem.features
    positions = tuple(map(int, columns))
    return {
        "n_columns": features.n_columns,
        "positions": positions,
        "names": None if features.names is None else tuple(map(features.name, positions)),
        "grades": tuple(map(features.grades.get, positions)),
        "given": () if problem.given is None else problem.given.encoding,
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
    for k, (position, levels) in enumerate(zip(positions, layout["grades"], strict=True)):
        if position in features.classes or position in features.grades:
            what = f"column {features.name(position)!r} of X"
            if levels is None:
                raise TypeError(f"{what} must hold numbers, as it did in the fit")
            values[:, k] = recoded(features.column(position), tuple(levels), what).numbers()
    parts = [np.empty((features.n_rows, 0))]
    for entry, column in zip(layout["given"], _covariates(layout, features, given), strict=True):
        levels = None if entry["levels"] is None else tuple(entry["levels"])
        part = encoded(column, levels, entry["name"])[:, list(entry["kept"])]
        parts.append(np.where(np.isnan(part), entry["means"], part))
    return values, np.hstack(parts)


def _require_width(layout: dict[str, Any], features: Features) -> None:
    if features.n_columns != layout["n_columns"]:
        raise ValueError(
            f"X has {features.n_columns:,} columns, but the fit's X had {layout['n_columns']:,}; "
            "without names on both they must be the same columns, with a row for each sample"
        )


def _locate(layout: dict[str, Any], features: Features, name: str | None, position: int) -> int:
    if name is None or features.names is None:
        return position
    if features.n_columns == layout["n_columns"] and features.names[position] == name:
        return position  # also where the name repeats
    found = features.find(name, "the fit")
    if found is None:
        raise ValueError(f"the fit needs {name!r} as a column of X, not as an annotation")
    return found


def _covariates(layout: dict[str, Any], features: Features, given: Any) -> list[Column]:
    entries, matcher = layout["given"], Matcher(features)
    names = [entry["name"] for entry in entries]
    if not entries:
        return []
    if given is None:
        named = layout["names"] is not None and features.names is not None
        annotated = all(name in features.annotations for name in names)
        if (named or annotated) and all(entry["in_x"] for entry in entries):
            return [matcher.column(name, "the fit") for name in names]
        if any(entry["position"] is None for entry in entries):
            raise ValueError(f"the fit conditioned on {listing(names)}; pass their values as given")
        return [matcher.at(entry["position"]) for entry in entries]
    found = find_covariates(given, matcher)
    by_name = {covariate.name: covariate.column for covariate in found}
    if len(set(names)) == len(names) and by_name.keys() >= set(names):
        return [by_name[name] for name in names]
    unnamed = [f"given{k}" for k in range(len(names))]
    if len(found) == len(names) and unnamed in (names, list(by_name)):
        return [covariate.column for covariate in found]
    raise ValueError(f"given holds {listing(list(by_name))}, but the fit needs {listing(names)}")
