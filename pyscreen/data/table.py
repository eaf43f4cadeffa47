"""A matrix with names, for data that does not come as a data frame."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """X with what is known about its columns and rows. `read` returns one.

    `values` is anything that serves as X, with a row for each sample. `names` labels its columns
    and `samples` its rows. `classes` gives, by position, the labels of the columns that hold codes
    from 0; they are nominal unless their positions are in `ordered`. `annotations` holds further
    columns by name, which are not features but may be named as y or in `given`. The columns at
    the positions in `exclude` are not scored. `chromosomes` and `base_pairs` place each column on
    a Manhattan plot. `notes` are repeated in every result.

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
    annotations: Mapping[str, Any] = field(default_factory=dict)
    exclude: Collection[int] = ()
    chromosomes: Sequence[Any] | None = None
    base_pairs: Sequence[int] | None = None
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        from pyscreen.data.column import listing
        from pyscreen.data.sources import as_features

        features = as_features(self)
        text = f"Table of {features.n_rows:,} samples and {features.n_columns:,} columns"
        if features.names:
            text += f": {listing(features.names)}"
        if len(list(features.annotations)):
            text += f"; annotated with {listing(list(features.annotations))}"
        return text
