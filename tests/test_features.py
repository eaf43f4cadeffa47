"""Every kind of X yields the cells of the plain array."""

import operator
import time
import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import pyscreen as ps
from pyscreen.data.execution import Execution, as_execution
from pyscreen.data.problem import as_features
from pyscreen.data.sources.stored import StoredFeatures
from tests.kinds import KINDS


def cells(block):
    return block.dense().T


@pytest.fixture
def matrix(rng):
    values = rng.normal(size=(30, 70)) * (rng.random((30, 70)) < 0.6)
    values[rng.random(values.shape) < 0.05] = np.nan
    return values


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("execution", [Execution(), Execution(2, memory=4000)])
def test_blocks_hold_the_cells(kind, execution, matrix, tmp_path):
    features = as_features(KINDS[kind](matrix.copy(), tmp_path))
    np.testing.assert_array_equal(features.map(cells, execution).T, matrix)
    rows, columns = np.array([0, 3, 3, 4, 17, 29]), np.array([1, 2, 3, 40, 69])
    subset = features.with_rows(np.arange(30)).with_rows(rows)
    np.testing.assert_array_equal(subset.map(cells, execution, columns).T, matrix[rows][:, columns])
    np.testing.assert_array_equal(subset.take([9, 2, 9]), matrix[rows][:, [9, 2, 9]])
    positions = features.map(lambda block: block.positions, execution, columns)
    np.testing.assert_array_equal(positions, columns)


def sums_and_gaps(block):
    values = block.dense()
    return np.nansum(values, axis=1), block.positions[np.isnan(values).any(axis=0)]


def merged(earlier, later):
    return np.add(earlier[0], later[0], out=earlier[0]), np.concatenate([earlier[1], later[1]])


@pytest.mark.parametrize("kind", [*KINDS, "dask in many chunks"])
def test_a_reduction_has_the_same_bits_on_any_number_of_threads(kind, matrix, tmp_path):
    make = KINDS.get(kind, lambda X, _: da.from_array(X, chunks=(-1, 1)))
    features = as_features(make(matrix.copy(), tmp_path))
    one, three = (
        features.map(sums_and_gaps, Execution(threads, 20_000), reduce=merged) for threads in (1, 3)
    )
    assert one[0].tobytes() == three[0].tobytes()
    np.testing.assert_allclose(one[0], np.nansum(matrix, axis=1))
    assert sorted(one[1]) == np.flatnonzero(np.isnan(matrix).any(axis=0)).tolist()


def test_a_fold_holds_few_outcomes_while_it_waits_for_a_slow_one():
    begun, seen_by_first = [], []

    def work(item):
        begun.append(item)
        if item == 0:
            time.sleep(0.1)
            seen_by_first.extend(begun)
        return [item]

    assert Execution(3).fold(work, range(100), operator.add) == list(range(100))
    assert 1 < len(seen_by_first) <= 6


@pytest.mark.parametrize("failing", [0, 1, 49])
def test_an_error_in_any_thread_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError):
        Execution(3).fold(lambda item: 1 / (item - failing), range(50), operator.add)


def test_dense_blocks_are_views(matrix):
    block = as_features(matrix).with_rows(np.array([1, 5])).read(np.array([0, 7]))
    assert block.values is matrix


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("shape", [(10**6, 10), (10**6, 200), (200, 10**5), (5000, 1001)])
@pytest.mark.parametrize("cost", [0.1, 1, 1000])
def test_blocks_cover_the_columns_once(threads, shape, cost):
    features = as_features(np.broadcast_to(np.zeros((shape[0], 1)), shape))
    blocks = features.split(np.arange(shape[1]), Execution(threads), cost)
    assert min(map(len, blocks)) > 0
    assert len(blocks) >= min(threads, shape[1])
    np.testing.assert_array_equal(np.concatenate(blocks), np.arange(shape[1]))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_large_integers_stay_exact_beside_floats(make):
    big = 2**60 + np.array([3, 1, 2, 0])
    features = as_features(make({"a": np.ones(4), "big": big, "b": np.zeros(4), "c": big[::-1]}))
    orders = features.map(lambda b: np.argsort(b.gathered(), axis=0, kind="stable").T, Execution())
    assert orders.tolist() == [[0, 1, 2, 3], [3, 1, 2, 0], [0, 1, 2, 3], [0, 2, 1, 3]]
    assert features.names == ("a", "big", "b", "c")


def test_a_frame_with_a_few_other_columns_is_read_in_place(matrix):
    frame = pd.DataFrame(matrix, copy=False)
    frame.insert(2, "count", np.arange(30))
    before = frame.copy()
    features = as_features(frame)
    assert np.shares_memory(features.read(np.arange(3, 9)).values, matrix)
    np.testing.assert_array_equal(features.map(cells, Execution()).T, before)
    pd.testing.assert_frame_equal(frame, before)


GRADES = ["low", "mid", "high"]
MIXED = {
    "count": [1, None, 3, 4],
    "flag": [True, False, None, True],
    "site": ["b", "a", None, "b"],
    "grade": ["high", None, "low", "mid"],
}


