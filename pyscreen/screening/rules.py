"""The rules for which features to keep."""

from typing import Any

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.measures.measure import Measure
from pyscreen.screening.clumping import clump_leaders
from pyscreen.screening.driver import permuted_threshold
from pyscreen.stats.significance import adjusted


def kept_columns(
    problem: Problem,
    measure: Measure,
    settings: dict[str, Any],
    execution: Execution,
    *,
    scores: Array,
    pvalues: Floats,
    qvalues: Floats,
    ranked: Positions,
    count: int,
) -> Positions:
    """The columns of X among the `ranked` candidates that every rule keeps, best first."""
    fdr, limit = settings["fdr"], settings["max_correlation"]
    if any(settings[rule] is not None for rule in ("fdr", "threshold", "permutations")):
        count = settings["keep"] or len(ranked)
    if fdr is not None:
        ranked = ranked[qvalues[ranked] <= fdr]
    if settings["threshold"] is not None:
        ranked = ranked[scores["score"][ranked] >= settings["threshold"]]
    if settings["permutations"] is not None:
        to_beat = permuted_threshold(
            problem,
            measure,
            execution,
            count=settings["permutations"],
            null_rank=settings["null_rank"],
            quantile=settings["null_quantile"],
        )
        ranked = ranked[scores["strength"][ranked] > to_beat]
    columns = problem.candidates[ranked]
    if limit is None:
        return columns[:count]
    wanted = count if fdr is None else len(columns)
    leaders = clump_leaders(
        problem.features, columns, limit, wanted, execution.memory, settings["window"]
    )
    if fdr is not None:
        # Large true clumps raise the threshold for all, yet each is one discovery. So the step-up
        # is repeated on the leaders, with every feature still counted as a test.
        own = pvalues[np.searchsorted(problem.candidates, leaders)]
        leaders = leaders[adjusted(own, settings["fdr_method"], len(pvalues)) <= fdr]
    return leaders[:count]
