"""The final fit of a search: its index, its tests, and its link to y."""

import math
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from pyscreen._types import Floats
from pyscreen.data.problem import Problem
from pyscreen.models.terms import Line
from pyscreen.results.calibration import Calibration, Chances, Quantiles
from pyscreen.results.terms import Tests
from pyscreen.selection.calibrating import calibrated, classes_of, errors_of, hazards_of
from pyscreen.selection.confounders import suspects
from pyscreen.selection.index import Index
from pyscreen.selection.inference import Inference, Part
from pyscreen.selection.search import REPEATED
from pyscreen.selection.support import Fitted, Selection
from pyscreen.selection.units import units_of

_MOST_LEVERAGE = 0.9
# A term beats its rivals as well as its threshold. Both were set by benchmarks/study_prediction.py.
_RIVALRY, _STEPS = 0.75, 4
_NEGLIGIBLE_DF = 1e-3  # for each row: the index is then honest as it is
_NONE = np.empty(0)


class Explanation:
    """Its parts are in the order of a record: the lines, the other terms, the covariates."""

    def __init__(self, found: Selection, fitted: Fitted) -> None:
        self.found, self.fitted, terms = found, fitted, found.terms
        self.problem: Problem = found.model.problem
        ends = np.cumsum([term.df for term in terms], dtype=int).tolist()
        self.blocks = list(starmap(slice, pairwise([0, *ends])))
        lines = [k for k, term in enumerate(terms) if isinstance(term, Line)]
        others = [k for k, term in enumerate(terms) if not isinstance(term, Line)]
        self.order = lines + others
        self.index = Index(
            lines=np.array([terms[k].features[0] for k in lines], np.intp),
            line_coef=fitted.coef[[self.blocks[k].start for k in lines]],
            line_means=np.array([terms[k].means[0] for k in lines]),
            bounds=None,
            terms=tuple(terms[k] for k in others),
            term_coef=tuple(fitted.coef[self.blocks[k]] for k in others),
            given_coef=fitted.given_coef,
            intercept=fitted.intercept if np.ndim(fitted.intercept) else float(fitted.intercept),
        )

    def assessed(self) -> dict[str, Any]:
        """The record's estimates, tests and calibration."""
        found, fitted, given = self.found, self.fitted, self.problem.given
        design, blocks, count = found.design(), self.blocks, len(self.order)
        parts = [
            Part(design[:, blocks[k]], fitted.coef[blocks[k]], isinstance(found.terms[k], Line))
            for k in self.order
        ]
        if given is not None:
            pairs = zip(given.values.T, fitted.given_coef, strict=True)
            parts += [Part(values[:, None], np.array([coef]), True) for values, coef in pairs]
        inference = Inference(self.problem, found.model.link, parts)
        inference.test_terms(range(count), found.basis())
        inference.test_covariates(range(count, len(parts)), suspects(found.model, found.support))
        tests = self._tests(inference)
        # As `predict` gives it, in the units of X: the search's own is standardised.
        index = design @ fitted.coef + fitted.intercept
        if given is not None:
            index += given.values @ fitted.given_coef
        return {
            "estimates": inference.effects.estimates,
            "std_errors": inference.effects.std_errors,
            "tests": tests,
            "calibration": self._calibration(inference, index, _search_df(tests)),
        }

    def _tests(self, inference: Inference) -> Tests:
        found, effects, parts, count = (
            self.found,
            inference.effects,
            inference.parts,
            len(self.order),
        )
        evidence, n_tests, thresholds = found.evidence(), np.ones(len(parts)), np.zeros(len(parts))
        n_tests[:count] = [evidence[k].n_tests for k in self.order]
        thresholds[:count] = [math.sqrt(max(evidence[k].threshold, 0)) for k in self.order]
        if count and (found.model.criterion.gamma < 1 or found.stopped != REPEATED):
            # A term then had to beat its rivals, and not only the penalty.
            thresholds[:count] = thresholds[:count].clip(min=found.runner_up())
        # The correlations of the rows' influences, scaled to the standard errors.
        gram = effects.influence @ effects.influence.T + 1e-200 * np.eye(len(parts))
        scales = effects.std_errors / np.sqrt(gram.diagonal())
        return Tests(
            scale=inference.model.scale,
            z=effects.z,
            pvalues=effects.pvalues,
            error_df=effects.error_df,
            n_tests=n_tests,
            thresholds=thresholds,
            is_size=np.array([part.coef.size > 1 for part in parts], bool),
            sds=inference.sds,
            covariance=gram * scales * scales[:, None],
        )

    def _calibration(self, inference: Inference, index: Floats, search_df: float) -> Calibration:
        """A likelihood has a link of its own. The others' is fitted."""
        response, link = self.problem.response, self.found.model.link
        if link == "cox":  # centred, or hazards could overflow
            knots = (centre := float(index.mean())) + np.array([-1.0, 1.0]) * max(abs(centre), 1)
            return Calibration(
                knots, knots - centre, hazards=hazards_of(response, index - centre, 1.0)
            )
        if link == "logit":
            return Calibration(_NONE, _NONE, chances=Chances(np.arange(2.0), np.zeros(2)))
        scores, design = inference.scores, inference.design
        if design.shape[1] + search_df <= _NEGLIGIBLE_DF * len(index):
            design = design[:, :0]
        design = design[response.ranking.positions]
        along = design @ np.linalg.inv(design.T @ design + 1e-9 * np.eye(design.shape[1]))
        if link == "identity" and classes_of(response) is None:
            errors = (response.values - index)[:, None]
            errors = (errors + _leave_out_shifts(self.problem, design, along, errors, search_df))[
                :, 0
            ]
            return Calibration(_NONE, _NONE, Quantiles(_NONE, _NONE, errors_of(errors), 1.0))
        honest = index.reshape(len(index), -1)
        if design.shape[1]:
            centred = scores.T - scores.sum(axis=1) / len(index)
            fitted = design @ (along.T @ centred)
            shifts = _leave_out_shifts(self.problem, design, along, centred - fitted, search_df)
            # From the scale of the scores to that of the index, by their mean deviations.
            own = np.abs(honest - honest.sum(axis=0) / len(index)).sum(axis=0)
            honest = honest - shifts * (own / (np.abs(fitted).sum(axis=0) + 1e-9))
        return calibrated(response, honest.reshape(index.shape), scores)


