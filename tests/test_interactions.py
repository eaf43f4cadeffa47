"""`interactions`: what it finds, what it must not, and that every kind of input agrees."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse, special, stats

import pyscreen as ps
from benchmarks import interaction_designs as designs
from pyscreen.data.problem import as_problem
from pyscreen.stats.projection import Projection
from pyscreen.stats.scales import scales_for


def pairs_of(found):
    return set(map(tuple, found.pairs.tolist()))


def everything(X, y, **options):
    return ps.interactions(X, y, fdr=None, keep=10**6, **options)


@pytest.mark.parametrize(
    ("response", "scale"),
    [
        (designs.continuous, "values"),
        (designs.heavy, "values"),
        (designs.exponentiated, "log values"),
        (designs.counts, "log mean"),
        (designs.binary, "log odds"),
        (designs.ordinal, "ordinal"),
        (designs.classes, "log odds"),
        (designs.censored, "log hazard"),
    ],
)
def test_a_product_is_found_for_every_kind_of_y(response, scale):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 40))
    y = response(rng, designs.lines(X) - 1.3 * X[:, 11] * X[:, 20], X)
    found = ps.interactions(X, y, fdr=0.001)
    assert pairs_of(found) == {(11, 20)} and found.scale == scale
    assert found.effects[0] < 0 and found.classes == (("a",) if found.classes[0] else ("",))


@pytest.mark.parametrize("name", designs.DESIGNS)
def test_main_effects_alone_make_no_interaction(name):
    X, y, options = designs.DESIGNS[name](np.random.default_rng(1), 500, 30)
    found = everything(X, y, **options)
    assert found.qvalues[0] > 0.002
    assert np.sum(found.pvalues < 0.05) < 0.125 * found.n_pairs  # the tests are correlated


def test_a_curve_does_not_pass_for_the_product_of_its_neighbours():
    rng = np.random.default_rng(2)
    X = designs.chained(rng, 1500, 8)
    y = X[:, 3] ** 2 + rng.normal(size=1500)
    assert stats.pearsonr(X[:, 2] * X[:, 4], y).pvalue < 1e-50
    found = ps.interactions(X, y, fdr=0.01)
    assert not found.n_kept and found.main_effects[0] == 3


def test_sums_of_features_do_not_hide_their_product():
    rng = np.random.default_rng(13)
    Z = rng.normal(size=(1000, 2))
    X = np.hstack([Z @ rng.normal(size=(2, 6)), rng.normal(size=(1000, 20))])
    found = ps.interactions(X, X[:, 0] * X[:, 1] + rng.normal(size=1000) / 4, fdr=0.001)
    assert found.n_kept and found.pairs.max() < 6


def test_p_values_follow_least_squares_and_q_values_count_all_pairs():
    rng = np.random.default_rng(3)
    X = rng.binomial(1, 0.4, (3000, 9)).astype(float)
    y = X[:, 0] + 0.4 * X[:, 0] * X[:, 1] + rng.uniform(-1, 1, 3000) + rng.normal(size=3000) / 2
    found, expected = everything(X, y), []
    for j, k in found.pairs:
        design = np.column_stack([np.ones(3000), X[:, [0, 1, j, k]]])
        both = np.column_stack([X[:, j] * X[:, k], y])
        expected.append(np.corrcoef((both - design @ np.linalg.pinv(design) @ both).T)[0, 1])
    np.testing.assert_allclose(found.effects, expected, atol=0.012)
    z = stats.norm.isf(found.pvalues / 2)
    np.testing.assert_allclose(z, np.abs(found.effects) * 3000**0.5, rtol=0.07)
    np.testing.assert_allclose(found.qvalues, stats.false_discovery_control(found.pvalues))


@pytest.mark.parametrize("response", [designs.continuous, designs.binary, designs.censored])
def test_the_scan_loses_no_pair_that_testing_them_all_would_find(response):
    rng = np.random.default_rng(4)
    X = designs.genotypes(rng, 600, 90)
    Z = stats.zscore(X)
    y = response(rng, Z[:, 0] + 0.7 * (Z[:, 0] * Z[:, 40] - Z[:, 20] * Z[:, 70]), Z)
    whole, found = everything(X, y), ps.interactions(X, y, fdr=0.1)
    assert found.n_kept > 2
    np.testing.assert_array_equal(found.pairs, whole.pairs[whole.qvalues <= 0.1])
    np.testing.assert_array_equal(ps.interactions(X, y, keep=2).pairs, whole.pairs[:2])


def test_given_takes_out_a_curved_confounder():
    rng = np.random.default_rng(5)
    X, y, options = designs.confounded(rng, 600, 6, 0.8)
    assert pairs_of(ps.interactions(X, y, fdr=0.001)) != {(0, 5)}
    assert pairs_of(ps.interactions(X, y, fdr=0.001, **options)) == {(0, 5)}


@pytest.mark.parametrize("kind", ["groups", "serial"])
def test_related_rows(kind):
    rng = np.random.default_rng(6)
    if kind == "groups":
        options = {"groups": np.arange(600) // 10}
        cells = rng.normal(size=(60, 41)).repeat(10, axis=0) + 0.5 * rng.normal(size=(600, 41))
    else:
        options, cells = {"serial": True}, designs.chained(rng, 41, 600, 0.95).T
    X, noise = cells[:, 1:], cells[:, 0]
    assert ps.interactions(X, noise).n_kept > 20
    assert "may be false" in repr(ps.interactions(np.tile(X, 2), noise))
    assert ps.interactions(X, noise, fdr=0.01, **options).n_kept == 0
    found = ps.interactions(X, noise + X[:, 2] * X[:, 9], fdr=0.01, **options)
    assert found.pairs[0].tolist() == [2, 9] and "Rows: in " in repr(found)


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(7)
    X = designs.genotypes(rng, 400, 60).astype(float)
    X[:, 30:] *= rng.exponential(size=(400, 30))
    y = X[:, 1] + 2 * (X[:, 5] > 0) * (X[:, 50] > 0) + rng.normal(size=400)
    X[rng.random(X.shape) < 0.03] = np.nan
    return X, y, ps.interactions(X, y, fdr=None, keep=8, n_jobs=1)


@pytest.mark.parametrize("kind", ["threads", "parts", "sparse", "disk", "dask", "frame"])
def test_every_kind_of_x_agrees(study, kind, tmp_path):
    X, y, expected = study
    if kind == "disk":
        np.save(tmp_path / "X.npy", X)
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
    elif kind == "dask":
        X = pytest.importorskip("dask.array").from_array(X, chunks=(150, 25))
    else:
        X = {"sparse": sparse.csr_array, "frame": pd.DataFrame}.get(kind, np.asarray)(X)
    memory = 20_000 if kind == "parts" else None
    found = ps.interactions(X, y, fdr=None, keep=8, n_jobs=3, memory=memory)
    assert found.pairs[0].tolist() == [5, 50]
    np.testing.assert_array_equal(found.pairs, expected.pairs)
    tolerance = 0 if kind == "threads" else 1e-8
    np.testing.assert_allclose(found.log_pvalues, expected.log_pvalues, rtol=tolerance)


def test_units_signs_and_order_change_nothing(study):
    X, y, expected = study
    rows = np.random.default_rng(8).permutation(len(y))
    found = ps.interactions(-1e200 * X[rows, ::-1], 1e-200 * y[rows], fdr=None, keep=8)
    np.testing.assert_array_equal(59 - found.pairs[:, ::-1], expected.pairs)
    np.testing.assert_allclose(found.effects, expected.effects, rtol=1e-4)


def test_memory_is_bounded():
    rng = np.random.default_rng(9)
    X = sparse.random_array((4000, 2500), density=0.02, format="csc", rng=rng)
    y = rng.normal(size=4000)
    ps.interactions(X[:, :9], y)
    tracemalloc.start()
    ps.interactions(X, y, memory="4MB", n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6  # the scores of all the columns would take 10 MB, and X as doubles 80


def test_factors_are_named_in_plain_words_and_saved():
    rng = np.random.default_rng(10)
    X = pd.DataFrame({"dose": rng.random(500), "site": rng.choice(list("pqrst"), 500)})
    X = X.assign(sex=rng.choice(["F", "M"], 500), age=rng.random(500), one=1, none=np.nan)
    X["y"] = 4 * X.dose * (X.site == "r") - 3 * X.age * (X.sex == "M") + rng.normal(size=500) / 2
    found = ps.interactions(X, "y", fdr=0.001)
    assert set(found.table()["pattern"]) == {
        "dose: higher slope where site is r",
        "age: lower slope where sex is M",
    }
    assert (found.n_pairs, found.n_constant) == (6, 2)
    for copy in pickle.loads(pickle.dumps(found)), ps.InteractionResult.from_json(found.to_json()):
        assert repr(copy) == repr(found) and copy.to_frame().equals(found.to_frame())
    with pytest.raises(ValueError, match="listed holds a position"):
        ps.InteractionResult.from_dict(found.to_dict() | {"listed": found.listed + 9})


def test_awkward_data():
    rng = np.random.default_rng(11)
    X = rng.normal(size=(200, 6))
    assert not ps.interactions(X, X[:, 0] + 2 * X[:, 1]).n_kept  # explained wholly
    assert not ps.interactions(X, X[:, 0] > 0).n_kept  # separated
    assert not ps.interactions(X[:, [0, 0, 0]], X[:, 0] ** 2 + X[:, 1]).n_kept  # copies
    assert not ps.interactions(X[:4], X[:4, 0]).n_kept
    y = X[:, 0] + X[:, 2] * X[:, 3]
    X[X[:, 0].argmax(), 0], y[y.argmin()] = np.inf, -np.inf
    assert ps.interactions(X, y).pair_names[0] == ("x2", "x3")
    with pytest.raises(ValueError, match="two features that vary, but X has 1"):
        ps.interactions(np.column_stack([X[:, 1], np.ones(200)]), y)
    with pytest.raises(ValueError, match="how many pairs"):
        ps.interactions(X, y, fdr=None)


@pytest.mark.parametrize("kind", ["binary", "ordinal", "classes", "counts"])
def test_fits_reach_the_maximum_likelihood(kind):
    rng = np.random.default_rng(12)
    Z = rng.normal(size=(400, 4))
    y = getattr(designs, kind)(rng, Z[:, 0] + Z[:, 1], Z)
    fit = scales_for(as_problem(Z, y).response)[0].fit(Projection.linear(Z).basis)
    codes = np.unique(y, return_inverse=True)[1]
    count = codes.max() + 1

    def loss(point):
        if kind == "classes":
            logs = special.log_softmax(Z @ point[:16].reshape(4, 4) + point[16:], axis=1)
            return -logs[np.arange(400), codes].sum()
        if kind == "counts":
            return -stats.poisson.logpmf(y, np.exp(Z @ point[:4] + point[4])).sum()
        cuts = np.r_[-np.inf, point[4] + np.r_[0, np.exp(point[5 : 3 + count]).cumsum()], np.inf]
        upper, lower = special.expit(cuts[[codes + 1, codes]] - Z @ point[:4])
        return -np.log(upper - lower).sum()

    point = optimize.minimize(loss, np.zeros(20), method="L-BFGS-B").x
    slopes = point[:4, None]
    if kind == "classes":
        slopes = point[:16].reshape(4, 4)[:, np.argsort(-np.bincount(codes), kind="stable")]
        slopes -= slopes.mean(axis=1, keepdims=True)
    found = np.linalg.lstsq(np.column_stack([Z, np.ones(400)]), fit.index.T, rcond=None)[0][:4]
    np.testing.assert_allclose(found, slopes, atol=0.05)
