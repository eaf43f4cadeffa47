import itertools
import pickle

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import rankdata

import pyscreen as ps
from pyscreen.datasets import SELECTION_DESIGNS, selection_design

pytestmark = [
    pytest.mark.kernel,
    pytest.mark.filterwarnings("error::pyscreen.models.solver.ConvergenceWarning"),
]

BY_CONCORDANCE = ["adaptive", "gc-ss", "pc-ss", "psc"]
TRUE = [0, 1, 2, 3, 4]


@pytest.fixture
def data():
    return selection_design("poisson", p=100, seed=1)[:2]


@pytest.mark.parametrize("method", BY_CONCORDANCE)
@pytest.mark.parametrize("design", SELECTION_DESIGNS)
def test_the_true_set_is_usually_found(design, method):
    exact = 0
    for seed in range(10):
        X, y, support, beta = selection_design(design, p=200, rho=0.5, seed=seed)
        fit = ps.select(X, y, method)
        assert np.linalg.norm(fit.coef) == pytest.approx(1)
        exact += np.array_equal(fit.selected, support) and np.linalg.norm(fit.coef - beta) < 0.2
    assert exact >= 8


def test_the_estimate_maximises_the_smoothed_statistic(data):
    X, y = data

    def loss(beta):
        z = X[:, :5] @ beta
        return -ps.smoothed_concordance(z, y, 1.5 * 200 ** (-1 / 3) * z.std())[0]

    best = minimize(loss, [1, -1, 1, -1, 1], method="BFGS", tol=1e-8).x
    assert np.allclose(ps.select(X, y).coef[:5], best / np.linalg.norm(best), atol=1e-4)


@pytest.mark.parametrize("kind", ["normal", "rare", "heavy", "given"])
def test_noise_usually_gives_an_empty_fit(kind, rng):
    empty = 0
    for _ in range(100):
        X, y, given = rng.standard_normal((150, 200)), rng.standard_normal(150), None
        if kind == "rare":
            X, y = X > 1.9, y > np.sort(y)[-9]
        elif kind == "heavy":
            X /= rng.standard_normal((150, 1))
        elif kind == "given":
            given = rng.standard_normal((150, 2))
            X, y = X + given[:, :1], y + given[:, 0]
        fit = ps.select(X, y, "gc-ss", given=given)
        empty += not fit.coef.any()
    assert empty >= 88


def test_an_empty_fit_predicts_and_prints(rng):
    fit = ps.select(np.full((30, 4), 0.1), rng.standard_normal(30))
    assert not fit.predict(np.ones((3, 4))).any()
    assert "empty" in repr(fit)
    assert fit.to_frame().empty


@pytest.mark.parametrize("method", BY_CONCORDANCE)
def test_only_the_order_of_y_matters(data, method):
    X, y = data
    assert np.array_equal(ps.select(X, y, method).coef, ps.select(X, y**3.0 - 7, method).coef)


def test_row_order_and_threads_do_not_matter(rng):
    X, y, *_ = selection_design("ordinal", n=1500, p=4000)
    fit, order = ps.select(X, y, n_jobs=1), np.argsort(y)
    assert np.array_equal(fit.coef, ps.select(X, y, n_jobs=3).coef)
    assert np.allclose(fit.coef, ps.select(X[order], y[order]).coef, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-300, 1e-3, 1e300])
def test_units_change_only_the_coefficients(data, scale):
    X, y = data
    units = np.full(100, scale)
    units[1] *= 1e3
    fit, scaled = ps.select(X, y), ps.select(X * units, y)
    assert np.allclose(scaled.table()["z"], fit.table()["z"])
    assert scaled.coef[1] / scaled.coef[0] == pytest.approx(fit.coef[1] / fit.coef[0] / 1e3)


def test_heavy_tails_do_not_hide_features():
    exact = 0
    for seed in range(10):
        X, y, *_ = ps.datasets.screening_model("1.c", n=300, p=300, seed=seed)
        exact += ps.select(X, y).selected.tolist() == TRUE
    assert exact >= 8


