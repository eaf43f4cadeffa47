"""A record's content as strict JSON, in which arrays carry their type and NaN and ±inf a tag."""

import json
from typing import Any

import numpy as np

_NOT_FINITE = ("nan", "inf", "-inf")
_ITEM_TYPES: dict[str, set[type]] = {
    "b": {bool},
    "i": {int},
    "u": {int},
    "f": {int, float, str},
    "U": {str},
}


def dumps(content: dict[str, Any]) -> str:
    return json.dumps(_encode(content), allow_nan=False)


def loads(text: str) -> Any:
    """What `dumps` was given, with tuples for lists. It has yet to be migrated and checked."""
    try:
        parsed = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"this is not a saved result, as it is not whole JSON: {error}") from None
    return _decode(parsed, "it")


def damaged(cause: str) -> ValueError:
    return ValueError(f"this saved result is damaged: {cause}; save it again from the analysis")


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        items = value.ravel().tolist()
        if value.dtype.kind == "f":
            for position in np.flatnonzero(~np.isfinite(value)):
                items[position] = str(items[position])
        return {"dtype": value.dtype.str, "shape": value.shape, "values": items}
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_encode(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, name) for item in value)
    if not isinstance(value, dict):
        return value
    if value.keys() == {"dtype", "shape", "values"}:
        return _array(value["dtype"], value["shape"], value["values"], name)
    if value.keys() == {"float"} and value["float"] in _NOT_FINITE:
        return float(value["float"])
    return {key: _decode(item, key) for key, item in value.items()}


def _array(dtype: Any, shape: Any, items: Any, name: str) -> Any:
    try:
        # NumPy would read null as NaN and 1.5 as the position 1.
        if set(map(type, items)) <= _ITEM_TYPES[np.dtype(dtype).kind]:
            return np.array(items, dtype=dtype).reshape(shape)
    except KeyError, OverflowError, TypeError, ValueError:
        raise damaged(f"{name} is not an array of its stated type and shape") from None
    raise damaged(f"{name} holds a null, or another value that is not of its type")
