from pyscreen._types import Array, Floats, Positions

def descend(
    gram: Array,
    order: Positions,
    lambda_: float,
    concavity: float,
    tolerance: float,
    most_sweeps: int,
    beta: Floats,
    pulls: Floats,
) -> None: ...
