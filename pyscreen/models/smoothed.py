"""The smoothed C-statistic as a loss in β, with the residuals of its fit."""

import numpy as np

from pyscreen._kernels.pairs import COLUMN_MULTIPLE, Sweep
from pyscreen._types import Floats
from pyscreen.models.solver import Point


class SmoothedLoss:
    """−C_s of the index Xβ over its sd, √(β'Sβ), for S = `metric`. `columns` is X'."""

    def __init__(self, sweep: Sweep, columns: Floats, metric: Floats) -> None:
        self.sweep, self.metric, (self.k, self.n) = sweep, metric, columns.shape
        self.design = np.zeros((self.n, -(-self.k // COLUMN_MULTIPLE) * COLUMN_MULTIPLE))
        self.design[:, : self.k] = columns.T

    def __call__(self, beta: Floats) -> Point:
        index, weights = np.empty(self.n), np.empty(self.n)
        gradient, hessian = np.empty(self.k), np.empty((self.k, self.k))
        value = self.sweep.loss(self.design, self.metric, beta, index, weights, gradient, hessian)
        return Point(beta, value, gradient, hessian, index, weights)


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
