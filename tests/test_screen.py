"""`screen`: the awkward values, the rules for what to keep, and the result."""

import math
import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from scipy import stats

import pyscreen as ps
from pyscreen.screening.methods import METHODS

RANK_METHODS = ["omnibus", "xi", "cr-sis", "spearman"]
every_method = pytest.mark.parametrize("method", METHODS)
seedless_method = pytest.mark.parametrize("method", [m for m in METHODS if m != "cr-sis"])


@pytest.fixture
def data(rng):
    X = rng.normal(size=(150, 60))
    return X, X[:, 3] + X[:, 10] + 0.3 * rng.normal(size=150)


def assert_same(first, second, rtol=1e-9):
    np.testing.assert_allclose(first.scores, second.scores, rtol=rtol, atol=rtol / 100)
    np.testing.assert_allclose(first.log_pvalues, second.log_pvalues, rtol=1e3 * rtol, atol=1e-6)


@every_method
def test_rows_sorted_by_y_find_nothing(rng, method):
    y = np.sort(rng.normal(size=400))
    X = np.hstack(
        [np.ones((400, 1)), rng.binomial(2, 0.3, (400, 40)), rng.random((400, 40)) < 0.03]
    )
    result, shuffle = ps.screen(X, y, method, fdr=0.01), rng.permutation(400)
    assert len(result.selected) == 0
    if method != "cr-sis":
        assert_same(result, ps.screen(X[shuffle], y[shuffle], method))


@seedless_method
def test_flipped_duplicates_score_alike_and_stay_in_column_order(data, method):
    X, y = data
    for x in X[:, 3], X[:, 3].round(), X[:, 3].round(2):
        X[:, [20, 3, 41, 57]] = np.array([-x, x, x, -x]).T
        result = ps.screen(X, y, method)
        assert len(set(result.scores[[3, 20, 41, 57]])) == 1
        assert [j for j in result.ranking if j in (3, 20, 41, 57)] == [3, 20, 41, 57]


@seedless_method
def test_continuous_noise_does_not_crowd_out_genotypes(rng, method):
    genotypes = rng.binomial(2, 0.3, (2000, 8))
    y = 0.2 * genotypes.sum(axis=1) + rng.normal(size=2000)
    result = ps.screen(np.hstack([genotypes, rng.normal(size=(2000, 500))]), y, method, keep=10)
    assert len(set(result.selected) & set(range(8))) >= 7


@every_method
def test_constant_columns_come_last(data, method):
    X, y = data
    X[:, 0], X[:, 5] = 0.1, 0
    result = ps.screen(X, y, method, keep=1000)
    assert result.scores[[0, 5]].tolist() == [0, 0]
    assert result.pvalues[[0, 5]].tolist() == [1, 1]
    assert result.ranking[-2:].tolist() == [0, 5]
    assert len(result.selected) == 58
    assert "cut nothing" in repr(result)


@every_method
def test_a_copy_of_binary_y_ranks_first(data, method):
    X, y = data
    X[:, 30] = y > 0
    result = ps.screen(X, y > 0, method)
    assert result.scores[30] >= result.scores.max() - 1e-12 or result.ranking[0] == 30


@every_method
def test_units_do_not_matter(data, method):
    X, y = data
    shifted = (X + 1e6).astype(np.float32)
    assert_same(ps.screen(shifted, y, method), ps.screen(shifted.astype(float) - 1e6, y, method))
    for scale in 1e-300, 1e300:
        assert_same(ps.screen(X * scale, y, method), ps.screen(X, y, method))


@pytest.mark.parametrize("method", RANK_METHODS)
def test_the_exact_order_is_used(rng, method):
    codes, y = rng.integers(100, size=(150, 5)), rng.normal(size=150)
    zeros = np.where(codes == 50, rng.choice([-0.0, 0.0], codes.shape), codes - 50)
    infinite = np.select([codes == codes.min(0), codes == codes.max(0)], [-np.inf, np.inf], codes)
    for X in 1 + codes * 2.0**-52, 2**62 + codes, zeros, infinite:
        assert_same(ps.screen(X, y, method), ps.screen(codes, y, method))


