"""The migrations of `SelectResult`."""

from pyscreen.results.migrations import features

STEPS = {1: features.from_format_1}
