"""The kernels that a search calls on a few columns at a time, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import stats

from pyscreen._kernels import levels, matrices, shapes

pytestmark = pytest.mark.kernel

# Vectors, columns and rows, which leave every remainder of a tile and of a vector.
SHAPES = [(1, 1, 3), (2, 5, 17), (3, 4, 32), (7, 11, 45), (5, 0, 9)]


@pytest.mark.parametrize(("m", "k", "n"), SHAPES)
def test_products_and_residuals(rng, m, k, n):
    vectors, columns = rng.normal(size=(m, n)), rng.normal(size=(k, n))
    matrices.multiply_rows(vectors, columns, products := np.empty((m, k)))
    assert np.allclose(products, vectors @ columns.T)

    expected = vectors - vectors @ np.linalg.pinv(columns) @ columns
    basis = np.linalg.qr(columns.T)[0].T.copy()
    for arguments in [basis], [columns, np.linalg.inv(columns @ columns.T / n)]:
        matrices.project_off(found := vectors.copy(), *arguments)
        assert np.allclose(found, expected)

    centred = vectors - vectors.mean(axis=1, keepdims=True)
    expected = centred - centred @ basis.T @ basis
    matrices.unit_residuals(vectors, basis)
    assert np.allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True))


def test_a_basis_stays_orthonormal_beside_a_near_copy(rng):
    columns, basis = rng.normal(size=(6, 37)), np.empty((6, 37))
    columns[4] = columns[1] + 1e-6 * columns[4]
    squares = [matrices.extend_basis(basis, k, column) for k, column in enumerate(columns)]
    q, r = np.linalg.qr(columns.T)
    assert squares == pytest.approx(r.diagonal() ** 2, rel=1e-6, abs=0)
    assert np.allclose(basis, (q * np.sign(r.diagonal())).T)
    assert np.allclose(basis @ basis.T, np.eye(6), rtol=0, atol=1e-13)


@pytest.mark.parametrize("implied", [[], [3], [3, 20]])
def test_the_inverse_leaves_out_implied_columns(rng, implied):
    columns = rng.normal(size=(21, 60))
    columns[implied] = columns[0] - 2 * columns[2]
    gram, found, expected = columns @ columns.T / 60, np.empty((21, 21)), np.zeros((21, 21))
    live = np.ix_(*[np.setdiff1d(range(21), implied)] * 2)
    expected[live] = np.linalg.inv(gram[live])
    assert matrices.invert(gram, 1e-9, found) == len(implied)
    assert np.allclose(found, expected)


def test_a_secant_update_is_that_of_bfgs(rng):
    old, true = (np.cov(rng.normal(size=(9, 30))) for _ in range(2))
    move, hessian = rng.normal(size=9), old.copy()
    assert not matrices.secant_update(hessian, move, -true @ move)
    assert np.array_equal(hessian, old)
    change = true @ move
    assert matrices.secant_update(hessian, move, change)
    across = np.eye(9) - np.outer(move, change) / (move @ change)
    inverse = across @ np.linalg.inv(old) @ across.T + np.outer(move, move) / (move @ change)
    assert np.allclose(hessian @ inverse, np.eye(9))


@pytest.mark.parametrize("n", [5, 16, 43])
@pytest.mark.parametrize("unit", [1, 1e-305, 1e300])
def test_winsorising_and_standardising(rng, n, unit):
    values = rng.normal(3, 2, (3, n))
    values[1, 2] = np.nan
    bounds = np.array([[2, 4], [1, 3.5], [-np.inf, np.inf]])
    expected, columns = values.clip(bounds[:, :1], bounds[:, 1:]), values * unit
    shapes.winsorise(columns, bounds * unit)
    np.testing.assert_array_equal(columns, expected * unit)

    means, sds = np.full(3, 2.0 * unit), np.full(3, 5.0 * unit)
    shapes.standardise(columns, means, sds, np.array([n, n - 1.0, n]))
    assert np.allclose(columns, np.nan_to_num(stats.zscore(expected, axis=1, nan_policy="omit")))
    assert np.allclose(means / unit, np.nanmean(expected, axis=1))
    assert np.allclose(sds / unit, np.nanstd(expected, axis=1))
    assert np.allclose(shapes.power_sums(values[0]), [sum(values[0] ** k) for k in (2, 3, 4)])


@pytest.mark.parametrize("n", [4, 31, 200])
def test_bounds_are_about_the_median(rng, n):
    values = rng.standard_cauchy((40, n))
    values[10:30] = values[10:30].round()
    values[20:, : n // 3] = np.nan
    values[0], values[1] = 7, np.nan
    shapes.median_bounds(np.sort(values), 4, found := np.empty((40, 2)))
    expected = np.full((40, 2), np.nan)
    for row, bounds in zip(values[2:], expected[2:], strict=True):
        median = np.nanmedian(row)
        deviations = np.sort([each for each in abs(row - median) if each > 0] or [0])
        if deviations[-1] > (reach := 4 * deviations[(len(deviations) - 1) // 2]):
            bounds[:] = median - reach, median + reach
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("count", [1, 9])
def test_squares_between_levels(rng, count):
    slots = rng.choice([0, 1, 2, 5], (3, 50)).astype(np.int32)
    vectors = np.ones((50, count + 1 + -(count + 1) % levels.WIDTH_MULTIPLE))
    vectors[:, 1 : count + 1] = values = rng.normal(size=(50, count))
    levels.between_levels(slots, vectors, found := np.empty((3, count + 1)))
    for own, row in zip(slots, found, strict=True):
        mean, groups = values[own > 0].mean(axis=0), [values[own == k] for k in (1, 2, 5)]
        assert np.allclose(row, [2, *sum(len(g) * (g.mean(axis=0) - mean) ** 2 for g in groups)])
