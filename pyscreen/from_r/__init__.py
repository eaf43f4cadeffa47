"""The Python end of the R package pyscreenr, which makes one call to `run` for each of its own."""

import inspect
import warnings
from contextlib import suppress
from functools import partial
from typing import Any

import pyscreen
from pyscreen.from_r import habits
from pyscreen.from_r.arguments import decoded
from pyscreen.from_r.results import encoded
from pyscreen.from_r.wording import RWording


def run(
    function: str, arguments: dict[str, Any], x_name: str = "x", fit: Any = None
) -> dict[str, Any]:
    """Call a function of pyscreen, or a method of a `fit` that R has kept.

    Returns `warnings`, and `value` or `error`, all in R's terms. `x_name` is what R calls X.
    """
    wording = RWording(x_name)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            reply = {"value": _value(_function(function, fit), decoded(arguments), wording)}
        except (TypeError, ValueError) as error:
            reply = {"error": _condition(error, wording)}
    messages = dict.fromkeys(wording(warning.message) for warning in caught)
    return {**reply, "warnings": list(messages)}


def _function(name: str, fit: Any) -> Any:
    if fit is None:
        return getattr(pyscreen, name)
    if name in ("fitted", "residuals"):
        return partial(getattr(habits, name), decoded(fit))
    return getattr(decoded(fit), name)


def _value(function: Any, arguments: dict[str, Any], wording: RWording) -> Any:
    _require_known(function, arguments)
    result = function(**arguments)
    value = encoded(result, wording)
    if isinstance(result, pyscreen.SelectResult):
        # A row that the fit left out may hold what it cannot predict from.
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            value["index"] = result.predict(arguments["X"], given=arguments.get("given"))
    return value


def _require_known(function: Any, arguments: dict[str, Any]) -> None:
    parameters = inspect.signature(function).parameters
    if all(each.kind is not each.VAR_KEYWORD for each in parameters.values()):
        for name in arguments.keys() - parameters.keys():
            raise TypeError(f"{name!r} is not an option of this function")


def _condition(error: Exception, wording: RWording) -> dict[str, Any]:
    """The fields of R's condition object."""
    argument, column, row = (getattr(error, name, None) for name in ("argument", "column", "row"))
    return {
        "message": wording(error),
        "argument": None if argument is None else wording.term(argument),
        "column": None if column is None else wording(column),
        "row": None if row is None else int(row) + wording.first,
    }
