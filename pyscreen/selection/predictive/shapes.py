"""The curves, products and gaps that each training set may use."""

import numpy as np

from pyscreen._types import Positions
from pyscreen.data.problem import MIN_ROWS
from pyscreen.models.terms import Factor, Line, Term
from pyscreen.selection.evidence import on_one_df
from pyscreen.selection.support import Selection, find_support
from pyscreen.selection.targets import targets_of
from pyscreen.stats.projection import unit_columns

_MANY_ROWS = 1000


def terms_by_set(found: Selection, folds: Positions, count: int) -> list[tuple[Term, ...]]:
    """For each fold's complement, and then for all the rows.

    The sparse learners find lines and factors as well as the search does, and sooner. If it found
    more, each fold repeats it. With many rows that is slow, and the choice of a term is a small
    part of its fit, so a fold only tests the same terms again on its own rows.
    """
    if all(isinstance(term, Line | Factor) for term in found.terms):
        return [()] * (count + 1)
    model, sets = found.model, [np.flatnonzero(folds != fold) for fold in range(count)]
    if len(folds) >= _MANY_ROWS and model.problem.design.is_independent:
        return [*_retested(found, sets), found.terms]
    parts = (model.problem.with_rows(rows) if len(rows) >= MIN_ROWS else None for rows in sets)
    execution = found.candidates.execution
    searched = (find_support(p, model.settings, execution).terms if p else () for p in parts)
    return [*searched, found.terms]


def _retested(found: Selection, sets: list[Positions]) -> list[tuple[Term, ...]]:
    """Those whose Wald test, by least squares on a set's rows, still passes their threshold."""
    design = np.hstack([unit_columns(found.design()), found.basis()])
    scores = targets_of(found.model.problem.response).T
    ends = np.cumsum([term.df for term in found.terms]).tolist()
    thresholds, kept = [each.threshold for each in found.evidence()], []
    for rows in sets:
        columns, wanted = (each[rows] - each[rows].mean(axis=0) for each in (design, scores))
        inverse = np.linalg.inv(columns.T @ columns + 1e-9 * np.eye(design.shape[1]))
        coef = inverse @ (columns.T @ wanted)
        coef = coef / ((wanted - columns @ coef).std(axis=0) + 1e-100)
        blocks = map(slice, [0, *ends], ends)
        wald = [np.vdot(coef[at], np.linalg.solve(inverse[at, at], coef[at])) for at in blocks]
        passes = on_one_df(np.array(wald), np.diff([0, *ends]) * scores.shape[1]) >= thresholds
        kept.append(tuple(term for term, stays in zip(found.terms, passes, strict=True) if stays))
    return kept
