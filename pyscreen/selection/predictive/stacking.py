"""Weights for the learners and their penalties, from their held-out predictions."""

from collections.abc import Sequence

import numpy as np

from pyscreen._types import Floats
from pyscreen.models.nonnegative import nonnegative

# These were set by benchmarks/study_prediction.py.
PRIOR_ROWS = 10  # what the prior weights count for
SPHERE_ROWS = 20  # for each class, by which the covariance within the classes is shrunk to a sphere


def stacked(paths: Sequence[Floats], priors: Floats, wanted: Floats, masks: Floats) -> list[Floats]:
    """For each path's learners and λ, a weight in each set, chosen on that set's own rows.

    So no fold has a say in the weights by which it is predicted. `paths` are as `Paths.held_out`,
    and `wanted` is what they predict: targets by rows.
    """
    within = [_by_lambda(path, wanted, masks) for path in paths]
    across = np.empty((len(masks), len(priors)))
    for k, mask in enumerate(masks):
        parts = [
            np.einsum("ml,mltn->mtn", w[k], path) for w, path in zip(within, paths, strict=True)
        ]
        learners = (np.vstack(parts) * mask).reshape(len(priors), -1)
        across[k] = _shrunk_weights(learners, wanted.ravel(), priors, PRIOR_ROWS / mask.sum())
    shares = np.split(across, np.cumsum([len(path) for path in paths])[:-1], axis=1)
    return [w * share[:, :, None] for w, share in zip(within, shares, strict=True)]


def _by_lambda(path: Floats, wanted: Floats, masks: Floats) -> Floats:
    """In proportion to the held-out likelihood under normal errors, RSS^(−n/2)."""
    errors = np.array([((own - wanted) ** 2).sum(axis=1) @ masks.T for own in path])
    logs = -masks.sum(axis=1) / 2 * np.log(errors + 1e-300)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.moveaxis(weights / weights.sum(axis=1, keepdims=True), 2, 0)


def _shrunk_weights(learners: Floats, wanted: Floats, priors: Floats, strength: float) -> Floats:
    """Least squares with weights of at least 0 (Breiman 1996), shrunk towards the `priors`."""
    gram = learners @ learners.T
    ridge = strength * gram.diagonal().mean() + 1e-100
    weights = nonnegative(gram + ridge * np.eye(len(gram)), learners @ wanted + ridge * priors)
    # If nothing predicts, the index should still order the rows. Its calibration flattens it.
    return weights + 1e-3 * priors


def discriminants(held_out: Floats, indicators: Floats, masks: Floats) -> Floats:
    """For each set, the offsets and then the matrix that turn fitted indicators into log odds.

    Least squares on indicators hides a class that lies between two others. Linear discriminant
    analysis of the fitted values does not (Hastie, Tibshirani and Buja 1994).
    """
    found, classes = [], len(indicators)
    for mask in masks:
        members, n = indicators * mask, mask.sum()
        counts, centre = members.sum(axis=1), held_out @ mask / n
        values = (held_out - centre[:, None]) * mask
        means = members @ values.T / (counts[:, None] + 1e-9)
        total = values @ values.T
        within = total - (means.T * counts) @ means

        within += np.eye(classes) * (SPHERE_ROWS * total.trace() / n + 1e-100)
        mixing = np.linalg.solve(within / (n + SPHERE_ROWS * classes), means.T).T
        offsets = np.log(counts + 0.5) - (mixing * (means / 2 + centre)).sum(axis=1)
        found.append(np.column_stack([offsets, mixing]))
    return np.array(found)
