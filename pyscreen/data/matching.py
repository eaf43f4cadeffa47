"""Finding y and the covariates, and pairing their rows with those of X."""

from typing import Any

import numpy as np

from pyscreen._types import Positions
from pyscreen.data.column import Column, as_column, listing
from pyscreen.data.features import Features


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
        column = as_column(value, what)
        if len(column) != self.features.n_rows:
            turned = len(column) == self.features.n_columns
            raise ValueError(
                f"{what} has {len(column):,} rows, but X has {self.features.n_rows:,}; "
                + ("transpose X, which needs" if turned else "both need")
                + " a row for each sample"
            )
        if self.samples is None:
            self.samples = column.samples
        elif column.samples is not None:
            return column.with_rows(alignment(self.samples, column.samples, what))
        return column

    def at(self, position: int) -> Column:
        if position in self.used:
            raise ValueError(
                f"column {self.features.name(position)!r} is named twice among y and given; name "
                "it once (a list in given names columns: pass values as an array)"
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
    if len(rows) == len(found) and rows.keys() == set(wanted):
        return np.array([rows[label] for label in wanted], dtype=np.intp)
    if list(range(len(found))) in labels:
        return None  # a default index labels nothing
    absent = [label for label in wanted if label not in rows]
    cause = f"it lacks {listing(absent)}" if absent else "they repeat, in another order"
    raise ValueError(
        f"the row labels of {what} do not match those of X: {cause}. Give both the same labels, "
        f"or pass {what} as a plain array to pair the rows by position"
    )
