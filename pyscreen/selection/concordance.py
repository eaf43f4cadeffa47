"""PSC: the penalised smoothed C-statistic as a model."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.data.response import Response
from pyscreen.models.smoothed import SmoothedLoss, Sweeps
from pyscreen.models.solver import Knot, Point, Solver
from pyscreen.selection.candidates import Support
from pyscreen.selection.criterion import without
from pyscreen.selection.elimination import ScoredModel
from pyscreen.selection.matrix import ModelMatrix
from pyscreen.selection.model import Estimate, Path
from pyscreen.selection.recent import Recent
from pyscreen.selection.settings import Settings
from pyscreen.stats.pairs import Pairs, c_index, comparable_pairs, pair_counts

# The first three were set by study_selection.
_MOST_TIED = 0.1  # the share of rows at one value of a y that counts as continuous
_FAR_WEAKER = 0.25  # of a feature's penalty
# Times 1/n, the scale of what a null feature adds to C_s. Less is only a ripple from outliers.
_LEAST_FALL = 0.02
# Tolerances on the gradient, times 1/√n. Its sampling error is about 0.1/√n.
_SEARCH_TOLERANCE = 5e-3
_PATH_TOLERANCE = 1e-3
_ROUGH_TOLERANCE = 3e-2  # on a path of many columns
_FINAL_TOLERANCE = 1e-6
_FEW_COLUMNS, _MANY_COLUMNS = 12, 40
_GLANCE = 8  # pairs
# With many rows, a sample of them gives the start, the Hessian and the path. The steps on all the
# rows then converge only linearly, so they stop at a few percent of the sampling error.
_SAMPLED_ABOVE, _SAMPLE_ROWS = 40_000, 20_000
_MOST_SAMPLE_ERROR = 0.2  # in a column's variance
_SAMPLED_SEARCH_TOLERANCE, _SAMPLED_FINAL_TOLERANCE = 3e-2, 5e-3


class Fit:
    """The unpenalised maximum on some terms, from a like fit or least squares on the ranks of y."""

    def __init__(self, model: ConcordanceModel, matrix: ModelMatrix) -> None:
        self.matrix, self.marginal = matrix, model.marginal
        self.is_clumped = all(part.is_coarse for part in matrix.parts)
        self.is_stretched = self.is_clumped and model.is_continuous
        beta, hessian = self._start(model.nearby_fit(matrix))
        sample, tolerance = model.sample_loss(matrix, self.is_clumped), _SEARCH_TOLERANCE
        sweep = model.sweeps[self.is_clumped, False]
        self.loss = SmoothedLoss(sweep, matrix.values, matrix.gram, sample)
        if sample is not None:
            self.sample_point, hessian = model.solved(matrix, sample, beta, hessian, tolerance)
            beta, tolerance = self.sample_point.beta, _SAMPLED_SEARCH_TOLERANCE
        self.point, self.hessian = model.solved(matrix, self.loss, beta, hessian, tolerance)
        z = self.point.z
        self.residuals = np.empty(matrix.n)
        sweep.local_ranks(z, self.point.weights, self.is_stretched, self.residuals)
        self.is_perfect = model.puts_in_order(z)

    def _start(self, near: Fit | None) -> tuple[Floats, Floats | None]:
        """A β of length 1, and a guess at the Hessian there."""
        matrix, hessian = self.matrix, None
        if near is None:
            beta = self.linear if self.linear.any() else np.eye(len(self.linear))[0]
            return beta / math.sqrt(beta.dot(beta)), None
        beta = matrix.fitted_to(near.matrix, near.point.beta)
        beta /= math.sqrt(beta.dot(beta))
        if near.hessian is not None and len(beta) >= _FEW_COLUMNS:
            # It is inversely proportional to the variance of the index.
            old = near.point.beta.dot(near.matrix.gram).dot(near.point.beta)
            hessian = matrix.inherited(near.matrix, near.hessian)
            hessian *= old / beta.dot(matrix.gram).dot(beta)
        return beta, hessian

    @cached_property
    def linear(self) -> Floats:
        """The coefficients of least squares on the ranks of y, times n."""
        return self.matrix.precision.dot(self.matrix.winsorised.dot(self.marginal))

    @property
    def linear_rss(self) -> float:
        total, matrix = self.marginal.dot(self.marginal), self.matrix
        return max(total - self.linear.dot(matrix.gram).dot(self.linear) / matrix.n, 1e-9 * total)

    def wald(self, beta: Floats) -> Floats:
        """β'V⁻¹β for each term, where V is its block of the inverse Gram matrix."""
        matrix = self.matrix
        if len(beta) - matrix.n_given == len(matrix.sizes) and all(matrix.sizes):
            return (beta**2 / matrix.precision.diagonal())[matrix.n_given :]
        precision, squares = matrix.precision, (beta**2 / matrix.precision.diagonal()).tolist()
        return np.array(
            [
                squares[at.start]
                if at.stop - at.start == 1
                else beta[at].dot(np.linalg.solve(precision[at, at], beta[at]))
                for at in matrix.slices.values()
            ]
        )


