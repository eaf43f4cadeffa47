import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import pyscreen as ps
from pyscreen.data.problem import as_problem
from pyscreen.stats.conditional import independent_test
from pyscreen.stats.cox import PartialLikelihood
from pyscreen.stats.outcome import Outcome
from pyscreen.stats.pairs import comparable_pairs
from pyscreen.stats.projection import Projection
from pyscreen.stats.related import basis_of

pytestmark = pytest.mark.kernel
every_method = pytest.mark.parametrize("method", ["omnibus", "spearman", "concordance", "pearson"])


def partial_correlation(x, y, design):
    both = np.column_stack([x, y])
    return np.corrcoef((both - design @ np.linalg.lstsq(design, both, rcond=None)[0]).T)[0, 1]


def awkward_features(rng, u, y):
    n = len(u)
    X = np.hstack([rng.normal(size=(n, 8)), rng.poisson(0.3, (n, 8)), rng.random((n, 8)) < 0.04])
    X[:, ::2] += (u > 0.5)[:, None]
    X[:, ::3] += (y > np.quantile(y, 0.9))[:, None]
    X[:, :18][rng.random((n, 18)) < np.tile([0, 0, 0, 0.05, 0.2, 0.6], 3)] = np.nan
    return X


@pytest.mark.parametrize("method", ["spearman", "concordance", "pearson"])
@pytest.mark.parametrize("covariate", ["strata", "continuous"])
def test_score_is_the_partial_correlation_on_the_observed_rows(rng, method, covariate):
    u = rng.integers(0, 3, 120) * 1.0 if covariate == "strata" else rng.normal(size=120)
    y = np.round(u + rng.normal(size=120), 1)
    X = awkward_features(rng, u, y)
    target = y if method == "pearson" else stats.rankdata(y)
    basis = u[:, None] == [1, 2]
    if covariate == "continuous":
        basis = basis_of(as_problem(X, y, u)).explaining(target[:, None]).basis
    design = np.column_stack([np.ones(120), basis])
    expected = []
    for x in X.T:
        seen = ~np.isnan(x)
        scores = stats.rankdata(x[seen]) if method == "spearman" else x[seen]
        expected.append(partial_correlation(scores, target[seen], design[seen]))
    result = ps.screen(X, y, method, given=u)
    assert_allclose(result.scores, np.abs(expected), atol=1e-6)
    patterns = np.array(result.pattern_labels)[result.pattern_codes]
    assert_array_equal(patterns == "increasing", np.array(expected) > 0)
    assert_array_equal(result.n_observed, (~np.isnan(X)).sum(axis=0))


@every_method
def test_form_of_the_data_changes_nothing(rng, method):
    given = np.column_stack([rng.normal(size=400), rng.integers(0, 2, 400)])
    y = given.sum(axis=1) + rng.normal(size=400)
    X, rows = awkward_features(rng, given[:, 0], y), rng.permutation(400)
    expected = ps.screen(X, y, method, given=given)
    for same in (
        ps.screen(sparse.csc_array(X), y, method, given=given),
        ps.screen(X * 1e-300, y * 1e300, method, given=given * [1e200, 1]),
        ps.screen(X[rows], y[rows], method, given=given[rows]),
    ):
        assert_allclose(same.scores, expected.scores, rtol=1e-4, atol=1e-6)
        assert_allclose(same.log_pvalues, expected.log_pvalues, rtol=1e-4, atol=1e-6)
    assert_array_equal(ps.screen(-X, y, method, given=given).scores, expected.scores)


@every_method
def test_mirrors_of_sex_drop_out(rng, method):
    sex = np.arange(300) % 2
    X = rng.binomial(2, 0.1 + 0.6 * sex[:, None], (300, 500))
    X[:, 1] = sex
    y = 3 * sex + X[:, 0] + rng.normal(size=300)
    assert len(ps.screen(X, y, method, fdr=0.01).selected) == 500
    result = ps.screen(X, y, method, fdr=0.01, given=sex)
    assert result.selected[0] == 0
    assert len(result.selected) <= 2
    assert (result.ranking[-1], result.scores[1], result.pvalues[1]) == (1, 0, 1)
    permuted = ps.screen(X, y, method, permutations=20, given=sex).selected
    assert permuted[0] == 0
    assert len(permuted) < 6


@every_method
def test_a_marginally_hidden_feature_appears(rng, method):
    X = (rng.normal(size=(200, 300)) + rng.normal(size=(200, 1))) / 2**0.5
    y = X[:, :4] @ [1, 1, 1, -1.5] + 0.5 * rng.normal(size=200)
    assert 3 not in ps.screen(X, y, method).selected
    assert ps.screen(X, y, method, given=[0, 1, 2]).ranking[0] == 3


