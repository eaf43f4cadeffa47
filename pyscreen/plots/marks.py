"""Dots and names that stay quick and legible however many there are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from pyscreen._types import Array, Positions

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY, PALE = "#0072b2", "#d55e00", "#6e7781", "#b4bcc4"
_CLASSES = [BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "black"]
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # a $ in a name is just a $
RULE: dict[str, Any] = {"color": "black", "linewidth": 0.8, "linestyle": "--"}

_GRID = (900, 300)  # cells across and up, each smaller than a dot
_VECTOR_DOTS = 3000  # more than this make a slow PDF or SVG
_NAME_POINTS = 8
# Where a name may go, in points from its dot: beside it, or further off on a leader line.
_OFFSETS = [(3, 2), (18, 0), (-3, 2), (18, 10), (50, 10), (50, 20), (50, 30)]
_LEADER = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "relpos": (0, 0.5), "shrinkA": 0}


class Request(NamedTuple):
    """The options of `plot`, for each figure to take what it needs."""

    top: int | None = None
    X: Any = None
    y: Any = None
    chromosomes: Any = None
    base_pairs: Any = None


def short(name: str, most: int = 28) -> str:
    """A name on one line, without its middle if it is long."""
    text = "".join(c if c.isprintable() else " " for c in name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def name_width(name: str) -> float:
    """In points, roughly, as `name_points` writes it."""
    return 0.62 * _NAME_POINTS * len(short(name))


def size_in_points(ax: Axes) -> Array:
    return np.multiply(ax.bbox.size, 72 / ax.figure.dpi)


def dots(ax: Axes, x: Array, y: Array, color: str, size: float = 3.5, **style: Any) -> None:
    """Scatter finite points, leaving out only those that another would hide."""
    if len(x) > _VECTOR_DOTS:
        shown = _one_in_each_cell(np.log(x) if ax.get_xscale() == "log" else x, y)
        x, y = x[shown], y[shown]
    many = len(x) > _VECTOR_DOTS
    ax.plot(x, y, "o", color=color, markersize=size, markeredgewidth=0, rasterized=many, **style)


def _one_in_each_cell(x: Array, y: Array) -> Positions:
    across, up = (
        ((values - values.min()) * ((cells - 1) / (np.ptp(values) or 1))).astype(np.intp)
        for values, cells in zip((x, y), _GRID, strict=True)
    )
    occupant = np.full(_GRID[0] * _GRID[1], -1)
    occupant[across * _GRID[1] + up] = np.arange(len(x))
    return occupant[occupant >= 0]


def name_points(
    ax: Axes,
    x: Array,
    y: Array,
    names: Sequence[str],
    offsets: Sequence[tuple[int, int]] = _OFFSETS,
) -> None:
    """Write names by their points, best first, wherever they overprint no other name or point."""
    ax.autoscale_view()
    figure: Any = ax.figure.figure  # the whole, if this is a subfigure
    if engine := figure.get_layout_engine():
        engine.execute(figure)  # settles the size of the axes
    to_points = 72 / ax.figure.dpi
    places = ax.transData.transform(np.column_stack([x, y])) * to_points
    frame = Bbox(ax.bbox.get_points() * to_points).padded(_NAME_POINTS)
    taken = [Bbox([place - 1.5, place + 1.5]) for place in places]
    for point, place, name in zip(zip(x, y, strict=True), places, names, strict=True):
        width = name_width(name)
        for across, up in offsets:
            corner = place + np.array([across if across > 0 else across - width, up])
            box = Bbox([corner, corner + np.array([width, 1.1 * _NAME_POINTS])])
            inside = frame.contains(*box.min) and frame.contains(*box.max)
            if inside and not box.count_overlaps(taken):
                taken.append(box)
                ax.annotate(
                    short(name),
                    point,
                    (across, up),
                    textcoords="offset points",
                    ha="left" if across > 0 else "right",
                    va="bottom",
                    fontsize=_NAME_POINTS,
                    arrowprops=_LEADER if across > 3 else None,
                    in_layout=False,
                    **PLAIN,
                )
                break


def legend(ax: Axes, inside: bool = False) -> None:
    """In a row above the axes, where it hides no data, or `inside` them where a title is there."""
    above = {"loc": "lower left", "bbox_to_anchor": (0, 1.02), "ncols": 4, "borderaxespad": 0}
    style: dict[str, Any] = {"fontsize": "x-small"} if inside else {"fontsize": "small", **above}
    box = ax.legend(frameon=False, handletextpad=0.4, columnspacing=1.2, **style)
    for text in box.get_texts():
        text.set(**PLAIN)


def palette(count: int) -> list[Any]:
    """Colours for this many classes."""
    if count <= len(_CLASSES):
        return _CLASSES[:count]
    return list(colormaps["turbo"](np.linspace(0.05, 0.95, count)))


def names_of(result: Any, positions: Positions) -> list[str]:
    """Without `result.names`, which would spell out a million of them."""
    return result._names_of(positions)


def say(ax: Axes, message: str) -> None:
    ax.text(0.5, 0.5, message, ha="center", va="center", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
