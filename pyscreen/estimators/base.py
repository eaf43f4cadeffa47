"""What the estimators share: scikit-learn's conventions, kept without a copy of X."""

from abc import abstractmethod
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from pyscreen._options import whole_number
from pyscreen._types import Array, Bools, Positions
from pyscreen.data.column import library_of
from pyscreen.data.features import Features
from pyscreen.data.problem import MIN_ROWS, as_features
from pyscreen.data.table import Table


class Selector(SelectorMixin, BaseEstimator):
    """Keeps the columns that a pyscreen function selects, and those that it was given."""

    given: Any
    min_features: int
    result_: Any

    @abstractmethod
    def _run(self, features: Features, y: Any, options: dict[str, Any]) -> Any:
        """The function's result."""

    @abstractmethod
    def _ranking(self, features: Features, y: Any, options: dict[str, Any]) -> Positions:
        """The candidates, best first, from which to make up `min_features`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the columns of X. `y` is anything that `screen` takes."""
        options = self.get_params(deep=False)
        least = whole_number("min_features", options.pop("min_features"))
        options["seed"] = _as_seed(options.pop("random_state"))
        options["n_jobs"] = _as_threads(options["n_jobs"])
        options["given"] = keys = _column_keys(self.given)
        features = as_features(self._checked(X, y, reset=True))
        self.result_ = self._run(features, y, options)

        kept = self.result_.selected
        if len(kept) < least:
            best = self._ranking(features, y, options)[:least]
            kept = np.concatenate([kept, best[~np.isin(best, kept)]])[:least]
        self.support_ = np.zeros(features.n_columns, dtype=bool)
        self.support_[kept] = True
        for key in keys or ():
            position = features.find(key, "given") if isinstance(key, str) else int(key)
            if position is not None:  # an annotation is no column of X
                self.support_[position] = True
        return self

    def transform(self, X: Any) -> Any:
        """The chosen and the given columns, in the order that they have in X."""
        # SelectorMixin would first convert all of a frame, or of a CSC matrix.
        check_is_fitted(self)
        X = self._checked(X)
        columns = np.flatnonzero(self.support_)
        if issparse(X):
            return (X if X.format in ("csr", "csc") else X.tocsr())[:, columns]
        if type(X) is np.ndarray:
            return X[:, columns]
        if isinstance(X, Features):
            return X.take(columns)
        library = library_of(X)
        if library == "pandas":
            frame = X.iloc[:, columns]
        elif not len(columns):
            return np.empty((len(X), 0))  # elsewhere a frame without columns has no rows
        else:
            frame = X[:, columns] if library == "polars" else X.select(columns.tolist())
        local = getattr(self, "_sklearn_output_config", {})  # where set_output writes
        wanted = local.get("transform", get_config()["transform_output"])
        return frame if wanted == library else np.array(frame)

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep each argument of `__init__` unchanged under its own name, as `clone` needs."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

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

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")  # a fit that failed may have left n_features_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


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


def _as_seed(random_state: Any) -> Any:
    if isinstance(random_state, Real):
        return whole_number("random_state", random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def _as_threads(n_jobs: Any) -> Any:
    if n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs < 0):
        return effective_n_jobs(n_jobs)
    return n_jobs


def _column_keys(given: Any) -> list[Any] | None:
    if given is None:
        return None
    keys = [given] if isinstance(given, str | Real) else given
    if not isinstance(keys, list | tuple | range) or not all(
        isinstance(key, str | Real) for key in keys
    ):
        raise TypeError(
            "given must be a list of names or positions of columns of X: cross-validation cannot "
            "split values that are passed apart, so add them to X"
        )
    return list(keys)
