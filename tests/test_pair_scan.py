"""The scan of all pairs, against a plain matrix product of SciPy's normal scores."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from pyscreen.data.execution import Execution
from pyscreen.data.sources import as_features
from pyscreen.screening.pair_scan import PairScan

pytestmark = pytest.mark.kernel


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
    pairs, z = scan_of(X).strongest(weights, p * p)
    assert len(z) >= 0.999 * (p * (p - 1) // 2) and (pairs[:, 0] < pairs[:, 1]).all()
    np.testing.assert_allclose(z, expected[tuple(pairs.T)], atol=0.08)
    assert (np.diff(np.abs(z)) <= 0).all()
    np.testing.assert_array_equal(scan_of(X).strongest(weights, 5)[0], pairs[:5])


def test_the_largest_sums_do_not_overflow():
    signs = np.tile([1.0, -1.0], 1024)
    _, z = scan_of(np.column_stack([signs, signs])).strongest(np.ones(2048), 1)
    np.testing.assert_allclose(z, np.sqrt(2048), rtol=1e-5)


def test_threads_memory_and_sparsity_change_no_bit():
    rng = np.random.default_rng(1)
    X, weights = mixed(rng, 600, 1100), rng.normal(size=600)
    expected = scan_of(X).strongest(weights, 40)
    for scan in scan_of(X, threads=3), scan_of(X, memory=1 << 19), scan_of(sparse.csc_array(X)):
        np.testing.assert_equal(scan.strongest(weights, 40), expected)


def test_a_factor_shows_once_and_a_constant_never():
    rng = np.random.default_rng(2)
    site, dose = rng.choice(list("abcd"), 300), rng.normal(size=300)
    X = pd.DataFrame({"one": 1.0, "site": site, "noise": rng.random(300), "dose": dose})
    pairs, z = scan_of(X).strongest(dose * ((site == "c") - 0.25), 10)
    assert pairs[0].tolist() == [1, 3] and z[0] > 10
    assert sorted(pairs.tolist()) == [[1, 2], [1, 3], [2, 3]]
