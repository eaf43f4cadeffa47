import inspect
import io
import pickle
import tracemalloc
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse, stats
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFdr, SelectKBest, SelectPercentile
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sksurv.linear_model import CoxPHSurvivalAnalysis, IPCRidge
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import pyscreen as ps
from pyscreen.estimators import (
    ConcordanceClassifier,
    ConcordanceRegressor,
    ConcordanceSelector,
    Screener,
    concordance_scorer,
    score_function,
)
from pyscreen.screening.methods import METHODS

ESTIMATORS = [Screener, ConcordanceSelector]
each_estimator = pytest.mark.parametrize("make", ESTIMATORS)


@pytest.fixture
def data(rng):
    X = rng.normal(size=(120, 40))
    return X, X[:, 3] - X[:, 17] + 0.3 * rng.normal(size=120)


@pytest.fixture
def frame(data):
    return pd.DataFrame(data[0], columns=[f"g{k}" for k in range(40)])


@pytest.fixture
def censored(data, rng):
    life = np.exp(data[1])
    end = rng.exponential(4, len(life))
    return Surv.from_arrays(life <= end, np.minimum(life, end))


@estimator_checks.parametrize_with_checks(
    [make() for make in (*ESTIMATORS, ConcordanceClassifier, ConcordanceRegressor)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each_estimator
@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
        "check_global_set_output_transform_polars",
    ],
)
def test_the_checks_that_scikit_learn_leaves_out(make, check):
    getattr(estimator_checks, check)(make.__name__, make())


@pytest.mark.parametrize(
    ("make", "function"), [(Screener, "screen"), (ConcordanceSelector, "select")]
)
def test_every_option_is_offered_with_its_default(make, function):
    parameters = inspect.signature(getattr(ps, function)).parameters
    defaults = {name: parameter.default for name, parameter in list(parameters.items())[2:]}
    defaults["random_state"] = defaults.pop("seed")
    defaults.pop("groups", None)
    own = {"per_class": None} if make is Screener else {}
    assert make().get_params() == {**defaults, **own, "min_features": 1}


@pytest.mark.parametrize("method", METHODS)
def test_screener_finds_what_screen_finds(data, method):
    X, y = data[0].round(1), data[1]
    options = {"permutations": 5, "null_rank": 4}
    screener = Screener(method, random_state=3, **options).fit(X, y)
    result = ps.screen(X, y, method, seed=3, **options)
    np.testing.assert_array_equal(screener.scores_, result.scores)
    np.testing.assert_array_equal(screener.pvalues_, result.pvalues)
    np.testing.assert_array_equal(screener.transform(X), X[:, np.sort(result.selected)])


@pytest.mark.parametrize("method", ["adaptive", "gc-ss", "pc-ss", "psc", "isis"])
def test_selector_finds_what_select_finds(data, method):
    X, y = data
    selector = ConcordanceSelector(method, random_state=3).fit(X, y)
    fit = ps.select(X, y, method, seed=3)
    np.testing.assert_array_equal(selector.coef_, fit.coef)
    np.testing.assert_array_equal(selector.transform(X), X[:, fit.selected])
    np.testing.assert_array_equal(selector.predict(X), fit.predict(X))
    assert selector.score(X, y) == pytest.approx((1 + stats.kendalltau(fit.predict(X), y)[0]) / 2)


def test_selector_predicts_risk_for_a_censored_y(data, censored):
    X = data[0]
    selector = ConcordanceSelector().fit(X, censored)
    cox = CoxPHSurvivalAnalysis().fit(X[:, [3, 17]], censored)
    np.testing.assert_array_equal(np.sign(selector.coef_[[3, 17]]), np.sign(cox.coef_))
    np.testing.assert_allclose(selector.predict(X), X @ selector.coef_)
    expected = concordance_index_censored(censored["event"], censored["time"], selector.predict(X))
    assert selector.score(X, censored) == pytest.approx(expected[0])
    assert expected[0] > 0.85


def test_random_state_follows_scikit_learn(data):
    def seed(random_state):
        return Screener(random_state=random_state).fit(*data).result_.settings["seed"]

    assert seed(7) == 7
    assert seed(np.random.RandomState(1)) == seed(np.random.RandomState(1))
    assert seed(None) != seed(None)
    with pytest.raises(ValueError, match="random_state"):
        seed(-1)


