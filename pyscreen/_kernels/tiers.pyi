from collections.abc import Sequence

from pyscreen._types import Array, Floats, Positions

def combine_pairs(
    r: Floats,
    log_p: Floats,
    df: Floats,
    tiers: Positions,
    weights: Sequence[float],
    combined: Floats,
    terms: Array,
    pattern: Array,
) -> None: ...