@every_method
def test_level_holds_when_a_covariate_bends_and_spreads_both_sides(rng, method):
    pvalues = []
    for _ in range(8):
        u = rng.normal(size=(400, 1))
        both = u * u + np.exp(u / 2) * rng.normal(size=(400, 501))
        pvalues.append(ps.screen(both[:, 1:], both[:, 0], method, given=u).pvalues)
    assert 0.002 < np.mean(np.array(pvalues) < 0.01) < 0.015


@pytest.mark.parametrize("method", ["omnibus", "concordance"])
def test_follow_up_is_no_signal_where_a_covariate_sets_the_hazard(rng, method):
    u, length, signal = rng.normal(size=(3, 1500))
    life, follow_up = rng.exponential(np.exp([2 * u + 0.3 * signal, 2 * length * (u > 0)]))
    y = ps.Survival(np.minimum(life, follow_up), life <= follow_up)
    pvalues = ps.screen(np.column_stack([length, signal]), y, method, given=u).pvalues
    assert pvalues[0] > 0.01 > 1e-6 > pvalues[1]


def test_martingale_residuals_solve_the_cox_score_equation(rng):
    u, time, event = rng.normal(size=300), rng.exponential(size=300), rng.random(300) < 0.7
    time = np.ceil(20 * time * np.exp(u))
    pairs = comparable_pairs(as_problem(u, ps.Survival(time, event)).response)
    u, time, event = stats.zscore(u)[pairs.rows], time[pairs.rows], event[pairs.rows]
    at_risk = time >= time[:, None]

    def expected_events(beta, weights=1):
        return np.exp(beta * u) * ((weights * event / (at_risk @ np.exp(beta * u))) @ at_risk)

    beta = min(np.linspace(-2, 0, 401), key=lambda beta: abs(u @ (expected_events(beta) - event)))
    cox = PartialLikelihood(time, event)
    index = cox.fitted_index(u[:, None] / 300**0.5)
    residuals, variances = cox.martingale_residuals(index, by_follow_up=True)
    shares = at_risk.mean(axis=1)
    assert_allclose(variances, expected_events(beta, shares**2), rtol=0.03)
    assert_allclose(residuals + shares * event, expected_events(beta, shares), rtol=0.03)


def test_a_wide_cox_model_solves_its_score_equation(rng):
    basis = np.linalg.qr(stats.zscore(rng.normal(size=(500, 150))))[0]
    life = rng.exponential(size=500) * np.exp(basis[:, :3].sum(axis=1) * 15)
    basis, time, event = basis[np.argsort(life)], np.sort(life), rng.random(500) < 0.7
    index = PartialLikelihood(time, event).fitted_index(basis)
    at_risk, hazard = time >= time[:, None], np.exp(-index)
    expected = hazard * ((event / (at_risk @ hazard)) @ at_risk)
    assert_allclose((expected - event) @ basis, 0.5 / 500 * index @ basis, atol=1e-6)


def test_omnibus_finds_curves_spread_and_classes(rng):
    u, curved, spread, noise = rng.normal(size=(4, 500))
    kind = rng.integers(0, 7, 500)
    y = 2 * u + curved**2 + np.exp(spread) * rng.normal(size=500) + 3 * (kind == 5)
    frame = pd.DataFrame({"curved": curved, "spread": spread, "kind": kind.astype(str)})
    frame["mirror"], frame["band"] = u + noise, np.digitize(u + noise, [-1, 0, 1]).astype(str)
    result = ps.screen(frame, y, given=u, fdr=0.001)
    assert sorted(result.selected) == [0, 1, 2]
    patterns = [result.pattern_labels[code] for code in result.pattern_codes[:3]]
    assert patterns == ["curved", "spread", "classes"]
    classes = np.where(curved > 0.5, "b", np.where(u > 0, "a", "c"))
    assert list(ps.screen(frame, classes, given=u, fdr=0.001).selected) == [0]


@every_method
def test_degenerate_cases(rng, method):
    X, sex = rng.normal(size=(12, 4)), np.arange(12) % 2
    X[:, 1], X[:, 2], X[3:, 3] = 0.1, np.nan, np.nan
    kept = ps.screen(X, rng.normal(size=12), method, given=sex, missingness="ignore").selected
    assert list(kept) == [0]
    explained = ps.screen(X, sex, method, given=sex, missingness="ignore")
    assert not len(explained.selected)
    assert "explain y wholly" in explained.notes[-1]
    crowded = ps.screen(X, rng.normal(size=12), method, given=rng.normal(size=(12, 9)))
    assert np.isfinite(crowded.log_pvalues).all()


@every_method
def test_a_copy_of_a_continuous_covariate_ranks_last(rng, method):
    X = rng.normal(size=(40, 3))
    result = ps.screen(X, X[:, 1] + rng.normal(size=40), method, given=X[:, :1])
    assert (result.ranking[-1], result.scores[0], result.pvalues[0]) == (0, 0, 1)


