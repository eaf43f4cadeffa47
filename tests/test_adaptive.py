"""The default method: curves, factors, gaps, products, classes, many signals and stand-ins."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_array

import pyscreen as ps
from benchmarks.term_designs import NOISE, NONLINEAR, many_signals, noise, nonlinear, proxies
from pyscreen.selection import candidates, concordance, proposals

pytestmark = pytest.mark.filterwarnings("error")


def kinds(fit):
    return [(term.kind, tuple(term.features)) for term in fit.terms]


@pytest.mark.parametrize("design", NONLINEAR)
def test_the_true_features_are_found(design):
    exact = 0
    for seed in range(3):
        X, y, support = nonlinear(design, seed, p=100)
        exact += ps.select(X, y).selected.tolist() == list(support)
    assert exact >= 2


def test_noise_of_every_kind_usually_gives_an_empty_fit():
    fits = [ps.select(*noise(name, seed, 150, 200)[:2]) for name in NOISE for seed in range(8)]
    assert sum(len(fit.selected) > 0 for fit in fits) <= 7


def test_when_only_lines_pay_the_fit_is_that_of_gc_ss():
    X, y, *_ = ps.datasets.selection_design("ordinal", p=200, rho=0.5)
    assert np.allclose(ps.select(X, y).coef, ps.select(X, y, "gc-ss").coef, atol=1e-6)


@pytest.mark.parametrize("noise_sd", [0, 0.01, 1])
def test_a_bent_link_on_skewed_features_brings_in_no_curves(noise_sd, rng):
    X = rng.exponential(size=(3000, 10))
    fit = ps.select(X, np.exp(X[:, :3] @ [1, -0.8, 0.6] + noise_sd * rng.normal(size=3000)))
    assert kinds(fit) == [("line", (0,)), ("line", (1,)), ("line", (2,))]


def test_a_lone_feature_that_rises_and_falls_is_curved(rng):
    X = rng.normal(size=(600, 20))
    truth = X[:, 3] + 0.8 * X[:, 3] ** 2
    fit = ps.select(X[:300], truth[:300] + 0.3 * rng.normal(size=300))
    assert kinds(fit) == [("curve", (3,))]
    assert ps.concordance(fit.predict(X[300:]), truth[300:]) > 0.9
    assert np.abs(fit.predict(1e9 * X)).max() <= np.abs(fit.predict(X[:300])).max() + 1e-9


def test_a_feature_does_not_stand_in_for_a_covariate_in_a_product(rng):
    X, given = rng.normal(size=(2, 2000, 10))
    X[:, 1:] += 2 * given[:, :1]
    y = X[:, 0] * (2 + given[:, 0]) + X[:, 2] * X[:, 3] - 4 * given[:, 0] ** 2
    y += rng.normal(size=2000)
    assert ps.select(X, y, given=given[:, :1]).selected.tolist() == [0, 2, 3]


def test_a_product_of_three(rng):
    X = rng.normal(size=(600, 30))
    y = X[:, 0] * X[:, 1] * (1 + X[:, 2]) + 0.5 * rng.normal(size=600)
    assert {("product", (0, 1)), ("product", (0, 1, 2))} <= set(kinds(ps.select(X, y)))


def test_the_report_says_which_pairs_were_scanned(rng, monkeypatch):
    X = rng.normal(size=(300, 60)) > 0
    y = X[:, 20] ^ X[:, 41] ^ (rng.random(300) < 0.1)
    assert "All 1,770 pairs" in repr(ps.select(X, y))
    assert not len(ps.select(X, y, interactions="none").selected)
    monkeypatch.setattr(proposals, "PAIR_BUDGET", 300 * 5**2 / 2)
    assert "among the 5 most promising" in repr(ps.select(X, y))
    assert ps.select(X, y, interactions="all").selected.tolist() == [20, 41]


def test_at_the_cap_a_feature_may_still_bend(rng):
    X = rng.normal(size=(400, 20))
    y = 2 * X[:, 0] + X[:, 1] + X[:, 1] ** 2 + 0.3 * X[:, 2] + 0.3 * rng.normal(size=400)
    fit = ps.select(X, y, max_features=2)
    assert kinds(fit) == [("line", (0,)), ("curve", (1,))]
    assert fit.stopped == "the model reached its size cap"


@pytest.mark.parametrize("method", ["adaptive", "gc-ss", "pc-ss", "psc", "isis"])
def test_a_factor_enters_whole_whatever_its_labels(method, rng):
    frame = pd.DataFrame(rng.normal(size=(300, 20))).add_prefix("x")
    codes = rng.integers(6, size=(2, 300))
    y = np.array([0, 2, -1, 1, 0, -2])[codes[0]] + frame["x3"] + rng.normal(size=300)
    fits = []
    for labels in np.array(list("abcdef")), np.array(list("dbfaec")):
        frame["site"], frame["idle"] = labels[codes]
        frame["region"] = labels[codes[0] // 2]  # implied by the site
        fit = ps.select(frame, y, method)
        assert fit.selected_names == ["x3", "site"]
        fits.append(fit.predict(frame))
    assert np.allclose(*fits)
    assert ps.concordance(fits[0], y) > 0.8


def test_classes_get_the_chances_of_a_multinomial_fit(rng):
    from sklearn.linear_model import LogisticRegression

    X, y, _ = nonlinear("four classes", 0, p=30)
    fit = ps.select(X, y)
    standard = (X[:, :3] - X[:, :3].mean(axis=0)) / X[:, :3].std(axis=0)
    standard *= 10**0.5  # for a tenth of the default ridge
    peer = LogisticRegression(tol=1e-8).fit(standard, y)
    index = fit.predict(X)[:, np.argsort(fit.classes)]
    chances = np.exp(index) / np.exp(index).sum(axis=1, keepdims=True)
    assert np.allclose(chances, peer.predict_proba(standard), atol=0.01)


def test_a_class_that_is_separated_draws_in_nothing(rng):
    y = np.repeat(list("abc"), 50)
    X = rng.normal(size=(150, 200))
    X[:, 0] += 20 * (y == "a")
    X[:, 1] += 2.5 * (y == "b")
    assert kinds(ps.select(X, y)) == [("line", (0,)), ("line", (1,))]


def test_many_weak_signals_are_found_from_a_wide_pool():
    found = false = 0
    for seed in range(6):
        X, y, support = many_signals(0, seed)
        is_true = np.isin(ps.select(X, y, interactions="none").selected, support)
        found, false = found + is_true.sum(), false + (~is_true).sum()
    assert found >= 6 * 15
    assert false <= 4


def test_stand_ins_hold_the_true_feature():
    held = replaced = 0
    for seed in range(20):
        X, y, support = proxies(seed, p=60)
        sets = ps.select(X, y).stand_ins
        held += sum(any(k in each for each in sets.values()) for k in support)
        replaced += len(set(support) - sets.keys())
        assert all(0.95 <= sum(each.values()) <= 1 + 1e-9 for each in sets.values())
    assert held >= 53
    assert replaced >= 6


def test_a_copy_stands_in_for_a_feature_in_a_product(rng):
    X = rng.normal(size=(300, 30))
    X[:, 9] = X[:, 1]
    fit = ps.select(X, X[:, 0] * X[:, 1] + 0.5 * rng.normal(size=300))
    first, second = fit.stand_ins.values()
    assert first == {0: 1}
    assert second == pytest.approx({1: 0.5, 9: 0.5})


def test_sparse_and_dense_find_the_same_terms(rng):
    X = rng.normal(size=(500, 40)) * (rng.random((500, 40)) < 0.6)
    y = X[:, 0] ** 2 + 2 * X[:, 1] * X[:, 2] + 0.5 * rng.normal(size=500)
    dense, sparse = ps.select(X, y), ps.select(csc_array(X), y)
    assert kinds(dense) == kinds(sparse)
    assert {("curve", (0,)), ("product", (1, 2))} <= set(kinds(dense))
    assert np.allclose(dense.predict(X), sparse.predict(X))


@pytest.mark.parametrize("is_binary", [False, True])
def test_a_tall_x_is_sampled_without_changing_the_fit(is_binary, rng, monkeypatch):
    X = rng.normal(size=(12_000, 12))
    y = X[:, 0] + 0.3 * X[:, 1] ** 2 + 0.08 * X[:, 2] + rng.normal(size=12_000)
    y = y > 0.5 if is_binary else y
    whole = ps.select(X, y)
    monkeypatch.setattr(candidates, "SAMPLE_ROWS", 3000)
    monkeypatch.setattr(concordance, "_SAMPLED_ABOVE", 4000)
    monkeypatch.setattr(concordance, "_SAMPLE_ROWS", 3000)
    sampled = ps.select(X, y)
    assert sampled.selected.tolist() == whole.selected.tolist() == [0, 1, 2]
    assert np.corrcoef(sampled.predict(X), whole.predict(X))[0, 1] > 0.999
    assert "shortlisted on 3,000 rows" in repr(sampled)
