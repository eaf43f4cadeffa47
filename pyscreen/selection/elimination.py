"""Models whose terms are kept or dropped by their conditional scores."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import count, takewhile

import numpy as np

from pyscreen._types import Floats
from pyscreen.models.solver import Knot, Solver
from pyscreen.selection.candidates import Support
from pyscreen.selection.criterion import margin, preferred, pruned, without
from pyscreen.selection.evidence import on_one_df
from pyscreen.selection.model import Model, Path

# The path's λ rise by this ratio, from three steps below the first that shrinks a coefficient.
_LAMBDA_RATIO = 1.3
_LEAST_LAMBDA, _MOST_LAMBDA = 1e-5, 100
_LASSO_FLAT = 100  # stands in for the lasso's infinite a in placing the first λ


class ScoredModel(Model):
    """Its path runs from the unpenalised fit to ever larger λ."""

    first_threshold = math.inf  # of the test that excuses a first feature its penalty

    def size_cap(self) -> int:
        return math.ceil(self.candidates.n / math.log(self.candidates.n))

    def threshold(self, support: Support, term: int) -> float:
        threshold = super().threshold(support, term)
        is_excused = not support and term < self.candidates.p
        return min(threshold, self.first_threshold) if is_excused else threshold

    def weakest(self, support: Support) -> int:
        """The term that is likeliest not to pay."""
        if self.related is None:
            return self._weakest(support)
        return min(support, key=lambda k: margin(self, without(support, k), k))

    @abstractmethod
    def _weakest(self, support: Support) -> int:
        """The same from one fit, on independent rows."""

    def margins(self, support: Support, deviances: Floats) -> Floats:
        """Rough deviances of the model matrix's terms, on 1 df and less their thresholds."""
        matrix = self.matrix(support)
        if max(matrix.sizes) * self.n_indices > 1:
            deviances = on_one_df(deviances, np.array(matrix.sizes) * self.n_indices)
        if max(support) < self.candidates.p:
            return deviances - self.criterion.per_feature
        return deviances - [
            self.criterion.threshold(without(support, k), k) for k in matrix.support
        ]

    def rising(
        self,
        pool: Support,
        solver: Solver,
        lambdas: Iterable[float] | None,
        solve: Callable[[float], Knot],
        fewest: int,
    ) -> Iterator[Knot]:
        """`solve` at each λ, until only `fewest` terms are left."""
        if lambdas is None:
            sizes = solver.sizes_of_terms()
            first = sizes.min() / min(self.settings.shape.flat, _LASSO_FLAT) / _LAMBDA_RATIO**3
            rising = (max(first, _LEAST_LAMBDA) * _LAMBDA_RATIO**k for k in count())
            lambdas = takewhile(lambda each: each < _MOST_LAMBDA, rising)
        for lambda_ in lambdas:
            yield (knot := solve(lambda_))
            if len(self.support_at(pool, knot)) <= fewest:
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

    def path_through(self, support: Support) -> Path:
        """The path on a support that is settled, of which only the first knot is solved yet."""
        rest = self.follow(support)
        return Path(support, [next(rest)], 0, rest, is_settled=True)

    def _recorded(
        self, pool: Support, path: Iterator[Knot], knots: list[Knot]
    ) -> Iterator[Support]:
        for knot in path:
            knots.append(knot)
            yield self.support_at(pool, knot)
