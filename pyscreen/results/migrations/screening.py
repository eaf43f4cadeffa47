"""The migrations of `ScreenResult`."""

from typing import Any


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    return content


STEPS = {1: _from_format_1}
