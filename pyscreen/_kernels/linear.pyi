from pyscreen._types import Array, Floats, Positions

def summarise_weights(weights: Floats) -> bytes: ...
def score_products(
    records: Array,
    incomplete: Floats,
    summary: bytes,
    as_slope: bool,
    is_guarded: bool,
    out: Array,
    r: Floats,
) -> None: ...
def tails_from_values(
    r: Floats, values: Floats, starts: Positions, weights: Floats | None, summary: bytes
) -> Floats: ...
