"""The model for unordered classes: an index for each, fitted by multinomial logistic regression."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.data.response import Response
from pyscreen.models.multinomial import MultinomialLoss, log_softmax
from pyscreen.models.solver import Knot, Point, Solver
from pyscreen.selection.candidates import Support
from pyscreen.selection.elimination import ScoredModel
from pyscreen.selection.evidence import on_one_df, score_chi_square
from pyscreen.selection.model import Estimate, Path
from pyscreen.selection.recent import Recent
from pyscreen.selection.settings import Settings
from pyscreen.selection.variances import expected
from pyscreen.stats.pairs import c_index, comparable_pairs

_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 1e-3, 1e-7  # on the gradient, times 1/√n
_TWO_TESTS = 2 * math.log(2)  # the allowance for taking the better of two


class ClassFit:
    def __init__(self, model: ClassModel, support: Support) -> None:
        self.matrix = matrix = model.matrix(support)
        self.loss = loss = MultinomialLoss(model.indicators, matrix.values)
        self.sizes = [size * model.n_indices for size in matrix.sizes]
        start = np.zeros((len(loss.design), model.n_indices))
        start[0] = np.log(model.indicators.sum(axis=1) + 0.5).dot(loss.contrasts)
        self.shape = model.settings.shape
        solver = self.solver(loss(start.ravel()))
        solver.solve(0, _SEARCH_TOLERANCE / math.sqrt(matrix.n))
        self.point, self.present = solver.point, model.present
        chances = (model.indicators - self.point.weights)[self.present]
        covariance = np.diag(chances.sum(axis=1) + 1e-9) - chances.dot(chances.T)
        # What is tested: each class, and then uncorrelated contrasts that keep the rarest apart.
        contrasts = np.linalg.inv(np.linalg.cholesky(covariance[:-1, :-1]))
        self.tests = np.vstack(
            [np.diag(covariance.diagonal() ** -0.5), np.pad(contrasts, ((0, 0), (0, 1)))]
        )
        self.variances = np.abs((self.tests**2).dot(chances) - self.tests.dot(chances) ** 2)

    @cached_property
    def covariance(self) -> Floats:
        return np.linalg.inv(self.loss.hessian(self.point)) / self.matrix.n

    def tested(self, residuals: Floats) -> Floats:
        """Of length 1 if they vary as the model expects. A separated class's are near 0."""
        residuals = self.tests.dot(residuals[self.present])
        return residuals - residuals.mean(axis=1, keepdims=True)

    def solver(self, point: Point) -> Solver:
        return Solver(self.loss, point, self.shape, self.sizes)

    def knot(self, solver: Solver, lambda_: float, tolerance: float) -> Knot:
        converged = solver.solve(lambda_, tolerance / math.sqrt(self.matrix.n))
        coefficients = self.loss.coefficients(solver.point.beta)
        return Knot(lambda_, coefficients[1:], converged, coefficients[0])


