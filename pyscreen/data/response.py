"""The response y, in the one form that every method reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from pyscreen._messages import InputError, InputTypeError
from pyscreen._types import Array, Bools, Positions
from pyscreen.data.column import Column, listing
from pyscreen.data.matching import Matcher
from pyscreen.data.ranking import Ranking, rank_response
from pyscreen.data.text import refuse_stray_word

# Whole numbers may be codes of classes if they take this many values, each in a few rows on
# average. Below four, the omnibus's quadratic term already spans the classes.
_FEWEST_CODES, _MOST_CODES, _ROWS_PER_CODE = 4, 64, 3
_MOST_NAMED = 20  # classes in a report


@dataclass(frozen=True)
class Survival:
    """A right-censored response: `event` is 1 where `time` is an event, 0 where it is censored.

    Parameters
    ----------
    time : array or column name
        When each row had the event, or was last seen without it. Only the order matters.
    event : array or column name
        1 or True for an event, and 0 or False for a censored time. An event precedes a censoring
        at the same time. Rows in which either value is missing are left out.

    Examples
    --------
    >>> import pyscreen as ps
    >>> y = ps.Survival([2.0, 4.5, 7.0, 9.1], [1, 0, 1, 1])
    >>> ps.concordance([1, 2, 3, 4], y)
    1.0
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
    levels: tuple[Any, ...] | None = None  # the labels, but with numbers as numbers
    level_order: tuple[int, ...] | None = None  # the codes as declared, or else ascending
    is_guessed: bool = False  # its order is assumed from its being numbers

    def __len__(self) -> int:
        return len(self.values)

    def with_rows(self, rows: Positions) -> Response:
        event = None if self.event is None else self.event[rows]
        return replace(self, values=self.values[rows], event=event)

    @cached_property
    def ranking(self) -> Ranking:
        return rank_response(self.values, self.event)

    def as_classes(self) -> Response | None:
        """The same y as classes, in the same order, if its numbers may be codes of classes."""
        if not self.is_guessed or not self.ranking.tied:
            return None
        count = 1 + np.count_nonzero(np.diff(self.ranking.ranks))
        if not _FEWEST_CODES <= count <= min(_MOST_CODES, len(self) / _ROWS_PER_CODE):
            return None
        found, codes = np.unique(self.values, return_inverse=True)
        if not np.isfinite(found).all() or (found % 1).any():
            return None
        return Response("classes", codes, labels=tuple(map(str, found.tolist())))

    def require_order(self, method: str, *, allow_censored: bool = False) -> None:
        """Refuse a response that `method` cannot use."""
        if self.kind == "classes":
            raise InputError(
                "{y} has {count} unordered classes, but {name!r} needs an order; screen with "
                '{method}="omnibus", or pass {y} as numbers or {ordered_categories}',
                count=len(np.unique(self.values)),
                name=method,
            )
        if self.kind == "censored" and not allow_censored:
            raise InputError(
                '{y} is censored, which {name!r} cannot use; use "omnibus" or "concordance"',
                name=method,
            )

    def describe(self) -> str:
        if self.event is not None:
            return f"censored, {np.count_nonzero(self.event)} events"
        if self.labels is None:
            return "ordered numbers"
        counts = np.bincount(self.values, minlength=len(self.labels))
        classes = _counted(self.labels, counts, by_size=self.kind == "classes")
        if self.kind == "classes":
            return f"{len(self.labels)} classes: {classes}"
        shape = "two classes" if len(self.labels) == 2 else "ordered categories"
        return f"{shape}, {self.labels[-1]!r} is high: {classes}"


def _counted(labels: tuple[str, ...], counts: Array, *, by_size: bool) -> str:
    """A long list keeps both ends, since a mistyped label makes one of the smallest classes."""
    classes = list(zip(labels, counts.tolist(), strict=True))
    if by_size:
        classes.sort(key=lambda each: (-each[1], each[0]))
    named = [f"{label!r} ({count:,})" for label, count in classes]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED // 2 : -_MOST_NAMED // 2] = ["..."]
    return ", ".join(named)


def find_response(y: Any, matcher: Matcher) -> list[Column]:
    """y as one column, or as time and event."""
    if y is None:
        raise InputTypeError(
            "{y} is {None}; pass a value for each row, or the name of a column of {X}"
        )
    if isinstance(y, np.ndarray) and y.dtype.names:
        # scikit-survival's form
        flags = [name for name in y.dtype.names if y.dtype[name].kind == "b"]
        if len(y.dtype.names) != 2 or len(flags) != 1:
            raise InputError(
                "a structured {y} must have a bool field for the event and one for the time; or "
                "pass {Survival}(time, event)"
            )
        y = Survival(y[next(name for name in y.dtype.names if name not in flags)], y[flags[0]])
    if isinstance(y, Survival):
        return [matcher.column(y.time, "time"), matcher.column(y.event, "event")]
    return [matcher.column(y, "y")]


def as_response(columns: list[Column], kind: str) -> Response:
    """What `find_response` found, once its missing rows are gone. `kind` is the user's option."""
    if len(columns) == 2:
        if kind == "classes":
            raise InputError(
                '{y} is censored, so it cannot be {response}="classes"; leave that out'
            )
        return _censored(*columns)
    (column,) = columns
    values, levels = column.values, column.levels
    if values.min() == values.max():
        only = values[0].item() if levels is None else levels[values[0]]
        raise InputError(
            "{y} is constant (always {only!r}), so nothing can predict it; check {y}", only=only
        )
    if levels is None and kind != "classes":
        return Response("ordered", values, is_guessed=kind == "auto")
    if kind != "classes" and len(levels or ()) > 2:
        refuse_stray_word(column, "y")
    found, first, codes = np.unique(values, return_index=True, return_inverse=True)
    named = [value if levels is None else levels[value] for value in found.tolist()]
    labels = list(map(str, named))
    if len(labels) == 2 or (column.ordered and kind != "classes"):
        return Response(
            "ordered", codes, None, tuple(labels), tuple(named), tuple(range(len(named)))
        )
    if kind == "ordered":
        raise InputError(
            '{response}="ordered", but the classes of {y} ({labels}) have no stated order; '
            "pass numbers or {ordered_categories}",
            labels=listing(labels),
        )
    if len(labels) == len(values):
        raise InputError(
            "every row of {y} is a class of its own ({labels}); if they are quantities, "
            "pass them as numbers",
            labels=listing(labels),
        )
    # Coded in order of appearance, so that not even rounding depends on the classes' names.
    order = np.argsort(first)
    recoded = np.argsort(order)
    return Response(
        "classes",
        recoded[codes],
        labels=tuple(labels[k] for k in order),
        levels=tuple(named[k] for k in order),
        level_order=tuple(recoded.tolist()),
    )


def _censored(time: Column, event: Column) -> Response:
    if time.levels is not None:
        raise TypeError(f"time must hold numbers, not {listing(time.levels)}")
    if event.levels is not None or not np.isin(event.values, (0, 1)).all():
        raise InputError(
            "event holds {found}; recode it as 1 or {True} for an event, and 0 or {False} for a "
            "censored time",
            found=listing(event.levels or np.unique(event.values).tolist()),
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
