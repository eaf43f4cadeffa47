from pyscreen._types import Array, Floats, Positions

def dense_products(
    values: Array,
    rows: Positions | None,
    columns: Positions | None,
    weights: Floats,
    totals: Floats,
    out: Floats,
) -> None: ...
def sparse_products(
    values: Array, rows: Array, starts: Positions, weights: Floats, totals: Floats, out: Floats
) -> None: ...
