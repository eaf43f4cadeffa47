from typing import Any

from pyscreen._types import Array, Floats

LARGEST_CODE: int

def encode(chunk: Any, n: int, quantiles: Floats, out: Array) -> None: ...
