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
from pyscreen.measures.ranked import nominal_flags
from pyscreen.measures.tie_blocks import tie_blocks
from pyscreen.stats.products import picked_columns

_WORTH_NAMING = math.log(0.001)
_INCREASING, _DECREASING, _MISSING = map(PATTERNS.index, ("increasing", "decreasing", "missing"))
# As χ² statistics: the least share of all the evidence that the isotonic fit must hold, and the
# most that may be left in its residuals. A weak U-shape leaves about as much as it fits.
_LEAST_FITTED = 0.3
_MOST_LEFT = 0.15


def name_monotone(scores: Array, block: Block, measure: Measure) -> None:
    """Correct the patterns in the block's records. `measure.trend` is y's score, by position."""
    columns = np.flatnonzero(scores["log_p"] < _WORTH_NAMING)
    if not len(columns) or measure.response.kind == "classes":
        return
    patterns = scores["pattern"]
    doubted = (patterns[columns] > _DECREASING) & (patterns[columns] != _MISSING)
    columns = columns[doubted & ~nominal_flags(block)[columns]]
    if not len(columns):
        return
    for chunk in tie_blocks(picked_columns(block, columns), measure.response.ranking):
        fitted, left = isotonic_fits(chunk, measure.trend)  # type: ignore[attr-defined]
        at, size = columns[chunk.columns], np.abs(fitted)
        monotone = (size > _LEAST_FITTED * -2 * scores["log_p"][at]) & (left < _MOST_LEFT * size)
        patterns[at[monotone]] = np.where(fitted[monotone] > 0, _INCREASING, _DECREASING)
