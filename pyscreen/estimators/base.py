"""What the estimators share: scikit-learn's conventions, kept without a copy of X."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from pyscreen._types import Array
from pyscreen.data.column import as_column, library_of
from pyscreen.data.features import Features
from pyscreen.data.problem import MIN_ROWS
from pyscreen.data.response import Survival
from pyscreen.data.sources import as_features
from pyscreen.data.table import Table
from pyscreen.estimators.options import as_options


class Estimator(BaseEstimator):
    """Hands X, y and its parameters to a pyscreen function, whose result is `result_`."""

    result_: Any

    def _arguments(self, X: Any, y: Any, groups: Any) -> tuple[Features, Any, dict[str, Any]]:
        """X, y and the options. Rows pair by position, as everywhere in scikit-learn."""
        options = as_options(self.get_params(deep=False))
        features = as_features(self._checked(X, y, reset=True))
        if groups is not None:
            options["groups"] = _unlabelled(groups, "groups")
        return features, _unlabelled(y, "y"), options

    def _checked(self, X: Any, y: Any = "no_validation", reset: bool = False) -> Any:
        """X, once its width and names are recorded or compared. Its cells are not read."""
        array_like = not (hasattr(X, "shape") or isinstance(X, Table | Mapping))
        if type(X) is np.ndarray or issparse(X) or array_like:
            X = check_array(
                X,
                accept_sparse=True,
                ensure_all_finite=False,
                ensure_min_samples=MIN_ROWS if reset else 1,
                estimator=self,
            )
        elif not library_of(X) or len(X.shape) != 2:
            X = as_features(X)  # such as a Table, whose width and names scikit-learn cannot see
        names, fitted = _names(X), getattr(self, "feature_names_in_", None)
        seen = np.empty((0, X.n_columns)) if isinstance(X, Features) else X
        # Names are handled here where all is well: scikit-learn takes longer over a wide frame's
        # names than a screen takes over its cells.
        if names is not None and reset:
            validate_data(self, np.empty((0, len(names))), y, skip_check_array=True)
            self.feature_names_in_ = names
        elif names is None or fitted is None:
            validate_data(self, seen, y, reset=reset, skip_check_array=True)
        elif not np.array_equal(names, fitted):
            if seen is X:
                validate_data(self, X, reset=False, skip_check_array=True)  # lists the differences
            raise ValueError("X must have the columns that it had in fit, in the same order")
        return X

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An estimator that an earlier release pickled lacks the parameters added since.
        parameters = inspect.signature(type(self)).parameters
        super().__setstate__({name: each.default for name, each in parameters.items()} | state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")  # a fit that failed may have left n_features_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


def _unlabelled(values: Any, what: str) -> Any:
    if isinstance(values, Survival):
        return Survival(_unlabelled(values.time, "time"), _unlabelled(values.event, "event"))
    if values is None or isinstance(values, str | np.ndarray):
        return values
    return replace(as_column(values, what), samples=None)


def _names(X: Any) -> Array | None:
    """The columns' names, if all are strings."""
    library = library_of(X)
    if isinstance(X, Features):
        names = X.names
    elif not library:
        names = None
    elif library == "pandas":
        names = X.columns if X.columns.inferred_type == "string" else None
    else:
        names = X.columns if library == "polars" else X.column_names
    return None if names is None else np.array(names, dtype=object)
