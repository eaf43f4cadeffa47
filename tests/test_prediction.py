"""`predict(type=...)` and `select(goal="predict")`, against plain formulas and new rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from sklearn.linear_model import Lasso

import pyscreen as ps
from pyscreen._kernels.coordinates import descend
from pyscreen.data.execution import as_execution
from pyscreen.data.problem import as_problem
from pyscreen.selection.candidates import Candidates
from pyscreen.selection.predictive import ridges
from pyscreen.selection.predictive.columns import Columns
from pyscreen.selection.predictive.training import Training
from pyscreen.selection.targets import targets_of
from tests.kinds import KINDS

GOALS = ["explain", "predict"]


def predictor(X, y, **options):
    return ps.select(X, y, goal="predict", **options)


@pytest.fixture(scope="module")
def data():
    """Rows to fit and new ones: features in many units, and an index of variance 2."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((4500, 20))
    index, X = X[:, 0] - X[:, 1], 5000 + X * np.geomspace(0.1, 100, 20)
    return X[:500], X[500:], index, rng


@pytest.mark.parametrize("shape", [(12, 40), (60, 9)])
def test_the_ridges_are_those_of_the_normal_equations(shape, rng):
    X, y, z = rng.standard_normal(shape), *rng.standard_normal((2, shape[0]))
    columns = Columns(Candidates(as_problem(X, y), as_execution(1), robust=False))
    folds, fixed = np.arange(len(y)) % 3, np.array([np.ones(len(y)), z])
    training = Training(folds, [fixed] * 4)
    found = ridges.Ridges(columns, training, training.residuals(np.tile(y, (4, 1, 1))))
    X, rows = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1), folds != 1
    both = np.column_stack([X, y])
    both -= fixed.T @ np.linalg.lstsq(fixed.T[rows], both[rows], rcond=None)[0]
    design, left = both[rows, :-1], both[rows, -1]
    for k, power in enumerate(ridges.POWERS):
        variances = np.abs(left @ design) ** power
        penalty = np.diag(ridges.LAMBDAS[5] * variances.sum() / variances)
        coef = np.linalg.solve(design.T @ design + penalty, left @ design)
        assert found.held_out[k, 5, 0, ~rows] == pytest.approx(both[~rows, :-1] @ coef, abs=1e-6)


def test_censored_scores_are_conditional_means():
    """The curve falls to 3/4, 3/8 and 0. The censored row is known only to lie in its last 3/4."""
    response = as_problem(np.eye(4), ps.Survival([1, 2, 3, 4], [1, 0, 1, 1])).response
    normal = special.ndtri((np.arange(80_000) + 0.5) / 80_000)
    parts = normal[:20_000], normal[20_000:], normal[20_000:50_000], normal[50_000:]
    assert targets_of(response)[0] == pytest.approx([part.mean() for part in parts], abs=1e-4)


@pytest.mark.parametrize("goal", GOALS)
def test_a_skewed_y_is_predicted_in_its_units_with_intervals_that_cover(goal, data):
    X, new, index, rng = data
    y = 100 * np.exp((index + rng.standard_normal(4500)) / 3)
    fit = ps.select(X, y[:500], goal=goal)
    ratios = fit.predict(new, type="response") / (100 * np.exp(index[500:] / 3 + 1 / 18))
    assert np.median(np.abs(ratios - 1)) < 0.05
    for level in 0.5, 0.9:
        low, high = fit.predict(new, type="interval", level=level).T
        assert np.mean((low <= y[500:]) & (y[500:] <= high)) == pytest.approx(level, abs=0.05)
    with pytest.raises(ValueError, match="500 rows can vouch"):
        fit.predict(new, type="interval", level=0.9999)


@pytest.mark.parametrize("options", [{}, {"goal": "predict"}, {"method": "isis"}])
def test_chances_are_those_of_the_true_model(options, data):
    X, new, index, rng = data
    y = np.where(rng.random(500) < special.expit(index[:500] - 1), "yes", "no")
    fit = ps.select(X, y, **options)
    chances = fit.predict(new, type="probability")
    assert fit.classes == ("no", "yes")
    assert np.abs(chances[:, 1] - special.expit(index[500:] - 1)).mean() < 0.05
    assert np.array_equal(fit.predict(new, type="response"), chances[:, 1])
    assert np.array_equal(fit.predict(new, type="class") == "yes", chances[:, 1] > 0.5)


