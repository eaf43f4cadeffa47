"""Minimises any smooth loss plus a SCAD, MCP or lasso penalty, by damped proximal Newton steps."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from pyscreen._kernels.descent import Descent
from pyscreen._kernels.matrices import secant_update
from pyscreen._options import choice, number
from pyscreen._types import Floats

PENALTIES = ("scad", "mcp", "lasso")  # and "enet", which only a likelihood can take

_MAX_STEPS = 200
_PATIENCE = 12  # steps
_MAX_DAMPING = 1e12
_ROUNDING = 1e-12  # of a loss, relative to its size


class ConvergenceWarning(UserWarning):
    """The solver stopped before the optimality conditions held."""


class Penalty(NamedTuple):
    """Its slope is λ up to |β| = knee·λ, and falls to 0 at flat·λ. It adds ridge·λβ²/2."""

    knee: float
    flat: float
    ridge: float = 0.0


def as_penalty(name: Any, concavity: Any, l1_ratio: Any = None) -> Penalty:
    if choice("penalty", name, (*PENALTIES, "enet")) != "enet" and l1_ratio is not None:
        raise ValueError(f"l1_ratio has no effect on penalty={name!r}; leave it out, or use 'enet'")
    if name in ("lasso", "enet"):
        if concavity is not None:
            raise ValueError(f'concavity has no effect on penalty="{name}"; leave it out')
        share = (
            1.0 if name == "lasso" else 0.5 if l1_ratio is None else number("l1_ratio", l1_ratio)
        )
        if not 0 < share <= 1:
            raise ValueError(f"l1_ratio must be above 0 and at most 1, not {l1_ratio!r}")
        return Penalty(math.inf, math.inf, 1 / share - 1)
    knee, default = (1, 3.7) if name == "scad" else (0, 3.0)
    return Penalty(knee, default if concavity is None else number("concavity", concavity, knee + 1))


class Point(NamedTuple):
    """A loss and its gradient at β."""

    beta: Floats
    value: float
    gradient: Floats
    z: Floats  # each row's index
    weights: Floats  # minus the loss's gradient in the index
    curvature: Floats | None = None  # what else a loss needs of each row for its Hessian


class Loss(Protocol):
    secants: int  # the most steps in a row for which its Hessian is updated and not worked out

    def __call__(self, beta: Floats) -> Point: ...
    def hessian(self, point: Point) -> Floats: ...


class Knot(NamedTuple):
    """A penalised solution, with standardised coefficients."""

    lambda_: float
    beta: Floats
    converged: bool
    intercept: Floats | float = 0.0
    deviance: float = math.nan


class Solver:
    """Each solution is the next one's warm start, so a path is one `solve` for each λ.

    The last coefficients are penalised, in terms of these `sizes`: a term of d columns by the
    length of its coefficients, at λ√d. With `on_sphere`, β keeps unit length. With `adaptive`, each
    term's concavity is measured against the loss's curvature along it, as ncvreg does. It gives up
    if a dozen steps together lower the objective by less than `least_fall`.

    Where the Hessian is dear, a few steps in a row update it by BFGS instead, and `hessian` may be
    a guess to begin with.
    """

    def __init__(
        self,
        loss: Loss,
        point: Point,
        penalty: Penalty,
        sizes: Sequence[int],
        *,
        on_sphere: bool = False,
        adaptive: bool = False,
        least_fall: float = -math.inf,
        hessian: Floats | None = None,
    ) -> None:
        self.hessian, self.secants = hessian, 0
        self.loss, self.point, self.adaptive = loss, point, adaptive
        self.least_fall, self.sizes, self.ridge = least_fall, sizes, penalty.ridge
        self.stretch = np.ones(len(point.beta))
        self.descent = Descent(penalty.knee, penalty.flat, sizes, on_sphere, self.stretch)

    def sizes_of_terms(self) -> Floats:
        """‖β‖/√d for each penalised term."""
        return term_norms(self.point.beta[len(self.point.beta) - sum(self.sizes) :], self.sizes)

    def _ridges(self, lambda_: float) -> Floats:
        k = len(self.stretch)
        return np.where(np.arange(k) >= k - sum(self.sizes), self.ridge * lambda_, 0.0)

    def _with_ridge(self, point: Point, lambda_: float) -> tuple[float, Floats]:
        """The value and gradient, with the elastic net's smooth part as part of the loss."""
        if not self.ridge:
            return point.value, point.gradient
        pulls = self._ridges(lambda_) * point.beta
        return point.value + pulls.dot(point.beta) / 2, point.gradient + pulls

    def _hessian(self, lambda_: float) -> Floats:
        if self.hessian is None:
            self.hessian, self.secants = self.loss.hessian(self.point), 0
        return self.hessian + np.diag(self._ridges(lambda_)) if self.ridge else self.hessian

    def _learn(self, trial: Point) -> None:
        """Update the Hessian by the step to `trial`, or else forget it."""
        point, self.secants = self.point, self.secants + 1
        if (
            self.hessian is None
            or self.adaptive
            or self.secants > self.loss.secants
            or not secant_update(
                self.hessian, trial.beta - point.beta, trial.gradient - point.gradient
            )
        ):
            self.hessian = None

    def solve(self, lambda_: float, tolerance: float) -> bool:
        """Move `point` to a minimum at λ = `lambda_`, and say if the optimality conditions hold."""
        descent, damping, least_damping, last_move = self.descent, 0.0, 0.0, None
        falls: list[float] = []  # of the objective, in each step
        self.secants = 0
        for _ in range(_MAX_STEPS):
            beta, (value, gradient) = self.point.beta, self._with_ridge(self.point, lambda_)
            if self.adaptive:
                self.stretch[:] = self._hessian(lambda_).diagonal()
            if descent.violation(lambda_, beta, gradient) <= tolerance:
                return True
            if len(falls) >= _PATIENCE and sum(falls[-_PATIENCE:]) < self.least_fall:
                break
            falls.append(0.0)
            proposal, hessian = np.empty(len(beta)), self._hessian(lambda_)
            if descent.step(lambda_, beta, gradient, hessian, damping, tolerance / 4, proposal):
                trial = self.loss(proposal)
                rise = self._with_ridge(trial, lambda_)[0] - value
                if lambda_:
                    rise += descent.penalty(lambda_, proposal) - descent.penalty(lambda_, beta)
                if rise <= _ROUNDING * abs(value):
                    if self.adaptive:
                        # The penalty moves with the point, so good steps can swing for ever.
                        move = proposal - beta
                        if last_move is not None and (move + 0.3 * last_move).dot(last_move) < 0:
                            least_damping = max(2 * least_damping, 0.05)
                        last_move = move
                    self._learn(trial)
                    self.point, falls[-1] = trial, -rise
                    damping = max(damping / 4 if damping > 0.1 else 0.0, least_damping)
                    continue
            if self.secants:  # the updates may be to blame
                self.hessian = None
            damping = max(4 * damping, 0.5)
            if damping > _MAX_DAMPING:
                break
        return False


def term_norms(values: Floats, sizes: Sequence[int]) -> Floats:
    """The root mean square of each term's values; 0 for a term without columns."""
    if len(values) == len(sizes) and all(sizes):
        return np.abs(values)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.sqrt(np.bincount(owners, values * values, len(sizes)) / np.maximum(sizes, 1))


def warn_unconverged(where: str) -> str:
    message = (
        f"The solver did not converge {where}, so the coefficients are approximate. Nearly "
        "collinear features or a nearly perfect fit can cause this."
    )
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return message
