"""Selection on the designs that studies have: covariates, gaps, repeated rows, many signals."""

import numpy as np
import pytest

import pyscreen as ps
from benchmarks.related_designs import DESIGNS
from benchmarks.term_designs import confounded, gaps_and_correlates

pytestmark = pytest.mark.filterwarnings("error")

METHODS = ["adaptive", "gc-ss", "pc-ss", "psc", "isis"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["library size", "U-shape"])
def test_features_that_follow_a_curve_in_a_covariate_stay_out(kind, method):
    false = exact = 0
    for seed in range(5):
        X, y, _, options = confounded(kind, seed, p=30, effect=0)
        false += len(ps.select(X, y, method, **options).selected) > 0
        X, y, _, options = confounded(kind, seed, p=30)
        exact += ps.select(X, y, method, **options).selected.tolist() == [0]
    assert false <= 1
    assert exact >= 4


@pytest.mark.parametrize("method", METHODS)
def test_a_correlate_is_not_selected_for_filling_in_gaps(method):
    false = found = 0
    for seed in range(6):
        X, y, _ = gaps_and_correlates(seed, p=15)
        selected = set(ps.select(X, y, method).selected.tolist())
        false += bool(selected - {0, 1, 2, 9})
        found += selected >= {0, 1, 2, 9}
    assert false <= 1
    assert found == 6


def test_the_folds_that_tune_lambda_keep_groups_whole(rng):
    X = rng.normal(size=(60, 300))
    y = X[:, 0] + 0.5 * rng.normal(size=60)
    groups = np.arange(180) // 3
    X, y = X[groups] + 0.05 * rng.normal(size=(180, 300)), y[groups] + 0.05 * rng.normal(size=180)
    checked = ps.cross_validate(X, y, groups=groups, tune="cv", folds=3, tune_folds=4)
    assert checked.frequencies[0] == 1
    assert checked.sizes.mean() < 4


@pytest.mark.parametrize("method", METHODS)
def test_forty_features_that_all_matter_are_all_found(method, rng):
    X = rng.normal(size=(1000, 40))
    assert len(ps.select(X, X.sum(axis=1), method).selected) == 40


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "cox"])
def test_isis_takes_gaps_and_empty_columns_without_a_warning(family, rng):
    X = rng.normal(size=(200, 40))
    y = rng.poisson(np.exp(X[:, 0] - X[:, 1]))
    y = {"binomial": y > 1, "cox": ps.Survival(y + 1, rng.random(200) < 0.8)}.get(family, y)
    X[rng.random(X.shape) < 0.1] = X[:, 5] = X[1:, 6] = np.nan
    X[:, 7] = 3
    fit = ps.select(X, y, "isis", family=family)
    assert {0, 1} <= set(fit.selected.tolist())
    assert np.isfinite(fit.coef).all()


@pytest.mark.parametrize("method", ["gc-ss", "isis"])
def test_a_covariate_whose_coefficient_would_overflow_is_refused(method, rng):
    X, given = rng.normal(size=(100, 5)), rng.normal(size=100)
    with pytest.raises(ValueError, match="rescale"):
        ps.select(1e30 * X, 1e30 * (X[:, 0] + given), method, given=1e-295 * given[:, None])


@pytest.mark.parametrize(
    ("design", "method"),
    [
        ("20 against 20, unequal", "adaptive"),
        ("20 against 20, unequal", "pc-ss"),
        ("panel of 50", "adaptive"),
        ("panel of 50", "isis"),
        ("series, random walk", "adaptive"),
        ("series, random walk", "gc-ss"),
    ],
)
def test_related_rows_give_no_false_features_and_keep_a_true_one(design, method, rng):
    careless = careful = 0
    for _ in range(4):
        study = DESIGNS[design](rng, 20)
        careless += len(ps.select(study.X, study.y, "gc-ss").selected) > 0
        careful += len(ps.select(study.X, study.y, method, **study.options).selected) > 0
    assert careless > careful <= 1
    study.X[:, 0] += 2 * study.X[:, 0].std() * study.news / study.news.std()
    assert 0 in ps.select(study.X, study.y, method, **study.options).selected
