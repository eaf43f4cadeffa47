"""From an index to y: its mean, an interval, the chance of each class, or a survival curve."""

import numpy as np

from pyscreen._types import Floats
from pyscreen.results.calibration import Calibration, Chances, Hazards, Quantiles

_NODES = 64  # of the sum over the errors
_ROWS = 4096  # at a time, where each needs many numbers
_LARGEST_EXPONENT = 300


def latent(calibration: Calibration, index: Floats) -> Floats:
    knots, values = calibration.knots, calibration.latent
    if not len(knots):
        return index
    slopes = [(values[k + 1] - values[k]) / (knots[k + 1] - knots[k]) for k in (0, -2)]
    beyond = slopes[0] * np.minimum(index - knots[0], 0)
    return np.interp(index, knots, values) + beyond + slopes[1] * np.maximum(index - knots[-1], 0)


def _quantile(quantiles: Quantiles, scores: Floats) -> Floats:
    if not len(quantiles.values):
        return scores
    return np.interp(scores, quantiles.scores, quantiles.values)


def mean_response(quantiles: Quantiles, eta: Floats) -> Floats:
    """The mean of Q(η + ε) over the errors: Duan's (1983) smearing estimate."""
    count = min(_NODES, len(quantiles.errors))
    shares = np.linspace(0, 1, len(quantiles.errors))
    nodes = np.interp((np.arange(count) + 0.5) / count, shares, quantiles.errors)
    parts = (eta[top : top + _ROWS, None] + nodes for top in range(0, len(eta) or 1, _ROWS))
    mean = np.hstack([(_quantile(quantiles, part) / count).sum(axis=1) for part in parts])
    least, greatest = quantiles.values[[0, -1]]
    if quantiles.stretch == 1:
        return mean
    return np.minimum(least + quantiles.stretch * (mean - least), greatest)


def interval(quantiles: Quantiles, eta: Floats, level: float, n: int) -> Floats:
    """A new error falls below the k-th of n with chance k/(n + 1), as in conformal prediction."""
    shares = np.linspace(1, n, len(quantiles.errors)) / (n + 1)
    ends = np.interp([(1 - level) / 2, (1 + level) / 2], shares, quantiles.errors)
    return _quantile(quantiles, eta[:, None] + ends)


def class_chances(chances: Chances, eta: Floats) -> Floats:
    """`eta` has a column for each of unordered classes, and is one vector for ordered ones."""
    logs = (eta if eta.ndim > 1 else eta[:, None]) * chances.slopes + chances.offsets
    odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def survival(hazards: Hazards, eta: Floats, times: Floats) -> Floats:
    cumulative = np.append(0, hazards.cumulative)[hazards.times.searchsorted(times, side="right")]
    risks = np.exp(np.minimum(-hazards.slope * eta, _LARGEST_EXPONENT))
    return np.exp(-np.outer(risks, cumulative))


def mean_survival(hazards: Hazards, eta: Floats) -> Floats:
    """The area under the curve up to the end of follow-up: the restricted mean."""
    times = hazards.times
    parts = np.array_split(eta, len(eta) // _ROWS + 1)
    return times[0] + np.hstack([survival(hazards, e, times[:-1]) @ np.diff(times) for e in parts])
