"""Terms that only make up for what the index leaves out, and say nothing of y themselves.

The index is linear in the covariates, and has a feature's mean in its missing cells. A correlate
of a covariate's curve, or of the values behind those gaps, therefore improves the fit. A likelihood
is blind to related rows too, whose shared noise any feature of their groups can fit.
"""

from collections.abc import Iterator

import numpy as np

from pyscreen._types import Floats
from pyscreen.selection.candidates import Support
from pyscreen.selection.criterion import without
from pyscreen.selection.model import Model

_SURVIVING_SHARE = 0.5  # of its evidence, which a term that falls below its threshold must keep


def without_artefacts(model: Model, support: Support) -> Support:
    """Drops, weakest first, each term whose evidence goes once these are allowed for."""
    while suspects := sorted(_suspects(model, support)):
        support = without(support, suspects[0][1])
    return support


def _suspects(model: Model, support: Support) -> Iterator[tuple[float, int]]:
    """Each such term, after its gain."""
    is_blind = len(model.covariates) > model.n_given or model.related is not None
    parts = zip(support, model.candidates.fetch(support), strict=True)
    gappy = {term for term, part in parts if part.missing is not None}
    for term in support:
        others, own = without(support, term), set(model.criterion.features((term,)))
        has_gaps = bool(set(model.criterion.features(tuple(gappy))) - own)
        if not (has_gaps or is_blind) or model.is_perfect(others):
            continue
        threshold = model.threshold(others, term)
        if is_blind and model.settings.tune != "cv" and model.gain(others, term) < threshold:
            yield model.gain(others, term), term
            continue
        fair = _gain_beside_gaps(model, others, term) if has_gaps else model.gain(others, term)
        if fair < threshold and fair < _SURVIVING_SHARE * _plain_gain(model, others, term):
            yield fair, term


def _plain_gain(model: Model, support: Support, term: int) -> float:
    """Given the model matrix alone, without the covariates' curves."""
    matrix, (own,) = model.matrix(support), model.candidates.fetch((term,))
    known, residuals = matrix.winsorised, np.atleast_2d(model.residuals(support))
    columns = _residuals(own.winsorised, known)
    return model.test(support, columns, _residuals(residuals, known))


def _gain_beside_gaps(model: Model, support: Support, term: int) -> float:
    """Once each gap holds its least-squares prediction from the other columns and `term`."""
    matrix, (own,) = model.matrix(support), model.candidates.fetch((term,))
    columns = np.vstack([matrix.winsorised, own.winsorised, np.ones(matrix.n)])
    gram, change = columns.dot(columns.T), np.zeros_like(matrix.winsorised)
    most_missing = 0.0
    for other, at in matrix.slices.items():
        if (missing := model.candidates.fetch((other,))[0].missing) is None:
            continue
        rest, unseen = np.r_[: at.start, at.stop : len(columns)], columns[:, missing]
        seen = gram - unseen.dot(unseen.T)
        slopes = np.linalg.lstsq(seen[np.ix_(rest, rest)], seen[rest, at], rcond=None)[0]
        change[at, missing] = slopes.T.dot(unseen[rest]) - unseen[at]
        most_missing = max(most_missing, float(missing.mean()))
    residuals = np.atleast_2d(model.shifted_residuals(support, change))
    known = np.vstack([model.covariates, matrix.winsorised + change])
    gain = model.test(support, _residuals(own.winsorised, known), _residuals(residuals, known))
    # The error of the predictions inflates the score's variance by at most 1/(1 − missing share).
    return (1 - most_missing) * gain


def _residuals(vectors: Floats, columns: Floats) -> Floats:
    columns = np.vstack([columns, np.ones(vectors.shape[1])])
    slopes = np.linalg.lstsq(columns.dot(columns.T), columns.dot(vectors.T), rcond=None)[0]
    return vectors - slopes.T.dot(columns)
