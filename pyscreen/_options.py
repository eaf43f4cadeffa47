"""Checks of scalar options, with errors that name the option."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not low < float(value) < high:
        raise ValueError(f"{name} must be above {low:g} and below {high:g}, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, minimum: int = 0) -> int:
    """`value` as an int. 20.0 counts, because R has no other kind of 20."""
    if not number(name, value).is_integer() or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)
