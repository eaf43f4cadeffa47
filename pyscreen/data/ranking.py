"""The order of the response, found once and shared by every kernel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyscreen._types import Array, Bools


class Ranking(NamedTuple):
    """A row's place is its position by ascending y, events before censorings at the same time."""

    rows: NDArray[np.int32]  # the row at each place; tied rows keep their order
    places: NDArray[np.int32]  # the place of each row
    ranks: NDArray[np.int32]  # at each place, how many rows have a y at most as large
    tied: bool


def rank_response(values: Array, event: Bools | None) -> Ranking:
    rows = np.argsort(values, kind="stable") if event is None else np.lexsort((~event, values))
    places = np.empty(len(rows), dtype=np.int32)
    places[rows] = np.arange(len(rows))
    ordered = values[rows]
    ranks = np.searchsorted(ordered, ordered, side="right").astype(np.int32)
    return Ranking(rows.astype(np.int32), places, ranks, bool((ordered[1:] == ordered[:-1]).any()))
