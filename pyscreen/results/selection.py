"""The result of `select`."""

import math
from dataclasses import dataclass
from pkgutil import resolve_name
from statistics import NormalDist
from typing import Any

import numpy as np

from pyscreen._caching import cached_property
from pyscreen._options import number
from pyscreen._types import Array, Floats, Positions
from pyscreen.results.features import FeatureRecord
from pyscreen.results.report import Report

_DUPLICATES_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SelectResult(FeatureRecord):
    """A fit. Positions are those of the columns of X."""

    kind = "select"

    selected: Positions  # ascending
    coef: Floats  # for each column of X, in its units; of unit length, except for "isis"
    given_coef: Floats  # on the same scale, for each of `given_names`
    intercept: float  # 0, except for "isis"
    estimates: Floats  # standardised and unpenalised: of the selected, then of the covariates
    std_errors: Floats  # of `estimates`
    concordance: float  # the C-index on the rows that were fitted
    separated: bool
    duplicates: tuple[tuple[int, ...], ...]  # for each selected feature, its near-duplicates
    history: tuple[dict[str, Any], ...]  # admitted, dropped, model, best_score and threshold
    stopped: str
    path_features: Positions  # those on which the last penalised path ran
    path_lambdas: Floats  # descending
    path_coef: Floats  # standardised, with a row for each λ and a column for each path feature
    chosen_lambda: float
    means: Floats  # of the selected features, which stand in for missing cells
    n_missing: Array  # cells of each selected feature
    n_tested: int
    layout: dict[str, Any]  # how to find the fit's columns in new data

    @cached_property
    def names(self) -> list[str]:
        """Each column's name, or x0, x1, ... if X had none."""
        return self._names_of(range(len(self.coef)))

    @property
    def selected_names(self) -> list[str]:
        return self._names_of(self.selected.tolist())

    def predict(self, X: Any, *, given: Any = None, type: str = "index") -> Floats:
        """The index Xβ, higher for a higher y or a longer life; `type="risk"` gives its negative.

        Columns are matched by name where both sides have names. `given` is needed if the fit's
        covariates were passed as values.
        """
        return resolve_name("pyscreen.selection.prediction:predict")(self, X, given, type)

    def table(self, level: float = 0.95) -> dict[str, Any]:
        """Columns by name, with a row for each selected feature and then for each covariate.

        `coef` is in the units of X. The test and the interval are those of the standardised
        `estimate`. A covariate has the position −1.
        """
        margin = NormalDist().inv_cdf((1 + number("level", level, 0, 1)) / 2) * self.std_errors
        z = self.estimates / np.where(self.std_errors > 0, self.std_errors, np.nan)
        return {
            "feature": [*self.selected_names, *self.given_names],
            "position": np.concatenate([self.selected, np.full(len(self.given_names), -1)]),
            "coef": np.concatenate([self.coef[self.selected], self.given_coef]),
            "estimate": self.estimates,
            "std_error": self.std_errors,
            "lower": self.estimates - margin,
            "upper": self.estimates + margin,
            "z": z,
            "pvalue": np.array([math.erfc(abs(value) / math.sqrt(2)) for value in z.tolist()]),
        }

    def summary(self, level: float = 0.95) -> Report:
        """The selected features, with intervals at this confidence `level`."""
        table = self.table(level)
        del table["position"], table["z"]
        heading = self._data_lines(f"Selected {len(self.selected)} of {self.n_tested:,} features")
        if self.settings["family"] is not None:
            heading[0] += f" ({self.settings['family']})"
        heading.append(f"Stopped because {self.stopped}")
        return Report(heading, table, [*self._caveats(level), *self._data_notes(), *self.notes])

    def _caveats(self, level: float) -> list[str]:
        if not len(self.estimates):
            return ["The fit is empty: every coefficient is 0."]
        notes = ["coef is in the units of X; estimate is standardised, from an unpenalised refit."]
        if self.separated:
            notes.append("The index separates y perfectly, so there are no standard errors.")
        elif len(self.estimates) == 1 and self.settings["family"] is None:
            notes.append("One coefficient of unit length is ±1, so it has no standard error.")
        elif np.isnan(self.std_errors).all():
            notes.append("The fit is flat in some direction, so there are no standard errors.")
        else:
            notes.append(
                f"The {100 * level:g}% intervals and the p-values take the selected set as given."
            )
        return [
            *notes,
            f"The in-sample C-index, {self.concordance:.3f}, is optimistic: cross-validate for an "
            "honest one.",
        ]

    def _data_notes(self) -> list[str]:
        notes = []
        if missing := int(self.n_missing.sum()):
            notes.append(
                f"{missing:,} missing cells of these features count as their column's mean."
            )
        for name, others in zip(self.selected_names, self.duplicates, strict=True):
            if others:
                more = len(others) - _DUPLICATES_SHOWN
                names = ", ".join(self._names_of(others[:_DUPLICATES_SHOWN]))
                rest = f" and {more:,} more" if more > 0 else ""
                notes.append(f"Near-duplicates of {name}: {names}{rest}.")
        return notes
