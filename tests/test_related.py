"""Screens of rows in groups, in time order, or related by descent."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, sparse, stats

import pyscreen as ps
from benchmarks.related_designs import DESIGNS
from pyscreen.data.design import Design
from pyscreen.data.execution import Execution
from pyscreen.data.problem import as_problem
from pyscreen.measures.relatives import with_kinships
from pyscreen.screening.methods import measure_for

ONE_OF_EACH = ["4 against 4 donors", "panel of 50", "series of 300, AR 0.9", "kinship, sibships"]


def level(results):
    return np.mean([result.pvalues < 0.01 for result in results])


@pytest.mark.parametrize(
    "name",
    [
        *ONE_OF_EACH[:3],
        "3 against 9, unequal",
        "6 in both, unequal",
        "12 donors, given age and depth",
        "panel of 20, classes",
        "series, random walk",
        "series, 8 walks of 40",
        "kinship, three populations, binary",
    ],
)
def test_level_holds_where_a_plain_screen_fails(rng, name):
    studies = [DESIGNS[name](rng, 600) for _ in range(4)]
    assert 0.001 < level(ps.screen(s.X, s.y, **s.options) for s in studies) < 0.019
    assert level(ps.screen(s.X, s.y) for s in studies) > 0.03


@pytest.mark.kernel
@pytest.mark.parametrize("name", ONE_OF_EACH)
@pytest.mark.parametrize("method", ["omnibus", "pearson"])
def test_form_of_the_data_changes_nothing(rng, name, method):
    X, y, options, *_ = DESIGNS[name](rng, 60)
    X[:, :20] *= rng.random((len(X), 20)) < 0.2
    X[:, 20:30][rng.random((len(X), 10)) < 0.05] = np.nan
    X[:, 30], X[:, 31] = 1, np.nan
    expected = ps.screen(X, y, method, n_jobs=1, **options)
    assert set(expected.ranking[-2:]) == {30, 31}
    for same in (sparse.csc_array(X), np.asfortranarray(-X)):
        result = ps.screen(same, y, method, **options)
        assert_allclose(result.log_pvalues, expected.log_pvalues, rtol=1e-3, atol=1e-4)
    narrow = ps.screen(X, y, method, n_jobs=2, memory="64kB", **options)
    assert_array_equal(narrow.log_pvalues, expected.log_pvalues)
    problem = with_kinships(as_problem(X, y, **options), Execution())
    assert pickle.loads(pickle.dumps(measure_for(method, problem, 0))).name == method


@pytest.mark.kernel
def test_two_donor_groups_give_the_pseudobulk_t_test(rng):
    donor = np.repeat(np.arange(9), 20)
    x = 3 * rng.normal(size=9)[donor] + rng.normal(size=180) + 4 * (donor < 4)
    means = x.reshape(9, 20).mean(axis=1)
    expected = stats.ttest_ind(means[:4], means[4:])
    result = ps.screen(x, donor < 4, "moderated", groups=donor)
    assert_allclose(result.scores, abs(expected.statistic))
    assert_allclose(result.pvalues, expected.pvalue, rtol=0.05)
    assert_allclose(result.slopes, means[:4].mean() - means[4:].mean())
    assert_allclose(result.slopes / result.slope_errors, expected.statistic)


@pytest.mark.kernel
def test_both_conditions_in_each_donor_give_the_paired_t_test(rng):
    donor, y = np.repeat(np.arange(7), 30), np.arange(210) % 2
    x = rng.normal(size=(7, 2))[donor, y] + rng.normal(size=210) + y
    means = x.reshape(7, 15, 2).mean(axis=1)
    result = ps.screen(x, y, "moderated", groups=donor)
    assert_allclose(result.scores, abs(stats.ttest_rel(*means.T).statistic))


@pytest.mark.kernel
def test_kinship_gives_generalised_least_squares_at_the_reml_share(rng):
    X, y, options, *_ = DESIGNS["kinship, sibships"](rng, 30)
    kinship, n = options["kinship"] / options["kinship"].diagonal().mean(), len(y)
    values, vectors = np.linalg.eigh(kinship)
    turned = vectors.T @ np.column_stack([np.ones(n), y, X])

    def whitened(share):
        both = turned / np.sqrt(share * values + 1 - share)[:, None]
        one = both[:, :1]
        return one, both[:, 1:] - one @ (one.T @ both[:, 1:]) / (one.T @ one)

    def deviance(share):
        one, left = whitened(share)
        log_det = np.log(share * values + 1 - share).sum() + np.log((one**2).sum())
        return log_det + (n - 1) * np.log((left[:, 0] ** 2).sum())

    _, left = whitened(min(np.linspace(0, 0.9, 91), key=deviance))
    slopes = left[:, 0] @ left[:, 1:] / (left[:, 1:] ** 2).sum(axis=0)
    result = ps.screen(X, y, "pearson", **options)
    assert_allclose((result.slopes - slopes) / result.slope_errors, 0, atol=0.05)


@pytest.mark.parametrize("design", ["groups", "serial", "kinship"])
def test_curves_and_spread_are_still_found(rng, design):
    family, X = np.arange(600) // 6, rng.normal(size=(600, 100))
    shared = rng.normal(size=100)[family]
    if design == "serial":
        shared = signal.lfilter([0.6], [1, -0.8], rng.normal(size=600))
    y = shared + X[:, 0] + X[:, 1] ** 2 + np.exp(0.7 * X[:, 2]) * rng.normal(size=600)
    option = {"groups": family, "serial": True, "kinship": family == family[:, None]}[design]
    result = ps.screen(X, y, fdr=0.01, **{design: option})
    assert list(result.patterns[:3]) == ["increasing", "curved", "spread"]
    assert set(result.selected) >= {0, 1, 2}
    shuffled = ps.screen(X, y, permutations=8, null_quantile=0.9, **{design: option})
    assert {0, 1} <= set(shuffled.selected)
    assert len(shuffled.selected) < 6


def test_each_chromosome_is_left_out_of_its_own_kinship(rng, tmp_path):
    from bed_reader import to_bed

    X, y, *_ = DESIGNS["kinship, sibships"](rng, 300)
    y += X[:, 5]
    chromosomes = np.repeat(["1", "2", "3"], 100)
    to_bed(tmp_path / "g.bed", X, {"chromosome": chromosomes, "bp_position": np.arange(300) + 1})
    result = ps.screen(ps.read(tmp_path / "g.bed"), y, "pearson", kinship=True)
    others = stats.zscore(X[:, 100:][:, X[:, 100:].std(axis=0) > 0])
    problem = with_kinships(as_problem(ps.read(tmp_path / "g.bed"), y, kinship=True), Execution())
    kinship = problem.design.kinship.without(1, np.arange(len(y)))
    assert_allclose(kinship, others @ others.T / others.shape[1], atol=1e-5)
    whole = ps.screen(X, y, "pearson", kinship=True)
    assert result.log_pvalues[5] < whole.log_pvalues[5] - 2
    assert_allclose(result.table()["frequency"], X.mean(axis=0)[result.ranking] / 2)


def test_labelled_kinship_is_matched_to_the_rows(rng):
    X, y, options, *_ = DESIGNS["kinship, sibships"](rng, 20)
    y[:7], names = np.nan, [f"mouse{k}" for k in range(len(y))]
    order = rng.permutation(names)
    kinship = pd.DataFrame(options["kinship"], names, names).loc[order, order]
    result = ps.screen(pd.DataFrame(X, names), y, kinship=kinship)
    assert_allclose(result.log_pvalues, ps.screen(X, y, **options).log_pvalues)


def test_mice_lose_their_inflation_and_keep_their_locus(real_data):
    mice = real_data("mice")
    result = ps.screen(mice["X"], mice["y_hdl"], "pearson", given=mice["sex"], kinship=True)
    assert 0.85 < result.inflation < 1.15
    assert mice["feature_names"][result.ranking[0]] == "rs13476237_A"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "xi", "groups": np.arange(20) // 2}, "'xi' cannot allow for groups"),
        ({"method": "dcor", "serial": True}, "'dcor' cannot allow for serial"),
        ({"method": "moderated", "kinship": True}, "cannot allow for kinship"),
        ({"bandit": True, "serial": True}, "draws single rows"),
        ({"kinship": True, "serial": True}, "cannot be combined"),
        ({"groups": np.zeros(20)}, "all the rows in one group"),
        ({"kinship": np.eye(19)}, "has the shape"),
        ({"kinship": 1 - np.eye(20)}, "not a distance"),
        ({"kinship": np.tri(20)}, "not symmetric"),
        ({"kinship": 2 * np.eye(20) - 1}, "positive semi-definite"),
        ({"window": 5}, "pass both"),
    ],
)
def test_what_cannot_be_honoured_is_refused(rng, options, message):
    with pytest.raises(ValueError, match=message):
        ps.screen(rng.normal(size=(20, 5)), rng.normal(size=20), **options)


def test_too_many_relatives_are_refused_before_any_work():
    with pytest.raises(ValueError, match="at most 15,000 rows"):
        ps.screen(sparse.csc_array((10**6, 10**4)), np.arange(10**6), kinship=True)


@pytest.mark.parametrize("serial", [False, True])
def test_resamples_keep_groups_and_stretches_of_time_together(rng, serial):
    groups = None if serial else rng.permutation(100) // 10
    design, response = (
        Design(100, groups, serial),
        as_problem(np.arange(100), np.arange(100)).response,
    )
    units = np.arange(100) // 10 if serial else groups
    permutation = design.permutations(1, rng)[0]
    assert sorted(permutation) == list(range(100))
    taken = np.isin(np.arange(100), design.subsample(response, 0.5, rng))
    for drawn in (units[permutation], design.folds(response, 5, rng), taken):
        assert len(set(zip(units, drawn, strict=True))) == 10
        assert len(set(drawn)) > 1


def test_a_trait_of_whole_donors_that_matches_y_by_chance_is_no_finding():
    donor = np.repeat(np.arange(6), 50)
    assert ps.screen(donor < 3, donor < 3, groups=donor).pvalues[0] > 0.03
