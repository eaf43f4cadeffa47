"""The result of `select`."""

from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np

from pyscreen._messages import joined
from pyscreen._options import number
from pyscreen._types import Array, Floats, Positions
from pyscreen.results import fit_notes
from pyscreen.results.calibration import Calibration, Performance
from pyscreen.results.features import FeatureRecord
from pyscreen.results.fit_checks import check_fit
from pyscreen.results.intervals import familywise, selective_margins
from pyscreen.results.report import Report
from pyscreen.results.terms import NAME, DerivedTerm, FittedTerm, StandIns, Tests

_DESCRIPTIONS_SHOWN = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SelectResult(FeatureRecord):
    """A fit: an index that is a weighted sum of terms, and what is known of each.

    Positions are those of the columns of X. For unordered classes there is an index for each class,
    and so a last axis on `coef`, `given_coef` and `intercept`, in the order of `classes`.

    Attributes
    ----------
    selected : array of int
        Every column that some term uses, ascending. `selected_names` has their names.
    terms : tuple of FittedTerm
        Each term's kind, features and evidence: the lines, and then the others.
    coef : array
        For each column of X, the slope of its line in its own units; 0 if it has none. The
        concordance methods scale the index so that the terms' coefficients have unit length.
    given_coef, intercept : array, float
        On the same scale, for each of `given_names`.
    link : {"index", "identity", "logit", "log", "cox", "softmax"}
        What the index is. "index" only orders the rows.
    classes : tuple, or None
        The labels of y, or its values if they are few: the columns of its probabilities.
    performance : Performance, or None
        With goal="predict", the out-of-fold C-index, also for shorter lists, and the calibration.
    bounds : array, or None
        With goal="predict", the least and greatest value at which each of `lines` is held.
    estimates, std_errors : array
        For each term and then each covariate, its standardised effect: see `table`.
    stand_ins : dict
        For each selected feature, those that could take its place, with their shares.
    duplicates : tuple of tuple of int
        For each selected feature, the others that correlate with it by 0.95 or more.
    concordance : float
        The C-index on the rows that were fitted, which is optimistic.
    separated : bool
        Whether the index puts y perfectly in order.
    history : tuple of dict
        For each round of the search: admitted, dropped, model, best_score and threshold.
    stopped : str
        Why the search ended.
    path_features, path_lambdas, path_coef, chosen_lambda
        The last penalised path: standardised coefficients, with a row for each λ, descending.
    means, n_missing : array
        For each selected feature, the mean that stands in for its missing cells, and their number.
    descriptions : dict
        What X said of the selected features, such as their symbols or alleles.
    n_tested : int
        The columns that were candidates.

    Examples
    --------
    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.selection_design("poisson")
    >>> fit = ps.select(X, y)
    >>> [term.label for term in fit.terms]
    ['x0', 'x1', 'x2', 'x3', 'x4']
    >>> bool((fit.table()["pvalue"] < 0.001).all())
    True
    """

    kind = "select"

    selected: Positions
    lines: Positions  # the selected features that enter as themselves
    derived: tuple[DerivedTerm, ...]
    bounds: Floats | None
    coef: Floats
    given_coef: Floats
    intercept: Any
    link: Literal["index", "identity", "logit", "log", "cox", "softmax"]
    classes: tuple[Any, ...] | None
    calibration: Calibration | None
    performance: Performance | None
    estimates: Floats
    std_errors: Floats
    tests: Tests | None
    stand_in_sets: tuple[StandIns, ...] | None  # for each selected feature
    duplicates: tuple[tuple[int, ...], ...]
    concordance: float
    separated: bool
    history: tuple[dict[str, Any], ...]
    stopped: str
    path_features: Positions
    path_lambdas: Floats
    path_coef: Floats
    chosen_lambda: float
    means: Floats
    n_missing: Array
    descriptions: dict[str, Any]
    n_tested: int
    layout: dict[str, Any]  # how to find the fit's columns in new data

    def check(self) -> None:
        check_fit(self)

    @cached_property
    def names(self) -> list[str]:
        """Each column's name, or x0, x1, ... if X had none."""
        return self._names_of(range(len(self.coef)))

    @property
    def selected_names(self) -> list[str]:
        return self._names_of(self.selected)

    @cached_property
    def terms(self) -> tuple[FittedTerm, ...]:
        shapes = [("line", (position,), 1) for position in self.lines.tolist()]
        shapes += [(t.shape["kind"], tuple(t.shape["features"]), len(t.coef)) for t in self.derived]
        pvalues = self._pvalues()
        with np.errstate(divide="ignore"):
            findings = np.column_stack([self.estimates, pvalues, 0 - np.log10(pvalues)]).tolist()
        return tuple(
            FittedTerm(kind, features, label, df, *found)
            for (kind, features, df), label, found in zip(
                shapes, self._labels(), findings, strict=False
            )
        )

    @property
    def stand_ins(self) -> dict[int, dict[int, float]]:
        return {
            feature: dict(zip(each.features.tolist(), each.shares.tolist(), strict=True))
            for feature, each in zip(self.selected.tolist(), self.stand_in_sets or (), strict=False)
        }

    def predict(
        self,
        X: Any,
        *,
        given: Any = None,
        type: str = "index",
        times: Any = None,
        level: float | None = None,
    ) -> Array:
        """Apply the fit to new rows.

        Parameters
        ----------
        X : array, data frame, sparse matrix or on-disk array
            Columns are matched by name where both sides have names.
        given : array or frame of values
            The covariates, if the fit's were passed as values.
        type : {"index", "risk", "response", "interval", "class", "probability", "survival"}
            The index is higher for a higher y or a longer life, and the risk is its negative.
            "response" is the mean of y in its units, the chance of the high class, or the mean
            lifetime up to the end of follow-up. "interval" bounds a new y. "class" is the likeliest
            of `classes`, and "probability" the chance of each. "survival" is the chance to outlive
            each of `times`.
        times : list of float
            For "survival", in the units of the fit's times.
        level : float
            The share of new rows that "interval" is to cover: 0.9 by default.

        Returns
        -------
        array
            A row for each row of X. It has a column for each end of an interval, each class or
            each time, as has the index of unordered classes.

        Examples
        --------
        >>> import pyscreen as ps
        >>> X, y, *_ = ps.datasets.selection_design("nonlinear", n=400)
        >>> fit = ps.select(X[:300], y[:300])
        >>> low, high = fit.predict(X[300:], type="interval").T
        >>> bool(((low <= y[300:]) & (y[300:] <= high)).mean() > 0.8)
        True
        """
        predict = resolve_name("pyscreen.selection.prediction:predict")
        return predict(self, X, given, type, times, level)

    def table(self, level: float = 0.95) -> dict[str, Any]:
        """A row for each term and then for each covariate.

        Parameters
        ----------
        level : float
            The confidence of the intervals.

        Returns
        -------
        dict of columns
            `feature` is the label, and `position` that of its first feature, or −1 for a covariate.
            `coef` is its weight in the index, in the units of X. `estimate`, `std_error`, `lower`
            and `upper` are per sd of the feature, from an unpenalised refit: of y's normal scores,
            of Cox's model if y is censored, or of the likelihood of "isis". For a term of several
            columns the estimate is the sd of what only it adds. The interval and `pvalue` allow for
            the search; `z` does not. Cox's "isis" adds the hazard ratio for one unit of X. With
            goal="predict", `estimate` is the weight per sd, and nothing is tested.
        """
        lower, upper = self._intervals(number("level", level, 0, 1))
        firsts = np.array([term.shape["features"][0] for term in self.derived], np.intp)
        positions = np.concatenate([self.lines, firsts, np.full(len(self.given_names), -1)])
        table = {
            "feature": [*self._labels(), *self.given_names],
            "position": positions,
            **self._described(positions),
            **self._coefficients(),
            "estimate": self.estimates,
            "std_error": self.std_errors,
            "lower": lower,
            "upper": upper,
            "z": np.full(len(lower), np.nan) if self.tests is None else self.tests.z,
            "pvalue": self._pvalues(),
        }
        if self.link == "cox" and self.tests is not None:
            with np.errstate(over="ignore"):
                ratios = np.exp(-np.array([self.estimates, upper, lower]) / self.tests.sds)
            table |= zip(("hazard_ratio", "hazard_lower", "hazard_upper"), ratios, strict=True)
        return table

    def summary(self, level: float = 0.95, top: int = 10) -> Report:
        """The terms, with intervals at this confidence `level`, and what qualifies them.

        A fit for prediction shows its out-of-fold C-index, and its `top` weights.
        """
        table = {
            name: column
            for name, column in self.table(level).items()
            if name not in ("position", "z", *list(self.descriptions)[_DESCRIPTIONS_SHOWN:])
            and not (isinstance(column, np.ndarray) and len(column) and np.isnan(column).all())
        }
        if self.tests is None:
            table.pop("std_error", None)
        count = f"{len(self.selected):,} of {self.n_tested:,} features"
        if self.performance is None:
            heading = [*self._data_lines(f"Selected {count}"), f"Stopped because {self.stopped}"]
            notes = fit_notes.caveats(self, level)
        else:
            heading = self._data_lines(f"Fitted a predictor with {count}")
            heading += fit_notes.performance_lines(self)
            shown = np.argsort(-np.abs(self.estimates), kind="stable")[:top].tolist()
            table = {name: [column[k] for k in shown] for name, column in table.items()}
            notes = fit_notes.predictor_notes(self, len(self.estimates) - len(shown))
        if self.settings["family"]:
            heading[0] = joined([heading[0], f"({self.settings['family']})"], " ")
        return Report(heading, table, [*notes, *fit_notes.data_notes(self), *self.notes])

    def _labels(self) -> list[str]:
        labels = self._names_of(self.lines)
        for term in self.derived:
            names = ["", *self._names_of(term.shape["features"])]
            pairs = zip(names, term.pattern.split(NAME, len(names) - 1), strict=True)
            labels.append(joined([piece for pair in pairs for piece in pair], ""))
        return labels

    def _described(self, positions: Positions) -> dict[str, Any]:
        slots = np.where(positions < 0, -1, self.selected.searchsorted(positions)).tolist()
        columns: dict[str, Any] = {}
        for name, values in self.descriptions.items():
            padded = [*values, ""]
            columns[name] = [str(padded[slot]) for slot in slots]
        return columns

    def _coefficients(self) -> dict[str, Floats]:
        """A term of several columns has no one coefficient."""
        derived = [term.coef[:1] * (1 if len(term.coef) == 1 else np.nan) for term in self.derived]
        coef = np.concatenate([self.coef[self.lines], *derived, self.given_coef])
        if coef.ndim == 1:
            return {"coef": coef}
        return {f"coef_{name}": each for name, each in zip(self.classes or (), coef.T, strict=True)}

    def _pvalues(self) -> Floats:
        if self.tests is None:
            return np.full(len(self.estimates), np.nan)
        return familywise(self.tests.pvalues, self.tests.n_tests)

    def _intervals(self, level: float) -> tuple[Floats, Floats]:
        tests, estimates, errors = self.tests, self.estimates, self.std_errors
        if tests is None:
            return np.full(len(errors), np.nan), np.full(len(errors), np.nan)
        z = estimates / np.where(errors > 0, errors, np.inf)
        inner, outer = selective_margins(z, tests.thresholds, tests.n_tests, tests.error_df, level)
        # The interval does not exclude 0 unless its test does.
        is_doubtful = self._pvalues() > 1 - level
        inner = np.where(is_doubtful, np.maximum(inner, np.abs(z)), inner)
        lower = estimates - errors * np.where(estimates < 0, outer, inner)
        upper = estimates + errors * np.where(estimates < 0, inner, outer)
        return np.where(tests.is_size, np.maximum(lower, 0), lower), upper
