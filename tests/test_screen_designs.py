"""`screen` on the designs that studies really have."""

import itertools
import multiprocessing
import os
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import pyscreen as ps
from pyscreen.data.block import Block
from pyscreen.data.problem import as_problem
from pyscreen.measures.chatterjee import Xi
from pyscreen.measures.omnibus import Omnibus
from pyscreen.measures.ranked import score_together


def test_the_fdr_holds_among_the_leaders_of_clumps(rng):
    block = np.r_[np.repeat(np.arange(5), 40), np.repeat(np.arange(5, 505), 4)]
    false, true = [], []
    for _ in range(25):
        shared = rng.normal(size=(300, 505))
        X = shared[:, block] + 0.2 * rng.normal(size=(300, len(block)))
        y = shared[:, :5].sum(axis=1) + rng.normal(size=300)
        kept = block[ps.screen(X, y, "spearman", fdr=0.05, max_correlation=0.8).selected]
        false.append(np.mean(kept >= 5))
        true.append(np.sum(kept < 5))
    assert np.mean(false) < 0.06
    assert np.mean(true) > 4.8


@pytest.mark.filterwarnings("error")
def test_sparse_columns_are_clumped_as_they_are(rng):
    X = sparse.random_array((100_000, 150), density=2e-4, format="csc", random_state=rng)
    X = sparse.hstack([X, -3 * X], format="csc")
    X.data[0] = np.nan
    y = rng.normal(size=100_000)
    tracemalloc.start()
    kept = ps.screen(X, y, "pearson", keep=300, max_correlation=0.8, n_jobs=1).selected
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sorted(kept % 150) == list(range(150))
    assert peak < 40e6


@pytest.mark.filterwarnings("error")
def test_sparse_and_dense_columns_form_the_same_clumps(rng):
    X = np.repeat(rng.normal(size=(80, 100)), 3, axis=1) + rng.normal(size=(80, 300)) / 2
    X[:, :200] *= np.repeat(rng.random((80, 50)) < 0.3, 4, axis=1)
    X[:, 250:] += 1e7
    X[rng.random(X.shape) < 0.02] = np.nan
    X[3, 5], y = np.inf, rng.normal(size=80)
    dense, packed = (
        ps.screen(form(X), y, keep=300, max_correlation=0.6).selected
        for form in (np.asarray, sparse.csc_array)
    )
    assert dense.tolist() == packed.tolist()
    assert len(dense) < 200


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("other", ["factor", "number"])
def test_a_factor_is_clumped_by_its_classes_not_its_codes(rng, other):
    codes = rng.integers(0, 6, 400)
    rival = rng.permutation(6)[np.where(rng.random(400) < 0.8, codes, rng.integers(0, 6, 400))]
    if other == "factor":
        expected = stats.contingency.association(stats.contingency.crosstab(codes, rival).count)
    else:
        expected = pd.Series(rival).groupby(codes).transform("mean").std(ddof=0) / rival.std()
    X = pd.DataFrame({"a": pd.Categorical(codes), "b": rival})
    X = X.astype({"b": "category"}) if other == "factor" else X
    for limit, count in (expected - 1e-6, 1), (expected + 1e-6, 2):
        assert len(ps.screen(X, rng.normal(size=400), max_correlation=limit).selected) == count


@pytest.mark.filterwarnings("error")
def test_ames_is_clumped_without_a_warning(shared):
    result = ps.screen(ps.read(shared / "data" / "ames.csv.gz"), "Sale_Price", max_correlation=0.8)
    assert len({"Garage_Cars", "Garage_Area"} & set(result.selected_names)) == 1


def test_genomic_control_holds_the_level_of_the_omnibus(rng):
    ancestry, pvalues = rng.permutation(400) % 2 * 2 - 1, []
    X = rng.normal(size=(400, 10_000)) + 0.08 * np.outer(ancestry, rng.normal(size=10_000))
    for _ in range(10):
        y = ancestry / 2 + rng.normal(size=400)
        result = ps.screen(X, y, genomic_control=True)
        pvalues.append(result.pvalues)
    assert result.inflation == pytest.approx(ps.screen(X, y, "spearman").inflation, rel=1e-5)
    assert result.inflation > 1.3
    assert 0.5 < np.mean(np.array(pvalues) <= 1e-3) / 1e-3 < 1.5


