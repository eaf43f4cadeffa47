"""The fields that every result about features has."""

import re
from typing import Any


def from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had the kind of response only in words."""
    words, kind = content["response"], "ordered"
    if words.startswith("censored"):
        kind = "censored"
    elif re.fullmatch(r"\d+ classes", words):
        kind = "classes"
    return content | {"response_kind": kind}
