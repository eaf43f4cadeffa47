"""Results as the plain values that reticulate turns into R's vectors and lists."""

from typing import Any

import numpy as np

from pyscreen.from_r.wording import Wording
from pyscreen.results.screening import ScreenResult

_POSITIONS = ("ranking", "selected")  # the fields that count from 1 in R


def encoded(value: Any, wording: Wording) -> Any:
    if isinstance(value, ScreenResult):
        value = _screen(value, wording)
    return _plain(value)


def _screen(result: ScreenResult, wording: Wording) -> dict[str, Any]:
    content = result.to_dict()
    del content["feature_names"]  # R has them, and there may be millions
    return content | {
        "given_names": np.array(list(map(wording.names, result.given_names)), dtype=str),
        "heading": list(map(wording.names, result._heading())),
        "notes": np.array(list(map(wording.sentence, result._notes())), dtype=str),
    }


def _plain(value: Any, name: str = "") -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item, key) for key, item in value.items()}
    if name in _POSITIONS:
        return np.add(value, 1, dtype=np.int32, casting="unsafe")
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    if isinstance(value, np.ndarray) and value.dtype == np.int64:
        return value.astype(np.int32)  # counts of rows or columns; reticulate would make doubles
    if isinstance(value, int) and abs(value) >= 2**31:
        return float(value)  # reticulate would wrap it around
    return value
