import numpy as np
import pytest
from scipy.special import ndtr

import pyscreen as ps
from pyscreen._kernels.pairs import Sweep
from pyscreen.data.problem import as_problem
from pyscreen.stats.pairs import comparable_pairs

pytestmark = pytest.mark.kernel


def outlives(time, event):
    """[i, j] says that row i is known to outlast row j."""
    n = len(time)
    later = np.zeros((n, n), bool)
    for i in range(n):
        for j in range(n):
            later[i, j] = event[j] and (time[i] > time[j] or (time[i] == time[j] and not event[i]))
    return later


def draw(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(6, 70))
    time = rng.integers(1, [4, 12, 10**6][seed % 3], n).astype(float)
    event = rng.random(n) < (0.6 if seed % 2 else 2)
    time[0], event[0] = 0, True
    z = [
        rng.standard_normal(n),
        rng.standard_cauchy(n) ** 3,
        rng.integers(0, 3, n).astype(float),
        rng.standard_normal(n) + 1e9 * rng.integers(-1, 2, n),
        np.append(rng.standard_normal(n - 2), [1e150, -1e150]),
    ][seed % 5]
    y = ps.Survival(time, event) if seed % 2 else time
    return z, y, outlives(time, event), 10 ** rng.uniform(-2, 1)


def density(u):
    return np.exp(-(np.minimum(np.abs(u), 50) ** 2) / 2) / np.sqrt(2 * np.pi)


def smoothed_by_formula(z, later, h):
    u, pairs = np.subtract.outer(z, z) / h, len(z) * (len(z) - 1)
    signs = later.astype(float) - later.T
    return (later * ndtr(u)).sum() / pairs, (signs * density(u)).sum(axis=1) / (h * pairs)


@pytest.mark.parametrize("seed", range(30))
def test_pair_sums_equal_their_formulas(seed):
    z, y, later, h = draw(seed)
    value, gradient = ps.smoothed_concordance(z, y, h)
    expected_value, expected_gradient = smoothed_by_formula(z, later, h)
    assert value == pytest.approx(expected_value, abs=1e-12)
    assert np.allclose(gradient, expected_gradient, rtol=0, atol=1e-12)
    halves = (later * (1 + np.sign(np.subtract.outer(z, z)))).sum()
    assert ps.concordance(z, y) == halves / (2 * later.sum())


@pytest.mark.parametrize("seed", range(10))
def test_local_ranks_are_the_gradient_over_the_density(seed):
    z, y, later, h = draw(seed)
    pairs, n = comparable_pairs(as_problem(z, y).response), len(z)
    z, later = z[pairs.rows], later[np.ix_(pairs.rows, pairs.rows)]
    gradient, found = smoothed_by_formula(z, later, h)[1], np.empty(n)
    ranks = gradient * h * n * (n - 1) / density(np.subtract.outer(z, z) / h).sum(axis=1)
    scores = np.sign(ranks) * np.sqrt(-np.log1p(-(ranks**2)))
    for stretched, expected in enumerate([ranks, scores]):
        Sweep(pairs.bounds, pairs.event, h).local_ranks(z, gradient, stretched, found)
        assert np.allclose(found, expected - expected.mean(), rtol=0, atol=1e-11)


@pytest.mark.parametrize("levels", [5, 10**9])
def test_long_inputs_whose_bumps_are_not_kept(rng, levels):
    z, y = rng.standard_t(2, 2100), rng.integers(0, levels, 2100)
    value, gradient = ps.smoothed_concordance(z, y, 0.1)
    expected_value, expected_gradient = smoothed_by_formula(z, np.greater.outer(y, y), 0.1)
    assert value == pytest.approx(expected_value, abs=1e-12)
    assert np.allclose(gradient, expected_gradient, rtol=0, atol=1e-13)


@pytest.mark.parametrize(("seed", "k"), [(0, 2), (1, 5), (2, 9), (3, 17)])
def test_the_loss_has_the_derivatives_of_its_formula(seed, k):
    z, y, later, _ = draw(seed)
    pairs = comparable_pairs(as_problem(z, y).response)
    later, n, h = later[np.ix_(pairs.rows, pairs.rows)], len(z), 0.4
    rng = np.random.default_rng(seed)
    X, beta = rng.standard_normal((n, k)), rng.standard_normal(k)
    metric, columns = X.T @ X / n + np.eye(k), X.T.copy()

    def loss(b):
        return -smoothed_by_formula(X @ b / np.sqrt(b @ metric @ b), later, h)[0]

    sweep, index, weights = Sweep(pairs.bounds, pairs.event, h), np.empty(n), np.empty(n)
    gradient, hessian = np.empty(k), np.empty((k, k))
    value = sweep.loss(columns, metric, beta, index, weights, gradient)
    sweep.hessian(columns, metric, beta, index, weights, hessian)
    assert value == pytest.approx(loss(beta), abs=1e-12)
    for step in 1e-3 * rng.standard_normal((4, k)):
        step -= beta * (beta @ metric @ step) / (beta @ metric @ beta)
        up, down = loss(beta + step), loss(beta - step)
        assert gradient @ step == pytest.approx((up - down) / 2, abs=1e-9)
        assert step @ hessian @ step == pytest.approx(up + down - 2 * value, rel=1e-3)


def test_ties_in_time_and_score():
    score, y = [1, 5, 2, 3, 3, 6], ps.Survival([2, 4, 4, 4, 7, 9], [1, 1, 0, 1, 0, 1])
    assert ps.concordance(score, y) == 7.5 / 11
    assert ps.concordance(score, y, reverse=True) == pytest.approx(3.5 / 11)


def test_counts_do_not_overflow_and_long_integers_keep_their_order():
    y = np.arange(100_000)
    assert ps.concordance(2**60 + y, y) == 1


def test_rows_with_a_missing_value_are_left_out(rng):
    z, y = rng.standard_normal((2, 30))
    y[3] = np.nan
    value, gradient = ps.smoothed_concordance(z, y, 0.3)
    expected_value, expected = ps.smoothed_concordance(np.delete(z, 3), np.delete(y, 3), 0.3)
    assert value == expected_value
    assert np.array_equal(gradient, np.insert(expected, 3, 0))
    z[5] = np.nan
    assert ps.concordance(z, y) == ps.concordance(np.delete(z, [3, 5]), np.delete(y, [3, 5]))


@pytest.mark.parametrize(
    ("z", "h", "message"),
    [
        ([1, 2, 3, np.inf, 5], 1, "z holds"),
        ([1, 2, 3, 4], 1, "but z has 4"),
        (np.ones((5, 2)), 1, "one column"),
        ([1, 2, 3, 4, 5], 0, "h must"),
    ],
)
def test_bad_input_is_named(z, h, message):
    with pytest.raises(ValueError, match=message):
        ps.smoothed_concordance(z, [1, 2, 3, 4, 5], h)


def test_dlbcl_agrees_with_the_survival_package(real_data, r_outputs):
    data = real_data("dlbcl")
    indices = ps.concordance(data["X"][:, :200], ps.Survival(data["time"], data["event"]))
    expected = r_outputs["dlbcl"]["concordance_first_200_columns"]
    assert np.allclose(indices, expected, rtol=0, atol=1e-12)
