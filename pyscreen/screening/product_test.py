"""The score test of one product, beyond an additive fit and the two sides' own curves."""

import numpy as np

from pyscreen._kernels.codes import LARGEST_CODE
from pyscreen._kernels.product_tails import log_binary_tails, log_tails
from pyscreen._types import Array, Floats
from pyscreen.stats.conditional import ScoreTest
from pyscreen.stats.projection import Projection
from pyscreen.stats.scales import Fit, Scale

_OWN_DEGREE = 3
_VARIANCE_FLOOR = 0.2  # of the mean, lest a row with hardly any make a huge Pearson residual
_BODY = 1.5  # the z up to which the normal law will do
_LEAST_LEFT = 1e-6  # of a product's squares, for anything to be left of it
_HIGHEST_LEVERAGE = 0.75


class ProductTest:
    """For one row of a fit, U = Σ r z̃, where z̃ is what weighted least squares leaves of a column.

    With the fit's curvatures as weights, U does not move with the estimates to first order.
    """

    def __init__(
        self,
        fit: Fit,
        projection: Projection,
        covariates: int,
        scale: Scale,
        related: ScoreTest | None,
    ) -> None:
        """The first `covariates` columns of the projection's basis are functions of `given`."""
        self.given = np.ascontiguousarray(projection.basis[:, :covariates].T)
        self.residuals, self.n = fit.residuals, len(fit.residuals)
        self.scale, self.related = scale, related
        self.weights = fit.curvatures / max(fit.curvatures.mean(), 1e-300) + 1e-9
        self.variances = fit.variances / max(fit.variances.mean(), 1e-300)
        design = np.vstack([np.full(self.n, self.n**-0.5), projection.basis.T])
        triangle = np.linalg.cholesky((design * self.weights) @ design.T)
        self.basis = np.linalg.solve(triangle, design)  # orthonormal under the weights
        self.weighted = self.basis * self.weights
        # The estimates take Σ v h of the residuals' variances v, where h is the leverage.
        leverages = np.einsum("ij,ij->j", self.basis, self.weighted)
        self.df = max(self.n - _OWN_DEGREE - float(self.variances @ leverages), 0)

    def left(self, columns: Floats) -> Floats:
        """What the basis leaves of each row of `columns`."""
        return columns - (columns @ self.weighted.T) @ self.basis

    def products(self, first: Array, second: Array) -> Floats:
        """z̃ for each pair of rows of codes; zeros where the own effects explain the product."""
        count, own = len(first), 2 * _OWN_DEGREE
        columns = np.empty((count, own + 1, self.n))
        columns[:, 0], columns[:, 1] = first[:, : self.n], second[:, : self.n]
        columns[:, :2] *= 1 / LARGEST_CODE
        for k in range(2, own, 2):
            np.multiply(columns[:, k - 2 : k], columns[:, :2], out=columns[:, k : k + 2])
        # A side that only stands for a covariate must not take over that covariate's interactions.
        both = columns[:, :2]
        if len(self.given):
            flat = both.reshape(-1, self.n)
            both = (flat - (flat @ self.given.T) @ self.given).reshape(both.shape)
        np.multiply(both[:, 0], both[:, 1], out=columns[:, own])
        loads = (columns.reshape(-1, self.n) @ self.weighted.T).reshape(count, own + 1, -1)
        gram = (columns * self.weights) @ columns.swapaxes(1, 2)
        squares = gram.diagonal(axis1=1, axis2=2).copy()
        gram -= loads @ loads.swapaxes(1, 2)
        ridge = (1e-10 * squares[:, :own, None] + 1e-300) * np.eye(own)
        slopes = np.ones((count, 1, own + 1))
        slopes[:, :, :own] = -np.linalg.solve(
            gram[:, :own, :own] + ridge, gram[:, :own, own:]
        ).swapaxes(1, 2)
        left = (slopes @ columns)[:, 0] - (slopes @ loads)[:, 0] @ self.basis
        left[(left * left) @ self.weights <= _LEAST_LEFT * squares[:, own] + 1e-12] = 0
        return left

    def correlations(self, left: Floats) -> Floats:
        """U over the largest value that the model's variances allow."""
        squares = (left * left) @ self.variances * (self.residuals @ self.residuals)
        return (left @ self.residuals / np.sqrt(np.maximum(squares, 1e-300))).clip(-1, 1)

    def chi2(self, left: Floats) -> Floats:
        return self.df * self.correlations(left) ** 2

    def log_p(self, left: Floats, r: Floats) -> Floats:
        """From the law of a binary y, or else from permutations of the residuals.

        Where y's variance is free, r shrinks if the sandwich variance exceeds the model's.
        """
        if self.related is not None:
            return np.fmin(self.related.evidence(left.T)["log_p"][:, 0, 0], 0)
        share = np.sqrt(self.df / (self.n - 1))
        if self.scale.is_binary:  # a residual is y − p
            chances = ((self.residuals > 0) - self.residuals).clip(1e-12, 1 - 1e-12)
            return log_binary_tails(left @ self.residuals * share, left, chances, _BODY)
        shrunk, shuffled = r * share, self.residuals / np.sqrt(self.variances + _VARIANCE_FLOOR)
        if self.scale.is_dispersed:
            shrunk /= np.sqrt(np.maximum(self._sandwich_ratio(left), 1))
        return log_tails(shrunk, left * np.sqrt(self.variances), shuffled)

    def _sandwich_ratio(self, left: Floats) -> Floats:
        """Σ z̃² e² / (1 − h) over its mean under the model, for the errors e of a fit with z̃."""
        shares = left * left
        totals = np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
        shares /= totals
        errors = self.residuals - left * ((left @ self.residuals)[:, None] / totals)
        errors *= errors
        expected = shares @ self.variances * errors.mean(axis=1)
        shares /= 1 - np.minimum(shares, _HIGHEST_LEVERAGE)
        return np.einsum("ij,ij->i", shares, errors) / np.maximum(expected, 1e-300)
