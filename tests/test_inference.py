"""The tests and intervals of a fit, against least squares, the jackknife and simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyscreen as ps
from pyscreen.data.problem import as_problem
from pyscreen.results.intervals import selective_margins
from pyscreen.selection.inference import Inference, Part


def effects(X, y, blocks, link="index", groups=None):
    parts = [Part(X[:, block], np.ones(len(block)), False) for block in blocks]
    inference = Inference(as_problem(X, y, groups=groups), link, parts)
    inference.test_terms(range(len(parts)), X[:, :0])
    return inference.effects


@pytest.mark.parametrize("cuts", [None, [0.5], [-1, 0, 1]])
@pytest.mark.parametrize("blocks", [[[0], [1], [2]], [[0, 1], [2]]])
def test_standard_errors_are_the_jackknifes(cuts, blocks, rng):
    n = 150
    X = rng.standard_normal((n, 3))
    y = X @ [1.5, -1, 1] + (0.2 + np.abs(X).sum(axis=1) / 4) * rng.standard_normal(n)
    y = y if cuts is None else np.digitize(y, cuts)
    left_out = [effects(np.delete(X, i, 0), np.delete(y, i), blocks).estimates for i in range(n)]
    jackknife = np.std(left_out, axis=0) * np.sqrt(n - 1)
    ratios = effects(X, y, blocks).std_errors / jackknife
    assert 0.92 < ratios.min() < ratios.max() < 1.2  # the model's own variance may be larger


def test_one_feature_has_the_z_of_least_squares():
    ratios = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((400, 20))
        y = 0.35 * X[:, 0] + rng.standard_normal(400)
        line = stats.linregress(X[:, 0], y)
        ratios.append(ps.select(X, y).table()["z"][0] / (line.slope / line.stderr))
    assert ratios == pytest.approx(np.ones(20), abs=0.15)


@pytest.mark.parametrize("kind", ["continuous", "binary", "censored"])
def test_noise_covariates_hold_their_level(kind):
    pvalues = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X, y = rng.standard_normal((120, 4)), rng.standard_normal(120)
        y = {"binary": y > 0, "censored": ps.Survival(np.exp(y), rng.random(120) < 0.7)}.get(
            kind, y
        )
        pvalues += ps.select(X, y, given=[0, 1, 2]).table()["pvalue"][-3:].tolist()
    assert 0.01 < np.mean(np.array(pvalues) < 0.05) < 0.09
    assert stats.kstest(pvalues, "uniform").pvalue > 0.001


def test_a_covariate_that_tracks_the_bend_of_a_skewed_feature_is_not_significant():
    pvalues = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        log_x, noise, other = rng.standard_normal((3, 1000))
        X = np.column_stack([np.exp(log_x), log_x + other])
        pvalues.append(ps.select(X, X[:, 0] + 0.3 * noise, "gc-ss", given=[1]).table()["pvalue"][1])
    assert np.count_nonzero(np.array(pvalues) < 0.05) <= 4


@pytest.mark.parametrize("method", ["adaptive", "isis"])
@pytest.mark.parametrize("is_factor", [False, True])
def test_a_covariate_does_not_take_the_credit_of_a_feature_that_was_missed(method, is_factor):
    pvalues, missed = [], 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, cause = pd.DataFrame(rng.standard_normal((200, 20))), rng.integers(3, size=200)
        X["cause"] = pd.Categorical.from_codes(cause, list("abc")) if is_factor else cause
        X["null"], X["real"] = cause + 0.7 * rng.normal(size=200), rng.normal(size=200)
        y = 0.4 * cause + X["real"] + rng.normal(size=200)
        fit = ps.select(X.rename(columns=str), y, method, given=["null", "real"])
        pvalues.append(fit.table()["pvalue"][-2:])
        missed += "cause" not in fit.selected_names
    null, real = np.transpose(pvalues) < 0.05
    assert missed >= 10
    assert null.mean() <= 0.2
    assert real.all()


def test_intervals_of_weak_features_cover_although_they_were_selected():
    covered, plain = [], []
    for seed in range(250):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((200, 300))
        y = X[:, :4].sum(axis=1) / 5 + np.sqrt(0.84) * rng.standard_normal(200)
        table = ps.select(X, y, "gc-ss").table()
        true = table["position"] < 4
        covered += ((table["lower"] < 0.2) & (table["upper"] > 0.2))[true].tolist()
        plain += (np.abs(table["estimate"] - 0.2) < 1.96 * table["std_error"])[true].tolist()
    assert np.mean(plain) < 0.85 < 0.9 < np.mean(covered)


@pytest.mark.parametrize("mean", [2, 4, 7])
def test_the_inner_end_inverts_the_truncated_law(mean, rng):
    z = stats.truncnorm(4 - mean, np.inf, mean).rvs(4000, random_state=rng)
    inner, _ = selective_margins(z, *np.outer([4, 1e12, np.inf], np.ones(4000)), 0.9)
    assert np.mean(z - inner > mean) == pytest.approx(0.05, abs=0.012)


def test_noise_that_a_lax_criterion_lets_in_is_not_significant(rng):
    X, y = rng.standard_normal((100, 500)), rng.standard_normal(100)
    table = ps.select(X, y, "isis", tune="bic", max_features=4).table()
    assert np.abs(table["z"]).min() > 2
    assert (table["pvalue"] > 0.05).all()
    assert ((table["lower"] <= 0) & (table["upper"] >= 0)).all()


def test_a_term_of_many_columns_holds_its_level_under_unequal_spread():
    pvalues = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        level = rng.choice(5, 200, p=[0.5, 0.2, 0.1, 0.1, 0.1])
        X, y = (level[:, None] == np.arange(1, 5)) * 1.0, (1 + level) * rng.standard_normal(200)
        pvalues += effects(X, y, [[0, 1, 2, 3]], "identity").pvalues.tolist()
    assert 0.01 < np.mean(np.array(pvalues) < 0.05) < 0.08


def test_groups_count_as_the_units():
    pvalues, pseudobulk, groups = [], [], np.arange(160) // 20
    for seed in range(200):
        rng = np.random.default_rng(seed)
        y = rng.standard_normal(8)[groups] + rng.standard_normal(160)
        fit = ps.select(np.ones(160), y, "gc-ss", given=groups[:, None] < 4, groups=groups)
        pvalues += fit.table()["pvalue"].tolist()
        pseudobulk.append(stats.ttest_ind(*y.reshape(2, 4, 20).mean(axis=2)).pvalue)
    assert np.median(np.abs(np.subtract(pvalues, pseudobulk))) < 0.03
    assert np.mean(np.array(pvalues) < 0.05) <= np.mean(np.array(pseudobulk) < 0.05) + 0.02


def test_cox_gives_the_hazard_ratios_of_coxph_and_says_which_way_is_longer():
    """R's survival gave these, with ties="breslow" and robust=TRUE."""
    row = np.arange(60)
    X = np.column_stack([np.sin(row), np.cos(row**2)])
    y = ps.Survival(np.ceil(3 * np.exp(X[:, 0]) * (1 + row % 5)), row % 4 > 0)
    fit = ps.select(np.ones(60), y, "isis", given=X)
    table = fit.table()
    assert table["hazard_ratio"] == pytest.approx(np.exp([-2.1147746635, 0.0240941496]), rel=1e-5)
    assert table["hazard_lower"][0] < table["hazard_ratio"][0] < table["hazard_upper"][0] < 1
    ratios = fit.std_errors / X.std(axis=0) / [0.3672692278, 0.1853539577]
    assert 1 < ratios.min() < ratios.max() < 1.25  # for leverage, or the model's own variance
    assert "longer life" in repr(fit)
    assert "longer life" in repr(ps.select(X, y))


