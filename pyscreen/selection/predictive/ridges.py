"""Ridge regressions in which the screen sets each feature's prior variance.

With B the columns, scaled by the roots of those variances and projected off the fixed ones, a ridge
is β = Bᵀ(BBᵀ + λ)⁻¹y = (BᵀB + λ)⁻¹Bᵀy. Lanczos's method on the smaller of the two matrices gives it
for every λ at once, from a few dozen products with X that all the folds share.
"""

import numpy as np

from pyscreen._types import Floats
from pyscreen.selection.predictive.columns import Columns
from pyscreen.selection.predictive.training import Training

# These were set by benchmarks/study_prediction.py.
POWERS = (0, 6)  # of a feature's score, to which its prior variance is proportional
PRIORS = (1.0, 1.0)  # in the stack
STEPS = 16
LAMBDAS = np.geomspace(300, 3e-3, 11)  # the noise's variance over the signal's


class Ridges:
    """Arrays run over the sets, then over each pair of a power and a target."""

    def __init__(self, columns: Columns, training: Training, residuals: Floats) -> None:
        self.columns, self.training = columns, training
        self.masks, self.is_dual = training.masks[:, None], columns.n <= columns.p
        sets, targets, n = residuals.shape
        residuals = residuals * self.masks
        products = self._products(residuals)
        scores = np.abs(products) / (np.abs(products).max(axis=2, keepdims=True) + 1e-300)
        self.variances = np.hstack([scores**power for power in POWERS])
        self.variances /= self.variances.sum(axis=2, keepdims=True) + 1e-300
        start = np.tile(residuals if self.is_dual else products, (1, len(POWERS), 1))
        if not self.is_dual:
            self.roots = np.sqrt(self.variances)
            start *= self.roots
        self.basis, tridiagonal, held_out = self._lanczos(start)

        # c = ‖start‖ (T + λ)⁻¹ e₁, in that basis.
        values, vectors = np.linalg.eigh(tridiagonal)
        firsts = vectors[:, :, 0] * np.linalg.norm(start, axis=2, keepdims=True)
        shrunk = firsts[:, :, None] / (np.maximum(values, 0)[:, :, None] + LAMBDAS[:, None])
        self.solutions = shrunk @ vectors.swapaxes(2, 3)
        paths = np.empty((len(held_out), len(LAMBDAS), n))
        for fold in range(sets - 1):
            rows = np.flatnonzero(training.folds == fold)
            paths[:, :, rows] = self.solutions[fold] @ held_out[:, :, rows]
        self.held_out = paths.reshape(len(POWERS), targets, -1, n).swapaxes(1, 2)

    def _products(self, vectors: Floats) -> Floats:
        flat = self.columns.products(vectors.reshape(-1, vectors.shape[2]))
        return flat.reshape(*vectors.shape[:2], -1)

    def _index(self, coef: Floats) -> Floats:
        flat = self.columns.times(coef.reshape(-1, coef.shape[2]))
        return self.training.residuals(flat.reshape(*coef.shape[:2], -1))

    def _coefficients(self, vectors: Floats) -> Floats:
        return self._products(vectors) * self.variances if self.is_dual else vectors * self.roots

    def _lanczos(self, vectors: Floats) -> tuple[Floats, Floats, Floats]:
        """An orthonormal basis, the matrix in it, and each basis vector's held-out index."""
        sets, count, length = vectors.shape
        steps = min(STEPS, length)
        basis = np.zeros((sets, count, steps, length))
        matrix, held_out = (
            np.zeros((sets, count, steps, steps)),
            np.empty((count, steps, self.columns.n)),
        )
        before = np.zeros((sets, count, 1))
        for step in range(steps):
            norms = np.linalg.norm(vectors, axis=2, keepdims=True)
            # Once the space is exhausted, what is left is rounding.
            basis[:, :, step] = vectors / np.where(norms > 1e-7 * before, norms, np.inf)
            index = self._index(self._coefficients(basis[:, :, step]))
            held_out[:, step] = self.training.held_out(index)
            vectors = index * self.masks
            if not self.is_dual:
                vectors = self._products(vectors) * self.roots
            before, known = np.linalg.norm(vectors, axis=2, keepdims=True), basis[:, :, : step + 1]
            for _ in range(2):  # once leaves too much rounding
                shares = (known @ vectors[..., None]).swapaxes(2, 3)
                vectors = vectors - (shares @ known)[:, :, 0]
                matrix[:, :, step, : step + 1] += shares[:, :, 0]
        return basis, matrix, held_out

    def coefficients(self, weights: Floats) -> Floats:
        sets, powers, _ = weights.shape
        weights = weights.repeat(self.basis.shape[1] // powers, axis=1)[:, :, None]
        coef = self._coefficients((weights @ self.solutions @ self.basis)[:, :, 0])
        return coef.reshape(sets, powers, -1, self.columns.p).sum(axis=1)
