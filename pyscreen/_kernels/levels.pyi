from pyscreen._types import Array, Floats

WIDTH_MULTIPLE: int

def between_levels(slots: Array, vectors: Floats, out: Floats) -> None: ...