class ConcordanceModel(ScoredModel):
    robust, link, has_intercept, can_separate = True, "index", False, True

    def __init__(self, problem: Problem, settings: Settings, execution: Execution) -> None:
        super().__init__(problem, settings, execution)
        n = self.candidates.n
        self.penalty = settings.shape
        self.sweeps = Sweeps(self.pairs)
        self.marginal = np.empty(n)
        self.sweeps[False, n <= _SAMPLED_ABOVE].statistic(np.zeros(n), self.marginal)
        most_tied = int(np.diff(self.pairs.bounds).max())
        self.is_continuous = bool(self.pairs.event.all()) and most_tied <= _MOST_TIED * n
        starts = self.pairs.bounds[1:-1].astype(np.intp)
        self.after_events = starts[self.pairs.event[starts - 1] > 0]  # each outlives its neighbour
        self._fits: Recent[Fit] = Recent(self.most_columns)

    def puts_in_order(self, z: Floats) -> bool:
        """Whether every comparable pair is concordant. A few neighbours nearly always show not."""
        later = self.after_events
        if any(z[row] <= z[row - 1] for row in later[:_GLANCE].tolist()):
            return False
        return bool((z[later] > z[later - 1]).all()) and c_index(z, self.pairs) == 1

    def solver(
        self,
        matrix: ModelMatrix,
        loss: SmoothedLoss,
        point: Point,
        hessian: Floats | None,
        *,
        final: bool = False,
    ) -> Solver:
        return Solver(
            loss,
            point,
            self.penalty,
            matrix.sizes,
            on_sphere=True,
            least_fall=-math.inf if final else _LEAST_FALL / loss.n,
            hessian=None if hessian is None else hessian.copy(),
        )

    def solved(
        self,
        matrix: ModelMatrix,
        loss: SmoothedLoss,
        beta: Floats,
        hessian: Floats | None,
        tolerance: float,
    ) -> tuple[Point, Floats | None]:
        """The maximum from `beta`, with the solver's Hessian if it still has one."""
        solver = self.solver(matrix, loss, loss(beta), hessian)
        solver.solve(0, tolerance / math.sqrt(loss.n))
        return solver.point, solver.hessian

    @cached_property
    def _sample(self) -> tuple[slice, Sweeps] | None:
        """Evenly spaced positions, if rows are many and the sample keeps enough of their pairs."""
        n, bounds, event = self.candidates.n, self.pairs.bounds, self.pairs.event
        informative = min(n - int(np.diff(bounds).max()), int(np.count_nonzero(event)))
        step = min(n // _SAMPLE_ROWS, informative // (_SAMPLE_ROWS // 10))
        if n <= _SAMPLED_ABOVE or step < 2:
            return None
        edges = np.unique(-(-bounds // step))
        return slice(None, None, step), Sweeps(Pairs(edges[:0], edges, event[::step].copy()))

    def sample_loss(self, matrix: ModelMatrix, is_clumped: bool) -> SmoothedLoss | None:
        """On the sample, unless there is none or a rare feature is poorly represented in it."""
        if self._sample is None:
            return None
        positions, sweeps = self._sample
        if np.abs(matrix.winsorised[:, positions].var(axis=1) - 1).max() > _MOST_SAMPLE_ERROR:
            return None
        return SmoothedLoss(
            sweeps[is_clumped, False], matrix.values[:, positions].copy(), matrix.gram
        )

    def fit(self, support: Support) -> Fit:
        return self._fits.get(support, self._new_fit)

    def _new_fit(self, support: Support) -> Fit:
        return Fit(self, self.matrix(support))

    def nearby_fit(self, matrix: ModelMatrix) -> Fit | None:
        """One on nearly the same terms, as a start.

        Least squares is as good a start, unless there are many columns or outliers.
        """
        if len(matrix.gram) < _FEW_COLUMNS and matrix.values is matrix.winsorised:
            return None
        terms = frozenset(matrix.support)
        nearest = min(self._fits.kept, key=lambda other: len(terms ^ other), default=frozenset())
        if len(terms ^ nearest) > len(terms) // 4 or not nearest:
            return None
        return self._fits.kept[nearest]

    def gradient(self, support: Support) -> Floats:
        """Of C_s in each row's index, at the fit on `support`."""
        return self.fit(support).point.weights if support or self.n_given else self.marginal

    def residuals(self, support: Support) -> Floats:
        return self.fit(support).residuals if support or self.n_given else self.marginal

    def shifted_residuals(self, support: Support, change: Floats) -> Floats:
        fit, (weights, ranks) = self.fit(support), np.empty((2, self.candidates.n))
        beta, sweep = fit.point.beta, fit.loss.sweep
        z = fit.point.z + beta.dot(change) / math.sqrt(beta.dot(fit.matrix.gram).dot(beta))
        sweep.statistic(z, weights)
        sweep.local_ranks(z, weights, fit.is_stretched, ranks)
        return ranks

    def is_perfect(self, support: Support) -> bool:
        return bool(support or self.n_given) and self.fit(support).is_perfect

    def raw_scores(self, support: Support, permutation: Positions | None) -> Floats:
        """The paper's |g_k| = |X_k · w|, for the gradient w of C_s."""
        weights = self.gradient(support)
        vectors = [weights] if permutation is None else [weights, weights[permutation]]
        scores = np.abs(self.candidates.products(np.array(vectors), winsorised=False))
        if self.candidates.has_factors:  # a null feature's raw score has an sd of ‖w‖
            factors = self.candidates.is_factor
            scores[factors] = np.linalg.norm(weights) * self.scores(support, permutation)[factors]
        scores[[k for k in support if k < self.candidates.p]] = 0
        return scores

    def _weakest(self, support: Support) -> int:
        """By its coefficient, unless least squares on the ranks of y finds another far weaker."""
        fit = self.fit(support)
        shares, deviances = fit.wald(fit.point.beta), fit.wald(fit.linear) / fit.linear_rss
        shares = self.margins(support, shares * (deviances.sum() / (shares.sum() or 1) or 1))
        margins = self.margins(support, deviances)
        smallest, suspect = shares.argmin(), margins.argmin()
        rivals = fit.matrix.support[smallest], fit.matrix.support[suspect]
        if margins[suspect] >= min(margins[smallest] - _FAR_WEAKER * self.criterion.per_feature, 0):
            return rivals[0]
        return min(rivals, key=lambda k: self.gain(without(support, k), k))

    def follow(self, pool: Support, lambdas: Iterable[float] | None = None) -> Iterator[Knot]:
        """From the unpenalised fit to ever larger λ, since the sphere has no sparsest point."""
        if not pool:
            yield Knot(0.0, self.fit(()).point.beta if self.n_given else np.empty(0), True)
            return
        fit = self.fit(pool)
        loss = fit.loss.sample or fit.loss
        point = fit.point if loss is fit.loss else fit.sample_point
        solver = self.solver(fit.matrix, loss, point, fit.hessian)
        tolerance = (_PATH_TOLERANCE if loss.k < _MANY_COLUMNS else _ROUGH_TOLERANCE) / math.sqrt(
            loss.n
        )

        def solve(lambda_: float) -> Knot:
            converged = solver.solve(lambda_, tolerance)
            return Knot(lambda_, solver.point.beta, converged)

        yield from self.rising(pool, solver, lambdas, solve, 0 if self.n_given else 1)

    def estimate(self, support: Support, path: Path) -> Estimate:
        """An unpenalised refit."""
        if not support and not self.n_given:
            return Estimate(np.empty(0), 0.0, True)
        fit = self.fit(support)
        matrix, loss, point, tolerance = fit.matrix, fit.loss, fit.point, _SAMPLED_FINAL_TOLERANCE
        if loss.sample is None:
            loss = SmoothedLoss(self.sweeps[fit.is_clumped, True], matrix.values, matrix.gram)
            point, tolerance = loss(point.beta), _FINAL_TOLERANCE
        solver = self.solver(matrix, loss, point, None, final=True)
        converged = solver.solve(0, tolerance / math.sqrt(matrix.n))
        return Estimate(solver.point.beta, 0.0, converged)

    def in_units(self, beta: Floats, scales: Floats, n_given: int) -> Floats:
        """Only the direction is known, so the features' coefficients are given a length of 1."""
        if not beta.any():
            return beta
        own = slice(n_given if beta[n_given:].any() else 0, None)
        coef = beta * (scales[own].min() / scales)
        return coef / math.hypot(*coef[own])

    def held_out_loss(self, response: Response, index: Floats) -> float:
        return -float(pair_counts(index, comparable_pairs(response))[0].sum(dtype=np.int64))
