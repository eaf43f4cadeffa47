"""The result of `markers`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyscreen._options import whole_number
from pyscreen._types import Array, Floats, Positions
from pyscreen.results.features import FeatureRecord
from pyscreen.results.report import Report
from pyscreen.results.validation import require_keys, require_positions, require_shape

# The fields that are classes by features, under their names in a table.
_COLUMNS = {
    "auc": "auc",
    "log_fold_change": "log_fold_changes",
    "share_in": "shares_in",
    "share_out": "shares_out",
    "score": "scores",
    "pvalue": "pvalues",
    "qvalue": "qvalues",
}
_SCANPY_COLUMNS = {
    "scores": ("scores", np.float32),
    "logfoldchanges": ("log_fold_changes", np.float32),
    "pvals": ("pvalues", np.float64),
    "pvals_adj": ("qvalues", np.float64),
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MarkerResult(FeatureRecord):
    """What `markers` found. Arrays have a row for each class and a column for each column of X.

    "Out" is the other classes, or the reference.

    Attributes
    ----------
    classes : tuple of str
        In the order of their levels, without the reference.
    class_sizes : array of int
    auc : array
        The chance that a row of the class has a higher value than a row outside; a tie counts half.
    log_fold_changes : array
        log₂ of the ratio of the means in and out; NaN where one is negative.
    means_in, means_out, shares_in, shares_out : array
        The means, and the shares of values that are not 0.
    scores : array
        The test's z, positive where the class is higher.
    pvalues, log_pvalues, qvalues : array
        Two-sided. The logarithms are natural. The q-values are over each class's features.
    tested : array of int
        The columns other than the classes, covariates and identifiers.
    ranking : array of int
        For each class, the tested columns by descending score.
    names : list of str

    Examples
    --------
    >>> import numpy as np, pyscreen as ps
    >>> classes = np.repeat(["B", "NK", "T"], 20)
    >>> counts = np.random.default_rng(0).poisson(1 + 5 * (classes[:, None] == ["T", "B", "NK"]))
    >>> ps.markers(counts, classes).top(1)
    {'B': ['x1'], 'NK': ['x2'], 'T': ['x0']}
    """

    kind = "markers"

    classes: tuple[str, ...]
    class_sizes: Array
    auc: Floats
    log_fold_changes: Floats
    means_in: Floats
    means_out: Floats
    shares_in: Floats
    shares_out: Floats
    scores: Floats
    pvalues: Floats
    log_pvalues: Floats
    qvalues: Floats
    tested: Positions

    def check(self) -> None:
        shape = len(self.classes), self.auc.shape[-1]
        for name in (*_COLUMNS.values(), "means_in", "means_out", "log_pvalues"):
            require_shape(shape, **{name: getattr(self, name)})
        require_shape(shape[0], class_sizes=self.class_sizes)
        require_shape(shape[1], feature_names=self.feature_names)
        require_positions(shape[1], tested=self.tested)
        require_keys("settings", self.settings, ("reference", "classes", "layer"))

    @cached_property
    def names(self) -> list[str]:
        return self._names_of(range(self.auc.shape[1]))

    @cached_property
    def ranking(self) -> Positions:
        changes = np.nan_to_num(self.means_in - self.means_out)  # to break ties
        return self.tested[np.lexsort((-changes[:, self.tested], -self.scores[:, self.tested]))]

    def top(self, count: int = 10) -> dict[str, list[str]]:
        """For each class, the names of the `count` features that are most clearly higher in it."""
        best = self.ranking[:, : whole_number("count", count, 1)]
        return {label: self._names_of(row) for label, row in zip(self.classes, best, strict=True)}

    def table(self, top: int | None = None) -> dict[str, Any]:
        """Columns by name, with a row for each class's `top` best features (all by default)."""
        best = self.ranking[:, :top]
        rows, positions = np.repeat(np.arange(len(best)), best.shape[1]), best.ravel()
        return {
            "class": [self.classes[row] for row in rows.tolist()],
            "rank": np.tile(np.arange(1, best.shape[1] + 1), len(best)),
            "feature": self._names_of(positions),
            "position": positions,
            **{name: getattr(self, field)[rows, positions] for name, field in _COLUMNS.items()},
        }

    def summary(self, top: int = 3) -> Report:
        """What was compared, with the `top` best markers of each class."""
        table, reference = self.table(top), self.settings["reference"]
        del table["position"], table["score"]
        against = "the rest" if reference is None else repr(reference)
        counts = np.count_nonzero((self.qvalues <= 0.05) & (self.scores > 0), axis=1)
        heading = self._data_lines(
            f"Compared each class with {against} in {len(self.tested):,} features"
        )
        span = " to ".join(f"{count:,}" for count in sorted({counts.min(), counts.max()}))
        heading.append(f"Features that are higher in a class, at a 5% FDR: {span}")
        order = "Ranked by the test's z. A p-value also allows for the feature's ties and skew."
        return Report(heading, table, [order, *self.notes])

    def to_scanpy(self, adata: Any = None, key: str = "rank_genes_groups") -> dict[str, Any]:
        """The result as `scanpy.tl.rank_genes_groups` leaves it, for scanpy's plots and tables.

        Parameters
        ----------
        adata : AnnData, optional
            Gets the result as `adata.uns[key]`. Its plots need `classes` to have been the name of
            a column of `adata.obs`.
        key : str
        """
        import pandas

        def by_class(values: Array, dtype: Any) -> Array:
            ranked = np.take_along_axis(values, self.ranking, axis=1)
            return np.rec.fromarrays(list(ranked), dtype=[(label, dtype) for label in self.classes])

        layer, reference = self.settings["layer"], self.settings["reference"]
        names = np.broadcast_to(np.array(self.names, dtype=object), self.auc.shape)
        content = {
            "params": {
                "groupby": self.settings["classes"],
                "reference": "rest" if reference is None else reference,
                "method": "wilcoxon",
                "use_raw": layer == "raw",
                "layer": None if layer == "raw" else layer,
                "corr_method": "benjamini-hochberg",
            },
            "names": by_class(names, object),
        }
        for name, (field, dtype) in _SCANPY_COLUMNS.items():
            content[name] = by_class(getattr(self, field), dtype)
        content["pts"] = pandas.DataFrame(self.shares_in.T, self.names, list(self.classes))
        if reference is None:
            content["pts_rest"] = pandas.DataFrame(
                self.shares_out.T, self.names, list(self.classes)
            )
        if adata is not None:
            adata.uns[key] = content
        return content
