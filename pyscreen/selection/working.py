"""Working models: the unpenalised regressions on whose scale a selection's terms are tested.

A concordance fit has unit length, where a coefficient near ±1 has no normal law. So its terms are
refitted where they are free. Rows come in the order of y, and columns are standardised.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.response import Response
from pyscreen.models.families import FAMILIES, Family
from pyscreen.models.likelihood import Likelihood
from pyscreen.selection.targets import run_starts
from pyscreen.stats.projection import orthonormal_basis

_FLAT = 1e-13  # the least eigenvalue of an information matrix, over its largest


@dataclass(frozen=True)
class Refit:
    """A fit and its linearisation. A last axis runs over the responses; only classes have many."""

    coef: Floats  # columns by responses
    directions: Floats  # D H⁻¹, for the centred design D and the information H
    inverse: Floats  # H⁻¹
    design: Floats
    weights: Floats  # each row's curvature
    dispersion: Floats  # responses by responses; the model's own covariance is H⁻¹ ⊗ this
    influence: Callable[[Floats], Floats]  # of each row, from some columns of `directions`
    overdispersion: Floats | None = None  # each row's variance beyond its curvature


class WorkingModel(ABC):
    scale: str  # what its coefficients are changes in

    @abstractmethod
    def fit(self, columns: Floats) -> Refit | None:
        """None if the likelihood has no maximum, or the columns are dependent."""

    def rank_influence(self, directions: Floats) -> Floats | float:
        """What each row adds to its influence by moving the other rows' scores."""
        return 0.0


class LeastSquares(WorkingModel):
    def __init__(self, targets: Floats, scale: str) -> None:
        self.targets, self.scale = targets - targets.sum(axis=0) / len(targets), scale

    def fit(self, columns: Floats) -> Refit | None:
        n, k = columns.shape
        design = columns - columns.sum(axis=0) / n
        if (inverse := _inverse(design.T @ design)) is None:
            return None
        directions = (inverse @ design.T).T  # column-major too
        coef = directions.T @ self.targets
        residuals = self.targets - design @ coef
        return Refit(
            coef,
            directions,
            inverse,
            design,
            np.ones(n),
            residuals.T @ residuals / max(n - k - 1, 1),
            lambda along: along[:, :, None] * residuals[:, None],
        )


class NormalScores(LeastSquares):
    """Least squares on the normal scores of y, which no increasing transformation of y changes."""

    def __init__(self, scores: Floats, starts: Positions) -> None:
        from scipy.special import ndtri

        super().__init__(scores[:, None], "normal scores")
        self.starts, self.sizes = starts, np.concatenate([starts[1:], [len(scores)]]) - starts
        levels, cuts = scores[starts], ndtri(starts[1:] / len(scores))
        self.below, self.above = levels[:-1] - cuts, cuts - levels[1:]

    def rank_influence(self, directions: Floats) -> Floats:
        """A run of ties between the shares F₀ and F₁ has the score s = (φ(c₀) − φ(c₁))/(F₁ − F₀),
        with c = Φ⁻¹(F). So ∂s/∂F₁ = (c₁ − s)/(F₁ − F₀) and ∂s/∂F₀ = (s − c₀)/(F₁ − F₀), and a row
        raises by 1/n every F from its own run on.
        """
        n, starts, sizes, means = len(directions), self.starts, self.sizes, directions.T
        if is_tied := len(starts) < n:
            means = np.add.reduceat(means, starts, axis=1) / sizes
        influence: Floats = np.zeros(means.shape)
        slopes = means[:, :-1] * self.below
        slopes += means[:, 1:] * self.above
        slopes.cumsum(axis=1, out=influence[:, 1:])
        influence = influence.repeat(sizes, axis=1) if is_tied else influence
        influence -= influence.sum(axis=1, keepdims=True) / n
        return influence.T


class MaximumLikelihood(WorkingModel):
    def __init__(self, family: Family) -> None:
        self.family, self.scale = family, family.link
        self.likelihood = Likelihood(family, np.empty((len(family.y), 0)))

    def fit(self, columns: Floats) -> Refit | None:
        family, k = self.family, columns.shape[1]
        point, converged = self.likelihood.refit(columns, self.likelihood.null.beta)
        _, residuals, weights = family.evaluate(point.z)
        if not converged or point.value <= 1e-6 * self.likelihood.null.value:
            return None
        design = columns - weights @ columns / weights.sum()  # which frees them of the intercept
        if (inverse := _inverse(family.hessian(design, point.z, weights))) is None:
            return None
        return Refit(
            point.beta[-k:, None],
            design @ inverse,
            inverse,
            design,
            weights,
            np.ones((1, 1)),
            lambda along: family.shares(along, point.z, residuals)[:, :, None],
            family.overdispersion(residuals, weights, len(design) - k - 1),
        )


def working_model(response: Response, link: str, scores: Floats) -> WorkingModel:
    """The fit's own likelihood if it has one, or else the usual regression for this kind of y."""
    values = response.values[response.ranking.rows]
    if response.kind == "classes":
        indicators = (values[:, None] == np.unique(values)[1:]) * 1.0
        return LeastSquares(orthonormal_basis(indicators) * len(values) ** 0.5, "class scores")
    if response.kind == "censored":
        link = "cox"
    if link == "index":
        return NormalScores(scores[0, response.ranking.rows], run_starts(response))
    if link == "identity":
        return LeastSquares(values[:, None].astype(np.float64), link)
    return MaximumLikelihood(next(f for f in FAMILIES.values() if f.link == link)(response))


def _inverse(information: Floats) -> Floats | None:
    values, vectors = np.linalg.eigh(information)
    return (vectors / values) @ vectors.T if values[0] > _FLAT * values[-1] else None