def _search_df(tests: Tests) -> float:
    """What the search adds to the fit's df: Σ z(z − μ), for terms whose z ~ N(μ, 1) passed c.

    μ moves from z towards its conditional maximum likelihood, z − μ = φ(μ − c)/Φ(μ − c). That is
    far below 0 for a z that only just passed, so only a few steps are taken.
    """
    from scipy.special import erfcx

    thresholds = tests.thresholds[tests.thresholds > 0] + _RIVALRY
    beyond = np.maximum(np.fmin(np.abs(tests.z[tests.thresholds > 0]) - thresholds, 30), 0)
    bias = np.zeros(len(beyond))
    for _ in range(_STEPS):
        bias = math.sqrt(2 / math.pi) / erfcx((bias - beyond) / math.sqrt(2))
    return float((thresholds + beyond) @ bias)


def _leave_out_shifts(
    problem: Problem, design: Floats, along: Floats, errors: Floats, extra_df: float
) -> Floats:
    """How far least squares on the centred `design` moves from a row that is left out, with its
    group: h·e/(1 − h) for a single row of leverage h. `extra_df` are spread over all the rows, and
    `along` is D(DᵀD)⁻¹.
    """
    n, groups = len(design), units_of(problem)
    if groups is None:
        leverages = np.einsum("ij,ij->i", along, design)[:, None] + extra_df / n
        return errors * leverages / (1 - np.minimum(leverages, _MOST_LEVERAGE))
    sizes = np.bincount(groups)[:, None]

    def means(values: Floats) -> Floats:
        sums = np.zeros((len(sizes), values.shape[1]))
        np.add.at(sums, groups, values)
        return (sums / sizes)[groups]

    leverages = sizes[groups] * np.einsum("ij,ij->i", means(along), means(design))[:, None]
    left = 1 - np.minimum(leverages + extra_df / len(sizes), _MOST_LEVERAGE)
    pulls = [(along * means(design * each[:, None])).sum(axis=1) for each in errors.T]
    return (sizes[groups] * np.transpose(pulls) + extra_df / len(sizes) * means(errors)) / left
