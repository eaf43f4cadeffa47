"""Study designs that conditioning must get right."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pyscreen as ps
from pyscreen.data.problem import as_problem
from pyscreen.stats.basis import condition_on
from pyscreen.stats.conditional import independent_test
from pyscreen.stats.outcome import conditioned


def found(result, columns):
    return np.mean(result.qvalues[columns] <= 0.05)


def confounded(rng, effect, p):
    both = effect + rng.standard_normal((p + 1, len(effect)))
    return both[1:].T, both[0]


@pytest.mark.parametrize("method", ["omnibus", "pearson"])
@pytest.mark.parametrize("others", ["batches", "components"])
def test_a_u_shape_is_removed_beside_many_covariates(rng, method, others):
    given = pd.DataFrame(rng.normal(size=(600, 20)))
    nuisance = given.sum(axis=1).to_numpy() / 4
    if others == "batches":
        batch = rng.integers(30, size=600)
        given, nuisance = pd.DataFrame({"batch": batch.astype(str)}), rng.normal(size=30)[batch]
    given["age"] = age = rng.normal(size=600)
    X, y = confounded(rng, age**2 + nuisance, 500)
    assert len(ps.screen(X, y, method, given=given, fdr=0.05).selected) <= 1


@pytest.mark.parametrize("effect", [lambda a, z, s: a**2 / 1.4 + z, lambda a, z, s: 2 * s * a])
def test_smooth_effects_are_removed_from_many_rows(rng, effect):
    given = np.column_stack([*rng.normal(size=(2, 10_000)), rng.integers(2, size=10_000)])
    X, y = confounded(rng, effect(*given.T), 100)
    assert len(ps.screen(X, y, given=given, fdr=0.05).selected) <= 1


def test_basis_is_orthonormal_and_extends_the_one_without_y(rng):
    z = rng.lognormal(size=(500, 3))
    y = np.sin(z[:, 0]) * z[:, 1] + rng.normal(size=500) / 3
    common, projection = condition_on(z), condition_on(z, y[:, None])
    assert projection.rank > common.rank
    assert_allclose(projection.basis[:, : common.rank], common.basis)
    assert_allclose(projection.basis.T @ projection.basis, np.eye(projection.rank), atol=1e-9)
    assert not projection.residuals(z).any()
    assert projection.residuals(y).std() < 0.45


@pytest.mark.parametrize(("pairs", "shift"), [(10, 3), (20, 1.5)])
def test_pairs_keep_the_power_of_a_paired_t_test(rng, pairs, shift):
    pair, y = np.divmod(np.arange(2 * pairs), 2)
    X = rng.normal(size=(2 * pairs, 10_000)) + rng.normal(size=(pairs, 10_000))[pair]
    X[:, :200] += shift * y[:, None]
    paired = stats.false_discovery_control(stats.ttest_rel(X[::2], X[1::2]).pvalue)
    result = ps.screen(X, y, given=pair.astype(str))
    assert found(result, slice(200)) > 0.8 * np.mean(paired[:200] <= 0.05)
    assert found(result, slice(200, None)) < 0.0025


@pytest.mark.parametrize("count", [10, 20])
@pytest.mark.parametrize("kind", ["one class", "all classes"])
def test_an_irrelevant_covariate_costs_classes_no_power(rng, count, kind):
    y, X = np.arange(400) % count, rng.normal(size=(400, 600))
    means = rng.normal(size=(count, 600)) * 0.28
    X += means[y] if kind == "all classes" else (y == 3)[:, None] * 0.23 * count**0.5
    plain, given = (
        np.mean(ps.screen(X, y.astype(str), given=coin).pvalues < 0.001)
        for coin in (None, rng.integers(2, size=400))
    )
    assert 0.3 < plain < 0.9
    assert given > 0.9 * plain


def test_joint_test_is_the_analysis_of_covariance_on_the_observed_rows(rng):
    site, y = rng.integers(3, size=(2, 90))
    y = np.where(site == 2, 3 + y % 2, y)  # two classes occur at one site only
    X = rng.normal(size=(90, 6)) + (y + site)[:, None] / 3
    X[rng.random(X.shape) < [0, 0, 0.1, 0.3, 0.6, 0]] = np.nan
    problem = as_problem(X, y.astype(str), site.astype(str))
    outcome = conditioned(problem.response, problem.given.values, "values")
    evidence = independent_test(outcome).evidence(X[problem.response.ranking.rows])
    for x, record in zip(X.T, evidence, strict=True):
        seen = ~np.isnan(x)
        small = np.eye(3)[site[seen]]
        fits = [
            np.linalg.lstsq(a, x[seen]) for a in (small, np.hstack([small, np.eye(5)[y[seen]]]))
        ]
        left = [
            x[seen] - small @ fits[0][0],
            x[seen] - np.hstack([small, np.eye(5)[y[seen]]]) @ fits[1][0],
        ]
        assert record["class_df"] == fits[1][2] - fits[0][2]
        assert_allclose(record["r"][0, 0] ** 2, 1 - left[1].var() / left[0].var(), atol=1e-7)


def test_many_classes_need_memory_of_the_order_of_x(rng):
    X, y = rng.normal(size=(20_000, 50)), (np.arange(20_000) % 1000).astype(str)
    given = rng.normal(size=20_000)
    tracemalloc.start()
    ps.screen(X, y, given=given, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * X.nbytes


@pytest.mark.parametrize("kind", ["ordered", "classes", "censored"])
def test_order_of_many_rows_changes_nothing(rng, kind):
    given = np.column_stack([rng.normal(size=6000), rng.integers(20, 80, 6000)])
    X, y = confounded(rng, given[:, 0] ** 2 + np.sin(given[:, 1] / 10), 20)
    event = rng.random(6000) < 0.7

    def screened(rows):
        response = {
            "ordered": y[rows].round(1),
            "classes": np.digitize(y[rows], [0, 1, 2]).astype(str),
            "censored": ps.Survival(np.exp(y[rows]), event[rows]),
        }[kind]
        return ps.screen(X[rows], response, given=given[rows]).log_pvalues

    assert_allclose(screened(rng.permutation(6000)), screened(np.arange(6000)), atol=1e-5)


def test_covariate_in_subnormal_units_is_refused(rng):
    X, z = rng.normal(size=(50, 5)), rng.normal(size=50)
    with pytest.raises(ValueError, match="rescale it"):
        ps.select(X, X[:, 0] + z, given=z * 1e-315)


def test_class_codes_gaps_and_steps_are_found_given_a_covariate(rng):
    age, y = rng.normal(size=500), np.arange(500) % 10
    X = rng.normal(size=(500, 300)) + age[:, None]
    X[:, :10] += 1.5 * (y[:, None] == np.arange(10))
    assert set(ps.screen(X, y, given=age, keep=10).selected) == set(range(10))

    y = age + rng.normal(size=500)
    X[y - age > 0.5, 0] = np.nan
    X[rng.random(500) < stats.norm.cdf(age), 1] = np.nan  # gaps that only the covariate explains
    X[:, 2] = 5 * (y - age > 1) + rng.normal(size=500)
    result = ps.screen(X, y, given=age, fdr=0.001)
    assert sorted(result.selected) == [0, 2]
    assert list(result.patterns[[0, 2]]) == ["missing", "increasing"]


def test_a_curve_that_is_weak_in_y_but_shared_by_the_features_is_removed(rng):
    pvalues = []
    for _ in range(25):
        day = rng.uniform(0, 3, 100)
        season = np.sin(2 * np.pi * day)
        X = 1.5 * season[:, None] + rng.normal(size=(100, 200))
        pvalues.append(ps.screen(X, season / 2 + rng.normal(size=100), given=day).pvalues)
    assert np.mean(np.array(pvalues) < 0.01) < 0.02


def test_a_rare_value_in_a_class_of_one_is_no_finding(rng):
    for _ in range(12):
        given, y = rng.normal(size=(150, 3)), (1.4 * rng.normal(size=150)).round()
        X = np.hstack([np.eye(150), rng.normal(size=(150, 300))])
        X[:, 150:][rng.random((150, 300)) < 0.04] = np.nan
        assert ps.screen(X, y, given=given).pvalues.min() > 1e-6
