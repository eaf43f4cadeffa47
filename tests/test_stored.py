"""Results saved in each released format must keep opening. Never regenerate these files."""

import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

import pyscreen as ps

STORED = Path(__file__).parent / "stored"
CLASSES = [ps.ScreenResult, ps.SelectResult, ps.CrossValidationResult, ps.StabilityResult]


@pytest.mark.parametrize("kind", CLASSES)
def test_format_1_opens_whole(kind):
    text = (STORED / f"{kind.kind}-1.json").read_text("utf-8")
    result = pickle.loads(pickle.dumps(kind.from_json(text)))
    saved, now = json.loads(text), json.loads(result.to_json())
    assert all(now[key] == value for key, value in saved.items() if key != "format_version")
    assert set(result.table()["feature"][:2]) == {"a", "c"}


def test_a_stored_fit_predicts_by_name():
    fit = ps.SelectResult.from_json((STORED / "select-1.json").read_text("utf-8"))
    new = pd.DataFrame({"c": [1.0, 0.0], "a": [0.0, 1.0]})
    assert fit.predict(new) == pytest.approx([-0.707, 0.707], abs=0.03)
