"""Variances that borrow strength across features.

Smyth (2004), Linear models and empirical Bayes methods for assessing differential expression in
microarray experiments, Statistical Applications in Genetics and Molecular Biology 3(1), article 3.
"""

import math
from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats

_FEWEST_VARIANCES = 3
# These were set by benchmarks/study_related.py.
_FEATURES_PER_DF, _MOST_GUARDED_DF, _TRUST_MARGIN = 5, 60, 1.5
_LEAST_VARIANCE = 1e-5  # of the median: a residual variance of 0 would rule the logarithms


class Prior(NamedTuple):
    """1/σ² follows χ² on `df` degrees of freedom, over df × `variance`."""

    df: float = 0.0
    variance: float = 1.0

    def posterior(self, variances: Floats, df: Floats) -> tuple[Floats, Floats]:
        """The shrunken variances, and their degrees of freedom."""
        total = df + self.df
        return (self.df * self.variance + df * variances) / total, total


def fitted_prior(variances: Floats, df: Floats) -> Prior:
    """By the mean and variance of log s² (Smyth's section 6.2). NaN entries are passed over."""
    from scipy.special import digamma, polygamma

    known = np.isfinite(variances) & (df > 0)
    variances, half = variances[known], df[known] / 2
    if len(variances) < _FEWEST_VARIANCES or not variances.max() > 0:
        return Prior()
    floor = _LEAST_VARIANCE * (np.median(variances) or np.median(variances[variances > 0]))
    halves, which = np.unique(half, return_inverse=True)
    logs = np.log(np.maximum(variances, floor)) - (digamma(halves) - np.log(halves))[which]
    excess = logs.var(ddof=1) - polygamma(1, halves)[which].mean()
    # Equal variances have as many degrees of freedom as all the features together.
    prior_half = min(_inverse_trigamma(excess) if excess > 0 else math.inf, half.sum())
    return Prior(2 * prior_half, math.exp(logs.mean() + digamma(prior_half) - math.log(prior_half)))


def _inverse_trigamma(value: float) -> float:
    """By Newton's method on its reciprocal, which is nearly linear (Smyth's appendix)."""
    from scipy.special import polygamma

    root = 0.5 + 1 / value
    for _ in range(50):
        trigamma = float(polygamma(1, root))
        step = trigamma * (1 - trigamma / value) / float(polygamma(2, root))
        root += step
        if -step < 1e-10 * root:
            break
    return root


def log_f_tail(f: Floats, numerator_df: Floats | float, df: Floats) -> Floats:
    """log P(F ≥ f), which for one numerator df is the two-sided p-value of t = √f."""
    from scipy.special import betainc, betaln

    a, b = np.broadcast_arrays(df / 2, numerator_df / 2 + 0 * f)
    share = df / (df + numerator_df * f)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_p = np.log(betainc(a, b, share))
        far = log_p < -700
        # The first term of the incomplete beta function's continued fraction.
        a, b, share = a[far], b[far], np.maximum(share[far], 1e-300)
        log_p[far] = a * np.log(share) + b * np.log1p(-share) - np.log(a) - betaln(a, b)
        log_p[far] -= np.log1p(-(a + b) / (a + 1) * share)
    return log_p


def log_t_tail(squares: Floats, df: Floats) -> Floats:
    """The two-sided log p-value of t = √squares. An ordinary one takes Wallace's quicker law."""
    from scipy.special import log_ndtr

    z = np.sqrt(np.maximum(df - 0.5, 0) * np.log1p(squares / df))
    log_p, far = log_ndtr(-z) + math.log(2), z > 2
    log_p[far] = log_f_tail(squares[far], 1, df[far])
    return log_p


class GuardedPrior(NamedTuple):
    """A prior that counts for less in a feature whose variance is too large to have come from it.

    After Phipson, Lee, Majewski, Alexander and Smyth (2016), Annals of Applied Statistics 10(2).
    """

    prior: Prior
    variances: Floats  # ascending
    trust: Floats  # at each of those

    @classmethod
    def fitted(cls, variances: Floats, df: float) -> GuardedPrior:
        from scipy.special import fdtrc

        known = np.sort(variances[np.isfinite(variances)])
        prior = fitted_prior(known, np.full(len(known), df))
        most = min(len(known) / _FEATURES_PER_DF, _MOST_GUARDED_DF)
        prior = prior._replace(df=min(prior.df, most))
        if not prior.df:
            return cls(prior, np.zeros(1), np.zeros(1))
        above = np.unique(np.geomspace(1, len(known), 64).astype(np.intp))[::-1]
        nodes = known[-above]
        # The share of variances that should be so large, over the share that are.
        trust = fdtrc(df, prior.df, nodes / prior.variance) * len(known) / (above - 0.5)
        trust = np.minimum(_TRUST_MARGIN * trust, 1)
        return cls(prior, nodes, np.minimum.accumulate(trust))

    def posterior(self, variances: Floats, df: float) -> tuple[Floats, Floats]:
        prior_df = self.prior.df * np.interp(variances, self.variances, self.trust) ** 2
        return (prior_df * self.prior.variance + df * variances) / (prior_df + df), prior_df + df
