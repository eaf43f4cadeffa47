"""The migrations of `CrossValidationResult` and `StabilityResult`."""

from pyscreen.results.migrations import features

STEPS = {1: features.from_format_1}
