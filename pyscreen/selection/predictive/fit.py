"""One whole fit for prediction, from the folds to the fields of its record."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.problem import MIN_ROWS, Problem
from pyscreen.models.terms import Term, features_of
from pyscreen.results.calibration import Performance
from pyscreen.selection.calibrating import calibrated
from pyscreen.selection.candidates import Candidates
from pyscreen.selection.index import Index
from pyscreen.selection.performance import Concordance, Judge, cross_validated_error
from pyscreen.selection.predictive.checks import binned
from pyscreen.selection.predictive.columns import Columns
from pyscreen.selection.predictive.ensemble import Ensemble, Predictor
from pyscreen.selection.predictive.shapes import Shapes
from pyscreen.selection.predictive.shortlist import Shortlists
from pyscreen.selection.predictive.stacking import discriminants
from pyscreen.selection.settings import Settings
from pyscreen.selection.units import units_of
from pyscreen.stats.projection import unit_columns

_SIZES = (1, 2, 5, 10, 20, 50)  # of the lists whose performance is reported
_LEAST_ROWS = 2 * MIN_ROWS
_LEAST_GAIN = 0.001  # of the C-index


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
        self.judge = Judge(problem)
        self.ensemble, self.whole, self.indices = self._linear(folds)
        self.columns = self.ensemble.columns
        if (terms := self._terms())[-1]:
            self._blend(self.ensemble.predictors(terms))
        self.discriminants = None
        if problem.response.kind == "classes":
            training, completed = self.ensemble.training, self.ensemble.completed(self.indices)
            held_out = training.held_out(completed)
            self.discriminants = discriminants(held_out, self.ensemble.targets, training.masks)

    def _linear(self, folds: Positions) -> tuple[Ensemble, list[Predictor], Floats]:
        """On winsorised columns, unless their far values are signal rather than outliers."""

        def fitted(*, winsorised: bool) -> tuple[Ensemble, list[Predictor], Floats]:
            columns = Columns(self.candidates, winsorised=winsorised)
            ensemble = Ensemble(self.problem, columns, folds, self.n_folds)
            return ensemble, (whole := ensemble.predictors()), ensemble.indices(whole)

        ensemble, whole, indices = first = fitted(winsorised=True)
        if not len(self.candidates.limits.positions):
            return first

        def judged(indices: Floats) -> Concordance:
            return self.judge(_by_row(ensemble.training.held_out(ensemble.completed(indices))))

        # The same coefficients on the whole values show whether a second fit is worth its time.
        cut, uncut = judged(indices), judged(indices + ensemble.cut_off(whole))
        std_error = float(np.linalg.norm(uncut.influence - cut.influence))
        if uncut.value - cut.value < max(std_error, _LEAST_GAIN):
            return first
        second = fitted(winsorised=False)
        return second if judged(second[2]).value > cut.value else first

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
        self.whole = list(map(Predictor.towards, self.whole, curved, shares))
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

    def final(self) -> Index:
        limit = self._limit()
        return self.index(self.whole[-1] if limit is None else self.shortlists(-1, limit).of(limit))

    def assessed(self) -> tuple[Index, dict[str, Any]]:
        """The final index, and the record's `calibration` and `performance`."""
        ensemble, limit, judge = self.ensemble, self._limit(), self.judge
        sizes = [size for size in _SIZES if size < (limit or self.size(self.whole[-1]))]
        longest, sets = limit or max(sizes, default=1), self.n_folds + (limit is not None)
        lists = [self.shortlists(k, longest) for k in range(sets)]
        final, indices = self.whole, self.indices
        if limit is not None:
            final = [each.of(limit) for each in lists]
            indices = ensemble.indices(final)

        def held_out(indices: Floats) -> Floats:
            return _by_row(ensemble.training.held_out(self._completed(indices)))

        honest = held_out(indices)
        calibration = calibrated(self.problem.response, honest, ensemble.targets)
        whole = judge(honest)
        by_fit = [judge(_by_row(index)).influence for index in self._completed(indices)[:-1]]
        std_error = cross_validated_error(whole.influence, np.array(by_fit))
        lists = [*lists[: self.n_folds], lists[0]]  # the last set has no rows held out
        shorter = [judge(held_out(ensemble.indices([each.of(k) for each in lists]))) for k in sizes]
        inflation = std_error / (float(np.linalg.norm(whole.influence)) or 1)
        performance = Performance(
            concordance=whole.value,
            std_error=std_error,
            given_concordance=judge(held_out(0 * indices)).value if self.problem.given else 0.5,
            n_folds=self.n_folds,
            sizes=np.array([*sizes, self.size(final[-1])]),
            concordances=np.array([each.value for each in (*shorter, whole)]),
            std_errors=np.array([np.linalg.norm(each.influence) for each in (*shorter, whole)])
            * max(inflation, 1),
            **binned(self.problem.response, calibration, honest),
        )
        return self.index(final[-1]), {
            "calibration": calibration,
            "performance": performance,
            "concordance": judge(_by_row(self._completed(indices)[-1])).value,
        }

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
