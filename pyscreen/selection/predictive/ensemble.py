"""The stack of learners, fitted to every fold's complement and to all the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.problem import Problem
from pyscreen.models.terms import Term
from pyscreen.selection.predictive import ridges, sparse
from pyscreen.selection.predictive.columns import Columns
from pyscreen.selection.predictive.stacking import stacked
from pyscreen.selection.predictive.training import Paths, Training
from pyscreen.stats.projection import unit_columns


@dataclass(frozen=True)
class Predictor:
    """One set's index, less its part in the constant and the covariates."""

    slots: Positions  # the columns that it uses
    coef: Floats  # targets by those columns, standardised
    terms: tuple[Term, ...]  # curves, products and gaps
    term_coef: tuple[Floats, ...]  # for each, targets by its columns, in their units

    def towards(self, other: Predictor, share: float) -> Predictor:
        """The weighted mean of this one, which has no terms, and another."""
        if not share:
            return self
        slots = np.union1d(self.slots, other.slots)
        coef = np.zeros((len(self.coef), len(slots)))
        coef[:, slots.searchsorted(self.slots)] = (1 - share) * self.coef
        coef[:, slots.searchsorted(other.slots)] += share * other.coef
        return Predictor(slots, coef, other.terms, tuple(share * own for own in other.term_coef))


class Ensemble:
    def __init__(
        self, problem: Problem, columns: Columns, targets: Floats, folds: Positions, count: int
    ) -> None:
        self.columns, self.targets, n = columns, targets, columns.n
        fixed = np.ones((1, n))
        if problem.given is not None:
            fixed = np.vstack([fixed, unit_columns(problem.given.values).T * n**0.5])
        self.training = Training(folds, [fixed] * (count + 1))

    def predictors(self, found: Sequence[tuple[Term, ...]] = ()) -> list[Predictor]:
        """Each set's stack, beside the covariates and the terms that were `found` for it."""
        columns, training = self.columns, self.training
        derived = {term: columns.of_term(term) for terms in found for term in terms}
        sds = {term: np.maximum(rows.std(axis=1), 1e-300) for term, rows in derived.items()}
        if found:
            fixed = [
                np.vstack([training.fixed[0], *(derived[t] / sds[t][:, None] for t in terms)])
                for terms in found
            ]
            training = Training(training.folds, fixed)
        # Many classes go a few at a time, as each has its own vectors in every learner.
        vectors = len(ridges.POWERS) * (ridges.STEPS * min(columns.n, columns.p) + columns.p)
        width = max(
            columns.execution.memory // (32 * (len(training) * vectors + 100 * columns.n)), 1
        )
        parts = (self.targets[k : k + width] for k in range(0, len(self.targets), width))
        betas = np.hstack([self._stack(training, targets) for targets in parts])
        slots = [np.flatnonzero(beta.any(axis=0)) for beta in betas]
        linear = [
            Predictor(used, beta[:, used], (), ()) for used, beta in zip(slots, betas, strict=True)
        ]
        if not found:
            return linear
        # The terms take what the stack leaves.
        left, whole = self.targets - self.indices(linear), []
        for k, (predictor, terms) in enumerate(zip(linear, found, strict=True)):
            ends = np.cumsum([len(self.training.fixed[0]), *(term.df for term in terms)])
            own = np.split(training.coefficients(k, left[k]), ends, axis=1)[1:-1]
            in_units = tuple(coef / sds[term] for coef, term in zip(own, terms, strict=True))
            whole.append(replace(predictor, terms=terms, term_coef=in_units))
        return whole

    def _stack(self, training: Training, targets: Floats) -> Floats:
        """Standardised coefficients: sets by targets by columns."""
        residuals = training.residuals(np.broadcast_to(targets, (len(training), *targets.shape)))
        learners = ridges.Ridges, sparse.SparsePaths
        paths: list[Paths] = [learner(self.columns, training, residuals) for learner in learners]
        held_out, wanted = [path.held_out for path in paths], training.held_out(residuals)
        priors = np.array([*ridges.PRIORS, *sparse.PRIORS])
        weights = stacked(held_out, priors / priors.sum(), wanted, training.masks)
        return np.add(*(path.coefficients(each) for path, each in zip(paths, weights, strict=True)))

    def indices(self, predictors: Sequence[Predictor]) -> Floats:
        """Of each set's predictor on all rows, without the fixed columns: sets, targets, rows."""
        slots = np.unique(np.concatenate([each.slots for each in predictors]))
        coef = np.zeros((len(predictors), len(self.targets), len(slots)))
        for own, each in zip(coef, predictors, strict=True):
            own[:, slots.searchsorted(each.slots)] = each.coef
        flat = self.columns.times_some(slots, coef.reshape(len(coef) * len(self.targets), -1))
        indices = flat.reshape(*coef.shape[:2], -1)
        for index, each in zip(indices, predictors, strict=True):
            for term, term_coef in zip(each.terms, each.term_coef, strict=True):
                index += term_coef @ self.columns.of_term(term)
        return indices

    def cut_off(self, predictors: Sequence[Predictor]) -> Floats:
        """What winsorising takes from their `indices`."""
        coef = np.zeros((len(predictors), len(self.targets), self.columns.p))
        for own, each in zip(coef, predictors, strict=True):
            own[:, each.slots] = each.coef
        return self.columns.cut_off(coef.reshape(-1, coef.shape[2])).reshape(*coef.shape[:2], -1)

    def completed(self, indices: Floats) -> Floats:
        """With the constant and the covariates fitted to what each set's index leaves."""
        return self.targets - self.training.residuals(self.targets - indices)
