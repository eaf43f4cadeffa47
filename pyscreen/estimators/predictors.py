"""`select(goal="predict")` as a scikit-learn classifier and regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from pyscreen._types import Array, Floats
from pyscreen.data.column import Categorical
from pyscreen.estimators.base import Estimator
from pyscreen.estimators.options import initialiser
from pyscreen.selection.select import select


class _Predictor(Estimator):
    def _predicted(self, X: Any, kind: str) -> Array:
        check_is_fitted(self)
        return self.result_.predict(self._checked(X), type=kind)

    def _target(self, y: Any) -> Array:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return column_or_1d(y, warn=True)


class ConcordanceClassifier(ClassifierMixin, _Predictor):
    """Predicts classes and their probabilities by `pyscreen.select`, and takes all of its options.

    Parameters
    ----------
    goal : {"predict", "explain"}
        By default the best prediction; `max_features` then asks for a short list of features.
    given, random_state, n_jobs
        As for `Screener`.

    Attributes
    ----------
    result_ : SelectResult
        The fit, with its own out-of-fold performance.
    classes_ : array
        The labels, sorted, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ConcordanceClassifier().fit(X, y).predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """

    __init__ = initialiser(select, goal="predict")

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the model. Rows that share a value of `groups` are related."""
        y = self._target(y)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) == 1:
            raise ValueError(f"y holds one class ({classes[0]}), but at least two are needed")
        labelled = Categorical(codes, list(map(str, classes)))
        features, _, options = self._arguments(X, y, groups)
        self.result_ = select(features, labelled, **options)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        chances = self._predicted(X, "probability")
        return chances[:, [self.result_.classes.index(str(label)) for label in self.classes_]]

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class ConcordanceRegressor(RegressorMixin, _Predictor):
    """Predicts y, in its own units, by `pyscreen.select`, and takes all of its options.

    Parameters
    ----------
    goal : {"predict", "explain"}
        By default the best prediction; `max_features` then asks for a short list of features.
    given, random_state, n_jobs
        As for `Screener`.

    Attributes
    ----------
    result_ : SelectResult
        The fit, with its own out-of-fold performance.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(300, 500))
    >>> y = np.exp((X[:, 1] - X[:, 2]) / 2)
    >>> ConcordanceRegressor().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.9
    True
    """

    __init__ = initialiser(select, goal="predict")

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the model. Rows that share a value of `groups` are related."""
        y = self._target(y).astype(np.float64)
        assert_all_finite(y, input_name="y")
        features, y, options = self._arguments(X, y, groups)
        self.result_ = select(features, y, **options)
        return self

    def predict(self, X: Any) -> Floats:
        """The expected y of each row."""
        check_is_fitted(self)
        if len(self.result_.classes or ()) != 2:
            return self._predicted(X, "response")
        # Of two values, "response" would be the chance of the higher.
        return self._predicted(X, "probability") @ np.array(self.result_.classes, dtype=np.float64)