@pytest.mark.parametrize("options", [{}, {"goal": "predict"}, {"method": "isis"}])
def test_survival_is_that_of_the_true_model(options, data):
    X, new, index, rng = data
    time, end = rng.exponential(np.exp(index[:500] / 2)), rng.uniform(0, 4, 500)
    fit = ps.select(X, ps.Survival(np.minimum(time, end), time <= end), **options)
    times, means = np.array([0, 0.5, 2]), np.exp(index[500:] / 2)
    curves = fit.predict(new, type="survival", times=times)
    assert np.abs(curves - np.exp(-times / means[:, None])).mean() < 0.04
    restricted = means * -np.expm1(-np.minimum(time, end).max() / means)
    assert np.abs(fit.predict(new, type="response") - restricted).mean() < 0.2


@pytest.mark.parametrize("options", [{}, {"goal": "predict"}, {"method": "isis"}])
def test_a_middle_class_is_found_and_classes_keep_their_values_and_order(options, data):
    X, new, index, _ = data
    y = np.array([30, 10, 20])[np.digitize(index, [-0.6, 0.6])]
    fit = ps.select(X, y[:500], response="classes", **options)
    assert fit.classes == (10, 20, 30)
    assert np.mean(fit.predict(new, type="class") == y[500:]) > 0.9
    assert fit.predict(new, type="probability").sum(axis=1) == pytest.approx(1)


def test_the_mean_of_counts_with_many_zeros_is_not_biased(data):
    X, _, index, rng = data
    y = rng.poisson(np.exp(index - 0.5) * rng.gamma(1, 1, 4500))[:500]
    assert ps.select(X, y).predict(X, type="response").mean() == pytest.approx(y.mean(), rel=0.15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": "probability"}, "use 'response' or 'interval'"),
        ({"type": "survival"}, "times goes with"),
        ({"times": [1]}, "times goes with"),
        ({"level": 0.5}, "level has no effect"),
        ({"given": [0]}, "given has no effect"),
    ],
)
def test_a_type_that_does_not_suit_is_refused(options, message, data):
    X, _, index, _ = data
    with pytest.raises(ValueError, match=message):
        ps.select(X, index[:500], "gc-ss").predict(X, **options)


def test_many_weak_signals_are_used_and_the_reported_c_index_is_honest(rng):
    X = rng.standard_normal((3200, 300))
    y = X[:, :60].sum(axis=1) + 4 * rng.standard_normal(3200)
    fit = predictor(X[:200], y[:200])
    found = ps.concordance(fit.predict(X[200:]), y[200:])
    assert found > ps.concordance(ps.select(X[:200], y[:200]).predict(X[200:]), y[200:]) + 0.1
    assert abs(fit.performance.concordance - found) < 2 * fit.performance.std_error
    assert np.isnan(fit.table()["pvalue"]).all()


def test_noise_is_reported_as_noise():
    rngs = map(np.random.default_rng, range(12))
    fits = [predictor(r.standard_normal((60, 300)), r.random(60) < 0.5) for r in rngs]
    assert np.mean([fit.performance.concordance for fit in fits]) < 0.54
    assert sum("no sign" in repr(fit) for fit in fits) >= 10


def test_groups_stay_in_one_fold(rng):
    groups = np.arange(240) // 8
    X, y = (rng.standard_normal(shape)[groups] for shape in ((30, 200), 30))
    X += 0.3 * rng.standard_normal(X.shape)
    assert predictor(X, y, groups=groups).performance.concordance < 0.7
    assert predictor(X, y).performance.concordance > 0.9


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.standard_normal((900, 60))).add_prefix("g")
    frame["site"], frame["age"] = rng.choice(list("abcd"), 900), rng.uniform(20, 80, 900)
    y = frame.g0 + frame.g1**2 + frame.g2 * frame.g3 + 2 * (frame.site == "b") + frame.age / 20
    frame["g4"], frame["g5"] = np.exp(2 * frame.g4), frame.g5.where(frame.g6 > -1)
    return frame, y.to_numpy() + 0.5 * rng.standard_normal(900)


