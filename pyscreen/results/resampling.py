"""The results of `cross_validate` and `stability`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.results.features import FeatureRecord
from pyscreen.results.report import Report
from pyscreen.results.validation import require, require_finite, require_shape


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ResamplingResult(FeatureRecord):
    """What was selected on each of several parts of the rows.

    Attributes
    ----------
    frequencies : array
        For each column of X, the share of the resamples that selected it. `ranking` orders them.
    sizes : array of int
        The number of features in each resample's model.
    n_groups : int or None
        The groups of related rows, if there were any.
    """

    frequencies: Floats
    sizes: Array
    n_groups: int | None

    def check(self) -> None:
        require_shape(len(self.frequencies), feature_names=self.feature_names)
        require_finite(frequencies=self.frequencies)
        require(len(self.sizes), "sizes is empty")

    @cached_property
    def names(self) -> list[str]:
        """Each column's name, or x0, x1, ... if X had none."""
        return self._names_of(range(len(self.frequencies)))

    @property
    def ranking(self) -> Positions:
        """The features that were ever selected, most often first."""
        ever = np.flatnonzero(self.frequencies)
        return ever[np.argsort(-self.frequencies[ever], kind="stable")]

    def table(self, top: int | None = None) -> dict[str, Any]:
        """Columns by name, with a row for each feature in `ranking`, or for its `top`."""
        positions = self.ranking[:top]
        return {
            "feature": self._names_of(positions.tolist()),
            "position": positions,
            "frequency": self.frequencies[positions],
        }

    def _report(self, action: str, findings: list[str], notes: list[str], top: int) -> Report:
        table = self.table(top)
        del table["position"]
        heading = self._data_lines(action)
        if self.n_groups is not None:
            heading[0] += f", in {self.n_groups:,} groups"
        ends = dict.fromkeys(f"{size:,}" for size in (self.sizes.min(), self.sizes.max()))
        sizes = f"Models had {' to '.join(ends)} features"
        if self.settings.get("goal") == "predict" and self.settings["max_features"] is None:
            return Report([*heading, *findings, sizes], {}, [*notes, *self.notes])
        more = len(self.ranking) - top
        notes = [f"... and {more:,} more"] * (more > 0) + notes
        return Report([*heading, *findings, sizes], table, [*notes, *self.notes])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossValidationResult(ResamplingResult):
    """How well a selection predicts rows that it has not seen.

    Attributes
    ----------
    concordance, std_error : float
        The C-index of `scores`; for classes, the mean AUC of each against the rest.
    given_concordance : float
        That of the covariates alone; 0.5 without any.
    gain, gain_std_error : float
        What the features add to it.
    scores : array
        Each row's out-of-fold index, centred and scaled; NaN if the row was left out.
    folds : array of int
        Each row's fold, from 0; −1 if it was left out.
    frequencies, sizes : array
        For each column of X, the share of the folds that selected it; each fold's model size.

    Examples
    --------
    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.selection_design("poisson")
    >>> ps.cross_validate(X, y).frequencies[:3].tolist()
    [1.0, 1.0, 1.0]
    """

    kind = "cross_validation"

    scores: Floats
    folds: Positions
    concordance: float
    std_error: float
    given_concordance: float
    gain: float
    gain_std_error: float

    def check(self) -> None:
        super().check()
        rows = self.n_samples + self.n_dropped
        require_shape(rows, folds=self.folds)
        require_shape((rows, *self.scores.shape[1:]), scores=self.scores)

    def summary(self, top: int = 10) -> Report:
        """The out-of-fold C-index, and the `top` features that the folds chose most often."""
        findings = [f"C-index {self.concordance:.3f} (standard error {self.std_error:.3f})"]
        if self.given_names:
            findings.append(
                f"Gain {self.gain:+.3f} (standard error {self.gain_std_error:.3f}) over "
                f"{self.given_concordance:.3f} from the covariates alone"
            )
        return self._report(f"Cross-validated {len(self.sizes)} folds", findings, [], top)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StabilityResult(ResamplingResult):
    """How often a selection chooses each feature, over subsamples.

    Attributes
    ----------
    frequencies : array
        For each column of X, the share of the subsamples that selected it.
    selected : array of int
        Those that reach `min_frequency`, most often first. `selected_names` has their names.
    fraction : float
        The share of the rows or groups in each subsample.
    sizes : array of int
        The number of features in each subsample's model.

    Examples
    --------
    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.selection_design("poisson", n=400)
    >>> len(ps.stability(X, y, subsamples=10).selected)
    5
    """

    kind = "stability"

    fraction: float
    min_frequency: float

    @property
    def selected(self) -> Positions:
        """The features chosen in at least `min_frequency` of the subsamples, most often first."""
        ranking = self.ranking
        return ranking[self.frequencies[ranking] >= self.min_frequency]

    @property
    def selected_names(self) -> list[str]:
        return self._names_of(self.selected.tolist())

    def summary(self, top: int = 10) -> Report:
        """The `top` features that the subsamples chose most often."""
        finding = (
            f"{len(self.selected)} features were selected in at least {self.min_frequency:.0%} of "
            f"subsamples of {self.fraction:.0%}"
        )
        return self._report(f"Repeated selection {len(self.sizes)} times", [finding], [], top)
