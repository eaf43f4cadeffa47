"""Figures of a screen: ranked scores, Manhattan, Q–Q, and the bandit's rounds."""

import math
import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.column import as_column
from pyscreen.data.table import Table
from pyscreen.plots.marks import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    PLAIN,
    RULE,
    Request,
    dots,
    legend,
    name_points,
    names_of,
    short,
    size_in_points,
)
from pyscreen.plots.registry import figure
from pyscreen.results.screening import ScreenResult

SURPRISE = "−log₁₀ p"
_NAMED = 8


@figure("scores", "screen", default=True)
def draw_scores(ax: Axes, result: ScreenResult, request: Request) -> None:
    ranking = result.ranking[: result.n_tested]
    ranks, scores = np.arange(1, len(ranking) + 1), result.scores[ranking]
    kept = np.isin(ranking, result.selected, kind="table")
    ax.set_xscale("log")  # so that the few best stand apart
    dots(ax, ranks[kept], scores[kept], BLUE, 5, label=f"kept ({kept.sum():,})", zorder=3)
    dots(ax, ranks[~kept], scores[~kept], PALE, label=f"dropped ({(~kept).sum():,})")
    if (threshold := result.settings["threshold"]) is not None:
        ax.axhline(threshold, label=f"threshold ({threshold:.3g})", **RULE)
    elif kept.any():
        cut = scores[kept].min()
        ax.axhline(cut, label=f"lowest kept score ({cut:.3g})", **RULE)
    if len(ranking) < 500_000:  # beyond, the digits would run together, and powers of ten stay
        ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set_xlim(0.85, max(1.2 * len(ranking), 10))
    ax.set(xlabel="Rank", ylabel=f"Score ({result.method})")
    legend(ax)
    top = slice(5 if request.top is None else request.top)
    name_points(ax, ranks[top], scores[top], names_of(result, ranking[top]))


@figure("manhattan", "screen", size=(9, 3.6))
def draw_manhattan(ax: Axes, result: ScreenResult, request: Request) -> None:
    place, shaded = _lay_out_columns(ax, len(result.scores), request)
    height = result.log_pvalues / -math.log(10)
    tested = np.zeros(len(height), dtype=bool)
    tested[fully_tested(result)] = True
    tested &= np.isfinite(place) & np.isfinite(height)
    for color, group in ((GREY, tested & ~shaded), (PALE, tested & shaded)):
        dots(ax, place[group], height[group], color, 3)
    kept = result.selected[tested[result.selected]]
    dots(ax, place[kept], height[kept], BLUE, 4, label=f"kept ({len(result.selected):,})")
    ax.axhline(math.log10(result.n_tested / 0.05), label="Bonferroni 5%", **RULE)
    if (found := result.qvalues <= 0.05).any():
        cutoff = _fdr_height(result, int(found.sum()))
        ax.axhline(cutoff, color=ORANGE, linewidth=0.8, label="FDR 5%")
    ax.set_ylabel(SURPRISE)
    ax.margins(x=0.01, y=0.08)
    ax.set_ylim(bottom=0)
    legend(ax)
    named = _peaks(kept[found[kept]] if request.top is None else kept, place, request.top)
    name_points(ax, place[named], height[named], names_of(result, named))


@figure("qq", "screen", size=(4.8, 4.5))
def draw_qq(ax: Axes, result: ScreenResult, request: Request) -> None:
    from scipy.special import betaincinv

    tests = max(1, result.n_tested - result.n_constant)
    observed = np.sort(result.log_pvalues[fully_tested(result)]) / -math.log(10)
    expected = -np.log10((np.arange(len(observed)) + 0.5) / tests)
    # The k-th smallest of m independent uniform values follows Beta(k, m + 1 − k).
    k = np.unique(np.geomspace(1, tests, 200).round())
    diagonal = -np.log10((k - 0.5) / tests)
    low, high = -np.log10(betaincinv(k, tests + 1 - k, [[0.975], [0.025]]))
    ax.fill_between(diagonal, low, high, color=PALE, alpha=0.5, linewidth=0, label="95% of noise")
    ax.plot(diagonal, diagonal, color=GREY, linewidth=0.8)
    finite = np.isfinite(observed)
    what = "survivors" if len(result.round_rows) > 1 else "features"
    label = f"{what} (inflation {result.inflation:.2f})"
    dots(ax, expected[finite], observed[finite], BLUE, 4, label=label)
    ax.set(xlabel=f"Expected {SURPRISE}", ylabel=f"Observed {SURPRISE}")
    legend(ax)


