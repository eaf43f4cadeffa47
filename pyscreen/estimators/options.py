"""An estimator's parameters, taken from the signature of the function that it wraps."""

import inspect
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from joblib import effective_n_jobs
from sklearn.utils import check_random_state

from pyscreen._options import whole_number

# What holds a value for each row goes to `fit`, so that cross-validation can split it.
FIT_PARAMETERS = ("groups",)
_LEFT_OUT = (*FIT_PARAMETERS, "seed")


def initialiser(function: Callable[..., Any], **defaults: Any) -> Callable[..., None]:
    """An `__init__` that stores each option of `function`, as `clone` and `get_params` need.

    `defaults` changes those of the function, or adds parameters.
    """
    _, _, *options = inspect.signature(function).parameters.values()
    parameters = {each.name: each for each in options if each.name not in _LEFT_OUT}
    for name, default in {"random_state": 0, **defaults}.items():
        known = parameters.get(name, inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY))
        parameters[name] = known.replace(default=default)
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.Signature([own, *parameters.values()])

    def __init__(self: Any, *args: Any, **keywords: Any) -> None:
        bound = signature.bind(self, *args, **keywords)
        bound.apply_defaults()
        for name in parameters:
            setattr(self, name, bound.arguments[name])

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


def as_options(parameters: dict[str, Any]) -> dict[str, Any]:
    """The function's options, from parameters that follow scikit-learn's conventions."""
    options = dict(parameters)
    options["seed"] = _as_seed(options.pop("random_state"))
    options["n_jobs"] = _as_threads(options["n_jobs"])
    options["given"] = _column_keys(options["given"])
    return options


def _as_seed(random_state: Any) -> Any:
    if isinstance(random_state, Real):
        return whole_number("random_state", random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def _as_threads(n_jobs: Any) -> Any:
    if n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs < 0):
        return effective_n_jobs(n_jobs)
    return n_jobs


def _column_keys(given: Any) -> list[Any] | None:
    if given is None:
        return None
    keys = [given] if isinstance(given, str | Real) else given
    if not isinstance(keys, list | tuple | range) or not all(
        isinstance(key, str | Real) for key in keys
    ):
        raise TypeError(
            "given must be a list of names or positions of columns of X: cross-validation cannot "
            "split values that are passed apart, so add them to X"
        )
    return list(keys)
