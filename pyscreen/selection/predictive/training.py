"""The training sets that are fitted side by side: each fold's complement, and then all rows."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from pyscreen._types import Floats, Positions


class Training:
    """Each set's rows and its unpenalised columns, of which the first is constant.

    Arrays run over the sets first and over the rows of X last.
    """

    def __init__(self, folds: Positions, fixed: Sequence[Floats]) -> None:
        self.folds, self.fixed = folds, fixed
        self.masks = (folds != np.arange(len(fixed))[:, None]) * 1.0
        self.sizes, self.left_out = self.masks.sum(axis=1), 1 - self.masks
        self.whiteners = [
            _whitener(rows * mask) for rows, mask in zip(fixed, self.masks, strict=True)
        ]
        # Orthonormal in a set's own rows, and 0 in the others.
        self.bases = [
            w @ rows * m for w, rows, m in zip(self.whiteners, fixed, self.masks, strict=True)
        ]

    def __len__(self) -> int:
        return len(self.masks)

    def coefficients(self, which: int, vectors: Floats) -> Floats:
        """Of least squares on the fixed columns, in the rows of one set."""
        return vectors @ self.bases[which].T @ self.whiteners[which]

    def residuals(self, vectors: Floats) -> Floats:
        """On all rows, of each set's own `vectors` after its fit on the fixed columns."""
        if all(len(rows) == 1 for rows in self.fixed):
            return vectors - vectors @ (self.masks / self.sizes[:, None])[:, :, None]
        return np.array(
            [own - self.coefficients(k, own) @ self.fixed[k] for k, own in enumerate(vectors)]
        )

    def held_out(self, values: Floats) -> Floats:
        """For each row of X, the values of the set that left it out."""
        return np.einsum("s...n,sn->...n", values, self.left_out)


def _whitener(rows: Floats) -> Floats:
    squares, axes = np.linalg.eigh(rows @ rows.T)
    kept = squares > 1e-10 * squares[-1]
    return (axes[:, kept] / np.sqrt(squares[kept])).T


class Paths(Protocol):
    """Several learners, each fitted to every set and target along a path of penalties."""

    held_out: Floats  # what they add to the fixed columns' fit: learners, λ, targets, rows

    def coefficients(self, weights: Floats) -> Floats:
        """Sets by targets by columns, from weights that run over sets, learners and λ."""
