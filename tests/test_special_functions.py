"""The kernels' tails of the normal and gamma laws, against SciPy's."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from pyscreen._kernels import tails

pytestmark = pytest.mark.kernel
log_normal_tail = np.vectorize(tails.log_normal_tail)
log_gamma_tail = np.vectorize(tails.log_gamma_tail)
log_skewed_tail = np.vectorize(tails.log_skewed_tail)


def test_normal_tail_in_each_of_its_ranges():
    joints = np.add.outer([-2.5, 4, 30], [-1e-9, 0, 1e-9]).ravel()
    z = np.concatenate([np.linspace(-8, 40, 4801), joints, np.geomspace(40, 1e6, 50)])
    np.testing.assert_allclose(log_normal_tail(z), special.log_ndtr(-z), rtol=1e-11, atol=1e-8)


@pytest.mark.parametrize("shape", [1e-4, 0.01, 0.1, 4 / 9])
def test_gamma_tail_by_series_and_by_continued_fraction(shape):
    x = np.append(np.geomspace(1e-12, 600, 500), shape + 3 + np.array([-1e-9, 0]))
    expected = np.log(special.gammaincc(shape, x))
    np.testing.assert_allclose(log_gamma_tail(shape, x), expected, rtol=0, atol=1e-6)
    assert tails.log_gamma_tail(shape, 0) == tails.log_gamma_tail(shape, -1) == 0


def test_gamma_tail_past_underflow():
    shape, x = 0.2, 5000.0
    rest, _ = integrate.quad(lambda t: (x + t) ** (shape - 1) * np.exp(-t), 0, np.inf)
    expected = np.log(rest) - x - special.gammaln(shape)
    assert tails.log_gamma_tail(shape, x) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("skewness", "tolerance"),
    [(1e-3, 1e-6), (0.1, 1e-4), (0.5, 2e-3), (1, 0.02), (2, 0.06), (3, 0.15), (3.01, 1e-6)],
)
def test_skewed_tail_is_that_of_a_standardised_gamma(skewness, tolerance):
    z = np.concatenate([np.linspace(-0.5, 25, 511), [0, 0.0199 / skewness, 0.0201 / skewness]])
    shape = 4 / skewness**2
    expected = stats.gamma.logsf(shape + z * np.sqrt(shape), shape)
    np.testing.assert_allclose(log_skewed_tail(z, skewness), expected, rtol=0, atol=tolerance)


def test_skewed_tail_at_its_edges():
    assert tails.log_skewed_tail(-2, 1) == tails.log_skewed_tail(-3, 1) == 0
    for skewness in (0, -1, np.nan):
        assert tails.log_skewed_tail(5, skewness) == pytest.approx(special.log_ndtr(-5))
