"""The evidence for a term when rows come in groups or in time order.

A deviance counts every row as new evidence. Here a term is judged by the screen's test for the row
design instead: least squares on y's scores, given the covariates and the model's columns.
"""

import math

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.ranking import best_first
from pyscreen.selection.candidates import Support
from pyscreen.selection.recent import Recent
from pyscreen.selection.span import Span
from pyscreen.stats.conditional import ScoreTest
from pyscreen.stats.outcome import Outcome
from pyscreen.stats.projection import Projection
from pyscreen.stats.related import related_test

# Products with the test's weights are not studentised, so the shortlist for it is a long one.
_FEWEST_TESTED, _TESTED_CELLS, _TESTED_FACTORS = 30, 1 << 18, 5


class RelatedRows:
    def __init__(self, span: Span, scores: Floats, most_columns: int) -> None:
        """`scores` are y's, as rows."""
        self.span, self.candidates, self.response_scores = span, span.candidates, scores.T.copy()
        problem = self.candidates.problem
        self.design, self.is_between = problem.design, problem.design.is_constant(problem.response)
        self._tests: Recent[ScoreTest] = Recent(most_columns // 4)

    def test(self, support: Support) -> ScoreTest:
        return self._tests.get(support, self._new_test)

    def _new_test(self, support: Support) -> ScoreTest:
        outcome = Outcome(self.response_scores, Projection(self.span.basis(support).T.copy()))
        return related_test(self.design, self.candidates.rows, outcome, self.is_between)

    def weights(self, support: Support) -> Floats:
        """Rows of length 1, whose products with a column are the numerators of its tests."""
        weights = self.test(support).weights.T
        weights = weights - weights.mean(axis=1, keepdims=True)
        return weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-300)

    def deviance(self, support: Support, columns: Floats) -> float:
        """Of the best of a term's columns, less Bonferroni's allowance for them."""
        return _best_of(self.test(support).z(columns.T).reshape(1, -1)).item()

    def scores(self, support: Support, rough: Floats, permutation: Positions | None) -> Floats:
        """The |z| of the candidates that are best by `rough`, and 0 for the rest."""
        candidates, test = self.candidates, self.test(support)
        order = best_first(rough)[: np.count_nonzero(rough)]
        is_factor = candidates.is_factor[order]
        lines = np.sort(order[~is_factor][: max(_TESTED_CELLS // candidates.n, _FEWEST_TESTED)])
        tests = [test] if permutation is None else [test, test.permuted(permutation)]
        scores = np.zeros((candidates.p, len(tests)))
        if len(lines):
            columns = candidates.lines(lines).T
            scores[lines] = np.column_stack([_best_of(each.z(columns)) for each in tests])
        factors = order[is_factor][:_TESTED_FACTORS].tolist()
        for factor, part in zip(factors, candidates.fetch(factors), strict=True):
            scores[factor, 0] = self.deviance(support, part.winsorised)
        return np.sqrt(scores)


def _best_of(z: Floats) -> Floats:
    """The largest z² in each row, less the allowance for choosing it."""
    squares = (np.nan_to_num(z) ** 2).max(axis=1)
    return np.maximum(squares - 2 * math.log(z.shape[1]), squares / z.shape[1])