@pytest.mark.parametrize("method", sorted(set(METHODS) - set(RANK_METHODS)))
def test_infinity_is_refused_where_moments_are_needed(data, method):
    X, y = data
    X[7, 12] = -np.inf
    with pytest.raises(ValueError, match="infinite value in column 'x12'"):
        ps.screen(X, y, method)


@every_method
def test_type_and_layout_do_not_matter(rng, method):
    X, y = rng.random((90, 20)) < 0.4, rng.normal(size=90)
    expected = ps.screen(X.astype(float), y, method)
    strided = np.repeat(X.astype(float), 2, axis=1)[:, ::2]
    for other in X, strided, *(X.astype(t, order="F") for t in ("i1", "u1", "i8", "f4", ">f8")):
        other.setflags(write=False)
        assert_same(ps.screen(other, y, method), expected)


@every_method
def test_underflow_loses_no_order(rng, method):
    y = rng.normal(size=20_000)
    result = ps.screen(y[:, None] + rng.normal(size=(20_000, 3)) * [0.3, 0.1, 0.2], y, method)
    assert result.pvalues.max() == 0
    assert result.ranking.tolist() == np.argsort(result.log_pvalues).tolist() == [1, 2, 0]


@every_method
def test_threads_give_the_same_bits(rng, method):
    X, y = rng.normal(size=(300, 3001)), rng.normal(size=300)
    X[:, ::3], X[:, 1::7] = X[:, ::3].round(), X[:, 1::7].round(3)
    one, three = (ps.screen(X, y, method, n_jobs=jobs) for jobs in (1, 3))
    for field in "scores", "log_pvalues", "ranking":
        np.testing.assert_array_equal(getattr(one, field), getattr(three, field))


@every_method
def test_ranking_follows_scores_and_the_default_count(data, method):
    result = ps.screen(*data, method)
    assert (np.diff(result.scores[result.ranking]) <= 0).all()
    assert result.selected.tolist() == result.ranking[: int(150 / math.log(150))].tolist()
    assert set(result.selected[:2]) == {3, 10}


@pytest.mark.parametrize("fdr_method", ["bh", "by"])
def test_qvalues_equal_scipys(data, fdr_method):
    result = ps.screen(*data, "pearson", fdr=0.5, fdr_method=fdr_method)
    expected = stats.false_discovery_control(result.pvalues, method=fdr_method)
    np.testing.assert_allclose(result.qvalues, expected)
    assert set(result.selected) == set(np.flatnonzero(expected <= 0.5))


def test_rules_intersect_and_are_not_capped_by_default(rng):
    y = rng.normal(size=60)
    X = np.hstack([y[:, None] + rng.normal(size=(60, 40)) / 2, rng.normal(size=(60, 40))])
    scores = ps.screen(X, y, "pearson").scores
    assert set(ps.screen(X, y, "pearson", threshold=0.6).selected) == set(range(40))
    assert len(ps.screen(X, y, "pearson", fdr=0.001, keep=7).selected) == 7
    both = ps.screen(X, y, "pearson", fdr=0.001, threshold=np.sort(scores)[-3], keep=20.0)
    assert len(both.selected) == 3


@every_method
def test_permutation_threshold_admits_noise_at_its_quantile(rng, method):
    X = np.hstack([rng.normal(size=(60, 15)), rng.binomial(2, 0.3, (60, 15))])
    options = {"permutations": 39, "null_quantile": 0.75}
    results = [ps.screen(X, rng.normal(size=60), method, seed=s, **options) for s in range(150)]
    assert 0.13 < np.mean([len(result.selected) > 0 for result in results]) < 0.38


def test_null_rank_lets_more_through(data):
    strict, loose = (ps.screen(*data, "xi", permutations=5, null_rank=q) for q in (1, 20))
    assert {3, 10} <= set(strict.selected) < set(loose.selected)


