"""A heat map of pairs: of features with responses, or of features with each other."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from pyscreen._types import Array
from pyscreen.plots.marks import PLAIN, Request, say, short, size_in_points
from pyscreen.plots.registry import figure

_SIDE = 25  # rows and columns, unless `top` says otherwise
_SIZE = (6.4, 5.4)


@figure("heatmap", "associations", default=True, size=_SIZE)
def draw_associations(ax: Axes, found: Any, request: Request) -> None:
    pairs = np.column_stack([found.features, found.responses])
    symmetric = found.is_network and found.method in ("pearson", "spearman")
    names = found._feature_labels, found._response_labels
    _draw_pairs(ax, pairs, found, names, symmetric, request.top or _SIDE)
    if not symmetric and len(pairs):
        ax.set(ylabel="Feature", xlabel="Response")


@figure("heatmap", "interactions", default=True, size=_SIZE)
def draw_interactions(ax: Axes, found: Any, request: Request) -> None:
    _draw_pairs(ax, found.pairs, found, (found._names_of,) * 2, True, request.top or _SIDE)


def _draw_pairs(ax: Axes, pairs: Array, found: Any, names: Any, symmetric: bool, side: int) -> None:
    """The rows and columns are those of the best pairs, which come first."""
    if not len(pairs):
        return say(ax, "No pair was kept")
    # By the evidence, since a curved relation has a strong one and a correlation near 0.
    values = np.copysign(found.log_pvalues / -np.log(10), found.effects)
    if symmetric:
        pairs = np.stack([pairs, pairs[:, ::-1]], axis=1).reshape(-1, 2)
        values = values.repeat(2)
    leaders = _modules(pairs, side) if symmetric else _best_of_each(pairs, side)
    down, across = (_slots(own, each) for own, each in zip(leaders, pairs.T, strict=True))
    inside = (down >= 0) & (across >= 0)
    cells = np.full(tuple(map(len, leaders)), np.nan)
    cells[down[inside], across[inside]] = values[inside]

    reach = np.abs(cells[np.isfinite(cells)]).max(initial=1)
    colours = colormaps["coolwarm"].with_extremes(bad="white")
    image = ax.imshow(cells.clip(-reach, reach), colours, vmin=-reach, vmax=reach, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="−log₁₀ p, with the sign of the effect", shrink=0.7)
    size = min(9, 0.55 * size_in_points(ax).min() / max(cells.shape))
    for axis, own, named, turn in zip((ax.yaxis, ax.xaxis), leaders, names, (0, 90), strict=True):
        labels = [short(name, 20) for name in named(own)]
        axis.set_ticks(range(len(own)), labels, fontsize=size, rotation=turn, **PLAIN)
    shown, total = (count // (1 + symmetric) for count in (inside.sum(), len(pairs)))
    ax.set_title(f"{shown:,} of the {total:,} kept pairs", fontsize="medium")


def _modules(pairs: Array, side: int) -> tuple[Array, Array]:
    """The best features, with those that share pairs side by side."""
    leaders = _first_distinct(pairs[:, 0], side)
    slots = _slots(leaders, pairs)
    linked = np.zeros((len(leaders),) * 2)
    linked[tuple(slots[(slots >= 0).all(axis=1)].T)] = 1
    ordered = leaders[reverse_cuthill_mckee(csr_array(linked), symmetric_mode=True)]
    return ordered, ordered


def _best_of_each(pairs: Array, side: int) -> tuple[Array, Array]:
    """The best responses, and their best features in turn, so that no response takes every row."""
    responses = _first_distinct(pairs[:, 1], side)
    own = [pairs[pairs[:, 1] == response, 0][:side] for response in responses]
    turns = np.concatenate([np.arange(len(each)) for each in own])
    listed = np.concatenate(own)
    features = _first_distinct(listed[np.argsort(turns, kind="stable")], side)
    return _first_distinct(listed[np.isin(listed, features)], side), responses


def _slots(leaders: Array, values: Array) -> Array:
    """Where each value is among the leaders, or −1."""
    slots = np.full(values.max() + 1, -1)
    slots[leaders] = np.arange(len(leaders))
    return slots[values]


def _first_distinct(values: Array, count: int) -> Array:
    _, first = np.unique(values, return_index=True)
    return values[np.sort(first)[:count]]
