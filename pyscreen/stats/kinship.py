"""Relatedness estimated from X: the mean product of the rows' standardised features."""

import numpy as np

from pyscreen._types import Array, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.features import Features
from pyscreen.stats.products import column_products

_PANEL_CELLS = 1 << 22


def summed_products(features: Features, columns: Positions, execution: Execution) -> Array:
    """ZZ' in float32, for Z the standardised columns with 0 in their missing cells."""
    n = features.n_rows
    width = max(min(_PANEL_CELLS, execution.memory // 16) // n, 64)
    panels = np.array_split(columns, -(-len(columns) // width)) if len(columns) else []

    def product(panel: Positions) -> Array:
        block = features.read(panel)
        moments = column_products(block, np.empty((n, 0)))
        usable = moments["spread"] > 0
        values = block.values.toarray() if block.is_sparse else block.gathered()
        # Whole numbers of a byte or two lose nothing in float32.
        exact = np.float32 if values.dtype.itemsize <= 4 else np.float64
        scores = values - np.where(usable, moments["mean"], 0).astype(exact)
        scores /= np.where(usable, moments["spread"], 1).astype(exact)
        scores = scores.astype(np.float32, copy=False)
        scores[:, ~usable] = 0
        if (moments["observed"] < n).any():
            np.copyto(scores, 0, where=np.isnan(scores))
        return scores @ scores.T

    total = np.zeros((n, n), np.float32)
    for first in range(0, len(panels), execution.threads):
        for part in execution.run(product, panels[first : first + execution.threads]):
            total += part
    return total
