"""A censored response as residuals whose mean is 0 however long a row was followed."""

import numpy as np

from pyscreen._types import Floats
from pyscreen.stats.pairs import Pairs

_RIDGE = 0.5  # keeps the hazard finite where the covariates separate the events


def martingale_residuals(
    pairs: Pairs, basis: Floats, *, by_follow_up: bool
) -> tuple[Floats, Floats]:
    """Expected less observed events under Cox's model in `basis`, and their variances, by place.

    Each time counts by the share of rows still alive (Peto and Prentice), or if `by_follow_up` by
    the share still at risk (Gehan), as in the concordance.
    """
    n, event = len(basis), pairs.event.astype(np.float64)
    sizes = np.diff(pairs.bounds)
    first, last = np.repeat(pairs.bounds[:-1], sizes), np.repeat(pairs.bounds[1:] - 1, sizes)

    def expected(log_hazard: Floats, weights: Floats | float) -> Floats:
        hazard = np.exp(log_hazard - log_hazard.max())
        at_risk = hazard[::-1].cumsum()[::-1][first]
        return hazard * (weights * event / at_risk).cumsum()[last]

    design, size = basis * np.sqrt(n), basis.shape[1]
    coefficients = np.zeros(size)
    for _ in range(100 if size else 0):
        counts = expected(design @ coefficients, 1)
        curvature = (design.T * counts) @ design + _RIDGE * np.eye(size)
        step = np.linalg.solve(curvature, design.T @ (event - counts) - _RIDGE * coefficients)
        change = np.abs(design @ step).max()
        coefficients += step / max(change, 1)
        if change < 1e-4:
            break
    log_hazard, weights = design @ coefficients, (n - first) / n
    if not by_follow_up:
        weights = np.cumprod(np.r_[1.0, 1 - event / np.arange(n, 0, -1)])[first]
    return expected(log_hazard, weights) - weights * event, expected(log_hazard, weights**2)
