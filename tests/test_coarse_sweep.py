"""The cheaper forms of the smoothed C-statistic's sweep, against the full one."""

import numpy as np
import pytest

from pyscreen._kernels.pairs import Sweep

pytestmark = pytest.mark.kernel


def evaluate(n, k, coarse=False, interrupted=False):
    rng = np.random.default_rng(n)
    bounds = np.unique(np.append(rng.integers(0, n, n), [0, n])).astype(np.int32)
    event = np.repeat(rng.random(len(bounds) - 1) < 0.7, np.diff(bounds)).view(np.uint8)
    model = rng.standard_t(2, (k, n)), np.eye(k), rng.normal(size=k)
    z, weights, ranks = np.empty((3, n))
    gradient, hessian = np.empty(k), np.empty((k, k))
    sweep = Sweep(bounds, event, 0.3, coarse)
    value = sweep.loss(*model, z, weights, gradient)
    if interrupted:
        sweep.statistic(rng.normal(size=n), ranks)
    sweep.hessian(*model, z, weights, hessian)
    if interrupted:
        sweep.loss(*model[:2], rng.normal(size=k), *np.empty((2, n)), np.empty(k))
    sweep.local_ranks(z, weights, False, ranks)
    return value, n * weights, ranks, gradient, hessian


@pytest.mark.parametrize(("n", "k"), [(9, 2), (200, 1), (200, 9), (2500, 3)])
def test_coarse_sweep_is_good_to_six_digits(n, k):
    for coarse, fine in zip(evaluate(n, k, coarse=True), evaluate(n, k), strict=True):
        np.testing.assert_allclose(coarse, fine, rtol=0, atol=1e-6)


@pytest.mark.parametrize("k", [1, 5])
def test_a_sweep_at_another_index_in_between_changes_nothing(k):
    for interrupted, plain in zip(evaluate(50, k, interrupted=True), evaluate(50, k), strict=True):
        np.testing.assert_array_equal(interrupted, plain)
