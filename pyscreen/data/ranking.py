"""The order of the response, found once and shared by every kernel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyscreen._kernels.ordering import rank
from pyscreen._types import Array, Bools, Floats, Positions


class Ranking(NamedTuple):
    """Rows take positions by ascending y, with events before censorings at the same time."""

    rows: NDArray[np.int32]  # the row at each position; tied rows keep their order
    positions: NDArray[np.int32]  # the position of each row
    ranks: NDArray[np.int32]  # at each position, how many rows have a y at most as large
    tied: bool


def rank_response(values: Array, event: Bools | None) -> Ranking:
    doubles = exact_doubles(values)
    if event is None:
        return Ranking(*rank(doubles))
    events_first = np.argsort(~event, kind="stable").astype(np.int32)
    rows, shuffled_positions, ranks, tied = rank(doubles[events_first])
    positions = np.empty_like(shuffled_positions)
    positions[events_first] = shuffled_positions
    return Ranking(events_first[rows], positions, ranks, tied)


def best_first(strengths: Floats) -> Positions:
    """Positions by descending strength; equal ones stay in order."""
    return rank(-strengths)[0].astype(np.intp)


def exact_doubles(values: Array) -> Floats:
    """Doubles with the same order, ties and signs: the values themselves, unless they are huge."""
    is_long = values.dtype.kind in "iu" and values.dtype.itemsize == 8
    if is_long and values.size and max(int(values.max()), -int(values.min())) > 2**53:
        levels, codes = np.unique(np.pad(values, (0, 1)), return_inverse=True)
        values = codes[:-1] - np.searchsorted(levels, 0)
    return np.ascontiguousarray(values, dtype=np.float64)
