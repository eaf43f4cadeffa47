"""Results as the plain values that reticulate turns into R's vectors and lists."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._types import Array
from pyscreen.from_r.arguments import NA_INTEGER
from pyscreen.from_r.wording import Wording
from pyscreen.results.report import Report
from pyscreen.results.resampling import CrossValidationResult, StabilityResult
from pyscreen.results.screening import ScreenResult
from pyscreen.results.selection import SelectResult

_Result = ScreenResult | SelectResult | CrossValidationResult | StabilityResult

# The fields that count from 1 in R. Python's −1, for none, becomes NA.
_POSITIONS = frozenset(
    ["ranking", "selected", "position", "path_features", "admitted", "dropped", "model", "start"]
)


def encoded(value: Any, wording: Wording) -> Any:
    if isinstance(value, Report):
        value = _text(value.heading, value.notes, wording)
    elif isinstance(value, _Result):
        value = _record(value, wording)
    return _plain(value)


def _record(result: _Result, wording: Wording) -> Any:
    content = result.to_dict()
    del content["feature_names"]  # R has them, and there may be millions
    content["given_names"] = _strings(wording.names, result.given_names)
    if isinstance(result, ScreenResult):
        return content | _text(result._heading(), result._notes(), wording)
    if isinstance(result, SelectResult):
        report, layout = result.summary(), content.pop("layout")
        content["table"] = result.table()
        content["duplicates"] = list(map(_from_one, result.duplicates))
        content["given_columns"] = _strings(str, (entry["name"] for entry in layout["given"]))
        # Without the two fields that grow with p, which R keeps anyway.
        content["json"] = replace(result, coef=np.empty(0), feature_names=None).to_json()
    else:
        content["ranking"] = result.ranking
        report = result.summary(len(result.frequencies))
        if isinstance(result, StabilityResult):
            content["selected"] = result.selected
        else:
            content["folds"] = _from_one(content["folds"])
    return content | _text(report.heading, report.notes, wording)


def _text(heading: Iterable[str], notes: Iterable[str], wording: Wording) -> dict[str, Array]:
    return {"heading": _strings(wording.names, heading), "notes": _strings(wording.sentence, notes)}


def _strings(reword: Callable[[str], str], texts: Iterable[str]) -> Array:
    return np.array(list(map(reword, texts)), dtype=str)


def _from_one(positions: Any) -> Array:
    shifted = np.array(positions, dtype=np.int32)
    shifted += 1
    shifted[shifted == 0] = NA_INTEGER
    return shifted


def _plain(value: Any, name: str = "") -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item, key) for key, item in value.items()}
    if name in _POSITIONS:
        return _from_one(value)
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    if isinstance(value, np.ndarray) and value.dtype == np.int64:
        return value.astype(np.int32)  # counts of rows or columns; reticulate would make doubles
    if isinstance(value, int) and abs(value) >= 2**31:
        return float(value)  # reticulate would wrap it around
    return value
