"""One whole fit for prediction, from the folds to the fields of its record."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.problem import MIN_ROWS, Problem
from pyscreen.models.terms import Term, features_of
from pyscreen.selection.candidates import Candidates
from pyscreen.selection.index import Index
from pyscreen.selection.performance import Judge
from pyscreen.selection.predictive.checks import Trial, assessed
from pyscreen.selection.predictive.columns import Columns
from pyscreen.selection.predictive.ensemble import Ensemble, Predictor
from pyscreen.selection.predictive.searched import searched
from pyscreen.selection.predictive.shapes import Shapes
from pyscreen.selection.predictive.shortlist import Shortlists
from pyscreen.selection.predictive.stacking import discriminants
from pyscreen.selection.settings import Settings
from pyscreen.selection.targets import respaced, targets_of
from pyscreen.selection.units import units_of
from pyscreen.stats.projection import unit_columns

_SIZES = (1, 2, 5, 10, 20, 50)  # of the lists whose performance is reported
_LEAST_ROWS = 2 * MIN_ROWS


class Stack:
    """The predictor of every fold's complement, and last that of all the rows."""

    def __init__(self, problem: Problem, settings: Settings, execution: Execution) -> None:
        self.problem, self.settings = problem, settings
        if (n := len(problem.response)) < _LEAST_ROWS:
            raise InputError(
                '{goal}="predict" needs at least {least} rows for its folds, but there are {n}',
                least=_LEAST_ROWS,
                n=n,
            )
        units = units_of(problem)
        self.n_folds = min(settings.tune_folds, n if units is None else int(units.max()) + 1)
        rng = np.random.default_rng(settings.seed)
        folds = problem.design.folds(problem.response, max(self.n_folds, 2), rng)
        self.candidates = Candidates(problem, execution, robust=True)
        self.discriminants: Floats | None = None
        self.searched: Trial | None = None
        self._fit_linear(targets_of(problem.response), folds, winsorised=True)
        cut_off = self.ensemble.cut_off(self.whole)
        far_values_dominate = cut_off[-1].std() > self.indices[-1].std()
        if cut_off.any():
            self._try_far_values(cut_off)
        if (terms := self._terms())[-1]:
            self._blend(self.ensemble.predictors(terms))
        if problem.response.kind == "classes":
            training, completed = self.ensemble.training, self.ensemble.completed(self.indices)
            held_out = training.held_out(completed)
            self.discriminants = discriminants(held_out, self.ensemble.targets, training.masks)
        elif far_values_dominate:
            honest = self._held_out(self.indices)
            self.searched = searched(problem, settings, self.columns, folds, honest)

    def _fit_linear(self, targets: Floats, folds: Positions, *, winsorised: bool) -> None:
        self.columns = Columns(self.candidates, winsorised=winsorised)
        self.ensemble = Ensemble(self.problem, self.columns, targets, folds, self.n_folds)
        self.whole = self.ensemble.predictors()
        self.indices = self.ensemble.indices(self.whole)

    def _try_far_values(self, cut_off: Floats) -> None:
        """Refit without winsorising, if what it takes from the indices is signal."""
        judge = Judge(self.problem)
        cut = judge(self._held_out(self.indices))
        # The same coefficients on the whole values show whether a second fit is worth its time.
        if judge(uncut := self._held_out(self.indices + cut_off)).beats(cut):
            before = self.columns, self.ensemble, self.whole, self.indices
            targets = respaced(self.ensemble.targets, uncut)
            self._fit_linear(targets, self.ensemble.training.folds, winsorised=False)
            if judge(self._held_out(self.indices)).value <= cut.value:
                self.columns, self.ensemble, self.whole, self.indices = before

    def _terms(self) -> list[tuple[Term, ...]]:
        """For each set, those that improve on the linear stack."""
        training, targets, linear = self.ensemble.training, self.ensemble.targets, self.whole[-1]
        index = training.held_out(self.ensemble.completed(self.indices))
        noise = float(np.linalg.norm(targets - index)) / targets.size**0.5 + 1e-100
        shapes = Shapes(self.candidates, self.settings, targets, index, training.masks)
        return shapes.by_set(self.columns.weights(linear.slots, linear.coef) / noise)

    def _blend(self, curved: list[Predictor]) -> None:
        """Each set moves from the linear stack towards this one, as far as its own rows advise."""
        ensemble, training = self.ensemble, self.ensemble.training
        changes = ensemble.indices(curved) - self.indices
        change = training.held_out(training.residuals(changes))
        left = ensemble.targets - training.held_out(ensemble.completed(self.indices))
        products, squares = (
            training.masks @ (change * each).sum(axis=0) for each in (left, change)
        )
        shares = np.clip(products / (squares + 1e-100), 0, 1)
        self.whole = list(map(Predictor.towards, self.whole, curved, shares, strict=True))
        self.indices += shares[:, None, None] * changes

    def _completed(self, indices: Floats) -> Floats:
        completed = self.ensemble.completed(indices)
        if self.discriminants is None:
            return completed
        return self.discriminants[..., 1:] @ completed + self.discriminants[..., :1]

    def shortlists(self, which: int, longest: int) -> Shortlists:
        return Shortlists(self.ensemble, which, self.whole[which], self.indices[which], longest)

    def size(self, predictor: Predictor) -> int:
        owners = self.columns.owners[predictor.slots]
        return len(np.union1d(owners, features_of(predictor.terms)))

    def _limit(self) -> int | None:
        """The length of the list, unless the whole stack is that short."""
        most = self.settings.max_features
        return None if most is None or most >= max(map(self.size, self.whole)) else most

    def _held_out(self, indices: Floats) -> Floats:
        return _by_row(self.ensemble.training.held_out(self._completed(indices)))

    def final(self) -> Index:
        if self.searched is not None:
            return self.searched.index
        limit = self._limit()
        return self.index(self.whole[-1] if limit is None else self.shortlists(-1, limit).of(limit))

    def assessed(self) -> tuple[Index, dict[str, Any]]:
        """The final index, and the record's `calibration` and `performance`."""
        trial = self.searched or self._trial()
        alone = None if self.problem.given is None else self._held_out(0 * self.indices)
        return trial.index, assessed(self.problem, trial, alone)

    def _trial(self) -> Trial:
        ensemble, limit = self.ensemble, self._limit()
        sizes = [size for size in _SIZES if size < (limit or self.size(self.whole[-1]))]
        longest, sets = limit or max(sizes, default=1), self.n_folds + (limit is not None)
        lists = [self.shortlists(k, longest) for k in range(sets)]
        final, indices = self.whole, self.indices
        if limit is not None:
            final = [each.of(limit) for each in lists]
            indices = ensemble.indices(final)
        lists = [*lists[: self.n_folds], lists[0]]  # the last set has no rows held out
        return Trial(
            self.index(final[-1]),
            self._held_out(indices),
            list(map(_by_row, self._completed(indices))),
            {k: self._held_out(ensemble.indices([each.of(k) for each in lists])) for k in sizes},
        )

    def index(self, predictor: Predictor) -> Index:
        """In the units of X."""
        columns, tables, ensemble = self.columns, self.columns.tables, self.ensemble
        left = ensemble.targets - ensemble.indices([predictor])[0]
        fixed = ensemble.training.coefficients(-1, left).T
        if self.discriminants is not None:
            offsets, mixing = self.discriminants[-1, :, 0], self.discriminants[-1, :, 1:]
            term_coef = tuple(mixing @ own for own in predictor.term_coef)
            predictor = replace(predictor, coef=mixing @ predictor.coef, term_coef=term_coef)
            fixed = fixed @ mixing.T
            fixed[0] += offsets
        with np.errstate(over="ignore"):
            coef = np.zeros((columns.p, len(ensemble.targets)))
            coef[predictor.slots] = predictor.coef.T * columns.scales[predictor.slots, None]
        lines = predictor.slots[predictor.slots < columns.n_lines]
        terms: list[tuple[Term, Floats]] = [
            (factor, own)
            for factor in columns.factors
            if (own := coef[columns.owners == factor.features[0]]).any()
        ]
        terms += [(t, own.T) for t, own in zip(predictor.terms, predictor.term_coef, strict=True)]
        intercept = fixed[0] - tables.means[lines] @ coef[lines]
        intercept -= sum(np.dot(term.means, own) for term, own in terms)
        given_coef, n = fixed[1:], columns.n
        if (given := self.problem.given) is not None:
            sds = np.einsum("ij,ij->j", unit_columns(given.values), given.values - given.values[0])
            given_coef = given_coef / (sds[:, None] / n**0.5)
            intercept -= (given.values / n).sum(axis=0) @ given_coef
        weights: list[Any] = [
            _size(predictor.coef[:, : len(lines)].T),
            [columns.sd_of(term, own) for term, own in terms],
            _size(fixed[1:]),
        ]
        return Index(
            lines=tables.positions[lines],
            line_coef=_squeezed(coef[lines]),
            line_means=tables.means[lines],
            bounds=tables.bounds[lines] if np.isfinite(tables.bounds[lines]).any() else None,
            terms=tuple(term for term, _ in terms),
            term_coef=tuple(_squeezed(own) for _, own in terms),
            given_coef=_squeezed(given_coef),
            intercept=intercept if len(intercept) > 1 else float(intercept[0]),
            weights=np.concatenate(weights),
        )


def _squeezed(coef: Floats) -> Floats:
    return coef[:, 0] if coef.shape[1] == 1 else coef


def _size(coef: Floats) -> Floats:
    return coef[:, 0] if coef.shape[1] == 1 else np.linalg.norm(coef, axis=1)


def _by_row(index: Floats) -> Floats:
    return _squeezed(index.T)