def test_a_short_list_has_its_terms_and_needs_only_its_columns(table):
    frame, y = table
    fit = predictor(frame[:400], y[:400], given=["age"], max_features=5)
    assert fit.selected_names == ["g0", "g1", "g2", "g3", "site"]
    assert {"g1: curved", "g2 × g3"} < {term.label for term in fit.terms}
    copy = ps.SelectResult.from_json(fit.to_json())
    assert ps.concordance(copy.predict(frame[["age", *fit.selected_names]][400:]), y[400:]) > 0.9
    assert ps.concordance(fit.predict(frame[:400]), y[:400]) == pytest.approx(fit.concordance)
    assert fit.performance.sizes.tolist() == [1, 2, 5]


def test_the_index_uses_only_the_order_of_y_and_no_units_of_x(table):
    frame, y = table
    frame, y = frame[:150], y[:150]
    scaled = frame.assign(g0=frame.g0 * 1e9 + 5e9, g4=frame.g4 * 1e-9)
    index = predictor(frame, y).predict(frame[frame.columns[::-1]])
    assert predictor(scaled, np.exp(y)).predict(scaled) == pytest.approx(index, abs=1e-6)


def test_sparse_and_streamed_input_give_the_dense_fit_on_any_threads(rng):
    X = rng.poisson(0.3, (150, 200)) * rng.lognormal(size=(150, 200))
    y = X[:, :10].sum(axis=1) + rng.standard_normal(150)
    X[rng.random(X.shape) < 0.01], X[:, 50] = np.nan, 0
    options = {"interactions": "none"}
    index = predictor(X, y, **options).predict(X)
    stored = sparse.csr_array(X)
    assert predictor(stored, y, **options).predict(stored) == pytest.approx(index, abs=1e-6)
    one, two = (predictor(X, y, memory="1.5MB", n_jobs=k, **options) for k in (1, 2))
    assert np.array_equal(one.coef, two.coef)
    assert one.predict(X) == pytest.approx(index, abs=1e-6)
    X[3, 7] = np.inf
    with pytest.raises(ValueError, match="infinite value in 'x7'"):
        one.predict(X)


@pytest.mark.parametrize("n", [8, 15])
@pytest.mark.parametrize("kind", ["numbers", "rare", "classes", "censored"])
def test_tiny_and_constant_data_give_finite_predictions(n, kind, rng):
    row = np.arange(n)
    y = {
        "numbers": rng.standard_normal(n),
        "rare": row == 0,
        "classes": np.array(list("abc"))[np.minimum(row, 2)],
        "censored": ps.Survival(row + 1, row == 0),
    }[kind]
    for X in rng.standard_normal((n, 3)), np.ones((n, 1)):
        for goal in GOALS:
            fit = ps.SelectResult.from_json(ps.select(X, y, goal=goal).to_json())
            found = fit.predict(X, type="probability" if kind == "classes" else "response")
            assert np.isfinite(found).all()
            assert "features" in repr(fit)


def test_cross_validate_repeats_the_predictor(data):
    X, _, index, rng = data
    y = index[:100] + rng.standard_normal(100)
    result = ps.cross_validate(X[:100], y, goal="predict", max_features=3, folds=3)
    assert result.sizes.max() == 3
    assert result.concordance > 0.72


@pytest.mark.parametrize("far_values", ["signal", "outliers"])
def test_columns_are_winsorised_only_if_that_predicts_better(far_values, rng):
    X = rng.lognormal(size=(1300, 100))
    truth = X[:, :8].sum(axis=1) if far_values == "signal" else X[:, :8].clip(max=3).sum(axis=1)
    if far_values == "outliers":
        X = np.where(X > 3, 10 * X, X)
    fit = predictor(X[:300], truth[:300] + rng.standard_normal(300), interactions="none")
    assert ps.concordance(fit.predict(X[300:]), truth[300:]) > 0.9
    assert (fit.bounds is not None and np.isfinite(fit.bounds).any()) == (far_values == "outliers")


