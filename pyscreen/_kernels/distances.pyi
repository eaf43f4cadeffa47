from typing import Any

from pyscreen._types import Floats

class DistanceScanner:
    def __init__(self, y: Floats) -> None: ...
    def score(
        self, chunk: Any, dcor: Floats, strength: Floats, log_p: Floats | None = None
    ) -> None: ...
