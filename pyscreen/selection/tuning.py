"""Chooses λ by cross-validation. Each fold runs its own search, or noise would look like signal."""

from collections.abc import Callable

import numpy as np

from pyscreen._types import Floats
from pyscreen.data.problem import Problem
from pyscreen.models.terms import features_of
from pyscreen.selection.candidates import Support
from pyscreen.selection.model import Model, Path

Searcher = Callable[[Problem], tuple[Model, Support]]  # gives the last pool of a whole search


def cross_validated_path(model: Model, pool: Support, searched: Searcher) -> Path:
    """The path on `pool`, at the λ that does best on the rows held out.

    Of the λ within one standard error of the best, over the folds, the largest is taken.
    """
    settings, problem = model.settings, model.problem
    knots = list(model.follow(pool))
    lambdas = [knot.lambda_ for knot in knots]
    rng = np.random.default_rng(settings.seed)
    folds = problem.design.folds(problem.response, settings.tune_folds, rng)
    losses = np.zeros((settings.tune_folds, len(lambdas)))
    for fold, row in enumerate(losses):
        trained, own_pool = searched(problem.with_rows(np.flatnonzero(folds != fold)))
        held_out = problem.with_rows(np.flatnonzero(folds == fold))
        design = _design(held_out, trained, own_pool)
        for k, knot in enumerate(trained.follow(own_pool, lambdas)):
            # A path that ends early keeps its last loss.
            row[k:] = model.held_out_loss(held_out.response, design.dot(knot.beta) + knot.intercept)
    excess = losses - losses[:, [losses.mean(axis=0).argmin()]]
    margins = excess.std(axis=0, ddof=1) / np.sqrt(len(excess))
    close = np.flatnonzero(excess.mean(axis=0) <= margins)
    return Path(pool, knots, int(max(close, key=lambdas.__getitem__)), iter(()))


def _design(held_out: Problem, trained: Model, pool: Support) -> Floats:
    """The trained model matrix on the held-out rows, by position."""
    matrix = trained.matrix(pool)
    terms = [trained.candidates.term(k) for k in matrix.support]
    features = features_of(terms)
    sources = dict(zip(features, held_out.features.take(np.array(features)).T, strict=True))
    columns = [] if held_out.given is None else list(held_out.given.values.T[:, :, None])
    columns += [term.columns(sources) for term in terms]
    parts = [part.of(each) for part, each in zip(matrix.parts, columns, strict=True)]
    design = np.vstack([np.empty((0, len(held_out.response))), *parts])
    return (design if matrix.live is None else design[matrix.live]).T[
        held_out.response.ranking.rows
    ]