def test_threads_follow_scikit_learn(data, monkeypatch):
    asked = []

    def spy(X, y, n_jobs, **options):
        asked.append(n_jobs)
        return ps.screen(X, y, **options)

    monkeypatch.setattr("pyscreen.estimators.screener.screen", spy)
    for n_jobs in (None, 3, -1):
        Screener(n_jobs=n_jobs).fit(*data)
    with joblib.parallel_config(n_jobs=5):
        Screener().fit(*data)
    assert asked == [1, 3, joblib.cpu_count(), 5]


@each_estimator
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_input_stays_sparse(data, make, form):
    X = np.where(np.abs(data[0]) > 0.7, data[0], 0)
    kept = make().fit_transform(form(X), data[1])
    assert sparse.issparse(kept)
    np.testing.assert_array_equal(kept.toarray(), make().fit_transform(X, data[1]))


@each_estimator
@pytest.mark.parametrize("form", [pl.from_pandas, pa.Table.from_pandas, pd.DataFrame])
def test_frames_keep_their_names(data, frame, make, form):
    estimator = make().fit(form(frame), data[1])
    names = estimator.get_feature_names_out().tolist()
    assert {"g3", "g17"} <= set(names)
    np.testing.assert_array_equal(estimator.transform(form(frame)), frame[names].to_numpy())


@each_estimator
def test_a_table_is_checked_by_its_names(data, frame, make):
    X, y = data
    names = list(frame.columns)
    estimator = make().fit(ps.Table(X, names), y)
    assert estimator.feature_names_in_.tolist() == names
    np.testing.assert_array_equal(estimator.transform(ps.Table(X, names)), X[:, estimator.support_])
    with pytest.raises(ValueError, match="same order"):
        estimator.transform(ps.Table(X, names[::-1]))


def test_masked_cells_stay_missing(data):
    X, y = data
    masked = np.ma.masked_greater(X, 1)
    np.testing.assert_array_equal(
        Screener(keep=3).fit_transform(masked, y),
        Screener(keep=3).fit_transform(masked.filled(np.nan), y),
    )


def test_frame_output_keeps_types_and_index(data, frame):
    frame = frame.assign(site=pd.Categorical(np.where(data[1] > 0, "Oslo", "Lima")))
    frame.index += 100
    kept = Screener(keep=3).set_output(transform="pandas").fit_transform(frame, data[1])
    pd.testing.assert_frame_equal(kept, frame[["g3", "g17", "site"]])


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_nullable_and_mixed_frames_never_become_objects(data, frame, form):
    y = data[1]
    count = pd.array(np.where(np.arange(120) == 4, None, np.round(9 * y)), dtype="Int64")
    frame = frame.iloc[:, :5].assign(count=count, high=y > 0)
    kept = Screener(keep=3).fit_transform(form(frame), y)
    assert kept.dtype == np.float64
    np.testing.assert_array_equal(kept, frame[["g3", "count", "high"]].astype(float))

    frame["site"] = np.where(y > 0.5, "Oslo", "Lima")
    kept = Screener(keep=4).fit_transform(form(frame), y)
    assert kept.equals(form(frame[["g3", "count", "high", "site"]]))
    kept = Screener(keep=4).set_output(transform="pandas").fit_transform(form(frame), y)
    assert kept["g3"].dtype == np.float64


@each_estimator
def test_rows_pair_by_position_whatever_their_labels(data, frame, rng, make):
    X, y = data
    expected = make().fit(X, y).support_
    shuffled = pd.Series(y, index=rng.permutation(120))
    for rows in (frame, frame.set_axis(range(119, -1, -1)), frame.set_axis(range(500, 620))):
        np.testing.assert_array_equal(make().fit(rows, shuffled).support_, expected)
    life = ps.Survival(np.exp(shuffled), pd.Series(np.ones(120)))
    assert make().fit(frame, life).support_[[3, 17]].all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["screener", "selector", "censored", "isis"])
def test_estimators_pickled_in_format_1_work_as_they_did(name):
    stored = pickle.loads(
        (Path(__file__).parent / "stored_estimators/format-1.pickle").read_bytes()
    )
    X, case = pd.DataFrame(stored["X"]).add_prefix("g"), stored[name]
    estimator = case["estimator"]
    np.testing.assert_array_equal(estimator.transform(X), case["transformed"])
    if name != "screener":
        np.testing.assert_allclose(estimator.predict(X), case["predicted"], rtol=1e-12)
        np.testing.assert_array_equal(estimator.coef_, case["coef"])
    assert "g4" in repr(estimator.result_)
    ps.plots.save(estimator.result_, io.BytesIO(), format="svg")
    assert clone(estimator).fit(X, X["g2"] + X["g0"]).support_[2]


