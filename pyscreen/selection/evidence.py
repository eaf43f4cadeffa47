"""Puts a conditional score on the scale of a χ²₁ deviance, to be weighed against a penalty."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from pyscreen._kernels.shapes import power_sums
from pyscreen._types import Floats
from pyscreen.selection.variances import VarianceRatio
from pyscreen.stats.projection import IN_SPAN

_NORMAL = NormalDist()
_NEGLIGIBLE_REACH = 0.3  # deflates a score by under 1%
_LEAST_REACH = 1e-3  # below it, the deflation is lost in rounding


def critical_deviance(level: float, tests: int) -> float:
    """The deviance that `level` of `tests` null features pass, on average."""
    return _NORMAL.inv_cdf(min(level / tests, 1) / 2) ** 2


def on_one_df(deviance: Any, df: Any) -> Any:
    """The χ²₁ value with the tail that `deviance` has under χ²(df), to about 1% beyond 4.

    Barndorff-Nielsen's r* = r + log(u/r)/r is the one-sided normal deviate, where r² is
    x − df − df·log(x/df) and u = (x − df)/√(2 df). Halving the tail adds about log 2 / r*.
    """
    counted = np.maximum(df, 1)
    x = np.maximum(deviance, 1.05 * counted)
    r = np.sqrt(x - counted - counted * np.log(x / counted))
    r += np.log((x - counted) / (np.sqrt(2 * counted) * r)) / r
    r += math.log(2) / np.sqrt(r * r + 3)
    return np.where(counted > 1, r * r * deviance / x, deviance)


class Shape(NamedTuple):
    squares: float  # their sum
    skewness: float
    excess: float  # of the kurtosis over a normal law's, if any


def shape_of(centred: Floats) -> Shape:
    n, (total, cubes, fourths) = len(centred), power_sums(np.ascontiguousarray(centred))
    if not total * total:
        return Shape(0.0, 0.0, 0.0)
    return Shape(total, math.sqrt(n) * cubes / total**1.5, max(n * fourths / total**2 - 3, 0))


def score_deviance(
    columns: Floats,
    weights: Floats,
    df: int,
    *,
    is_first: bool = False,
    ratio: VarianceRatio | None = None,
) -> float:
    """`score_chi_square` on the scale of χ²₁."""
    deviance, rank = score_chi_square(columns, weights, df, is_first=is_first, ratio=ratio)
    return deviance if rank <= 1 else float(on_one_df(deviance, rank))


def score_chi_square(
    columns: Floats,
    weights: Floats,
    df: int,
    *,
    is_first: bool = False,
    ratio: VarianceRatio | None = None,
) -> tuple[float, int]:
    """The evidence that a term's `columns` explain `weights`, and the df of its null χ² law.

    Both have been projected into `df` dimensions. For normal vectors this is Bartlett's form of the
    likelihood ratio, −(df − 1 − d/2) log(1 − R²) for d columns. Where both have heavy tails, as
    when a rare feature meets a rare class, a few rows can make a large R² by chance. So it is
    deflated by the large-deviation rate of a sum of equal jumps up and down that has the
    skewness and kurtosis of the correlation under permutation.

    A first feature that copies y is not deflated, however rare the class. A later one that copies
    the residuals is: with a row or two left to explain, some rare feature always does.
    With a `ratio`, it allows for noise that is larger in the rows where the term is.
    """
    n, basis = len(weights), None
    if len(columns) == 1:
        feature, rank = columns[0], 1
    else:
        squares, axes = np.linalg.eigh(columns.dot(columns.T))
        kept = squares > IN_SPAN * n
        basis = (axes[:, kept] / np.sqrt(squares[kept])).T.dot(columns)
        feature, rank = basis.dot(weights).dot(basis), len(basis)
    x, w = shape_of(feature), shape_of(weights)
    if not x.squares * w.squares > 0 or rank >= df or (basis is None and x.squares < IN_SPAN):
        return 0.0, rank
    product = float(feature.dot(weights))
    r = product / math.sqrt(x.squares * w.squares)
    skew = (1 if r > 0 else -1) * x.skewness * w.skewness / math.sqrt(n)
    jump = max(math.sqrt(x.excess * w.excess / n), abs(skew))
    reach, explained = jump * abs(r) * math.sqrt(n), r * r
    if reach >= _LEAST_REACH and not (is_first and explained > 1 - 1e-12):
        explained *= min(_deflation(reach, max((1 + skew / jump) / 2, 1e-6)), 1)
    deviance = -(df - 1 - rank / 2) * math.log(max(1 - explained, 1e-15))
    if ratio is not None and r * r < 1 - 1e-12:
        shares = feature * feature / x.squares
        leverages = shares if basis is None else np.einsum("ij,ij->j", basis, basis)
        inflation = ratio(shares, weights, weights - feature * (product / x.squares), leverages)
        deviance = -(df - 1 - rank / 2) * math.log1p(-explained / inflation)
    return deviance, rank


def deflated(scores: Floats, kurtosis: Floats, excess_w: float, n: int) -> Floats:
    """Many features' scores, a row for each, deflated as in `score_chi_square` but for skewness."""
    jumps = np.sqrt(np.maximum(kurtosis - 3, 0) * excess_w / n)
    reach = jumps[:, None] * scores
    far = np.nonzero(reach > _NEGLIGIBLE_REACH)
    scores[far] *= np.sqrt(_deflation(reach[far], 0.5))
    return scores


def _deflation(reach: Any, up: float) -> Any:
    """The rate of the jumps over a normal's. `up` is the share of them that go the score's way.

    Jumps of ±1 at Poisson rates `up` and `down` have the cumulant function
    K(θ) = up·(e^θ − 1) + down·(e^−θ − 1). The rate at a slope s is θs − K(θ) where K'(θ) = s, which
    is a quadratic in the tilt e^θ. A normal law's is reach²/2.
    """
    down = 1 - up
    slope = reach + up - down
    tilt = (slope + (slope * slope + 4 * up * down) ** 0.5) / (2 * up)
    return 2 * (slope * np.log(tilt) - up * (tilt - 1) - down * (1 / tilt - 1)) / reach**2
