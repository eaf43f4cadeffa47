"""The result of `screen`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.results.features import FeatureRecord
from pyscreen.results.report import Report
from pyscreen.results.validation import require, require_keys, require_positions, require_shape

_EFFECTS = {"effects": "effect", "slopes": "slope", "slope_errors": "slope_error", "auc": "auc"}
_CUTS = ("keep", "fdr", "threshold", "permutations")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScreenResult(FeatureRecord):
    """What `screen` found. Arrays have an entry for each column of X, unless they hold positions.

    Attributes
    ----------
    selected, selected_names : array of int, list of str
        The kept columns, best first.
    ranking : array of int
        Every column, best first. Those that were not tested come last.
    scores : array
        The method's score; larger is stronger.
    strengths : array
        The scores on one scale whatever the ties and gaps, which `ranking` follows; -inf for a
        constant column.
    pvalues, log_pvalues, qvalues : array
        The logarithms are natural, and do not underflow.
    effects : array
        Signed: the method's correlation with y, partial under `given`. It is 0 where x or y has no
        order. ξ and the distance correlation have no direction, so theirs is the score.
    slopes, slope_errors : array or None
        In the units of the data: of y on x for "pearson", and of x on y for "moderated", which
        for two classes is the difference of their means.
    auc : array or None
        For two classes, the chance that x is larger in a row of the high one. The methods that do
        not find it as they go give it for their best columns, and NaN for the rest.
    patterns : array of str
        The kind of dependence that stood out: `pattern_labels` at each of `pattern_codes`.
    names : list of str
    descriptions : dict
        What came with X about its columns, such as symbols or map positions, by name.
    n_observed : array of int
        The rows in which each column is not missing.
    n_tested, n_constant : int
        The columns other than y, covariates and identifiers; and of those, the constant and empty.
    inflation : float
        Of the test statistics: near 1 when most features are noise.
    round_rows, round_features : array of int
        What each round of the bandit scored. The last round has all the rows.
    method, response, given_names, n_samples, n_dropped, settings, notes
        What the call was given.

    Examples
    --------
    >>> import numpy as np, pyscreen as ps
    >>> X = np.random.default_rng(0).normal(size=(200, 1000))
    >>> result = ps.screen(X, -X[:, 7], fdr=0.001)
    >>> result.selected_names, result.table(1)["pattern"]
    (['x7'], ['decreasing'])
    """

    kind = "screen"

    scores: Floats
    strengths: Floats
    ranking: Positions
    selected: Positions
    pvalues: Floats
    log_pvalues: Floats
    qvalues: Floats
    effects: Floats
    slopes: Floats | None
    slope_errors: Floats | None
    auc: Floats | None
    n_observed: Array
    pattern_codes: Array
    pattern_labels: tuple[str, ...]
    descriptions: dict[str, Any]
    n_tested: int
    n_constant: int
    inflation: float
    round_rows: Array
    round_features: Array

    def check(self) -> None:
        p = len(self.scores)
        per_column = "strengths", "ranking", "pvalues", "log_pvalues", "qvalues", "n_observed"
        for name in (*per_column, "scores", "pattern_codes", "feature_names", *_EFFECTS):
            require_shape(p, **{name: getattr(self, name)})
        for values in self.descriptions.values():
            require_shape(p, descriptions=values)
        require_shape(len(self.round_rows), round_features=self.round_features)
        require_positions(p, ranking=self.ranking, selected=self.selected)
        require_positions(len(self.pattern_labels), pattern_codes=self.pattern_codes)
        require(np.bincount(self.ranking).max() == 1, "ranking repeats a position")
        require(0 <= self.n_constant <= self.n_tested <= p, "n_tested does not fit the scores")
        require_keys("settings", self.settings, (*_CUTS, "max_correlation", "genomic_control"))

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
        positions = self.ranking[: self.n_tested][:top]
        table = self._table(positions)
        for name, values in self.descriptions.items():
            while name in table:
                name += "_"
            is_text = isinstance(values, tuple)
            table[name] = [values[j] for j in positions.tolist()] if is_text else values[positions]
        return table

    def summary(self, top: int = 10) -> Report:
        """What was screened and found, with the `top` best of the kept features."""
        shown = (
            self.selected[:top]
            if len(self.selected)
            else self.ranking[: min(top, 3, self.n_tested)]
        )
        table = self._table(shown)
        del table["position"], table["selected"]
        if "effect" in table and np.array_equal(np.abs(table["effect"]), table["score"]):
            del table["effect"]  # the pattern has its sign
        if (table["n_observed"] == self.n_samples).all():
            del table["n_observed"]
        more = len(self.selected) - len(shown)
        return Report(
            self._heading(), table, [f"... and {more:,} more"] * (more > 0) + self._notes()
        )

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
        for field, name in _EFFECTS.items():
            if (values := getattr(self, field)) is not None and not np.isnan(values).all():
                table[name] = values[positions]
        if not self.pattern_codes.any():
            del table["pattern"]
        return table

    def _heading(self) -> list[str]:
        rules = [
            f"{name}={self.settings[name]:g}" for name in _CUTS if self.settings[name] is not None
        ] or ["at most n / log n"]
        if self.settings["max_correlation"] is not None:
            rules.append(f"max_correlation={self.settings['max_correlation']:g}")
        if self.settings.get("window") is not None:
            rules.append(f"window={self.settings['window']:,.0f}")
        kept = f"Kept {len(self.selected):,} ({', '.join(rules)})"
        if len(self.selected) == self.n_tested - self.n_constant > 0:
            kept += ": the rule cut nothing"
        elif not len(self.selected):
            kept += ": the table shows the nearest misses"
        if len(self.selected) and all(self.settings[name] is None for name in _CUTS[1:]):
            kept += ". This is the top of a ranking, not a finding"
        corrected = self.settings["genomic_control"] and self.inflation > 1
        return [
            *self._data_lines(f"Screened {self.n_tested:,} features"),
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
                f"The bandit read {share:.0%} of the cells. Its {self.round_features[-1]:,} "
                "survivors were scored on all rows; the rest have a subsample's score and a "
                "p-value of 1."
            )
        elif incomplete := np.count_nonzero(self.n_observed < self.n_samples):
            notes.append(
                f"Features with missing cells, each scored on its observed rows: {incomplete:,}."
            )
        return notes
