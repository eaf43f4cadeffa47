"""Penalised likelihood: the path of a family on standardised columns, and the model of ISIS."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from pyscreen._types import Floats
from pyscreen.data.block import Block
from pyscreen.models.families import FAMILIES, Family, Gaussian
from pyscreen.models.solver import Penalty, Point, Solver
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.selection.model import Estimate, Knot, Model, Path
from pyscreen.selection.settings import Settings
from pyscreen.stats.products import column_products, copied_columns

_LEVELS = 100
_HOPELESS = 10  # prices above the best criterion so far, at which the path is left
_SATURATED = 0.01  # of the null deviance: below it, the path of a GLM heads for infinity
_TOLERANCE = 1e-7  # relative to the spread of the null residuals
_NO_PENALTY = Penalty(math.inf, math.inf)


class LikelihoodLoss:
    """Half the mean deviance."""

    def __init__(self, family: Family, design: Floats) -> None:
        self.family, self.design, self.n = family, design, len(design)
        self.constant = design.T.dot(design) / self.n if isinstance(family, Gaussian) else None

    def __call__(self, beta: Floats) -> Point:
        index = self.design.dot(beta)
        value, residual, curvature = self.family.evaluate(index)
        hessian = self.constant
        if hessian is None:
            hessian = self.family.hessian(self.design, index, curvature) / self.n
        weights = residual / self.n
        return Point(beta, value / self.n, -weights.dot(self.design), hessian, index, weights)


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
        self, columns: Floats, start: Floats, penalty: Penalty, adaptive: bool = False
    ) -> Solver:
        """For the fixed columns and `columns`. Coefficients beyond `start` begin at 0."""
        loss = LikelihoodLoss(self.family, np.hstack([self.fixed, columns]))
        beta = np.concatenate([start, np.zeros(loss.design.shape[1] - len(start))])
        return Solver(loss, loss(beta), penalty, self.fixed.shape[1], adaptive=adaptive)

    def refit(self, columns: Floats, start: Floats, slack: float = 1) -> tuple[Point, bool]:
        solver = self.solver(columns, start, _NO_PENALTY)
        converged = solver.solve(0, slack * self.tolerance)
        return solver.point, converged

    def levels(self, columns: Floats) -> Floats:
        largest = np.abs(self.null.weights.dot(columns)).max(initial=0)
        ratio = 1e-3 if columns.shape[0] > columns.shape[1] else 0.05
        return largest * np.geomspace(1, ratio, _LEVELS if largest else 1)

    def follow(
        self, columns: Floats, levels: Iterable[float], penalty: Penalty, adaptive: bool
    ) -> Iterator[Knot]:
        """Only columns that have broken the optimality conditions take part in the steps."""
        n, fixed = self.fixed.shape
        active: list[int] = []
        solver = self.solver(columns[:, active], self.null.beta, penalty, adaptive)
        for level in levels:
            while True:
                converged = solver.solve(level, self.tolerance)
                if len(active) == columns.shape[1]:
                    break
                pulls = np.abs(solver.point.weights.dot(columns))
                pulls[active] = 0
                if not len(entering := np.flatnonzero(pulls > level + self.tolerance)):
                    break
                active += entering[np.argsort(-pulls[entering])[: 10 + len(active)]].tolist()
                solver = self.solver(columns[:, active], solver.point.beta, penalty, adaptive)
            point = solver.point
            beta = np.zeros(fixed + columns.shape[1])
            beta[:fixed], beta[fixed:][active] = point.beta[:fixed], point.beta[fixed:]
            # Large counts can leave 1% of the null deviance and still be far from saturated.
            saturated = point.value < _SATURATED * min(self.null.value, 1)
            if saturated and not isinstance(self.family, Gaussian):
                return
            intercept = float(beta[0]) if self.lead else 0.0
            yield Knot(level, beta[self.lead :], converged, intercept, 2 * n * point.value)


class LikelihoodModel(Model):
    def __init__(self, candidates: Candidates, settings: Settings) -> None:
        super().__init__(candidates, settings)
        assert settings.family is not None
        self.family = FAMILIES[settings.family](candidates.problem.response)
        self.likelihood = Likelihood(self.family, self._columns(candidates.given))
        self._last: tuple[Support, tuple[Point, bool]] = (), (self.likelihood.null, True)

    def _columns(self, features: Support) -> Floats:
        values = [column.values for column in self.candidates.fetch(features)]
        return np.array(values).reshape(len(features), self.candidates.n).T

    def _refit(self, support: Support) -> tuple[Point, bool]:
        if self._last[0] != support:
            start = self.likelihood.null.beta
            self._last = support, self.likelihood.refit(self._columns(support), start)
        return self._last[1]

    def residuals(self, support: Support) -> Floats:
        return self._refit(support)[0].weights

    def is_perfect(self, support: Support) -> bool:
        return self._refit(support)[0].value <= 1e-12 * self.likelihood.null.value

    def best(self, support: Support, strengths: Floats, count: int) -> list[int]:
        """By the deviance of a refit with each of those that a score test favours."""
        is_exact = isinstance(self.family, Gaussian) or not (support or self.n_given)
        if is_exact or self.settings.permutes:
            return super().best(support, strengths, count)
        point, columns = self._refit(support)[0], self._columns(support)
        favoured = np.where(strengths > 0, self._score_tests(point, columns), 0)
        shortlist = super().best(support, favoured, count + count // 2 + 5)
        deviances = [
            self.likelihood.refit(np.column_stack([columns, new.values]), point.beta, 1e3)[0].value
            for new in self.candidates.fetch(shortlist)
        ]
        return [shortlist[k] for k in np.argsort(deviances, kind="stable")[:count]]

    def _score_tests(self, point: Point, columns: Floats) -> Floats:
        roots = np.sqrt(self.family.evaluate(point.z)[2])
        design = np.column_stack(
            [np.ones(len(roots)), self.likelihood.fixed[:, self.likelihood.lead :], columns]
        )
        basis = np.linalg.qr(design * roots[:, None])[0].T * roots
        products = self.candidates.products(np.vstack([point.weights, basis]))
        squares = self.candidates.map(
            partial(weighted_squares, weights=self.candidates.by_row(roots[None] ** 2)[:, 0])
        )
        left = squares - np.einsum("ij,ij->i", products[:, 1:], products[:, 1:])
        return products[:, 0] ** 2 / np.where(left > 0, left, np.inf)

    def follow(self, pool: Support, levels: Iterable[float] | None = None) -> Iterator[Knot]:
        columns = self._columns(pool)
        levels = self.likelihood.levels(columns).tolist() if levels is None else levels
        return self.likelihood.follow(columns, levels, self.settings.shape, adaptive=True)

    def tune(self, pool: Support) -> Path:
        knots, criteria = [], []
        for knot in self.follow(pool):
            knots.append(knot)
            criteria.append(self._misfit(knot.deviance) + self.price * np.count_nonzero(knot.beta))
            if criteria[-1] > min(criteria) + _HOPELESS * self.price:
                break
        return Path(pool, knots, int(np.argmin(criteria)), iter(()))

    def _misfit(self, deviance: float) -> float:
        if self.settings.dispersion is not None:
            return deviance / self.settings.dispersion
        n, null = self.candidates.n, self.likelihood.null.value
        if isinstance(self.family, Gaussian) and null:
            return n * math.log(max(deviance / (2 * n * null), 1e-12))
        return deviance

    def estimate(self, support: Support) -> Estimate:
        point, converged = self._refit(support)
        design = np.hstack([self.likelihood.fixed, self._columns(support)])
        (n, k), lead = design.shape, self.likelihood.lead
        shares = self.family.shares(design, point.z, n * point.weights)
        influence = shares.dot(np.linalg.pinv(n * point.hessian, hermitian=True))
        errors = np.sqrt(np.einsum("ij,ij->j", influence, influence) * n / (n - k))
        return Estimate(point.beta[lead:], errors[lead:], converged)


def weighted_squares(block: Block, weights: Floats) -> Floats:
    """Σ w x² for each standardised column, with 0 for a missing cell."""
    moments = column_products(block, np.empty((len(weights), 0)))
    sums = np.empty(block.shape[1])
    for chosen, part in copied_columns(block, np.arange(block.shape[1])):
        mean, spread = moments["mean"][chosen], moments["spread"][chosen]
        spread = np.where(spread > 0, spread, np.inf)
        if part.is_sparse:
            squares, counts = part.values.astype(np.float64), np.diff(part.values.indptr)
            at_zero = (mean / spread) ** 2
            cells = np.nan_to_num((squares.data - mean.repeat(counts)) / spread.repeat(counts))
            squares.data = cells**2 - at_zero.repeat(counts)
            sums[chosen] = squares.T @ weights + at_zero * weights.sum()
        else:
            sums[chosen] = weights.dot(np.nan_to_num((part.values - mean) / spread) ** 2)
    return sums
