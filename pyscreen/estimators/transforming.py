"""The base of the estimators that keep some columns of X."""

from abc import abstractmethod
from typing import Any, Self

import narwhals as nw
import numpy as np
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from pyscreen._options import whole_number
from pyscreen._types import Bools, Positions
from pyscreen.data.column import library_of
from pyscreen.data.features import Features
from pyscreen.estimators.base import Estimator


class Selector(SelectorMixin, Estimator):
    """Keeps the columns that a pyscreen function selects, and those that it was given."""

    @abstractmethod
    def _run(self, features: Features, y: Any, options: dict[str, Any]) -> Any:
        """The function's result."""

    @abstractmethod
    def _ranking(self, features: Features, y: Any, options: dict[str, Any]) -> Positions:
        """The candidates, best first, from which to make up `min_features`."""

    def _kept(self, features: Features, y: Any, options: dict[str, Any]) -> Positions:
        return self.result_.selected

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the columns of X.

        `y` is anything that `screen` takes. Rows that share a value of `groups` are related; in a
        pipeline or a search, ask for it with `set_fit_request(groups=True)`.
        """
        features, y, options = self._arguments(X, y, groups)
        least = whole_number("min_features", options.pop("min_features"))
        self.result_ = self._run(features, y, options)

        kept = self._kept(features, y, options)
        if len(kept) < least:
            best = self._ranking(features, y, options)[:least]
            kept = np.concatenate([kept, best[~np.isin(best, kept)]])[:least]
        self.support_ = np.zeros(features.n_columns, dtype=bool)
        self.support_[kept] = True
        for key in options["given"] or ():
            position = features.find(key, "given") if isinstance(key, str) else int(key)
            if position is not None:  # an annotation is no column of X
                self.support_[position] = True
        return self

    def transform(self, X: Any) -> Any:
        """The chosen and the given columns, in the order that they have in X.

        A frame gives an array of numbers, with NaN for its nulls. If a kept column holds anything
        else, or after `set_output`, it stays a frame and its columns keep their types.
        """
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
        return frame if wanted == library else _converted(frame, wanted)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _converted(frame: Any, wanted: str) -> Any:
    """`frame` in the `wanted` library; by "default" as an array, if it holds only numbers."""
    if library_of(frame) == "pandas" and wanted == "default":
        if not all(dtype.kind in "biuf" for dtype in frame.dtypes):
            return frame
        values = np.array(frame)
        return frame.to_numpy(float, na_value=np.nan) if values.dtype == object else values
    table = nw.from_native(frame, eager_only=True)
    if wanted != "default":
        return table.to_pandas() if wanted == "pandas" else table.to_polars()
    if not all(dtype.is_numeric() or dtype == nw.Boolean for dtype in table.schema.values()):
        return frame
    values = np.array(table.to_numpy())
    return table.select(nw.all().cast(nw.Float64)).to_numpy() if values.dtype == object else values
