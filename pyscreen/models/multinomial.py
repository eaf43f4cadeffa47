"""The multinomial logistic loss: an index for each of several unordered classes."""

import numpy as np

from pyscreen._types import Array, Floats
from pyscreen.models.solver import Point

# The precision of a normal prior on each standardised coefficient, which keeps the fit finite where
# the classes separate. Its sd of 3.2 is near that of Gelman and others' (2008) default.
RIDGE = 0.1
_COEFFICIENTS_PER_SECANT = 8


class MultinomialLoss:
    """Half the mean deviance, plus the ridge. A column's coefficients sum to 0 over the classes.

    β holds the intercept's K − 1 orthonormal contrasts, and then each column's.
    """

    def __init__(self, indicators: Floats, columns: Floats) -> None:
        """`indicators` has a row for each class, and `columns` one for each column."""
        self.indicators, (classes, self.n) = indicators, indicators.shape
        self.design = np.vstack([np.ones(self.n), columns])
        self.contrasts: Array = np.linalg.qr(np.eye(classes) - 1 / classes)[0][:, :-1]
        self.secants = len(self.design) * (classes - 1) // _COEFFICIENTS_PER_SECANT

    def coefficients(self, beta: Floats) -> Floats:
        """A row for the intercept and for each column, with an entry for each class."""
        return beta.reshape(len(self.design), -1).dot(self.contrasts.T)

    def __call__(self, beta: Floats) -> Point:
        design, contrasts, n = self.design, self.contrasts, self.n
        index = self.coefficients(beta).T.dot(design)
        log_chances = log_softmax(index)
        chances = np.exp(log_chances)
        residuals = self.indicators - chances
        value = RIDGE * beta.dot(beta) / 2 - np.vdot(self.indicators, log_chances)
        gradient = RIDGE * beta - design.dot(residuals.T).dot(contrasts).ravel()
        return Point(beta, value / n, gradient / n, index, residuals, chances)

    def hessian(self, point: Point) -> Floats:
        design, contrasts, n = self.design, self.contrasts, self.n
        beta, chances = point.beta, point.curvature
        assert chances is not None
        # Σ_i x_i x_i' ⊗ C'(diag p_i − p_i p_i')C, with C the contrasts.
        grams = np.array([(design * row).dot(design.T) for row in chances])
        outer = contrasts[:, :, None] * contrasts[:, None, :]
        hessian = np.tensordot(grams, outer, (0, 0)).transpose(0, 2, 1, 3).reshape(len(beta), -1)
        means, step = contrasts.T.dot(chances), max((1 << 20) // len(beta), 1)
        for top in range(0, n, step):
            rows = slice(top, top + step)
            both = (design[:, None, rows] * means[None, :, rows]).reshape(len(beta), -1)
            hessian = hessian - both.dot(both.T)
        hessian[np.diag_indices(len(beta))] += RIDGE
        return np.ascontiguousarray(hessian / n)


def log_softmax(index: Floats) -> Floats:
    """Each class's log chance, from indices with a row for each class."""
    index = index - index.max(axis=0)
    return index - np.log(np.exp(index).sum(axis=0))
