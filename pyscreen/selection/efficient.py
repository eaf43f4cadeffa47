"""The adaptive method's model: PSC, with a second look at each term through a working model."""

from functools import cached_property

import numpy as np

from pyscreen._types import Floats
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.models.transformation import NormalTransformation, ProportionalHazards, WorkingFit
from pyscreen.selection.candidates import Support
from pyscreen.selection.concordance import ConcordanceModel
from pyscreen.selection.recent import Recent
from pyscreen.selection.settings import Settings
from pyscreen.selection.variances import VarianceRatio, expected, observed

# Both were set by study_selection.
_SECOND_LOOK = 1.0  # the deviance that the better of two tests, correlated by 0.95, must give up
_DOUBTFUL = (0.35, 2.0)  # times its threshold: outside these, a term's first test stands
_MOST_TIED = 0.4  # the share of rows at one value, of a y whose spread is free of its level
_INDEX_BINS = 6  # over which the variance of any other y is averaged
_SAMPLED_CELLS, _MOST_SAMPLED = 1 << 22, 64  # of X, to see if some rows are large throughout


class AdaptiveModel(ConcordanceModel):
    def __init__(self, problem: Problem, settings: Settings, execution: Execution) -> None:
        super().__init__(problem, settings, execution)
        is_censored = problem.response.event is not None
        most_tied = np.diff(self.pairs.bounds).max()
        self.has_spread = not is_censored and most_tied <= _MOST_TIED * self.candidates.n
        self.working_model = (
            ProportionalHazards(problem.response)
            if is_censored
            else NormalTransformation(self.response_scores()[0], is_continuous=self.has_spread)
        )
        self._working_fits: Recent[WorkingFit] = Recent(self.most_columns)

    def _working(self, support: Support) -> WorkingFit:
        return self._working_fits.get(support, self._new_working)

    def _new_working(self, support: Support) -> WorkingFit:
        if not (support or self.n_given):
            return self.working_model.null()
        fit = self.fit(support)
        return self.working_model.fit(fit.point.z, fit.point.beta.dot(fit.matrix.winsorised))

    def working_response(self, support: Support) -> Floats:
        return self._working(support).scores[None]

    @cached_property
    def _sandwich(self) -> VarianceRatio:
        candidates = self.candidates
        numeric = np.flatnonzero(~candidates.is_factor)
        step = len(numeric) // max(min(_SAMPLED_CELLS // candidates.n, _MOST_SAMPLED), 1) + 1
        squares = np.full(candidates.n, 1e-300)
        if len(numeric):
            columns = candidates.lines(numeric[::step])
            squares += np.einsum("ij,ij->j", columns, columns)
        return observed(squares / squares.sum())

    def variance_ratio(self, support: Support, residuals: Floats) -> VarianceRatio | None:
        if self.has_spread:
            return self._sandwich
        if not (support or self.n_given):
            return None
        z = self.fit(support).point.z
        bins = np.sort(z)[len(z) * np.arange(1, _INDEX_BINS) // _INDEX_BINS].searchsorted(z - 1e-12)
        means = np.bincount(bins, residuals * residuals) / np.maximum(np.bincount(bins), 1)
        return expected(means[bins])

    def _gain(self, support: Support, term: int) -> float:
        """Local ranks are biased by the smoothing, which looks like a bend in the model's terms."""
        criterion = self.criterion
        if self.is_within(support, term):
            return self.deviance(support, term, self._working(support).monotone_residuals[None])
        gain, threshold = super()._gain(support, term), criterion.per_feature
        if not _DOUBTFUL[0] * threshold < gain < _DOUBTFUL[1] * criterion.threshold(support, term):
            return gain
        second = self.deviance(support, term, self._working(support).residuals[None])
        return max(gain, second - _SECOND_LOOK)
