from typing import Any

from pyscreen._types import Array, Floats, Positions

def rank(values: Floats) -> tuple[Array, Array, Array, bool]: ...
def break_ties(chunk: Any, seed: int, positions: Positions) -> None: ...
def permute(chunk: Any, permutation: Positions, positions: Array, index: Array) -> None: ...

class Orderer:
    saw_huge: bool
    def __init__(
        self,
        row_at: Array,
        place_of: Array,
        header: Array,
        positions: Array,
        index: Array,
        sizes: Array,
        levels: Floats,
        runs: bool,
        unlist_zeros: bool,
    ) -> None: ...
    def dense(self, values: Array, rows: Positions | None, offsets: Positions) -> None: ...
    def sparse(self, data: Floats, rows: Array, starts: Array) -> int: ...
