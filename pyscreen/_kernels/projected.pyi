from typing import Any

from pyscreen._types import Array, Floats

ORDINARY: float

def tabulate(basis: Floats, residuals: Floats) -> tuple[Array, ...]: ...

class Projector:
    def __init__(
        self, tables: tuple[Array, ...], variances: Floats | None, degree: int, kind: str
    ) -> None: ...
    def score(
        self,
        chunk: Any,
        nominal: Array,
        correlation: Floats,
        z: Floats,
        log_p: Floats,
        terms: Array,
        pattern: Array,
    ) -> None: ...
