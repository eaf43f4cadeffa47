"""The penalised likelihood path on its own, for comparison with other software."""

from typing import Any, NamedTuple

import numpy as np

from pyscreen._options import choice, flag
from pyscreen._types import Floats
from pyscreen.data.cores import serial_blas
from pyscreen.data.execution import as_execution
from pyscreen.data.problem import as_problem
from pyscreen.models.families import FAMILIES
from pyscreen.models.likelihood import Likelihood
from pyscreen.models.solver import as_penalty, warn_unconverged
from pyscreen.selection.candidates import Candidates


class PenalisedPath(NamedTuple):
    lambdas: Floats
    intercepts: Floats
    coef: Floats  # in the units of X, with a row for each λ


@serial_blas
def penalised_path(
    X: Any,
    y: Any,
    *,
    family: str = "gaussian",
    penalty: str = "scad",
    concavity: float | None = None,
    l1_ratio: float | None = None,
    lambdas: Any = None,
    adaptive: bool = False,
) -> PenalisedPath:
    """Minimise deviance/(2n) plus a penalty on the coefficients of columns with a mean square of 1.

    This is ncvreg's scaling. X is copied, densely.

    Parameters
    ----------
    X, y, family, penalty, concavity, l1_ratio
        As for `select` with method="isis".
    lambdas : list of float
        Each fit starts from the last, so they should descend.
    adaptive : bool
        Rescale the concavity by the loss's curvature, as ncvreg does.

    Returns
    -------
    PenalisedPath
        The tuple (lambdas, intercepts, coef), which ends early if a model other than the Gaussian
        saturates. Cox coefficients are minus the log hazard ratios.

    Examples
    --------
    >>> from pyscreen.datasets import screening_model
    >>> X, y, *_ = screening_model(p=20)
    >>> penalised_path(X, y, lambdas=[10, 0.3]).coef.astype(bool).sum(axis=1).tolist()
    [0, 5]
    """
    problem = as_problem(X, y)
    problem.response.require_order("penalised_path", allow_censored=True)
    problem.require_numbers("penalised_path")
    kind = FAMILIES[choice("family", family, FAMILIES)]
    kind.check(problem.response)
    shape = as_penalty(penalty, concavity, l1_ratio)
    candidates = Candidates(problem, as_execution(1), robust=False)
    fetched = candidates.fetch(range(candidates.p))
    columns = np.concatenate([column.values for column in fetched]).T
    likelihood = Likelihood(kind(problem.response), columns[:, :0])
    sizes = [1] * candidates.p
    if lambdas is None:
        lambdas = likelihood.lambdas(columns, sizes)
    lambdas = np.array(lambdas, float, ndmin=1)
    if lambdas.ndim != 1 or not ((lambdas >= 0) & np.isfinite(lambdas)).all():
        raise ValueError("lambdas must be a list of finite numbers, none of them negative")
    knots = list(
        likelihood.follow(columns, sizes, lambdas.tolist(), shape, flag("adaptive", adaptive))
    )
    if failed := sum(not knot.converged for knot in knots):
        warn_unconverged(f"at {failed} of {len(knots)} values of λ")
    coef = np.reshape([knot.beta for knot in knots], (len(knots), candidates.p))
    coef /= [column.scale for column in fetched]
    offsets = coef.dot(np.hstack([column.centre for column in fetched])) * kind.has_intercept
    return PenalisedPath(lambdas[: len(knots)], [knot.intercept for knot in knots] - offsets, coef)
