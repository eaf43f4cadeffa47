"""The migrations of `ScreenResult`."""

from typing import Any

from pyscreen.results.migrations import features


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    return features.from_format_1(content) | {"descriptions": {}}


STEPS = {1: _from_format_1}
