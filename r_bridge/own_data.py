"""The comparisons that make sense on a user's own file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import pyscreen as ps
from pyscreen.data.problem import as_problem
from r_bridge import comparisons
from r_bridge.cases import Case
from r_bridge.comparisons import Comparison

_TIED_COLUMNS = 25  # XICOR is called 200 times on each
_DCOR_CELLS = 2e8  # energy builds an n × n matrix for each column


def comparisons_on(path: str, target: str, event: str | None, most: int) -> list[Comparison]:
    """On the first `most` numeric columns, less those that the R packages cannot take."""
    problem = as_problem(ps.read(path), target if event is None else ps.Survival(target, event))
    response = problem.response
    response.require_order("validate", allow_censored=True)
    numeric = np.setdiff1d(problem.candidates, list(problem.features.classes))
    X = problem.features.take(numeric[:most])
    X = X[:, np.isfinite(X).all(axis=0) & (X[0] != X).any(axis=0)]
    if not X.size:
        raise ValueError(f"{path} has no complete numeric column that varies")
    print(f"{X.shape[1]:,} complete numeric columns of {len(problem.candidates):,} are compared.\n")

    y: Any = response.values.astype(float)
    family = "gaussian"
    if response.event is not None:
        y = ps.Survival(y, response.event)
    elif len(np.unique(y)) == 2:
        y, family = (y > y.min()).astype(float), "binomial"
    ties = (np.diff(np.sort(X, axis=0), axis=0) == 0).any(axis=0)
    inputs = {comparisons.CONCORDANCE: X}
    if response.event is None:
        inputs[comparisons.XI] = X[:, ~ties]
        inputs[comparisons.TIED_XI] = X[:, ties][:, :_TIED_COLUMNS]
        inputs[comparisons.DCOR] = X[:, : int(_DCOR_CELLS / len(X) ** 2)]
        inputs[comparisons.SIS_SCREEN] = X if X.shape[1] > 1 else X[:, :0]
    return [
        replace(comparison, cases=[Case(Path(path).name, values, y, family)].copy)
        for comparison, values in inputs.items()
        if values.size
    ]
