"""Checks of scalar options, with errors that name the option."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

from pyscreen._messages import InputError, InputTypeError, Text


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputTypeError("{argument} must be a number, not {value}", **_named(name, value))
    if not low < float(value) < high:
        raise InputError(
            "{argument} must be above {low:g} and below {high:g}, not {value}",
            low=low,
            high=high,
            **_named(name, value),
        )
    return float(value)


def whole_number(name: str, value: Any, minimum: int = 0) -> int:
    """`value` as an int. 20.0 counts, because R has no other kind of 20."""
    if not number(name, value).is_integer() or value < minimum:
        raise InputError(
            "{argument} must be a whole number of at least {minimum}, not {value}",
            minimum=minimum,
            **_named(name, value),
        )
    return int(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(
            "{argument} must be one of {choices}, not {value}",
            choices=", ".join(map(repr, choices)),
            **_named(name, value),
        )
    return value


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputTypeError(
            "{argument} must be {True} or {False}, not {value}", **_named(name, value)
        )
    return bool(value)


def _named(name: str, value: Any) -> dict[str, Any]:
    if value is None or isinstance(value, bool):
        return {"argument": name, "value": Text(f"{{{value}}}")}
    # R sends 2 as 2.0.
    spelt = str(value).removesuffix(".0") if isinstance(value, Real) else repr(value)
    return {"argument": name, "value": spelt}
