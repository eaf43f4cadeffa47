"""Columns of X or Y as float32 scores of length 1, whose products are correlations."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyscreen._kernels.correlations import SPARE_ROWS, packed, rounded, squared_products
from pyscreen._kernels.rank_sums import midranks
from pyscreen._types import Array, Bools
from pyscreen.data.block import Block
from pyscreen.measures.tie_blocks import BLOCKS, OBSERVED, Chunk
from pyscreen.measures.xi_products import dense_chunks
from pyscreen.stats.products import column_products
from pyscreen.stats.projection import Projection, unit_columns

MOST_MISSING = 0.1  # beyond this share, filling the gaps would misjudge a column
_LEAST_LEFT = 1e-4  # of a column's variance outside the covariates, for float32 to resolve it
_FILLING_ROUNDS = 3
_MOST_LIKELY_TERMS = 120
_PLAIN_CHI2 = 7


class Scores(NamedTuple):
    values: Array  # degrees by columns by rows; zeros for a score that a column lacks
    degrees: Array  # how many scores each column has
    gaps: Bools | None  # columns by rows
    left_out: Bools  # columns that these scores do not describe


class Packed:
    """The scores of a tile of X, ready to be multiplied."""

    def __init__(self, scores: Scores) -> None:
        self.shape = scores.values.shape[:2]
        self.vectors = packed(scores.values.reshape(-1, scores.values.shape[2]))


class Rounded:
    """The scores of a panel of responses, ready to be multiplied."""

    def __init__(self, scores: Scores) -> None:
        self.degree, _, n = scores.values.shape
        self.vectors = rounded(scores.values.transpose(1, 0, 2).reshape(-1, n))

    def squared_correlations(self, span: slice, tile: Packed) -> Array:
        """The responses in `span` by their scores, by the tile's scores by its columns."""
        left = self.vectors[self.degree * span.start : self.degree * span.stop + SPARE_ROWS]
        squares = squared_products(left, tile.vectors)[:, : tile.shape[0] * tile.shape[1]]
        return squares.reshape(-1, self.degree, *tile.shape)


def value_scores(tile: Block) -> Scores:
    n = tile.shape[0]
    moments = column_products(tile, np.empty((n, 0)))
    sd, observed = moments["spread"], moments["observed"]
    # The exact test copes with the extremes of a double, and refuses what is infinite.
    left_out = ~((sd == 0) | ((sd > 1e-150) & (sd < 1e150) & (np.abs(moments["mean"]) < 1e12 * sd)))
    varies = (sd > 0) & ~left_out
    with np.errstate(all="ignore"):
        units = np.where(varies, 1 / (sd * np.sqrt(observed - 1)), 0)
        centred = tile.gathered() - moments["mean"]
        values = np.multiply(centred, units, out=np.empty_like(centred, np.float32)).T
    values[~varies] = 0
    gaps = np.isnan(values) if (observed < n).any() else None
    if gaps is not None:
        values[gaps] = 0
    return Scores(values[None], varies * 1, gaps, left_out | _too_few(observed, n))


def rank_scores(
    tile: Block, degree: int, *, normal: bool = False, visit: Callable[[Chunk], None] | None = None
) -> Scores:
    """Orthonormal polynomials in the midranks; with `normal`, the first is the normal scores.

    `visit` sees each chunk, so that others may share the ordering.
    """
    n, count = tile.shape
    ranks, header = np.empty((count, n), np.float32), np.empty((count, BLOCKS + 1), np.int64)
    for chunk in dense_chunks(tile):
        midranks(chunk, ranks[chunk.columns])
        header[chunk.columns] = chunk.header[:, : BLOCKS + 1]
        if visit is not None:
            visit(chunk)
    observed, degrees = header[:, OBSERVED], np.clip(header[:, BLOCKS] - 1, 0, degree)
    gaps = np.isnan(ranks) if (observed < n).any() else None
    if gaps is not None:
        ranks[gaps] = 0
    values = np.empty((degrees.max(initial=1), count, n), np.float32)
    _scale(ranks, degrees > 0, values[0])
    for power in range(1, len(values)):  # Stieltjes's recurrence, which suits float32
        score = _centred(values[power - 1] * ranks, gaps, observed)
        for lower in values[max(power - 2, 0) : power]:
            score -= _dots(score, lower)[:, None] * lower
        _scale(score, degrees > power, values[power])
    if normal:
        from scipy.special import ndtri

        quantiles = ndtri(np.arange(1, 2 * n) / (2 * n)).astype(np.float32)
        score = quantiles.take((ranks * n + (n - 0.5)).astype(np.int32), mode="clip")
        _scale(_centred(score, gaps, observed), degrees > 0, values[0])
    return Scores(values, degrees, gaps, _too_few(observed, n))


def conditioned(scores: Scores, basis: Array | None) -> Scores:
    """Projected off the orthonormal float32 `basis`, and of length 1 again."""
    if basis is None:
        return scores
    left_out = scores.left_out.copy()
    columns, rows = np.nonzero(np.empty((0, 0)) if scores.gaps is None else scores.gaps)
    for degree, values in enumerate(scores.values):
        for _ in range(_FILLING_ROUNDS if len(rows) else 0):  # a gap takes its fitted value
            values[columns, rows] = _dots((values @ basis)[columns], basis[rows])
            values -= values.mean(axis=1, keepdims=True)
        is_turned = values.strides[0] < values.strides[1]
        values -= (basis @ (values @ basis).T).T if is_turned else (values @ basis) @ basis.T
        left = _scale(values, scores.degrees > degree, values)
        left_out |= (scores.degrees > degree) & (left < _LEAST_LEFT) & (degree == 0)
    return scores._replace(left_out=left_out)


def likely_terms(covariates: Array, projection: Projection) -> Array:
    """Products of two covariates, squares included, as orthonormal columns beyond the basis."""
    first, second = np.tril_indices(covariates.shape[1])
    count = min(projection.df // 4, _MOST_LIKELY_TERMS)
    inputs = unit_columns(covariates)
    terms = inputs[:, first[:count]] * inputs[:, second[:count]]
    extended = projection.extended(terms) if count else projection
    return extended.basis[:, projection.rank :].astype(np.float32)


def without_plain_terms(scores: Scores, terms: Array | None, df: int) -> Scores:
    """Responses, each less those of `terms` that it plainly has, as the exact test would find."""
    if terms is None:
        return scores
    for degree, values in enumerate(scores.values):
        loadings = values @ terms
        loadings[loadings**2 * df < _PLAIN_CHI2] = 0
        values -= loadings @ terms.T
        _scale(values, scores.degrees > degree, values)
    return scores


def _too_few(observed: Array, n: int) -> Bools:
    return (observed < (1 - MOST_MISSING) * n) & (observed > 0)


def _dots(first: Array, second: Array) -> Array:
    return np.einsum("ij,ij->i", first, second)


def _centred(values: Array, gaps: Bools | None, observed: Array) -> Array:
    """`values` is 0 in the gaps, and is overwritten."""
    values -= (values.sum(axis=1) / np.maximum(observed, 1)).astype(np.float32)[:, None]
    if gaps is not None:
        values[gaps] = 0
    return values


def _scale(values: Array, wanted: Bools, out: Array) -> Array:
    """The `wanted` rows at length 1, and the others as 0. Returns their sums of squares."""
    squares = _dots(values, values)
    units = np.where(wanted & (squares > 1e-12), 1 / np.sqrt(np.maximum(squares, 1e-12)), 0)
    np.multiply(values, units.astype(np.float32)[:, None], out=out)
    return squares
