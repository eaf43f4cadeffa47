"""Intervals and p-values that allow for the search by which a term was chosen."""

import numpy as np

from pyscreen._types import Floats

_BISECTIONS = 50


def familywise(pvalues: Floats, n_tests: Floats) -> Floats:
    """Bonferroni's bound on the chance that the best of `n_tests` null terms does as well."""
    return np.minimum(pvalues * n_tests, 1)


def selective_margins(
    z: Floats, thresholds: Floats, n_tests: Floats, error_df: Floats, level: float
) -> tuple[Floats, Floats]:
    """How many standard errors an interval reaches from its estimate: towards 0, and away from it.

    A term is seen only if |Z| passes its threshold c, so the estimate of a weak one is too large.
    The inner end is the μ at which P(Z > z | |Z| > c) = α/2 for Z ~ N(μ, 1) (Weinstein, Fithian and
    Benjamini 2013). It need not pass the end of the interval that holds for all `n_tests`
    candidates at once. The outer end is the usual one, which selection only makes safer.
    """
    from scipy.special import ndtr, ndtri, stdtrit

    tail, z = (1 - level) / 2, np.minimum(np.abs(z), 1e6)
    usual = -stdtrit(error_df, tail)
    student = usual / -ndtri(tail)
    cuts = np.minimum(thresholds, z)
    low, high = usual / student, -stdtrit(error_df, tail / n_tests) / student
    for _ in range(_BISECTIONS):
        margins = (low + high) / 2
        means = z - margins
        is_short = ndtr(-margins) > tail * (ndtr(means - cuts) + ndtr(-means - cuts))
        low, high = np.where(is_short, margins, low), np.where(is_short, high, margins)
    return high * student, usual
