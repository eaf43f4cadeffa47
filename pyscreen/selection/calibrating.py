"""Fits the monotone link from an index to y.

The index must be honest: each row's from a fit that left the row out. In-sample ones are
overconfident. The index is first bent, to make y's normal scores straight in it.
"""

import math
from dataclasses import replace

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.response import Response
from pyscreen.models import links
from pyscreen.models.nonnegative import nonnegative
from pyscreen.results.calibration import Calibration, Chances, Hazards, Quantiles
from pyscreen.selection.targets import run_starts
from pyscreen.stats.cox import PartialLikelihood
from pyscreen.stats.curves import normal_scores

_MOST_LEVELS, _ROWS_PER_LEVEL = 20, 5  # of a numeric y whose values count as classes
_MOST_POINTS = 400  # of a table in the record
_MOST_ROWS = 2000  # of each class
_MOST_CALIBRATED = 50_000  # rows, evenly spread over y, unless it has classes
_KNOTS = 33
_ROWS_PER_PIECE, _MOST_PIECES = 150, 8  # of the bend
_LEAST_SLOPE = 1e-6  # so that predictions keep the order of an index that says nothing
_SLOPE_SD = 8.0  # of a normal prior on the log odds per sd of the index: separation stays finite
_STRAYS = 0.5  # of a row, that each of two classes lends to the other; set by study_prediction.py
_NODES = 100  # quantiles of η, over which the mean prediction is taken
_CLOSE = 1e-6  # of a log-likelihood to its maximum
_NONE = np.empty(0)


