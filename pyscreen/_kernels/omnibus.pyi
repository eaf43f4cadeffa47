from typing import Any

from pyscreen._types import Array, Floats, Positions

class Scanner:
    def __init__(
        self,
        groups: Array,
        events: Array | None,
        classes: bool,
        tiers: int,
        weights: tuple[float, ...],
        gates: dict[str, float],
    ) -> None: ...
    def score(
        self,
        chunk: Any,
        nominal: Array,
        xi: Floats,
        correlation: Floats,
        log_p: Floats,
        terms: Array,
        pattern: Array,
        auc: Floats,
    ) -> None: ...
    def levels(self) -> Floats: ...
    def shuffled(self, permutations: Positions) -> Any: ...
    def permuted(
        self,
        chunk: Any,
        nominal: Array,
        xi_z: Floats,
        xi_skewness: Floats,
        permutations: Positions,
        shuffled: Any,
        lacking: Positions,
        log_p: Floats,
    ) -> None: ...

def order_rows(chunk: Any, columns: Positions, orders: Array) -> None: ...
def combine(terms: Floats, weights: tuple[float, ...]) -> Floats: ...
