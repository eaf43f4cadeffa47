"""The tail of a linear permutation statistic, against exact and simulated permutation laws."""

import numpy as np
import pytest
from scipy import stats

import pyscreen as ps
from pyscreen._kernels.linear import summarise_weights, tails_from_values

pytestmark = pytest.mark.kernel
SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "ranks": lambda rng, n: np.arange(n),
    "skewed": lambda rng, n: rng.lognormal(size=n),
    "genotype": lambda rng, n: np.append([0, 1], rng.binomial(2, 0.2, n - 2)),
    "rare": lambda rng, n: np.arange(n) <= n // 20,
    "sparse": lambda rng, n: rng.exponential(size=n) * (np.arange(n) <= n // 100),
}


def log_tails(r, x, y):
    x, summary = x.astype(float), summarise_weights(y.astype(float))
    starts = np.arange(len(r) + 1) * len(x)
    return tails_from_values(r, np.tile(x, len(r)), starts, None, summary)


@pytest.mark.parametrize("first", SHAPES)
@pytest.mark.parametrize("n", [3, 4, 7, 12, 40, 300, 3000])
def test_tail_is_finite_and_never_rises(rng, first, n):
    for second in SHAPES.values():
        log_p = log_tails(np.linspace(0, 1, 80) ** 2, SHAPES[first](rng, n), second(rng, n))
        assert log_p[0] == 0
        assert np.isfinite(log_p).all()
        assert (np.diff(log_p) <= 1e-12).all()


@pytest.mark.parametrize(("n", "ones", "cases"), [(30, 10, 15), (100, 3, 5), (2000, 20, 100)])
def test_two_by_two_tables_follow_the_hypergeometric_law(n, ones, cases):
    shared, law = np.arange(min(ones, cases) + 1), stats.hypergeom(n, ones, cases)
    r = np.abs(n * shared - ones * cases) / np.sqrt(ones * (n - ones) * cases * (n - cases))
    exact = (r >= r[:, None] - 1e-12) @ law.pmf(shared)
    ratios = np.exp(log_tails(r, np.arange(n) < ones, np.arange(n) < cases)) / exact
    assert (ratios[exact < 0.05] > 0.67).all()
    assert (ratios[exact > 1e-4] < 5).all()


@pytest.mark.parametrize("first", ["normal", "genotype", "sparse"])
@pytest.mark.parametrize("second", ["normal", "skewed", "rare"])
def test_level_holds_over_permutations(rng, first, second):
    x, y = SHAPES[first](rng, 100), SHAPES[second](rng, 100)
    result = ps.screen(rng.permuted(np.tile(x, (50_000, 1)), axis=1).T, y, "pearson")
    for level in (1e-2, 1e-3):
        assert np.mean(result.pvalues <= level) / level <= 1.5
    # A discrete statistic may not attain a level, so power is held to the permutation law itself:
    # what that law puts at p, the tail must put below 2p.
    exact = stats.rankdata(-result.scores.round(12), method="max") / len(result.scores)
    # Two non-zeros against a rare class give four values, of which the tail blurs the top two.
    for level in (0.1,) if (first, second) == ("sparse", "rare") else (0.05, 0.01):
        attained = np.mean(exact <= level)
        assert attained > 0
        assert np.mean(result.pvalues <= 2 * attained) >= attained


def test_normal_data_follow_the_t_test_past_underflow(rng):
    x, y = stats.norm.ppf((np.tile(np.arange(5000), (2, 1)) + 0.5) / 5000)
    r = np.array([0.01, 0.05, 0.2, 0.4])
    expected = np.log(2) + stats.t.logsf(r * np.sqrt(4998 / (1 - r * r)), 4998)
    np.testing.assert_allclose(log_tails(r, x, y), expected, rtol=0.02)
    assert -np.inf < log_tails(np.array([0.9]), x, y)[0] < -2000
