"""Command-line options, made from a public function's signature and docstring."""

import argparse
import inspect
import re
from collections.abc import Callable, Collection
from pathlib import Path
from types import NoneType
from typing import Any, get_args

_ENTRY = re.compile(r"^(\w+(?:, \w+)*) : (.*)\n((?: {4}.*\n?)+)", re.MULTILINE)
_SECTION = re.compile(r"^\w+\n-+\n", re.MULTILINE)


def optional_parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function).parameters.items()
    return {name: each for name, each in parameters if each.default is not each.empty}


def add_options(
    group: Any, function: Callable[..., Any], skipped: Collection[str], with_defaults: bool = True
) -> None:
    """An option for each parameter. One that is not given is absent, so its default applies."""
    described = _described(function)
    for name, parameter in optional_parameters(function).items():
        if name in skipped:
            continue
        kind, text = described.get(name, ("", ""))
        if with_defaults and parameter.default is not False and parameter.default not in (None, ()):
            text += f" Default: {parameter.default}."
        form = {"help": text.replace("%", "%%"), **_form(parameter, kind), **_FORMS.get(name, {})}
        group.add_argument(flag_of(name), default=argparse.SUPPRESS, **form)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def _described(function: Callable[..., Any]) -> dict[str, tuple[str, str]]:
    """The type and the text of each entry under Parameters."""
    after = (inspect.getdoc(function) or "").partition("Parameters\n----------\n")[2]
    return {
        name: (kind, " ".join(text.split()))
        for names, kind, text in _ENTRY.findall(_SECTION.split(after)[0])
        for name in names.split(", ")
    }


def _form(parameter: inspect.Parameter, kind: str) -> dict[str, Any]:
    types = set(get_args(parameter.annotation) or [parameter.annotation]) - {NoneType}
    if types == {bool}:
        return {
            "action": "store_true" if parameter.default is False else argparse.BooleanOptionalAction
        }
    if kind.startswith("list"):
        return {"nargs": "+", "action": "extend", "metavar": "NAME"}
    if kind.startswith("{"):
        return {"metavar": "{" + "|".join(re.findall(r'"([^"]*)"', kind)) + "}"}
    if types <= {int, float}:
        return {"type": number, "metavar": "N" if types == {int} else "X"}
    if types & {int, float}:
        return {"type": _number_or_text, "metavar": "VALUE"}
    return {"metavar": "FILE" if kind == "path" else "TEXT"}


def number(text: str) -> int | float:
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _number_or_text(text: str) -> int | float | str:
    try:
        return number(text)
    except ValueError:
        return text


# Parameters that take data in Python, and here the name of a column or of a file.
_FORMS: dict[str, dict[str, Any]] = {
    "given": {
        "nargs": "+",
        "action": "extend",
        "metavar": "COLUMN",
        "help": "Covariates to condition on.",
    },
    "groups": {
        "metavar": "COLUMN",
        "help": "Rows that share a value of this column, such as a donor, are not independent.",
    },
    "annotations": {"nargs": None, "action": "append", "metavar": "FILE"},
    "kinship": {
        "nargs": "?",
        "const": True,
        "type": Path,
        "metavar": "FILE",
        "help": "Allow for relatedness, estimated from the features or read from a square matrix "
        "in the order of the samples (.npy, or text without names, as PLINK and GEMMA write).",
    },
    "feature_loci": {"type": Path, "metavar": "FILE"},
    "response_loci": {"type": Path, "metavar": "FILE"},
    "times": {"nargs": "+", "action": "extend", "type": number, "metavar": "TIME"},
}
