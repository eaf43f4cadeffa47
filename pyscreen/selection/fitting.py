"""One whole selection on a checked problem, from the search to the record."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.description import described
from pyscreen.data.execution import Execution
from pyscreen.data.layout import layout_of
from pyscreen.data.problem import Problem
from pyscreen.models.solver import warn_unconverged
from pyscreen.results.selection import SelectResult
from pyscreen.results.terms import StandIns
from pyscreen.selection.calibrating import classes_of
from pyscreen.selection.candidates import Candidates
from pyscreen.selection.explaining import Explanation
from pyscreen.selection.index import Index
from pyscreen.selection.predictive.fit import Stack
from pyscreen.selection.settings import Settings
from pyscreen.selection.support import find_support


def fit_problem(problem: Problem, settings: Settings, execution: Execution) -> SelectResult:
    problem = in_level_order(problem)
    fit = _predictive if settings.goal == "predict" else _explaining
    index, candidates, own = fit(problem, settings, execution)
    fields = described(problem) | index.fields(problem.features.n_columns)
    fields["notes"] += own.pop("notes")
    selected = fields["selected"]
    moments = candidates.moments[problem.candidates.searchsorted(selected)]
    means = moments["mean"].copy()
    means[selected.searchsorted(index.lines)] = index.line_means
    return SelectResult(
        method=settings.method,
        settings=vars(settings).copy(),
        means=means,
        n_missing=candidates.n - moments["observed"],
        descriptions={
            name: tuple(values[selected].tolist())
            for name, values in problem.features.descriptions.items()
        },
        layout=layout_of(problem, selected),
        classes=classes_of(problem.response),
        n_tested=candidates.p,
        **fields,
        **own,
    )


def in_level_order(problem: Problem) -> Problem:
    """With y's classes coded in the user's order, which their columns in a result then have."""
    response = problem.response
    if response.kind != "classes" or not (response.level_order and response.labels):
        return problem
    order, levels = response.level_order, response.levels or response.labels
    recoded = replace(
        response,
        values=np.argsort(order)[response.values],
        labels=tuple(response.labels[k] for k in order),
        levels=tuple(levels[k] for k in order),
        level_order=tuple(range(len(order))),
    )
    return replace(problem, response=recoded)


def fit_rows(
    problem: Problem, rows: Positions, settings: Settings, execution: Execution
) -> tuple[Positions, Floats]:
    """What a fit to these `rows` selects, and its index on all the rows. Nothing is assessed."""
    part = problem.with_rows(rows)
    if settings.goal == "predict":
        index = Stack(part, settings, execution).final()
    else:
        found = find_support(part, settings, execution)
        index = Explanation(found, found.fit()).index
    return index.selected, index.on(problem, execution)


def _explaining(
    problem: Problem, settings: Settings, execution: Execution
) -> tuple[Index, Candidates, dict[str, Any]]:
    found = find_support(problem, settings, execution)
    fitted, notes = found.fit(), tuple(found.notes)
    if not fitted.separated and not fitted.converged:
        notes += (warn_unconverged("on the selected features"),)
    explanation = Explanation(found, fitted)
    fields = {
        "link": found.model.link,
        "concordance": fitted.concordance,
        "separated": fitted.separated,
        "performance": None,
        "duplicates": found.duplicates(),
        "stand_in_sets": tuple(StandIns(*each) for each in found.stand_ins()),
        "history": found.history(),
        "stopped": found.stopped,
        "notes": notes,
    }
    return (
        explanation.index,
        found.candidates,
        fields | found.path_fields() | explanation.assessed(),
    )


def _predictive(
    problem: Problem, settings: Settings, execution: Execution
) -> tuple[Index, Candidates, dict[str, Any]]:
    stack = Stack(problem, settings, execution)
    index, assessed = stack.assessed()
    fields = {
        "link": "index",
        "separated": False,
        "estimates": index.weights,
        "std_errors": np.full(len(index.weights), np.nan),
        "tests": None,
        "duplicates": ((),) * len(index.selected),
        "stand_in_sets": None,
        "history": (),
        "stopped": "",
        "path_features": np.empty(0, np.intp),
        "path_lambdas": np.empty(0),
        "path_coef": np.empty((0, 0)),
        "chosen_lambda": np.nan,
        "notes": (),
    }
    return index, stack.candidates, fields | assessed
