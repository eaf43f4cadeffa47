"""One whole selection on a checked problem, from the search to the record."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from pyscreen._types import Floats
from pyscreen._version import __version__
from pyscreen.data.execution import Execution
from pyscreen.data.layout import layout_of
from pyscreen.data.problem import Problem
from pyscreen.models.solver import warn_unconverged
from pyscreen.results.selection import SelectResult
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.selection.concordance import ConcordanceModel
from pyscreen.selection.likelihood import LikelihoodModel
from pyscreen.selection.model import Model, Path
from pyscreen.selection.search import Search
from pyscreen.selection.settings import Settings
from pyscreen.selection.tuning import cross_validated_path
from pyscreen.stats.pairs import c_index

NEAR_DUPLICATE = 0.95  # the least absolute correlation


def search_problem(problem: Problem, settings: Settings, execution: Execution) -> Search:
    by_ranks = settings.family is None
    candidates = Candidates(problem, execution, robust=by_ranks)
    return Search((ConcordanceModel if by_ranks else LikelihoodModel)(candidates, settings))


def fit_problem(problem: Problem, settings: Settings, execution: Execution) -> SelectResult:
    search = search_problem(problem, settings, execution)
    model, path = search.model, search.path
    if settings.tune == "cv" and search.last_pool:
        path = cross_validated_path(
            search, lambda rows: search_problem(problem.with_rows(rows), settings, execution)
        )
    candidates, knot = model.candidates, path.knots[path.chosen]
    support = tuple(sorted(model.support_at(path.pool, knot)))
    selected = problem.candidates[list(support)]
    columns = candidates.fetch(candidates.given + support)
    estimate = model.estimate(support)
    beta = estimate.beta
    if settings.family is not None:
        slots = [model.n_given + path.pool.index(k) for k in support]
        beta = knot.beta[[*range(model.n_given), *slots]]

    coef = _in_units(beta, np.array([column.scale for column in columns]), model)
    intercept = 0.0
    if settings.family not in (None, "cox"):
        intercept = knot.intercept - float(coef.dot([column.centre for column in columns]))
    index = beta.dot([column.values for column in columns]) if columns else np.zeros(candidates.n)
    concordance = c_index(index, model.pairs)
    separated = concordance == 1 and settings.family in (None, "binomial", "cox")
    notes = list(problem.notes)
    converged = estimate.converged and (knot.converged or settings.family is None)
    if not separated and not converged:
        notes.append(warn_unconverged("on the selected features"))

    given_names = () if problem.given is None else problem.given.names
    # The record has the features first, and a place for every covariate.
    slots = [*(len(support) - 1 - k for k in candidates.given), *range(len(support))]

    def arranged(values: Floats, absent: float) -> Floats:
        whole = np.full(len(support) + len(given_names), absent)
        whole[slots] = values
        return whole

    coef, all_coef = arranged(coef, 0.0), np.zeros(problem.features.n_columns)
    all_coef[selected] = coef[: len(support)]
    moments = candidates.moments[list(support)]
    return SelectResult(
        method=settings.method,
        selected=selected,
        coef=all_coef,
        intercept=intercept,
        given_names=given_names,
        given_coef=coef[len(support) :],
        estimates=arranged(estimate.beta, 0.0),
        std_errors=arranged(np.where(separated, np.nan, estimate.errors), np.nan),
        concordance=concordance,
        separated=separated,
        duplicates=_near_duplicates(candidates, support),
        history=_history(search),
        stopped=search.stopped,
        **_path_fields(model, path),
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


def _in_units(beta: Floats, scales: Floats, model: Model) -> Floats:
    """Standardised coefficients in the units of X; for concordance, the features' of length 1."""
    if model.settings.family is not None or not len(beta):
        with np.errstate(over="ignore"):
            coef = beta / scales
        if not np.isfinite(coef).all():
            raise ValueError("X is so small beside y that a coefficient overflows; rescale X or y")
        return coef
    own = slice(model.n_given if len(beta) > model.n_given else 0, None)
    coef = beta * (scales[own].min() / scales)
    return coef / math.hypot(*coef[own])


def _near_duplicates(candidates: Candidates, support: Support) -> tuple[tuple[int, ...], ...]:
    if not support:
        return ()
    columns = np.array([column.clipped for column in candidates.fetch(support)])
    lengths = np.sqrt(candidates.n * np.maximum(candidates.moments["observed"] - 1, 1))
    close = np.abs(candidates.products(columns).T) >= NEAR_DUPLICATE * lengths
    close[:, support] = False
    return tuple(tuple(candidates.problem.candidates[row].tolist()) for row in close)


def _history(search: Search) -> tuple[dict[str, Any], ...]:
    def positions(features: Iterable[int]) -> tuple[int, ...]:
        return tuple(map(search.candidates.problem.candidates.item, features))

    return tuple(
        {
            "admitted": positions(step.admitted),
            "dropped": positions(step.dropped),
            "model": positions(sorted(step.model)),
            "best_score": step.best_score,
            "threshold": step.threshold,
        }
        for step in search.rounds
    )


def _path_fields(model: Model, path: Path) -> dict[str, Any]:
    knots = [*path.knots, *path.rest]
    levels = np.array([knot.level for knot in knots])
    order = np.argsort(-levels)
    return {
        "path_features": model.candidates.problem.candidates[list(path.pool)],
        "path_lambdas": levels[order],
        "path_coef": np.array([knots[k].beta[model.n_given :] for k in order]),
        "chosen_lambda": float(levels[path.chosen]),
    }
