"""PSC: the penalised smoothed C-statistic as a model."""

import math
from collections.abc import Iterable, Iterator
from itertools import count, takewhile

import numpy as np

from pyscreen._kernels.pairs import Sweep
from pyscreen._types import Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.data.response import Response
from pyscreen.models.smoothed import SmoothedLoss, local_ranks, sandwich_errors
from pyscreen.models.solver import Knot, Point, Solver
from pyscreen.selection.candidates import Support
from pyscreen.selection.criterion import preferred, pruned, without
from pyscreen.selection.evidence import deflated, shape_of
from pyscreen.selection.matrix import ModelMatrix
from pyscreen.selection.model import Estimate, Model, Path, Recent
from pyscreen.selection.settings import Settings
from pyscreen.stats.pairs import c_index, comparable_pairs, pair_counts

# The first five were set by study_selection.
_BANDWIDTH = 1.5  # times n^(-1/3), in sds of the index
# An index of few-valued features lies in clumps, which a narrow kernel cannot compare.
_COARSE_BANDWIDTH = 0.6
_MOST_TIED = 0.1  # the share of rows at one value of a y that counts as continuous
_FAR_WEAKER = 0.25  # of a feature's penalty
# Times 1/n, the scale of what a null feature adds to C_s. Less is only a ripple from outliers.
_LEAST_FALL = 0.02
# Tolerances on the gradient, times 1/√n. Its sampling error is about 0.1/√n.
_SEARCH_TOLERANCE = 5e-3
_PATH_TOLERANCE = 1e-3
_FINAL_TOLERANCE = 1e-6
# The path's λ rise by this ratio, from three steps below the first that shrinks a coefficient.
_LAMBDA_RATIO = 1.3
_LEAST_LAMBDA, _MOST_LAMBDA = 1e-5, 10
_LASSO_FLAT = 100  # stands in for the lasso's infinite a in placing the first λ


class Fit:
    """The unpenalised maximum on some terms, from least squares on the ranks of y."""

    def __init__(self, model: "ConcordanceModel", matrix: ModelMatrix) -> None:
        self.matrix = matrix
        is_coarse = all(part.is_coarse for part in matrix.parts)
        self.is_stretched = is_coarse and model.is_continuous
        sweep = model.wide_sweep if is_coarse else model.sweep
        self.loss = SmoothedLoss(sweep, matrix.values, matrix.gram)
        products = matrix.winsorised.dot(model.marginal)
        self.linear = matrix.precision.dot(products)
        total = model.marginal.dot(model.marginal)
        self.linear_rss = max(total - self.linear.dot(products) / matrix.n, 1e-9 * total)
        beta = self.linear if self.linear.any() else np.eye(len(products))[0]
        solver = model.solver(self, self.loss(beta / math.sqrt(beta.dot(beta))))
        solver.solve(0, _SEARCH_TOLERANCE / math.sqrt(matrix.n))
        self.point = solver.point
        z, later = self.point.z, model.after_events
        self.residuals = local_ranks(sweep, z, self.point.weights, stretched=self.is_stretched)
        self.is_perfect = bool((z[later] > z[later - 1]).all()) and c_index(z, model.pairs) == 1

    def wald(self, beta: Floats) -> Floats:
        """β'V⁻¹β for each term, where V is its block of the inverse Gram matrix."""
        matrix = self.matrix
        if len(beta) - matrix.n_given == len(matrix.sizes) and all(matrix.sizes):
            return (beta**2 / matrix.precision.diagonal())[matrix.n_given :]
        precision, slices = matrix.precision, matrix.slices.values()
        return np.array(
            [beta[at].dot(np.linalg.solve(precision[at, at], beta[at])) for at in slices]
        )


