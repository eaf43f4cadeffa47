from pyscreen._types import Floats, Positions

def summarise_weights(weights: Floats) -> bytes: ...
def tails_from_moments(
    r: Floats,
    observed: Floats,
    skewness: Floats,
    kurtosis: Floats,
    weight_shapes: Floats,
    summary: bytes,
    log_p: Floats,
) -> None: ...
def tails_from_values(
    r: Floats, values: Floats, starts: Positions, weights: Floats | None, summary: bytes
) -> Floats: ...
