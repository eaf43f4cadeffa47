"""Puts a conditional score on the scale of a deviance, to be weighed against a price."""

import math
from statistics import NormalDist

from pyscreen._types import Floats

_NORMAL = NormalDist()


def critical_deviance(level: float, tests: int) -> float:
    """The deviance that `level` of `tests` null features pass, on average."""
    return _NORMAL.inv_cdf(min(level / tests, 1) / 2) ** 2


def score_deviance(feature: Floats, weights: Floats, freedom: int) -> float:
    """The evidence in the correlation of two centred vectors: about χ²₁ if there is none.

    For normal vectors this is the likelihood ratio statistic of their correlation. Where both have
    heavy tails, as when a rare feature meets a rare class, a few rows can make a large correlation
    by chance. So the statistic is deflated by the large-deviation rate of a sum of equal jumps up
    and down that has the skewness and kurtosis of the correlation under permutation.
    """
    n = len(feature)
    x2, w2 = feature * feature, weights * weights
    xx, ww = float(x2.sum()), float(w2.sum())
    if not xx * ww > 0:
        return 0.0
    r = float(feature.dot(weights)) / math.sqrt(xx * ww)
    deviance = -(freedom - 0.5) * math.log(max(1 - r * r, 1e-15))
    skew = math.sqrt(n) * float(x2.dot(feature)) / xx**1.5 * float(w2.dot(weights)) / ww**1.5
    skew = skew if r > 0 else -skew
    excess_x = max(n * float(x2.dot(x2)) / xx**2 - 3, 0)
    excess_w = max(n * float(w2.dot(w2)) / ww**2 - 3, 0)
    jump = max(math.sqrt(excess_x * excess_w / n), abs(skew))
    reach = jump * abs(r) * math.sqrt(n)
    if reach < 1e-3:
        return deviance
    up = max((1 + skew / jump) / 2, 1e-6)
    down = 1 - up
    slope = reach + up - down
    tilt = (slope + math.sqrt(slope * slope + 4 * up * down)) / (2 * up)
    rate = slope * math.log(tilt) - up * (tilt - 1) - down * (1 / tilt - 1)
    return deviance * min(2 * rate / reach**2, 1)
