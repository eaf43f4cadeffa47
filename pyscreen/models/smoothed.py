"""The smoothed C-statistic as a loss in β, with the residuals of its fit."""

import numpy as np

from pyscreen._kernels.pairs import COLUMN_MULTIPLE, Sweep
from pyscreen._types import Floats
from pyscreen.models.solver import Point
from pyscreen.stats.pairs import Pairs

# In sds of the index. Both were set by study_selection.
_BANDWIDTH = 1.5  # times n^(-1/3)
# An index of few-valued features lies in clumps, which a narrow kernel cannot compare.
_CLUMPED_BANDWIDTH = 0.6


class SmoothedLoss:
    """−C_s of the index Xβ over its sd, √(β'Sβ), for S = `metric`. `columns` is X'."""

    def __init__(
        self, sweep: Sweep, columns: Floats, metric: Floats, sample: "SmoothedLoss | None" = None
    ) -> None:
        """The same loss on a `sample` of the rows may supply the Hessian, which costs the most."""
        self.sweep, self.metric, self.sample, (self.k, self.n) = (
            sweep,
            metric,
            sample,
            columns.shape,
        )
        self.design = np.zeros((self.n, -(-self.k // COLUMN_MULTIPLE) * COLUMN_MULTIPLE))
        self.design[:, : self.k] = columns.T

    def __call__(self, beta: Floats) -> Point:
        index, weights, gradient = np.empty(self.n), np.empty(self.n), np.empty(self.k)
        hessian = np.empty((self.k, self.k)) if self.sample is None else self.sample(beta).hessian
        wanted = hessian if self.sample is None else None
        value = self.sweep.loss(self.design, self.metric, beta, index, weights, gradient, wanted)
        return Point(beta, value, gradient, hessian, index, weights)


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


def local_ranks(sweep: Sweep, z: Floats, gradient: Floats, *, stretched: bool) -> Floats:
    """Each row's centred rank in y among the rows with a like index.

    The gradient of C_s is that rank times the density of the index, which wastes the rows in its
    tails. `stretched` gives normal scores, under which a few extreme rows can count for more.
    """
    density = np.empty(len(z))
    sweep.density(z, density)
    ranks = gradient / density
    if stretched:
        ranks = np.copysign(np.sqrt(-np.log1p(-ranks * ranks)), ranks)  # Pólya's approximation
    return ranks - ranks.sum() / len(ranks)
