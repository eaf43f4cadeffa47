"""The results of `cross_validate` and `stability`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyscreen._caching import cached_property
from pyscreen._types import Array, Floats, Positions
from pyscreen.results.features import FeatureRecord
from pyscreen.results.report import Report
from pyscreen.results.validation import require, require_finite, require_shape


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ResamplingResult(FeatureRecord):
    frequencies: Floats  # for each column of X, the share of resamples that selected it
    sizes: Array  # of each resample's model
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
        sizes = f"Models had {self.sizes.min()} to {self.sizes.max()} features"
        more = len(self.ranking) - top
        notes = [f"... and {more:,} more"] * (more > 0) + notes
        return Report([*heading, *findings, sizes], table, [*notes, *self.notes])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossValidationResult(ResamplingResult):
    kind = "cross_validation"

    scores: Floats  # each row's out-of-fold index, centred and scaled; NaN if it was left out
    folds: Positions  # each row's fold, from 0; −1 if it was left out
    concordance: float  # of `scores`
    std_error: float
    given_concordance: float  # of the covariates alone; 0.5 without any
    gain: float
    gain_std_error: float

    def check(self) -> None:
        super().check()
        require_shape(self.n_samples + self.n_dropped, scores=self.scores, folds=self.folds)

    def summary(self, top: int = 10) -> Report:
        """The out-of-fold C-index, and the `top` features that the folds chose most often."""
        findings = [f"C-index {self.concordance:.3f} (standard error {self.std_error:.3f})"]
        if self.given_names:
            findings.append(
                f"Gain {self.gain:+.3f} (standard error {self.gain_std_error:.3f}) over "
                f"{self.given_concordance:.3f} from the covariates alone"
            )
        note = "Standard errors take the folds' fits as given."
        return self._report(f"Cross-validated {len(self.sizes)} folds", findings, [note], top)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StabilityResult(ResamplingResult):
    kind = "stability"

    fraction: float  # of the rows or groups in each subsample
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
