"""Which kind of Features a matrix of numbers in memory becomes."""

import sys
from typing import Any

import numpy as np

from pyscreen.data.features import Features
from pyscreen.data.sources.dense import DenseFeatures, MaskedFeatures


def is_sparse(value: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value)


def from_matrix(matrix: Any) -> Features:
    """A dense, masked or sparse matrix."""
    if is_sparse(matrix):
        from pyscreen.data.sources.sparse import SparseFeatures

        return SparseFeatures(matrix)
    return MaskedFeatures(matrix) if np.ma.is_masked(matrix) else DenseFeatures(np.asarray(matrix))
