import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import pyscreen as ps
from pyscreen.data.problem import as_problem
from pyscreen.screening.methods import METHODS

pytestmark = pytest.mark.kernel
both = pytest.mark.parametrize("method", ["pearson", "concordance"])
CASES = [(m, kind) for m in ("pearson", "concordance") for kind in ("normal", "binary", "count")]
every_response = pytest.mark.parametrize(("method", "kind"), [*CASES, ("concordance", "censored")])


def draw_response(rng, kind, n):
    """y, and a function that gives it on some rows."""
    y = {
        "normal": rng.normal(size=n),
        "binary": rng.permutation(n) < n // 5,
        "count": rng.poisson(2, n),
        "censored": rng.integers(1, 15, n),
    }[kind]
    event = rng.random(n) < 0.6 if kind == "censored" else np.ones(n, bool)
    return y * 1.0, event, lambda r: ps.Survival(y[r], event[r]) if kind == "censored" else y[r]


def mixed_features(rng, n, y):
    X = np.hstack([rng.normal(size=(n, 7)), rng.poisson(0.5, (n, 7)), rng.lognormal(size=(n, 7))])
    X[:, ::3] += np.round(y / y.std())[:, None]
    return X


def assert_same(result, expected, columns=slice(None)):
    assert_allclose(result.scores[columns], expected.scores, rtol=1e-9, atol=1e-12)
    assert_allclose(result.log_pvalues[columns], expected.log_pvalues, rtol=1e-6, atol=1e-9)


@every_response
def test_scores_follow_the_formulas(rng, method, kind):
    n = 45
    y, event, on = draw_response(rng, kind, n)
    X = mixed_features(rng, n, y)
    expected = stats.pearsonr(X, y[:, None]).statistic
    if method == "concordance":
        z, expected = stats.zscore(X, ddof=1), np.zeros(X.shape[1])
        for i in range(n):
            for j in range(n):
                if event[j] and (y[i] > y[j] or (y[i] == y[j] and not event[i])):
                    expected += (z[i] - z[j]) / (n * (n - 1))
    result = ps.screen(X, on(slice(None)), method)
    assert_allclose(result.scores, np.abs(expected), atol=1e-12)
    patterns = np.array(result.pattern_labels)[result.pattern_codes]
    assert_array_equal(patterns, np.where(expected > 0, "increasing", "decreasing"))
    for same in (np.asfortranarray(X), sparse.csr_array(X), -X, X * 1e300, X * 1e-300):
        assert_same(ps.screen(same, on(slice(None)), method), result)


@every_response
@pytest.mark.parametrize(
    "form", [np.array, np.asfortranarray, sparse.csc_array, lambda X: X * 1e-300]
)
def test_incomplete_column_scores_as_on_its_observed_rows(rng, method, kind, form):
    y, _, on = draw_response(rng, kind, 70)
    X = mixed_features(rng, 70, y)
    X[rng.random(X.shape) < np.linspace(0, 0.4, X.shape[1])] = np.nan
    result = ps.screen(form(X), on(slice(None)), method)
    for k, column in enumerate(X.T):
        seen = ~np.isnan(column)
        assert result.n_observed[k] == seen.sum()
        assert_same(result, ps.screen(column[seen], on(seen), method), [k])


def test_an_outlying_y_in_a_missing_row_costs_no_digits(rng):
    x, y = rng.normal(size=(2, 50))
    x[0], y[0] = np.nan, 1e12
    assert_same(ps.screen(x, y, "pearson"), ps.screen(x[1:], y[1:], "pearson"))


@both
def test_columns_without_information_come_last(rng, method):
    y = np.arange(40) % 2
    X = np.column_stack([np.full(40, 0.1), np.full(40, np.nan), rng.normal(size=(40, 3)), y])
    X[y == 1, 2] = np.nan
    X[3:, 3] = np.nan
    result = ps.screen(X, y, method, keep=6)
    assert result.ranking[0] == 5
    assert_array_equal(result.ranking[3:], [0, 1, 2])
    assert len(result.selected) == 3
    assert not result.scores[:3].any()
    assert (result.pvalues[:3] == 1).all()


@both
def test_infinite_cell_is_refused(rng, method):
    X = rng.normal(size=(20, 3))
    X[4, 1] = np.inf
    with pytest.raises(ValueError, match="infinite value in column 'x1'"):
        ps.screen(X, X[:, 0], method)
    with pytest.raises(ValueError, match="y holds an infinite"):
        ps.screen(X[:, 0], X[:, 1], "pearson")


@both
def test_huge_integers_and_responses(rng, method):
    X, y = rng.poisson(0.3, (60, 40)), rng.poisson(0.3, 60)
    X[:, :5] += y[:, None]
    expected = ps.screen(X, y, method)
    assert_same(ps.screen(X + 2**62, y + 2**62, method), expected)
    assert_same(ps.screen(X, y * 1e300, method), expected)


@both
def test_outliers_earn_a_note(rng, method):
    y = rng.normal(size=100)
    assert "outliers" in ps.screen(rng.standard_cauchy((100, 50)), y, method).notes[0]
    assert not ps.screen(rng.normal(size=(100, 50)), y, method).notes


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_permuted_strengths_are_those_of_a_shuffled_y(rng, form):
    y = rng.normal(size=40)
    X = mixed_features(rng, 40, y)
    X[:9, ::2] = np.nan
    problem = as_problem(form(X), y)
    block, ranking = problem.features.read(problem.candidates), problem.response.ranking
    permutations = np.array([rng.permutation(40) for _ in range(3)])
    null = METHODS["pearson"](problem.response, None, 0).permuted(block, permutations, X.shape[1])
    for strengths, permutation in zip(null.T, permutations, strict=True):
        shuffled = as_problem(X, np.sort(y)[permutation][ranking.positions]).response
        assert_allclose(strengths, METHODS["pearson"](shuffled, None, 0).score(block)["strength"])


def test_a_feature_that_only_lengthens_follow_up_keeps_its_level(rng):
    carrier = np.arange(200) < 20
    pvalues = []
    for _ in range(400):
        life, follow_up = rng.exponential(size=(2, 200))
        follow_up *= np.where(carrier, 20, 0.1)
        y = ps.Survival(np.minimum(life, follow_up), life <= follow_up)
        pvalues.append(ps.screen(carrier, y, "concordance").pvalues[0])
    assert np.mean(np.array(pvalues) < 0.05) < 0.075


def test_leukemia_gives_the_genes_of_sis(real_data, r_outputs):
    data = real_data("leukemia")
    result = ps.screen(data["X"], data["y"], "pearson", keep=12)
    assert list(result.selected + 1) == r_outputs["leukemia"]["sis"]["first_screen"]
