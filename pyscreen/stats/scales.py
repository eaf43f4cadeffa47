"""The scales on which effects may add up, each as a regression of y on a basis."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pyscreen._types import Array, Floats
from pyscreen.data.response import Response
from pyscreen.stats.cox import PartialLikelihood

# These were set by benchmarks/study_interactions.py.
_SATURATION = 2.0  # residuals count as tanh(e / (2 sd)), which is 98% efficient for normal errors
_MOST_GRADES = 48
_MOST_CLASSES = 16
# Expected and observed events both estimate a martingale residual's variance. Alone, the first
# gives too heavy a tail and the second too light a one.
_OBSERVED_SHARE = 1 / 3
_FEWEST_COUNTS, _LARGEST_COUNT = 6, 30  # a count's distinct values, and its median
_LARGEST_TIE = 0.25  # with a greater share at one value, y is a count or has a floor
_RIDGE = 0.05  # keeps an index finite where the basis separates the classes
_STEPS, _TOLERANCE = 40, 1e-3


class Fit(NamedTuple):
    """Each array has a row for y, or one for each of its classes, and a column for each sample."""

    index: Floats  # type: ignore[assignment]  # hides tuple.index
    residuals: Floats  # the log-likelihood's slope in the index
    curvatures: Floats  # and minus its second derivative
    variances: Floats  # of the residuals under the model, up to a factor


class Scale(NamedTuple):
    name: str
    fit: Callable[[Floats], Fit]  # on a constant and a centred, orthonormal basis
    is_dispersed: bool = False  # whether y's variance can change apart from its mean
    classes: tuple[str, ...] = ()

    @property
    def is_binary(self) -> bool:
        """Whether each residual is an indicator less its chance."""
        return self.name == "log odds"


def scales_for(response: Response) -> list[Scale]:
    """The usual scale for this kind of y, and then any other that may suit it better."""
    values = response.values
    if response.event is not None:
        rows = response.ranking.rows
        cox = PartialLikelihood(values[rows], response.event[rows])
        return [Scale("log hazard", partial(_hazards, cox, rows))]
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if response.kind == "classes":
        return [_class_scale(response, codes, sizes)]
    if len(sizes) == 2:
        return [Scale("log odds", partial(_cumulative_odds, codes))]
    middles = (sizes.cumsum() - sizes / 2) * (_MOST_GRADES / len(values))
    grades = np.unique(middles.astype(np.intp), return_inverse=True)[1]
    graded = codes if len(sizes) <= _MOST_GRADES else grades[codes]
    ordinal = Scale("ordinal", partial(_cumulative_odds, graded), is_dispersed=True)
    if response.labels is not None or not np.isfinite(values).all():
        return [ordinal]
    scales, numbers = [ordinal], values.astype(np.float64)
    if sizes.max() <= _LARGEST_TIE * len(values):
        if numbers.min() > 0:
            scales.insert(0, _location_scale("log values", np.log(numbers)))
        scales.insert(0, _location_scale("values", numbers))
    if len(sizes) >= _FEWEST_COUNTS and _are_counts(numbers):
        scales.insert(0, Scale("log mean", partial(_rates, numbers), is_dispersed=True))
    return scales


def _location_scale(name: str, y: Floats) -> Scale:
    y = np.ldexp(y, -np.frexp(np.abs(y).max())[1])
    return Scale(name, partial(_location, y - np.median(y)), is_dispersed=True)


def _are_counts(y: Floats) -> bool:
    """Small whole numbers that lean to the right, and vary about as much as Poisson's or more."""
    if y.min() < 0 or y.max() > 2**53 or np.median(y) > _LARGEST_COUNT or (y % 1).any():
        return False
    return bool(y.var() > 0.8 * y.mean() and ((y - y.mean()) ** 3).mean() > 0.4 * y.std() ** 3)


def _class_scale(response: Response, codes: Array, sizes: Array) -> Scale:
    assert response.labels is not None
    order = np.argsort(-sizes, kind="stable")
    names = [response.labels[k] for k in np.unique(response.values)[order]]
    if len(names) > _MOST_CLASSES:
        names[_MOST_CLASSES - 1 :] = ["(rare)"]
    members = np.minimum(np.argsort(order), len(names) - 1)[codes] == np.arange(len(names))[:, None]
    return Scale("log odds", partial(_class_odds, members), classes=tuple(names))


def _design(basis: Floats) -> Floats:
    return np.column_stack([np.ones(len(basis)), basis * len(basis) ** 0.5])


def _solved(design: Floats, weights: Floats, slope: Floats, ridge: float) -> Array:
    hessian: Array = (design.T * weights) @ design + ridge * np.eye(len(slope))
    return np.linalg.solve(hessian, slope)


def _location(y: Floats, basis: Floats) -> Fit:
    """An M-estimate by reweighted least squares, with the sd from the median absolute residual."""
    design, n = _design(basis), len(y)
    index, least = np.zeros(n), 1e-9 * np.median(np.abs(y))
    if basis.size:
        index = design @ (design.T @ y / n)
    for _ in range(_STEPS):
        errors = y - index
        sd = 1.4826 * np.median(np.abs(errors))
        if sd <= least:  # the basis explains y
            return Fit(*np.array([index, np.zeros(n), np.ones(n), np.ones(n)])[:, None])
        scaled = np.maximum(np.abs(errors) / (_SATURATION * sd), 1e-8)
        weights = np.tanh(scaled) / scaled
        move = design @ _solved(design, weights, (weights * errors) @ design, 1e-12)
        index = index + move
        if np.abs(move).max() < _TOLERANCE * sd:
            break
    residuals = np.tanh((y - index) / (_SATURATION * sd))
    return Fit(*np.array([index / sd, residuals, 1 - residuals**2, np.ones(n)])[:, None])


