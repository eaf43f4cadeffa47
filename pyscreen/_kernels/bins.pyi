from pyscreen._types import Array, Floats, Positions

N_BINS: int
DEGREE: int

def dense_bins(
    values: Array,
    rows: Positions | None,
    columns: Positions | None,
    bins: Floats,
    residuals: Floats,
    out: Floats,
) -> None: ...
def sparse_bins(
    values: Floats, rows: Array, starts: Positions, bins: Floats, residuals: Floats, out: Floats
) -> None: ...