@figure("bandit", "screen")
def draw_bandit(ax: Axes, result: ScreenResult, request: Request) -> None:
    if not result.settings["bandit"]:
        raise ValueError('the "bandit" plot needs a screen that was run with bandit=True')
    rounds = np.arange(1, len(result.round_rows) + 1)
    ax.plot(rounds, result.round_features, "o-", color=BLUE, label="features scored")
    ax.plot(rounds, result.round_rows, "s-", color=ORANGE, markersize=5, label="rows used")
    if len(result.selected):
        ax.axhline(len(result.selected), label=f"kept ({len(result.selected):,})", **RULE)
    share = result.cells_read / (result.n_samples * result.n_tested)
    ax.set(xlabel=f"Round ({share:.0%} of X read in all)", ylabel="Count", yscale="log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    legend(ax)


def fully_tested(result: ScreenResult) -> Positions:
    """The columns that vary, and that the bandit did not drop before it had a p-value."""
    return result.ranking[: min(result.n_tested - result.n_constant, result.round_features[-1])]


def _fdr_height(result: ScreenResult, found: int) -> float:
    """−log₁₀ of the p-value at which the step-up rule stopped, having found this many."""
    tests = result.n_tested
    penalty = (1 / np.arange(1, tests + 1)).sum() if result.settings["fdr_method"] == "by" else 1
    return math.log10(tests * penalty / (0.05 * found))


def _peaks(best_first: Positions, place: Floats, count: int | None) -> Positions:
    """The best columns, one from each neighbourhood."""
    reach = (np.nanmax(place) - np.nanmin(place)) / 200
    peaks: list[int] = []
    while len(best_first) and len(peaks) < (_NAMED if count is None else count):
        peaks.append(best_first[0])
        best_first = best_first[np.abs(place[best_first] - place[best_first[0]]) > reach]
    return np.array(peaks, dtype=np.intp)


def _lay_out_columns(ax: Axes, p: int, request: Request) -> tuple[Floats, Array]:
    """Each column's place on the x axis (NaN if unknown), and whether its chromosome is shaded."""
    chromosomes, base_pairs = (_locus(request, name, p) for name in ("chromosomes", "base_pairs"))
    if base_pairs is not None and base_pairs.levels is not None:
        raise TypeError("base_pairs must hold numbers, not strings")
    place = np.arange(p, dtype=float) if base_pairs is None else base_pairs.numbers().astype(float)
    if chromosomes is None:
        ax.set_xlabel("Column" if base_pairs is None else "Position")
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        ax.xaxis.set_major_formatter("{x:,.0f}")
        return place, np.zeros(p, dtype=bool)
    if chromosomes.missing is not None:
        place[chromosomes.missing] = np.nan
    known = np.flatnonzero(np.isfinite(place))
    if not len(known):
        raise ValueError("no column has both a chromosome and a position; leave those out")
    values, codes = np.unique(chromosomes.values[known], return_inverse=True)
    labels = [chromosomes.levels[v] if chromosomes.levels else f"{v:g}" for v in values.tolist()]
    order = np.array(sorted(range(len(labels)), key=lambda k: _natural(labels[k])))
    codes = np.argsort(order)[codes]
    first, last = np.full(len(order), np.inf), np.full(len(order), -np.inf)
    np.minimum.at(first, codes, place[known])
    np.maximum.at(last, codes, place[known])
    spans = last - first
    widths = spans + (0.1 * spans.mean() or 1)
    starts = np.cumsum(widths) - widths
    place[known] += (starts - first)[codes]
    _label_chromosomes(ax, starts + spans / 2, [labels[k] for k in order], widths.sum())
    shaded = np.zeros(p, dtype=bool)
    shaded[known] = codes % 2 == 1
    return place, shaded


def _locus(request: Request, name: str, p: int) -> Any:
    values = getattr(request, name)
    if values is None and isinstance(request.X, Table):
        values = getattr(request.X, name)
    if values is None:
        return None
    column = as_column(values, name)
    if len(column) != p:
        raise ValueError(f"{name} has {len(column):,} entries; pass one for each of {p:,} columns")
    return column


def _natural(label: str) -> list[Any]:
    """A key that puts chr2 before chr10, and both before chrX."""
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d+)", label))]


def _label_chromosomes(ax: Axes, centres: Floats, labels: list[str], length: float) -> None:
    """As many labels as fit: an assembly may have thousands of contigs."""
    character = length * 5.5 / size_in_points(ax)[0]
    ticks, end = {}, -np.inf
    for centre, label in zip(centres.tolist(), labels, strict=True):
        text = short(label.removeprefix("chr"), 12)
        if centre - (half := character * (len(text) + 0.3) / 2) > end:
            ticks[centre], end = text, centre + half
    ax.set_xticks(list(ticks), list(ticks.values()), fontsize=8, **PLAIN)
    ax.set_xlabel("Chromosome")
