"""`screen` as a scikit-learn feature selector."""

from typing import Any

from pyscreen._types import Floats, Positions
from pyscreen.data.features import Features
from pyscreen.estimators.options import initialiser
from pyscreen.estimators.transforming import Selector
from pyscreen.screening.screen import screen


class Screener(Selector):
    """Keeps the features that `pyscreen.screen` keeps, and takes all of its options.

    Parameters
    ----------
    given : list of names or positions
        Columns of X to condition on. They pass through to the output.
    min_features : int
        If the rules keep fewer than this, the next best make up the number.
    random_state : int, RandomState or None
        An int is `screen`'s seed. None draws one from NumPy's global generator.
    n_jobs : int
        Threads. None is one, outside a `joblib.parallel_config`, and -1 is every core.

    Attributes
    ----------
    result_ : ScreenResult
        What `screen` found. `min_features` does not alter it.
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

    __init__ = initialiser(screen, min_features=1)

    @property
    def scores_(self) -> Floats:
        return self.result_.scores

    @property
    def pvalues_(self) -> Floats:
        return self.result_.pvalues

    def _run(self, features: Features, y: Any, options: dict[str, Any]) -> Any:
        return screen(features, y, **options)

    def _ranking(self, features: Features, y: Any, options: dict[str, Any]) -> Positions:
        return self.result_.ranking[: self.result_.n_tested]
