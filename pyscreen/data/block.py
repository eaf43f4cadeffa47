"""A block of columns: the unit in which every measure reads X."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyscreen._types import Array, Bools, Floats, Positions


@dataclass(frozen=True)
class Block:
    """Some columns of X, usually as a view. NaN marks a missing cell.

    `values` is either an aligned 2-D array with any strides, of a native-order integer type,
    float32 or float64; or a SciPy CSC array of such a type without duplicate entries.
    Dense blocks may carry `rows` and `columns`, which pick from `values` without a copy.
    """

    values: Any
    positions: Positions  # of the block's columns in X
    rows: Positions | None = None
    columns: Positions | None = None
    nominal: Bools | None = None  # columns whose values are codes of unordered classes

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0] if self.rows is None else len(self.rows), len(self.positions)

    def gathered(self) -> Any:
        """`values` with `rows` and `columns` applied, which copies if either is set."""
        if self.rows is not None and self.columns is not None:
            return self.values[np.ix_(self.rows, self.columns)]
        if self.rows is not None:
            return self.values[self.rows]
        return self.values if self.columns is None else self.values[:, self.columns]

    def dense(self) -> Floats:
        """A float64 copy. For a few columns only."""
        values: Array = self.values.toarray() if self.is_sparse else self.gathered()
        return np.array(values, dtype=np.float64, order="F")