@pytest.mark.parametrize("binary", [False, True])
def test_curved_functions_of_the_true_features_stay_out(binary, rng):
    X = rng.exponential(size=(4000, 30))
    z = X[:, :3] @ [0.6, 0.64, -0.48]
    X[:, 10:15] = np.column_stack([X[:, :3] ** 2, X[:, 0] * X[:, 1], X[:, 0] > 1])
    y = z + 0.4 * rng.normal(size=len(z))
    assert ps.select(X, y > 1 if binary else y).selected.tolist() == [0, 1, 2]


def test_rare_features_are_not_dropped_with_the_noise_on_trial(rng):
    kept = []
    for _ in range(40):
        X = rng.exponential(size=(200, 1000)) * (rng.random((200, 1000)) < 0.1)
        fit = ps.select(X, X[:, :5] @ [1, -1, 1, -1, 1] + 0.5 * rng.normal(size=200), "gc-ss")
        # At 5.2 a score is worth half as much again as a feature's penalty.
        after_the_model = [
            later["best_score"]
            for earlier, later in itertools.pairwise(fit.history)
            if earlier["model"] == tuple(fit.selected)
        ]
        assert max(after_the_model, default=0) < 5.2
        kept += fit.selected.tolist()
    assert np.isin(kept, TRUE).sum() >= 0.8 * 5 * 40
    assert np.isin(kept, TRUE, invert=True).sum() <= 3


@pytest.mark.parametrize("method", BY_CONCORDANCE)
@pytest.mark.parametrize("truth", ["a mutation", "a measurement"])
def test_rare_features_that_chance_upon_a_rare_class_stay_out(method, truth, rng):
    exact = 0
    for _ in range(25):
        X, y = (rng.random((200, 1500)) < 0.008).astype(float), np.arange(200) < 8
        X[:, 0] = np.arange(200) < 6 if truth == "a mutation" else rng.normal(size=200) + 3 * y
        exact += ps.select(X, y, method).selected.tolist() == [0]
    assert exact >= 23


@pytest.mark.parametrize("method", BY_CONCORDANCE)
def test_a_large_coefficient_does_not_shield_a_feature_without_evidence(method, rng):
    false = 0
    for _ in range(60):
        X = rng.binomial(2, rng.uniform(0.005, 0.1, 1000), (250, 1000))
        X[:, 0] = carrier = rng.random(250) < 0.2
        fit = ps.select(X, 2.5 * carrier + (0.4 + 4.5 * carrier) * rng.normal(size=250), method)
        false += np.count_nonzero(fit.selected)
    assert false <= 3


def test_features_that_fail_the_first_test_alone_are_found_together(rng):
    found = 0
    for _ in range(60):
        X = rng.normal(size=(100, 100))
        X[:, 1] = 0.8 * X[:, 0] + 0.6 * X[:, 1]
        y = X[:, 0] - X[:, 1] + 0.2 * rng.normal(size=100)
        if not len(ps.select(X, y, "gc-ss", look_ahead=0).selected):
            found += ps.select(X, y, "gc-ss").selected.tolist() == [0, 1]
    assert found >= 10


@pytest.mark.parametrize("tune", ["bic", "cv"])
def test_a_laxer_tuning_still_leaves_noise_an_empty_fit(tune, rng):
    fits = [
        ps.select(rng.normal(size=(60, 200)), rng.normal(size=60), tune=tune) for _ in range(30)
    ]
    assert sum(len(fit.selected) > 0 for fit in fits) <= 5


def test_a_censored_response(rng):
    X, _, _, beta = selection_design(n=400, p=100)
    time, end = np.exp(2 * X @ beta) * rng.exponential(size=400), 2 * rng.exponential(size=400)
    y = ps.Survival(np.minimum(time, end), time <= end)
    for options in {}, {"method": "isis"}:
        fit = ps.select(X, y, **options)
        assert fit.selected.tolist() == TRUE
        assert ps.concordance(fit.predict(X), y) == pytest.approx(fit.concordance)
        assert ps.concordance(fit.predict(X, type="risk"), y) < 0.25


@pytest.mark.parametrize("method", [*BY_CONCORDANCE, "isis"])
def test_a_feature_equal_to_a_binary_response(method, rng):
    X = rng.standard_normal((60, 40))
    X[:, 7] = y = rng.random(60) < 0.4
    fit = ps.select(X, y, method)
    assert fit.selected.tolist() == [7]
    assert np.isfinite(fit.coef).all()
    assert "separates" in repr(fit)


