"""y against each of the best features."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.features import Features
from pyscreen.data.problem import as_problem
from pyscreen.data.response import Response
from pyscreen.plots.marks import (
    BLUE,
    GREY,
    ORANGE,
    PLAIN,
    Request,
    dots,
    legend,
    names_of,
    say,
    short,
)
from pyscreen.plots.registry import figure

_MOST_DOTS = 2000
_FEW_VALUES = 10
_MOST_BINS = 40


def leading_columns(result: Any, top: int | None = None) -> Positions:
    """The best of the kept columns, or the nearest misses of a screen that kept none."""
    if result.kind == "select":
        terms = sorted(result.terms, key=lambda term: -abs(term.estimate))
        columns = dict.fromkeys(feature for term in terms for feature in term.features)
        return np.array(list(columns), dtype=np.intp)[:top]
    if len(result.selected):
        return result.selected[:top]
    return result.ranking[: result.n_tested][:top]


@figure("features", "screen", "select", needs_data=True, panels=lambda r: len(leading_columns(r)))
def draw_features(axes: Array, result: Any, request: Request) -> None:
    columns = leading_columns(result, len(axes))
    if not len(columns):
        return say(axes[0], "No feature was selected")
    reading = "classes" if result.response_kind == "classes" else "auto"
    problem = as_problem(request.X, request.y, response=reading)
    features, response = problem.features, problem.response
    rng = np.random.default_rng(0)
    rows = rng.choice(features.n_rows, min(features.n_rows, _MOST_DOTS), replace=False)
    y = response.values.astype(float)
    heights = _spread_out(y[rows], rng)
    for ax, column, name in zip(axes, columns.tolist(), names_of(result, columns), strict=True):
        column = _locate(features, result, column, name)
        x = features.take(np.array([column]))[:, 0]
        _draw_rows(ax, _spread_out(x[rows], rng), heights, response.with_rows(rows))
        levels = features.classes.get(column, features.grades.get(column))
        if response.kind == "ordered" and column not in features.classes:
            ax.plot(*_trend(x, y), color=ORANGE, linewidth=1.8)
        _scale(ax, ax.xaxis, x[rows], levels)
        _scale(ax, ax.yaxis, y[rows], response.labels)
        ax.set_xlabel(short(name), **PLAIN)
        spec = ax.get_subplotspec()
        if ax is axes[0] or spec is None or spec.is_first_col():
            unnamed = "y" if response.event is None else "Time"
            ax.set_ylabel(short(request.y) if isinstance(request.y, str) else unnamed, **PLAIN)
    if response.event is not None:
        legend(axes[0])


def _locate(features: Features, result: Any, column: int, name: str) -> int:
    """The result's column in this X: by name if both have names."""
    same_width = features.n_columns == len(
        result.scores if result.kind == "screen" else result.coef
    )
    if features.names is not None and result.feature_names is not None:
        if same_width and features.names[column] == name:
            return column
        if (found := features.find(name, "the result")) is not None:
            return found
    elif same_width:
        return column
    raise ValueError(
        f"X has {features.n_columns:,} columns, and {name!r} cannot be found among them; pass the "
        "X that gave this result"
    )


def _draw_rows(ax: Axes, x: Floats, y: Floats, response: Response) -> None:
    style: dict[str, Any] = {"size": 4, "alpha": 0.7} if len(x) < 500 else {"alpha": 0.35}
    if (event := response.event) is None:
        dots(ax, x, y, BLUE, **style)
    else:
        ax.plot(x[~event], y[~event], "+", color=GREY, markersize=4, alpha=0.6, label="censored")
        dots(ax, x[event], y[event], BLUE, label="event", **style)


def _spread_out(values: Floats, rng: np.random.Generator) -> Floats:
    """Jitter values that fall on a few points."""
    distinct = np.unique(values[np.isfinite(values)])
    if not 1 < len(distinct) <= min(_FEW_VALUES, len(values) / 3):
        return values
    return values + np.diff(distinct).min() * rng.uniform(-0.15, 0.15, len(values))


def _trend(x: Floats, y: Floats) -> tuple[list[float], list[float]]:
    """The median of y in bins of x that keep ties together; its mean if y has few values."""
    usable = np.isfinite(x) & np.isfinite(y)
    x, y = x[usable], y[usable]
    if not len(x):
        return [], []
    edges = np.unique(x[:_MOST_DOTS])
    if len(edges) > _FEW_VALUES:
        count = min(math.ceil(math.sqrt(len(x)) / 2), _MOST_BINS)
        edges = np.unique(np.quantile(x, np.arange(1, count + 1) / count))
    bins = np.searchsorted(edges, x)
    centre: Any = np.mean if len(np.unique(y)) <= _FEW_VALUES else np.median
    groups = [bins == k for k in np.flatnonzero(np.bincount(bins))]
    return [float(np.median(x[rows])) for rows in groups], [centre(y[rows]) for rows in groups]


def _scale(ax: Axes, axis: Axis, values: Floats, labels: tuple[str, ...] | None) -> None:
    """Name the classes, or compress tails that would squeeze most points into a line."""
    axis.set_tick_params(labelsize=8)
    if labels is not None:
        step = -(-len(labels) // _FEW_VALUES)
        slant: Any = {"rotation": 30, "ha": "right"} if axis is ax.xaxis else {}
        names = [short(label, 16) for label in labels[::step]]
        axis.set_ticks(range(0, len(labels), step), names, **slant, **PLAIN)
        return
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) <= _FEW_VALUES:
        if np.array_equal(distinct, distinct.round()):
            axis.set_ticks(distinct)
        return
    low, high = np.quantile(distinct, [0.25, 0.75])
    if distinct[-1] - distinct[0] > 25 * (high - low):
        set_scale: Any = ax.set_xscale if axis is ax.xaxis else ax.set_yscale
        if distinct[0] > 0:
            set_scale("log")
        else:
            set_scale("symlog", linthresh=10 ** np.round(np.log10(np.median(np.abs(distinct)))))
            axis.get_major_locator().set_params(numticks=7)  # type: ignore[call-arg]
        ax.autoscale()
