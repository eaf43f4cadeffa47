"""Designs with independent rows and no covariates, each with the parametric test that suits it.

A design draws y, and then features that depend on it by `effect`, which is 0 under the null.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import stats

import pyscreen as ps

LIMIT = -0.5  # of detection, for standard normal features


class Design(NamedTuple):
    response: Callable[[Generator, int], Any]
    features: Callable[[Generator, Any, int, float], Any]  # y, how many, the effect
    parametric: Callable[[Any, Any], Any]  # p-values, from the features as a matrix and y
    test_name: str
    observed: Callable[[Any], Any] = lambda X: X  # what pyscreen is given


def noise(rng: Generator, n: int, p: int) -> Any:
    return rng.standard_normal((p, n)).T


def standardised(y: Any) -> Any:
    return ((y - y.mean()) / y.std())[:, None]


def shifted(rng: Generator, y: Any, p: int, effect: float) -> Any:
    return noise(rng, len(y), p) + effect * standardised(y)


def t_test(X: Any, y: Any) -> Any:
    centred = X - X.mean(axis=0)
    r = (standardised(y).T @ centred)[0] / np.sqrt(len(y) * (centred**2).sum(axis=0) + 1e-300)
    return 2 * stats.t.sf(np.abs(r) * np.sqrt((len(y) - 2) / (1 - r**2 + 1e-300)), len(y) - 2)


def anova(X: Any, y: Any) -> Any:
    return stats.f_oneway(*(X[y == code] for code in np.unique(y))).pvalue


def share_of_cases(share: float) -> Callable[[Generator, int], Any]:
    return lambda rng, n: (rng.permutation(n) < max(3, math.ceil(share * n))) * 1.0


def genotypes(rng: Generator, y: Any, p: int, effect: float) -> Any:
    chance = 1 / (1 + np.exp(1 - effect * standardised(y)))
    return (rng.random((2, len(y), p), np.float32) < chance).sum(axis=0, dtype=np.int8)


def cluster_codes(rng: Generator, n: int) -> Any:
    """Clusters of falling size, numbered in no useful order."""
    count = min(10, n // 5)
    sizes = 1 / np.arange(2, count + 2)
    codes = np.searchsorted(np.cumsum(sizes) / sizes.sum(), (rng.permutation(n) + 0.5) / n)
    return rng.permutation(count)[codes]


def markers(rng: Generator, y: Any, p: int, effect: float) -> Any:
    member = y[:, None] == rng.choice(y, p)
    return noise(rng, len(y), p) + effect * member / member.std(axis=0)


def umi_counts(rng: Generator, y: Any, p: int, effect: float) -> Any:
    return rng.poisson(0.3 * np.exp(effect * standardised(y)), (len(y), p))


def poisson_test(X: Any, y: Any) -> Any:
    """The likelihood ratio test of two Poisson means."""
    from scipy.special import xlogy

    total = X.sum(axis=0)
    deviance = sum(
        2 * xlogy(X[rows].sum(axis=0), X[rows].sum(axis=0) / np.maximum(total * rows.mean(), 1e-9))
        for rows in (y == 0, y == 1)
    )
    return stats.chi2.sf(deviance, 1)


def few_events(rng: Generator, n: int) -> Any:
    """A tenth of the rows have the event, in whole months, and follow-up ends at a fixed date."""
    life = np.ceil(12 * rng.exponential(size=n))
    end = np.sort(life)[max(5, n // 10)]
    return ps.Survival(np.minimum(life, end), life <= end)


def log_rank_scores(y: Any) -> Any:
    times, at = np.unique(y.time, return_inverse=True)
    at_risk = len(at) - np.searchsorted(np.sort(y.time), times)
    return y.event - np.cumsum(np.bincount(at, y.event) / at_risk)[at]


def claims(rng: Generator, n: int) -> Any:
    return np.where(rng.permutation(n) < max(4, n // 5), rng.lognormal(size=n), 0)


def below_limit(X: Any) -> Any:
    return np.where(X < LIMIT, np.nan, X)


def tobit_test(X: Any, y: Any) -> Any:
    """The score test, in which a cell below the limit counts as the mean of such cells."""
    return t_test(np.where(X < LIMIT, -stats.norm.pdf(LIMIT) / stats.norm.cdf(LIMIT), X), y)


def lost_plates(X: Any) -> Any:
    """Each feature failed on one of five plates, whose rows are consecutive."""
    n, p = X.shape
    return np.where((np.arange(n) * 5 // n)[:, None] == np.arange(p) % 5, np.nan, X)


def t_test_on_plates(X: Any, y: Any) -> Any:
    pvalues, plates = np.ones(X.shape[1]), np.arange(len(y)) * 5 // len(y)
    for plate in range(5):
        pvalues[plate::5] = t_test(X[plates != plate, plate::5], y[plates != plate])
    return pvalues


def normal(rng: Generator, n: int) -> Any:
    return rng.standard_normal(n)


DESIGNS = {
    "Normal y": Design(normal, shifted, t_test, "t"),
    "Two equal groups": Design(share_of_cases(0.5), shifted, t_test, "t"),
    "Genotypes": Design(normal, genotypes, t_test, "t"),
    "5% cases": Design(share_of_cases(0.05), shifted, t_test, "t"),
    "Clusters coded as integers": Design(cluster_codes, markers, anova, "F"),
    "A detection limit": Design(share_of_cases(0.5), shifted, tobit_test, "Tobit", below_limit),
    "Failed plates": Design(normal, shifted, t_test_on_plates, "t", lost_plates),
    "Sparse counts, 20% cases": Design(share_of_cases(0.2), umi_counts, poisson_test, "Poisson"),
    "Few events, tied times": Design(
        few_events,
        lambda rng, y, p, effect: shifted(rng, log_rank_scores(y), p, effect),
        lambda X, y: t_test(X, log_rank_scores(y)),
        "log-rank",
    ),
    "y mostly 0": Design(
        claims,
        lambda rng, y, p, effect: shifted(rng, np.log1p(y), p, effect),
        lambda X, y: t_test(X, np.log1p(y)),
        "t on log(1 + y)",
    ),
}
