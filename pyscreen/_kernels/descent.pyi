from pyscreen._types import Floats

class Descent:
    def __init__(
        self, knee: float, flat: float, unpenalised: int, on_sphere: bool, stretch: Floats
    ) -> None: ...
    def penalty(self, level: float, beta: Floats) -> float: ...
    def violation(self, level: float, beta: Floats, gradient: Floats) -> float: ...
    def step(
        self,
        level: float,
        beta: Floats,
        gradient: Floats,
        hessian: Floats,
        damping: float,
        tolerance: float,
        out: Floats,
    ) -> bool: ...
