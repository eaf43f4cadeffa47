from pyscreen._types import Array, Positions

ROW_MULTIPLE: int
LARGEST_WEIGHT: int
WEIGHT_UNIT: int
GRADE_UNIT: int

def large_sums(
    left: Array,
    left_scales: Array,
    right: Array,
    right_means: Array,
    right_scales: Array,
    weights: Array,
    firsts: Positions,
    least: float,
) -> tuple[Array, Array]: ...
def weighted_moments(codes: Array, weights: Array) -> Array: ...
