from pyscreen._types import Array, Floats, Positions

def dense_products(
    values: Array,
    rows: Positions | None,
    columns: Positions | None,
    bounds: Floats | None,
    weights: Floats,
    totals: Floats,
    squares: bool,
    out: Floats,
) -> None: ...
def sparse_products(
    values: Array,
    rows: Array,
    starts: Positions,
    weights: Floats,
    totals: Floats,
    squares: bool,
    out: Floats,
) -> None: ...
def observed_pair_sums(
    values: Array,
    rows: Positions,
    columns: Positions,
    closes: Array,
    observed: Floats,
    units: Floats,
    out: Floats,
) -> None: ...
