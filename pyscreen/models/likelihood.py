"""Penalised likelihood: the path of a family on standardised columns."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from pyscreen._types import Floats
from pyscreen.models.families import Family, Gaussian
from pyscreen.models.solver import Knot, Penalty, Point, Solver, term_norms

_LAMBDAS = 100
_TALL_LAMBDA_RATIO, _WIDE_LAMBDA_RATIO = 1e-3, 0.05  # of the last λ to the first
_FIRST_ENTRANTS = 10  # to the active set, which may then double at each step
_SATURATED = 0.01  # of the null deviance: below it, the path of a GLM heads for infinity
_TOLERANCE = 1e-7  # relative to the sd of the null residuals
_NO_PENALTY = Penalty(math.inf, math.inf)


class LikelihoodLoss:
    """Half the mean deviance."""

    secants = 0

    def __init__(self, family: Family, design: Floats) -> None:
        self.family, self.design, self.n = family, design, len(design)
        self.constant = design.T.dot(design) / self.n if isinstance(family, Gaussian) else None

    def __call__(self, beta: Floats) -> Point:
        index = self.design.dot(beta)
        value, residual, curvature = self.family.evaluate(index)
        weights = residual / self.n
        return Point(beta, value / self.n, -weights.dot(self.design), index, weights, curvature)

    def hessian(self, point: Point) -> Floats:
        if self.constant is not None:
            return self.constant
        assert point.curvature is not None
        return self.family.hessian(self.design, point.z, point.curvature) / self.n


class Likelihood:
    """A family with the columns that no penalty touches: its intercept, and any covariates."""

    def __init__(self, family: Family, covariates: Floats) -> None:
        n, self.lead = len(covariates), int(family.has_intercept)
        self.family, self.fixed = family, np.hstack([np.ones((n, self.lead)), covariates])
        start = np.zeros(self.fixed.shape[1])
        start[: self.lead] = family.null_intercept()
        residual = family.evaluate(self.fixed.dot(start))[1]
        self.tolerance = _TOLERANCE * math.sqrt(residual.dot(residual) / n)
        self.null = self.refit(np.empty((n, 0)), start)[0]

    def solver(
        self,
        columns: Floats,
        start: Floats,
        penalty: Penalty = _NO_PENALTY,
        sizes: Sequence[int] = (),
        adaptive: bool = False,
    ) -> Solver:
        """For the fixed columns and `columns`. Coefficients beyond `start` begin at 0."""
        loss = LikelihoodLoss(self.family, np.hstack([self.fixed, columns]))
        beta = np.concatenate([start, np.zeros(loss.design.shape[1] - len(start))])
        return Solver(loss, loss(beta), penalty, sizes, adaptive=adaptive)

    def refit(self, columns: Floats, start: Floats, slack: float = 1) -> tuple[Point, bool]:
        solver = self.solver(columns, start)
        converged = solver.solve(0, slack * self.tolerance)
        return solver.point, converged

    def lambdas(self, columns: Floats, sizes: Sequence[int]) -> Floats:
        """From the least λ at which every coefficient is 0, as in ncvreg."""
        largest = term_norms(self.null.weights.dot(columns), sizes).max(initial=0)
        ratio = _TALL_LAMBDA_RATIO if columns.shape[0] > columns.shape[1] else _WIDE_LAMBDA_RATIO
        return largest * np.geomspace(1, ratio, _LAMBDAS if largest else 1)

    def follow(
        self,
        columns: Floats,
        sizes: Sequence[int],
        lambdas: Iterable[float],
        penalty: Penalty,
        adaptive: bool,
    ) -> Iterator[Knot]:
        """Only terms that have broken the optimality conditions take part in the steps."""
        n, fixed = self.fixed.shape
        if penalty.ridge and isinstance(self.family, Gaussian):  # as in glmnet, free of y's units
            penalty = penalty._replace(ridge=penalty.ridge / (float(self.family.y.std()) or 1))
        starts = [0, *accumulate(sizes)]
        terms: list[int] = []
        active: list[int] = []  # their columns
        solver = self.solver(columns[:, active], self.null.beta, penalty, (), adaptive)
        for lambda_ in lambdas:
            while True:
                converged = solver.solve(lambda_, self.tolerance)
                if len(active) == columns.shape[1]:
                    break
                pulls = term_norms(solver.point.weights.dot(columns), sizes)
                pulls[terms] = 0
                if not len(entering := np.flatnonzero(pulls > lambda_ + self.tolerance)):
                    break
                most = _FIRST_ENTRANTS + len(terms)
                terms += entering[np.argsort(-pulls[entering])[:most]].tolist()
                active = [j for k in terms for j in range(starts[k], starts[k + 1])]
                own = [sizes[k] for k in terms]
                solver = self.solver(columns[:, active], solver.point.beta, penalty, own, adaptive)
            point = solver.point
            beta = np.zeros(fixed + columns.shape[1])
            beta[:fixed], beta[fixed:][active] = point.beta[:fixed], point.beta[fixed:]
            # Large counts can leave 1% of the null deviance and still be far from saturated.
            saturated = point.value < _SATURATED * min(self.null.value, 1)
            if saturated and not isinstance(self.family, Gaussian):
                return
            intercept = float(beta[0]) if self.lead else 0.0
            yield Knot(lambda_, beta[self.lead :], converged, intercept, 2 * n * point.value)