def test_a_sum_of_many_skewed_features_is_predicted_from_its_order_as_well_as_from_itself(rng):
    X = rng.lognormal(0, 1.2, (1400, 100))
    y = X[:, :40] @ rng.uniform(0.3, 1, 40) + 3 * rng.standard_normal(1400)
    least_squares = X[400:] @ np.linalg.lstsq(np.c_[X[:400], np.ones(400)], y[:400], None)[0][:-1]
    found = ps.concordance(
        predictor(X[:400], y[:400].argsort().argsort()).predict(X[400:]), y[400:]
    )
    assert found > ps.concordance(least_squares, y[400:]) - 0.015


@pytest.mark.parametrize("kind", ["plain", "given and a factor", "censored"])
def test_a_sum_of_cauchy_features_is_predicted_with_intervals_that_cover(kind, rng):
    frame = pd.DataFrame(rng.standard_cauchy((2300, 60))).add_prefix("g")
    frame["site"], is_mixed = rng.choice(list("abc"), 2300), kind == "given and a factor"
    truth = frame.iloc[:, :4].sum(axis=1).to_numpy() + 4 * is_mixed * (frame.site == "b").to_numpy()
    y = truth + rng.standard_normal(2300)
    seen = ps.Survival(y[:300] - y.min(), rng.random(300) < 0.8) if kind == "censored" else y[:300]
    fit = predictor(frame[:300], seen, given=["g0"] if is_mixed else None)
    fit, new = ps.SelectResult.from_json(fit.to_json()), frame[300:]
    found = ps.concordance(fit.predict(new), y[300:])
    assert found > ps.concordance(truth[300:], y[300:]) - 0.015
    assert fit.performance.concordance == pytest.approx(found, abs=0.03)
    assert np.isfinite(fit.table()["estimate"]).all()
    if kind != "censored":
        low, high = fit.predict(new, type="interval").T
        assert 0.84 < np.mean((low <= y[300:]) & (y[300:] <= high)) < 0.95


def test_frequencies_need_a_short_list(data):
    X, _, index, _ = data
    with pytest.raises(ValueError, match="add max_features"):
        ps.stability(X, index[:500], goal="predict")
    stable = ps.stability(X, index[:500], goal="predict", max_features=2, subsamples=3)
    assert sorted(stable.selected) == [0, 1]
    assert "frequency" not in repr(ps.cross_validate(X, index[:500], goal="predict", folds=2))


def test_the_link_takes_the_index_of_curves_factors_and_covariates(table):
    frame, y = table
    fit = ps.select(frame[:400], y[:400], given=["age"])
    assert np.abs(fit.predict(frame[400:], type="response") - y[400:]).mean() < 0.6


@pytest.mark.parametrize("memory", ["50MB", "110MB"], ids=["by columns", "by rows"])
def test_a_tall_x_is_multiplied_in_slabs(memory, rng):
    X, vectors = rng.standard_normal((3000, 800), dtype=np.float32), rng.standard_normal((2, 2500))
    problem = as_problem(X, X[:, 0]).with_rows(np.arange(500, 3000))
    columns = Columns(Candidates(problem, as_execution(2, memory), robust=False))
    X = X[500:].astype(np.float64)
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    assert np.allclose(columns.products(vectors), vectors @ X)
    assert np.allclose(columns.times(vectors[:, :800]), vectors[:, :800] @ X.T)


@pytest.mark.parametrize(
    "option",
    [{"start": [0]}, {"penalty": "mcp"}, {"tune": "cv"}, {"ebic_gamma": 0.5}, {"admit": 2}],
    ids=str,
)
def test_an_option_of_the_search_is_refused(option, data):
    X, _, index, _ = data
    with pytest.raises(ValueError, match=f'{next(iter(option))} has no effect on goal="predict"'):
        predictor(X, index[:500], **option)


