"""Results as the plain values that reticulate turns into R's vectors and lists.

Any record reaches R with its fields, its table and its report. `_PARTS` has the exceptions.
"""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from pyscreen._messages import Wording
from pyscreen._types import Array, Positions
from pyscreen.from_r.arguments import NA_INTEGER
from pyscreen.from_r.wording import NAME_FIELDS, in_r_terms
from pyscreen.results.record import Record
from pyscreen.results.report import Report
from pyscreen.selection.profiles import Profile, profiles

# What counts from 1 in R, besides the fields of type Positions. Python's −1, for none, becomes NA.
_POSITIONS = frozenset(
    [
        "ranking",
        "selected",
        "position",
        "admitted",
        "dropped",
        "model",
        "start",
        "features",
        "pairs",
    ]
)
_PROPERTIES = ("ranking", "selected", "pairs", "effects", "pvalues", "log_pvalues", "qvalues")
_OF_TERMS = ("label", "kind", "df", "estimate", "pvalue", "evidence")


def encoded(value: Any, wording: Wording) -> Any:
    if isinstance(value, Report):
        return _plain(_report(value, wording))
    if not isinstance(value, Record):
        return _plain(value)
    result = in_r_terms(value, wording)
    # R has the names, and there may be millions.
    content = {name: item for name, item in result.to_dict().items() if name not in NAME_FIELDS}
    content |= {name: _strings(content[name]) for name in ("given_names",) if name in content}
    content |= _report(_whole_summary(result), wording) | _PARTS.get(result.kind, _table)(result)
    return _plain(content, _POSITIONS.union(_position_fields(result)))


def _position_fields(value: Any) -> Iterator[str]:
    value = value[0] if isinstance(value, tuple) and value else value
    for field in fields(value) if is_dataclass(value) else ():
        if field.type in (Positions, Positions | None):
            yield field.name
        yield from _position_fields(getattr(value, field.name))


def _whole_summary(result: Any) -> Report:
    """With every finding, of which R shows as many as it is asked for."""
    if "top" not in inspect.signature(result.summary).parameters:
        return result.summary()
    return result.summary(top=0 if result.kind == "markers" else sys.maxsize)  # R has their table


def _report(report: Report, wording: Wording) -> dict[str, Any]:
    return {
        "heading": _strings(map(wording, report.heading)),
        "shown": _columns(report.table),
        "notes": _strings(map(wording, report.notes)),
    }


def _columns(table: Any) -> dict[str, Any]:
    return {
        name: _strings(cells) if _is_text(cells) else np.asarray(cells)
        for name, cells in table.items()
    }


def _is_text(cells: Any) -> bool:
    return isinstance(cells[0], str) if len(cells) else not isinstance(cells, np.ndarray)


def _table(result: Any) -> dict[str, Any]:
    own = {name: getattr(result, name) for name in _PROPERTIES if hasattr(result, name)}
    return own | {"table": _columns(result.table())}


def _fit(fit: Any) -> dict[str, Any]:
    return _table(fit) | {
        **dict.fromkeys(("layout", "derived", "calibration", "stand_in_sets")),  # in the JSON
        "terms": _columns(
            {name: [getattr(term, name) for term in fit.terms] for name in _OF_TERMS}
        ),
        "profiles": [_profile(each) for each in profiles(fit)],
        "stand_ins": [
            {"position": each.features, "share": each.shares} for each in fit.stand_in_sets or ()
        ],
        "duplicates": [] if fit.performance else list(map(_from_one, fit.duplicates)),
        "given_columns": _strings(entry["name"] for entry in fit.layout["given"]),
        # Without the two fields that grow with p, which R keeps anyway.
        "json": replace(fit, coef=np.empty(0), feature_names=None).to_json(),
    }


def _markers(marks: Any) -> dict[str, Any]:
    numbers = {name: cells for name, cells in marks.table().items() if not _is_text(cells)}
    return {"ranking": marks.ranking, "table": numbers}


def _profile(profile: Profile) -> dict[str, Any]:
    axes = [a._asdict() | {"levels": a.levels and _strings(a.levels)} for a in profile.axes]
    return profile._asdict() | {"axes": axes}


_PARTS: dict[str, Callable[[Any], dict[str, Any]]] = {
    # A row for every feature, which R puts together only when it is asked.
    "screen": lambda result: {"columns": _strings(result.table(0))},
    "select": _fit,
    "markers": _markers,
    "associations": lambda found: _table(found) | {"best_table": _columns(found.best_table())},
}


def _strings(texts: Iterable[str]) -> Array:
    return np.array(list(texts), dtype=str)


def _from_one(positions: Any) -> Array:
    shifted = np.array(positions, dtype=np.int32)
    shifted += 1
    shifted[shifted == 0] = NA_INTEGER
    return shifted


def _plain(value: Any, positions: frozenset[str] = _POSITIONS, name: str = "") -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item, positions, key) for key, item in value.items()}
    counts = name in positions or name.endswith("_position")
    if counts and value is not None and np.asarray(value).dtype != bool:
        return _from_one(value)
    if isinstance(value, tuple | list):
        return [_plain(item, positions) for item in value]
    if isinstance(value, np.ndarray) and value.dtype == np.int64:
        return value.astype(np.int32)  # counts of rows or columns; reticulate would make doubles
    if isinstance(value, int) and abs(value) >= 2**31:
        return float(value)  # reticulate would wrap it around
    return str.__str__(value) if isinstance(value, str) else value
