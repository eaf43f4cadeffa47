"""The permutation threshold that screening and selection share."""

import numpy as np

from pyscreen._types import Floats


def null_threshold(null: Floats, rank: int = 1, quantile: float = 0.5) -> float:
    """The `rank`-th largest of each permutation's scores, then their `quantile`.

    `null` has a row for each feature and a column for each permutation. With one permutation this
    is the papers' threshold, the q-th largest permuted score.
    """
    return float(np.quantile(ranked_null(null, rank), quantile, method="higher"))


def ranked_null(null: Floats, rank: int) -> Floats:
    """The `rank`-th largest score under each permutation."""
    position = max(len(null) - rank, 0)
    return null.max(axis=0) if rank == 1 else np.partition(null, position, axis=0)[position]