@pytest.mark.parametrize("memory", [None, 8 * 200 * 6])
def test_clumping_equals_a_plain_loop(rng, memory):
    X = rng.normal(size=(200, 600)) / 2 + np.repeat(rng.normal(size=(200, 150)), 4, axis=1)
    y, correlations, expected = X[:, 0] + X[:, 50], np.abs(np.corrcoef(X.T)), []
    for j in ps.screen(X, y, "xi").ranking:
        if all(correlations[j, leader] <= 0.79 for leader in expected):
            expected.append(j)
    result = ps.screen(X * 1e200, y, "xi", keep=250, max_correlation=0.79, memory=memory)
    assert result.selected.tolist() == expected[:250]


def test_genomic_control_undoes_shared_structure(rng):
    ancestry = rng.normal(size=500)
    X = rng.normal(size=(500, 4000)) + 0.2 * np.outer(ancestry, rng.normal(size=4000))
    y = ancestry + rng.normal(size=500)
    plain, controlled = (ps.screen(X, y, "pearson", genomic_control=on) for on in (False, True))
    expected = np.median(stats.chi2.isf(plain.pvalues, 1)) / stats.chi2.median(1)
    assert plain.inflation == pytest.approx(expected, rel=0.01)
    assert (plain.qvalues < 0.05).sum() > 1000
    assert (controlled.qvalues < 0.05).sum() == 0
    assert np.median(controlled.pvalues) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "option",
    [
        {"keep": 20.5},
        {"keep": -1},
        {"keep": "5"},
        {"seed": -1},
        {"seed": 1.5},
        {"fdr": 5},
        {"fdr": np.nan},
        {"method": "kendall"},
        {"bandit": "yes"},
        {"bandit_eta": 1},
        {"max_correlation": 2},
    ],
    ids=str,
)
def test_bad_options_are_named(data, option):
    with pytest.raises((ValueError, TypeError), match=next(iter(option))):
        ps.screen(*data, **option)


def test_a_method_that_cannot_condition_names_those_that_can(data):
    with pytest.raises(ValueError, match=r"cannot condition.*'omnibus'"):
        ps.screen(*data, "cr-sis", given=[0])


def test_one_column_and_a_column_y(data):
    X, y = data
    assert ps.screen(X[:, 3:4], y[:, None], keep=5, seed=1.0).selected.tolist() == [0]


def test_result_is_frozen_and_survives_saving(data):
    X, y = data
    X[:, 0] = 1
    result = ps.screen(X, y)
    with pytest.raises(FrozenInstanceError):
        result.method = "xi"
    with pytest.raises(ValueError, match="read-only"):
        result.scores[0] = 1
    for copy in pickle.loads(pickle.dumps(result)), ps.ScreenResult.from_json(result.to_json()):
        np.testing.assert_equal(copy.to_dict(), result.to_dict())
        assert repr(copy) == repr(result)
    with pytest.raises(ValueError, match="upgrade pyscreen"):
        ps.ScreenResult.from_dict({**result.to_dict(), "format_version": 99})


def test_names_stay_text(data):
    pandas = pytest.importorskip("pandas")
    X, y = data
    result = ps.screen(pandas.DataFrame(X).rename(columns={3: "<b>", 10: "\x1b[2J"}), y, keep=2)
    assert set(result.selected_names) == {"<b>", "\x1b[2J"}
    assert "&lt;b&gt;" in result._repr_html_() and "\x1b" not in repr(result)
    assert result.to_frame()["position"].tolist() == result.ranking.tolist()


def test_leukemia(real_data, rng):
    data, shuffle = real_data("leukemia"), rng.permutation(38)
    genes = [3320, 4847, 2020, 1745, 5039, 1834, 461, 4196, 3847, 2288, 1249, 6201]
    assert (ps.screen(data["X"], data["y"], "pearson", keep=12).selected + 1).tolist() == genes
    np.testing.assert_array_equal(
        ps.screen(data["X"], data["y"], "xi").scores,
        ps.screen(data["X"][shuffle], data["y"][shuffle], "xi").scores,
    )
