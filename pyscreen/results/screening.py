"""The result of `screen`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyscreen._caching import cached_property
from pyscreen._types import Array, Floats, Positions
from pyscreen.results.record import Record
from pyscreen.results.report import Report


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScreenResult(Record):
    """Arrays have an entry for each column of X, in column order, unless they hold positions."""

    kind = "screen"

    method: str
    scores: Floats  # larger is stronger
    strengths: Floats  # the scores on one scale whatever the ties and gaps; -inf if constant
    ranking: Positions  # every column by strength, best first; those not tested come last
    selected: Positions  # the kept columns, best first
    pvalues: Floats
    log_pvalues: Floats  # natural logarithms, which do not underflow
    qvalues: Floats
    n_observed: Array  # the rows on which each column was scored
    pattern_codes: Array
    pattern_labels: tuple[str, ...]
    feature_names: tuple[str, ...] | None  # None if X had none
    n_samples: int
    n_dropped: int  # rows left out for a missing y or covariate
    n_tested: int  # columns other than y, given covariates and identifiers
    n_constant: int  # of those, the constant and the empty
    response: str
    given_names: tuple[str, ...]
    inflation: float  # of the test statistics: near 1 when most features are noise
    round_rows: Array  # of each bandit round; the last has all rows
    round_features: Array  # scored in each round
    settings: dict[str, Any]
    notes: tuple[str, ...]
    version: str

    @cached_property
    def names(self) -> list[str]:
        """Each column's name, or x0, x1, ... if X had none."""
        return self._names_of(np.arange(len(self.scores)))

    @property
    def selected_names(self) -> list[str]:
        return self._names_of(self.selected)

    @property
    def patterns(self) -> Array:
        """For each column, the kind of dependence that stood out, if the method tells."""
        return np.array(self.pattern_labels)[self.pattern_codes]

    @property
    def cells_read(self) -> int:
        """How many cells of X were scored, summed over the bandit's rounds."""
        return int(self.round_rows @ self.round_features)

    def table(self, top: int | None = None) -> dict[str, Any]:
        """Columns by name, with a row for each of the `top` best features (all by default)."""
        return self._table(self.ranking[: self.n_tested][:top])

    def to_frame(self, backend: str = "pandas") -> Any:
        """`table` as a "pandas", "polars" or "pyarrow" frame."""
        import narwhals

        return narwhals.from_dict(self.table(), backend=backend).to_native()  # type: ignore[arg-type]

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the result and return the matplotlib axes: see `pyscreen.plots.plot`."""
        from pyscreen.plots import plot

        return plot(self, *args, **options)

    def summary(self, top: int = 10) -> Report:
        """What was screened and found, with the `top` best of the kept features."""
        shown = (
            self.selected[:top]
            if len(self.selected)
            else self.ranking[: min(top, 3, self.n_tested)]
        )
        table = self._table(shown)
        del table["position"], table["selected"]
        if (table["n_observed"] == self.n_samples).all():
            del table["n_observed"]
        more = len(self.selected) - len(shown)
        return Report(
            self._heading(), table, [f"... and {more:,} more"] * (more > 0) + self._notes()
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _names_of(self, positions: Positions) -> list[str]:
        if self.feature_names is None:
            return [f"x{position}" for position in positions.tolist()]
        return [self.feature_names[position] for position in positions.tolist()]

    def _table(self, positions: Positions) -> dict[str, Any]:
        ranks = np.empty_like(self.ranking)
        ranks[self.ranking] = np.arange(1, len(ranks) + 1)
        table = {
            "rank": ranks[positions],
            "feature": self._names_of(positions),
            "position": positions,
            "score": self.scores[positions],
            "pvalue": self.pvalues[positions],
            "qvalue": self.qvalues[positions],
            "pattern": [
                self.pattern_labels[code] for code in self.pattern_codes[positions].tolist()
            ],
            "n_observed": self.n_observed[positions],
            "selected": np.isin(positions, self.selected, kind="table"),
        }
        if not self.pattern_codes.any():
            del table["pattern"]
        return table

    def _heading(self) -> list[str]:
        dropped = f"; {self.n_dropped:,} incomplete rows were left out" if self.n_dropped else ""
        given = f", given {', '.join(self.given_names)}" if self.given_names else ""
        rules = [
            f"{name}={self.settings[name]:g}"
            for name in ("keep", "fdr", "threshold", "permutations")
            if self.settings[name] is not None
        ] or ["at most n / log n"]
        if self.settings["max_correlation"] is not None:
            rules.append(f"max_correlation={self.settings['max_correlation']:g}")
        kept = f"Kept {len(self.selected):,} ({', '.join(rules)})"
        if len(self.selected) == self.n_tested - self.n_constant > 0:
            kept += ": the rule cut nothing"
        elif not len(self.selected):
            kept += ": the table shows the nearest misses"
        size = f"{self.n_tested:,} features on {self.n_samples:,} rows"
        corrected = self.settings["genomic_control"] and self.inflation > 1
        return [
            f"Screened {size} by {self.method}{given}",
            f"Response: {self.response}{dropped}",
            kept,
            f"{np.count_nonzero(self.qvalues <= 0.05):,} pass a 5% FDR; inflation factor "
            f"{self.inflation:.2f}{', corrected by genomic control' if corrected else ''}",
        ]

    def _notes(self) -> list[str]:
        notes = list(self.notes)
        if self.n_constant:
            notes.append(f"Constant or empty features, which rank last: {self.n_constant:,}.")
        if len(self.round_rows) > 1:
            share = self.cells_read / (self.n_samples * self.n_tested)
            notes.append(
                f"The bandit read {share:.0%} of X. Its {self.round_features[-1]:,} survivors were "
                "scored on all rows; the rest have a subsample's score and a p-value of 1."
            )
        elif incomplete := np.count_nonzero(self.n_observed < self.n_samples):
            notes.append(
                f"Features with missing cells, each scored on its observed rows: {incomplete:,}."
            )
        return notes
