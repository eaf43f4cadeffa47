"""The effect of each term and covariate of a fit, with its test. See docs/selection-methods.md."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np

from pyscreen._kernels.shapes import standardise, winsorise
from pyscreen._types import Floats, Positions
from pyscreen.data.problem import Problem
from pyscreen.selection.confounders import Suspects
from pyscreen.selection.evidence import on_one_df
from pyscreen.selection.sandwich import Effects, Sandwich
from pyscreen.selection.targets import targets_of
from pyscreen.selection.units import units_of
from pyscreen.selection.winsorising import dense_bounds, midpoints
from pyscreen.selection.working import Refit, working_model
from pyscreen.stats.curves import normal_scores
from pyscreen.stats.outcome import Outcome
from pyscreen.stats.projection import IN_SPAN, Projection, orthonormal_basis, unit_columns
from pyscreen.stats.related import related_test

_LINK_LEVEL = 0.2  # of the test for a curved link; set by benchmarks/study_inference.py
_LINK_ROWS = 20  # the fewest residual df with which the link is looked at
_ROWS_FOR_BOUNDS = 50_000
_CELLS_AT_ONCE = 1 << 20  # larger temporaries would each need fresh pages
_MOST_REFITS = 16  # beyond them, the weakest covariates share one


class Part(NamedTuple):
    """A term, or one column of the covariates."""

    columns: Floats  # as they enter the index
    coef: Floats
    is_line: bool


class Inference:
    """Refits the terms and covariates of a fit in its working model."""

    def __init__(self, problem: Problem, link: str, parts: Sequence[Part]) -> None:
        self.problem, self.scores = problem, targets_of(problem.response)
        self.rows, self.parts = problem.response.ranking.rows, parts
        self.model = working_model(problem.response, link, self.scores)
        self.has_free_link = link == "index"
        self.by_ranks = self.has_free_link or problem.response.kind == "classes"
        groups = units_of(problem)
        self.units = None if groups is None else groups[self.rows]
        self._standardise()
        width = len(self.rows) if groups is None else groups.max() + 1
        unknown: list[Floats] = [*np.full((5, len(parts)), np.nan)]
        self.effects = Effects._make([*unknown, np.full((len(parts), width), np.nan)])

    def _standardise(self) -> None:
        """Sets `design`, each part's `blocks` of columns in it, and the `sds` of single columns."""
        parts, n = self.parts, len(self.rows)
        firsts = np.array([part.columns[:, 0] for part in parts], np.float64).reshape(-1, n)
        if self.by_ranks:  # or one outlier would set a slope
            bounds = dense_bounds(firsts[:, :: n // _ROWS_FOR_BOUNDS + 1].copy())
            bounds[[not part.is_line for part in parts]] = np.nan
            winsorise(firsts, bounds)
        means, self.sds = midpoints(np.array([firsts.min(axis=1), firsts.max(axis=1)]).T)
        standardise(firsts, means, self.sds, np.full(len(parts), float(n)))
        pieces = list(firsts[:, None])
        for k, part in enumerate(parts):
            if part.columns.shape[1] > 1:
                pieces[k], self.sds[k] = orthonormal_basis(part.columns).T * n**0.5, np.nan
        self.blocks = list(starmap(range, pairwise(accumulate(map(len, pieces), initial=0))))
        # Column-major, or NumPy would loop over a few columns for each row.
        self.design = np.concatenate([firsts[:0], *pieces]).take(self.rows, axis=1).T

    def test_terms(self, wanted: range, basis: Floats) -> None:
        """Fill in their `effects`, given all the other parts and the covariates' curves."""
        if wanted:
            design = _extended(self.design, basis[self.rows])
            self._fill(self.model.fit(design), wanted)
            self._test_by_design(design, wanted)

    def test_covariates(self, wanted: range, suspects: Suspects) -> None:
        """Fill in their `effects`, given all the other parts; and given the confounders among the
        `suspects` too, where that gives the larger p-value.
        """
        if not wanted:
            return
        self._test_covariates(self.design, wanted)
        if (wider := self._with_confounders(suspects)) is not self.design:
            before = Effects._make(field.copy() for field in self.effects)
            self._test_covariates(wider, wanted)
            stands = before.pvalues >= self.effects.pvalues
            for field, values in zip(self.effects, before, strict=True):
                field[stands] = values[stands]

    def _with_confounders(self, suspects: Suspects) -> Floats:
        design = self.design
        for columns in suspects.columns:
            statistic, df = self._wald_beyond(wider := _extended(design, columns), design.shape[1])
            if on_one_df(statistic, df) > suspects.critical:
                design = wider
        return design

    def _wald_beyond(self, design: Floats, k: int) -> tuple[float, int]:
        """The working model's own χ² for the columns after the first k, and its df."""
        if design.shape[1] == k or (refit := self.model.fit(design)) is None:
            return 0.0, 1
        coef = refit.coef[k:] / np.sqrt(np.maximum(refit.dispersion.diagonal(), 1e-100))
        return float(np.vdot(coef, np.linalg.solve(refit.inverse[k:, k:], coef))), coef.size

    def _test_covariates(self, design: Floats, wanted: range) -> None:
        """If y's scores are curved in the index, a covariate that tracks the curve would seem to
        matter. So each is tested beside a curve in the index of the others, which is right under
        its null. The search has asked as much of the terms.
        """
        self._fill(self.model.fit(design), wanted)
        if self._link_is_curved(design):
            weakest = sorted(wanted, key=lambda k: abs(self.effects.z[k]))
            shared = max(len(weakest) - _MOST_REFITS, 0) + 1
            for batch in [weakest[:shared], *([k] for k in weakest[shared:])]:
                self._fill(self.model.fit(self._with_link(design, batch)), batch)
        by_sandwich = self.effects.pvalues.copy()
        self._test_by_design(design, wanted)
        # A covariate may belong to whole groups, which the sandwich's df allow for.
        np.fmax(self.effects.pvalues, by_sandwich, out=self.effects.pvalues)

    def _test_by_design(self, design: Floats, wanted: range) -> None:
        """A sandwich needs many units, and stretches of a series are not quite independent. So
        related rows take their p-values from the test that a screen gives them.
        """
        rows, response = self.problem.design, self.problem.response
        if rows.is_independent:
            return
        scores = self.scores.T[self.rows]
        if response.kind == "classes":
            scores = orthonormal_basis(scores[:, 1:])
        for k in wanted:
            if block := list(self.blocks[k]):
                outcome = Outcome(scores, Projection.linear(np.delete(design, block, axis=1)))
                test = related_test(rows, self.rows, outcome, rows.is_constant(response))
                z = np.abs(test.z(design[:, block]))
                self.effects.pvalues[k] = min(z.size * math.erfc(z.max() / math.sqrt(2)), 1)

    def _fill(self, refit: Refit | None, wanted: Sequence[int]) -> None:
        if refit is None:
            return
        sandwich = Sandwich(self.model, refit, self.units)
        for width in {len(self.blocks[k]) for k in wanted} - {0}:
            alike = [k for k in wanted if len(self.blocks[k]) == width]
            most = max(_CELLS_AT_ONCE // (len(self.rows) * width), 1)
            for some in (alike[start : start + most] for start in range(0, len(alike), most)):
                blocks: Positions = np.array([self.blocks[k] for k in some])
                found = sandwich.effects(blocks, standardised=self.by_ranks)
                for field, values in zip(self.effects, found, strict=True):
                    field[some] = values

    def _link_is_curved(self, design: Floats) -> bool:
        from scipy.special import chdtrc

        n, k = design.shape
        if not self.has_free_link or len(self.parts) < 2 or n - k < _LINK_ROWS:
            return False
        statistic, df = self._wald_beyond(self._with_link(design, ()), k)
        return bool(chdtrc(df, statistic) < _LINK_LEVEL)

    def _with_link(self, design: Floats, without: Sequence[int]) -> Floats:
        """The design, and a cubic in the normal scores of the index of the other parts."""
        others = [part.columns @ part.coef for k, part in enumerate(self.parts) if k not in without]
        scores = normal_scores(sum(others, np.zeros(len(self.rows)))[self.rows])
        return _extended(design, np.array([scores, scores**2, scores * scores**2]).T)


def _extended(design: Floats, extra: Floats) -> Floats:
    """`design`, and those combinations of the `extra` columns that it does not span.

    They are not projected off it, which would undo the adjustment for them.
    """
    if not extra.shape[1]:
        return design
    extra = unit_columns(extra)
    cross = design.T @ extra
    gram = design.T @ design + IN_SPAN * np.eye(design.shape[1])
    shares, axes = np.linalg.eigh(extra.T @ extra - cross.T @ np.linalg.solve(gram, cross))
    return np.hstack([design, extra @ axes[:, shares > IN_SPAN**0.5] * len(design) ** 0.5])