def _rates(y: Floats, basis: Floats) -> Fit:
    """Poisson's log-linear model, by Newton's method."""
    design, index = _design(basis), np.full(len(y), np.log(y.mean()))
    slopes = np.zeros(design.shape[1])
    for _ in range(_STEPS):
        means = np.exp(index)
        slope = (y - means) @ design - _RIDGE * np.r_[0, slopes[1:]]
        step = _solved(design, means, slope, _RIDGE)
        if step @ slope < _TOLERANCE**2:
            break
        step /= max((design @ step).max() / 2, 1)
        slopes, index = slopes + step, index + design @ step
    # A gamma-distributed rate adds φ μ² to the variance.
    excess = max(((y - means) ** 2 - means).sum() / (means @ means), 0)
    weights = 1 / (1 + excess * means)
    return Fit(*np.array([index, (y - means) * weights, *[means * weights] * 2])[:, None])


def _logistic(values: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(values / 2)


def _cumulative_odds(grades: Array, basis: Floats) -> Fit:
    """McCullagh's (1980) model, P(y ≤ k) = F(θ[k] − index) with F logistic, by Newton's method.

    A row between the cuts l and u has the likelihood F(u) (1 − F(l)) (1 − exp(l − u)).
    """
    design, sizes = _design(basis)[:, 1:], np.bincount(grades)
    below, count = sizes.cumsum()[:-1], len(sizes) - 1
    members = grades == np.arange(count + 1)[:, None]

    def state(point: Floats) -> tuple[float, Floats, Floats]:
        cuts, slopes = np.r_[-np.inf, point[:count], np.inf], point[count:]
        if not (np.diff(cuts) > 0).all():
            return np.inf, cuts, cuts
        upper, lower = cuts[[grades + 1, grades]] - design @ slopes
        loss = np.logaddexp(0, -upper).sum() + np.logaddexp(0, lower).sum()
        loss += _RIDGE * slopes @ slopes / 2 - sizes @ np.log(-np.expm1(-np.diff(cuts)))
        return loss, _logistic(upper), _logistic(lower)

    point = np.r_[np.log(below / (len(grades) - below)), np.zeros(design.shape[1])]
    loss, upper, lower = state(point)
    for _ in range(_STEPS if design.size else 0):
        high, low = upper * (1 - upper), lower * (1 - lower)
        odds = 1 / np.expm1(np.minimum(np.diff(point[:count]), 700))
        pull, stiffness = np.pad(sizes[1:-1] * [odds, odds * (1 + odds)], [(0, 0), (1, 1)])
        at_cuts = members[:-1] * high + members[1:] * low
        slope = np.r_[
            np.bincount(grades, 1 - upper)[:-1] - np.bincount(grades, lower)[1:] - np.diff(pull),
            (upper + lower - 1) @ design - _RIDGE * point[count:],
        ]
        among_cuts = np.diag(at_cuts.sum(axis=1) + stiffness[:-1] + stiffness[1:] + 1e-9)
        among_cuts -= np.diag(stiffness[1:-1], 1) + np.diag(stiffness[1:-1], -1)
        cross = -at_cuts @ design
        among_slopes = (design.T * (high + low)) @ design + _RIDGE * np.eye(design.shape[1])
        step = np.linalg.solve(np.block([[among_cuts, cross], [cross.T, among_slopes]]), slope)
        if step @ slope < _TOLERANCE**2:
            break
        while (trial := state(point + step))[0] > loss + 1e-9 * abs(loss):
            step /= 2
        point, (loss, upper, lower) = point + step, trial
    index = design @ point[count:]
    chances = np.diff(_logistic(point[:count, None] - index), axis=0, prepend=0, append=1)
    variances = (1 - (chances * chances * chances).sum(axis=0)) / 3  # Li and Shepherd (2012)
    curvatures = upper * (1 - upper) + lower * (1 - lower)
    return Fit(*np.array([index, upper + lower - 1, curvatures, variances.clip(0)])[:, None])


def _class_odds(members: Array, basis: Floats) -> Fit:
    """The multinomial logit, by a Newton step for one class after another."""
    design = _design(basis)
    slopes = np.zeros((len(members), design.shape[1]))
    slopes[:, 0] = np.log(members.mean(axis=1))
    odds, penalised = np.exp(slopes @ design.T), np.arange(design.shape[1]) > 0
    for _ in range(_STEPS if basis.size else 0):
        gain = 0.0
        for k, member in enumerate(members):
            chance = odds[k] / odds.sum(axis=0)
            slope = (member - chance) @ design - _RIDGE * penalised * slopes[k]
            step = _solved(design, chance * (1 - chance), slope, _RIDGE)
            slopes[k] += step / max(float(np.linalg.norm(step)), 1)
            odds[k], gain = np.exp((design @ slopes[k]).clip(-300, 300)), gain + step @ slope
        if gain < 10 * _TOLERANCE:
            break
    chances = odds / odds.sum(axis=0)
    index, variances = slopes @ design.T, chances * (1 - chances)
    return Fit(index - index.mean(axis=0), members - chances, variances, variances)


def _hazards(cox: PartialLikelihood, rows: Array, basis: Floats) -> Fit:
    """Cox's model. As everywhere, a higher index means a longer life."""
    index = cox.fitted_index(basis[rows])
    _, residuals, expected = cox.evaluate(index)
    by_row = np.empty((4, 1, len(rows)))
    by_row[:, 0, rows] = index, residuals, expected, expected - _OBSERVED_SHARE * residuals
    return Fit(*by_row)
