"""Least squares with a few coefficients, none of them negative."""

import numpy as np

from pyscreen._types import Floats


def nonnegative(gram: Floats, cross: Floats) -> Floats:
    """The minimum of bᵀ·gram·b/2 − crossᵀb over b ≥ 0, for a positive definite `gram`."""
    free = np.linalg.solve(gram, cross).astype(np.float64, copy=False)
    if free.min() >= 0:
        return free
    from scipy.optimize import nnls

    root = np.linalg.cholesky(gram)
    return nnls(root.T, np.linalg.solve(root, cross))[0]
