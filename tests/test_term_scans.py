"""The kernels and formulas behind the search over terms, against plain least squares."""

import numpy as np
import pytest
from scipy.sparse import csc_array
from scipy.stats import chi2

from pyscreen._kernels.backward import eliminate
from pyscreen._kernels.bins import DEGREE, N_BINS, dense_bins, sparse_bins
from pyscreen._kernels.shapes import power_sums
from pyscreen.models.families import FAMILIES
from pyscreen.models.likelihood import Likelihood
from pyscreen.models.multinomial import MultinomialLoss
from pyscreen.models.solver import as_penalty
from pyscreen.selection.evidence import on_one_df, score_chi_square

pytestmark = pytest.mark.kernel


def rss(design, y):
    return np.sum((y - design @ np.linalg.lstsq(design, y, rcond=None)[0]) ** 2)


@pytest.mark.parametrize("form", ["C", "F", "float32", "sparse"])
def test_binned_sums_of_squares_are_those_of_polynomials(form, rng):
    X = np.round(rng.normal(size=(203, 11)) * (rng.random((203, 11)) < 0.7), 2)
    X[:, 0], X[:, 1], X[:9, 2], X[0, 3] = 1, X[:, 1] > 0, np.nan, 1e30
    r, out = rng.normal(size=203), np.empty((11, DEGREE + 2))
    bins = np.tile([0.0031, 0.17], (11, 1))
    if form == "sparse":
        cells = csc_array(X)
        sparse_bins(cells.data, cells.indices, cells.indptr.astype(np.intp), bins, r, out)
    else:
        X[0, 3] = 100  # a dense column is measured from its first cell
        values = X.astype(np.float32) if form == "float32" else np.array(X, order=form)
        dense_bins(values, None, None, bins, r, out)
    for x, found in zip(X.T, out, strict=True):
        y = r[x == x]
        codes = np.floor((x[x == x] - 0.0031) / 0.17 + N_BINS / 2).clip(0, N_BINS - 1)
        designs = [np.vander(codes / 16 - 1, degree + 2) for degree in range(DEGREE)]
        designs.append((codes[:, None] == np.unique(codes)) * 1.0)
        assert np.allclose(found[:-1], [len(y) * y.var() - rss(each, y) for each in designs])
        assert found[-1] == len(np.unique(codes))


def test_elimination_drops_the_column_that_raises_the_rss_least(rng):
    X = rng.normal(size=(40, 7)) + rng.normal(size=(40, 1))
    y = X[:, :3] @ [1, 2, 3] + rng.normal(size=40)
    precision, order, rises = np.linalg.inv(X.T @ X), np.empty(7, np.intp), np.empty(7)
    eliminate(precision, precision @ X.T @ y, order, rises)
    for size in range(7, 1, -1):
        kept = order[:size]
        each = [rss(X[:, np.delete(kept, k)], y) - rss(X[:, kept], y) for k in range(size)]
        assert np.argmin(each) == size - 1
        assert rises[size - 1] == pytest.approx(min(each))


def test_power_sums(rng):
    x = rng.normal(size=37)
    assert power_sums(x) == pytest.approx([np.sum(x**k) for k in (2, 3, 4)])


@pytest.mark.parametrize("df", [1, 2, 5, 49, 400])
def test_a_deviance_keeps_its_tail_on_one_df(df):
    tails = np.array([1e-2, 1e-5, 1e-12, 1e-100])
    assert np.allclose(on_one_df(chi2.isf(tails, df), df), chi2.isf(tails, 1), rtol=0.015)


def test_a_term_of_several_columns_has_bartletts_statistic(rng):
    columns, weights = rng.uniform(-1, 1, (3, 100)), rng.uniform(-1, 1, 100)
    deviance, rank = score_chi_square(np.vstack([columns, columns[0] - columns[1]]), weights, 100)
    assert rank == 3
    expected = -97.5 * np.log(rss(columns.T, weights) / (weights @ weights))
    assert deviance == pytest.approx(expected, rel=0.01)


def test_the_group_lasso_meets_its_optimality_conditions(rng):
    from pyscreen.data.response import Response

    sizes, X = [1, 3, 2, 4], rng.normal(size=(80, 10))
    y = np.sort(rng.normal(size=80))
    X[:, 1:4] += y[:, None]
    likelihood = Likelihood(FAMILIES["gaussian"](Response("ordered", y)), X[:, :0])
    penalty, zeros = as_penalty("lasso", None), 0
    for knot in likelihood.follow(X, sizes, [0.3, 0.05, 0.01], penalty, False):
        pull = X.T @ (y - knot.intercept - X @ knot.beta) / 80
        for at in np.split(np.arange(10), np.cumsum(sizes)[:-1]):
            bound, length = knot.lambda_ * np.sqrt(len(at)), np.linalg.norm(knot.beta[at])
            zeros += not length
            assert np.linalg.norm(pull[at]) <= bound + 1e-6
            assert not length or np.allclose(pull[at], bound * knot.beta[at] / length, atol=1e-6)
    assert 0 < zeros < 9


def test_the_multinomial_derivatives(rng):
    loss = MultinomialLoss(np.eye(4)[:, rng.integers(4, size=50)], rng.normal(size=(2, 50)))
    beta, step = rng.normal(size=9), 1e-5 * rng.normal(size=9)
    point, up, down = loss(beta), loss(beta + step), loss(beta - step)
    assert point.gradient @ step == pytest.approx((up.value - down.value) / 2)
    assert np.allclose(loss.hessian(point) @ step, (up.gradient - down.gradient) / 2, atol=1e-12)
