"""pyscreen's messages in R's terms: its names for things, and counting from 1."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from pyscreen._messages import Wording

NAME_FIELDS = ("feature_names", "response_names")  # of records: None where there were no names


class RWording(Wording):
    first = 1
    terms: ClassVar = {
        "X": "x",
        "fitted_X": "x",
        "Y": "y",
        "None": "NULL",
        "True": "TRUE",
        "False": "FALSE",
        "NaN": "NA",
        "Survival": "Surv",
        "ordered_categories": "an ordered factor",
        "a_categorical_type": "a factor",
        "column_prefix": "V",
        "screen": "screen_features",
        "select": "select_features",
        "cross_validate": "cross_validate_selection",
        "stability": "selection_stability",
        "interactions": "screen_interactions",
        "associate": "associate_features",
        "markers": "find_markers",
    }

    def __init__(self, x_name: str = "x") -> None:
        self.x_name = x_name

    def term(self, name: str) -> str:
        return self.x_name if name == "X" else super().term(name)


class UnnamedColumns(Sequence[str]):
    """V1, V2, ..., spelt out only when a report asks for one."""

    def __len__(self) -> int:
        return 2**31 - 1  # as many as a matrix of R's can have

    def __getitem__(self, position: Any) -> Any:
        return f"V{position + 1}"


def in_r_terms(result: Any, wording: Wording) -> Any:
    """The record with the names and notes from which its report will read as R's."""
    changes: dict[str, Any] = {}
    for name, value in vars(result).items():
        if name in ("notes", "given_names"):
            changes[name] = tuple(map(wording, value))
        elif name in NAME_FIELDS and value is None:
            changes[name] = UnnamedColumns()
    return replace(result, **changes)
