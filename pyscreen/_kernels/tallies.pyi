from pyscreen._types import Array, Positions

def find_largest(
    data: Array,
    indices: Array,
    starts: Array,
    by_row: bool,
    first: int,
    stop: int,
    limit: int,
    largest: Array,
) -> bool: ...
def add_tallies(
    data: Array,
    indices: Array,
    starts: Array,
    by_row: bool,
    first: int,
    stop: int,
    classes: Array,
    offsets: Positions,
    tallies: Array,
) -> None: ...
