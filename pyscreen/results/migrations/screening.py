"""The migrations of `ScreenResult`."""

from typing import Any

from pyscreen.results.migrations import features


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    settings = content["settings"] | {"missingness": "ignore"}
    return features.from_format_1(content) | {"descriptions": {}, "settings": settings}


STEPS = {1: _from_format_1}
