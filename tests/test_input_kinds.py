"""Every kind of input gives the plain array's result, for every method."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster
from scipy import sparse

import pyscreen as ps
from pyscreen.data.execution import Execution, as_execution, stop_if_abandoned
from pyscreen.data.problem import as_features, as_problem
from pyscreen.screening.methods import METHODS
from pyscreen.selection.compacting import compacted
from tests.kinds import KINDS

SELECTIONS = ["gc-ss", "pc-ss", "psc", "isis"]


def simulate():
    """Continuous, mostly zero, few-valued, incomplete, constant and empty columns."""
    rng = np.random.default_rng(5)
    X = rng.normal(size=(120, 40))
    X[:, 10:20] *= rng.random((120, 10)) < 0.3
    X[:, 20:30] = rng.integers(3, size=(120, 10))
    y = X[:, 1] + 2 * X[:, 12] - X[:, 25] + 0.3 * rng.normal(size=120)
    X[:, 1::4] = np.where(rng.random((120, 10)) < 0.05, np.nan, X[:, 1::4])
    X[:, 37], X[:, 38], X[:, 39] = np.nan, 0.1, 0
    y[[3, 77]] = np.nan
    return X, y


X, Y = simulate()


@cache
def reference(function, method):
    return function(X, Y, method)


def assert_same_screen(found, expected):
    np.testing.assert_allclose(found.scores, expected.scores, rtol=1e-8, atol=1e-10)
    np.testing.assert_allclose(found.pvalues, expected.pvalues, rtol=1e-6)
    np.testing.assert_array_equal(found.selected, expected.selected)
    np.testing.assert_array_equal(found.n_observed, expected.n_observed)


def assert_same_fit(found, expected):
    np.testing.assert_array_equal(found.selected, expected.selected)
    np.testing.assert_allclose(found.coef, expected.coef, atol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_screens(kind, tmp_path):
    data = KINDS[kind](X.copy(), tmp_path)
    for method in METHODS:
        assert_same_screen(ps.screen(data, Y, method, memory="30kB"), reference(ps.screen, method))


@pytest.mark.parametrize("kind", KINDS)
def test_selections(kind, tmp_path):
    data = KINDS[kind](X.copy(), tmp_path)
    for method in SELECTIONS:
        fit, expected = ps.select(data, Y, method), reference(ps.select, method)
        assert {1, 12, 25} <= set(fit.selected)
        assert_same_fit(fit, expected)
        np.testing.assert_allclose(fit.predict(data), expected.predict(X), atol=1e-5)


@pytest.mark.parametrize("kind", ["masked", "polars", "csr", "hdf5 by rows", "dask"])
@pytest.mark.parametrize(
    "options",
    [
        {"method": "xi", "bandit": True, "bandit_schedule": "paper", "keep": 3},
        {"permutations": 5},
        {"max_correlation": 0.2},
        {"given": [20]},
        {"given": [0], "method": "pearson"},
        {"y": ps.Survival(Y, np.arange(120) % 4 > 0)},
        {"y": np.floor(Y / 2), "response": "classes"},
    ],
    ids=" ".join,
)
def test_options(kind, options, tmp_path):
    options = {"y": Y} | options
    found = ps.screen(KINDS[kind](X.copy(), tmp_path), **options)
    assert_same_screen(found, ps.screen(X, **options))


@pytest.mark.parametrize("kind", ["csc", "zarr", "dask"])
def test_the_bandit_plays_no_rounds_where_a_subsample_costs_a_whole_pass(kind, rng, tmp_path):
    values = (rng.random((20_000, 100)) < 0.05).astype(np.float32)
    options = {"y": rng.normal(size=20_000), "keep": 2, "bandit": True, "bandit_alpha": 0.7}
    assert len(ps.screen(values, **options).round_rows) > 1
    assert ps.screen(KINDS[kind](values, tmp_path), **options).round_rows.tolist() == [20_000]


@pytest.mark.parametrize("method", METHODS)
def test_missing_values(method):
    result = reference(ps.screen, method)
    known = ~np.isnan(Y)
    assert result.n_dropped == 2
    assert_same_screen(result, ps.screen(X[known], Y[known], method))
    assert result.n_observed.tolist() == (~np.isnan(X[known])).sum(axis=0).tolist()
    assert set(result.ranking[-3:]) == {37, 38, 39}
    three = np.where(np.arange(120) < 3, Y, np.nan)
    assert ps.screen(np.column_stack([three, X[:, 12]]), Y, method).ranking[0] == 1


@pytest.mark.parametrize("method", METHODS)
def test_responses(method):
    grade = np.digitize(np.nan_to_num(Y), [-2, 0])
    ordered = pd.Categorical.from_codes(grade, ["low", "mid", "high"], ordered=True)
    assert_same_screen(ps.screen(X, ordered, method), ps.screen(X, grade, method))
    high = grade == 2
    assert_same_screen(ps.screen(X, np.where(high, "b", "a"), method), ps.screen(X, high, method))
    strings, renamed = np.array(list("abc"))[grade], np.array(list("zxy"))[grade]
    if METHODS[method].takes_classes:
        expected = ps.screen(X, grade, method, response="classes")
        assert_same_screen(ps.screen(X, strings, method), expected)
        assert_same_screen(ps.screen(X, renamed, method), expected)
    else:
        with pytest.raises(ValueError, match="omnibus"):
            ps.screen(X, strings, method)


def test_nominal_features_are_scored_as_classes_or_refused(rng):
    codes = rng.integers(5, size=120)
    y = np.array([0, 3, -3, 3, 0])[codes] + rng.normal(size=120)
    frame = pd.DataFrame(X).add_prefix("g")
    results = [
        ps.screen(frame.assign(site=np.array(list(letters))[codes]), y)
        for letters in ("abcde", "ceadb")
    ]
    assert results[0].selected_names[0] == "site"
    assert_same_screen(*results)
    with pytest.raises(ValueError, match="'site'"):
        ps.screen(frame.assign(site=np.array(list("abcde"))[codes]), y, "pearson")


@pytest.mark.parametrize("make", [np.array, sparse.csr_array, pd.DataFrame, da.from_array])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float16, np.longdouble])
def test_types(make, dtype):
    if dtype is np.float16 and make is sparse.csr_array:
        dtype = np.float32  # SciPy has no sparse float16
    flags = X[:, 20:30] == 1
    for method in METHODS:
        found = ps.screen(make(flags.astype(dtype)), Y, method)
        assert_same_screen(found, ps.screen(flags * 1.0, Y, method))


def large_screen(_=None):
    rng = np.random.default_rng(0)
    return ps.screen(rng.normal(size=(500, 2000)), rng.normal(size=500), n_jobs=2).scores.tobytes()


def test_from_several_threads_at_once():
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(large_screen, range(6))) == {large_screen()}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_fork():
    expected = large_screen()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(large_screen).get(60) == expected


def test_polars_names_are_not_read_as_patterns():
    frame = pl.DataFrame(X[:, :4], ["*", "^a.*$", "a1", ""], orient="row")
    np.testing.assert_array_equal(ps.screen(frame, Y).scores, ps.screen(X[:, :4], Y).scores)


def screen_files(folder):
    frame = ps.read(folder / "X.parquet")
    return [ps.screen(data, "y").selected_names for data in (ps.read(folder / "X.csv"), frame)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_polars_after_fork(tmp_path):
    frame = KINDS["polars"](X, tmp_path).with_columns(y=Y, site=pl.Series(["a", "b", None] * 40))
    frame.write_csv(tmp_path / "X.csv")
    frame.write_parquet(tmp_path / "X.parquet")
    expected = screen_files(tmp_path)

    def check():
        assert screen_files(tmp_path) == expected
        assert ps.screen(frame, "y").selected_names == expected[0]

    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_ctrl_c_does_not_wait_for_the_blocks():
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # as in a shell's background job
        signal.signal(signal.SIGINT, signal.default_int_handler)
    release, finished, before = threading.Event(), [], set(threading.enumerate())

    def work(item):
        if item == 1:
            time.sleep(0.05)  # until the caller is at work
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(30)
        stop_if_abandoned()
        finished.append(item)

    with pytest.raises(KeyboardInterrupt):
        Execution(2).run(work, range(10))
    release.set()
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
    assert not finished


@pytest.fixture(scope="module")
def cluster():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(2, threads_per_worker=1, **loopback) as local:
        yield local


def test_on_a_cluster(cluster):
    data, in_rows = da.from_array(X, chunks=(-1, 21)), da.from_array(X, chunks=(70, 21))
    bandit = {"method": "xi", "bandit": True, "bandit_schedule": "paper", "keep": 3}
    with Client(cluster):
        processes = as_features(data).map(lambda b: np.full(b.shape[1], os.getpid()), Execution())
        assert os.getpid() not in processes
        for method in METHODS:
            found = ps.screen(data, Y, method, progress=True)
            assert_same_screen(found, reference(ps.screen, method))
        assert_same_screen(ps.screen(in_rows, Y, **bandit), ps.screen(X, Y, **bandit))
        assert_same_fit(ps.select(data, Y, "gc-ss"), reference(ps.select, "gc-ss"))


def test_a_job_survives_the_loss_of_a_worker(cluster, tmp_path):
    def fatal_once(chunk, block_id):
        if block_id == (0, 3) and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return chunk

    data = da.from_array(X, chunks=(-1, 5)).map_blocks(fatal_once, meta=X[:0, :0])
    with Client(cluster):
        assert_same_screen(ps.screen(data, Y, "xi"), reference(ps.screen, "xi"))
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize("order", "CF")
def test_an_array_of_zeros_is_held_sparse_and_selects_the_same(rng, order):
    X = np.array(rng.poisson(0.02, (2100, 1000)), np.float32, order=order)
    y = 2 * X[:, 3] - 2 * X[:, 700] + X[:, 9] + rng.normal(size=2100)
    X[5, 3] = y[8] = np.nan
    problem = as_problem(X, y, [9])
    assert compacted(problem, as_execution()).features.read(np.arange(2)).is_sparse
    assert compacted(problem, as_execution(memory="1MB")) is problem
    held, plain = (ps.select(X, y, "gc-ss", given=[9], memory=each) for each in (None, "1MB"))
    assert held.selected.tolist() == plain.selected.tolist() == [3, 700]
    assert np.allclose(held.predict(X), plain.predict(X))
