"""The result of `interactions`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.results.features import FeatureRecord
from pyscreen.results.report import Report
from pyscreen.results.validation import require, require_keys, require_positions, require_shape

_SCALES = {
    "values": "in y's own units",
    "log values": "in y's logarithm",
    "ordinal": "on a scale fitted to y's order",
    "log mean": "in the logarithm of y's mean",
    "log odds": "in the log odds",
    "log hazard": "in the log hazard",
}
_RULES = "fdr", "keep"
_MOST_NAMED = 6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class InteractionResult(FeatureRecord):
    """What `interactions` found. Arrays have an entry for each kept pair, best first.

    Attributes
    ----------
    pairs : array of int, m × 2
        Positions in X, the lower first. `pair_names` has their names.
    effects : array
        The partial correlation of the product with y. It is positive if y is higher, or life
        longer, where both features are high or both low than their own effects would have it.
    pvalues, log_pvalues, qvalues : array
        The logarithms are natural, and do not underflow. The q-values allow for all `n_pairs`.
    first_levels, second_levels, classes : tuple of str
        For a factor, the level that stood out, and for unordered classes of y the class; else "".
    listed, listed_effects, listed_log_pvalues, listed_qvalues : array
        The `n_kept` pairs, or if there is none, the nearest misses. The last three go by these.
    main_effects : array of int
        The features whose own curves were taken out for all pairs.
    scale : {"values", "log values", "ordinal", "log mean", "log odds", "log hazard"}
        Where effects are taken to add up if there is no interaction.
    is_bent : bool
        Whether a bend in the sum of the main effects was taken out too.
    n_features, n_tested, n_constant : int
        The columns of X; those that were paired; and those left out as constant or empty.
    response, given_names, n_samples, n_dropped, settings, notes
        What the call was given.

    Examples
    --------
    >>> import numpy as np, pyscreen as ps
    >>> X = np.random.default_rng(0).normal(size=(300, 100))
    >>> found = ps.interactions(X, X[:, 1] * X[:, 2] < 0, keep=1)
    >>> found.pair_names, found.table()["pattern"]
    ([('x1', 'x2')], ['x2: lower slope where x1 is high'])
    """

    kind = "interactions"

    listed: Positions
    listed_effects: Floats
    listed_log_pvalues: Floats
    listed_qvalues: Floats
    first_levels: tuple[str, ...]
    second_levels: tuple[str, ...]
    classes: tuple[str, ...]
    n_kept: int
    n_features: int
    n_tested: int
    n_constant: int
    scale: str
    is_bent: bool
    main_effects: Positions

    def check(self) -> None:
        count = len(self.listed)
        require_shape((count, 2), listed=self.listed)
        numbers = "listed_effects", "listed_log_pvalues", "listed_qvalues"
        for name in (*numbers, "first_levels", "second_levels", "classes"):
            require_shape(count, **{name: getattr(self, name)})
        require_shape(self.n_features, feature_names=self.feature_names)
        require_positions(self.n_features, listed=self.listed, main_effects=self.main_effects)
        require(self.scale in _SCALES, "its scale is unknown")
        require(0 <= self.n_kept <= count, "n_kept does not fit the pairs")
        require_keys("settings", self.settings, (*_RULES, "n_groups", "serial"))

    @property
    def pairs(self) -> Positions:
        return self.listed[: self.n_kept]

    @property
    def pair_names(self) -> list[tuple[str, str]]:
        return list(zip(*map(self._names_of, self.pairs.T), strict=True))

    @property
    def effects(self) -> Floats:
        return self.listed_effects[: self.n_kept]

    @property
    def log_pvalues(self) -> Floats:
        return self.listed_log_pvalues[: self.n_kept]

    @property
    def pvalues(self) -> Floats:
        return np.exp(self.log_pvalues)

    @property
    def qvalues(self) -> Floats:
        return self.listed_qvalues[: self.n_kept]

    @property
    def n_pairs(self) -> int:
        return self.n_tested * (self.n_tested - 1) // 2

    def table(self, top: int | None = None) -> dict[str, Any]:
        """Columns by name, with a row for each of the `top` best pairs (all by default)."""
        return self._table(len(self.pairs[:top]))

    def summary(self, top: int = 10) -> Report:
        """What was tested and found, with the `top` best pairs."""
        table = self._table(min(top, len(self.listed)))
        del table["first_position"], table["second_position"]
        more = self.n_kept - len(table["rank"])
        notes = [f"... and {more:,} more"] * (more > 0) + list(self.notes)
        if self.n_constant:
            notes.append(f"Constant or empty features, which are in no pair: {self.n_constant:,}.")
        return Report(self._heading(), table, notes)

    def _table(self, count: int) -> dict[str, Any]:
        first, second = self.listed[:count].T
        names = self._names_of(first), self._names_of(second)
        return {
            "rank": np.arange(1, count + 1),
            "first": names[0],
            "second": names[1],
            "first_position": first,
            "second_position": second,
            "effect": self.listed_effects[:count],
            "pvalue": np.exp(self.listed_log_pvalues[:count]),
            "qvalue": self.listed_qvalues[:count],
            "pattern": list(map(self._pattern, range(count), *names, strict=True)),
        }

    def _pattern(self, k: int, first: str, second: str) -> str:
        """Such as "dose: higher slope where sex is M"."""
        (setting, where), (cause, level) = sorted(
            [(first, self.first_levels[k]), (second, self.second_levels[k])],
            key=lambda side: not side[1],
        )
        subject = f"{cause}={level}" if level else cause
        change = "higher" if self.listed_effects[k] > 0 else "lower"
        change += " effect" if level else " slope"
        change += f" for {self.classes[k]}" if self.classes[k] else ""
        return f"{subject}: {change} where {setting} is {where or 'high'}"

    def _heading(self) -> list[str]:
        rules = [f"{name}={self.settings[name]:g}" for name in _RULES if self.settings[name]]
        kept = f"Kept {self.n_kept:,} ({', '.join(rules)})"
        if not self.n_kept and len(self.listed):
            kept += ": the table shows the nearest misses"
        elif self.settings["fdr"] is None:
            kept += ". This is the top of a ranking, not a finding"
        names = self._names_of(self.main_effects[:_MOST_NAMED])
        if len(self.main_effects) > _MOST_NAMED:
            names.append(f"and {len(self.main_effects) - _MOST_NAMED} more")
        groups = self.settings["n_groups"]
        design = [f"in {groups:,} groups"] if groups else []
        design += ["in time order"] * bool(self.settings["serial"])
        return [
            *self._data_lines(f"Tested {self.n_pairs:,} pairs of {self.n_tested:,} features"),
            *[f"Rows: {', '.join(design)}"] * bool(design),
            f"Main effects taken out: {', '.join(names) or 'none stood out'}",
            f"An interaction is a departure from effects that add up {_SCALES[self.scale]}"
            + (", beyond a bend in their sum" if self.is_bent else ""),
            kept,
        ]
