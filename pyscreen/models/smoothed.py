"""The smoothed C-statistic as a loss in β."""

import numpy as np

from pyscreen._kernels.pairs import Sweep
from pyscreen._types import Floats
from pyscreen.models.solver import Point
from pyscreen.stats.pairs import Pairs

# In sds of the index. Both were set by study_selection.
_BANDWIDTH = 1.5  # times n^(-1/3)
# An index of few-valued features lies in clumps, which a narrow kernel cannot compare.
_CLUMPED_BANDWIDTH = 0.6
# A Hessian costs about a gradient for each so many columns, and is renewed after as many steps.
_COLUMNS_PER_SECANT = 8
_SAMPLED_SECANTS = 4


class SmoothedLoss:
    """−C_s of the index Xβ over its sd, √(β'Sβ), for S = `metric`. `columns` is X'."""

    def __init__(
        self, sweep: Sweep, columns: Floats, metric: Floats, sample: SmoothedLoss | None = None
    ) -> None:
        """The same loss on a `sample` of the rows may supply the Hessian, which costs the most."""
        self.sweep, self.columns, self.metric, self.sample = sweep, columns, metric, sample
        self.k, self.n = columns.shape
        self.secants = self.k // _COLUMNS_PER_SECANT + _SAMPLED_SECANTS * (sample is not None)

    def __call__(self, beta: Floats) -> Point:
        index, weights, gradient = np.empty(self.n), np.empty(self.n), np.empty(self.k)
        value = self.sweep.loss(self.columns, self.metric, beta, index, weights, gradient)
        return Point(beta, value, gradient, index, weights)

    def hessian(self, point: Point) -> Floats:
        if self.sample is not None:
            return self.sample.hessian(self.sample(point.beta))
        hessian = np.empty((self.k, self.k))
        self.sweep.hessian(self.columns, self.metric, point.beta, point.z, point.weights, hessian)
        return hessian


class Sweeps(dict[tuple[bool, bool], Sweep]):
    """One response's, by whether the index lies in clumps and whether the sums must be exact."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs

    def __missing__(self, key: tuple[bool, bool]) -> Sweep:
        is_clumped, is_exact = key
        bandwidth = max(
            _BANDWIDTH * len(self.pairs.event) ** (-1 / 3), _CLUMPED_BANDWIDTH * is_clumped
        )
        return self.setdefault(
            key, Sweep(self.pairs.bounds, self.pairs.event, bandwidth, not is_exact)
        )
