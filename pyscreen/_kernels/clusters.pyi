from typing import Any

from pyscreen._types import Floats

WEIGHT_MULTIPLE: int

class ClusterProjector:
    def __init__(self, model: Any, ordinary: float, gate: float, light_kurtosis: float) -> None: ...
    def test(
        self,
        batch: Any,
        r: Floats,
        log_p: Floats,
        sd_ratio: Floats,
        f: Floats,
        design_effect: Floats,
        log_floor: Floats,
    ) -> None: ...
