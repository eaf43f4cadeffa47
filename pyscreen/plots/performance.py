"""How a fit for prediction did on held-out rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from pyscreen.plots.marks import BLUE, GREY, ORANGE, PALE, RULE, Request, legend
from pyscreen.plots.registry import figure
from pyscreen.results.calibration import Performance
from pyscreen.results.selection import SelectResult


def _performance(fit: SelectResult, kind: str) -> Performance:
    if fit.performance is None:
        raise ValueError(f'the "{kind}" plot needs held-out predictions: fit with goal="predict"')
    return fit.performance


@figure("calibration", "select", size=(4.8, 4.5))
def draw_calibration(ax: Axes, fit: SelectResult, request: Request) -> None:
    found = _performance(fit, "calibration")
    what = "mean of y" if fit.calibration and fit.calibration.quantiles else "chance of the class"
    if fit.response_kind == "censored":
        what = f"chance to outlive {found.horizon:.3g}"
    ends = [extreme([found.predicted, found.observed]) for extreme in (np.nanmin, np.nanmax)]
    ax.plot(ends, ends, label="perfect", **RULE)
    label = f"held-out rows, in {len(found.counts)} bins"
    ax.plot(found.predicted, found.observed, "o-", color=BLUE, linewidth=1, label=label)
    ax.set(xlabel=f"Predicted {what}", ylabel="Observed")
    ax.locator_params(nbins=5)
    legend(ax)


@figure("sizes", "select")
def draw_sizes(ax: Axes, fit: SelectResult, request: Request) -> None:
    found = _performance(fit, "sizes")
    sizes, means, errors = found.sizes.clip(1), found.concordances, found.std_errors
    ax.fill_between(
        sizes,
        means - errors,
        means + errors,
        color=PALE,
        alpha=0.5,
        linewidth=0,
        label="± standard error",
    )
    ax.plot(sizes, means, "o-", color=BLUE, markersize=4, label="the best list of each length")
    ax.plot(sizes[-1], means[-1], "o", color=ORANGE, label="this fit")
    if fit.given_names:
        ax.axhline(found.given_concordance, label="covariates alone", **RULE)
    measure = "mean AUC" if fit.response_kind == "classes" else "C-index"
    ax.set(xscale="log", xlabel="Features", ylabel=f"Out-of-fold {measure}")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    legend(ax)


@figure("survival", "select")
def draw_survival(ax: Axes, fit: SelectResult, request: Request) -> None:
    if fit.response_kind != "censored":
        raise ValueError('the "survival" plot needs a fit to a censored y')
    found = _performance(fit, "survival")
    times = np.append(min(0, found.times[0]), found.times)
    groups = zip(found.survival, (ORANGE, GREY, BLUE), ("high", "middle", "low"), strict=True)
    for curve, color, risk in groups:
        ax.step(times, np.append(1, curve), where="post", color=color, label=f"{risk} risk")
    ax.set(xlabel="Time", ylabel="Share surviving, by third of held-out risk", ylim=(0, 1.02))
    legend(ax)
