from typing import Any

from pyscreen._types import Array, Floats

class ClassProjector:
    def __init__(
        self,
        table: Any,
        labels: Array | None,
        doubts: Floats | None,
        gates: Floats,
        light_kurtosis: float,
    ) -> None: ...
    def test(
        self, batch: Any, r: Floats, log_p: Floats, left: Floats, df: Floats, class_df: Floats
    ) -> None: ...
