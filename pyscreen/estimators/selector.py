"""`select` as a scikit-learn feature selector that also predicts."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from pyscreen._types import Floats, Positions
from pyscreen.data.features import Features
from pyscreen.estimators.options import initialiser
from pyscreen.estimators.scoring import concordance_scorer
from pyscreen.estimators.transforming import Selector
from pyscreen.screening.screen import screen
from pyscreen.selection.select import select


class ConcordanceSelector(Selector):
    """Keeps the features that `pyscreen.select` chooses, and takes all of its options.

    As the last step of a pipeline it predicts an index, which orders the rows but is not on the
    scale of y, and its `score` is the C-index. For a censored y the index is a risk, higher for a
    shorter life, as in scikit-survival. Unordered classes have an index each, in the order of
    `result_.classes`. For predictions of y, see `ConcordanceRegressor` and `ConcordanceClassifier`.

    Parameters
    ----------
    given, random_state, n_jobs
        As for `Screener`.
    min_features : int
        If the fit has fewer features, `transform` adds the best of a screen.

    Attributes
    ----------
    result_ : SelectResult
        What `select` found. `min_features` alters neither it nor `predict`.
    coef_ : array
        For each column of X, in the direction of `predict`; 0 unless the column was selected.
    support_ : array of bool
        The columns that `transform` keeps.

    Examples
    --------
    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.selection_design("hidden")
    >>> ConcordanceSelector().fit(X, y).get_support(indices=True)
    array([0, 1, 2, 3])
    """

    __init__ = initialiser(select, min_features=1)

    @property
    def coef_(self) -> Floats:
        return 0.0 - self.result_.coef if self._predicts_risk() else self.result_.coef

    def predict(self, X: Any) -> Floats:
        """The index: higher for a higher y, or, if y was censored, for a shorter life."""
        check_is_fitted(self)
        kind = "risk" if self._predicts_risk() else "index"
        return self.result_.predict(self._checked(X), type=kind)

    def score(self, X: Any, y: Any) -> float:
        """The C-index of `predict`; for classes, the mean AUC of each against the rest."""
        return concordance_scorer(self, X, y)

    def _predicts_risk(self) -> bool:
        return self.result_.response_kind == "censored"

    def _run(self, features: Features, y: Any, options: dict[str, Any]) -> Any:
        return select(features, y, **options)

    def _ranking(self, features: Features, y: Any, options: dict[str, Any]) -> Positions:
        shared = {name: options[name] for name in ("given", "response", "n_jobs", "memory")}
        has_classes = features.classes or self.result_.response_kind == "classes"
        result = screen(features, y, "omnibus" if has_classes else "concordance", **shared)
        return result.ranking[: result.n_tested]
