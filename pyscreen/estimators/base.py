"""What the estimators share: scikit-learn's conventions, kept without a copy of X."""

from abc import abstractmethod
from numbers import Integral, Real
from typing import Any, Self

import narwhals as nw
import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from pyscreen._options import whole_number
from pyscreen._types import Bools, Positions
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
        if not (library := library_of(X)):
            return as_features(X).take(columns)
        if not len(columns) and library != "pandas":
            return np.empty((len(X), 0))  # elsewhere a frame without columns has no rows
        frame = nw.from_native(X, eager_only=True)[:, columns]
        local = getattr(self, "_sklearn_output_config", {})  # where set_output writes
        if local.get("transform", get_config()["transform_output"]) == library:
            return frame.to_native()
        return frame.to_numpy()

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep each argument of `__init__` unchanged under its own name, as `clone` needs."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _checked(self, X: Any, y: Any = "no_validation", reset: bool = False) -> Any:
        """X, once its width and names are recorded or compared. Its cells are not read."""
        array_like = not (hasattr(X, "shape") or isinstance(X, Table))
        if type(X) is np.ndarray or issparse(X) or array_like:
            X = check_array(
                X,
                accept_sparse=True,
                ensure_all_finite=False,
                ensure_min_samples=MIN_ROWS if reset else 1,
                estimator=self,
            )
        elif not library_of(X):
            return self._checked_by_names(as_features(X), y, reset)
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        return X

    def _checked_by_names(self, features: Features, y: Any, reset: bool) -> Features:
        """For the kinds of X whose width or names scikit-learn cannot see, such as a Table."""
        names = None if features.names is None else np.array(features.names, dtype=object)
        fitted = getattr(self, "feature_names_in_", None)
        if reset:
            validate_data(self, np.empty((0, features.n_columns)), y, skip_check_array=True)
            if names is not None:
                self.feature_names_in_ = names
        elif features.n_columns != self.n_features_in_ or not (
            names is None or fitted is None or np.array_equal(names, fitted)
        ):
            raise ValueError(
                f"X must have the {self.n_features_in_:,} columns that {type(self).__name__} was "
                "fitted on, with the same names in the same order"
            )
        return features

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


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
