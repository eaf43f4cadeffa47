"""How y and `given` are found, matched, encoded and refused."""

import json

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pyscreen as ps
from pyscreen.data.layout import layout_of, read_layout
from pyscreen.data.problem import as_problem

X = np.arange(18.0).reshape(6, 3) ** 2 % 7
Y = np.array([3, 1, 4, 1, 5, 9])
WORDS = ["mid", "low", "high", "low", "mid", "high"]
GRADES = ["low", "mid", "high"]


@pytest.fixture
def frame():
    table = pd.DataFrame(X, columns=list("abc"), index=list("uvwxyz"))
    return table.assign(outcome=Y, site=WORDS, dead=[1, 0, 1, 1, 0, 1])


@pytest.mark.parametrize(
    "y",
    [
        [3, None, 4, 1, 5, 9],
        np.array([3, np.nan, 4, 1, 5, 9])[:, None],
        np.ma.array(Y, mask=[0, 1, 0, 0, 0, 0]),
        pd.Series([3, None, 4, 1, 5, 9], dtype="Int64"),
        pd.DataFrame({"y": [3, None, 4, 1, 5, 9]}),
        pl.Series([3, None, 4, 1, 5, 9]),
        pa.array([3, None, 4, 1, 5, 9]),
        np.array([3, "NaT", 4, 1, 5, 9], dtype="m8[D]"),
    ],
)
def test_rows_with_a_missing_y_are_left_out(y):
    problem = as_problem(X, y)
    assert problem.response.values.tolist() == [3, 4, 1, 5, 9]
    assert (problem.n_dropped, problem.rows.tolist()) == (1, [0, 2, 3, 4, 5])
    np.testing.assert_array_equal(problem.features.take([0, 1, 2]), np.delete(X, 1, axis=0))


@pytest.mark.parametrize(
    "y",
    [
        pd.Categorical(WORDS, ["none", *GRADES], ordered=True),
        pl.Series(WORDS, dtype=pl.Enum(GRADES)),
        pa.DictionaryArray.from_arrays([1, 0, 2, 0, 1, 2], GRADES, ordered=True),
        ps.Categorical([1.0, 0, 2, 0, 1, 2], GRADES, ordered=True),
    ],
)
def test_ordered_categories_keep_their_stated_order(y):
    response = as_problem(X, y).response
    assert (response.kind, response.labels) == ("ordered", tuple(GRADES))
    assert response.values.tolist() == [1, 0, 2, 0, 1, 2]


@pytest.mark.parametrize("y", [WORDS, pd.Categorical(WORDS), list("abcbac"), [7, 2, 5, 2, 7, 5]])
def test_classes_do_not_depend_on_their_names(y):
    response = as_problem(X, y, response="classes").response
    assert (response.kind, response.values.tolist()) == ("classes", [0, 1, 2, 1, 0, 2])
    assert [response.labels[code] for code in response.values] == list(map(str, y))


def test_two_classes_are_ordered_and_nan_is_no_class():
    problem = as_problem(X, ["ill", "well", np.nan, "ill", "well", "well"])
    assert problem.response.describe().startswith("two classes, 'well' is high")
    assert problem.n_dropped == 1


def test_classes_that_look_alike_are_pointed_out():
    problem = as_problem(X, ["case", "Case", "case", "control", "control", "case"])
    assert problem.notes == ("'Case' and 'case' count as different classes.",)


def test_named_columns_keep_their_positions_but_are_no_candidates(frame):
    problem = as_problem(frame.assign(id=list("ABCDEF")), ps.Survival("outcome", "dead"), ["site"])
    assert problem.candidates.tolist() == [0, 1, 2]
    assert problem.response.event.tolist() == [True, False, True, True, False, True]
    assert problem.given.names == ("site=low", "site=mid")
    assert problem.given.values.T.tolist() == [[0, 1, 0, 1, 0, 0], [1, 0, 0, 0, 1, 0]]
    assert "'id'" in problem.notes[0]
    problem.require_numbers("xi")
    with pytest.raises(ValueError, match=r"'site'.*'xi'.*omnibus"):
        as_problem(frame, "outcome").require_numbers("xi")


def test_anndata_annotations(frame):
    problem = as_problem(anndata.AnnData(X, obs=frame[["outcome", "dead"]]), "outcome", "dead")
    assert problem.response.values.tolist() == Y.tolist()
    assert (problem.given.names, len(problem.candidates)) == (("dead",), 3)


def test_structured_y():
    y = np.array(list(zip(Y > 2, Y, strict=True)), dtype=[("status", bool), ("days", float)])
    response = as_problem(X, y).response
    assert (response.values.tolist(), response.event.tolist()) == (Y.tolist(), (Y > 2).tolist())


def test_labelled_rows_are_aligned(frame):
    backwards = frame[::-1]
    problem = as_problem(frame[["a", "b"]], backwards["outcome"], backwards[["c"]])
    assert problem.response.values.tolist() == Y.tolist()
    assert problem.given.values[:, 0].tolist() == X[:, 2].tolist()
    assert as_problem(frame[["a"]], pd.Series(Y)).response.values.tolist() == Y.tolist()
    with pytest.raises(ValueError, match=r"labels of y.*lacks 'z'"):
        as_problem(frame, pd.Series(Y, index=list("tuvwxy")))


