"""Finding the support: one whole search, and what it hands to the final fit."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.models.terms import design_of, features_of
from pyscreen.selection.adaptive import Adaptive
from pyscreen.selection.admission import GcSs, Isis, PcSs, PermutedIsis, Psc, Rule
from pyscreen.selection.artefacts import without_artefacts
from pyscreen.selection.candidates import Support
from pyscreen.selection.classes import ClassModel
from pyscreen.selection.concordance import ConcordanceModel
from pyscreen.selection.criterion import without
from pyscreen.selection.efficient import AdaptiveModel
from pyscreen.selection.halves import Aggressive, Conservative
from pyscreen.selection.likelihood import LikelihoodModel
from pyscreen.selection.model import Model, Path
from pyscreen.selection.rivals import Rivals
from pyscreen.selection.search import Outcome, search
from pyscreen.selection.settings import Settings
from pyscreen.selection.tuning import cross_validated_path

# By method and variant.
_METHODS: dict[tuple[str, str], tuple[type[Model], type[Rule]]] = {
    ("adaptive", "vanilla"): (AdaptiveModel, Adaptive),
    ("gc-ss", "vanilla"): (ConcordanceModel, GcSs),
    ("pc-ss", "vanilla"): (ConcordanceModel, PcSs),
    ("psc", "vanilla"): (ConcordanceModel, Psc),
    ("isis", "vanilla"): (LikelihoodModel, Isis),
    ("isis", "permutation"): (LikelihoodModel, PermutedIsis),
    ("isis", "aggr"): (LikelihoodModel, Aggressive),
    ("isis", "cons"): (LikelihoodModel, Conservative),
}


class Evidence(NamedTuple):
    """What a term had to pass, given the others."""

    threshold: float  # a deviance on the scale of χ²₁, whatever the term's df
    n_tests: float  # how many candidates the threshold allows for


@dataclass(frozen=True)
class Fitted:
    coef: Floats  # of the terms' columns, side by side, in their units
    given_coef: Floats
    intercept: Any
    index: Floats  # by row
    concordance: float
    separated: bool
    converged: bool


def find_support(problem: Problem, settings: Settings, execution: Execution) -> Selection:
    model_type, rule_type = _METHODS[settings.method, settings.variant]
    if problem.response.kind == "classes":
        model_type = ClassModel

    def last_pool(problem: Problem) -> tuple[Model, Support]:
        model = model_type(problem, settings, execution)
        return model, without_artefacts(model, search(rule_type(model)).last_pool)

    model = model_type(problem, settings, execution)
    outcome = search(rule := rule_type(model))
    path = outcome.path
    if settings.tune == "cv" and outcome.last_pool:
        path = cross_validated_path(model, without_artefacts(model, outcome.last_pool), last_pool)
    else:
        support = model.support_at(path.pool, path.knots[path.chosen])
        if (kept := without_artefacts(model, support)) != support:
            path = rule.select(kept)[0]
    return Selection(model, outcome, path)


class Selection:
    """The terms that a search found. Arrays that it gives out have the rows of X."""

    def __init__(self, model: Model, outcome: Outcome, path: Path) -> None:
        self.model, self.candidates, self.path = model, model.candidates, path
        self.rounds, self.stopped, self.notes = outcome.rounds, outcome.stopped, outcome.notes
        support = model.support_at(path.pool, path.knots[path.chosen])
        self.support = tuple(sorted(support, key=lambda k: self.candidates.term(k).order))
        self.terms = tuple(map(self.candidates.term, self.support))
        self.selected = np.array(features_of(self.terms), dtype=np.intp)

    def evidence(self) -> list[Evidence]:
        rests = [(without(self.support, term), term) for term in self.support]
        model = self.model
        return [Evidence(model.threshold(*each), model.criterion.n_tests(*each)) for each in rests]

    def basis(self) -> Floats:
        """Orthonormal columns that span the covariates and their curves."""
        return self.candidates.by_row(self.model.covariates)

    def design(self) -> Floats:
        """The terms' columns."""
        values = self.model.problem.features.take(self.selected)
        sources = dict(zip(self.selected.tolist(), values.T, strict=True))
        return design_of(self.terms, sources, self.candidates.n)

    def runner_up(self) -> float:
        """The largest |z| among the columns that were left out, given the model."""
        if self.model.is_perfect(self.support):
            return 0.0
        return float(self.model.scores(self.support, None).max())

    def fit(self) -> Fitted:
        model, matrix = self.model, self.model.matrix(self.support)
        estimate = model.estimate(self.support, self.path)
        n_given = len(self.candidates.given)
        order = [*range(n_given), *(n_given + matrix.support.index(k) for k in self.support)]
        parts = [matrix.parts[k] for k in order]

        pieces = matrix.split(estimate.beta)
        beta = np.concatenate(
            [estimate.beta[:0], *(matrix.parts[k].unrotated(pieces[k]) for k in order)]
        )
        own = [np.asarray(part.centre).ravel() for part in parts]
        centres = np.concatenate([[], *own])
        scales = np.array([part.scale for part in parts]).repeat(list(map(len, own)))
        with np.errstate(over="ignore", invalid="ignore"):
            coef = model.in_units(beta, scales, n_given)
        if not np.isfinite(coef).all():
            raise ValueError(
                "a coefficient overflows, as some column is so small beside y or the other "
                "columns; rescale them"
            )
        index = model.index(self.support, estimate.beta) + estimate.intercept
        concordance = model.concordance(index)
        separated = concordance == 1 and model.can_separate
        return Fitted(
            coef[n_given:],
            coef[:n_given],
            estimate.intercept - centres.dot(coef) if model.has_intercept else 0.0,
            self.candidates.by_row(index.T),
            concordance,
            separated,
            estimate.converged,
        )

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self.model, self.support)

    def duplicates(self) -> tuple[tuple[int, ...], ...]:
        """For each selected feature, the columns that nearly repeat it."""
        return self._rivals.duplicates() if self.support else ()

    def stand_ins(self) -> list[tuple[Positions, Floats]]:
        """For each selected feature, those that could take its place and their shares."""
        return self._rivals.stand_ins() if self.support else []

    def history(self) -> tuple[dict[str, Any], ...]:
        return tuple(
            {
                "admitted": self._features(step.admitted),
                "dropped": self._features(step.dropped),
                "model": tuple(sorted(self._features(step.model))),
                "best_score": step.best_score,
                "threshold": step.threshold,
            }
            for step in self.rounds
        )

    def _features(self, terms: Iterable[int]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(j for k in terms for j in self.candidates.term(k).features))

    def path_fields(self) -> dict[str, Any]:
        """A term of several columns shows as the length of its coefficients."""
        path, slices = self.path, self.model.matrix(self.path.pool).slices
        knots = sorted([*path.knots, *path.rest], key=lambda knot: -knot.lambda_)
        betas = np.array([knot.beta for knot in knots])
        coef = np.empty((len(knots), len(path.pool)))
        for k, term in enumerate(path.pool):
            own = betas[:, slices[term]].reshape(len(knots), -1)
            coef[:, k] = own[:, 0] if own.shape[1] == 1 else np.linalg.norm(own, axis=1)
        features = [self.candidates.term(k).features[0] for k in path.pool]
        chosen = knots[coef.all(axis=1).argmax()] if path.is_settled else path.knots[path.chosen]
        return {
            "path_features": np.array(features, dtype=np.intp),
            "path_lambdas": np.array([knot.lambda_ for knot in knots]),
            "path_coef": coef,
            "chosen_lambda": float(chosen.lambda_),
        }
