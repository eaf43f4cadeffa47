from pyscreen._types import Array, Positions

LARGEST_WEIGHT: int

def large_sums(
    left: Array,
    left_scales: Array,
    right: Array,
    right_scales: Array,
    weights: Array,
    firsts: Positions,
    least: float,
) -> tuple[Array, Array]: ...
def sums_of_squares(codes: Array, weights: Array) -> Array: ...
