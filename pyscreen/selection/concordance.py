"""PSC: the penalised smoothed C-statistic, and the evidence for a feature under it."""

import math
from collections.abc import Iterable, Iterator
from itertools import count, takewhile

import numpy as np

from pyscreen._kernels.pairs import Sweep
from pyscreen._types import Floats, Positions
from pyscreen.models.solver import Point, Solver
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.selection.criterion import preferred, pruned, without
from pyscreen.selection.evidence import deflated, score_deviance, shape_of
from pyscreen.selection.model import Estimate, Knot, Model, Path
from pyscreen.selection.settings import Settings
from pyscreen.selection.smoothed import SmoothedLoss, local_ranks, sandwich_errors
from pyscreen.stats.pairs import c_index

_BANDWIDTH = 1.5  # times n^(-1/3), in spreads of the index
# An index of few-valued features lies in clumps, which a narrow kernel cannot compare.
_COARSE_BANDWIDTH = 0.6
_LEVEL_RATIO = 1.3  # of one λ to the last
# Tolerances on the gradient, whose sampling error is about 0.1/√n.
_SEARCH_TOLERANCE = 5e-3
_PATH_TOLERANCE = 1e-3
_FINAL_TOLERANCE = 1e-6
# Times 1/n, the scale of what a null feature adds to C_s. Less is only a ripple from outliers.
_LEAST_FALL = 0.02


class Fit:
    """The unpenalised maximum on some features, from least squares on the ranks of y."""

    def __init__(self, model: "ConcordanceModel", support: Support) -> None:
        self.support = support
        columns = model.candidates.fetch(model.candidates.given + support)
        is_coarse = all(column.is_coarse for column in columns)
        self.loss = SmoothedLoss(model.wide_sweep if is_coarse else model.sweep, columns)
        self.precision = np.linalg.inv(self.loss.metric)
        products = self.loss.clipped.dot(model.marginal)
        beta = self.precision.dot(products)
        total = model.marginal.dot(model.marginal)
        left = max(total - beta.dot(products) / self.loss.n, 1e-9 * total)
        self.linear_deviances = beta**2 / (self.precision.diagonal() * left)  # of each column
        if not beta.any():
            beta[0] = 1
        solver = model.solver(self.loss, self.loss(beta / math.sqrt(beta.dot(beta))))
        solver.solve(0, _SEARCH_TOLERANCE / math.sqrt(self.loss.n))
        self.point = solver.point
        z, later = self.point.z, model.after_events
        self.residuals = local_ranks(
            self.loss.sweep, self.point, stretched=is_coarse and model.is_continuous
        )
        self.is_perfect = bool((z[later] > z[later - 1]).all()) and c_index(z, model.pairs) == 1


