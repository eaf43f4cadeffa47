"""Which of a fit's columns can be read from new data as they are, so that sparse ones stay so."""

from collections import Counter
from typing import Any

import numpy as np

from pyscreen._types import Positions
from pyscreen.data.features import Features

_BY_COLUMN = ("positions", "names", "grades", "units", "alleles")


def plain_positions(layout: dict[str, Any], features: Features) -> Positions:
    """Each one's position in `features`, or −1 if it takes `read_layout` to recode or refuse it."""
    names, positions = layout["names"], np.array(layout["positions"], np.intp)
    if names is not None and features.names is not None:
        counts = Counter(features.names)
        found = {name: k for k, name in enumerate(features.names) if counts[name] == 1}
        positions = np.array([found.get(name, -1) for name in names], np.intp)
    elif features.n_columns != layout["n_columns"]:
        positions[:] = -1
    meanings = zip(layout["grades"], layout["units"], layout["alleles"], strict=True)
    has_meaning = np.array([each != (None, None, None) for each in meanings], bool)
    special = [*features.classes, *features.grades, *features.times]
    return np.where(has_meaning | np.isin(positions, special), -1, positions)


def part_of(layout: dict[str, Any], slots: list[int], *, given: bool = False) -> dict[str, Any]:
    """The layout of some of the columns, with or without the covariates."""
    own = {key: layout[key] and tuple(layout[key][k] for k in slots) for key in _BY_COLUMN}
    return layout | own | ({} if given else {"given": ()})