def classes_of(response: Response) -> tuple | None:
    """The labels of y, or its values if they are few."""
    if response.labels is not None or response.event is not None or not response.ranking.tied:
        return response.levels or response.labels
    starts = run_starts(response)
    if len(starts) > min(_MOST_LEVELS, max(len(response) // _ROWS_PER_LEVEL, 2)):
        return None
    return tuple(response.values[response.ranking.rows[starts]].tolist())


def calibrated(response: Response, index: Floats, scores: Floats) -> Calibration:
    """`scores` are those of `targets_of`."""
    classes = classes_of(response)
    if classes is None and len(index) > _MOST_CALIBRATED:
        rows = np.sort(response.ranking.rows[_spaced(len(index), _MOST_CALIBRATED)]).astype(np.intp)
        response, index, scores = response.with_rows(rows), index[rows], scores[:, rows]
    if response.kind == "classes":
        return Calibration(_NONE, _NONE, chances=_chances(index, response.values))
    # More pieces would follow the flat ends of two classes' chances, which is the logit's job.
    pieces = 1 if len(classes or ()) == 2 else min(len(index) // _ROWS_PER_PIECE + 1, _MOST_PIECES)
    link = bend(index, scores[0], pieces)
    eta = links.latent(link, index)
    if response.event is not None:
        return replace(link, hazards=hazards_of(response, eta, None))
    if classes is None:
        return replace(link, quantiles=_quantiles(response, scores[0], eta))
    first = response.ranking.rows[run_starts(response)]
    codes = response.values[first].searchsorted(response.values)
    # Adjacent-category logits, with the classes' normal scores as their places on the scale.
    places = scores[0, first] / (scores[0, first[-1]] - scores[0, first[0]])
    chances = _chances((places[:, None] * eta).T, codes)
    return replace(link, chances=replace(chances, slopes=chances.slopes * places))


def _spaced(count: int, most: int) -> Positions:
    return np.arange(count) if count <= most else np.arange(most) * (count - 1) // (most - 1)


def bend(index: Floats, scores: Floats, pieces: int) -> Calibration:
    """Least squares, with weights of at least 0, on the index and on ramps in its normal scores."""
    from scipy.special import ndtri

    n, order = len(index), index.argsort()
    ordered = index[order]
    knots = ordered[_spaced(n, _KNOTS)]
    knots = knots[np.concatenate([[True], knots[1:] > knots[:-1]])]
    if len(knots) < 2:
        return Calibration(np.array([-1.0, 1.0]), np.zeros(2))
    columns = ((knots - ordered[n // 2]) / (knots[-1] - knots[0]))[:, None]
    ranks = ordered.searchsorted(knots) + ordered.searchsorted(knots, side="right")
    edges = ndtri(np.arange(pieces + 1) / pieces)
    columns = np.hstack([columns, ndtri(ranks / (2 * n))[:, None].clip(edges[:-1], edges[1:])])
    design = np.array([np.interp(ordered, knots, column) for column in columns.T])
    means = design.sum(axis=1) / n
    design -= means[:, None]
    gram = design @ design.T
    gram.flat[:: len(gram) + 1] += 1e-9 * (gram.diagonal() + 1)
    weights = nonnegative(gram, design @ scores[order])
    weights[0] += _LEAST_SLOPE
    return Calibration(knots, (columns - means) @ weights + scores.sum() / n)


def errors_of(residuals: Floats) -> Floats:
    return np.sort(residuals)[_spaced(len(residuals), _MOST_POINTS)]


def _quantiles(response: Response, scores: Floats, eta: Floats) -> Quantiles:
    n, rows = len(scores), response.ranking.rows
    picks = _spaced(n, _MOST_POINTS)
    values = response.values[rows[picks]].astype(np.float64)
    if np.isinf(values[0]) or np.isinf(
        values[-1]
    ):  # an infinite y counts as the nearest finite one
        finite = np.append(values[np.isfinite(values)], [] if np.isfinite(values).any() else [0])
        values = values.clip(finite[0], finite[-1])
    if not response.ranking.tied:
        return Quantiles(scores[rows[picks]], values, errors_of(scores - eta), 1.0)
    quantiles = Quantiles(normal_scores(np.arange(n))[picks], values, errors_of(scores - eta), 1.0)
    mean = links.mean_response(quantiles, np.sort(eta)[_spaced(n, 2 * _NODES + 1)[1::2]]).mean()
    wanted = (response.values.clip(values[0], values[-1]) / n).sum() - values[0]
    return replace(
        quantiles, stretch=float(wanted / (mean - values[0])) if mean > values[0] else 1.0
    )


def _chances(index: Floats, codes: Array) -> Chances:
    """One slope for all the columns of `index` and an offset for each, by Newton's method.

    Few rows overstate the slope, so their classes are smoothed, as in Platt (1999).
    """
    classes, counts = index.shape[1], np.bincount(codes, minlength=index.shape[1])
    index = np.ascontiguousarray(index.T)  # NumPy is slow to sum short rows
    centres, weights = index.sum(axis=1) / len(codes), np.ones(len(codes))
    if counts.max() > _MOST_ROWS:
        order, starts = np.argsort(codes, kind="stable"), counts.cumsum() - counts
        picks = [a + _spaced(m, _MOST_ROWS) for a, m in zip(starts, counts.tolist(), strict=True)]
        rows = order[np.concatenate(picks)]
        index, codes = index.take(rows, axis=1), codes[rows]
        weights = np.maximum(counts / _MOST_ROWS, 1)[codes]
    index, observed = index - centres[:, None], _smoothed(counts).T.take(codes, axis=1) * weights
    size = np.abs(index).max() or 1.0
    ranges = index.max(axis=0) / size - index.min(axis=0) / size
    sd = size * math.sqrt(ranges.dot(ranges) / len(ranges)) or 1.0
    index /= sd
    precision = np.array([_SLOPE_SD**-2, *[1e-3] * classes])
    start = np.concatenate([[0], np.log(counts + 1e-3)])
    totals = np.concatenate([[np.vdot(observed, index)], observed.sum(axis=1)])

    def at(theta: Floats) -> tuple[float, Floats]:
        chances = links.class_chances(Chances(theta[:1], theta[1:]), index.T).T
        loss = -np.vdot(observed, np.log(chances + 1e-300))
        return loss + precision.dot((theta - start) ** 2) / 2, chances

    theta, (loss, chances) = start, at(start)
    # Each row's mean of the statistics that θ multiplies, and the sums of their products.
    means, products = np.empty((classes + 1, len(codes))), np.zeros((classes + 1, classes + 1))
    for _ in range(50):
        tilted = chances * index
        means[0], means[1:] = tilted.sum(axis=0), chances
        sums = means.dot(weights)
        products[0, 1:] = products[1:, 0] = tilted.dot(weights)
        products.flat[:: classes + 2] = sums + precision
        products[0, 0] = np.vdot(tilted * weights, index) + precision[0]
        gradient = totals - sums - precision * (theta - start)
        step = np.linalg.solve(products - (means * weights).dot(means.T), gradient)
        while step.dot(gradient) > _CLOSE and (trial := at(theta + step))[0] > loss:
            step /= 2
        if step.dot(gradient) <= _CLOSE:
            break
        theta, (loss, chances) = theta + step, trial
    if theta[0] < _LEAST_SLOPE:
        theta = np.concatenate([[_LEAST_SLOPE], start[1:]])
    return Chances(np.full(classes, theta[0] / sd), theta[1:] - theta[0] / sd * centres)


def _smoothed(counts: Array) -> Floats:
    """What a row of each class counts as. Every two classes trade alike, so none changes size."""
    present = np.outer(counts > 0, counts > 0)
    classes = int(present.trace())
    traded = present * (2 * _STRAYS / (classes * max(classes - 1, 1)))
    shares = traded / np.maximum(counts, 1)[:, None]
    return shares + np.diag(1 - shares.sum(axis=1))


def hazards_of(response: Response, eta: Floats, slope: float | None) -> Hazards:
    """Cox's model in η, with Breslow's baseline. The slope is fitted unless it is given."""
    assert response.event is not None
    rows = response.ranking.rows
    times, event, eta = response.values[rows].astype(np.float64), response.event[rows], eta[rows]
    if slope is None:
        centred = eta - eta.mean()
        length = float(np.linalg.norm(centred)) or 1.0
        fitted = PartialLikelihood(times, event).fitted_index(centred[:, None] / length)
        slope = max(float(fitted @ centred) / length**2, _LEAST_SLOPE)
    at_risk = np.exp(np.clip(-slope * eta, -300, 300))[::-1].cumsum()[::-1]
    cumulative = np.cumsum(event / at_risk[times.searchsorted(times)])
    finite = times[np.isfinite(times)]
    kept = np.unique(times[event])
    kept = np.unique(np.append(kept[_spaced(len(kept), _MOST_POINTS)], finite[-1:]))
    kept = kept[np.isfinite(kept)]
    return Hazards(slope, kept, cumulative[times.searchsorted(kept, side="right") - 1])