class ConcordanceModel(Model):
    def __init__(self, candidates: Candidates, settings: Settings) -> None:
        super().__init__(candidates, settings)
        n = candidates.n
        self.penalty = settings.shape
        bandwidth = _BANDWIDTH * n ** (-1 / 3)
        self.sweep, self.wide_sweep = (
            Sweep(self.pairs.bounds, self.pairs.event, h)
            for h in (bandwidth, max(bandwidth, _COARSE_BANDWIDTH))
        )
        self.marginal = np.empty(n)
        self.sweep.statistic(np.zeros(n), self.marginal)
        most_tied = int(np.diff(self.pairs.bounds).max())
        self.is_continuous = bool(self.pairs.event.all()) and most_tied <= n / 10
        starts = self.pairs.bounds[1:-1].astype(np.intp)
        self.after_events = starts[self.pairs.event[starts - 1] > 0]  # each outlives its neighbour
        self.least = 0  # features in a model: 1 once a first feature has passed its test
        self._fits: dict[frozenset[int], Fit] = {}
        self._gains: dict[tuple[frozenset[int], int], float] = {}

    def solver(self, loss: SmoothedLoss, point: Point, *, final: bool = False) -> Solver:
        least_fall = -math.inf if final else _LEAST_FALL / loss.n
        return Solver(
            loss, point, self.penalty, self.n_given, on_sphere=True, least_fall=least_fall
        )

    def fit(self, support: Support) -> Fit:
        key = frozenset(support)
        fit = self._fits.pop(key, None) or Fit(self, support)
        self._fits[key] = fit
        if len(self._fits) > 3 and len(self._fits) * fit.loss.design.nbytes > self._room:
            del self._fits[next(iter(self._fits))]  # the least recently used
        return fit

    @property
    def _room(self) -> int:
        return self.candidates.execution.memory // 4

    def gradient(self, support: Support) -> Floats:
        """Of C_s in each row's index, at the fit on `support`."""
        return self.fit(support).point.weights if support or self.n_given else self.marginal

    def residuals(self, support: Support) -> Floats:
        return self.fit(support).residuals if support or self.n_given else self.marginal

    def is_perfect(self, support: Support) -> bool:
        return bool(support or self.n_given) and self.fit(support).is_perfect

    def scores(self, support: Support, permutation: Positions | None) -> Floats:
        if self.settings.conditional != "raw":
            return self.studentised(support, permutation)
        weights = self.gradient(support)
        vectors = [weights] if permutation is None else [weights, weights[permutation]]
        scores = np.abs(self.candidates.products(np.array(vectors), clipped=False))
        scores[list(support)] = 0
        return scores

    def studentised(self, support: Support, permutation: Positions | None) -> Floats:
        """Deflated, or else rare features that chance upon a rare class would come first."""
        scores = super().scores(support, permutation)
        if not (excess := shape_of(self.residuals(support)).excess):
            return scores
        return deflated(scores, self.candidates.kurtosis, excess, self.candidates.n)

    def gain(self, support: Support, feature: int) -> float:
        """The deviance that `feature` explains beyond `support`, by its conditional score."""
        key = frozenset(support), feature
        if key not in self._gains and self.is_perfect(support):
            return 0.0
        if key not in self._gains:
            pair = np.array([self.candidates.fetch((feature,))[0].clipped, self.residuals(support)])
            if support or self.n_given:
                fit = self.fit(support)
                clipped = fit.loss.clipped
                pair -= (pair.dot(clipped.T).dot(fit.precision) / fit.loss.n).dot(clipped)
            freedom = self.candidates.n - self.n_given - len(support) - 2
            self._gains[key] = score_deviance(pair[0], pair[1], freedom, is_first=not support)
        return self._gains[key]

    def price_of(self, size: int) -> float:
        """Of a whole model. A large one can afford a false feature more often, as under an FDR."""
        full_price = math.log(self.candidates.n) if self.settings.tune != "bic" else math.inf
        discounts = (2 * math.log(k / full_price) for k in range(1, size + 1) if k > full_price)
        return size * self.price - sum(min(each, self.price / 4) for each in discounts)

    def weakest(self, support: Support) -> int:
        """By its coefficient, unless least squares on the ranks of y finds another far weaker."""
        fit = self.fit(support)
        shares = (fit.point.beta**2 / fit.precision.diagonal())[self.n_given :]
        deviances = fit.linear_deviances[self.n_given :]
        smallest, suspect = shares.argmin(), deviances.argmin()
        if deviances[suspect] >= min(self.price, deviances[smallest] - self.price / 4):
            return fit.support[smallest]
        rivals = fit.support[smallest], fit.support[suspect]
        return min(rivals, key=lambda k: self.gain(without(support, k), k))

    def follow(self, pool: Support, levels: Iterable[float] | None = None) -> Iterator[Knot]:
        """From the unpenalised fit to ever larger λ, since the sphere has no sparsest point."""
        if not pool:
            yield Knot(0.0, self.fit(()).point.beta if self.n_given else np.empty(0), True)
            return
        fit = self.fit(pool)
        order = [*range(self.n_given), *(self.n_given + fit.support.index(k) for k in pool)]
        solver = self.solver(fit.loss, fit.point)
        if levels is None:
            smallest = np.abs(fit.point.beta[self.n_given :]).min()
            first = max(smallest / min(self.penalty.flat, 100) / _LEVEL_RATIO**3, 1e-5)
            levels = takewhile(lambda level: level < 10, (first * _LEVEL_RATIO**k for k in count()))
        for level in levels:
            converged = solver.solve(level, _PATH_TOLERANCE / math.sqrt(fit.loss.n))
            beta = solver.point.beta[order]
            yield Knot(level, beta, converged)
            if np.count_nonzero(beta[self.n_given :]) <= (0 if self.n_given else 1):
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

    def estimate(self, support: Support) -> Estimate:
        if not support and not self.n_given:
            return Estimate(np.empty(0), np.empty(0), True)
        fit = self.fit(support)
        solver = self.solver(fit.loss, fit.point, final=True)
        converged = solver.solve(0, _FINAL_TOLERANCE / math.sqrt(fit.loss.n))
        errors = np.full(fit.loss.k, np.nan)
        if fit.loss.k > 1 and not fit.is_perfect:
            errors = sandwich_errors(fit.loss, solver.point)
        order = [*range(self.n_given), *(self.n_given + fit.support.index(k) for k in support)]
        return Estimate(solver.point.beta[order], errors[order], converged)