@pytest.mark.parametrize("method", [*BY_CONCORDANCE, "isis"])
def test_one_of_several_duplicates_is_kept_and_the_rest_named(data, method):
    X, y = data
    X[:, 50], X[:, 60], X[:, 70] = X[:, 1], -X[:, 1], 0.1
    fit = ps.select(X, np.log1p(y), method)
    assert fit.selected.tolist() == TRUE
    assert fit.duplicates == ((), (50, 60), (), (), ())
    assert "Near-duplicates of x1: x50, x60." in repr(fit)


@pytest.mark.parametrize("method", BY_CONCORDANCE)
def test_nearly_collinear_features_do_not_crowd_the_model(data, method, rng):
    X, y = data
    fit = ps.select(np.hstack([X, X + 1e-3 * rng.standard_normal(X.shape)]), y, method)
    assert sorted(fit.selected % 100) == TRUE


def test_missing_cells_count_as_the_mean(data, rng):
    X, y = data
    X[rng.random(X.shape) < 0.05] = X[:, 9] = np.nan
    filled = np.where(np.isnan(X), np.nansum(X, 0) / np.maximum(np.isfinite(X).sum(0), 1), X)
    fit, expected = ps.select(X, y), ps.select(filled, y)
    assert np.allclose(fit.coef, expected.coef)
    assert np.allclose(fit.predict(X), filled @ expected.coef)
    assert f"{np.isnan(X[:, :5]).sum()} missing cells" in repr(fit)


def test_given_covariates_stay_and_are_not_candidates(data):
    X, y = data
    fit = ps.select(X, y, given=[0, 99])
    assert fit.selected.tolist() == [1, 2, 3, 4]
    assert fit.given_coef == pytest.approx([0.5, 0], abs=0.12)
    assert np.allclose(fit.predict(X), X @ fit.coef + X[:, [0, 99]] @ fit.given_coef)


def test_frames_are_matched_by_name_after_a_round_trip(data, rng):
    import pandas as pd

    X, y = data
    frame = pd.DataFrame(X).add_prefix("g").assign(sex=rng.choice(["f", "m"], 200), y=y)
    fit = ps.select(frame, "y", given=["sex"], start=["g4"])
    assert fit.selected_names == ["g0", "g1", "g2", "g3", "g4"]
    for copy in pickle.loads(pickle.dumps(fit)), type(fit).from_json(fit.to_json()):
        assert np.array_equal(copy.predict(frame.iloc[:, ::-1]), fit.predict(frame))
        assert repr(copy) == repr(fit)


@pytest.mark.parametrize("options", [{}, {"method": "isis", "family": "poisson"}])
def test_sparse_and_dense_agree(options, rng):
    from scipy.sparse import csr_array

    X = rng.standard_t(3, (400, 60)) * (rng.random((400, 60)) < rng.uniform(0.2, 1, 60))
    X[:, 2] += 9 * (rng.random(400) < 0.98)
    y = rng.poisson(np.exp(np.tanh(X[:, 0] - X[:, 1] + X[:, 2] - 9) * 2))
    X[rng.random(X.shape) < 0.01] = np.nan
    dense, sparse = ps.select(X, y, **options), ps.select(csr_array(X), y, **options)
    assert dense.coef[:3].all()
    assert np.array_equal(dense.coef, ps.select(X, y, memory="100kB", **options).coef)
    assert np.allclose(dense.coef, sparse.coef)
    for ours, theirs in zip(dense.history, sparse.history, strict=True):
        assert ours["admitted"] == theirs["admitted"]
        assert ours["best_score"] == pytest.approx(theirs["best_score"])


