from typing import Any

from pyscreen._types import Floats, Positions

class DistanceScanner:
    def __init__(self, y: Floats) -> None: ...
    def score(
        self,
        chunk: Any,
        dcor: Floats,
        strength: Floats,
        log_p: Floats | None = None,
        permutations: Positions | None = None,
        null: Floats | None = None,
    ) -> None: ...
