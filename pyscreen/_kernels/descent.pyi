from collections.abc import Sequence

from pyscreen._types import Floats

class Descent:
    def __init__(
        self, knee: float, flat: float, sizes: Sequence[int], on_sphere: bool, stretch: Floats
    ) -> None: ...
    def penalty(self, lam: float, beta: Floats) -> float: ...
    def violation(self, lam: float, beta: Floats, gradient: Floats) -> float: ...
    def step(
        self,
        lam: float,
        beta: Floats,
        gradient: Floats,
        hessian: Floats,
        damping: float,
        tolerance: float,
        out: Floats,
    ) -> bool: ...
