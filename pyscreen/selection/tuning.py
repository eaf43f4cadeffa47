"""Chooses λ by cross-validation. Each fold runs its own search, or noise would look like signal."""

from collections.abc import Callable

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.problem import Problem
from pyscreen.models.families import FAMILIES
from pyscreen.selection.model import Path
from pyscreen.selection.search import Search
from pyscreen.stats.pairs import comparable_pairs, pair_counts


def cross_validated_path(search: Search, search_rows: Callable[[Positions], Search]) -> Path:
    """The path on the search's last pool, at the λ that does best on the rows held out.

    Of the λ within one standard error of the best, over the folds, the largest is taken.
    """
    model, settings, problem = search.model, search.settings, search.candidates.problem
    knots = list(model.follow(search.last_pool))
    levels = [knot.level for knot in knots]
    rng = np.random.default_rng(settings.seed)
    folds = problem.design.folds(problem.response, settings.tune_folds, rng)
    losses = np.zeros((settings.tune_folds, len(levels)))
    for fold, row in enumerate(losses):
        trained = search_rows(np.flatnonzero(folds != fold))
        held_out = problem.with_rows(np.flatnonzero(folds == fold))
        design = _design(held_out, trained)
        for k, knot in enumerate(trained.model.follow(trained.last_pool, levels)):
            # A path that ends early keeps its last loss.
            row[k:] = _loss(held_out, design.dot(knot.beta) + knot.intercept, settings.family)
    excess = losses - losses[:, [losses.mean(axis=0).argmin()]]
    margins = excess.std(axis=0, ddof=1) / np.sqrt(len(excess))
    close = np.flatnonzero(excess.mean(axis=0) <= margins)
    return Path(search.last_pool, knots, int(max(close, key=levels.__getitem__)), iter(()))


def _design(held_out: Problem, trained: Search) -> Floats:
    """The held-out rows by place, standardised as the training rows were."""
    candidates, pool = trained.candidates, list(trained.last_pool)
    values = held_out.features.take(held_out.candidates[pool])
    values = np.where(np.isnan(values), candidates.moments["mean"][pool], values)
    if held_out.given is not None:
        values = np.hstack([held_out.given.values[:, [-1 - k for k in candidates.given]], values])
    columns = candidates.fetch(candidates.given + trained.last_pool)
    values = (values - [column.centre for column in columns]) / [column.scale for column in columns]
    return values[held_out.response.ranking.rows]


def _loss(held_out: Problem, index: Floats, family: str | None) -> float:
    if family is not None:
        return FAMILIES[family](held_out.response).evaluate(index)[0]
    return -float(pair_counts(index, comparable_pairs(held_out.response))[0].sum(dtype=np.int64))
