"""Sparse fits: the paths of the lasso and of the MCP, for all the folds in step.

One pass over X at each λ shows which columns are about to enter. Only those are fetched, into a
pool that the folds share. As they keep in step, a path ends once its held-out error has turned up.
"""

import math

import numpy as np

from pyscreen._kernels.coordinates import descend
from pyscreen._types import Floats, Positions
from pyscreen.selection.predictive.columns import Columns
from pyscreen.selection.predictive.training import Training

# These were set by benchmarks/study_prediction.py.
CONCAVITIES = (math.inf, 3.0)
PRIORS = (1.0, 0.3)  # in the stack
_RATIO, _MOST_LAMBDAS = 0.78, 26
_PATIENCE = 3  # values of λ without a gain
_LEAST_GAIN = 1e-3  # of the held-out error
_TOLERANCE, _MOST_SWEEPS = 0.02, 30  # the first is in units of λ
_ENTRANTS = 5  # to the pool for each fit at one λ, besides a third as many as the fit has
_MOST_ACTIVE = 250  # denser signals are the ridges'
_POOL_SHARE, _LEAST_ROOM = 1 / 4, 100  # of the memory budget; in columns
_GRAM_CELLS = 1 << 25  # in all the sets
# Of the pool. Its rounding is far within the tolerance, and the pulls start afresh at each λ.
_SINGLE = np.float32


