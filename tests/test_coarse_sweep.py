"""The cheaper forms of the smoothed C-statistic's sweep, against the full one."""

import numpy as np
import pytest

from pyscreen._kernels.pairs import COLUMN_MULTIPLE, Sweep

pytestmark = pytest.mark.kernel


def evaluate(n, k, coarse=False, with_hessian=True):
    rng = np.random.default_rng(n)
    bounds = np.unique(np.append(rng.integers(0, n, n), [0, n])).astype(np.int32)
    event = np.repeat(rng.random(len(bounds) - 1) < 0.7, np.diff(bounds)).view(np.uint8)
    X = np.pad(rng.standard_t(2, (n, k)), ((0, 0), (0, -k % COLUMN_MULTIPLE)))
    z, weights, density = np.empty((3, n))
    gradient, hessian = np.empty(k), np.empty((k, k)) if with_hessian else None
    sweep = Sweep(bounds, event, 0.3, coarse)
    value = sweep.loss(X, np.eye(k), rng.normal(size=k), z, weights, gradient, hessian)
    sweep.density(z, density)
    return value, n * weights, n * density, gradient, hessian


@pytest.mark.parametrize(("n", "k"), [(9, 2), (200, 1), (200, 9), (2500, 3)])
def test_coarse_sweep_is_good_to_six_digits(n, k):
    for coarse, fine in zip(evaluate(n, k, coarse=True), evaluate(n, k), strict=True):
        np.testing.assert_allclose(coarse, fine, rtol=0, atol=1e-6)


@pytest.mark.parametrize("k", [1, 5])
def test_leaving_out_the_hessian_changes_nothing_else(k):
    for without, full in zip(
        evaluate(50, k, with_hessian=False)[:4], evaluate(50, k), strict=False
    ):
        np.testing.assert_array_equal(without, full)