@pytest.mark.parametrize("goal", GOALS)
def test_few_rows_that_separate_do_not_make_it_certain(goal, rng):
    high = np.arange(30) % 2 == 0
    X = rng.standard_normal((30, 20))
    X[:, 0] += 20 * high
    chances = ps.select(X, high, goal=goal).predict(X, type="response")
    # Jeffreys's estimate from 15 of 15 is 0.97.
    assert 0.94 < chances[high].mean() < 0.98
    assert chances.mean() == pytest.approx(0.5, abs=0.02)


def test_descent_on_a_gram_matrix_is_the_lasso_of_scikit_learn(rng):
    X = rng.standard_normal((80, 30)) + rng.standard_normal((80, 1))
    y, beta = X[:, :4] @ [2, -1, 1, 0.5] + rng.standard_normal(80), np.zeros(30)
    descend((X.T @ X).astype(np.float32), np.arange(30), 8, np.inf, 1e-7, 1000, beta, X.T @ y)
    expected = Lasso(8 / 80, fit_intercept=False, tol=1e-10).fit(X, y).coef_
    assert beta == pytest.approx(expected, abs=1e-4)


def test_descent_under_the_mcp_ends_where_no_coefficient_can_gain(rng):
    X = rng.standard_normal((80, 30))
    y, beta = X[:, :4] @ [2, -1, 0.3, 0.2] + rng.standard_normal(80), np.zeros(30)
    descend((X.T @ X).astype(np.float32), np.arange(30), 12, 3, 1e-7, 1000, beta, X.T @ y)
    pulls, used = X.T @ (y - X @ beta), beta != 0
    slopes = np.maximum(12 - np.abs(beta) * (X * X).sum(axis=0) / 3, 0)
    assert 0 < np.count_nonzero(slopes[used]) < used.sum()
    assert pulls[used] == pytest.approx((np.sign(beta) * slopes)[used], abs=1e-3)
    assert np.abs(pulls[~used]).max() <= 12


@pytest.mark.parametrize("memory", [None, "1MB"])
@pytest.mark.parametrize("kind", ["hdf5 by rows", "zarr", "csc", "dask", "dask by rows"])
def test_any_kind_of_x_gives_the_fit_of_an_array(kind, memory, rng, tmp_path):
    X = rng.standard_normal((160, 110)) * (rng.random((160, 110)) < np.linspace(1, 0.05, 110) ** 9)
    y = X[:, 0] + X[:, 1] ** 2 + X[:, 2:9].sum(axis=1) / 3 + 0.5 * rng.standard_normal(160)
    expected, stored = predictor(X, y), KINDS[kind](X, tmp_path)
    fit = predictor(stored, y, memory=memory)
    assert "x1: curved" in {term.label for term in fit.terms}
    assert fit.predict(stored) == pytest.approx(expected.predict(X), abs=1e-4)


@pytest.mark.parametrize("kind", ["groups", "serial", "two classes", "classes", "censored", "gap"])
def test_a_curve_and_a_product_help_with_any_y_and_design(kind, rng):
    X = rng.standard_normal((1600, 40))
    latent = X[:, 0] ** 2 + 1.5 * X[:, 1] * X[:, 2] + 0.5 * rng.standard_normal(1600)
    if kind == "gap":
        X[latent + rng.standard_normal(1600) > 2, 3] = np.nan
    y = {
        "two classes": latent > 1,
        "classes": np.array(list("bca"))[np.searchsorted([0, 1.5], latent)],
        "censored": ps.Survival(np.exp(latent), rng.random(1600) < 0.7),
    }.get(kind, latent)
    design = {"groups": {"groups": np.arange(600) // 3}, "serial": {"serial": True}}.get(kind, {})
    first = ps.Survival(y.time[:600], y.event[:600]) if kind == "censored" else y[:600]
    index = predictor(X[:600], first, **design).predict(X[600:])
    index = index[:, 0] - index[:, 1] if kind == "classes" else index
    assert ps.concordance(index, latent[600:]) > 0.8
