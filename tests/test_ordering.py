"""Tie blocks against NumPy's sort."""

import numpy as np
import pytest
from scipy import sparse, stats

from pyscreen.data.block import Block
from pyscreen.data.ranking import rank_response
from pyscreen.measures.tie_blocks import tie_blocks

pytestmark = pytest.mark.kernel

COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "skewed": lambda rng, n: np.exp(8 * rng.normal(size=n)),
    "clustered": lambda rng, n: rng.integers(3, size=n) * 1e9 + 1e-4 * rng.normal(size=n),
    "wide clusters": lambda rng, n: rng.integers(3, size=n) * 2e7 + rng.normal(size=n),
    "sorted": lambda rng, n: np.arange(n)[::-1] / 7,
    "genotype": lambda rng, n: rng.binomial(2, 0.3, n),
    "counts": lambda rng, n: rng.geometric(0.1, n) - 4.5,
    "gapped": lambda rng, n: rng.choice([-3, 0, 4], n),
    "rounded": lambda rng, n: rng.normal(size=n).round(1),
    "few ties": lambda rng, n: rng.integers(5 * n, size=n) / 3,
    "mostly zero": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.1),
    "ulps": lambda rng, n: np.append(1 + rng.integers(n, size=n - 1) * 2.0**-52, -1e300),
    "nested": lambda rng, n: rng.choice([-1e300, 1, 1 + 2.0**-52, 1 + 2.0**-40, 1e300], n),
    "tiny": lambda rng, n: rng.integers(-50, 50, n) * 5e-324,
    "near whole": lambda rng, n: rng.choice([-1, 0, 1e-20, 1], n),
    "extremes": lambda rng, n: rng.choice([-np.inf, -1.7e308, -0.0, 0.0, 1.7e308, np.inf], n),
    "constant": lambda rng, n: np.full(n, 0.1),
    "zero": lambda rng, n: np.zeros(n),
    "missing": lambda rng, n: np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
    "missing ties": lambda rng, n: rng.choice([0, 0, 1, np.nan, -np.nan], n),
    "empty": lambda rng, n: np.full(n, np.nan),
}


def awkward_matrix(rng, n):
    columns = [make(rng, n) for make in COLUMNS.values() for _ in range(2)]
    return np.array(columns, dtype=float).T


def assert_ordered(block, X, rng, levels=True):
    n = len(X)
    ranking = rank_response(rng.integers(n, size=n), None)
    seen = 0
    for chunk in tie_blocks(block, ranking, levels=levels, runs=rng.random() < 0.5):
        for x, header in zip(X[ranking.rows, chunk.columns].T, chunk.header, strict=True):
            start, observed, listed, blocks, zero_block, runs = header
            index = chunk.index[start : start + listed]
            places = np.arange(n) if listed == n else chunk.positions[start : start + listed]
            codes = np.full(n, zero_block)
            values, expected, sizes = np.unique(x[x == x], return_inverse=True, return_counts=True)
            if runs or (blocks == listed and zero_block < 0):
                steps = np.ones(listed, dtype=int)
                for first, size in chunk.sizes[start : start + 2 * runs].reshape(-1, 2):
                    steps[first + 1 : first + size] = 0
                    assert (np.diff(index[first : first + size]) > 0).all()
                codes[places[index]] = np.cumsum(steps) - 1
            else:
                codes[places] = index
                np.testing.assert_array_equal(chunk.sizes[start : start + blocks], sizes)
            assert (observed, blocks) == (len(expected), len(values))
            assert (np.diff(places) > 0).all()
            np.testing.assert_array_equal(codes[x == x], expected)
            assert (codes[x != x] == -1).all()
            if levels:
                np.testing.assert_array_equal(chunk.levels[start : start + blocks], values)
            seen += 1
    assert seen == X.shape[1]


def whole(X):
    return Block(X, np.arange(X.shape[1]))


@pytest.mark.parametrize("n", [2, 4, 9, 17, 64, 129, 256, 257, 600, 1500, 4096, 4097, 20_000])
@pytest.mark.parametrize("store", [np.asfortranarray, np.ascontiguousarray, sparse.csc_array])
def test_awkward_columns(rng, n, store):
    X = awkward_matrix(rng, n)
    assert_ordered(whole(store(X)), X, rng)


