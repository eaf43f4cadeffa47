"""Orders the features that tie in a rank test by the size of their effect in x's values."""

import math
from functools import partial

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.data.ranking import best_first
from pyscreen.stats.products import column_products

# With more rows, ties that are neither first nor notable are not worth reading X again.
_FEW_ROWS = 20
_NOTABLE = math.log(0.001)
_MOST_CLASSES = 64


def untied(problem: Problem, scores: Array, ranked: Positions, execution: Execution) -> Positions:
    """`ranked` holds candidates by descending strength; runs of equal strength are reordered."""
    notable = len(ranked)
    if notable and len(problem.response) > _FEW_ROWS:
        notable = int(
            np.count_nonzero(scores["log_p"] <= max(scores["log_p"][ranked[0]], _NOTABLE))
        )
    strengths = scores["strength"][ranked[:notable]]
    same = strengths[1:] == strengths[:-1]
    if not same.any() or len(problem.response.labels or ()) > _MOST_CLASSES:
        return ranked
    at = np.flatnonzero(np.r_[same, False] | np.r_[False, same])
    tied = np.sort(ranked[at])
    tied = tied[best_first(_effects(problem, problem.candidates[tied], execution))]
    ranked = ranked.copy()
    ranked[at] = tied[best_first(scores["strength"][tied])]
    return ranked


def _effects(problem: Problem, columns: Positions, execution: Execution) -> Floats:
    """The sd of x that y's ranks explain, over √(s² + the median s²) for residual variances s².

    The shared part keeps a variance that is small by chance, in a few rows, from deciding.
    """
    response, n = problem.response, len(problem.response)
    if response.kind == "classes":
        design: Array = response.values[:, None] == np.unique(response.values)[1:]
    else:
        design = response.ranking.ranks[response.ranking.positions, None]
    covariates = np.empty((n, 0)) if problem.given is None else problem.given.values
    directions = np.linalg.qr(np.hstack([np.ones((n, 1)), covariates, design]))[0][:, 1:]
    task = partial(_variance_shares, directions=directions, tested=design.shape[1])
    sd, explained, residual = np.nan_to_num(problem.features.map(task, execution, columns).T)
    variance = (sd / (sd.max() or 1)) ** 2
    total = variance * residual + np.median(variance * residual)
    effects = variance * explained / np.maximum(total, 1e-300)
    # Copies of a column stay in column order, whatever the rounding.
    return np.log(np.maximum(effects, 1e-300)).astype(np.float32).astype(np.float64)


def _variance_shares(block: Block, directions: Floats, tested: int) -> Floats:
    """Each column's sd, and the shares of its variance in the `tested` directions and in none."""
    records = column_products(block, directions)
    shares = records["products"] ** 2 / np.maximum(records["observed"] - 1, 1)[:, None]
    sd = records["spread"] if block.nominal is None else records["spread"] * ~block.nominal
    residual = np.maximum(1 - shares.sum(axis=1), 0)
    return np.column_stack([sd, shares[:, -tested:].sum(axis=1), residual])
