"""The stack of learners, fitted to every fold's complement and to all the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.problem import Problem
from pyscreen.models.terms import Factor, Line, Term
from pyscreen.selection.predictive import ridges, sparse
from pyscreen.selection.predictive.columns import Columns
from pyscreen.selection.predictive.stacking import stacked
from pyscreen.selection.predictive.training import Paths, Training
from pyscreen.selection.targets import targets_of
from pyscreen.stats.projection import unit_columns


@dataclass(frozen=True)
class Predictor:
    """One set's index, less its part in the constant and the covariates."""

    slots: Positions  # the columns that it uses
    coef: Floats  # targets by those columns, standardised
    terms: tuple[Term, ...]  # curves, products and gaps
    term_coef: tuple[Floats, ...]  # for each, targets by its columns, in their units


class Explained:
    """The terms that a search found on one set, as standardised rows."""

    def __init__(self, terms: Sequence[Term], columns: Columns) -> None:
        own = [term.features[0] for term in terms if isinstance(term, Line | Factor)]
        self.slots = np.flatnonzero(np.isin(columns.owners, own))
        self.terms = tuple(term for term in terms if not isinstance(term, Line | Factor))
        derived = [columns.of_term(term) for term in self.terms]
        self.sds = [np.maximum(rows.std(axis=1), 1e-300) for rows in derived]
        scaled = (rows / sds[:, None] for rows, sds in zip(derived, self.sds, strict=True))
        self.rows = np.vstack([columns.fetch(self.slots), *scaled])

    def predictor(self, beta: Floats, gamma: Floats) -> Predictor:
        """From the coefficients of the columns of X, and those of `rows`."""
        own, *rest = np.split(gamma, np.cumsum([len(self.slots), *map(len, self.sds)])[:-1], axis=1)
        beta[:, self.slots] += own
        slots = np.flatnonzero(beta.any(axis=0))
        in_units = tuple(coef / sds for coef, sds in zip(rest, self.sds, strict=True))
        return Predictor(slots, beta[:, slots], self.terms, in_units)


class Ensemble:
    """Every learner is fitted beside the covariates, and again beside the terms that were found.

    `found` has the terms for each set. They are chosen on its own rows, as all else is.
    """

    def __init__(
        self, problem: Problem, columns: Columns, folds: Positions, found: Sequence[Sequence[Term]]
    ) -> None:
        self.columns, n = columns, columns.n
        fixed = np.ones((1, n))
        if problem.given is not None:
            fixed = np.vstack([fixed, unit_columns(problem.given.values).T * n**0.5])
        self.training = Training(folds, [fixed] * len(found))
        self.explained = [Explained(terms, columns) for terms in found]
        self.trainings = [self.training]
        if any(found):
            wider = [np.vstack([fixed, each.rows]) for each in self.explained]
            self.trainings.append(Training(folds, wider))
        self.targets = targets_of(problem.response)

    def predictors(self) -> list[Predictor]:
        """Many classes go a few at a time, as each has its own vectors in every learner."""
        columns, sets = self.columns, len(self.training)
        vectors = sets * len(ridges.POWERS) * (ridges.STEPS * min(columns.n, columns.p) + columns.p)
        width = max(columns.execution.memory // (32 * (vectors + 100 * columns.n)), 1)
        starts = range(0, len(self.targets), width)
        betas, gammas = zip(*(self._fit(self.targets[k : k + width]) for k in starts), strict=True)
        return [
            explained.predictor(
                *(np.vstack([part[k] for part in parts]) for parts in (betas, gammas))
            )
            for k, explained in enumerate(self.explained)
        ]

    def _fit(self, targets: Floats) -> tuple[Floats, list[Floats]]:
        """Each set's coefficients of the columns of X, and of its explained rows."""
        targets = np.broadcast_to(targets, (len(self.training), *targets.shape))
        wanted = self.training.held_out(self.training.residuals(targets))
        paths: list[Paths] = []
        held_out = []
        for training in self.trainings:
            residuals = training.residuals(targets)
            for learner in ridges.Ridges, sparse.SparsePaths:
                paths.append(learner(self.columns, training, residuals))
                held_out.append(paths[-1].held_out + (wanted - training.held_out(residuals)))
        priors = np.tile([*ridges.PRIORS, *sparse.PRIORS], len(self.trainings))
        weights = stacked(held_out, priors / priors.sum(), wanted, self.training.masks)
        betas = [path.coefficients(each) for path, each in zip(paths, weights, strict=True)]
        beta = np.sum(betas, axis=0)
        if len(self.trainings) == 1:
            return beta, list(beta[:, :, :0])
        # The terms take what the learners beside them leave of their share of y.
        shares = sum(each.sum(axis=(1, 2)) for each in weights[2:])
        index = self.columns.times((betas[2] + betas[3]).reshape(-1, self.columns.p))
        left = np.reshape(shares, (-1, 1, 1)) * targets - index.reshape(targets.shape)
        lead = len(self.training.fixed[0])
        return beta, [
            self.trainings[1].coefficients(k, own)[:, lead:] for k, own in enumerate(left)
        ]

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

    def completed(self, indices: Floats) -> Floats:
        """With the constant and the covariates fitted to what each set's index leaves."""
        return self.targets - self.training.residuals(self.targets - indices)
