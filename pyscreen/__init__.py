"""Model-free feature screening and variable selection for data with far too many features."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pyscreen import _forks as _forks  # has to be watching before any fork
from pyscreen._messages import InputError as InputError
from pyscreen._messages import InputTypeError as InputTypeError
from pyscreen._version import __version__

if TYPE_CHECKING:
    from pyscreen.data.column import Categorical as Categorical
    from pyscreen.data.response import Survival as Survival
    from pyscreen.data.table import Table as Table
    from pyscreen.files.read import read as read
    from pyscreen.results.associations import AssociationResult as AssociationResult
    from pyscreen.results.interactions import InteractionResult as InteractionResult
    from pyscreen.results.markers import MarkerResult as MarkerResult
    from pyscreen.results.resampling import CrossValidationResult as CrossValidationResult
    from pyscreen.results.resampling import StabilityResult as StabilityResult
    from pyscreen.results.screening import ScreenResult as ScreenResult
    from pyscreen.results.selection import SelectResult as SelectResult
    from pyscreen.screening.associations.associate import associate as associate
    from pyscreen.screening.interactions import interactions as interactions
    from pyscreen.screening.markers import markers as markers
    from pyscreen.screening.screen import screen as screen
    from pyscreen.screening.xi import xi as xi
    from pyscreen.selection.resampling import cross_validate as cross_validate
    from pyscreen.selection.resampling import stability as stability
    from pyscreen.selection.select import select as select
    from pyscreen.stats.pairs import concordance as concordance
    from pyscreen.stats.pairs import smoothed_concordance as smoothed_concordance

# Each name loads on first use, so that `pyscreen --help` need not wait for NumPy.
_HOMES = {
    "screen": "pyscreen.screening.screen",
    "xi": "pyscreen.screening.xi",
    "ScreenResult": "pyscreen.results.screening",
    "Categorical": "pyscreen.data.column",
    "Survival": "pyscreen.data.response",
    "Table": "pyscreen.data.table",
    "read": "pyscreen.files.read",
    "concordance": "pyscreen.stats.pairs",
    "smoothed_concordance": "pyscreen.stats.pairs",
    "select": "pyscreen.selection.select",
    "cross_validate": "pyscreen.selection.resampling",
    "stability": "pyscreen.selection.resampling",
    "SelectResult": "pyscreen.results.selection",
    "CrossValidationResult": "pyscreen.results.resampling",
    "StabilityResult": "pyscreen.results.resampling",
    "associate": "pyscreen.screening.associations.associate",
    "markers": "pyscreen.screening.markers",
    "AssociationResult": "pyscreen.results.associations",
    "MarkerResult": "pyscreen.results.markers",
    "interactions": "pyscreen.screening.interactions",
    "InteractionResult": "pyscreen.results.interactions",
}
_SUBMODULES = ("datasets", "estimators", "plots")

__all__ = ["InputError", "InputTypeError", "__version__"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"pyscreen.{name}")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'pyscreen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBMODULES])