@each_estimator
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, pd.DataFrame, sparse.csc_array])
def test_x_is_not_copied(rng, make, form):
    X = rng.normal(size=(2000, 2000)).astype(np.float32)
    y, size = X[:, 5] + X[:, 9] + rng.normal(size=2000), X.nbytes
    X, estimator = form(X), make(memory="2MB")
    if make is Screener:
        estimator.set_params(keep=10)
    tracemalloc.start()
    estimator.fit_transform(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 2


@each_estimator
def test_min_features_rescues_an_empty_selection(data, make):
    X, y = np.tile(data[0][:60], (2, 1)), np.r_[1:61, -1:-61:-1]  # each row with y and with −y
    options = {"fdr": 1e-6} if make is Screener else {}
    pipeline = make_pipeline(make(**options), LinearRegression()).fit(X, y)
    assert len(pipeline[0].result_.selected) == 0
    assert pipeline[-1].n_features_in_ == 1
    assert make(min_features=4, **options).fit_transform(X, y).shape == (120, 4)
    assert make(min_features=0, **options).fit_transform(X, y).shape == (120, 0)
    assert make(min_features=99, **options).fit_transform(X, y).shape == (120, 40)


def test_no_class_is_left_without_a_marker(rng):
    y = np.repeat(["big", "other", "rare"], [100, 100, 10])
    X = rng.normal(size=(210, 50))
    X[:, :12] += 2 * (y == "big")[:, None]
    X[:, 12:24] += 2 * (y == "other")[:, None]
    X[:, 30] += 2.5 * (y == "rare")
    assert not Screener(keep=6).fit(X, y).support_[30]
    support = Screener(keep=6, per_class=1).fit(X, y).support_
    assert support.sum() == 6
    assert support[:12].any() and support[12:24].any() and support[30]
    assert Screener(keep=1, per_class=2).fit(X, y).support_.sum() == 6


def test_integer_classes_need_no_option(rng):
    y = np.arange(500) % 10
    X = rng.normal(size=(500, 1000))
    X[:, :10] += 1.5 * (y[:, None] == np.arange(10))
    assert Screener(keep=10).fit(X, y).support_[:10].sum() >= 9


def test_min_features_takes_the_next_best(data):
    screener = Screener(fdr=1e-4, min_features=5).fit(*data)
    assert len(screener.result_.selected) == 2
    assert set(screener.get_support(indices=True)) == set(screener.result_.ranking[:5])


@each_estimator
@pytest.mark.parametrize("given", [["g30", "g3"], [30, 3]])
def test_given_columns_pass_through(data, frame, make, given):
    estimator = make(given=given).fit(frame, data[1])
    assert 17 in estimator.result_.selected
    assert not {3, 30} & set(estimator.result_.selected)
    assert {"g3", "g17", "g30"} <= set(estimator.get_feature_names_out())


@each_estimator
def test_given_values_are_refused(data, make):
    with pytest.raises(TypeError, match="add them to X"):
        make(given=data[0][:, 0]).fit(*data)


def test_a_failed_fit_leaves_it_unfitted(data):
    screener = Screener(keep=-1)
    with pytest.raises(ValueError, match="keep"):
        screener.fit(*data)
    with pytest.raises(NotFittedError):
        screener.transform(data[0])


def test_grid_search_over_a_pipeline(data):
    pipeline = make_pipeline(Screener(), LinearRegression())
    grid = {"screener__keep": [1, 2], "screener__method": ["omnibus", "pearson"]}
    search = GridSearchCV(pipeline, grid, scoring=concordance_scorer, cv=3).fit(*data)
    assert search.best_params_["screener__keep"] == 2
    assert search.best_score_ > 0.9
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    np.testing.assert_array_equal(restored.predict(data[0]), search.predict(data[0]))


@each_estimator
@pytest.mark.parametrize("model", [CoxPHSurvivalAnalysis(alpha=1), IPCRidge()])
def test_the_scorer_agrees_with_scikit_survival(data, censored, make, model):
    pipeline = make_pipeline(make(), clone(model))
    ours = cross_val_score(pipeline, data[0], censored, scoring=concordance_scorer, cv=2)
    np.testing.assert_allclose(ours, cross_val_score(pipeline, data[0], censored, cv=2))
    assert ours.min() > 0.6
    search = GridSearchCV(pipeline, {}, cv=2).fit(data[0], censored)
    expected = search.score(data[0], censored)
    assert concordance_scorer(search, data[0], censored) == pytest.approx(expected)


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
def test_the_scorer_is_the_auc_for_two_classes(data, model):
    X = data[0][:, :5]
    y = pd.Series(pd.Categorical(np.where(data[1] > 0, "a", "b"), categories=["b", "a"]))
    expected = roc_auc_score(y == "b", model.fit(X, y).predict_proba(X)[:, 1])
    assert concordance_scorer(model, X, y) == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS)
