"""Keeps only the best of each clump of correlated features."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pyscreen._types import Bools, Floats, Positions
from pyscreen.data.features import Features

_BATCH = 256  # features
_BATCH_COLUMNS = 2048  # with one for each level of a factor


class _Spans(NamedTuple):
    """Some features as columns whose centred products are correlations.

    A number has one column, of unit length once centred. A factor has each level's indicator over
    the root of its count, whatever its codes.
    """

    numbers: Any  # a dense or sparse matrix
    indicators: Any  # a sparse matrix, or None
    means: Floats  # of all those columns, times √n
    owners: Positions  # each column's feature, counted among these
    df: Floats  # of each feature

    @property
    def nbytes(self) -> int:
        return 12 * sum(part.size for part in self.parts)

    @property
    def parts(self) -> list[Any]:
        return [self.numbers] if self.indicators is None else [self.numbers, self.indicators]

    def only(self, kept: Any) -> _Spans:
        columns, split = kept[self.owners], self.numbers.shape[1]
        return _Spans(
            self.numbers[:, columns[:split]],
            None if self.indicators is None else self.indicators[:, columns[split:]],
            self.means[columns],
            (np.cumsum(kept) - 1)[self.owners[columns]],
            self.df[kept],
        )


def clump_leaders(
    features: Features,
    ranked: Positions,
    limit: float,
    count: int,
    memory: int,
    window: float | None = None,
) -> Positions:
    """The first `count` of `ranked` that correlate with no earlier leader beyond ±`limit`.

    With a `window`, only the leaders that near count.
    """
    near = _nearness(features, window)
    groups: list[tuple[Positions, _Spans | None]] = []  # leaders, with their values while these fit
    found = held_bytes = 0
    for batch in _batches(features, ranked, memory):
        columns, spans = batch, _read(features, batch)
        for leaders, held in groups:
            if not (is_near := near(leaders, columns)).any():
                continue
            rivals = is_near.any(axis=1)
            if held is None or not rivals.all():
                held = _read(features, leaders[rivals]) if held is None else held.only(rivals)
            free = ~((_correlations(held, spans) > limit) & is_near[rivals]).any(axis=0)
            columns, spans = columns[free], spans.only(free)
        clashes = np.triu((_correlations(spans, spans) > limit) & near(columns, columns), 1)
        free = np.ones(len(columns), dtype=bool)
        for candidate in np.flatnonzero(clashes.any(axis=1)):
            if free[candidate]:
                free &= ~clashes[candidate]
        if free.any():
            spans = spans.only(free)
            found, held_bytes = found + int(free.sum()), held_bytes + spans.nbytes
            groups.append((columns[free], spans if held_bytes <= memory else None))
        if found >= count:
            break
    return np.concatenate([ranked[:0], *(leaders for leaders, _ in groups)])[:count]


def _nearness(features: Features, window: float | None) -> Callable[[Positions, Positions], Bools]:
    """Which pairs of columns lie within the window: on the map if X has one, or else in X."""
    if window is None:
        return lambda first, second: np.ones((len(first), len(second)), bool)
    places = np.arange(features.n_columns, dtype=np.float64)
    if {"chromosome", "base_pair"} <= features.descriptions.keys():
        places = np.asarray(features.descriptions["base_pair"], np.float64)
    chromosomes = features.descriptions.get("chromosome", np.zeros(len(places)))
    codes = np.unique(np.asarray(chromosomes, str), return_inverse=True)[1]
    return lambda first, second: (
        (codes[first, None] == codes[second])
        & (np.abs(places[first, None] - places[second]) <= window)
    )


def _batches(features: Features, ranked: Positions, memory: int) -> Iterator[Positions]:
    size = _BATCH
    if len(ranked) and not features.read(ranked[:1]).is_sparse:
        size = min(size, max(4, memory // (32 * features.n_rows)))
    for first in range(0, len(ranked), size):
        batch = ranked[first : first + size]
        widths = np.cumsum([len(features.classes.get(j, ())) for j in batch.tolist()])
        yield from np.split(batch, np.flatnonzero(np.diff(widths // _BATCH_COLUMNS)) + 1)


def _correlations(first: _Spans, second: _Spans) -> Floats:
    """|r| of two numbers, the correlation ratio of a number and a factor, and Cramér's V of two."""
    products = [[a.T @ b for b in second.parts] for a in first.parts]
    dense = [[p if isinstance(p, np.ndarray) else p.toarray() for p in row] for row in products]
    squares = (np.block(dense) - np.outer(first.means, second.means)) ** 2
    if first.indicators is None and second.indicators is None:
        return np.sqrt(squares)
    totals = np.zeros((len(first.df), len(second.df)))
    np.add.at(totals, np.ix_(first.owners, second.owners), squares)
    return np.sqrt(totals / np.minimum.outer(first.df, second.df))


