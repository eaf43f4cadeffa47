"""Sparse fits: the paths of the lasso and of the MCP, for all the folds in step.

One pass over X at each λ shows which columns are about to enter. Only those are fetched, into a
pool that the folds share. As they keep in step, a path ends once its held-out error has turned up.
"""

import math

import numpy as np

from pyscreen._kernels.coordinates import ROW_MULTIPLE, descend
from pyscreen._types import Floats, Positions
from pyscreen.selection.predictive.columns import Columns
from pyscreen.selection.predictive.training import Training

# These were set by benchmarks/study_prediction.py.
CONCAVITIES = (math.inf, 3.0)
PRIORS = (1.0, 0.3)  # in the stack
_RATIO, _MOST_LAMBDAS = 0.78, 26
_NEAR = 0.9  # of λ: a column with this much pull joins the working set
_PATIENCE = 3  # values of λ without a gain
_LEAST_GAIN = 1e-3  # of the held-out error
_TOLERANCE, _MOST_SWEEPS = 0.02, 30  # the first is in units of λ
_ENTRANTS = 100  # to the pool at one λ, besides as many as it has
_MOST_ACTIVE = 250  # denser signals are the ridges'
_POOL_SHARE = 1 / 4  # of the memory budget


class _Pool:
    """Padded rows: room for a set's fixed columns, and then the columns of X that were fetched."""

    def __init__(self, columns: Columns, training: Training) -> None:
        self.columns, n = columns, columns.n
        self.weights = np.zeros((len(training), -(-n // ROW_MULTIPLE) * ROW_MULTIPLE))
        self.weights[:, :n] = training.masks / training.sizes[:, None]
        distinct = {id(rows): rows for rows in training.fixed}
        starts = dict(zip(distinct, np.cumsum([0, *map(len, distinct.values())]), strict=False))
        self.fixed = [starts[id(rows)] + np.arange(len(rows)) for rows in training.fixed]
        self.n_fixed, self.size = sum(map(len, distinct.values())), 0
        affordable = int(_POOL_SHARE * columns.execution.memory) // (8 * n)
        room = self.n_fixed + min(columns.p, max(affordable, _ENTRANTS), 16 * _MOST_ACTIVE)
        self.values = np.zeros((room, self.weights.shape[1]))
        self.curvatures = np.zeros((len(training), room))
        self.slots, self.members = np.full(columns.p, -1), np.full(room, -1)
        self._add(np.vstack(list(distinct.values())))

    def _add(self, rows: Floats) -> None:
        new = slice(self.size, self.size + len(rows))
        self.values[new, : self.columns.n], self.size = rows, new.stop
        self.curvatures[:, new] = self.weights @ (self.values[new] ** 2).T

    def admit(self, wanted: Positions, pulls: Floats, targets: int) -> bool:
        """Fetch the strongest of these columns, and say whether room is left."""
        wanted, room = wanted[self.slots[wanted] < 0], len(self.values) - self.size
        most = min(room, targets * _ENTRANTS + self.size - self.n_fixed)
        new = np.sort(wanted[np.argsort(-pulls[wanted], kind="stable")[:most]])
        self.slots[new] = self.size + np.arange(len(new))
        self.members[self.slots[new]] = new
        self._add(self.columns.fetch(new))
        return len(wanted) <= room or most < room


class SparsePaths:
    """Arrays run over the penalties, the sets and the targets."""

    def __init__(self, columns: Columns, training: Training, residuals: Floats) -> None:
        self.pool = pool = _Pool(columns, training)
        self.training, n, shape = training, columns.n, (len(CONCAVITIES), *residuals.shape[:2])
        self.beta = np.zeros((*shape, len(pool.values)))
        self.left = np.zeros((*shape, pool.weights.shape[1]))
        self.left[..., :n] = residuals * pool.weights[:, None, :n]
        self.knots: list[Floats] = []
        wanted, live = training.held_out(residuals), np.arange(len(CONCAVITIES))
        errors, held_out, lambdas = [np.full(len(live), (wanted**2).sum())], [], None
        while len(live) and len(self.knots) < _MOST_LAMBDAS:
            pulls = np.abs(columns.products(self.left[live, ..., :n].reshape(-1, n)))
            pulls = pulls.reshape(len(live), *shape[1:], -1)
            # A target's λ is the same for every set.
            lambdas = _RATIO * (pulls[0, -1].max(axis=1) if lambdas is None else lambdas)
            has_room = self._step(live, pulls, lambdas)
            self.knots.append(self.beta[..., : pool.size].copy())
            held_out.append(self._held_out())
            errors.append(((wanted - held_out[-1]) ** 2).sum(axis=(1, 2)))
            sizes = np.count_nonzero(self.knots[-1][:, -1, :, pool.n_fixed :], axis=2).max(axis=1)
            goes_on = has_room & (sizes < min(_MOST_ACTIVE, 0.8 * n))
            if len(errors) > _PATIENCE + 1:
                earlier = np.min(errors[:-_PATIENCE], axis=0)
                goes_on &= np.min(errors[-_PATIENCE:], axis=0) < (1 - _LEAST_GAIN) * earlier
            live = live[goes_on[live]]
        self.held_out = np.stack(held_out, axis=1)

    def _step(self, live: Positions, pulls: Floats, lambdas: Floats) -> bool:
        pool, strengths = self.pool, pulls / (lambdas[:, None] + 1e-300)
        strongest = strengths.max(axis=(0, 1, 2))
        has_room = pool.admit(np.flatnonzero(strongest > _NEAR), strongest, len(lambdas))
        # The working set: the active columns, those that are near, strongest first, and the fixed.
        own = slice(pool.n_fixed, pool.size)
        priorities = strengths[..., pool.members[own]]
        priorities[self.beta[live, ..., own] != 0] = np.inf
        counts = np.count_nonzero(priorities > _NEAR, axis=3)
        orders = pool.n_fixed + np.argsort(-priorities, kind="stable")
        for k, which, target in np.ndindex(counts.shape):
            task, at = (live[k], which, target), (k, which, target)
            descend(
                pool.values,
                pool.weights[which],
                pool.curvatures[which],
                np.concatenate([orders[at][: counts[at]], pool.fixed[which]]),
                pool.n_fixed,
                lambdas.item(target),
                CONCAVITIES[live[k]],
                _TOLERANCE * lambdas.item(target),
                _MOST_SWEEPS,
                self.beta[task],
                self.left[task],
            )
        return has_room

    def _held_out(self) -> Floats:
        beta, pool = self.knots[-1], self.pool
        index = beta.reshape(-1, pool.size) @ pool.values[: pool.size, : pool.columns.n]
        return self.training.held_out(index.reshape(*beta.shape[:3], -1).swapaxes(0, 1))

    def coefficients(self, weights: Floats) -> Floats:
        pool = self.pool
        beta = np.zeros((*self.beta.shape[1:3], pool.size))
        for k, knot in enumerate(self.knots):
            beta[..., : knot.shape[3]] += np.einsum("sl,lstm->stm", weights[..., k], knot)
        coef = np.zeros((*beta.shape[:2], pool.columns.p))
        coef[..., pool.members[pool.n_fixed : pool.size]] = beta[..., pool.n_fixed :]
        return coef
