"""What the learners are fitted to: scores that depend only on the order of y."""

import numpy as np

from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.data.response import Response
from pyscreen.stats.curves import normal_density_at

_KEPT_SHARE = 0.3  # of the old scores, which part the rows that an isotonic fit ties


def targets_of(response: Response) -> Floats:
    """A row for each: normal scores, or an indicator for each class."""
    if response.kind == "classes":
        return (response.values == np.arange(len(response.labels or ()))[:, None]) * 1.0
    if response.event is None:
        return ordered_scores(response)[None, response.ranking.positions]
    # Kaplan and Meier's curve gives an event a range of quantiles, and a censored time all beyond.
    times, alive = kaplan_meier(response.values, response.event)
    runs = times.searchsorted(response.values)
    upper = np.where(response.event, alive[runs], alive[runs + 1])
    lower = np.where(response.event, alive[runs + 1], 0)
    return ((normal_density_at(upper) - normal_density_at(lower)) / (upper - lower))[None]


def ordered_scores(response: Response) -> Floats:
    """The normal scores of y, in its order."""
    edges = np.concatenate([run_starts(response), [len(response)]])
    densities, sizes = normal_density_at(edges / edges[-1]), edges[1:] - edges[:-1]
    return ((densities[:-1] - densities[1:]) * edges[-1] / sizes).repeat(sizes)


def respaced(targets: Floats, index: Floats) -> Floats:
    """Scores in the same order and of the same sd, but spaced as the `index` rises along them.

    A skewed index is then straight in them, as it would be in y if y were linear in it.
    """
    from scipy.optimize import isotonic_regression

    if len(targets) > 1:  # classes have no order
        return targets
    _, runs, sizes = np.unique(targets[0], return_inverse=True, return_counts=True)
    rising = isotonic_regression(np.bincount(runs, index) / sizes, weights=sizes).x[runs]
    scores = (rising - rising.mean()) / (rising.std() or 1) + _KEPT_SHARE * targets / targets.std()
    return scores * (targets.std() / scores.std())


def run_starts(response: Response) -> Positions:
    """In the order of y, where each of its distinct values begins."""
    ranks = response.ranking.ranks
    return np.concatenate([[True], ranks[1:] != ranks[:-1]]).nonzero()[0]


def kaplan_meier(times: Array, event: Bools) -> tuple[Array, Floats]:
    """The distinct times, and the share alive before the first and then after each."""
    distinct, runs, counts = np.unique(times, return_inverse=True, return_counts=True)
    hazards = np.bincount(runs, event) / counts[::-1].cumsum()[::-1]
    return distinct, np.append(1, np.cumprod(1 - hazards))