def _read(features: Features, columns: Positions) -> _Spans:
    """`columns` may come in any order."""
    ascending, order = np.unique(columns, return_inverse=True)
    block = features.read(ascending)
    values: Any = (block.values.astype(np.float64) if block.is_sparse else block.dense())[:, order]
    nominal = np.array([j in features.classes for j in columns.tolist()])
    numbers, means = (_unit_sparse if block.is_sparse else _unit_dense)(values[:, ~nominal])
    owners, df = np.flatnonzero(~nominal), np.ones(len(columns))
    if not nominal.any():
        return _Spans(numbers, None, means, owners, df)
    from scipy import sparse

    n, indicators = features.n_rows, []
    for owner in np.flatnonzero(nominal):
        codes = (values[:, [owner]].toarray() if block.is_sparse else values[:, owner]).ravel()
        _, levels, counts = np.unique(codes, return_inverse=True, return_counts=True)  # NaN is one
        indicators.append(sparse.csc_array((counts[levels] ** -0.5, (np.arange(n), levels))))
        means, owners = np.r_[means, np.sqrt(counts / n)], np.r_[owners, [owner] * len(counts)]
        df[owner] = max(len(counts) - 1, 1)
    return _Spans(numbers, sparse.hstack(indicators, format="csc"), means, owners, df)


def _near_one(values: Floats, largest: Floats) -> Floats:
    """Scaled by the largest finite size, with ±inf as twice that."""
    return np.clip(values / np.where(largest > 0, largest, 1), -2, 2)


def _unit_dense(values: Floats) -> tuple[Floats, Floats]:
    """Centred and of unit length. NaN counts as the mean."""
    values = _near_one(values, np.abs(values).max(axis=0, where=np.isfinite(values), initial=0))
    seen = ~np.isnan(values)
    values -= values.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
    values[~seen] = 0
    lengths = np.linalg.norm(values, axis=0)
    return values / np.where(lengths > 0, lengths, 1), np.zeros(len(lengths))


def _unit_sparse(matrix: Any) -> tuple[Any, Floats]:
    """The same, but with the means left in, so that zeros stay zeros."""
    n, p = matrix.shape
    stored = np.diff(matrix.indptr)
    owners, largest = np.repeat(np.arange(p), stored), np.zeros(p)
    np.maximum.at(largest, owners, np.where(np.isfinite(matrix.data), np.abs(matrix.data), 0))
    data = _near_one(matrix.data, largest[owners])
    gaps = np.isnan(data)
    observed = n - np.bincount(owners, gaps, p)
    means = np.bincount(owners, np.where(gaps, 0, data), p) / np.maximum(observed, 1)
    data[gaps] = means[owners[gaps]]
    # A column without zeros can be centred at no cost, which keeps its digits.
    shifts = np.where(stored == n, means, 0)
    data, means = data - shifts[owners], means - shifts
    lengths = np.sqrt(np.bincount(owners, (data - means[owners]) ** 2, p) + (n - stored) * means**2)
    lengths[lengths == 0] = 1
    matrix.data = data / lengths[owners]
    return matrix, np.sqrt(n) * means / lengths
