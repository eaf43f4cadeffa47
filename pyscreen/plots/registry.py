"""The figures of each kind of result. Any file of this folder adds one with `figure`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pyscreen.plots.marks import Request

type Draw = Callable[[Any, Any, Request], None]


class Drawing(NamedTuple):
    draw: Draw
    size: tuple[float, float]
    needs_data: bool
    panels: Callable[[Any], int] | None


FIGURES: dict[str, dict[str, Drawing]] = {}  # by the result's kind; its default comes first


def figure(
    name: str,
    *results: str,
    default: bool = False,
    size: tuple[float, float] = (6.4, 4.2),
    needs_data: bool = False,
    panels: Callable[[Any], int] | None = None,
) -> Callable[[Draw], Draw]:
    """Register `draw(ax, result, request)` as `result.plot(name)` for these kinds of result.

    `size` is in inches. With `needs_data`, the request has X and y. With `panels`, which counts
    those that a result could fill, `ax` is an array of axes.
    """

    def register(draw: Draw) -> Draw:
        own = {name: Drawing(draw, size, needs_data, panels)}
        for kind in results:
            others = FIGURES.get(kind, {})
            FIGURES[kind] = own | others if default else others | own
        return draw

    return register
