"""Checks saved content against the annotations of the dataclass that it is to fill."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.results.encoding import damaged

_ARRAY_KINDS: dict[Any, str] = {Floats: "f", Positions: "iu", Bools: "b", Array: "biufU"}
_SCALARS: dict[Any, Any] = {int: Integral, float: Real, bool: (bool, np.bool_)}
_hints = cache(get_type_hints)


def built(cls: Any, content: Any, name: str = "it") -> Any:
    """The dataclass `cls`, from a dict that must hold each of its fields and nothing else."""
    if not isinstance(content, dict):
        raise damaged(f"{name} is not a set of named fields")
    wanted = [field.name for field in fields(cls)]
    require_keys(name, content, wanted)
    if unknown := sorted(content.keys() - set(wanted)):
        raise damaged(f"{name} has the unknown field {unknown[0]!r}")
    return cls(**{key: _typed(content[key], _hints(cls)[key], key) for key in wanted})


def require(holds: Any, cause: str) -> None:
    if not holds:
        raise damaged(cause)


def require_keys(name: str, content: dict[str, Any], keys: Iterable[str]) -> None:
    for key in keys:
        require(key in content, f"{name} lacks {key!r}")


def require_shape(shape: int | tuple[int, ...], **values: Any) -> None:
    """Arrays or tuples, by name. Those that are None pass."""
    shape = shape if isinstance(shape, tuple) else (shape,)
    for name, value in values.items():
        if value is not None:
            found = value.shape if isinstance(value, np.ndarray) else (len(value),)
            require(found == shape, f"{name} has the shape {found}, where {shape} is needed")


def require_positions(count: int, **values: Any) -> None:
    """Each must hold whole numbers from 0 to `count` − 1."""
    for name, value in values.items():
        positions = np.asarray(value)
        if positions.size:
            holds = positions.dtype.kind in "iu" and 0 <= positions.min() <= positions.max() < count
            require(holds, f"{name} holds a position outside 0 to {count - 1}")


def require_finite(**values: Any) -> None:
    for name, value in values.items():
        require(np.isfinite(value).all(), f"{name} holds a value that is not finite")


def _typed(value: Any, annotation: Any, name: str) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return value
    if is_dataclass(annotation):
        return built(annotation, value, name)
    if origin in (Union, UnionType):  # an optional field
        return None if value is None else _typed(value, arguments[0], name)
    if annotation in _ARRAY_KINDS:
        holds = isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS[annotation]
        holds = holds and value.ndim > 0
    elif origin is Literal:
        holds = isinstance(value, str) and value in arguments
    elif origin is tuple and isinstance(value, tuple | list):
        if set(map(type, value)) <= {arguments[0]}:  # at C's speed, for millions of names
            return tuple(value)
        return tuple(_typed(item, arguments[0], name) for item in value)
    else:
        holds = isinstance(value, _SCALARS.get(annotation, origin or annotation))
    require(holds, f"{name} is {'null' if value is None else 'of the wrong type'}")
    return value
