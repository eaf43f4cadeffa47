"""The migrations of `ScreenResult`."""

from typing import Any

import numpy as np

from pyscreen.results.migrations import features


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    effects: dict[str, Any] = {"effects": np.full(len(content["scores"]), np.nan)}  # not kept
    effects |= dict.fromkeys(("slopes", "slope_errors", "auc"))
    return features.from_format_1(content) | {"descriptions": {}} | effects


STEPS = {1: _from_format_1}
