"""From p-values to q-values, the inflation factor and genomic control."""

import math
from statistics import NormalDist

import numpy as np

from pyscreen._types import Floats
from pyscreen.data.ranking import best_first

_MEDIAN_CHI_SQUARE = NormalDist().inv_cdf(0.25) ** 2


def adjusted(pvalues: Floats, method: str) -> Floats:
    """Benjamini–Hochberg ("bh") or Benjamini–Yekutieli ("by") q-values.

    SciPy's function for this takes longer than a whole screen of a wide matrix.
    """
    order = best_first(pvalues)
    ranks = np.arange(len(pvalues), 0, -1.0)
    tests = len(pvalues) * ((1 / ranks).sum() if method == "by" else 1)
    qvalues = np.empty(len(pvalues))
    qvalues[order] = np.minimum.accumulate(np.minimum(pvalues[order] * tests / ranks, 1))
    return qvalues


def inflation(log_p: Floats) -> float:
    """The median p-value as a χ² statistic on one degree of freedom, over its null median."""
    if not len(log_p):
        return math.nan
    median = float(np.partition(log_p, len(log_p) // 2)[len(log_p) // 2])
    if median < -700:
        return float(_normal_scores(np.array(median)) ** 2) / _MEDIAN_CHI_SQUARE
    return NormalDist().inv_cdf(math.exp(median) / 2) ** 2 / _MEDIAN_CHI_SQUARE


def deflated(log_p: Floats, factor: float) -> Floats:
    """Genomic control: the log p-values once their χ² statistics are divided by `factor`."""
    from scipy.special import log_ndtr

    return np.minimum(log_ndtr(_normal_scores(log_p) / math.sqrt(factor)) + math.log(2), 0)


def _normal_scores(log_p: Floats) -> Floats:
    from scipy.special import ndtri_exp

    return ndtri_exp(log_p - math.log(2))
