"""`screen` as a scikit-learn feature selector."""

from typing import Any

import numpy as np

from pyscreen._options import whole_number
from pyscreen._types import Floats, Positions
from pyscreen.data.features import Features
from pyscreen.estimators.options import initialiser
from pyscreen.estimators.transforming import Selector
from pyscreen.screening.markers import markers
from pyscreen.screening.screen import screen


class Screener(Selector):
    """Keeps the features that `pyscreen.screen` keeps, and takes all of its options.

    Parameters
    ----------
    given : list of names or positions
        Columns of X to condition on. They pass through to the output.
    per_class : int
        For a y of classes, also keep this many of each one's best `markers`, so that no class is
        left without. They take the places of the weakest features that the rules keep.
    min_features : int
        If the rules keep fewer than this, the next best make up the number.
    random_state : int, RandomState or None
        An int is `screen`'s seed. None draws one from NumPy's global generator.
    n_jobs : int
        Threads. None is one, outside a `joblib.parallel_config`, and -1 is every core.

    Attributes
    ----------
    result_ : ScreenResult
        What `screen` found. `per_class` and `min_features` do not alter it.
    scores_, pvalues_ : array
        One for each column of X.
    support_ : array of bool
        The columns that `transform` keeps.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 1000))
    >>> Screener(keep=1).fit(X, X[:, 7] ** 2).get_support(indices=True)
    array([7])
    """

    per_class: int | None
    __init__ = initialiser(screen, per_class=None, min_features=1)

    @property
    def scores_(self) -> Floats:
        return self.result_.scores

    @property
    def pvalues_(self) -> Floats:
        return self.result_.pvalues

    def _run(self, features: Features, y: Any, options: dict[str, Any]) -> Any:
        if options.pop("per_class") is not None:
            whole_number("per_class", self.per_class, 1)
        return screen(features, y, **options)

    def _kept(self, features: Features, y: Any, options: dict[str, Any]) -> Positions:
        selected = self.result_.selected
        if self.per_class is None:
            return selected
        shared: Any = {name: options.get(name) for name in ("given", "groups", "n_jobs", "memory")}
        ranking = markers(features, y, **shared).ranking
        best: list[int] = []
        for _ in range(int(self.per_class)):
            for ranked in ranking:  # a feature that leads two classes serves the first
                best += [k for k in ranked[: len(best) + 1].tolist() if k not in best][:1]
        others = selected[~np.isin(selected, best)]
        return np.concatenate([best, others[: max(len(selected) - len(best), 0)]]).astype(np.intp)

    def _ranking(self, features: Features, y: Any, options: dict[str, Any]) -> Positions:
        return self.result_.ranking[: self.result_.n_tested]