def test_the_papers_controls(data):
    X, y = data
    raw = np.abs((2 * rankdata(y) - 201) @ (X / X.std(axis=0)))
    best = tuple(np.argsort(-raw).tolist())
    assert ps.select(X, y, conditional="raw", admit=2).history[0]["admitted"] == best[:2]
    assert ps.select(X, y, "pc-ss", start_best=3).history[0]["admitted"] == best[:3]
    strict, lax = (ps.select(X, y, "pc-ss", null_rank=q).history[0] for q in (1, 10))
    assert lax["threshold"] < strict["threshold"]
    assert len(lax["admitted"]) > len(strict["admitted"])
    capped = ps.select(X, y, max_features=2)
    assert (len(capped.selected), capped.stopped) == (2, "the model reached its size cap")
    assert len(ps.select(X, y, "gc-ss", max_rounds=3).history) == 3
    started = ps.select(X, y, start=[77], look_ahead=0)
    assert started.selected.tolist() == TRUE
    assert any(77 in step["dropped"] for step in started.history)


@pytest.mark.parametrize("options", [{}, {"method": "isis", "family": "poisson"}])
def test_cross_validated_tuning_keeps_little_noise(data, options):
    fit = ps.select(*data, tune="cv", **options)
    assert fit.coef[:5].all()
    assert len(fit.selected) <= 8


@pytest.mark.parametrize("variant", ["vanilla", "permutation"])
def test_isis_finds_a_hidden_feature_and_fits_least_squares(variant, rng):
    X, _, _, beta = selection_design("hidden", p=300)
    y = 3 + 5 * X @ beta + rng.standard_normal(200)
    fit = ps.select(X, y, "isis", variant=variant)
    assert fit.selected.tolist() == [0, 1, 2, 3]
    design = np.column_stack([np.ones(200), X[:, :4]])
    solve = np.linalg.pinv(design)
    assert np.allclose(fit.predict(X), design @ solve @ y, atol=1e-5)
    assert np.allclose(fit.estimates, (solve @ y)[1:] * X[:, :4].std(axis=0))


def test_one_round_of_isis_is_sis(real_data, r_outputs):
    data, expected = real_data("riboflavin"), r_outputs["riboflavin"]["sis"]
    fit = ps.select(data["X"], data["y"], "isis", max_rounds=1, tune="bic", dispersion=1)
    assert [k + 1 for k in fit.history[0]["admitted"]] == expected["first_screen"]
    assert (fit.selected + 1).tolist() == sorted(expected["selected"])
    assert fit.chosen_lambda == pytest.approx(expected["lambda"])


@pytest.mark.parametrize("method", BY_CONCORDANCE)
@pytest.mark.parametrize("name", ["riboflavin", "leukemia"])
def test_real_data(real_data, name, method):
    data = real_data(name)
    fit = ps.select(data["X"], data["y"], method)
    assert 1 <= len(fit.selected) <= 6
    assert fit.concordance > 0.7


@pytest.mark.parametrize("method", [*BY_CONCORDANCE, "isis"])
@pytest.mark.parametrize("shape", [(4, 1), (5, 30), (40, 1), (9, 3)])
def test_tiny_problems(shape, method, rng):
    X = rng.standard_normal(shape)
    fit = ps.select(X, X[:, 0], method)
    assert fit.selected.tolist() in ([[0]] if shape[0] > 5 else [[0], []])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lasso"}, "method must"),
        ({"family": "poisson"}, "family has no effect"),
        ({"method": "isis", "family": "binomial"}, "two values"),
        ({"method": "isis", "family": "cox"}, "Survival"),
        ({"admit": 1.5}, "admit must"),
        ({"seed": -1}, "seed must"),
        ({"concavity": 2}, "concavity must"),
        ({"start": [0], "given": [0]}, "start holds 0"),
        ({"max_features": 10**6}, "use screen"),
        ({"method": "gc-ss", "response": "classes"}, "adaptive"),
    ],
)
def test_bad_options_are_named(data, options, message):
    with pytest.raises(ValueError, match=message):
        ps.select(*data, **options)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1e200), (1, 1e-200), (1e-300, 1e30)])
def test_isis_refuses_units_that_would_overflow(data, x_unit, y_unit):
    with pytest.raises(ValueError, match="rescale"):
        ps.select(data[0] * x_unit, data[1] * y_unit, "isis", family="gaussian")


def test_an_infinite_cell_is_named(data):
    X, y = data
    fit = ps.select(X, y)
    X[0, 3] = np.inf
    for call in lambda: ps.select(X, y), lambda: fit.predict(X):
        with pytest.raises(ValueError, match="infinite value in 'x3'"):
            call()
