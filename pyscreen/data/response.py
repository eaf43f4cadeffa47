"""The response y, in the one form that every method reads."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from pyscreen._caching import cached_property
from pyscreen._types import Array, Bools, Positions
from pyscreen.data.column import Column, listing
from pyscreen.data.matching import Matcher
from pyscreen.data.ranking import Ranking, rank_response
from pyscreen.data.text import refuse_stray_word


@dataclass(frozen=True)
class Survival:
    """A right-censored response: `event` is 1 where `time` is an event, 0 where it is censored.

    Each is an array, or the name of a column of X.

    >>> y = Survival([2.0, 4.5, 7.0, 9.1], [1, 0, 1, 1])
    """

    time: Any
    event: Any


@dataclass(frozen=True)
class Response:
    """A complete, non-constant y.

    `values` holds numbers in their own type for "ordered", times for "censored", and codes from 0
    for "classes", which has three classes or more: two classes are "ordered", as 0 and 1.
    """

    kind: Literal["ordered", "classes", "censored"]
    values: Array
    event: Bools | None = None
    labels: tuple[str, ...] | None = None  # what the codes stand for, if y was not numbers

    def __len__(self) -> int:
        return len(self.values)

    def with_rows(self, rows: Positions) -> "Response":
        event = None if self.event is None else self.event[rows]
        return replace(self, values=self.values[rows], event=event)

    @cached_property
    def ranking(self) -> Ranking:
        return rank_response(self.values, self.event)

    def require_order(self, method: str, *, allow_censored: bool = False) -> None:
        """Refuse a response that `method` cannot use."""
        if self.kind == "classes":
            raise ValueError(
                f"y has {len(np.unique(self.values))} unordered classes, but {method!r} needs an "
                'order; screen with method="omnibus", or pass y as numbers or ordered categories'
            )
        if self.kind == "censored" and not allow_censored:
            raise ValueError(
                f'y is censored, which {method!r} cannot use; use "omnibus" or "concordance"'
            )

    def describe(self) -> str:
        if self.event is not None:
            return f"censored, {np.count_nonzero(self.event)} events"
        if self.labels is None:
            return "ordered numbers"
        if self.kind == "classes":
            return f"{len(self.labels)} classes"
        shape = "two classes" if len(self.labels) == 2 else "ordered categories"
        return f"{shape}, {self.labels[-1]!r} is high"


def find_response(y: Any, matcher: Matcher) -> list[Column]:
    """y as one column, or as time and event."""
    if y is None:
        raise TypeError("y is None; pass a value for each row, or the name of a column of X")
    if isinstance(y, np.ndarray) and y.dtype.names:
        # scikit-survival's form
        flags = [name for name in y.dtype.names if y.dtype[name].kind == "b"]
        if len(y.dtype.names) != 2 or len(flags) != 1:
            raise ValueError(
                "a structured y must have a bool field for the event and one for the time; or "
                "pass Survival(time, event)"
            )
        y = Survival(y[next(name for name in y.dtype.names if name not in flags)], y[flags[0]])
    if isinstance(y, Survival):
        return [matcher.column(y.time, "time"), matcher.column(y.event, "event")]
    return [matcher.column(y, "y")]


def as_response(columns: list[Column], kind: str) -> Response:
    """What `find_response` found, once its missing rows are gone. `kind` is the user's option."""
    if len(columns) == 2:
        if kind == "classes":
            raise ValueError('y is censored, so it cannot be response="classes"; leave that out')
        return _censored(*columns)
    (column,) = columns
    values, levels = column.values, column.levels
    if values.min() == values.max():
        only = values[0].item() if levels is None else levels[values[0]]
        raise ValueError(f"y is constant (always {only!r}), so nothing can predict it; check y")
    if levels is None and kind != "classes":
        return Response("ordered", values)
    if kind != "classes" and len(levels or ()) > 2:
        refuse_stray_word(column, "y")
    found, first, codes = np.unique(values, return_index=True, return_inverse=True)
    labels = [str(value) if levels is None else levels[value] for value in found.tolist()]
    if len(labels) == 2 or (column.ordered and kind != "classes"):
        return Response("ordered", codes, labels=tuple(labels))
    if kind == "ordered":
        raise ValueError(
            f'response="ordered", but the classes of y ({listing(labels)}) have no stated order; '
            "pass numbers or ordered categories"
        )
    if len(labels) == len(values):
        raise ValueError(
            f"every row of y is a class of its own ({listing(labels)}); if they are quantities, "
            "pass them as numbers"
        )
    # Coded in order of appearance, so that not even rounding depends on the classes' names.
    order = np.argsort(first)
    return Response("classes", np.argsort(order)[codes], labels=tuple(labels[k] for k in order))


def _censored(time: Column, event: Column) -> Response:
    if time.levels is not None:
        raise TypeError(f"time must hold numbers, not {listing(time.levels)}")
    if event.levels is not None or not np.isin(event.values, (0, 1)).all():
        raise ValueError(
            f"event holds {listing(event.levels or np.unique(event.values).tolist())}; recode it "
            "as 1 or True for an event, and 0 or False for a censored time"
        )
    events = event.values == 1
    if not events.any():
        raise ValueError("y has no events: every time is censored; event must be 1 for an event")
    first = time.values[events].min()
    if not ((time.values > first) | ((time.values == first) & ~events)).any():
        raise ValueError(
            "no row of y outlives an event, so no two times can be compared; check time and event"
        )
    return Response("censored", time.values, events)
