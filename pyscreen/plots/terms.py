"""The curves, factors and products of a fit."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pyscreen._types import Array
from pyscreen.plots.marks import PALE, PLAIN, Request, legend, palette, say, short
from pyscreen.plots.registry import figure
from pyscreen.results.selection import SelectResult
from pyscreen.selection.profiles import Axis, Profile, profiles

_MOST_LEVELS = 30  # that a panel has room to name
_EFFECT = "Added to the index"


@figure("terms", "select", panels=lambda fit: len(fit.derived))
def draw_terms(axes: Array, fit: SelectResult, request: Request) -> None:
    if not fit.derived:
        return say(axes[0], "No term is more than a line")
    classes = fit.classes if fit.coef.ndim == 2 else None
    for ax, profile in zip(axes, profiles(fit), strict=False):
        ax.set_title(short(profile.label, 36), fontsize="medium", **PLAIN)
        ax.tick_params(labelsize=8)
        if len(profile.axes) == 2:
            _draw_surface(ax, profile, classes)
        else:
            (_draw_levels if profile.axes[0].levels else _draw_curve)(ax, profile, classes)
    if classes and (first := next((ax for ax in axes if ax.lines), None)):
        legend(first, inside=True)


def _draw_curve(ax: Axes, profile: Profile, classes: Any) -> None:
    (axis,) = profile.axes
    for effects, color, label in _by_class(profile, classes):
        ax.plot(axis.values, effects, color=color, label=label)
    ax.axhline(0, color=PALE, linewidth=0.8, zorder=0)
    ax.set_xlabel(short(axis.name), **PLAIN)
    ax.set_ylabel(_EFFECT)


def _draw_levels(ax: Axes, profile: Profile, classes: Any) -> None:
    order = np.argsort(profile.effects[:, -1], kind="stable")
    for effects, color, label in _by_class(profile, classes):
        ax.plot(effects[order], range(len(order)), "o", markersize=4, color=color, label=label)
    ax.axvline(0, color=PALE, linewidth=0.8, zorder=0)
    _name_levels(ax.yaxis, [(profile.axes[0].levels or ())[k] for k in order])
    ax.set_ylim(-0.6, len(order) - 0.4)
    ax.locator_params("x", nbins=3)
    ax.set_xlabel(_EFFECT)


def _draw_surface(ax: Axes, profile: Profile, classes: Any) -> None:
    index = np.abs(profile.effects).max(axis=(0, 1)).argmax()  # the class that it moves most
    effects = profile.effects[:, :, index]
    reach = np.abs(effects).max() or 1
    across, up = map(_coordinates, profile.axes)
    mesh = ax.pcolormesh(across, up, effects.T, cmap="RdBu_r", vmin=-reach, vmax=reach)
    bar = ax.figure.colorbar(mesh, ax=ax)
    bar.ax.tick_params(labelsize=7)
    if classes:
        bar.set_label(short(classes[index]), **PLAIN)
    for scale, axis in zip((ax.xaxis, ax.yaxis), profile.axes, strict=True):
        scale.set_label_text(short(axis.name), **PLAIN)
        if axis.levels:
            _name_levels(scale, axis.levels)
    if profile.axes[0].levels:
        ax.tick_params(axis="x", labelrotation=90 if len(across) > 3 else 0)


def _coordinates(axis: Axis) -> Array:
    return np.arange(len(axis.levels)) if axis.levels else axis.values


def _by_class(profile: Profile, classes: Any) -> Any:
    labels = [short(label, 16) for label in classes or [""]]
    return zip(profile.effects.T, palette(len(labels)), labels, strict=True)


def _name_levels(scale: Any, levels: Any) -> None:
    shown = np.unique(np.linspace(0, len(levels) - 1, _MOST_LEVELS).round().astype(int))
    names = [short(levels[k], 24) for k in shown]
    scale.set_ticks(shown, names, fontsize=min(8, 135 / len(shown)), **PLAIN)
