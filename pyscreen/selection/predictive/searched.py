"""The stack's rival where a few far values dominate the index: a search by concordance.

Least squares on normal scores cannot follow a sum of very skewed features. The smoothed C-statistic
can, as it needs no link.
"""

from dataclasses import replace

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.problem import Problem
from pyscreen.selection.explaining import Explanation
from pyscreen.selection.index import Index
from pyscreen.selection.performance import Judge, out_of_fold
from pyscreen.selection.predictive.checks import Trial
from pyscreen.selection.predictive.columns import Columns
from pyscreen.selection.settings import MOST_FEATURES, Settings
from pyscreen.selection.support import find_support


def searched(
    problem: Problem, settings: Settings, columns: Columns, folds: Positions, rival: Floats
) -> Trial | None:
    """None unless it predicts clearly better than the `rival` out-of-fold index."""
    most = settings.max_features and min(settings.max_features, MOST_FEATURES)
    settings = replace(settings, method="gc-ss", goal="explain", max_features=most)
    judge, execution = Judge(problem), columns.execution

    def index_of(part: Problem) -> Index:
        found = find_support(part, settings, execution)
        return Explanation(found, found.fit()).index

    index = index_of(problem)
    whole, to_beat = index.on(problem, execution), judge(rival)
    if not judge(whole).beats(to_beat):  # even on its own rows
        return None
    by_fold = []
    for fold in range(folds.max() + 1):
        rows = np.flatnonzero(folds != fold)
        own = index_of(problem.with_rows(rows)).on(problem, execution)
        # Each fit has a scale of its own, so its quantiles are mapped to those of the final one.
        by_fold.append(np.interp(own, np.sort(own[rows]), np.sort(whole[rows])))
    honest = out_of_fold(by_fold, folds)
    if not judge(honest).beats(to_beat):
        return None
    weights = _weights(index, problem, columns)
    return Trial(replace(index, weights=weights), honest, [*by_fold, whole], {})


def _weights(index: Index, problem: Problem, columns: Columns) -> Floats:
    lines = columns.tables.positions.searchsorted(index.lines)
    terms = zip(index.terms, index.term_coef, strict=True)
    return np.hstack(
        [
            index.line_coef / columns.tables.inverse_sds[lines],
            [columns.sd_of(term, coef[:, None]) for term, coef in terms],
            [] if problem.given is None else index.given_coef * problem.given.values.std(axis=0),
        ]
    )
