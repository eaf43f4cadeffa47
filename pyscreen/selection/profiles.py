"""What each term of a fit adds to the index along its features, for Python's plots and R's."""

from typing import Any, NamedTuple

import numpy as np

from pyscreen._types import Floats
from pyscreen.models.terms import Curve, Factor, Product, Term, term_from_dict
from pyscreen.results.selection import SelectResult

_CURVE_POINTS, _SURFACE_POINTS = 60, 15


class Axis(NamedTuple):
    name: str
    values: Floats  # of the feature, or the codes of its levels
    levels: tuple[str, ...] | None


class Profile(NamedTuple):
    label: str
    axes: tuple[Axis, ...]  # two for a product
    effects: Floats  # centred; with a dimension for each axis, and a last one for each index


def profiles(fit: SelectResult) -> list[Profile]:
    """One for each term that is no straight line, largest first."""
    described = fit.terms[len(fit.lines) :]
    pairs = sorted(zip(described, fit.derived, strict=True), key=lambda t: -abs(t[0].estimate))
    return [
        _profile(fit, each.label, term_from_dict(term.shape), term.coef) for each, term in pairs
    ]


def _profile(fit: SelectResult, label: str, term: Term, coef: Floats) -> Profile:
    parts = term.parts if isinstance(term, Product) else (term,)
    points = _CURVE_POINTS if len(parts) == 1 else _SURFACE_POINTS
    names = fit._names_of(term.features)
    axes = [_axis(name, part, points) for name, part in zip(names, parts, strict=True)]
    # A page has room for two features; any more are held at the end of their range.
    grid = np.meshgrid(
        *(a.values if k < 2 else a.values[-1:] for k, a in enumerate(axes)), indexing="ij"
    )
    for axis in axes[2:]:
        label += f", {axis.name} " + ("high" if axis.levels is None else f"= {axis.levels[-1]}")
    sources = {feature: each.ravel() for feature, each in zip(term.features, grid, strict=True)}
    effects = (term.columns(sources) - term.means) @ coef.reshape(term.df, -1)
    return Profile(label, tuple(axes[:2]), effects.reshape(*grid[0].shape[:2], -1))


def _axis(name: str, term: Any, points: int) -> Axis:
    if isinstance(term, Curve):
        scores = np.linspace(term.scores[0], term.scores[-1], points)
        return Axis(name, np.interp(scores, term.scores, term.values), None)
    if isinstance(term, Factor):
        codes = np.flatnonzero(np.array(term.slots) >= 0)
        return Axis(name, codes.astype(float), tuple(term.levels[code] for code in codes))
    return Axis(name, np.array([0, np.nan]), ("observed", "missing"))
