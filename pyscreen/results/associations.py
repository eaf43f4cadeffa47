"""The result of `associate`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.results.record import Record
from pyscreen.results.report import Report
from pyscreen.results.validation import require_keys, require_positions, require_shape


@dataclass(frozen=True, eq=False)
class BestFeatures:
    """Each response's best feature. Arrays have an entry for each column of Y.

    Attributes
    ----------
    features : array of int
        The position of the feature with the smallest p-value, or -1 if none could be tested.
    pvalues : array
        That p-value with Šidák's allowance for the search. Among over 100 responses, it is
        approximate for one that is far from a discovery.
    qvalues : array
        Over the responses: which of them have any association at all.
    n_tested : array of int
        The features that were searched.
    """

    features: Positions
    pvalues: Floats
    qvalues: Floats
    n_tested: Array

    def __post_init__(self) -> None:
        for values in vars(self).values():
            values.setflags(write=False)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AssociationResult(Record):
    """What `associate` found. Arrays have an entry for each kept pair, best first.

    Attributes
    ----------
    features, responses : array of int
        The pair's columns in X and in Y. In a network both are columns of X.
    effects : array
        The method's correlation, partial under `given`; ξ for "xi", and 0 for classes.
    pvalues, log_pvalues : array
        As `screen` gives them. The logarithms are natural, and do not underflow.
    qvalues : array
        Over all `n_pairs`. Where `keep` cut the list they may be too high, but never too low.
    patterns : array of str
        The kind of dependence that stood out: `pattern_labels` at each of `pattern_codes`.
    best : BestFeatures
        For each response, its best feature and a p-value that allows for the search.
    feature_names, response_names : tuple of str, or None
        Of all the columns of X and of Y.
    descriptions : dict
        What came with X about each pair's feature, such as its chromosome and position, by name.
    n_pairs : int
        The pairs that were tested.
    method, given_names, n_samples, n_dropped, n_columns, is_network, settings, notes
        What the call was given.

    Examples
    --------
    >>> import numpy as np, pyscreen as ps
    >>> X = np.random.default_rng(0).normal(size=(100, 30))
    >>> X[:, 9] -= 2 * X[:, 4]
    >>> table = ps.associate(X, method="pearson", keep=1).table()
    >>> table["feature"], table["response"], table["pattern"]
    (['x4'], ['x9'], ['decreasing'])
    """

    kind = "associations"

    method: str
    features: Positions
    responses: Positions
    effects: Floats
    pvalues: Floats
    log_pvalues: Floats
    qvalues: Floats
    pattern_codes: Array
    pattern_labels: tuple[str, ...]
    best: BestFeatures
    feature_names: tuple[str, ...] | None
    response_names: tuple[str, ...] | None
    descriptions: dict[str, Any]
    given_names: tuple[str, ...]
    n_samples: int
    n_dropped: int
    n_columns: int
    n_pairs: int
    is_network: bool
    settings: dict[str, Any]
    notes: tuple[str, ...]
    version: str

    def check(self) -> None:
        count, q = len(self.features), len(self.best.features)
        for name in "responses", "effects", "pvalues", "log_pvalues", "qvalues", "pattern_codes":
            require_shape(count, **{name: getattr(self, name)})
        for values in self.descriptions.values():
            require_shape(count, descriptions=values)
        require_shape(q, response_names=self.response_names, **vars(self.best))
        require_shape(self.n_columns, feature_names=self.feature_names)
        best = self.best.features[self.best.features != -1]
        require_positions(self.n_columns, features=self.features, best=best)
        require_positions(q, responses=self.responses)
        require_positions(len(self.pattern_labels), pattern_codes=self.pattern_codes)
        require_keys("settings", self.settings, ("fdr", "keep", "within"))

    @property
    def patterns(self) -> Array:
        return np.array(self.pattern_labels)[self.pattern_codes]

    def table(self, top: int | None = None) -> dict[str, Any]:
        """Columns by name, with a row for each of the `top` best pairs (all by default)."""
        table = self._table(top)
        for name, values in self.descriptions.items():
            while name in table:
                name += "_"
            table[name] = list(values[:top]) if isinstance(values, tuple) else values[:top]
        return table

    def _table(self, top: int | None) -> dict[str, Any]:
        table = {
            "feature": self._feature_labels(self.features[:top]),
            "response": self._response_labels(self.responses[:top]),
            "feature_position": self.features[:top],
            "response_position": self.responses[:top],
            "effect": self.effects[:top],
            "pvalue": self.pvalues[:top],
            "qvalue": self.qvalues[:top],
            "pattern": [self.pattern_labels[code] for code in self.pattern_codes[:top].tolist()],
        }
        if self.method == "xi":
            del table["pattern"]
        return table

    def best_table(self) -> dict[str, Any]:
        """`best` as columns by name, with a row for each response that has one, best first."""
        found = np.flatnonzero(self.best.features >= 0)
        found = found[np.argsort(self.best.pvalues[found], kind="stable")]
        return {
            "response": self._response_labels(found),
            "feature": self._feature_labels(self.best.features[found]),
            "n_tested": self.best.n_tested[found],
            "pvalue": self.best.pvalues[found],
            "qvalue": self.best.qvalues[found],
        }

    def summary(self, top: int = 10) -> Report:
        """What was tested and found, with the `top` best pairs."""
        table, settings = self._table(top), self.settings
        del table["feature_position"], table["response_position"]
        given = f", given {', '.join(self.given_names)}" if self.given_names else ""
        near = "" if settings["within"] is None else f" within {settings['within']:,.10g}"
        rules = [f"{name}={settings[name]:g}" for name in ("fdr", "keep") if settings[name]]
        kept = f"Kept {len(self.features):,} ({', '.join(rules)})"
        if settings["fdr"] is None:
            kept += f", of which {np.count_nonzero(self.qvalues <= 0.05):,} pass a 5% FDR"
        size = f"{self.n_pairs:,} pairs{near} on {self.n_samples:,} rows"
        subject = (
            "columns have a best partner" if self.is_network else "responses have a best feature"
        )
        heading = [
            f"Tested {size} by {self.method}{given}",
            kept,
            f"{np.count_nonzero(self.best.qvalues <= 0.05):,} of "
            f"{np.count_nonzero(self.best.n_tested):,} {subject} that passes a 5% FDR",
        ]
        more = len(self.features) - len(table["feature"])
        notes = [f"... and {more:,} more"] * (more > 0) + list(self.notes)
        if self.n_dropped:
            notes.append(f"{self.n_dropped:,} rows with a missing covariate were left out.")
        return Report(heading, table, notes)

    def _feature_labels(self, positions: Positions) -> list[str]:
        names = self.feature_names
        return [f"x{j}" if names is None else names[j] for j in positions.tolist()]

    def _response_labels(self, positions: Positions) -> list[str]:
        names, prefix = self.response_names, "x" if self.is_network else "y"
        return [f"{prefix}{k}" if names is None else names[k] for k in positions.tolist()]
