"""Cox's model: Breslow's partial likelihood, its fit, and its martingale residuals."""

import numpy as np

from pyscreen._types import Bools, Floats

_LARGEST_EXPONENT = 300
_RIDGE = 0.5  # keeps the hazard finite where the covariates separate the events
_WIDEST_HESSIAN = 128  # beyond this many columns, it costs more than to iterate
_STEP_TOLERANCE = 0.05  # the share of the gradient that such a step may leave


class PartialLikelihood:
    """Rows come by ascending time. The index is minus the log hazard: higher lives longer."""

    def __init__(self, time: Floats, event: Bools) -> None:
        self.n, self.events = len(time), np.flatnonzero(event)
        self.first_at_risk = np.searchsorted(time, time[self.events])
        self.events_so_far = np.searchsorted(time[self.events], time, side="right")

    def _risk(self, index: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's log hazard and hazard, and the total hazard at each event."""
        log_hazard = np.maximum(index.min() - index, -_LARGEST_EXPONENT)
        hazard = np.exp(log_hazard)
        return log_hazard, hazard, self._at_risk(hazard)

    def _at_risk(self, values: Floats) -> Floats:
        return np.cumsum(values[::-1], axis=0)[::-1][self.first_at_risk]

    def _accrued(self, jumps: Floats) -> Floats:
        """For each row, the sum of `jumps` over the events up to its time."""
        return np.cumsum(np.insert(jumps, 0, 0, axis=0), axis=0)[self.events_so_far]

    def evaluate(self, index: Floats) -> tuple[float, Floats, Floats]:
        """Minus the log-likelihood, each row's expected less observed events, and the expected."""
        log_hazard, hazard, totals = self._risk(index)
        expected = hazard * self._accrued(1 / totals)
        residual = expected.copy()
        residual[self.events] -= 1
        return np.log(totals).sum() - log_hazard[self.events].sum(), residual, expected

    def hessian(self, design: Floats, index: Floats, curvature: Floats) -> Floats:
        """Of the loss in the coefficients; `curvature` is the expected events from `evaluate`."""
        _, hazard, totals = self._risk(index)
        means = self._at_risk(design * hazard[:, None]) / totals[:, None]
        weighted = design * np.sqrt(curvature)[:, None]
        return weighted.T @ weighted - means.T @ means

    def shares(self, design: Floats, index: Floats, residual: Floats) -> Floats:
        """Each row's share of the score (Lin and Wei 1989)."""
        _, hazard, totals = self._risk(index)
        means = self._at_risk(design * hazard[:, None]) / totals[:, None]
        accrued = self._accrued(means / totals[:, None])
        shares = design * residual[:, None] - hazard[:, None] * accrued
        shares[self.events] += means
        return shares

    def fitted_index(self, basis: Floats) -> Floats:
        """At the maximum over an orthonormal basis, by Newton's method under a slight ridge."""
        design, size = basis * np.sqrt(self.n), basis.shape[1]
        coefficients, index, inverse, last = np.zeros(size), np.zeros(self.n), None, np.inf
        for _ in range(100 if size else 0):
            _, residual, expected = self.evaluate(index)
            gradient = residual @ design - _RIDGE * coefficients
            if size > _WIDEST_HESSIAN:
                step = self._conjugate_step(design, index, expected, gradient)
            else:
                if inverse is None:
                    hessian = self.hessian(design, index, expected)
                    inverse = np.linalg.inv(hessian + _RIDGE * np.eye(size))
                step = inverse @ gradient
            move = design @ step
            change = np.abs(move).max()
            coefficients += step / max(change, 1)
            index += move / max(change, 1)
            if change < 1e-7:
                break
            if change > 0.6 * last:  # a Hessian is dear, and serves while the steps shrink fast
                inverse, change = None, np.inf
            last = change
        return index

    def _conjugate_step(
        self, design: Floats, index: Floats, curvature: Floats, gradient: Floats
    ) -> Floats:
        """Newton's step by conjugate gradients, which need only products with the Hessian."""
        _, hazard, totals = self._risk(index)
        step, left, direction = np.zeros(len(gradient)), gradient, gradient
        first = squares = left @ left
        for _ in gradient:
            if squares <= _STEP_TOLERANCE**2 * first:
                break
            move = design @ direction
            means = self._at_risk(hazard * move) / totals
            bend = curvature * move - hazard * self._accrued(means / totals)
            product = bend @ design + _RIDGE * direction
            length = squares / (direction @ product)
            step, left = step + length * direction, left - length * product
            squares, before = left @ left, squares
            direction = left + squares / before * direction
        return step

    def martingale_residuals(
        self, index: Floats, *, by_follow_up: bool, power: float = 1
    ) -> tuple[Floats, Floats]:
        """Expected less observed events, weighted by time, and their variances.

        Each time counts by the share of rows still alive, to that `power` (Harrington and Fleming
        1982): 0 gives the log-rank test and 1 Peto and Prentice's. With `by_follow_up` it counts by
        the share still at risk (Gehan), as in the concordance.
        """
        weights = 1 - self.first_at_risk / self.n
        if not by_follow_up:
            alive = np.cumprod(np.append(1, 1 - 1 / (self.n - self.events)))
            weights = alive[np.searchsorted(self.events, self.first_at_risk)] ** power
        _, hazard, totals = self._risk(index)
        residuals = hazard * self._accrued(weights / totals)
        residuals[self.events] -= weights
        return residuals, hazard * self._accrued(weights**2 / totals)
