import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

import pyscreen as ps
from pyscreen.screening.methods import SCALES


def least_squares(y, x, covariates):
    """The slope of y on x, and its standard error."""
    seen = ~np.isnan(x + y)
    design = np.column_stack([x, np.ones(len(x)), covariates])[seen]
    coefficients, squares, rank, _ = np.linalg.lstsq(design, y[seen])
    variance = squares[0] / (len(design) - rank)
    return coefficients[0], np.sqrt(variance * np.linalg.inv(design.T @ design)[0, 0])


@pytest.mark.parametrize("count", [0, 2])
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_slopes_are_those_of_least_squares(rng, count, form):
    given, X = (
        rng.normal(size=(200, count)),
        rng.lognormal(size=(200, 30)) * np.geomspace(0.01, 100, 30),
    )
    y = 50 + 7 * (given**2).sum(axis=1) + X[:, 15] + 9 * rng.normal(size=200)
    X[:, ::2][rng.random((200, 15)) < 0.2] = np.nan
    X[:, 29] = 3
    result = ps.screen(form(X), y, "pearson", given=given if count else None)
    expected = np.array([least_squares(y, x, given) for x in X.T[:29]]).T
    assert_allclose([result.slopes[:29], result.slope_errors[:29]], expected, rtol=1e-8)
    assert np.isnan(result.slopes[29])
    assert_allclose(np.abs(result.effects), result.scores)


def test_moderated_slope_is_the_difference_of_means_given_the_covariates(rng):
    batch, y = np.arange(10) % 3, np.arange(10) % 2 * 5.0
    X = rng.normal(size=(10, 50)) * rng.lognormal(size=50)
    result = ps.screen(X, y, "moderated", given=batch.astype(str))
    expected = [least_squares(x, y, np.eye(3)[batch, 1:])[0] for x in X.T]
    assert_allclose(result.slopes, expected, rtol=1e-8)
    assert_allclose(np.abs(result.slopes / result.slope_errors), result.scores)


@pytest.mark.parametrize("method", SCALES)
@pytest.mark.parametrize("option", [None, "given", "groups"])
def test_effects_are_signed_and_two_classes_get_the_auc(rng, method, option):
    y, site = np.arange(120) % 2, np.arange(120) // 6
    X = rng.normal(size=(120, 6)).round(1) + y[:, None] * [2, -2, 0, 0, 0, 0]
    result = ps.screen(
        X, y, method, **({option: site % 3 if option == "given" else site} if option else {})
    )
    assert result.effects[0] > 0.5 > -0.5 > result.effects[1]
    assert_allclose(result.auc, stats.mannwhitneyu(X[1::2], X[::2]).statistic / 3600)
    assert {"effect", "auc"} <= result.table().keys()
    assert (result.slopes is None) == (method not in ("pearson", "moderated"))
    assert ps.screen(X, site, method).auc is None


def test_window_limits_the_features_that_stand_in_for_one_another(rng):
    X = rng.normal(size=(200, 40))
    X[:, [12, 30]] = X[:, [10]] + 0.2 * rng.normal(size=(200, 2))
    options = {"fdr": 1e-6, "max_correlation": 0.5}
    assert list(ps.screen(X, X[:, 10], **options).selected) == [10]
    assert list(ps.screen(X, X[:, 10], window=5, **options).selected) == [10, 30]