class ClassModel(ScoredModel):
    """A term is tested over all the classes jointly, and for each class against the rest."""

    robust, link, has_intercept, can_separate = True, "softmax", True, True

    def __init__(self, problem: Problem, settings: Settings, execution: Execution) -> None:
        response = problem.response
        self.indicators = _indicators(response)
        self.present = np.flatnonzero(self.indicators.any(axis=1))  # a resample may lack a class
        self.present = self.present[
            np.argsort(self.indicators[self.present].sum(axis=1), kind="stable")
        ]
        self.n_indices = len(self.indicators) - 1
        super().__init__(problem, settings, execution)
        self._fits: Recent[ClassFit] = Recent(self.most_columns // len(self.indicators))

    def response_scores(self) -> Floats:
        return self.indicators[self.present[::-1]]

    def fit(self, support: Support) -> ClassFit:
        return self._fits.get(support, lambda support: ClassFit(self, support))

    def is_perfect(self, support: Support) -> bool:
        index, own = self.fit(support).point.z, self.indicators > 0
        return bool(support) and bool(
            (index.T[own.T] > np.where(own, -np.inf, index).max(axis=0)).all()
        )

    def residuals(self, support: Support) -> Floats:
        fit = self.fit(support)
        return fit.tested(fit.point.weights)

    def _whitened(self, support: Support) -> Floats:
        contrasts = self.matrix(support).residuals(self.residuals(support)[len(self.present) :])
        lengths = np.maximum(np.linalg.norm(contrasts, axis=1, keepdims=True), 1)
        return contrasts / lengths

    def shifted_residuals(self, support: Support, change: Floats) -> Floats:
        fit = self.fit(support)
        index = fit.point.z + fit.loss.coefficients(fit.point.beta)[1:].T.dot(change)
        return fit.tested(self.indicators - np.exp(log_softmax(index)))

    def _combined(self, each: Floats, joint: Floats) -> Floats:
        """The smaller of two p-values, with an allowance for both, as a deviance."""
        best = np.maximum(each - 2 * math.log(len(self.present)), joint)
        return np.maximum(best - _TWO_TESTS, best / 2)

    def scores_for(
        self, support: Support, residuals: Floats, permutation: Positions | None = None
    ) -> Floats:
        classes = len(self.present)
        squares = self.strengths(support, residuals) ** 2
        squares *= np.minimum(np.einsum("ij,ij->i", residuals, residuals), 1)
        joint = on_one_df(squares[:, classes:].sum(axis=1), classes - 1)
        return np.sqrt(self._combined(squares[:, :classes].max(axis=1), joint))[:, None]

    def test(self, support: Support, columns: Floats, residuals: Floats) -> float:
        df, classes, each, joint, rank = self.matrix(support).df, len(self.present), 0.0, 0.0, 0
        for k, variances in enumerate(self.fit(support).variances):
            deviance, own = score_chi_square(
                columns, residuals[k], df, is_first=not support, ratio=expected(variances)
            )
            deviance *= min(residuals[k].dot(residuals[k]), 1)
            if k < classes:
                each, term_df = max(each, deviance), own
            else:
                joint, rank = joint + deviance, rank + own
        return float(self._combined(on_one_df(each, term_df), on_one_df(joint, rank)))

    def _weakest(self, support: Support) -> int:
        """By Wald's test."""
        fit, width = self.fit(support), self.n_indices
        beta, covariance = fit.point.beta, fit.covariance
        blocks = [
            slice((at.start + 1) * width, (at.stop + 1) * width)
            for at in fit.matrix.slices.values()
        ]
        wald = np.array(
            [beta[at].dot(np.linalg.solve(covariance[at, at], beta[at])) for at in blocks]
        )
        return fit.matrix.support[self.margins(support, wald).argmin()]

    def follow(self, pool: Support, lambdas: Iterable[float] | None = None) -> Iterator[Knot]:
        fit = self.fit(pool)
        solver = fit.solver(fit.point)
        if not pool:
            return iter([fit.knot(solver, 0.0, _SEARCH_TOLERANCE)])
        return self.rising(
            pool, solver, lambdas, lambda at: fit.knot(solver, at, _SEARCH_TOLERANCE), 0
        )

    def estimate(self, support: Support, path: Path) -> Estimate:
        """A refit under the ridge alone."""
        fit = self.fit(support)
        knot = fit.knot(fit.solver(fit.point), 0.0, _FINAL_TOLERANCE)
        return Estimate(knot.beta, knot.intercept, knot.converged)

    def concordance(self, index: Floats) -> float:
        """The mean over the classes of the AUC of each one's chance against the rest."""
        log_chances, areas = log_softmax(index.T), []
        for k in self.present.tolist():
            pairs = comparable_pairs(Response("ordered", self.indicators[k]))
            areas.append(c_index(log_chances[k][pairs.rows], pairs))
        return float(np.mean(areas))

    def in_units(self, beta: Floats, scales: Floats, n_given: int) -> Floats:
        return beta / scales[:, None]

    def held_out_loss(self, response: Response, index: Floats) -> float:
        return -float(np.vdot(_indicators(response), log_softmax(index.T)))


def _indicators(response: Response) -> Floats:
    """A row for each class, by position."""
    assert response.labels is not None
    codes = response.values[response.ranking.rows]
    return (codes == np.arange(len(response.labels))[:, None]).astype(np.float64)
