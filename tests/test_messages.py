"""Errors and notes keep their parts, and each front end words them."""

import ast
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyscreen as ps
from pyscreen._messages import Text, joined, unnamed_column
from pyscreen.cli.wording import in_flags
from pyscreen.from_r.wording import RWording


def test_each_front_end_has_its_words_and_the_users_text_is_left_alone():
    where = Text("column {column!r} of {X}", column=joined([unnamed_column(2)]))
    text = Text(
        "{where} has {value!r} in row {row}; set {keep}", where=where, value="{X} None", row=6
    )
    assert text == "column 'x2' of X has '{X} None' in row 6; set keep"
    assert RWording("newdata")(text) == "column 'V3' of newdata has '{X} None' in row 7; set keep"
    assert in_flags(text) == "column 'x2' of the data has '{X} None' in row 6; set --keep"
    assert type(pickle.loads(pickle.dumps(text))) is str


def test_an_error_says_where_its_cause_lies(rng):
    X = pd.DataFrame({"dose": rng.normal(size=30).astype(str), "age": rng.normal(size=30)})
    X.loc[6, "dose"] = "oops"
    with pytest.raises(ps.InputError) as caught:
        ps.screen(X, np.arange(30))
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.argument, error.column, error.row) == ("X", "dose", 6)
        assert "'oops' in row 6" in str(error)


def test_no_template_is_an_f_string():
    """A brace in a user's name would be read as a field."""
    root = Path(ps.__file__).parent
    found = [
        f"{path.relative_to(root)}:{node.lineno}"
        for path in root.rglob("*.py")
        if path.name not in ("_messages.py", "_options.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) in ("Text", "InputError", "InputTypeError")
        and isinstance(node.args[0], ast.JoinedStr)
    ]
    assert not found


def test_a_fault_in_given_names_the_argument_and_spares_the_columns_name():
    X = np.eye(6)
    with pytest.raises(ps.InputError, match="column 'X2' of given has 5 rows") as caught:
        ps.screen(X, X[0], given={"X1": X[1], "X2": X[2, :5]})
    assert (caught.value.argument, caught.value.column) == ("given", "X2")