def test_columns_long_enough_for_buckets(rng):
    X = awkward_matrix(rng, 270_000)[:, ::2]
    assert_ordered(whole(X), X, rng)


def test_every_small_size_in_any_column_order(rng):
    for n in range(2, 80):
        X = rng.permutation(awkward_matrix(rng, n), axis=1)[:, :10]
        assert_ordered(whole(X), X, rng)


@pytest.mark.parametrize("dtype", ["f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
@pytest.mark.parametrize("order", "CF")
def test_types_strides_and_picks(rng, dtype, order):
    limits = np.iinfo("i2" if dtype == "f4" else dtype)
    X = rng.integers(limits.min, limits.max, (300, 40), dtype=limits.dtype, endpoint=True)
    X[:, ::3] = limits.max - (X[:, ::3] % 50)
    X[:, 1] = X[:, 1] % 3
    X = X.astype(dtype, order=order)
    rows, columns = np.flatnonzero(rng.random(300) < 0.5), np.array([1, 3, 4, 30, 39])
    assert_ordered(whole(X), X, rng, levels=False)
    assert_ordered(whole(X[::-2, ::3]), X[::-2, ::3], rng, levels=False)
    assert_ordered(Block(X, columns, rows, columns), X[rows][:, columns], rng, levels=False)
    assert_ordered(whole(sparse.csc_array(X)), X, rng, levels=False)


def test_stored_zeros_and_unsorted_rows(rng):
    entries = [2.0, 0.0, -1.0, 0.0, 5.0], [4, 0, 2, 1, 3], [0, 3, 4, 5]
    X = sparse.csc_array(entries, shape=(6, 3))
    assert_ordered(whole(X), X.toarray(), rng)


@pytest.mark.parametrize("levels", [3, 1000, 2**62])
def test_response_ranking(rng, levels):
    y, event = rng.integers(levels, size=500), rng.random(500) < 0.5
    for flags, rows in (None, np.argsort(y, kind="stable")), (event, np.lexsort((~event, y))):
        ranking = rank_response(y, flags)
        np.testing.assert_array_equal(ranking.rows, rows)
        np.testing.assert_array_equal(ranking.positions[rows], np.arange(500))
        np.testing.assert_array_equal(ranking.ranks, stats.rankdata(y, "max")[rows])
        assert ranking.tied == (len(set(y)) < 500)


@pytest.mark.parametrize("n", [16, 23, 200, 1031, 2048])
@pytest.mark.parametrize("order", "CF")
def test_short_columns_side_by_side(rng, n, order):
    X = np.asarray(rng.normal(size=(n, 53)), order=order)
    X[1, ::2] = X[0, ::2]
    X[3, ::3] = np.nextafter(X[2, ::3], np.inf)
    X[n // 2, 5], X[n - 1, 20], X[0, 21], X[:, 37] = np.nan, np.inf, np.nan, 1
    assert_ordered(whole(X), X, rng)
    columns = np.array([0, 2, 1, *range(3, 20)])
    assert_ordered(Block(X, columns, None, columns), X[:, columns], rng)


@pytest.mark.parametrize("n", [40, 3000])
def test_decimals_and_numbers_that_nearly_are(rng, n):
    X = np.column_stack([rng.normal(5, 10.0**-k * 8, n).round(k) for k in range(5)] * 3)
    X[n // 2, 5:10] = np.nextafter(X[n // 2, 5:10], 0)
    X[:, 10:] = X[:, 10:].astype(np.float32)
    assert_ordered(whole(X), X, rng)
    assert_ordered(whole(5 - X), 5 - X, rng)


def test_long_columns_with_overfull_cells(rng):
    X = rng.normal(size=(30_000, 4))
    X[::2, 0], X[::3, 1], X[::30, 2] = 0.5, 1 + 1e-9 * X[::3, 1], 0
    X[::2, 3] *= 1e-40
    assert_ordered(whole(X), X, rng)