@pytest.mark.parametrize("conditional", [False, True])
def test_genomic_control_of_a_shared_scale_spares_the_monotone_term(rng, conditional):
    scale = np.exp(0.4 * rng.normal(size=400))
    X, y = rng.normal(size=(400, 20_000)) * scale[:, None], rng.normal(size=400) * scale
    given = rng.normal(size=400) if conditional else None
    pvalues = ps.screen(X, y, given=given, genomic_control=True).pvalues
    assert 0.5 < np.mean(pvalues <= 0.01) / 0.01 < 1.5


def test_xi_has_a_test_that_holds_with_few_cases(rng):
    X, y = rng.normal(size=(200, 30_000)), np.arange(200) < 4
    test = ps.xi(X, y, test="permutation")
    assert np.mean(test.pvalue <= 1e-3) < 1.5e-3
    np.testing.assert_array_equal(test.pvalue, ps.screen(X, y, "xi").pvalues)
    assert test.sd[0] == pytest.approx(test.statistic.std(), rel=0.05)


@pytest.mark.kernel
@pytest.mark.parametrize("n", [8, 14, 15, 23, 30])
def test_one_non_zero_has_a_p_value_that_rounding_does_not_decide(n):
    """ξ is then a function of that row's rank alone, and the continuity correction is whole."""
    test = ps.xi(np.eye(n), np.arange(n), test="permutation")
    mean = (n * n - 1) / 3
    z = (test.statistic - 0.5 / mean) / test.sd
    skewness = stats.skew(test.statistic) + 0.7 / 2
    np.testing.assert_allclose(test.pvalue, stats.pearson3.sf(z, skewness), atol=0.01)


def test_whole_numbers_may_be_codes_of_classes(rng):
    y, found, patterns = np.arange(500) % 10, [], []
    for _ in range(10):
        X = rng.normal(size=(500, 1000))
        X[:, :10] += y[:, None] == np.arange(10)
        result = ps.screen(X, y, keep=10)
        found.append(np.sum(result.selected < 10))
        patterns += result.patterns[2:8].tolist()
    assert np.mean(found) >= 9
    assert patterns.count("classes") > 0.7 * len(patterns)
    assert np.sum(ps.screen(X, y, keep=10, response="ordered").selected < 10) < 7


def test_a_trend_in_whole_numbers_is_still_monotone(rng):
    y = rng.integers(0, 8, 2000)
    X = np.column_stack([y, -(y**4), y > 5]) + rng.normal(size=(2000, 3)) * [0.5, 1, 0.01]
    assert ps.screen(X, y).patterns.tolist() == ["increasing", "decreasing", "increasing"]


@pytest.fixture
def detection_limit(rng):
    y, X = np.arange(40) % 2, rng.normal(size=(40, 2000))
    X[:, :100] -= 4 * y[:, None]
    return np.where(X < -2, np.nan, X), y


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_cells_below_a_detection_limit_are_evidence(detection_limit, form):
    X, y = detection_limit
    result = ps.screen(form(X), y, fdr=0.05)
    assert np.sum(result.selected < 100) >= 95
    assert np.mean(result.selected >= 100) < 0.1
    assert set(result.patterns[:100]) == {"missing"}
    assert np.sum(ps.screen(X, y, permutations=20, null_quantile=0.9).selected < 100) >= 95


def test_missingness_can_be_ignored_and_is_for_genotypes(detection_limit):
    X, y = detection_limit
    ignored = ps.screen(X, y, missingness="ignore")
    assert np.sum(ignored.qvalues[:100] < 0.05) < 20
    genotypes = ps.Table(X, descriptions={"allele": ["A"] * 2000})
    np.testing.assert_array_equal(ps.screen(genotypes, y).pvalues, ignored.pvalues)
    assert ps.screen(genotypes, y, missingness="test").qvalues[:100].max() < 0.05
    with pytest.raises(ValueError, match="missingness"):
        ps.screen(X, y, "spearman", missingness="test")


def test_gaps_that_ignore_y_keep_the_level(rng):
    X, y = rng.normal(size=(120, 20_000)), rng.integers(0, 6, 120)
    X[rng.random(X.shape) < rng.uniform(0, 0.6, 20_000)] = np.nan
    assert 0.005 < np.mean(ps.screen(X, y).pvalues <= 0.01) < 0.012