def test_an_increasing_transformation_of_y_changes_nothing(rng):
    X = rng.standard_normal((100, 10))
    y = X[:, 0] - X[:, 1] + rng.standard_normal(100)
    first, second = (ps.select(X, each, given=[2]).table() for each in (y, np.exp(3 * y)))
    for name in "estimate", "lower", "pvalue":
        assert first[name] == pytest.approx(second[name])


@pytest.mark.parametrize("alpha", [0, 0.5])
def test_errors_of_counts_are_those_of_their_true_variance(alpha):
    ratios = []
    for rng in map(np.random.default_rng, range(30)):
        X = rng.standard_normal((200, 2))
        mean = np.exp(1.5 * X[:, 0] + 0.5 * X[:, 1])
        y = rng.poisson(mean * (rng.gamma(1 / alpha, alpha, 200) if alpha else 1))
        fit = ps.select(X, y, "isis", family="poisson", given=[1])
        design = np.column_stack([X / X.std(axis=0), np.ones(200)])
        along = design @ np.linalg.inv((design.T * mean) @ design)
        ratios.append(fit.std_errors[0] / np.sqrt(along[:, 0] ** 2 @ (mean + alpha * mean**2)))
    assert 0.9 < np.median(ratios) < 1.3
    assert max(ratios) < 3


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_isis_with_gaps_and_an_empty_column_is_finite_and_silent(family, rng):
    X = rng.standard_normal((150, 30))
    y = 2 * X[:, 0] - 2 * X[:, 1] + rng.standard_normal(150) > 0
    X[rng.random(X.shape) < 0.1], X[:, 5], X[1:, 6] = np.nan, np.nan, np.nan
    fit = ps.select(X, y, "isis", family=family)
    assert len(fit.selected)
    assert np.isfinite([*fit.coef, *fit.std_errors, *fit.predict(X)]).all()


@pytest.mark.parametrize("method", ["gc-ss", "isis"])
@pytest.mark.parametrize("size", [1e-315, 1e-300, 1e300])
def test_a_covariate_of_any_size_gives_a_finite_fit_or_a_refusal(method, size, rng):
    X, Z = rng.standard_normal((2, 100, 2))
    y = 1e10 * (X[:, 0] + Z[:, 0] + rng.standard_normal(100))
    if size < 1e-305 or (size < 1 and method == "isis"):
        with pytest.raises(ValueError, match="rescale"):
            ps.select(X, y, method, given=Z * size)
    else:
        tables = [ps.select(X, y, method, given=Z * each).table() for each in (1, size)]
        assert np.isfinite(tables[1]["coef"]).all()
        assert tables[1]["z"] == pytest.approx(tables[0]["z"], rel=1e-3)
