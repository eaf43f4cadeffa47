"""Score functions for SelectKBest and its kin, and the C-index as a scorer."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from pyscreen._options import choice
from pyscreen._types import Array, Floats
from pyscreen.data.response import Survival
from pyscreen.results.selection import SelectResult
from pyscreen.screening.methods import METHODS
from pyscreen.screening.screen import screen
from pyscreen.stats.pairs import concordance


def score_function(method: str = "omnibus", **options: Any) -> Callable[[Any, Any], Any]:
    """A `score_func` for SelectKBest, SelectPercentile, SelectFdr, SelectFpr or SelectFwe.

    Parameters
    ----------
    method, **options
        For `screen`, with one thread by default.

    Returns
    -------
    function of X and y
        It gives the standardised scores by which `screen` ranks, which are comparable whatever a
        column's ties, and the p-values.

    Examples
    --------
    >>> from sklearn.feature_selection import SelectKBest
    >>> X = np.random.default_rng(0).normal(size=(200, 1000))
    >>> SelectKBest(score_function("xi"), k=1).fit(X, X[:, 7] ** 2).get_support(indices=True)
    array([7])
    """
    return partial(_scores, method=choice("method", method, METHODS), **{"n_jobs": 1, **options})


def _scores(X: Any, y: Any, **options: Any) -> tuple[Floats, Floats]:
    result = screen(X, y, **options)
    # scikit-learn marks a constant column by NaN; -inf would upset its percentiles.
    return np.where(result.strengths > -np.inf, result.strengths, np.nan), result.pvalues.copy()


def concordance_scorer(estimator: Any, X: Any, y: Any) -> float:
    """The C-index of an estimator's predictions, for use as `scoring=`.

    For a censored y, a prediction is a risk, as in scikit-survival. For a classifier of two
    classes this is the area under the ROC curve, and of more, its mean over each against the rest.

    Parameters
    ----------
    estimator : a fitted estimator, pipeline or search
    X, y
        The rows on which to score it.

    Returns
    -------
    float

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = [[1], [2], [3], [4], [5]], [1, 3, 2, 4, 50]
    >>> concordance_scorer(LinearRegression().fit(X, y), X, y)
    0.9
    """
    if is_classifier(estimator) and len(estimator.classes_) == 2:
        high = np.asarray(y) == estimator.classes_[1]
        if hasattr(estimator, "decision_function"):
            return concordance(estimator.decision_function(X), high)
        return concordance(estimator.predict_proba(X)[:, 1], high)
    if is_classifier(estimator) and hasattr(estimator, "predict_proba"):
        return _mean_auc(estimator.predict_proba(X), np.asarray(y), estimator.classes_)
    model = getattr(estimator, "best_estimator_", estimator)
    last = model[-1] if isinstance(model, Pipeline) else model
    fit = getattr(last, "result_", None)
    if isinstance(fit, SelectResult) and fit.response_kind == "classes":
        chances = softmax(estimator.predict(X), axis=1)
        return _mean_auc(chances, np.asarray(y).astype(str), map(str, fit.classes or ()))
    censored = isinstance(y, Survival) or (isinstance(y, np.ndarray) and bool(y.dtype.names))
    # The few scikit-survival models that predict a time say so by this attribute.
    is_risk = censored and getattr(model, "_predict_risk_score", True)
    return concordance(estimator.predict(X), y, reverse=is_risk)


def _mean_auc(chances: Floats, y: Array, classes: Iterable[Any]) -> float:
    pairs = zip(chances.T, (y == label for label in classes), strict=True)
    return float(np.mean([concordance(chance, own) for chance, own in pairs if own.any()]))