@pytest.mark.parametrize("method", ["omnibus", "spearman", "xi"])
def test_three_against_three_is_ranked_by_the_size_of_the_effect(rng, method):
    y, X = np.arange(6) % 2, rng.normal(size=(6, 10_000))
    true = rng.permutation(10_000)[:200]
    X[:, true] += 5 * y[:, None] * rng.choice([-1, 1], 200)
    result = ps.screen(X * np.exp(0.3 * rng.normal(size=10_000)), y, method)
    assert np.isin(result.ranking[:100], true).mean() >= 0.9
    assert (np.diff(result.strengths[result.ranking]) <= 0).all()
    assert 'method="moderated"' in repr(result)


@pytest.mark.parametrize("share", [0.03, 0.2, 0.5])
def test_a_strong_marker_is_monotone(rng, share):
    y = np.arange(1000) < 1000 * share
    counts = rng.poisson(np.where(y[:, None], rng.uniform(1, 9, 20), 0.1), (1000, 20))
    X = np.hstack([counts, rng.normal(size=(1000, 20)) + rng.uniform(1.5, 9, 20) * y[:, None]])
    assert set(ps.screen(X, y).patterns) == {"increasing"}
    assert set(ps.screen(sparse.csc_array(-X), y).patterns) == {"decreasing"}


def test_the_best_markers_in_kang_are_monotone(real_data):
    data = real_data("kang")
    for cell_type in np.unique(data["cell_type"]):
        rows = data["cell_type"] == cell_type
        for X, y in (data["X"][rows], data["condition"][rows]), (data["X"], rows):
            result = ps.screen(X, y)
            assert set(result.patterns[result.ranking[:10]]) <= {"increasing", "decreasing"}


def test_the_report_calls_a_count_a_ranking(rng):
    X, y = rng.normal(size=(100, 500)), rng.normal(size=100)
    assert "not a finding" in repr(ps.screen(X, y))
    assert "not a finding" not in repr(ps.screen(X, X[:, 0], fdr=0.05))


def test_the_report_names_and_counts_the_classes(rng):
    y = ["control"] * 5 + ["Control"] + ["treated"] * 6
    result = ps.screen(rng.normal(size=(12, 5)), y)
    assert "3 classes: 'treated' (6), 'control' (5), 'Control' (1)" in repr(result)
    many = [f"type {k % 40}" for k in range(200)] + ["typo"]
    assert ps.screen(rng.normal(size=(201, 5)), many).response.endswith("'typo' (1)")


def test_the_table_has_the_descriptions(rng):
    described = {"symbol": list("abc"), "score": [1.5, 2.5, 3.5]}
    X = rng.normal(size=(50, 3))
    result = ps.screen(ps.Table(X, descriptions=described), X[:, 2])
    for each in result, ps.ScreenResult.from_json(result.to_json()):
        assert each.to_frame().loc[0, ["symbol", "score_"]].tolist() == ["c", 3.5]


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_a_block_is_ordered_once_for_many_responses(rng, form):
    X = rng.normal(size=(90, 40)) * (rng.random((90, 40)) < np.linspace(0.05, 1.5, 40))
    X[:, ::3], X[::9, ::4] = X[:, ::3].round(1), np.nan
    responses = [as_problem(X, y).response for y in (rng.normal(size=90), rng.poisson(2, 90))]
    measures = [kind(y, None, 0) for kind, y in itertools.product((Omnibus, Xi), responses)]
    block = Block(form(X), np.arange(40))
    for measure, found in zip(measures, score_together(measures, block), strict=True):
        np.testing.assert_allclose(found["log_p"], measure.score(block)["log_p"], rtol=1e-9)


def _screen_a_little():
    X = np.random.default_rng(0).normal(size=(50, 10))
    for method in "omnibus", "pearson", "concordance":
        ps.screen(X, X[:, 0], method, n_jobs=1)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_while_another_thread_screens(monkeypatch):
    from pyscreen.data import response

    _screen_a_little()
    inside, forked, rank = threading.Event(), threading.Event(), response.rank_response

    def held(*args):
        if threading.current_thread() is other:
            inside.set()
            forked.wait(30)
        return rank(*args)

    monkeypatch.setattr(response, "rank_response", held)
    other = threading.Thread(target=_screen_a_little)
    other.start()
    assert inside.wait(30)
    child = multiprocessing.get_context("fork").Process(target=_screen_a_little, daemon=True)
    child.start()
    forked.set()
    other.join()
    child.join(30)
    code = child.exitcode
    child.kill()
    assert code == 0
