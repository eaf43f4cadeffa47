"""A matrix with names, for data that does not come as a data frame."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from pyscreen._options import choice
from pyscreen._types import Array
from pyscreen.data.column import listing
from pyscreen.data.features import Features, Source
from pyscreen.data.labels import as_descriptions
from pyscreen.data.sources import as_features


@dataclass(frozen=True, eq=False, repr=False)
class Table(Source):
    """X with what is known about its columns and rows. `read` returns one.

    Parameters
    ----------
    values : anything that serves as X
        A row for each sample. It is not copied.
    names : list of str
        The columns' names.
    samples : list
        The rows' labels, against which those of y and `given` are matched.
    classes : dict
        By position, the labels of the columns that hold codes from 0.
    ordered : list of int
        The positions among `classes` whose labels are in rising order. The others are nominal.
    times : dict
        By position, "date" for the columns that hold days since 1970, or "duration" for days.
    annotations : dict
        Further columns by name. They are no features, but may be named as y, `given` or `groups`.
    descriptions : dict or data frame
        What is known of the features, such as a symbol: by name, an entry for each column. They
        are repeated in the result's table. `predict` matches genotypes by "allele", the one that
        is counted, and "other_allele".
    exclude : list of int
        Positions of columns that are not to be scored.
    chromosomes, base_pairs : list
        Where each column lies on a Manhattan plot: the descriptions "chromosome" and "base_pair".
    notes : list of str
        Repeated in every result.

    Attributes
    ----------
    values, names, samples, classes, ordered, times, annotations, descriptions, exclude, notes
        As they were passed, and likewise `chromosomes` and `base_pairs`.

    Examples
    --------
    >>> table = Table([[0.1, 0], [0.7, 1]], ["dose", "site"], classes={1: ["Oslo", "Lima"]})
    >>> table
    Table of 2 samples and 2 columns: 'dose', 'site'
    """

    values: Any
    names: Sequence[str] | None = None
    _: KW_ONLY
    samples: Sequence[Any] | None = None
    classes: Mapping[int, Sequence[str]] = field(default_factory=dict)
    ordered: Collection[int] = ()
    times: Mapping[int, str] = field(default_factory=dict)
    annotations: Mapping[str, Any] = field(default_factory=dict)
    descriptions: Mapping[str, Any] = field(default_factory=dict)
    exclude: Collection[int] = ()
    chromosomes: Sequence[Any] | Array | None = None
    base_pairs: Sequence[int] | Array | None = None
    notes: Sequence[str] = ()

    def features(self) -> Features:
        """The table behind the block interface, checked."""
        features = copy.copy(as_features(self.values))
        n, p = features.n_rows, features.n_columns
        for what, labels, count in (("names", self.names, p), ("samples", self.samples, n)):
            if labels is not None and (isinstance(labels, str) or len(labels) != count):
                raise ValueError(f"the Table's {what} must be a list of {count} labels")
        if self.names is not None:
            features.names = tuple(map(str, self.names))
        if self.samples is not None:
            features.samples = self.samples
        if not all(0 <= position < p for position in (*self.classes, *self.times, *self.exclude)):
            raise ValueError(
                f"the Table's classes, times and exclude must hold positions below {p}"
            )
        units = {
            int(k): choice("times", unit, ("date", "duration")) for k, unit in self.times.items()
        }
        features.times = {**features.times, **{k: (unit, 1) for k, unit in units.items()}}
        features.skipped = [*features.skipped, *map(int, self.exclude)]
        if self.classes:
            self._declare_classes(features)
        if len(list(self.annotations)):
            features.annotations = self.annotations
        places = {"chromosome": self.chromosomes, "base_pair": self.base_pairs}
        features.descriptions = {
            **features.descriptions,
            **as_descriptions({k: v for k, v in places.items() if v is not None}, p),
            **as_descriptions(self.descriptions, p),
        }
        features.notes += tuple(self.notes)
        return features

    def _declare_classes(self, features: Features) -> None:
        levels = {int(k): tuple(map(str, labels)) for k, labels in self.classes.items()}
        ordered = set(map(int, self.ordered))
        features.classes = {**features.classes, **{k: levels[k] for k in levels.keys() - ordered}}
        features.grades = {**features.grades, **{k: levels[k] for k in levels.keys() & ordered}}
        for position in levels:
            features.column(position)  # checks the codes

    def __repr__(self) -> str:
        features = self.features()
        text = f"Table of {features.n_rows:,} samples and {features.n_columns:,} columns"
        if features.names:
            text += f": {listing(features.names)}"
        if len(list(features.annotations)):
            text += f"; annotated with {listing(list(features.annotations))}"
        return text
