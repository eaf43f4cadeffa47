"""`screen` as a scikit-learn feature selector."""

from typing import Any

from pyscreen._types import Floats, Positions
from pyscreen.data.features import Features
from pyscreen.estimators.base import Selector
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

    def __init__(
        self,
        method: str = "omnibus",
        *,
        keep: int | None = None,
        fdr: float | None = None,
        fdr_method: str = "bh",
        threshold: float | None = None,
        permutations: int | None = None,
        null_rank: int = 1,
        null_quantile: float = 0.5,
        max_correlation: float | None = None,
        genomic_control: bool = False,
        given: Any = None,
        response: str = "auto",
        bandit: bool = False,
        bandit_alpha: float = 0.35,
        bandit_eta: float = 1.4,
        bandit_schedule: str = "adaptive",
        min_features: int = 1,
        random_state: Any = 0,
        n_jobs: int | None = None,
        memory: int | str | None = None,
        progress: bool = False,
    ) -> None:
        self._store(locals())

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
