"""Command-line options, made from a public function's signature and docstring.

They are read from its source, because importing it would keep `--help` waiting for NumPy.
"""

import argparse
import ast
import re
from collections.abc import Collection
from importlib.resources import files
from typing import Any

import pyscreen

_ENTRY = re.compile(r"^(\w+(?:, \w+)*) : (.*)\n((?: {4}.*\n?)+)", re.MULTILINE)


def add_options(group: Any, function: str, skipped: Collection[str]) -> None:
    """An option for each parameter. One that is not given is absent, so its default applies."""
    package, _, module = pyscreen._HOMES[function].rpartition(".")
    source = files(package).joinpath(f"{module}.py").read_text(encoding="utf-8")
    definition = next(
        node
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef) and node.name == function
    )
    described = {
        name: (kind, " ".join(text.split()))
        for names, kind, text in _ENTRY.findall(ast.get_docstring(definition) or "")
        for name in names.split(", ")
    }
    arguments = definition.args
    optional = arguments.args[len(arguments.args) - len(arguments.defaults) :]
    for parameter, default in zip(
        optional + arguments.kwonlyargs, [*arguments.defaults, *arguments.kw_defaults], strict=True
    ):
        if parameter.arg in skipped:
            continue
        assert parameter.annotation is not None and default is not None
        kind, text = described[parameter.arg]
        if isinstance(default, ast.Constant) and ast.unparse(default) not in ("None", "False"):
            text += f" Default: {default.value!s}."
        group.add_argument(
            "--" + parameter.arg.replace("_", "-"),
            default=argparse.SUPPRESS,
            help=text.replace("%", "%%"),
            **_form(ast.unparse(parameter.annotation), kind, ast.unparse(default)),
        )


def _form(annotation: str, kind: str, default: str) -> dict[str, Any]:
    types = set(annotation.split(" | ")) - {"None"}
    if types == {"bool"}:
        return {"action": "store_true" if default == "False" else argparse.BooleanOptionalAction}
    if kind.startswith("list"):
        return {"nargs": "+", "action": "extend", "metavar": "NAME"}
    if kind.startswith("{"):
        return {"metavar": "{" + "|".join(re.findall(r'"([^"]*)"', kind)) + "}"}
    if types <= {"int", "float"}:
        return {"type": number, "metavar": "N" if types == {"int"} else "X"}
    if types & {"int", "float"}:
        return {"type": _number_or_text, "metavar": "VALUE"}
    return {"metavar": "FILE" if kind == "path" else "TEXT"}


def number(text: str) -> int | float:
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _number_or_text(text: str) -> int | float | str:
    try:
        return number(text)
    except ValueError:
        return text
