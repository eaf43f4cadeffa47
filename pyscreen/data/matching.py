"""Finding y and the covariates, and pairing their rows with those of X."""

from typing import Any

import numpy as np

from pyscreen._messages import InputError, Text
from pyscreen._types import Positions
from pyscreen.data.column import Column, as_column, listing
from pyscreen.data.features import Features

_RESPONSES = ("y", "Y", "classes")


class Matcher:
    """Turns names and values into columns in the row order of X."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self.samples = features.samples  # if X has no labels, the first column with some sets them
        self.used: list[int] = []  # the columns of X that were asked for

    def column(self, value: Any, what: str) -> Column:
        if isinstance(value, str):
            position = self.features.find(value, what)
            if position is not None:
                return self.at(position)
            value = self.features.annotations[value]
        subject = Text("{argument}", argument=what)
        column = as_column(value, subject)
        if len(column) != self.features.n_rows:
            turned = len(column) == self.features.n_columns
            raise InputError(
                "{what} has {rows:,} rows, but {X} has {wanted:,}; "
                + ("transpose {X}, which needs" if turned else "both need")
                + " a row for each sample",
                what=subject,
                rows=len(column),
                wanted=self.features.n_rows,
            )
        if what in _RESPONSES:
            column = column.without(column.no_response)
        if self.samples is None:
            self.samples = column.samples
        elif column.samples is not None:
            return column.with_rows(alignment(self.samples, column.samples, subject))
        return column

    def at(self, position: int) -> Column:
        if position in self.used:
            raise InputError(
                "column {column!r} is named twice among {y} and {given}; name it once (a list in "
                "{given} names columns: pass values as an array)",
                column=self.features.name(position),
            )
        self.used.append(position)
        return self.features.column(position)


def alignment(wanted: Any, found: Any, what: str) -> Positions | None:
    """Where each wanted label is among those found, or None if they pair by position."""
    if wanted is found or (hasattr(found, "equals") and found.equals(wanted)):
        return None
    labels = list(wanted), list(found)
    # As text, so that 7 read from one file matches "7" from another.
    wanted, found = ([str(label) for label in side] for side in labels)
    if wanted == found:
        return None
    rows = {label: row for row, label in enumerate(found)}
    is_shuffle = len(rows) == len(found) and rows.keys() == set(wanted)
    is_default = list(range(len(found))) in labels
    if is_shuffle and is_default:
        # One side may have been reset after a shuffle of both, or the other shuffled alone.
        raise InputError(
            "the row labels of {what} and {X} are 0, 1, 2, ... and a shuffle of these, so the rows "
            "may pair by label or by position; put both in one order, or pass {what} as a plain "
            "array to pair them by position",
            what=what,
        )
    if is_shuffle:
        return np.array([rows[label] for label in wanted], dtype=np.intp)
    if is_default:
        return None  # it labels nothing
    absent = [label for label in wanted if label not in rows]
    raise InputError(
        "the row labels of {what} do not match those of {X}: "
        + ("it lacks {absent}" if absent else "they repeat, in another order")
        + ". Give both the same labels, or pass {what} as a plain array to pair the rows by "
        "position",
        what=what,
        absent=listing(absent),
    )
