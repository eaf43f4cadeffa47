"""The scan of all pairs, against a plain matrix product of SciPy's normal scores."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from pyscreen._kernels.own_effects import polynomial_products
from pyscreen._kernels.pair_sums import large_sums
from pyscreen._kernels.product_tails import log_binary_tails
from pyscreen.data.execution import Execution
from pyscreen.data.sources import as_features
from pyscreen.screening.pair_scan import PairScan

pytestmark = pytest.mark.kernel


def strongest(scan, weights, count):
    """The best pairs of columns, each once, and their z."""
    found = scan.above(weights, 0, 8 * count)
    pairs = scan.sides.columns[found.sides]
    first = np.sort(np.unique(pairs, axis=0, return_index=True)[1])[:count]
    return pairs[first], found.z[first]


def scan_of(X, **execution):
    features = as_features(X)
    return PairScan(features, np.arange(features.n_columns), Execution(**execution))


def mixed(rng, n, p):
    X = rng.normal(size=(n, p))
    X[:, ::3] = rng.binomial(2, 0.3, X[:, ::3].shape)
    X[:, 1::7] *= rng.random(X[:, 1::7].shape) < 0.3
    X[:, 2::5] = np.where(rng.random(X[:, 2::5].shape) < 0.1, np.nan, X[:, 2::5])
    return X


@pytest.mark.parametrize(("n", "p"), [(61, 2), (75, 37), (513, 20), (1100, 300)])
def test_z_is_the_weighted_product_of_normal_scores(n, p):
    rng = np.random.default_rng(n)
    X, weights = mixed(rng, n, p), rng.normal(size=n)
    ranks = stats.rankdata(X, axis=0, nan_policy="omit") - 0.5
    scores = stats.norm.ppf(ranks / np.isfinite(X).sum(axis=0)).clip(-2.5, 2.5)
    scores = np.nan_to_num(scores - np.nanmean(scores, axis=0))
    scores /= np.maximum(scores.std(axis=0), np.abs(scores).max(axis=0) / n**0.25)
    expected = (scores.T * weights) @ scores / np.linalg.norm(weights)
    pairs, z = strongest(scan_of(X), weights, p * p)
    assert len(z) >= 0.999 * (p * (p - 1) // 2) and (pairs[:, 0] < pairs[:, 1]).all()
    errors = z - expected[tuple(pairs.T)]
    assert np.abs(errors).max() < 1 and np.mean(errors**2) < 0.05  # from the nine grades
    assert (np.diff(np.abs(z)) <= 0).all()
    np.testing.assert_array_equal(strongest(scan_of(X), weights, 5)[0], pairs[:5])


@pytest.mark.parametrize(("n", "m", "p"), [(8, 1, 1), (72, 7, 33), (2120, 11, 70)])
def test_the_kernel_is_exact_on_its_rounded_factors(n, m, p):
    rng = np.random.default_rng(n)
    left, right = np.split(rng.integers(-127, 128, (m + p, n), np.int8), [m])
    weights, ones = rng.integers(-255, 256, n, np.int16), np.ones(m + p, np.float32)
    left[0], right[0], weights[: n // 2] = 127, 127, 255  # the largest partial sums
    at, sums = large_sums(
        left, ones[:m], right, 4 * ones[m:], ones[m:], weights, np.zeros(m, np.intp), -1
    )
    expected = np.floor(left * weights / 256.0 + 0.5) @ np.floor(right / 32 + 0.5).T
    assert len(sums) == m * p
    np.testing.assert_array_equal(sums, expected[tuple(at.T)])


def test_the_largest_sums_do_not_overflow():
    signs = np.tile([1.0, -1.0], 1024)
    _, z = strongest(scan_of(np.column_stack([signs, signs])), np.ones(2048), 1)
    np.testing.assert_allclose(z, np.sqrt(2048), rtol=0.01)


def test_threads_memory_and_sparsity_change_no_bit():
    rng = np.random.default_rng(1)
    X, weights = mixed(rng, 600, 1100), rng.normal(size=600)
    expected = strongest(scan_of(X), weights, 40)
    for scan in scan_of(X, threads=3), scan_of(X, memory=1 << 19), scan_of(sparse.csc_array(X)):
        np.testing.assert_equal(strongest(scan, weights, 40), expected)


def test_a_factor_shows_once_and_a_constant_never():
    rng = np.random.default_rng(2)
    site, dose = rng.choice(list("abcd"), 300), rng.normal(size=300)
    X = pd.DataFrame({"one": 1.0, "site": site, "noise": rng.random(300), "dose": dose})
    pairs, z = strongest(scan_of(X), dose * ((site == "c") - 0.25), 10)
    assert pairs[0].tolist() == [1, 3] and z[0] > 10
    assert sorted(pairs.tolist()) == [[1, 2], [1, 3], [2, 3]]


def test_polynomial_products_are_those_of_an_orthonormal_basis():
    rng = np.random.default_rng(3)
    codes, weights = np.zeros((2, 104), np.int8), np.zeros((1, 104))
    codes[:, :99] = rng.integers(-127, 128, 99), rng.choice([-20, 70, 127], 99)
    weights[0, :99] = stats.zscore(rng.normal(size=99))
    for found, column, degree in zip(
        polynomial_products(codes, 99, weights)[:, 0], codes, (4, 2), strict=True
    ):
        basis = np.linalg.qr(np.vander(column[:99] / 100, degree + 1, increasing=True))[0]
        expected = np.pad(np.abs(weights[0, :99] @ basis[:, 1:]), (0, 4 - degree))
        np.testing.assert_allclose(np.abs(found), expected, rtol=1e-6)


@pytest.mark.parametrize("chance", [0.02, 0.5])
def test_binary_tails_match_an_exact_convolution(chance):
    rng = np.random.default_rng(4)
    steps, chances = rng.geometric(0.05, 200), rng.uniform(0.5, 1.5, 200) * chance
    law = np.ones(1)
    for step, each in zip(steps, chances, strict=True):
        law = (1 - each) * np.pad(law, (0, step)) + each * np.pad(law, (step, 0))
    gaps = np.abs(np.arange(len(law)) - steps @ chances)
    u = np.sqrt(steps**2 @ (chances * (1 - chances))) * np.array([3, -5, 7])
    found = log_binary_tails(u, np.tile(steps * 1.0, (3, 1)), chances, 1.5)
    np.testing.assert_allclose(found, [np.log(law[gaps >= abs(v)].sum()) for v in u], atol=0.2)
