"""Evidence against effect."""

import math

import numpy as np
from matplotlib.axes import Axes

from pyscreen.plots.marks import BLUE, ORANGE, PALE, Request, dots, legend, name_points, names_of
from pyscreen.plots.registry import figure
from pyscreen.plots.screening import SURPRISE, fully_tested
from pyscreen.results.screening import ScreenResult

_NAMED = 10


@figure("volcano", "screen")
def draw_volcano(ax: Axes, result: ScreenResult, request: Request) -> None:
    # A correlation is nearly a function of its p-value, so a slope says more where there is one.
    has_slopes = result.slopes is not None
    effects = result.slopes if has_slopes else result.effects
    if effects is None or not np.isfinite(effects).any():
        raise ValueError('the "volcano" plot needs effects, and this result has none')
    heights = result.log_pvalues / -math.log(10)
    columns = fully_tested(result)
    columns = columns[np.isfinite(effects[columns]) & np.isfinite(heights[columns])]
    found = result.qvalues[columns] <= 0.05
    dots(ax, effects[columns[~found]], heights[columns[~found]], PALE)
    for color, side, word in ((BLUE, effects < 0, "down"), (ORANGE, effects >= 0, "up")):
        own = columns[found & side[columns]]
        dots(ax, effects[own], heights[own], color, 4, label=f"{word} at 5% FDR ({len(own):,})")
    ax.axvline(0, color=PALE, linewidth=0.8, zorder=0)
    ax.set(xlabel="Slope" if has_slopes else f"Effect ({result.method})", ylabel=SURPRISE)
    ax.margins(0.08)
    ax.set_ylim(bottom=0)
    legend(ax)
    named = columns[found][:_NAMED] if request.top is None else columns[: request.top]
    name_points(ax, effects[named], heights[named], names_of(result, named))
