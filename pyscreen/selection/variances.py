"""How much larger a score's variance is than equal noise in every row would make it.

Each rule takes a term's share of its sum of squares in each row, and gives a ratio of at least 1.
"""

import math
from collections.abc import Callable

import numpy as np

from pyscreen._types import Floats

# From the shares, the residuals, those once the term is fitted too, and the term's leverages.
VarianceRatio = Callable[[Floats, Floats, Floats, Floats], float]

_MOST_LEVERAGE = 0.75
# Standard errors by which a ratio must pass 1 to be believed. Set by study_selection's noise.
_OWN_EVIDENCE, _SHARED_EVIDENCE = 1.5, 3.0


def expected(variances: Floats) -> VarianceRatio:
    """For a y whose variance follows from its index, such as a class."""
    relative = variances * (len(variances) / (variances.sum() or 1))
    return lambda shares, *_: max(float(shares.dot(relative)), 1.0)


def observed(row_shares: Floats) -> VarianceRatio:
    """The sandwich (White 1980), once there is a sign of unequal noise.

    Under the null it is safe in the far tail, but a real effect inflates it too. So it is used
    only if the noise is larger where the term is, after fitting the term; or where the features
    are in general, by their `row_shares`.
    """

    def ratio(shares: Floats, residuals: Floats, errors: Floats, leverages: Floats) -> float:
        squares = residuals * residuals
        errors = errors * errors / (1 - np.minimum(leverages, _MOST_LEVERAGE))
        if (
            _excess(shares, errors) > _OWN_EVIDENCE
            or _excess(row_shares, squares) > _SHARED_EVIDENCE
        ):
            return max(len(shares) * float(shares.dot(squares) / squares.sum()), 1.0)
        return 1.0

    return ratio


def _excess(shares: Floats, squares: Floats) -> float:
    """Σ share·square less the mean square, in standard errors over shuffles of the rows."""
    n = len(shares)
    mean = squares.sum() / n
    variance = (squares.dot(squares) / n - mean * mean) * (shares.dot(shares) - 1 / n)
    return (
        float(shares.dot(squares) - mean) / math.sqrt(variance)
        if variance > 1e-12 * mean * mean / n
        else 0.0
    )
