"""Tells a monotone relation from one that only looks curved or irregular to polynomials.

A step or a hinge has large higher scores, and may give ξ the smallest p-value. So a column with
such a pattern is fitted by isotonic regression, and is monotone if that leaves little to explain.
"""

import math

import numpy as np

from pyscreen._kernels.isotonic import isotonic_fits
from pyscreen._types import Array
from pyscreen.data.block import Block
from pyscreen.measures.measure import PATTERNS, Measure
from pyscreen.measures.tie_blocks import tie_blocks
from pyscreen.stats.products import picked_columns

_WORTH_NAMING = math.log(0.01)
_INCREASING, _DECREASING, _MISSING = map(PATTERNS.index, ("increasing", "decreasing", "missing"))
# As χ² statistics: the least share of all the evidence that the isotonic fit must hold, and the
# most that may be left in its residuals. Set by the "patterns" part of study_screening.py.
_LEAST_FITTED = 0.3
_MOST_LEFT = 0.15


def name_monotone(scores: Array, block: Block, measure: Measure) -> None:
    """Correct the patterns in the block's records. `measure.trend` is y's score, by place."""
    patterns = scores["pattern"]
    doubted = (scores["log_p"] < _WORTH_NAMING) & (patterns > _DECREASING) & (patterns != _MISSING)
    if block.nominal is not None:
        doubted &= ~block.nominal
    if measure.response.kind == "classes" or not doubted.any():
        return
    columns = np.flatnonzero(doubted)
    for chunk in tie_blocks(picked_columns(block, columns), measure.response.ranking):
        fitted, left = isotonic_fits(chunk, measure.trend)  # type: ignore[attr-defined]
        at, size = columns[chunk.columns], np.abs(fitted)
        monotone = (size > _LEAST_FITTED * -2 * scores["log_p"][at]) & (left < _MOST_LEFT * size)
        patterns[at[monotone]] = np.where(fitted[monotone] > 0, _INCREASING, _DECREASING)
