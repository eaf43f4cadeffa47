from typing import Any

from pyscreen._types import Floats

GROUP_COLUMNS: int
ROW_MULTIPLE: int

class Projector:
    def __init__(
        self,
        table: Any,
        raw: Floats,
        variances: Floats | None,
        gates: Floats,
        negligible: float,
        light_kurtosis: float,
    ) -> None: ...
    def test(
        self, batch: Any, r: Floats, log_p: Floats, left: Floats, df: Floats, sd_ratio: Floats
    ) -> None: ...
