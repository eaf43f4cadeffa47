"""A dot plot of each class's best markers."""

import numpy as np
from matplotlib.axes import Axes

from pyscreen.plots.marks import GREY, PLAIN, Request, names_of, short, size_in_points
from pyscreen.plots.registry import figure
from pyscreen.results.markers import MarkerResult

_COLUMNS = 36  # in all, unless `top` says how many for each class
_MOST_EACH = 6


@figure("dots", "markers", default=True, size=(9, 4.2))
def draw_dots(ax: Axes, marks: MarkerResult, request: Request) -> None:
    count = len(marks.classes)
    best = marks.ranking[:, : request.top or min(max(_COLUMNS // count, 1), _MOST_EACH)]
    columns = best.ravel()
    across, down = np.meshgrid(np.arange(len(columns)), np.arange(count))
    cell = (0.7 * size_in_points(ax) / (len(columns), count)).min().clip(max=16)
    drawn = ax.scatter(
        across,
        down,
        s=cell**2 * np.nan_to_num(marks.shares_in[:, columns]),
        c=marks.auc[:, columns],
        cmap="RdBu_r",
        vmin=0,
        vmax=1,
        edgecolors=GREY,
        linewidths=0.3,
    )
    ax.figure.colorbar(drawn, ax=ax, label="AUC", shrink=0.7, pad=0.02)
    for share in (0.25, 0.5, 1):
        ax.scatter([], [], s=cell**2 * share, color=GREY, label=f"{share:.0%} non-zero")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize="small")
    for border in range(best.shape[1], len(columns), best.shape[1]):
        ax.axvline(border - 0.5, color=GREY, linewidth=0.3)
    size = min(9, 1.1 * cell)
    names = [short(name, 20) for name in names_of(marks, columns)]
    ax.set_xticks(range(len(columns)), names, rotation=90, fontsize=size, **PLAIN)
    ax.set_yticks(range(count), list(map(short, marks.classes)), fontsize=size, **PLAIN)
    ax.set(xlim=(-0.7, len(columns) - 0.3), ylim=(count - 0.4, -0.6))