class ConcordanceModel(Model):
    robust, link, has_intercept, can_separate = True, "index", False, True

    def __init__(self, problem: Problem, settings: Settings, execution: Execution) -> None:
        super().__init__(problem, settings, execution)
        n = self.candidates.n
        self.penalty = settings.shape
        bandwidth = _BANDWIDTH * n ** (-1 / 3)
        self.sweep, self.wide_sweep = (
            Sweep(self.pairs.bounds, self.pairs.event, h)
            for h in (bandwidth, max(bandwidth, _COARSE_BANDWIDTH))
        )
        self.marginal = np.empty(n)
        self.sweep.statistic(np.zeros(n), self.marginal)
        most_tied = int(np.diff(self.pairs.bounds).max())
        self.is_continuous = bool(self.pairs.event.all()) and most_tied <= _MOST_TIED * n
        starts = self.pairs.bounds[1:-1].astype(np.intp)
        self.after_events = starts[self.pairs.event[starts - 1] > 0]  # each outlives its neighbour
        self.first_threshold = math.inf  # of the test that excuses a first feature its penalty
        self._fits: Recent[Fit] = Recent(self.most_columns)

    def size_cap(self) -> int:
        return math.ceil(self.candidates.n / math.log(self.candidates.n))

    def solver(self, fit: Fit, point: Point, *, final: bool = False) -> Solver:
        least_fall = -math.inf if final else _LEAST_FALL / fit.matrix.n
        return Solver(
            fit.loss, point, self.penalty, fit.matrix.sizes, on_sphere=True, least_fall=least_fall
        )

    def fit(self, support: Support) -> Fit:
        return self._fits.get(support, self._new_fit)

    def _new_fit(self, support: Support) -> Fit:
        return Fit(self, self.matrix(support))

    def gradient(self, support: Support) -> Floats:
        """Of C_s in each row's index, at the fit on `support`."""
        return self.fit(support).point.weights if support or self.n_given else self.marginal

    def residuals(self, support: Support) -> Floats:
        return self.fit(support).residuals if support or self.n_given else self.marginal

    def shifted_residuals(self, support: Support, change: Floats) -> Floats:
        fit, weights = self.fit(support), np.empty(self.candidates.n)
        beta, sweep = fit.point.beta, fit.loss.sweep
        z = fit.point.z + beta.dot(change) / math.sqrt(beta.dot(fit.matrix.gram).dot(beta))
        sweep.statistic(z, weights)
        return local_ranks(sweep, z, weights, stretched=fit.is_stretched)

    def threshold(self, support: Support, term: int) -> float:
        threshold = super().threshold(support, term)
        return threshold if support else min(threshold, self.first_threshold)

    def is_perfect(self, support: Support) -> bool:
        return bool(support or self.n_given) and self.fit(support).is_perfect

    def scores(self, support: Support, permutation: Positions | None) -> Floats:
        """Deflated, or else rare features that chance upon a rare class would come first."""
        scores = super().scores(support, permutation)
        if not (excess := shape_of(self.residuals(support)).excess):
            return scores
        return deflated(scores, self.candidates.kurtosis, excess, self.candidates.n)

    def raw_scores(self, support: Support, permutation: Positions | None) -> Floats:
        """The paper's |g_k| = |X_k · w|, for the gradient w of C_s."""
        weights = self.gradient(support)
        vectors = [weights] if permutation is None else [weights, weights[permutation]]
        scores = np.abs(self.candidates.products(np.array(vectors), winsorised=False))
        scores[list(support)] = 0
        return scores

    def weakest(self, support: Support) -> int:
        """By its coefficient, unless least squares on the ranks of y finds another far weaker."""
        fit, penalty = self.fit(support), self.criterion.per_feature
        shares, deviances = fit.wald(fit.point.beta), fit.wald(fit.linear) / fit.linear_rss
        smallest, suspect = shares.argmin(), deviances.argmin()
        rivals = fit.matrix.support[smallest], fit.matrix.support[suspect]
        if deviances[suspect] >= min(penalty, deviances[smallest] - _FAR_WEAKER * penalty):
            return rivals[0]
        return min(rivals, key=lambda k: self.gain(without(support, k), k))

    def follow(self, pool: Support, lambdas: Iterable[float] | None = None) -> Iterator[Knot]:
        """From the unpenalised fit to ever larger λ, since the sphere has no sparsest point."""
        if not pool:
            yield Knot(0.0, self.fit(()).point.beta if self.n_given else np.empty(0), True)
            return
        fit = self.fit(pool)
        solver = self.solver(fit, fit.point)
        if lambdas is None:
            smallest = solver.sizes_of_terms().min()
            first = smallest / min(self.penalty.flat, _LASSO_FLAT) / _LAMBDA_RATIO**3
            rising = (max(first, _LEAST_LAMBDA) * _LAMBDA_RATIO**k for k in count())
            lambdas = takewhile(lambda each: each < _MOST_LAMBDA, rising)
        for lambda_ in lambdas:
            converged = solver.solve(lambda_, _PATH_TOLERANCE / math.sqrt(fit.matrix.n))
            yield Knot(lambda_, solver.point.beta, converged)
            if len(fit.matrix.nonzero(solver.point.beta, pool)) <= (0 if self.n_given else 1):
                return

    def tune(self, pool: Support) -> Path:
        while True:
            knots: list[Knot] = []
            rest = self.follow(pool)
            chosen = preferred(self, self._recorded(pool, rest, knots))
            support = self.support_at(pool, knots[chosen])
            kept = pruned(self, support, pool)
            if kept == pool != support:
                whole = (k for k, knot in enumerate(knots) if self.support_at(pool, knot) == pool)
                chosen = max(whole, default=chosen)
            if kept in (support, pool):
                return Path(pool, knots, chosen, rest)
            pool = kept

    def _recorded(
        self, pool: Support, path: Iterator[Knot], knots: list[Knot]
    ) -> Iterator[Support]:
        for knot in path:
            knots.append(knot)
            yield self.support_at(pool, knot)

    def estimate(self, support: Support, path: Path) -> Estimate:
        """An unpenalised refit."""
        if not support and not self.n_given:
            return Estimate(np.empty(0), 0.0, np.empty(0), np.empty(0), True)
        fit = self.fit(support)
        solver = self.solver(fit, fit.point, final=True)
        converged = solver.solve(0, _FINAL_TOLERANCE / math.sqrt(fit.matrix.n))
        beta, errors = solver.point.beta, np.full(fit.loss.k, np.nan)
        if fit.loss.k > 1 and not fit.is_perfect:
            errors = sandwich_errors(fit.loss, solver.point, fit.matrix.winsorised)
        return Estimate(beta, 0.0, beta, errors, converged)

    def in_units(self, beta: Floats, scales: Floats, n_given: int) -> Floats:
        """Only the direction is known, so the features' coefficients are given a length of 1."""
        if not beta.any():
            return beta
        own = slice(n_given if beta[n_given:].any() else 0, None)
        coef = beta * (scales[own].min() / scales)
        return coef / math.hypot(*coef[own])

    def held_out_loss(self, response: Response, index: Floats) -> float:
        return -float(pair_counts(index, comparable_pairs(response))[0].sum(dtype=np.int64))
