from pyscreen._types import Array, Floats

SHORT_ROWS: int
SERIES_WIDTH: int

def neighbour_deficits(
    orders: Array, sizes: Array, blocks: Array, ranks: Array, means: Floats, out: Array
) -> None: ...
def squared_running_sums(series: Array, orders: Array, weights: Array, out: Array) -> None: ...
