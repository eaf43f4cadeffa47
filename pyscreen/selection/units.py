"""The parts of the rows that count as independent of one another."""

import numpy as np

from pyscreen._types import Positions
from pyscreen.data.problem import Problem

_STRETCHES = 10


def units_of(problem: Problem) -> Positions | None:
    """Each row's group, or its stretch of time; None if the rows are independent."""
    design = problem.design
    if design.serial and (design.n_groups or 1) < 2:
        count = min(_STRETCHES, design.n_rows)
        return design.folds(problem.response, count, np.random.default_rng(0))
    return design.groups
