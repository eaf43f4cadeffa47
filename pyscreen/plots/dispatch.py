"""Which figure a result gets, and where it is drawn."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pyscreen._options import choice, whole_number
from pyscreen.plots.marks import Request
from pyscreen.plots.registry import FIGURES
from pyscreen.results.record import Record

_USUAL_PANELS, _MOST_PANELS = 6, 48


def plot(
    result: Record,
    kind: str | None = None,
    *,
    ax: Any = None,
    top: int | None = None,
    X: Any = None,
    y: Any = None,
    chromosomes: Any = None,
    base_pairs: Any = None,
) -> Any:
    """Draw a result.

    Parameters
    ----------
    result : the result of any pyscreen function
    kind : str
        The first of each list is the default; `KINDS` has them all.
        For a screen: "scores", "manhattan", "qq", "volcano", "bandit" or "features".
        For a fit: "coefficients", "terms", "path" or "features", and with goal="predict" also
        "calibration", "sizes" or "survival". For resamples: "frequencies".
        For `interactions` and `associate`: "heatmap". For `markers`: "dots".
    ax : Axes
        Where to draw, or for "features" and "terms" a sequence of axes. By default, on a new
        pyplot figure.
    top : int
        How many of the best features to name or to show.
    X, y
        The data, which "features" needs, because a result does not hold it.
    chromosomes, base_pairs : array
        For "manhattan", each column's locus. By default they come from X, if it knows them.

    Returns
    -------
    Axes
        For "features" and "terms", an array of them.

    Examples
    --------
    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.screening_model("u-shape", n=200)
    >>> ps.screen(X, y).plot("features", X=X, y=y, top=2).shape
    (2,)
    """
    request = Request(top, X, y, chromosomes, base_pairs)
    if ax is not None:
        return _draw(result, kind, ax, request)
    from matplotlib import pyplot

    figure = pyplot.figure(layout="constrained")
    try:
        return _draw(result, kind, figure, request)
    except Exception:
        pyplot.close(figure)  # or a notebook would show it, empty
        raise


def save(
    result: Record, path: Any, kind: str | None = None, *, format: str | None = None, **options: Any
) -> None:
    """Write what `plot` draws to a file, without pyplot or a display.

    Parameters
    ----------
    result, kind, **options
        As for `plot`.
    path : path or binary file
    format : str
        Such as "png", "pdf" or "svg". By default it follows the file's name.

    Examples
    --------
    >>> import io, pyscreen as ps
    >>> X, y, *_ = ps.datasets.screening_model()
    >>> save(ps.screen(X, y), io.BytesIO(), "qq", format="png")
    """
    figure = Figure(layout="constrained")
    _draw(result, kind, figure, Request(**options))
    figure.savefig(path, format=format, dpi=150)


def _draw(result: Any, kind: str | None, ax: Any, request: Request) -> Any:
    """`ax` is the user's axes, or a blank figure."""
    if not isinstance(result, Record) or result.kind not in FIGURES:
        raise TypeError(
            f"result must come from a pyscreen function, not be a {type(result).__name__}; for "
            "an estimator, pass its result_"
        )
    figures = FIGURES[result.kind]
    kind = next(iter(figures)) if kind is None else choice("kind", kind, figures)
    drawing = figures[kind]
    if request.top is not None:
        request = request._replace(top=whole_number("top", request.top))
    if drawing.needs_data and (request.X is None or request.y is None):
        raise ValueError(f'the "{kind}" plot needs the data; pass X= and y=')
    if drawing.panels is not None:
        most = _MOST_PANELS if isinstance(ax, Figure) else np.size(ax)
        usual = _USUAL_PANELS if isinstance(ax, Figure) else most
        count = max(1, min(drawing.panels(result), request.top or usual))
        if count > most:
            raise ValueError(f'the "{kind}" plot has room for {most} panels; lower top')
        ax = _grid(ax, count) if isinstance(ax, Figure) else np.ravel(ax)[:count]
    elif isinstance(ax, Figure):
        ax.set_size_inches(drawing.size)
        ax = ax.subplots()
    drawing.draw(ax, result, request)
    for each in np.ravel(ax):
        each.spines[["top", "right"]].set_visible(False)
    return ax


def _grid(figure: Figure, count: int) -> Any:
    across = count if count <= 3 else math.ceil(math.sqrt(count))
    down = math.ceil(count / across)
    figure.set_size_inches(0.6 + 2.7 * across, 0.3 + 2.4 * down)
    return np.array([figure.add_subplot(down, across, k + 1) for k in range(count)])
