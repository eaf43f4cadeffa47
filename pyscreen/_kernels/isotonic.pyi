from typing import Any

from pyscreen._types import Floats

def isotonic_fits(chunk: Any, scores: Floats) -> Floats: ...
