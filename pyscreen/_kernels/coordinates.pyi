from pyscreen._types import Floats, Positions

ROW_MULTIPLE: int

def descend(
    pool: Floats,
    weights: Floats,
    curvatures: Floats,
    working: Positions,
    unpenalised: int,
    lambda_: float,
    concavity: float,
    tolerance: float,
    most_sweeps: int,
    beta: Floats,
    residuals: Floats,
) -> None: ...