def mixed_frames():
    frame = pd.DataFrame(MIXED).astype({"grade": pd.CategoricalDtype(GRADES, ordered=True)})
    yield frame
    yield frame.convert_dtypes()
    yield frame.convert_dtypes(dtype_backend="pyarrow")
    yield frame.astype({"site": "category"})
    yield pa.Table.from_pandas(frame)
    yield pl.DataFrame(MIXED, schema_overrides={"grade": pl.Enum(GRADES)})
    yield pl.DataFrame(MIXED, schema_overrides={"grade": pl.Enum(GRADES), "site": pl.Categorical})
    yield MIXED | {"grade": ps.Categorical([2, -1, 0, 1], GRADES, ordered=True)}
    codes = np.array([[1, 1, 1, 2], [np.nan, 0, 0, np.nan], [3, np.nan, np.nan, 0], [4, 1, 1, 1]])
    yield ps.Table(codes, list(MIXED), classes={2: "ab", 3: GRADES}, ordered=[3])


@pytest.mark.parametrize("frame", list(mixed_frames()))
def test_nulls_and_classes(frame):
    features = as_features(frame)
    nan = np.nan
    expected = [[1, nan, 3, 4], [1, 0, nan, 1], [1, 0, nan, 1], [2, nan, 0, 1]]
    np.testing.assert_array_equal(features.map(cells, Execution()), expected)
    np.testing.assert_array_equal(features.take(np.arange(4)).T, expected)
    assert features.classes == {2: ("a", "b")}
    assert features.grades == {3: tuple(GRADES)}

    def nominal(block):
        return np.zeros(block.shape[1], bool) if block.nominal is None else block.nominal

    assert features.map(nominal, Execution()).tolist() == [False, False, True, False]


@pytest.mark.parametrize("layout", [sparse.csc_array, sparse.csr_matrix])
def test_untidy_sparse_input_is_summed_and_left_as_it_was(layout):
    parts = np.array([5.0, 1, 2, 0, 4]), np.array([2, 0, 2, 1, 0]), np.array([0, 3, 5, 5])
    matrix = layout(tuple(part.copy() for part in parts), shape=(3, 3))
    block = as_features(matrix).read(np.arange(3))
    assert block.values.has_canonical_format
    np.testing.assert_array_equal(block.dense(), matrix.toarray())
    for part, kept in zip(parts, (matrix.data, matrix.indices, matrix.indptr), strict=True):
        np.testing.assert_array_equal(part, kept)


def test_a_large_csr_matrix_is_turned_in_stripes(monkeypatch, rng):
    monkeypatch.setattr("pyscreen.data.sources.sparse._STRIPE_ENTRIES", 50)
    values = rng.poisson(0.7, (300, 6))
    features = as_features(sparse.csr_array(values))
    assert len(features.by_columns.stripes) > 5
    np.testing.assert_array_equal(features.map(cells, Execution(2)).T, values)
    np.testing.assert_array_equal(features.take([5, 0]), values[:, [5, 0]])


@pytest.mark.parametrize(
    "kind",
    ["swapped", "masked", "pandas", "pandas in pieces", "csc", "memmap", "hdf5", "hdf5 by rows"],
)
def test_no_whole_copy(kind, rng, tmp_path):
    values = rng.normal(size=(2000, 400))
    values[0, 0] = np.nan
    X = KINDS[kind](values, tmp_path)
    tracemalloc.start()
    as_features(X).map(lambda block: block.positions, as_execution(2, "1MB"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 4


def test_a_file_stored_by_rows_is_read_once_however_many_passes(rng):
    class Counting:
        def __init__(self, values):
            self.values, self.shape, self.dtype, self.read = values, values.shape, values.dtype, 0

        def __getitem__(self, index):
            self.read += self.values[index[0]].size  # whole rows, as from a chunk
            return self.values[index]

    source = Counting(rng.normal(size=(203, 90)))
    features = StoredFeatures(source, (5, 90))
    for subset in (features, features.with_rows(np.arange(50))):
        found = subset.map(cells, Execution(2, memory=40_000))
        np.testing.assert_array_equal(found.T, source.values[: subset.n_rows])
    assert source.read == source.values.size


def test_chunks_are_decoded_at_most_twice_however_many_passes(rng):
    class Counting(np.ndarray):
        read = 0

        def __getitem__(self, index):
            Counting.read += (part := np.asarray(self)[index]).size
            return part

    values = rng.normal(size=(50, 40))
    features = StoredFeatures(values.view(Counting), (50, 5))
    for _ in range(4):
        np.testing.assert_array_equal(features.map(cells, Execution(2, 20_000)).T, values)
    np.testing.assert_array_equal(features.take([3]), values[:, [3]])
    assert Counting.read == 2 * values.size


def test_memory_sizes():
    sizes = ["512MB", "1.5 GiB", "2g", 1e6, "4096"]
    assert [as_execution(1, size).memory for size in sizes] == [512e6, 3 << 29, 2e9, 1e6, 4096]
    for size in ("lots", 512, -1):
        with pytest.raises(ValueError, match="memory"):
            as_execution(1, size)
