"""Puts a conditional score on the scale of a deviance, to be weighed against a penalty."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from pyscreen._types import Floats

_NORMAL = NormalDist()
_NEGLIGIBLE_REACH = 0.3  # deflates a score by under 1%


def critical_deviance(level: float, tests: int) -> float:
    """The deviance that `level` of `tests` null features pass, on average."""
    return _NORMAL.inv_cdf(min(level / tests, 1) / 2) ** 2


class Shape(NamedTuple):
    squares: float  # their sum
    skewness: float
    excess: float  # of the kurtosis over a normal law's, if any


def shape_of(centred: Floats) -> Shape:
    n, squares = len(centred), centred * centred
    total = float(squares.sum())
    if not total:
        return Shape(0.0, 0.0, 0.0)
    skewness = math.sqrt(n) * float(squares.dot(centred)) / total**1.5
    return Shape(total, skewness, max(n * float(squares.dot(squares)) / total**2 - 3, 0))


def score_deviance(columns: Floats, weights: Floats, df: int, *, is_first: bool) -> float:
    """The evidence that a term's `columns` explain `weights`, which both have `df` dimensions."""
    return _correlation_deviance(columns[0], weights, df - 1, is_first)


def _correlation_deviance(feature: Floats, weights: Floats, df: int, is_first: bool) -> float:
    """The evidence in the correlation of two centred vectors: about χ²₁ if there is none.

    For normal vectors this is the likelihood ratio statistic of their correlation. Where both have
    heavy tails, as when a rare feature meets a rare class, a few rows can make a large correlation
    by chance. So its square is deflated by the large-deviation rate of a sum of equal jumps up
    and down that has the skewness and kurtosis of the correlation under permutation.

    A first feature that copies y is not deflated, however rare the class. A later one that copies
    the residuals is: with a row or two left to explain, some rare feature always does.
    """
    n, x, w = len(feature), shape_of(feature), shape_of(weights)
    if not x.squares * w.squares > 0:
        return 0.0
    r = float(feature.dot(weights)) / math.sqrt(x.squares * w.squares)
    skew = (1 if r > 0 else -1) * x.skewness * w.skewness / math.sqrt(n)
    jump = max(math.sqrt(x.excess * w.excess / n), abs(skew))
    reach = jump * abs(r) * math.sqrt(n)
    if reach < 1e-3 or (is_first and r * r > 1 - 1e-12):
        return _deviance(r * r, df)
    return _deviance(r * r * min(_deflation(reach, max((1 + skew / jump) / 2, 1e-6)), 1), df)


def deflated(scores: Floats, kurtosis: Floats, excess_w: float, n: int) -> Floats:
    """Many features' scores, a row for each, deflated as in `score_deviance` but for skewness."""
    jumps = np.sqrt(np.maximum(kurtosis - 3, 0) * excess_w / n)
    reach = jumps[:, None] * scores
    far = np.nonzero(reach > _NEGLIGIBLE_REACH)
    scores[far] *= np.sqrt(_deflation(reach[far], 0.5))
    return scores


def _deflation(reach: Any, up: float) -> Any:
    """The rate of the jumps over a normal's. `up` is the share of them that go the score's way."""
    down = 1 - up
    slope = reach + up - down
    tilt = (slope + (slope * slope + 4 * up * down) ** 0.5) / (2 * up)
    return 2 * (slope * np.log(tilt) - up * (tilt - 1) - down * (1 / tilt - 1)) / reach**2


def _deviance(explained: float, df: int) -> float:
    return -(df - 0.5) * math.log(max(1 - explained, 1e-15))