class _Pool:
    """The fetched columns, and their Gram matrix in each set, beside its fixed columns."""

    def __init__(self, columns: Columns, training: Training) -> None:
        self.columns, self.training, self.size = columns, training, 0
        affordable = int(_POOL_SHARE * columns.execution.memory) // (4 * columns.n)
        room = min(
            columns.p, max(affordable, _LEAST_ROOM), math.isqrt(_GRAM_CELLS // len(training))
        )
        self.rows = np.argsort(training.folds, kind="stable")  # so that each fold is a slice
        self.ends = np.bincount(training.folds, minlength=len(training)).cumsum().tolist()
        self.values = np.empty((room, columns.n), _SINGLE)
        self.bases = [basis[:, self.rows].astype(_SINGLE) for basis in training.bases]
        self.shadows = [np.empty((room, len(basis)), _SINGLE) for basis in self.bases]
        self.grams = np.empty((len(training), 0, 0), _SINGLE)
        self.members = np.empty(0, np.intp)

    def admit(self, strengths: Floats, counts: Positions) -> bool:
        """Fetch, for each row of `strengths`, so many of the strongest that are over 1.

        Correlated columns pull together, but few of them enter. One that is passed over in error
        pulls harder at the next λ. It says whether room is left.
        """
        strengths[:, self.members] = 0
        wanted = np.flatnonzero(strengths.max(axis=0) > 1)
        strengths, is_new = strengths[:, wanted], np.zeros(len(wanted), bool)
        for own, count in zip(strengths, counts.tolist(), strict=True):
            is_new |= own >= max(np.partition(own, -count)[-count] if count < len(own) else 0, 1)
        new, room = wanted[is_new], len(self.values) - self.size
        if len(new) > room:
            new = np.sort(new[np.argsort(-strengths.max(axis=0)[is_new], kind="stable")[:room]])
        if len(new):
            self.members = np.append(self.members, new)
            self._add(self.columns.fetch(new, self.rows))
        return len(new) == is_new.sum()

    def _add(self, columns: Floats) -> None:
        start, size = self.size, len(self.members)
        if size > self.grams.shape[1]:
            room = min(2 * size, len(self.values))
            old, self.grams = self.grams, np.empty((len(self.grams), room, room), _SINGLE)
            self.grams[:, :start, :start] = old[:, :start, :start]
        self.values[start:size], self.size = columns, size
        new, every = self.values[start:size], self.values[:size]
        # A set has the products on all the rows, less those on its fold and in its fixed columns.
        blocks = self.grams[:, start:size, :size]
        for block, top, end in zip(blocks, [0, *self.ends], self.ends, strict=False):
            np.matmul(new[:, top:end], every[:, top:end].T, out=block)
        np.subtract(blocks.sum(axis=0), blocks, out=blocks)
        for block, shadows, basis in zip(blocks, self.shadows, self.bases, strict=True):
            shadows[start:size] = new @ basis.T
            block -= shadows[start:size].dot(shadows[:size].T)
        self.grams[:, :start, start:size] = blocks[:, :, :start].swapaxes(1, 2)

    def index(self, beta: Floats) -> Floats:
        """On the rows of X, for coefficients along the last axis."""
        index = np.empty((*beta.shape[:-1], self.columns.n))
        flat = (
            beta.reshape(index.size // self.columns.n, -1).astype(_SINGLE)
            @ self.values[: self.size]
        )
        index[..., self.rows] = flat.reshape(index.shape)
        return index


class SparsePaths:
    """Arrays run over the sets, the penalties and the targets."""

    def __init__(self, columns: Columns, training: Training, residuals: Floats) -> None:
        self.pool = pool = _Pool(columns, training)
        self.training, (sets, targets, n) = training, residuals.shape
        self.beta = np.zeros((sets, len(CONCAVITIES), targets, len(pool.values)))
        self.knots: list[Floats] = []
        wanted, live = training.held_out(residuals), np.arange(len(CONCAVITIES))
        errors, held_out, lambdas = [np.full(len(live), (wanted**2).sum())], [], None
        fitted = np.zeros((*self.beta.shape[:3], n))
        while len(live) and len(self.knots) < _MOST_LAMBDAS:
            left = (residuals[:, None] - fitted[:, live]) * training.masks[:, None, None]
            pulls = columns.products(left.reshape(-1, n)).reshape(*left.shape[:3], -1)
            # For each row, a target's λ is the same in every set.
            lambdas = _RATIO * (np.abs(pulls[-1, 0]).max(axis=1) if lambdas is None else lambdas)
            has_room = self._step(live, pulls, np.outer(training.sizes / n, lambdas))
            self.knots.append(self.beta[..., : pool.size].copy())
            index = pool.index(self.knots[-1]).reshape(sets, -1, n)
            fitted = training.residuals(index).reshape(fitted.shape)
            held_out.append(training.held_out(fitted))
            errors.append(((wanted - held_out[-1]) ** 2).sum(axis=(1, 2)))
            sizes = np.count_nonzero(self.knots[-1][-1], axis=2).max(axis=1)
            goes_on = has_room & (sizes < min(_MOST_ACTIVE, 0.8 * n))
            if len(errors) > _PATIENCE + 1:
                earlier = np.min(errors[:-_PATIENCE], axis=0)
                goes_on &= np.min(errors[-_PATIENCE:], axis=0) < (1 - _LEAST_GAIN) * earlier
            live = live[goes_on[live]]
        self.held_out = np.stack(held_out, axis=1)

    def _step(self, live: Positions, pulls: Floats, lambdas: Floats) -> bool:
        """`lambdas` are by set and target."""
        pool, rounding = self.pool, 1e-9 * self.training.sizes[-1]
        strengths = np.abs(pulls) / (lambdas[:, None, :, None] + rounding)
        counts = _ENTRANTS + np.count_nonzero(self.beta[:, live, :, : pool.size], axis=3) // 3
        has_room = pool.admit(strengths.reshape(counts.size, -1), counts.ravel())
        pulls = pulls.take(pool.members, axis=3)
        # The active columns move first, and then the strongest.
        priorities = np.where(self.beta[:, live, :, : pool.size], -np.inf, -np.abs(pulls))
        orders = np.argsort(priorities, kind="stable")
        for which, k, target in np.ndindex(pulls.shape[:3]):
            lambda_ = lambdas.item(which, target) + rounding
            descend(
                pool.grams[which],
                orders[which, k, target],
                lambda_,
                CONCAVITIES[live[k]],
                _TOLERANCE * lambda_ / math.sqrt(self.training.sizes[which]),
                _MOST_SWEEPS,
                self.beta[which, live[k], target],
                pulls[which, k, target],
            )
        return has_room

    def coefficients(self, weights: Floats) -> Floats:
        pool, (sets, _, targets, _) = self.pool, self.beta.shape
        beta = np.zeros((sets, targets, pool.size))
        for k, knot in enumerate(self.knots):
            beta[..., : knot.shape[3]] += np.einsum("sl,sltm->stm", weights[..., k], knot)
        coef = np.zeros((sets, targets, pool.columns.p))
        coef[..., pool.members] = beta
        return coef
