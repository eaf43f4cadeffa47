import numpy as np
import pytest
from scipy.optimize import approx_fprime

import pyscreen as ps
from pyscreen.models import solver
from pyscreen.selection.path import penalised_path

pytestmark = pytest.mark.kernel


def slope(penalty, level, size):
    if penalty == "lasso":
        return np.full(len(size), level)
    if penalty == "mcp":
        return np.maximum(level - size / 3, 0)
    return np.where(size <= level, level, np.maximum(3.7 * level - size, 0) / 2.7)


def problem(family, rng, n=120, p=12):
    """X, y, and half the mean deviance as a function of the index, up to a constant."""
    X = (rng.standard_normal((n, p)) + rng.standard_normal((n, 1))) * rng.uniform(0.5, 2, p) + 3
    z = (X[:, 0] - X[:, 1]) / 2
    if family == "gaussian":
        y = z + rng.standard_normal(n)
        return X, y, lambda eta: np.mean((y - eta) ** 2) / 2
    if family == "binomial":
        y = z + rng.logistic(size=n) > 0
        return X, y, lambda eta: np.mean(np.logaddexp(0, eta) - y * eta)
    if family == "poisson":
        y = rng.poisson(np.exp(z))
        return X, y, lambda eta: np.mean(np.exp(eta) - y * eta)
    time, event = np.ceil(5 * np.exp(z) * rng.exponential(size=n)), rng.random(n) < 0.7
    at_risk = np.less_equal.outer(time, time)
    return (
        X,
        ps.Survival(time, event),
        lambda eta: np.mean(event * (eta + np.log(at_risk @ np.exp(-eta)))),
    )


@pytest.mark.parametrize("penalty", solver.PENALTIES)
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "cox"])
def test_likelihood_paths_meet_the_optimality_conditions(family, penalty, rng):
    X, y, loss = problem(family, rng)
    path = penalised_path(X, y, family=family, penalty=penalty)
    assert not path.coef[0].any()
    assert path.coef[1].any()
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    for level, intercept, coef in list(zip(*path, strict=True))[::9]:
        in_index = approx_fprime(intercept + X @ coef, loss, 1e-6)
        gradient, beta = in_index @ standard, coef * X.std(axis=0)
        held = slope(penalty, level, np.abs(beta))
        assert abs(in_index.sum()) < 2e-5
        assert np.abs(gradient + held * np.sign(beta))[beta != 0].max(initial=0) < 2e-5
        assert (np.abs(gradient)[beta == 0] <= level + 2e-5).all()


def test_the_lasso_equals_scikit_learns_with_more_columns_than_rows(rng):
    from sklearn.linear_model import lasso_path

    X, y, _ = problem("gaussian", rng, n=40, p=150)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    path = penalised_path(X, y, penalty="lasso")
    expected = lasso_path(X, y - y.mean(), alphas=path.lambdas, tol=1e-12, max_iter=10**5)[1]
    assert np.allclose(path.coef, expected.T, atol=1e-4)


@pytest.mark.parametrize("penalty", solver.PENALTIES)
def test_the_concordance_path_meets_the_conditions_on_the_sphere(penalty):
    X, y, *_ = ps.datasets.selection_design("hidden", p=30)
    fit = ps.select(X, y, "psc", penalty=penalty)
    columns = X[:, fit.path_features] / X[:, fit.path_features].std(axis=0)

    def loss(beta):
        z = columns @ beta
        return -ps.smoothed_concordance(z, y, 1.5 * 200 ** (-1 / 3) * z.std())[0]

    assert np.count_nonzero(fit.path_coef[0]) == 1
    (chosen,) = fit.path_coef[fit.path_lambdas == fit.chosen_lambda]
    assert sorted(fit.path_features[chosen != 0]) == fit.selected.tolist()
    for level, beta in zip(fit.path_lambdas, fit.path_coef, strict=True):
        assert np.linalg.norm(beta) == pytest.approx(1)
        held = slope(penalty, level, np.abs(beta)) * np.sign(beta)
        force = approx_fprime(beta, loss, 1e-7) + held - beta * (held @ beta)
        assert (np.abs(force) <= np.where(beta == 0, level, 0) + 1e-4).all()


def test_a_solver_that_stops_early_warns(monkeypatch):
    monkeypatch.setattr(solver, "_MAX_STEPS", 1)
    X, y, *_ = ps.datasets.selection_design(p=30)
    with pytest.warns(solver.ConvergenceWarning):
        assert "did not converge" in repr(ps.select(X, y))
