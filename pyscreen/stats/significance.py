"""From p-values to q-values, the inflation factor and genomic control."""

import math
from statistics import NormalDist

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.ranking import best_first


def adjusted(
    pvalues: Floats, method: str, tests: int | None = None, likely: Positions | None = None
) -> Floats:
    """Benjamini–Hochberg ("bh") or Benjamini–Yekutieli ("by") q-values.

    If there were more `tests` than these, the others count as p-values of 1. SciPy's function
    cannot do that, and takes longer than a whole screen of a wide matrix. Half of the time goes
    on a sort, which is spared if the p-values ascend in the `likely` order.
    """
    order = best_first(pvalues) if likely is None else likely[::-1]
    falling = pvalues[order]
    if likely is not None and (len(likely) < len(pvalues) or (falling[1:] > falling[:-1]).any()):
        return adjusted(pvalues, method, tests)
    ranks = np.arange(len(pvalues), 0, -1.0)
    tests = len(pvalues) if tests is None else tests
    factor = float(tests)
    if method == "by":
        from scipy.special import digamma

        factor *= digamma(tests + 1) + np.euler_gamma  # 1 + 1/2 + ... + 1/tests
    qvalues = np.empty(len(pvalues))
    qvalues[order] = np.minimum.accumulate(np.minimum(falling * factor / ranks, 1))
    return qvalues


def log_sidak(log_p: Floats, counts: Array) -> Floats:
    """For the smallest of `counts` p-values: the log of 1 − (1 − p)^count."""
    counts = np.maximum(counts, 1)
    with np.errstate(divide="ignore"):
        exact = np.log(-np.expm1(counts * np.log1p(-np.exp(log_p))))
    return np.where(log_p < -100, log_p + np.log(counts), exact)


def inflation(log_p: Floats, quantile: float = 0.5) -> float:
    """The median p-value as a χ² statistic on one degree of freedom, over its null median.

    This is λ of Devlin and Roeder's genomic control, which may be taken at another `quantile`.
    """
    if not len(log_p):
        return math.nan
    position, normal = int(quantile * len(log_p)), NormalDist()
    found = float(np.partition(log_p, position)[position])
    z = _normal_scores(np.array(found)) if found < -700 else normal.inv_cdf(math.exp(found) / 2)
    return float(z / normal.inv_cdf(quantile / 2)) ** 2


def deflated(log_p: Floats, factor: float) -> Floats:
    """Genomic control: the log p-values once their χ² statistics are divided by `factor`."""
    from scipy.special import log_ndtr

    return np.minimum(log_ndtr(_normal_scores(log_p) / math.sqrt(factor)) + math.log(2), 0)


def _normal_scores(log_p: Floats) -> Floats:
    from scipy.special import ndtri_exp

    return ndtri_exp(log_p - math.log(2))
