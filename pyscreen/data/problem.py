"""The entry point for data: X, y and `given`, checked and matched."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyscreen._options import choice
from pyscreen._types import Floats, Positions
from pyscreen.data.dense import DenseFeatures
from pyscreen.data.features import Features
from pyscreen.data.response import Response, Survival


@dataclass(frozen=True)
class Given:
    """Covariates to condition on, complete and finite, with classes as 0/1 indicator columns."""

    values: Floats
    names: tuple[str, ...]


@dataclass(frozen=True)
class Problem:
    features: Features
    response: Response
    given: Given | None
    candidates: Positions  # the columns of X that are not given, ascending
    rows: Positions | None = None  # the user's rows in use, if some were left out
    n_dropped: int = 0  # rows left out for a missing y

    def with_rows(self, rows: Positions) -> "Problem":
        """The same problem on these rows, given in ascending order."""
        return replace(
            self,
            features=self.features.with_rows(rows),
            response=self.response.with_rows(rows),
            given=self.given and replace(self.given, values=self.given.values[rows]),
            rows=rows if self.rows is None else self.rows[rows],
        )


def as_features(X: Any) -> Features:
    values = np.asarray(X)
    return DenseFeatures(values[:, None] if values.ndim == 1 else values)


def as_problem(X: Any, y: Any, given: Any = None, response: str = "auto") -> Problem:
    choice("response", response, ("auto", "ordered", "classes"))
    features = as_features(X)
    if isinstance(y, Survival):
        outcome = Response("censored", np.asarray(y.time), np.asarray(y.event, dtype=bool))
    elif response == "classes" or np.asarray(y).dtype.kind in "US":
        labels, codes = np.unique(y, return_inverse=True)
        outcome = Response(
            "classes" if len(labels) > 2 else "ordered", codes, labels=tuple(map(str, labels))
        )
    else:
        outcome = Response("ordered", np.asarray(y) * 1)
    candidates = np.arange(features.n_columns)
    covariates = None
    if isinstance(given, list):
        covariates = Given(features.take(np.array(given)), tuple(map(features.name, given)))
        candidates = np.setdiff1d(candidates, given)
    elif given is not None:
        values = np.asarray(given, dtype=float).reshape(features.n_rows, -1)
        covariates = Given(values, tuple(f"given{k}" for k in range(values.shape[1])))
    return Problem(features, outcome, covariates, candidates)
