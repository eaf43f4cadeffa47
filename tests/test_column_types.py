"""A column means the same in every library, and to a fit what it meant when that was made."""

import datetime as dt
from decimal import Decimal

import dask.array as da
import dask.dataframe as dd
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pyscreen as ps
from pyscreen.data.column import as_column
from pyscreen.data.layout import layout_of, read_layout
from pyscreen.data.problem import as_features, as_problem

DAY = pd.Timestamp("2024-03-01")
GRADES = ["low", "mid", "high", "top", "peak"]
SINCE_1970 = 19783


def numbers(dtype):
    return lambda k: (k.astype(dtype), 0)


def dates(convert):
    return lambda k: (convert(DAY + pd.to_timedelta(k, "D")), SINCE_1970)


def labels(names, dtype):
    return lambda k: (k.map(dict(enumerate(names))).astype(dtype), 0)


# From whole numbers 0 to 4: a column, and what must be added to the numbers to give its values.
TYPES = {
    **{name: numbers(name) for name in ("int8", "uint64", "float32", "float64", "object")},
    **{name: numbers(name) for name in ("Int16", "UInt8", "Float64", "int32[pyarrow]")},
    "decimal": lambda k: (k.map(Decimal), 0),
    "strings": labels("abcde", object),
    "bytes": labels([b"a", b"b", b"c", b"d", b"e"], object),
    "string": labels("abcde", "string"),
    "arrow string": labels("abcde", pd.ArrowDtype(pa.string())),
    "category": labels("abcde", "category"),
    "numbered category": labels([1, 2, 10, 20, 30], "category"),
    "ordered": labels(GRADES, pd.CategoricalDtype(GRADES, ordered=True)),
    "ordered numbers": labels([1, 2, 9, 10, 30], pd.CategoricalDtype([1, 2, 9, 10, 30], True)),
    **{f"dates in {u}": dates(lambda d, u=u: d.dt.as_unit(u)) for u in ("s", "ms", "us", "ns")},
    "zoned": dates(lambda d: d.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "date objects": dates(lambda d: d.dt.date),
    "arrow dates": dates(lambda d: d.astype("timestamp[ms][pyarrow]")),
    "periods": dates(lambda d: d.dt.to_period("D")),
    **{
        f"durations in {u}": lambda k, u=u: (pd.to_timedelta(k, "D").dt.as_unit(u), 0)
        for u in ("s", "ns")
    },
}


def as_polars(frame):
    """`from_pandas` drops the order of categories, and knows neither numbered ones nor periods."""
    table = pl.from_pandas(frame.drop(columns="x"))
    x = frame["x"]
    if isinstance(x.dtype, pd.CategoricalDtype):
        names = [str(level) for level in x.cat.categories]
        cells = [names[code] if code >= 0 else None for code in x.cat.codes]
        x = pl.Series(cells, dtype=pl.Enum(names) if x.cat.ordered else pl.Categorical)
    else:
        x = pl.from_pandas(x.dt.to_timestamp() if isinstance(x.dtype, pd.PeriodDtype) else x)
    return table.insert_column(0, x.alias("x"))


def forms(frame, folder):
    frame.to_parquet(folder / "x.parquet")
    return [as_polars(frame), pa.Table.from_pandas(frame), ps.read(folder / "x.parquet")]


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("kind", [*TYPES, "bool", "boolean", "times of day"])
def test_every_type_gives_one_result_in_pandas_polars_arrow_and_parquet(kind, gaps, rng, tmp_path):
    codes = pd.Series(rng.permutation(60) % (2 if kind.startswith("bool") else 5))
    if kind == "times of day":
        x, expected = codes.map(lambda k: dt.time(3 * k)), codes / 8
    else:
        x, offset = TYPES.get(kind, numbers(kind))(codes)
        expected = codes + offset
    if gaps:
        kept = rng.random(60) > 0.1
        x, expected = x.where(kept), expected.where(kept)
    frame = pd.DataFrame({"x": x, "z": rng.normal(size=60), "y": codes + rng.normal(size=60)})
    frame.index = rng.permutation(60) + 100
    features, first = as_features(frame), ps.screen(frame, "y")
    np.testing.assert_array_equal(features.take([0])[:, 0], expected)
    for form in forms(frame, tmp_path):
        other, result = as_features(form), ps.screen(form, "y")
        assert other.names == features.names
        assert (other.classes.keys(), other.grades) == (features.classes.keys(), features.grades)
        assert other.column(0).unit == features.column(0).unit
        if not features.classes:
            np.testing.assert_array_equal(other.take([0])[:, 0], expected)
        np.testing.assert_allclose(result.scores, first.scores, rtol=1e-12)


def test_a_saved_index_labels_the_rows(tmp_path):
    frame = pd.DataFrame({"a": [1.0, 5, 2, 7], "b": [4.0, 1, 3, 3]}, index=[30, 10, 40, 20])
    frame.to_parquet(tmp_path / "x.parquet")
    frame.rename_axis("mouse").to_parquet(tmp_path / "named.parquet")
    files = [tmp_path / "x.parquet", tmp_path / "named.parquet"]
    for form in (pa.table(frame), pl.read_parquet(files[0]), *map(ps.read, files)):
        problem = as_problem(form, frame["a"].sort_index())
        assert problem.features.names == ("a", "b")
        assert problem.response.values.tolist() == [1, 5, 2, 7]


def test_arrow_dictionaries_keep_their_order_across_chunks_and_within_pandas():
    parts = [pa.DictionaryArray.from_arrays(c, [3, 1, 2], ordered=True) for c in ([2, None], [0])]
    array = pa.chunked_array(parts)
    for value in (array, pd.Series(array, dtype=pd.ArrowDtype(array.type))):
        column = as_features({"x": value}).column(0)
        assert (column.levels, column.ordered) == (("3", "1", "2"), True)
        np.testing.assert_array_equal(column.numbers(), [2, np.nan, 0])
    frame = pd.DataFrame({"x": pd.Series(array, dtype=pd.ArrowDtype(array.type))})
    assert as_features(frame).grades == {0: ("3", "1", "2")}


def test_wrappers_keep_labels_masks_and_names():
    frame = pd.DataFrame({"a": [1.0, 5, 2, 7, 3], "b": [4, 1, 3, 3, 0]}, index=list("vwxyz"))
    for form in (nw.from_native(frame), dd.from_pandas(frame, npartitions=2)):
        problem = as_problem(form, nw.from_native(frame[::-1])["a"])
        assert problem.features.names == ("a", "b")
        assert problem.response.values.tolist() == frame["a"].tolist()
    masked = da.ma.masked_equal(da.from_array(frame["a"].to_numpy(), 2), 5)
    assert as_problem(frame, masked).response.values.tolist() == [1, 2, 7, 3]


def test_xarray_is_aligned_by_its_coordinates():
    xr = pytest.importorskip("xarray")
    coordinates = {"sample": list("wxyz"), "gene": ["g", "h"], "symbol": ("gene", ["G", "H"])}
    X = xr.DataArray(np.arange(8.0).reshape(4, 2), coordinates, ("sample", "gene"))
    problem = as_problem(X, X.sel(gene="h")[::-1])
    assert problem.response.values.tolist() == [1, 3, 5, 7]
    assert problem.features.names == ("g", "h")
    assert problem.features.descriptions["symbol"].tolist() == ["G", "H"]


def test_a_default_index_beside_a_shuffle_of_it_is_ambiguous():
    frame = pd.DataFrame({"a": [1.0, 5, 2, 7]})
    shuffled = frame.iloc[[2, 0, 3, 1]]
    for X, y in ((frame, shuffled["a"]), (shuffled, frame["a"])):
        with pytest.raises(ValueError, match="by label or by position"):
            as_problem(X, y)
    assert as_problem(shuffled, shuffled["a"]).response.values.tolist() == [2, 1, 7, 5]


@pytest.fixture
def visits(rng):
    seconds = rng.integers(10**8, size=30)
    return {
        "seen": np.datetime64("2020-01-01", "s") + seconds.astype("m8[s]"),
        "waited": (60 * seconds[::-1]).astype("m8[s]"),
        "y": rng.normal(size=30),
    }


def test_new_data_may_have_other_ticks_but_no_other_meaning(visits):
    layout = layout_of(as_problem(visits, "y", ["waited"]), np.array([0]))
    new = {"seen": visits["seen"].astype("M8[ms]"), "waited": visits["waited"].astype("m8[m]")}
    found, expected = (np.hstack(read_layout(layout, X)) for X in (new, visits))
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_allclose(found[:, 0], visits["seen"].astype(float) / 86400, rtol=1e-15)
    with pytest.raises(TypeError, match=r"'seen'.*must hold dates.*not numbers"):
        read_layout(layout, new | {"seen": visits["y"]})
    with pytest.raises(TypeError, match=r"'waited'.*must hold durations.*not dates"):
        read_layout(layout, new | {"waited": visits["seen"]})


def test_a_layout_without_units_counts_the_ticks_of_the_data(visits):
    layout = layout_of(as_problem(visits, "y"), np.array([0])) | {"units": ("stored",)}
    found = read_layout(layout, visits)[0][:, 0]
    np.testing.assert_allclose(found, visits["seen"].astype(float), rtol=1e-15)


def test_classes_are_found_by_label_also_among_numbers():
    X = {"batch": pd.Categorical(["10", "2", "2", "7"]), "y": [1, 2, 3, 4]}
    layout = layout_of(as_problem(X, "y"), np.array([0]))
    assert read_layout(layout, {"batch": [7.0, 10.0]})[0].tolist() == [[2], [0]]
    with pytest.warns(UserWarning, match="'3'"):
        values = read_layout(layout, {"batch": ["3", "2"]})[0]
    np.testing.assert_array_equal(values, [[np.nan], [1]])
    with pytest.raises(TypeError, match="not numbers"):
        read_layout(layout, {"batch": [0, 1]})


def test_genotypes_are_matched_by_allele():
    counts = np.array([[0, 1, 2], [2, 0, 1], [1, np.nan, 0], [0, 2, 0], [1, 1, 1]])

    def genotypes(values, counted, other):
        alleles = {"allele": list(counted), "other_allele": list(other)}
        return ps.Table(values, ["r", "s", "t"], descriptions=alleles)

    original = genotypes(counts, "AAC", "GCT")
    layout = layout_of(as_problem(original, np.arange(5), ["t"]), np.array([0, 1]))
    swapped = genotypes(np.abs([0, 2, 2] - counts), "0CT", "GAC")
    np.testing.assert_array_equal(np.hstack(read_layout(layout, swapped)), counts)
    with pytest.raises(ValueError, match=r"'r'.*T/C, but had A/G"):
        read_layout(layout, genotypes(counts, "TAC", "CCT"))


def test_objects_that_are_moments_in_time():
    noon = dt.datetime(1970, 1, 2, 13, tzinfo=dt.timezone(dt.timedelta(hours=1)))
    column = as_column([noon, pd.NaT, dt.date(1970, 1, 4)], "x")
    np.testing.assert_array_equal(column.numbers(), [1.5, np.nan, 3])
