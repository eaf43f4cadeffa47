from typing import Any

from pyscreen._types import Array, Floats, Positions

class Neighbours:
    def __init__(self, ranking: Any, paper: bool = False) -> None: ...
    def score(
        self,
        chunk: Any,
        score: Floats,
        z: Floats,
        log_p: Floats | None = None,
        skew: Floats | None = None,
        sd: Floats | None = None,
    ) -> None: ...
    def tie_free_null(self) -> tuple[float, float]: ...
    def tie_free_skewness(self) -> float: ...
    def permuted_z(self, chunk: Any, columns: Positions, ranks: Array, z: Floats) -> None: ...
