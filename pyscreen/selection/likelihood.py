"""The model of iterative SIS: a family's penalised likelihood."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from pyscreen._types import Floats
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.data.response import Response
from pyscreen.models.families import FAMILIES, Gaussian
from pyscreen.models.likelihood import Likelihood
from pyscreen.models.solver import Knot, Point, term_norms
from pyscreen.selection.candidates import Support
from pyscreen.selection.model import Estimate, Model, Path, Recent
from pyscreen.selection.settings import Settings
from pyscreen.stats.products import column_products, copied_columns

_DOUBTFUL = 10  # penalties above the best criterion so far, at which the path is worth bounding
_ROUGH = 1e3  # times the tolerance, for a refit that only ranks or bounds
_FIRST_POOL, _PROMISING = 150, 2.5  # candidates, and the |z| above which more are let in
_PERFECT = 1e-12  # of the null deviance


class LikelihoodModel(Model):
    robust = False

    def __init__(self, problem: Problem, settings: Settings, execution: Execution) -> None:
        assert settings.family is not None
        self.family = family = FAMILIES[settings.family](problem.response)
        self.link, self.has_intercept = family.link, family.has_intercept
        self.can_separate = family.can_separate
        super().__init__(problem, settings, execution)
        self.likelihood = Likelihood(family, self.matrix(()).values.T)
        self._refits: Recent[tuple[Point, bool]] = Recent(self.most_columns)

    def response_scores(self) -> Floats:
        return self.family.y[None] if self.link == "identity" else super().response_scores()

    def size_cap(self) -> int:
        n = self.candidates.n
        return max(int(n / math.log(n) / self.family.rows_per_feature), 1)

    def _columns(self, support: Support) -> Floats:
        return self.matrix(support).values[self.n_given :].T

    def _refit(self, support: Support) -> tuple[Point, bool]:
        return self._refits.get(support, self._new_refit)

    def _new_refit(self, support: Support) -> tuple[Point, bool]:
        return self.likelihood.refit(self._columns(support), self.likelihood.null.beta)

    def residuals(self, support: Support) -> Floats:
        return self._refit(support)[0].weights

    def shifted_residuals(self, support: Support, change: Floats) -> Floats:
        point = self._refit(support)[0]
        return self.family.evaluate(point.z + point.beta[self.likelihood.lead :].dot(change))[1]

    def is_perfect(self, support: Support) -> bool:
        return self._refit(support)[0].value <= _PERFECT * self.likelihood.null.value

    def best(self, support: Support, strengths: Floats, count: int) -> list[int]:
        """By the deviance of a refit with each of those that a score test favours."""
        count = min(count, self._worth_trying(support, strengths))
        is_exact = isinstance(self.family, Gaussian) or not (support or self.n_given)
        if is_exact or self.settings.variant == "permutation":
            return super().best(support, strengths, count)
        point, columns = self._refit(support)[0], self._columns(support)
        favoured = np.where(strengths > 0, self._score_tests(point, columns), 0)
        factors = self.candidates.is_factor  # whose codes have no slope to test
        favoured[factors] = strengths[factors] ** 2 / self.candidates.n**2
        shortlist = super().best(support, favoured, count + count // 2 + 5)
        deviances = [
            self.likelihood.refit(np.hstack([columns, new.values.T]), point.beta, _ROUGH)[0].value
            for new in self.candidates.fetch(shortlist)
        ]
        return [shortlist[k] for k in np.argsort(deviances, kind="stable")[:count]]

    def _gain(self, support: Support, term: int) -> float:
        """A score misjudges a skewed feature whose far rows are certain. So beside the covariates'
        curves, a logistic or a Cox model has the last word by its likelihood ratio.
        """
        gain, has_curves = super()._gain(support, term), len(self.covariates) > self.n_given
        if not (self.can_separate and has_curves and self.related is None):
            return gain
        if gain >= self.threshold(support, term):
            return gain
        n, columns = self.candidates.n, [self._columns(k) for k in (support, (*support, term))]
        curved = Likelihood(self.family, self.covariates.T * math.sqrt(n))
        before, after = (curved.refit(each, curved.null.beta, _ROUGH)[0].value for each in columns)
        is_line = columns[1].shape[1] - columns[0].shape[1] == 1
        return max(gain, 2 * n * (before - after)) if is_line else gain

    def _worth_trying(self, support: Support, strengths: Floats) -> int:
        """A round costs n times the square of its pool, of which the EBIC keeps only the strong.

        So with many rows, and unless the user has sized it, the pool grows with the model.
        """
        settings = self.settings
        if settings.tune != "ebic" or settings.max_features or settings.max_rounds:
            return len(strengths)
        return max(_FIRST_POOL, 2 * len(support), int(np.count_nonzero(strengths > _PROMISING)))

    def _score_tests(self, point: Point, columns: Floats) -> Floats:
        roots = np.sqrt(self.family.evaluate(point.z)[2])
        design = np.column_stack(
            [np.ones(len(roots)), self.likelihood.fixed[:, self.likelihood.lead :], columns]
        )
        basis = np.linalg.qr(design * roots[:, None])[0].T * roots
        products = self.candidates.products(np.vstack([point.weights, basis]))
        squares = self.candidates.map(
            partial(weighted_squares, weights=self.candidates.by_row(roots**2))
        )
        left = squares - np.einsum("ij,ij->i", products[:, 1:], products[:, 1:])
        return products[:, 0] ** 2 / np.where(left > 0, left, np.inf)

    def follow(self, pool: Support, lambdas: Iterable[float] | None = None) -> Iterator[Knot]:
        columns, sizes = self._columns(pool), self.matrix(pool).sizes
        lambdas = self.likelihood.lambdas(columns, sizes).tolist() if lambdas is None else lambdas
        return self.likelihood.follow(columns, sizes, lambdas, self.settings.shape, adaptive=True)

    def tune(self, pool: Support) -> Path:
        """A term can pay its penalty only once it is free of shrinkage, and by then the path may
        have let in others that do not. So a concave penalty under the full EBIC also tries the
        path without those. A laxer criterion would find more noise that way.
        """
        least, path = self._best_knot(pool)
        if math.isinf(self.settings.shape.flat) or self.criterion.gamma < 1:
            return path
        support = grown = self.support_at(pool, path.knots[path.chosen])
        while (term := self._next_that_pays(grown, pool)) is not None:
            grown += (term,)
        if grown != support and len(grown) < len(pool):
            value, other = self._best_knot(grown)
            return other if value < least else path
        return path

    def _next_that_pays(self, support: Support, pool: Support) -> int | None:
        """The term of `pool` with the best score given `support`, if its refit pays."""
        if len(support) == len(pool) or self.is_perfect(support):
            return None
        whole, n = self.matrix(pool), self.candidates.n
        # Rao's score test, in which a row counts by its curvature.
        point, columns = self._refit(support)[0], whole.values[self.n_given :]
        roots = np.sqrt(self.family.evaluate(point.z)[2])
        basis = np.linalg.qr((np.vstack([np.ones(n), self.matrix(support).values]) * roots).T)[0]
        left = columns * roots
        lengths = np.maximum(np.linalg.norm(left - left.dot(basis).dot(basis.T), axis=1), 1e-6)
        scores = term_norms(columns.dot(point.weights) / lengths, whole.sizes)
        scores[[whole.support.index(k) for k in support]] = -1
        best = int(scores.argmax())
        grown = (*support, whole.support[best])
        before, after = (self._misfit(2 * n * self._refit(k)[0].value) for k in (support, grown))
        penalty = self.criterion.per_feature + self.criterion.log_n * (whole.sizes[best] - 1)
        return grown[-1] if before - after > penalty else None

    def _best_knot(self, pool: Support) -> tuple[float, Path]:
        """The path is left once even the unpenalised deviance could not make up for its size."""
        knots, criteria, floor = [], [], None
        for knot in self.follow(pool):
            penalty = self._penalty(pool, knot)
            knots.append(knot)
            criteria.append(self._misfit(knot.deviance) + penalty)
            if criteria[-1] > min(criteria) + _DOUBTFUL * self.criterion.per_feature:
                if floor is None:
                    full = self.likelihood.refit(
                        self._columns(pool), self.likelihood.null.beta, _ROUGH
                    )
                    floor = self._misfit(2 * self.candidates.n * full[0].value)
                if floor + penalty > min(criteria):
                    break
        return min(criteria), Path(pool, knots, int(np.argmin(criteria)), iter(()))

    def _penalty(self, pool: Support, knot: Knot) -> float:
        """The EBIC's: log n for each coefficient, and 2 log p more for each term."""
        log_n, beta = self.criterion.log_n, knot.beta[self.n_given :]
        terms = np.count_nonzero(term_norms(beta, self.matrix(pool).sizes))
        coefficients = np.count_nonzero(beta)
        return log_n * coefficients + (self.criterion.per_feature - log_n) * terms

    def threshold(self, support: Support, term: int) -> float:
        return self.criterion.per_feature

    def _misfit(self, deviance: float) -> float:
        if self.settings.dispersion is not None:
            return deviance / self.settings.dispersion
        n, null = self.candidates.n, self.likelihood.null.value
        if isinstance(self.family, Gaussian) and null:
            return n * math.log(max(deviance / (2 * n * null), _PERFECT))
        return deviance

    def estimate(self, support: Support, path: Path) -> Estimate:
        """The penalised coefficients."""
        knot, pool, matrix = path.knots[path.chosen], self.matrix(path.pool), self.matrix(support)
        pieces = dict(zip(self.candidates.given + pool.support, pool.split(knot.beta), strict=True))
        beta = np.concatenate([[], *(pieces[k] for k in self.candidates.given + matrix.support)])
        converged = self._refit(support)[1]
        return Estimate(
            beta if matrix.live is None else beta[matrix.live],
            knot.intercept,
            converged and knot.converged,
        )

    def in_units(self, beta: Floats, scales: Floats, n_given: int) -> Floats:
        return beta / scales

    def held_out_loss(self, response: Response, index: Floats) -> float:
        return type(self.family)(response).evaluate(index)[0]


def weighted_squares(block: Block, weights: Floats) -> Floats:
    """Σ w x² for each standardised column, with 0 for a missing cell."""
    moments = column_products(block, np.empty((len(weights), 0)))
    sums = np.empty(block.shape[1])
    for chosen, part in copied_columns(block, np.arange(block.shape[1])):
        mean, sd = moments["mean"][chosen], moments["spread"][chosen]
        sd = np.where(sd > 0, sd, np.inf)
        if part.is_sparse:
            squares, counts = part.values.astype(np.float64), np.diff(part.values.indptr)
            at_zero = (mean / sd) ** 2
            cells = np.nan_to_num((squares.data - mean.repeat(counts)) / sd.repeat(counts))
            squares.data = cells**2 - at_zero.repeat(counts)
            sums[chosen] = squares.T @ weights + at_zero * weights.sum()
        else:
            sums[chosen] = weights.dot(np.nan_to_num((part.values - mean) / sd) ** 2)
    return sums
