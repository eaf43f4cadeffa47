import numpy as np
import pytest

import pyscreen as ps
from pyscreen.datasets import selection_design


def test_each_fold_is_scored_by_a_fit_that_never_saw_it():
    X, y, *_ = selection_design(p=100)
    y[0] = np.nan
    result = ps.cross_validate(X, y, folds=4)
    assert np.isnan(result.scores[0])
    assert result.folds[0] == -1
    for fold in range(4):
        held_out = result.folds == fold
        index = ps.select(X[~held_out], y[~held_out]).predict(X[held_out])
        assert np.corrcoef(index, result.scores[held_out])[0, 1] == pytest.approx(1)
    assert result.concordance == pytest.approx(ps.concordance(result.scores, y))
    assert repr(type(result).from_json(result.to_json())) == repr(result)


def test_the_standard_error_is_the_jackknifes():
    X, y, *_ = selection_design("ordinal", p=20)
    result = ps.cross_validate(X, y)
    left_out = [ps.concordance(np.delete(result.scores, i), np.delete(y, i)) for i in range(200)]
    assert result.std_error == pytest.approx(np.std(left_out) * np.sqrt(199), rel=0.03)


def test_noise_gains_nothing_over_the_covariates(rng):
    X = rng.standard_normal((200, 300))
    result = ps.cross_validate(X, X[:, 0] + rng.standard_normal(200), given=[0])
    assert result.given_concordance > 0.7
    assert -0.05 < result.gain <= 0.005


def test_related_rows_stay_together_and_count_once():
    X, y, *_ = selection_design(n=150, p=10)
    groups = np.tile(np.arange(150), 4)
    X, y = np.column_stack([X[groups], groups]), y[groups]
    table = ps.Table(X, names=[*"abcdefghij", "family"])
    grouped, single = (
        ps.cross_validate(table, y, groups="family"),
        ps.cross_validate(X[:150], y[:150]),
    )
    assert (grouped.folds == grouped.folds[groups]).all()
    assert grouped.frequencies[-1] == 0
    assert grouped.std_error == pytest.approx(single.std_error, rel=0.2)


def test_a_rare_class_and_a_rare_covariate_survive_the_folds(rng):
    X, y = rng.standard_normal((60, 10)), np.arange(60) < 5
    result = ps.cross_validate(X, y, given=(np.arange(60) == 9)[:, None])
    assert sorted(result.folds[y]) == [0, 1, 2, 3, 4]
    assert np.isfinite(result.scores).all()


@pytest.mark.parametrize("groups", [None, np.arange(400) // 4])
def test_stability_separates_signal_from_noise(groups):
    X, y, *_ = selection_design(n=400, p=100)
    result = ps.stability(X, y, subsamples=20, groups=groups)
    assert sorted(result.selected_names) == ["x0", "x1", "x2", "x3", "x4"]
    assert result.frequencies[5:].max() <= 0.2
    assert result.frequencies.sum() == pytest.approx(result.sizes.mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"folds": 1}, "folds must"), ({"groups": np.arange(200) % 2}, "groups"), ({"k": 1}, "'k'")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ps.cross_validate(*selection_design(p=5)[:2], **options)


def test_the_error_allows_for_fits_that_are_noise():
    """Each row then counts twice, as it trains the other folds and tests its own."""
    results = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, y = rng.standard_normal((100, 4)), rng.standard_normal(100)
        results.append(ps.cross_validate(X, y, "isis", given=[0, 1, 2]))
    fixed = np.sqrt((2 * 100 + 5) / (18 * 100 * 99))  # the sd of half of Kendall's τ
    assert np.mean([result.std_error for result in results]) == pytest.approx(1.5 * fixed, rel=0.1)
    assert np.std([result.concordance for result in results]) > 1.15 * fixed


def test_the_folds_of_a_series_are_stretches_of_time(rng):
    X, y = (rng.standard_normal(shape).cumsum(axis=0) for shape in ((200, 30), 200))
    result = ps.cross_validate(X, y, serial=True)
    assert np.count_nonzero(np.diff(result.folds)) == 4
    assert abs(result.concordance - 0.5) <= 1.96 * result.std_error
