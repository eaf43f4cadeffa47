import numpy as np
import pytest

from pyscreen import datasets


@pytest.mark.parametrize("name", datasets.SCREENING_MODELS)
def test_screening_models_are_finite_and_seeded(name):
    first, again, other = (datasets.screening_model(name, n=500, p=30, seed=s) for s in (1, 1, 2))
    assert first.X.shape == (500, 30)
    assert np.isfinite(first.y).all()
    assert np.array_equal(first.y, again.y)
    assert not np.array_equal(first.y, other.y)


def test_screening_features_are_autoregressive():
    X = datasets.screening_model(n=20_000, p=6).X
    lags = np.abs(np.subtract.outer(range(6), range(6)))
    assert np.allclose(np.cov(X.T), 0.5**lags, atol=0.04)


@pytest.mark.parametrize("name", datasets.SELECTION_DESIGNS)
def test_selection_designs_rise_with_the_index(name):
    X, y, support, beta = datasets.selection_design(name, n=20_000, p=8, rho=0.5)
    assert np.allclose(np.cov(X.T), 0.5 + 0.5 * np.eye(8), atol=0.04)
    assert np.linalg.norm(beta) == pytest.approx(1)
    assert np.array_equal(np.flatnonzero(beta), support)
    assert np.corrcoef(X @ beta, y > np.median(y))[0, 1] > 0.5


def test_the_hidden_feature_is_marginally_uncorrelated():
    X, _, _, beta = datasets.selection_design("hidden", n=20_000, p=5)
    assert abs(np.corrcoef(X[:, 3], X @ beta)[0, 1]) < 0.03


@pytest.mark.parametrize("options", [{"name": "linear"}, {"p": 4}, {"rho": -0.1}, {"rho": 1}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must"):
        datasets.selection_design(**options)
