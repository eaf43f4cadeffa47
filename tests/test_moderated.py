import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, special, stats

import pyscreen as ps
from pyscreen.stats.shrinkage import log_f_tail


def genes(rng, n, p):
    return rng.normal(size=(n, p)) * np.sqrt(4 / rng.chisquare(4, p))


def smyth(X, small, large):
    """The moderated F and its p-value, from least squares in two nested designs."""
    null, full = (np.linalg.lstsq(design, X)[1] for design in (small, large))
    count, df = large.shape[1] - small.shape[1], len(X) - large.shape[1]
    logs = np.log(full / df) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2)
    half = optimize.brentq(lambda h: special.polygamma(1, h) - excess, 0.01, 1e6)
    prior = np.exp(logs.mean() + special.digamma(half) - np.log(half))
    f = (null - full) / count / ((2 * half * prior + full) / (2 * half + df))
    return f, stats.f.sf(f, count, df + 2 * half)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("paired", [False, True])
def test_follows_smyths_formulas(rng, classes, paired):
    donor, y = np.divmod(np.arange(4 * classes), classes)
    X = genes(rng, len(y), 500) + y[:, None] * rng.normal(size=500)
    small = np.eye(4)[donor] if paired else np.ones((len(y), 1))
    f, pvalues = smyth(X, small, np.hstack([small, np.eye(classes)[y, 1:]]))
    for same in (X, sparse.csc_array(X), X * 1e200):
        result = ps.screen(
            same, y.astype(str), "moderated", given=donor.astype(str) if paired else None
        )
        assert_allclose(result.scores**2, f, rtol=1e-6, atol=1e-9)
        assert_allclose(result.pvalues, pvalues, rtol=1e-6)


def test_three_against_three_finds_the_genes_and_keeps_the_level(rng):
    y, X = np.arange(6) % 2, genes(rng, 6, 10_000)
    X[:, :100] += 8 * y[:, None]
    X[:, 100], X[1:, 101] = 1, np.nan
    result = ps.screen(X, y, "moderated", fdr=0.05)
    assert np.mean(result.ranking[:100] < 100) > 0.75
    assert 0.005 < np.mean(result.pvalues[102:] < 0.01) < 0.015
    assert set(result.ranking[-2:]) == {100, 101}
    assert np.mean(ps.screen(X, y, "moderated", permutations=5).selected < 100) > 0.5


def test_far_tail_does_not_underflow():
    t, df = np.array([3.0, 30, 50, 100]), np.full(4, 2000.0)
    expected = [
        np.log(2) + stats.make_distribution(stats.t)(df=2000).logccdf(each, method="quadrature")
        for each in t
    ]
    assert_allclose(log_f_tail(t**2, 1, df), expected, rtol=1e-4)
