"""Features that the search left out, but whose credit a covariate may be taking.

As in double selection (Belloni, Chernozhukov and Hansen 2014), they are sought among the features
that predict the covariate, and so need far less evidence in y than a term does.
"""

from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats
from pyscreen.selection.candidates import Support
from pyscreen.selection.evidence import critical_deviance, on_one_df
from pyscreen.selection.model import Model
from pyscreen.selection.scans import factor_chi_squares

# Both are family-wise: over all the features, and over those that track a covariate.
_TRACKING_LEVEL, _CONFOUNDING_LEVEL = 0.1, 0.1
_MOST_SUSPECTS = 5
_COVARIATES_AT_ONCE = 32


class Suspects(NamedTuple):
    columns: list[Floats]  # of each, with a row for each position
    critical: float  # the deviance, on the scale of χ²₁, at which one counts as a confounder


def suspects(model: Model, support: Support) -> Suspects:
    """Those that would bias a covariate most, best first."""
    if not model.n_given:
        return Suspects([], np.inf)
    candidates = model.candidates
    tracking = _tracking(model, support)
    tracking[[k for k in support if k < candidates.p]] = 0
    tracking[tracking < critical_deviance(_TRACKING_LEVEL / model.n_given, candidates.p)] = 0
    if not (count := int(np.count_nonzero(tracking))) or model.is_perfect(support):
        return Suspects([], np.inf)
    # The scores are beyond the covariates' curves, which may leave nothing of a confounder.
    bias = np.sqrt(tracking) * (1 + model.scores(support, None)[:, 0])
    best = np.argsort(-bias, kind="stable")[: min(count, _MOST_SUSPECTS)].tolist()
    columns = [part.winsorised.T for part in candidates.fetch(best)]
    return Suspects(columns, critical_deviance(_CONFOUNDING_LEVEL, count))


def _tracking(model: Model, support: Support) -> Floats:
    """Each candidate's largest χ²₁ for what the rest of the model leaves of a covariate."""
    candidates, matrix = model.candidates, model.matrix(support)
    largest, precision = np.zeros(candidates.p), matrix.precision[: matrix.n_given]
    for start in range(0, len(precision), _COVARIATES_AT_ONCE):
        left = precision[start : start + _COVARIATES_AT_ONCE].dot(matrix.winsorised)
        left /= np.linalg.norm(left, axis=1, keepdims=True)
        squares = candidates.products(left) ** 2
        if candidates.has_factors:
            between, df = factor_chi_squares(candidates, left)
            squares[candidates.is_factor] = on_one_df(candidates.n * between, df[:, None])
        largest = np.maximum(largest, squares.max(axis=1))
    return largest