def test_select_k_best_keeps_what_screen_keeps(rng, method):
    # Tied columns have narrower nulls than continuous ones, and a constant has none.
    X = np.hstack([rng.integers(0, 3, (150, 30)), rng.normal(size=(150, 30)), np.ones((150, 1))])
    y = X[:, :8].sum(axis=1) + rng.normal(size=150)
    result, function = ps.screen(X, y, method, keep=12), score_function(method)
    best = SelectKBest(pickle.loads(pickle.dumps(function)), k=12).fit(X, y)
    assert set(best.get_support(indices=True)) == set(result.selected)
    assert SelectPercentile(function, percentile=99).fit(X, y).get_support()[:-1].all()
    found = SelectFdr(function, alpha=0.3).fit(X, y).get_support()
    np.testing.assert_array_equal(found, result.qvalues <= 0.3)


def test_score_functions_take_a_censored_y(data, censored):
    best = SelectKBest(score_function(), k=2).fit(data[0], censored)
    assert best.get_support(indices=True).tolist() == [3, 17]


@pytest.mark.parametrize("labels", [["no", "yes"], [9, 10, 2]])
def test_the_classifier_works_with_scikit_learns_scores(data, labels):
    X = data[0]
    y = np.array(labels)[X[:, : len(labels)].argmax(axis=1)]
    scoring = {"auc": "roc_auc_ovr", "log": "neg_log_loss", "own": concordance_scorer}
    scores = cross_validate(ConcordanceClassifier(), X, y, scoring=scoring, cv=2)
    assert scores["test_auc"].min() > 0.85
    assert scores["test_log"].min() > -0.7 * np.log(len(labels))
    np.testing.assert_allclose(scores["test_own"], scores["test_auc"])


def test_the_regressor_predicts_in_the_units_of_y(data):
    X, y = data
    assert cross_val_score(ConcordanceRegressor(), X, 50 + 9 * y, scoring="r2", cv=2).min() > 0.8
    two_values = np.where(y > 0, 70, 30)
    assert ConcordanceRegressor().fit(X, two_values).score(X, two_values) > 0.6
    assert len(ConcordanceRegressor(max_features=2).fit(X, y).result_.selected) == 2


def test_the_selector_scores_unordered_classes(data):
    X, y = data[0], np.array(["z", "a", "m"])[np.digitize(data[1], [-0.6, 0.6])]
    selector = ConcordanceSelector(min_features=3).fit(X, y)
    chances = selector.result_.predict(X, type="probability")
    chances = chances[:, np.argsort(selector.result_.classes)]
    assert selector.score(X, y) == pytest.approx(roc_auc_score(y, chances, multi_class="ovr"), 0.02)
    assert selector.transform(X).shape == (120, 3)


def test_groups_are_routed_to_each_fold(rng):
    donors = np.arange(240) // 20
    X = rng.normal(size=(12, 200))[donors] + rng.normal(size=(240, 200))
    y = donors % 2
    assert len(Screener(fdr=0.05).fit(X, y).result_.selected) > 50
    with config_context(enable_metadata_routing=True):
        screener = Screener(fdr=0.05).set_fit_request(groups=True)
        pipeline, params = make_pipeline(screener, GaussianNB()), {"groups": pd.Series(donors)}
        folds = cross_validate(
            pipeline, X, y, cv=GroupKFold(3), params=params, return_estimator=True
        )
    assert max(len(each[0].result_.selected) for each in folds["estimator"]) <= 1
