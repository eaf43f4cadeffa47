"""Penalised paths: ours and ncvreg's, and the objective by which to judge both."""

from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats
from pyscreen.selection.path import PenalisedPath, penalised_path
from r_bridge import peers
from r_bridge.cases import Case

_CONCAVITY = {"SCAD": 3.7, "MCP": 3.0}
_STEP = 9  # both follow ncvreg's whole path; the record keeps every ninth solution
ROUNDING = 1e-9  # of an objective


class Reference(NamedTuple):
    grid: Floats  # every λ
    intercepts: Floats
    coef: Floats
    least_convex: float  # the last λ at which ncvreg finds the objective locally convex


def is_convex(case: Case, penalty: str) -> bool:
    if penalty == "lasso" or case.family != "gaussian":
        return penalty == "lasso"
    least_curvature = np.linalg.eigvalsh(np.corrcoef(case.X.T))[0]
    return bool(least_curvature > 1 / (_CONCAVITY[penalty] - (penalty == "SCAD")))


def theirs(case: Case, penalty: str) -> Reference:
    # At its default eps, ncvreg itself is not within 1e-4 of the solution.
    options = {"eps": 1e-8, "max.iter": 1e5, "warn": False}
    grid, intercepts, coef, n_convex = peers.ncvreg(
        case.X, case.y, family=case.family, penalty=penalty, **options
    )
    return Reference(grid, intercepts[::_STEP], coef[::_STEP], grid[n_convex - 1])


def ours(case: Case, reference: Reference, penalty: str) -> PenalisedPath:
    path = penalised_path(
        case.X, case.y, family=case.family, penalty=penalty.lower(), lambdas=reference.grid
    )
    return PenalisedPath(*(part[::_STEP] for part in path))


def coefficient_gap(case: Case, ours: PenalisedPath, theirs: Reference) -> float:
    gaps = np.append(ours.coef - theirs.coef, ours.intercepts - theirs.intercepts)
    return float(np.abs(gaps).max())


def objective_excess(
    case: Case, ours: PenalisedPath, theirs: Reference, penalty: str
) -> tuple[float, str]:
    """By how much our objective is higher, at the λ where that is most, and a remark.

    With more columns than rows, the end of the path has many local minima, and neither solver seeks
    the best. That part is counted in the remark, but not judged.
    """
    shared = len(ours.lambdas)  # ours ends where it saturates
    their_path = PenalisedPath(ours.lambdas, theirs.intercepts[:shared], theirs.coef[:shared])
    excess = objective(case, ours, penalty) - objective(case, their_path, penalty)
    judged = (ours.lambdas >= theirs.least_convex) | (len(case.X) > case.X.shape[1])
    beyond, remark = excess[~judged], ""
    if (beyond > ROUNDING).any():
        remark = (
            f"at {len(beyond)} λ past local convexity, not judged, our objective is lower at "
            f"{(beyond < -ROUNDING).sum()} and higher at {(beyond > ROUNDING).sum()}, by up to "
            f"{beyond.max():.1g}"
        )
    return float(excess[judged].max(initial=0)), remark


def objective(case: Case, path: PenalisedPath, penalty: str) -> Floats:
    """At each λ, the mean negative log-likelihood plus the penalty, from their definitions."""
    level, a = path.lambdas[:, None], _CONCAVITY[penalty]
    size = np.minimum(np.abs(path.coef) * case.X.std(axis=0), a * level)
    if penalty == "MCP":
        penalties = level * size - size**2 / (2 * a)
    else:
        penalties = level * size - np.maximum(size - level, 0) ** 2 / (2 * (a - 1))
    index = path.coef @ case.X.T + path.intercepts[:, None]
    if case.family == "gaussian":
        losses = (case.y - index) ** 2 / 2
    else:
        cumulant = np.logaddexp(0, index) if case.family == "binomial" else np.exp(index)
        losses = cumulant - case.y * index
    return losses.mean(axis=1) + penalties.sum(axis=1)
