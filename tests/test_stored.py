"""Results saved in each released format must keep opening. Never regenerate these files."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyscreen as ps

STORED = Path(__file__).parent / "stored"
CLASSES = [ps.ScreenResult, ps.SelectResult, ps.CrossValidationResult, ps.StabilityResult]
FILES = sorted(path.name for path in STORED.glob("*-1.json") if "predictions" not in path.name)
PREDICTIONS = json.loads((STORED / "predictions-1.json").read_text("utf-8"))


def stored(name):
    text = (STORED / name).read_text("utf-8")
    return next(each for each in CLASSES if each.kind == json.loads(text)["kind"]).from_json(text)


@pytest.fixture(scope="module")
def new_rows():
    return pd.read_csv(STORED / "new_rows.csv").astype({"day": "datetime64[s]"})


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


@pytest.mark.parametrize("name", FILES)
def test_format_1_opens_whole_and_prints(name):
    saved = json.loads((STORED / name).read_text("utf-8"))
    result = pickle.loads(pickle.dumps(stored(name)))
    assert set(saved.pop("notes")) <= set(result.notes)
    assert holds(json.loads(result.to_json()), saved | {"format_version": 2})
    assert all(feature in repr(result) for feature in result.table()["feature"][:2])
    assert (result.response_kind == "censored") == ("cox" in name or "censored" in name)


@pytest.mark.parametrize("name", PREDICTIONS)
def test_an_old_fit_predicts_as_it_did(name, new_rows):
    index = stored(f"select_{name}-1.json").predict(new_rows[new_rows.columns[::-1]])
    assert index == pytest.approx(PREDICTIONS[name], rel=1e-12)


def test_old_pickles_open_predict_and_plot(new_rows):
    figure = pytest.importorskip("matplotlib.figure")
    saved = pickle.loads((STORED / "results-1.pickle").read_bytes())
    for name, fit in saved["fits"].items():
        assert fit.predict(new_rows) == pytest.approx(PREDICTIONS[name], rel=1e-12)
    for result in [*saved["fits"].values(), *saved["others"]]:
        assert result.plot(ax=figure.Figure().subplots()).has_data()


def test_an_old_report_leaves_out_the_tests_on_the_sphere():
    fit = stored("select_given-1.json")
    assert "pvalue" not in repr(fit)
    assert "fit it again" in repr(fit)
    assert np.isnan([fit.table()[name] for name in ("z", "pvalue", "lower", "upper")]).all()


def test_an_old_likelihood_keeps_its_tests():
    fit = stored("select_isis-1.json")
    assert fit.table()["upper"] == pytest.approx(fit.estimates + 1.959964 * fit.std_errors)
    assert "take the features as given" in repr(fit)


def damage(content, path, value):
    *parents, last = path
    for key in parents:
        content = content[key]
    if value == "gone":
        del content[last]
    else:
        content[last] = value


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("coef", "values", 0), None, "coef holds a null"),
        (("coef", "values", 0), "nan", "coef holds a value that is not finite"),
        (("coef", "values", 1), 2.0, "not selected"),
        (("coef", "values", 0), "gone", "coef is not an array of its stated"),
        (("means",), {"dtype": "<f8", "shape": [1], "values": [0.0]}, "means has the shape"),
        (("selected", "values", 0), -1, "selected holds a position outside"),
        (("selected", "values", 0), 0.5, "selected holds"),
        (("layout", "positions", 0), -1, "layout and selected disagree"),
        (("layout", "given", 0, "means", 0), None, "wrong type"),
        (("layout", "given", 1, "position"), -1, "position outside"),
        (("layout", "given"), "gone", "lacks 'given'"),
        (("intercept",), None, "intercept is no number"),
        (("given_coef",), "gone", "lacks 'given_coef'"),
        (("n_samples",), "90", "n_samples is of the wrong type"),
        (("surprise",), 1, "unknown field 'surprise'"),
        (("format_version",), "1", "format version"),
    ],
)
def test_a_damaged_fit_is_refused(path, value, cause, migrated):
    text = (STORED / "select_factor_given-1.json").read_text("utf-8")
    content = json.loads(ps.SelectResult.from_json(text).to_json() if migrated else text)
    damage(content, path, value)
    with pytest.raises(ValueError, match=f"damaged: .*{cause}"):
        ps.SelectResult.from_json(json.dumps(content))


@pytest.mark.parametrize("text", ["", "[1]", '{"kind": ["select"]}', '{"kind": "select", "coef"'])
def test_other_text_is_no_saved_result(text):
    with pytest.raises(ValueError, match="not a saved"):
        ps.SelectResult.from_json(text)
