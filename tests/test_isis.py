"""The options that iterative SIS shares with R's SIS."""

import numpy as np
import pytest
from scipy import special

import pyscreen as ps
from pyscreen.selection.path import penalised_path


@pytest.fixture
def data(rng):
    X = rng.standard_normal((200, 300))
    return X, X[:, :3] @ [1, -1, 1] + rng.standard_normal(200)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_elastic_net_meets_its_optimality_conditions(family, data):
    X, y = data[0][:, :30], data[1] if family == "gaussian" else (data[1] > 0) * 1.0
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    path = penalised_path(X, y, family=family, penalty="enet", l1_ratio=0.25, lambdas=[0.2, 0.05])
    coef, index = path.coef[1], X @ path.coef[1] + path.intercepts[1]
    mean, unit = (index, y.std()) if family == "gaussian" else (special.expit(index), 1)
    pulls = (y - mean) @ X / 200 - 0.05 * 3 * coef / unit
    assert pulls[coef != 0] == pytest.approx(0.05 * np.sign(coef[coef != 0]), abs=1e-5)
    assert np.abs(pulls[coef == 0]).max() <= 0.05 + 1e-6


def test_laxer_criteria_keep_more(data):
    def size(**options):
        return len(ps.select(*data, "isis", penalty="lasso", max_rounds=1, **options).selected)

    assert size() == 3
    assert size() <= size(ebic_gamma=0.3) <= size(ebic_gamma=0) == size(tune="bic")
    assert size(ebic_gamma=0) < size(tune="aic")


@pytest.mark.parametrize("variant", ["aggr", "cons"])
def test_the_halves_agree_on_the_true_features(variant, data):
    fit = ps.select(*data, "isis", variant=variant)
    assert fit.selected.tolist() == [0, 1, 2]
    admitted = len(fit.history[0]["admitted"])
    assert admitted == 24 if variant == "cons" else admitted < 12  # 2/3 of n / log n


def test_a_feature_that_pays_is_not_lost_to_shrinkage(rng):
    X = rng.standard_normal((200, 20))
    X[:, 0] = np.exp(X[:, 0])
    y = 2.4 * X[:, 0] - 1 > rng.logistic(size=200)
    assert ps.select(X, y, "isis").selected.tolist() == [0]
    assert ps.select(X, y, "isis", given=[1, 2]).selected.tolist() == [0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": "enet"}, "need method"),
        ({"tune": "aic"}, "need method"),
        ({"ebic_gamma": 2}, "from 0 to 1"),
        ({"ebic_gamma": 0.5, "tune": "bic"}, "only for"),
        ({"method": "isis", "l1_ratio": 0.5}, "no effect"),
        ({"method": "isis", "penalty": "enet", "l1_ratio": 0}, "above 0"),
        ({"method": "isis", "family": "multinomial"}, "three or more"),
        ({"method": "isis", "goal": "predict"}, "no effect"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message, data):
    with pytest.raises(ValueError, match=message):
        ps.select(*data, **options)
