"""Figures of results, drawn with matplotlib."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "plots need matplotlib; run `pip install matplotlib`", name=error.name
    ) from error

from importlib import import_module
from pkgutil import iter_modules

from pyscreen.plots.dispatch import plot, save
from pyscreen.plots.registry import FIGURES

for _module in iter_modules(__path__):  # each registers its own figures
    import_module(f"{__name__}.{_module.name}")

# The figures for each kind of result. The first is its default.
KINDS = {record: tuple(figures) for record, figures in FIGURES.items()}

__all__ = ["KINDS", "plot", "save"]
