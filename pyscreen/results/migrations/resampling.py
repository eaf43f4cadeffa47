"""The migrations of `CrossValidationResult` and `StabilityResult`."""

from typing import Any

from pyscreen.results.migrations import features

_OLD_ERRORS = "Standard errors take the folds' fits as given, and so are too small on weak signals."


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    added = (_OLD_ERRORS,) if "std_error" in content else ()
    return features.from_format_1(content) | {"notes": (*content["notes"], *added)}


STEPS = {1: _from_format_1}