@pytest.mark.parametrize("method", ["omnibus", "spearman", "concordance", "pearson"])
def test_rare_counts_get_the_same_tails_sparse_or_dense(method, rng):
    X = rng.binomial(2, 0.04, (120, 300))
    y = (rng.normal(size=120) + 2 * X[:, :3].sum(axis=1)).round()
    sex = rng.integers(2, size=120)
    dense, stored = (ps.screen(each, y, method, given=sex) for each in (X, sparse.csc_array(X)))
    assert_allclose(stored.log_pvalues, dense.log_pvalues, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("method", ["omnibus", "pearson"])
@pytest.mark.parametrize("at_random", [True, False])
def test_gaps_that_empty_a_spline_make_no_signal_of_rounding_error(method, at_random, rng):
    for _ in range(6):
        given = rng.normal(size=(5000, 1))
        X = rng.normal(size=(5000, 200)) + given
        X[rng.random(X.shape) < 0.985 if at_random else given < rng.normal(size=200) - 0.5] = np.nan
        result = ps.screen(X, given[:, 0] + rng.normal(size=5000), method, given=given)
        assert result.pvalues.min() > 1e-6


def test_fewer_gaps_than_covariates_give_the_same_fit(rng):
    site = np.repeat(np.arange(40), 3)
    X, y = rng.normal(size=(120, 12)), rng.normal(size=120)
    X[rng.random(X.shape) < np.linspace(0.02, 0.5, 12)] = np.nan
    X[:3, ::2] = np.nan  # a whole site
    result = ps.screen(X + y[:, None] / 2, y, "pearson", given=site.astype(str))
    for x, r, slope, error in zip(
        X.T, result.effects, result.slopes, result.slope_errors, strict=True
    ):
        seen = ~np.isnan(x)
        assert_allclose(
            r, partial_correlation((x + y / 2)[seen], y[seen], np.eye(40)[site[seen]]), atol=1e-7
        )
        df = seen.sum() - len(set(site[seen])) - 1
        assert_allclose(slope / error, r * np.sqrt(df / (1 - r * r)))


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_many_covariates_on_many_rows(rng, method):
    """Past the sizes at which products, Gram matrices and their factors are cut into parts."""
    n, given = 1103, rng.normal(size=(1103, 130))
    y = given[:, 0] + rng.normal(size=n)
    X = rng.normal(size=(n, 21)) + y[:, None] / 4
    X[:, 14:] *= rng.random((n, 7)) < 0.1
    X[:, :10][rng.random((n, 10)) < np.linspace(0, 0.7, 10)] = np.nan
    scored = (lambda x: x) if method == "pearson" else stats.rankdata
    basis = basis_of(as_problem(X, y, given)).explaining(scored(y)[:, None]).basis
    design = np.column_stack([np.ones(n), basis])
    assert_allclose(design @ np.linalg.lstsq(design, given, rcond=None)[0], given, atol=1e-10)
    expected = [
        partial_correlation(scored(x[seen]), scored(y)[seen], design[seen])
        for x, seen in zip(X.T, ~np.isnan(X.T), strict=True)
    ]
    assert_allclose(ps.screen(X, y, method, given=given).effects, expected, atol=1e-7)


def test_a_column_has_the_same_bits_wherever_it_stands_in_a_block(rng):
    given = rng.normal(size=(601, 3))
    y = given.sum(axis=1) + rng.normal(size=601)
    X = np.tile(awkward_features(rng, given[:, 0], y)[:, :23], 5)
    log_p = ps.screen(X, y, given=given).log_pvalues.reshape(5, 23)
    assert_array_equal(log_p, np.tile(log_p[0], (5, 1)))


@pytest.mark.parametrize("arrange", [np.sort, np.copy])
def test_classes_get_the_analysis_of_covariance_on_the_observed_rows(rng, arrange):
    sites = np.eye(30)[np.repeat(np.arange(30), 8)]
    labels = arrange(np.r_[[0] * 8, rng.integers(1, 5, 232)]).astype(np.int32)  # 0 is a site
    classes, X = np.eye(5)[labels], rng.normal(size=(240, 12)) + labels[:, None] / 4
    X[rng.random(X.shape) < np.linspace(0, 0.8, 12) ** 3] = np.nan
    X[8:16, 1::3] = X[:8, 2::3] = np.nan
    test = independent_test(Outcome(classes, Projection.linear(sites), labels=labels))
    for x, found, seen in zip(X.T, test.evidence(X), ~np.isnan(X.T), strict=True):
        squares, ranks = [], []
        for design in sites[seen], np.hstack([sites, classes])[seen]:
            coefficients, _, rank, _ = np.linalg.lstsq(design, x[seen], rcond=None)
            squares.append(((x[seen] - design @ coefficients) ** 2).sum())
            ranks.append(rank)
        assert_allclose(found["r"][0, 0] ** 2, 1 - squares[1] / squares[0], atol=1e-7)
        assert (found["df"], found["class_df"]) == (seen.sum() - ranks[0], ranks[1] - ranks[0])
