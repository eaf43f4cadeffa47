"""One whole selection on a checked problem, from the search to the record."""

import numpy as np

from pyscreen._version import __version__
from pyscreen.data.execution import Execution
from pyscreen.data.layout import layout_of
from pyscreen.data.problem import Problem
from pyscreen.models.solver import warn_unconverged
from pyscreen.results.selection import SelectResult
from pyscreen.selection.settings import Settings
from pyscreen.selection.support import find_support


def fit_problem(problem: Problem, settings: Settings, execution: Execution) -> SelectResult:
    found = find_support(problem, settings, execution)
    fitted, candidates, selected = found.fit(), found.candidates, found.selected
    notes = list(problem.notes)
    if not fitted.separated and not fitted.converged:
        notes.append(warn_unconverged("on the selected features"))
    coef = np.zeros(problem.features.n_columns)
    coef[selected] = fitted.coef
    moments = candidates.moments[list(found.support)]
    return SelectResult(
        method=settings.method,
        selected=selected,
        coef=coef,
        intercept=float(fitted.intercept),
        given_names=() if problem.given is None else problem.given.names,
        given_coef=fitted.given_coef,
        estimates=fitted.estimates,
        std_errors=fitted.errors,
        concordance=fitted.concordance,
        separated=fitted.separated,
        duplicates=found.duplicates(),
        history=found.history(),
        stopped=found.stopped,
        **found.path_fields(),
        means=moments["mean"].copy(),
        n_missing=candidates.n - moments["observed"],
        layout=layout_of(problem, selected),
        feature_names=problem.features.names,
        n_samples=candidates.n,
        n_dropped=problem.n_dropped,
        n_tested=candidates.p,
        response=problem.response.describe(),
        response_kind=problem.response.kind,
        settings=vars(settings).copy(),
        notes=tuple(notes),
        version=__version__,
    )
