import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import pyscreen as ps
from pyscreen.data.problem import as_problem
from pyscreen.measures.distance import DistanceCorrelation

pytestmark = pytest.mark.kernel


def centred_distances(x):
    a = np.abs(x[:, None] - x)
    return a - a.mean(axis=0) - a.mean(axis=1, keepdims=True) + a.mean()


def distance_correlation(x, y):
    seen = ~np.isnan(x)
    if len(set(x[seen])) < 2 or len(set(y[seen])) < 2:
        return 0
    a, b = centred_distances(x[seen]), centred_distances(y[seen])
    return np.sqrt(max((a * b).sum(), 0) / np.sqrt((a * a).sum() * (b * b).sum()))


def features(rng, n):
    X = rng.standard_t(2, (n, 20))
    X[:, 4:8] = X[:, 4:8].round()
    X[:, 8:16] *= rng.random((n, 8)) < 0.2
    X[:, 16], X[:, 17] = 0.1, np.nan
    X[:, 1::4][rng.random((n, 5)) < 0.3] = np.nan
    return X


@pytest.mark.parametrize("n", [4, 8, 9, 64, 65, 530])
@pytest.mark.parametrize("tied", [False, True])
def test_score_follows_the_definition(rng, n, tied):
    X, y = features(rng, n), rng.permutation(n) % 3 * 1.0 if tied else rng.lognormal(size=n)
    expected = ps.screen(X, y, "dcor")
    assert_allclose(expected.scores, [distance_correlation(x, y) for x in X.T], atol=1e-7)
    assert_array_equal(ps.screen(-X, y, "dcor").scores, expected.scores)
    for same in (sparse.csc_array(X), X * 1e-300, X * 1e300):
        result = ps.screen(same, y * 1e300, "dcor")
        assert_allclose(result.scores, expected.scores, atol=1e-7)
        assert_allclose(result.log_pvalues, expected.log_pvalues, atol=1e-3)


def test_incomplete_column_has_the_pvalue_of_its_observed_rows(rng):
    y = rng.exponential(size=80)
    X = features(rng, 80)[:, [1, 5, 9]] + y[:, None]
    for x, log_p in zip(X.T, ps.screen(X, y, "dcor").log_pvalues, strict=True):
        seen = ~np.isnan(x)
        assert_allclose(log_p, ps.screen(x[seen], y[seen], "dcor").log_pvalues[0], rtol=1e-6)


def test_pvalues_match_a_permutation_test(rng):
    x, y = rng.exponential(size=(2, 60))
    result = ps.screen(rng.permuted(np.tile(x, (20_000, 1)), axis=1).T, y, "dcor")
    assert_array_equal(result.ranking, np.argsort(-result.scores, kind="stable"))
    for level in (0.5, 0.1, 0.01):
        assert 0.6 < np.mean(result.pvalues < level) / level < 1.25


def test_permuted_strengths_are_those_of_a_shuffled_y(rng):
    X, y = features(rng, 40), rng.normal(size=40)
    problem, permutation = as_problem(X, y), rng.permutation(40)
    block = problem.features.read(problem.candidates)
    null = DistanceCorrelation(problem.response, None, 0).permuted(
        block, permutation[None], X.shape[1]
    )
    shuffled = as_problem(X, np.sort(y)[permutation][problem.response.ranking.positions]).response
    assert_allclose(null[:, 0], DistanceCorrelation(shuffled, None, 0).score(block)["strength"])


def test_infinite_cell_is_refused():
    with pytest.raises(ValueError, match="infinite value in column"):
        ps.screen(np.array([1, 2, np.inf, 4]), [1, 2, 3, 4], "dcor")
