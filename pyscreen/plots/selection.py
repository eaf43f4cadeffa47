"""Figures of a selection: coefficients, the penalised path, and frequencies over resamples."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from pyscreen.plots.marks import (
    BLUE,
    GREY,
    PALE,
    PLAIN,
    RULE,
    Request,
    legend,
    name_points,
    name_width,
    names_of,
    say,
    short,
    size_in_points,
)
from pyscreen.plots.registry import figure
from pyscreen.results.resampling import ResamplingResult, StabilityResult
from pyscreen.results.selection import SelectResult

_ROWS = 20
_BESIDE_ENDS = [(12, up) for up in (-4, -9, 1, -14, 6, -19, 11)]  # in points


@figure("coefficients", "select", default=True)
def draw_coefficients(ax: Axes, fit: SelectResult, request: Request) -> None:
    table = fit.table()
    if not len(fit.estimates):
        return say(ax, "No feature was selected")
    covariate = table["position"] < 0
    shown = np.lexsort((-np.abs(fit.estimates), covariate))[: request.top or _ROWS]
    rows = np.arange(len(shown))
    for group, color, label in ((~covariate, BLUE, "selected"), (covariate, GREY, "given")):
        if (here := group[shown]).any():
            own = shown[here]
            ax.hlines(rows[here], table["lower"][own], table["upper"][own], color=color)
            ax.plot(fit.estimates[own], rows[here], "o", color=color, label=label)
    ax.axvline(0, color=PALE, linewidth=0.8, zorder=0)
    intervals = " (with 95% interval)" if np.isfinite(table["lower"]).any() else ""
    ax.set_xlabel(f"Standardised coefficient{intervals}")
    _name_rows(ax, [table["feature"][k] for k in shown], len(fit.estimates))
    if covariate.any():
        legend(ax)


@figure("path", "select")
def draw_path(ax: Axes, fit: SelectResult, request: Request) -> None:
    drawn = fit.path_lambdas > 0
    lambdas, coef = fit.path_lambdas[drawn], fit.path_coef[drawn]
    if not coef.size:
        return say(ax, "No penalised path was fitted")
    chosen = np.isin(fit.path_features, fit.selected)
    style: dict[str, Any] = {"marker": "." if len(lambdas) < 30 else "", "linewidth": 1.2}
    for group, color, label in ((~chosen, PALE, "not selected"), (chosen, BLUE, "selected")):
        if group.any():
            ax.plot(lambdas, coef[:, group], color=color, **style)[0].set_label(label)
    ax.set_xscale("log")
    if fit.chosen_lambda > 0:
        ax.axvline(fit.chosen_lambda, label=f"chosen λ ({fit.chosen_lambda:.3g})", **RULE)
    named = np.lexsort((-np.abs(coef[-1]), ~chosen))
    named = named[: min(chosen.sum(), _ROWS) if request.top is None else request.top]
    names = names_of(fit, fit.path_features[named])
    # Reversed, so that features enter from left to right, and with room for their names.
    room = min(0.5, (20 + max(map(name_width, names), default=0)) / size_in_points(ax)[0])
    span = max(lambdas.max() / lambdas.min(), 2)
    ax.set_xlim(lambdas.max() * span**0.04, lambdas.min() / span ** (room / (1 - room)))
    ax.xaxis.set_major_formatter("{x:.2g}")
    ticks = (1,) if span > 300 else (1, 2, 5) if span > 4 else (1, 1.5, 2, 3, 5, 7)
    ax.xaxis.set_major_locator(LogLocator(subs=ticks))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set(xlabel=f"λ ({fit.settings['penalty'].upper()})", ylabel="Standardised coefficient")
    legend(ax)
    name_points(ax, np.full(len(named), lambdas[-1]), coef[-1, named], names, _BESIDE_ENDS)


@figure("frequencies", "stability", "cross_validation", default=True)
def draw_frequencies(ax: Axes, result: ResamplingResult, request: Request) -> None:
    ranking = result.ranking
    if not len(ranking):
        return say(ax, "No feature was ever selected")
    shown = ranking[: request.top or _ROWS]
    ax.barh(np.arange(len(shown)), result.frequencies[shown], 0.7, color=BLUE)
    unit = "folds"
    if isinstance(result, StabilityResult):
        unit = "subsamples"
        ax.axvline(result.min_frequency, label="min_frequency", **RULE)
        legend(ax)
    ax.set(xlabel=f"Share of {len(result.sizes)} {unit} that selected the feature", xlim=(0, 1))
    _name_rows(ax, names_of(result, shown), len(ranking))


def _name_rows(ax: Axes, names: list[str], total: int) -> None:
    size = min(10, 0.8 * size_in_points(ax)[1] / len(names))
    ax.set_yticks(range(len(names)), list(map(short, names)), fontsize=size, **PLAIN)
    ax.set_ylim(len(names) - 0.4, -0.6)
    if total > len(names):
        ax.set_ylabel(f"The first {len(names)} of {total:,}")
