from pyscreen._types import Array, Floats

COLUMN_MULTIPLE: int

def count_pairs(bounds: Array, event: Array, levels: Array, net: Array, pairs: Array) -> None: ...

class Sweep:
    def __init__(
        self, bounds: Array, event: Array, bandwidth: float, coarse: bool = ...
    ) -> None: ...
    def statistic(self, z: Floats, gradient: Floats) -> float: ...
    def density(self, z: Floats, out: Floats) -> None: ...
    def loss(
        self,
        columns: Floats,
        metric: Floats,
        beta: Floats,
        z: Floats,
        weights: Floats,
        gradient: Floats,
        hessian: Floats | None,
    ) -> float: ...
