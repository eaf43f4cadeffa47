"""Figures of results, drawn with matplotlib."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "plots need matplotlib; run `pip install matplotlib`", name=error.name
    ) from error

from pyscreen.plots.dispatch import KINDS, plot, save

__all__ = ["KINDS", "plot", "save"]
