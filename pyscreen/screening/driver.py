"""Runs a measure over the blocks of X, and ranks what comes back."""

from functools import partial

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Array, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.features import Features
from pyscreen.data.problem import Problem
from pyscreen.measures.measure import Measure
from pyscreen.stats.permutation import null_threshold, ranked_null

_NULL_CELLS = 1 << 24  # the most permuted scores, or permuted rows, that are held at once


def score_columns(
    features: Features, measure: Measure, columns: Positions, execution: Execution
) -> Array:
    scores = features.map(measure.score, execution, columns, measure.cost)
    unusable = np.isnan(scores["score"])
    if unusable.any():
        raise InputError(
            "{X} has an infinite value in column {column!r}, but method {name!r} needs means and "
            'variances here; replace the value, or use a rank method such as "omnibus" or "xi"',
            column=features.name(columns[unusable][0]),
            name=measure.name,
        )
    return scores


def permuted_threshold(
    problem: Problem,
    measure: Measure,
    execution: Execution,
    *,
    count: int,
    null_rank: int,
    quantile: float,
) -> float:
    """The strength that the `null_rank`-th best column reaches when y is shuffled."""
    features, columns = problem.features, problem.candidates
    rng = np.random.default_rng([measure.seed, 1])
    batch = max(1, _NULL_CELLS // max(features.n_rows, len(columns)))
    ranked = []
    for done in range(0, count, batch):
        permutations = problem.design.permutations(min(batch, count - done), rng)
        task = partial(measure.permuted, permutations=permutations, best=null_rank)
        null = features.map(task, execution, columns, measure.cost * (1 + len(permutations) / 4))
        ranked.append(ranked_null(null, null_rank))
    return null_threshold(np.concatenate(ranked)[None], 1, quantile)