def test_series_in_a_dict_are_aligned(frame):
    problem = as_problem({"a": frame["a"], "b": frame["b"][::-1]}, frame["outcome"][::-1])
    np.testing.assert_array_equal(problem.features.take([0, 1]), X[:, :2])
    assert problem.response.values.tolist() == Y.tolist()


def test_a_list_that_cannot_name_columns_holds_values():
    assert as_problem(X, Y, [0, 1, 0, 1, 1, 0]).given.values.T.tolist() == [[0, 1, 0, 1, 1, 0]]
    assert as_problem(X, Y, WORDS).given.names == ("given0=low", "given0=mid")


def test_given_with_gaps_and_redundancy(rng):
    age, dose = rng.normal(size=(2, 30))
    age[4] = np.nan
    given = {"age": age, "same": np.full(30, 0.1), "dose": dose * 1e300, "sum": age - dose + 5}
    problem = as_problem(rng.normal(size=(30, 2)), rng.normal(size=30), given)
    assert (problem.given.names, problem.n_dropped) == (("age", "dose"), 1)
    assert "'same', 'sum'" in problem.notes[0]
    assert as_problem(X, Y, np.ones(6)).given is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, np.ones(6)), "y is constant"),
        ((X, ["a"] * 6), "y is constant"),
        ((X, ps.Survival(Y, np.zeros(6))), "no events"),
        ((X, ps.Survival(Y, Y == 9)), "outlives"),
        ((X, ps.Survival(Y, [1, 2, 1, 2, 2, 1])), "recode"),
        ((X[:3], Y[:3]), "at least 4"),
        ((X, [1, 2, 3, None, None, None]), "missing leaves 3 rows"),
        ((X[:, :0], Y), "no columns"),
        ((X, Y[:5]), "y has 5 rows, but X has 6"),
        ((np.ones((4, 6)), Y), "transpose"),
        ((X, X[:, :2]), "Survival"),
        ((X, pd.DataFrame(X)), "Survival"),
        ((X, None), "y is None"),
        ((X, "y"), "no column names"),
        ((X, ["1.5", "2", "oops", "2", "5", "6"]), "y holds numbers as text"),
        ((X, list("abcdef")), "class of its own"),
        ((X, WORDS, None, "ordered"), "no stated order"),
        ((X, [1, 2, "n/a", 4, 5, 6]), "row 2 holds 'n/a'"),
        (({"Weight": Y, "b": Y}, "weigth"), "did you mean 'Weight'"),
        (({"a": ["1.5", "2", "oops", "4", "5", "6"]}, Y), "'a'.*'oops' in row 2"),
        (({"a": Y}, "a"), "no columns besides"),
        ((X * 1j, Y), "complex"),
        ((X[None], Y), "shape"),
        (("data.csv", Y), "pyscreen.read"),
        ((np.broadcast_to(0.0, (2**31, 2)), Y), "beyond the limits"),
        ((X, Y, [3]), "position 3"),
        ((X, Y, [0, 1, 0]), "named twice"),
        ((X, Y, np.array([0, 1])), "given has 2 rows"),
        ((X, Y, np.array([0, 1, 2, 3, 4, np.inf])), "infinite"),
        ((X, Y, np.array(list("abcdea"))), "merge rare classes"),
        ((X, ps.Categorical(Y, "ab")), "codes of y"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_problem(*arguments)


def test_new_data_is_matched_by_name_and_encoded_as_before(frame):
    frame["grade"] = pd.Categorical(WORDS, GRADES, ordered=True)
    problem = as_problem(frame, "outcome", ["site", "b"])
    layout = json.loads(json.dumps(layout_of(problem, np.array([6, 0]))))
    new = {"b": [1, None], "site": ["mid", None], "a": [7, 8], "grade": ["high", "mid"]}
    values, covariates = read_layout(layout, pl.DataFrame(new))
    assert values.tolist() == [[2, 7], [1, 8]]
    np.testing.assert_allclose(covariates, [[0, 1, 1], [1 / 3, 1 / 3, X[:, 1].mean()]])
    with pytest.warns(UserWarning, match="'site'.*'new'.*1 of the rows"):
        covariates = read_layout(layout, new | {"site": ["new", "mid"]})[1]
    np.testing.assert_allclose(covariates[:, :2], [[1 / 3, 1 / 3], [0, 1]])
    with pytest.raises(ValueError, match="no such column"):
        read_layout(layout, frame.drop(columns="a"))


def test_new_data_is_matched_by_position():
    layout = layout_of(as_problem(X, Y, [1]), np.array([2]))
    assert np.hstack(read_layout(layout, X[:1])).tolist() == [[X[0, 2], X[0, 1]]]
    with pytest.raises(ValueError, match="had 3"):
        read_layout(layout, X[:, :2])
    layout = layout_of(as_problem(X, Y, np.array(WORDS)), np.array([2]))
    assert read_layout(layout, X[:1], np.array(["low"]))[1].tolist() == [[1, 0]]
    with pytest.raises(ValueError, match="pass their values as given"):
        read_layout(layout, X)
