"""The response y, in the one form that every method reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from pyscreen._types import Array, Bools, Positions
from pyscreen.data.ranking import Ranking, rank_response


@dataclass(frozen=True)
class Survival:
    """A right-censored response: `event` is 1 where `time` is an event, 0 where it is censored."""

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
