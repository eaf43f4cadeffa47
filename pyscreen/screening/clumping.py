"""Keeps only the best of each clump of correlated features."""

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.features import Features

_BATCH = 256


def clump_leaders(
    features: Features, ranked: Positions, limit: float, count: int, memory: int
) -> Positions:
    """The first `count` of `ranked` that correlate with no earlier leader beyond ±`limit`."""
    held_columns = max(2, memory // (8 * features.n_rows))
    batch = min(_BATCH, held_columns // 2)
    groups: list[tuple[Positions, Floats | None]] = []  # leaders, with their values while these fit
    found = 0
    for first in range(0, len(ranked), batch):
        if found >= count:
            break
        columns = ranked[first : first + batch]
        values = _unit_columns(features, columns)
        for leaders, held in groups:
            known = _unit_columns(features, leaders) if held is None else held
            free = np.abs(known.T @ values).max(axis=0, initial=0) <= limit
            columns, values = columns[free], values[:, free]
        clashes = np.triu(np.abs(values.T @ values) > limit, 1)
        free = np.ones(len(columns), dtype=bool)
        for candidate in np.flatnonzero(clashes.any(axis=1)):
            if free[candidate]:
                free &= ~clashes[candidate]
        found += int(free.sum())
        groups.append((columns[free], values[:, free] if found <= held_columns else None))
    return np.concatenate([ranked[:0], *(leaders for leaders, _ in groups)])[:count]


def _unit_columns(features: Features, columns: Positions) -> Floats:
    """Centred and of unit length. NaN counts as the mean, and ±inf as twice the largest size."""
    values = features.take(columns)
    finite = np.isfinite(values)
    largest = np.abs(values).max(axis=0, where=finite, initial=np.finfo(float).tiny)
    values = np.clip(values / largest, -2, 2)
    values = np.nan_to_num(values - np.nanmean(values, axis=0), copy=False)
    return values / np.maximum(np.linalg.norm(values, axis=0), np.finfo(float).tiny)
