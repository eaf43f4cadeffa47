"""scikit-learn estimators, score functions and a scorer, thin over `screen` and `select`."""

try:
    import sklearn  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "pyscreen.estimators needs scikit-learn; run `pip install scikit-learn`", name=error.name
    ) from error

from pyscreen.estimators.predictors import ConcordanceClassifier, ConcordanceRegressor
from pyscreen.estimators.scoring import concordance_scorer, score_function
from pyscreen.estimators.screener import Screener
from pyscreen.estimators.selector import ConcordanceSelector

__all__ = [
    "ConcordanceClassifier",
    "ConcordanceRegressor",
    "ConcordanceSelector",
    "Screener",
    "concordance_scorer",
    "score_function",
]
