"""The sieves for ξ and for the omnibus, whose terms are each brought to the scale of z."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyscreen._kernels.neighbours import Neighbours
from pyscreen._types import Array, Floats
from pyscreen.data.block import Block
from pyscreen.data.problem import Problem
from pyscreen.data.response import Response
from pyscreen.measures.omnibus import SPANNED_BLOCKS, TERM_WEIGHTS
from pyscreen.measures.ranked import nominal_flags
from pyscreen.measures.tie_blocks import BLOCKS, Chunk
from pyscreen.measures.xi_products import XiColumns, XiResponses, dense_chunks, row_order
from pyscreen.screening.associations.scores import (
    Packed,
    Rounded,
    conditioned,
    rank_scores,
    without_plain_terms,
)
from pyscreen.screening.associations.sieves import Prepared, Sieve, as_block

_ANCHORS = np.array([3.3, 5.7])  # the z at which a term's evidence is calibrated
_X_DEGREE, _Y_DEGREE = 4, 3
_TIERS = (1, 1), (2, 2), (_X_DEGREE, _Y_DEGREE)
_LATER_TERM_FACTOR = sum(TERM_WEIGHTS["ordered"][:2])  # the least by which Šidák's rule raises p


class _XiTile:
    """Columns for ξ, each with the curve from its standardised ξ to z."""

    def __init__(self, shape: tuple[int, int], *, fewest_blocks: int, factor: float) -> None:
        self.columns = XiColumns(shape, np.float32)
        self.fewest_blocks, self.factor = fewest_blocks, factor
        self.neighbours = Neighbours(row_order(shape[0]))
        self.sd, self.skewness = np.zeros((2, shape[1]))
        self.curve: tuple[Array, ...] = ()

    def add(self, chunk: Chunk) -> None:
        wanted = chunk.header[:, BLOCKS] >= self.fewest_blocks
        if wanted.any():
            self.columns.add(chunk, wanted)
            xi, z = np.empty((2, len(wanted)))
            sd, skewness = self.sd[chunk.columns], self.skewness[chunk.columns]
            self.neighbours.score(chunk, xi, z, skew=skewness, sd=sd)

    def finish(self) -> None:
        """The null is a gamma law, whose root is nearly normal. A tied y only adds skewness."""
        from scipy.special import ndtr, ndtri

        used = (self.columns.walked | self.columns.summed) & (self.sd > 0)
        skewness = np.clip(np.nan_to_num(self.skewness), 0.05, 3)
        z = -ndtri(2 * ndtr(-_ANCHORS) / self.factor)[:, None]
        # Wilson and Hilferty's quantiles, from the law's lower end.
        quantiles = 2 / skewness * (1 + skewness * z / 6 - skewness**2 / 36) ** 3
        slope, offset = _through_anchors(quantiles)
        sd = np.where(used, self.sd * self.neighbours.tie_free_null()[0], np.inf)
        self.curve = tuple(
            each.astype(np.float32) for each in (1 / sd, 2 / skewness, slope * used, offset * used)
        )

    def evidence(self, responses: XiResponses, span: slice) -> Array:
        unit, shift, slope, offset = self.curve
        z = self.columns.deficits(responses, span)
        z *= (responses.tie_free_sd / np.maximum(responses.sds[span, None], 1e-9)).astype(
            np.float32
        )
        z *= unit
        z += shift
        return _on_line(np.maximum(z, 0, out=z), slope, offset)


class XiSieve(Sieve):
    bytes_per_cell = 16

    def kinds(self, values: Array) -> Array:
        return np.where(np.isnan(values).any(axis=0), -1, 0)

    def panel(self, values: Array) -> Prepared:
        return Prepared(XiResponses(values, np.float32), np.zeros(values.shape[1], bool))

    def tile(self, block: Block) -> Prepared:
        tile = _XiTile(block.shape, fewest_blocks=2, factor=1)
        for chunk in dense_chunks(block):
            tile.add(chunk)
        tile.finish()
        return Prepared(tile, tile.columns.left_out)

    def evidence(self, tile: _XiTile, panel: XiResponses, span: slice) -> Array:
        return tile.evidence(panel, span)


class _OmnibusTile(NamedTuple):
    scores: Packed
    degrees: Array
    xi: _XiTile | None
    gaps: _OmnibusTile | None  # the indicators of missing cells
    incomplete: Array  # the columns that those belong to


class OmnibusSieve(Sieve):
    rows_per_column = _X_DEGREE
    bytes_per_cell = 32

    def __init__(self, problem: Problem, tests_gaps: bool) -> None:
        super().__init__(problem)
        self.tests_gaps, self.is_plain = tests_gaps, self.basis is None

    def kinds(self, values: Array) -> Array:
        """The number of scores. Whole numbers that may be classes need their own term."""
        kinds, ascending = super().kinds(values), np.sort(values, axis=0)
        counts = 1 + np.count_nonzero(ascending[1:] > ascending[:-1], axis=0)
        for k in np.flatnonzero((counts > _Y_DEGREE) & (2 * counts < self.n) & (kinds >= 0)):
            observed = values[~np.isnan(values[:, k]), k]
            kinds[k] = (
                0 if Response("ordered", observed, is_guessed=True).as_classes() is None else -1
            )
        return np.where(kinds < 0, -1, np.minimum(counts - 1, _Y_DEGREE))

    def panel(self, values: Array) -> Prepared:
        scores = rank_scores(as_block(values), _Y_DEGREE, normal=not self.is_plain)
        xi = None
        if self.is_plain:  # a gap stands mid-column
            xi = XiResponses(values if scores.gaps is None else scores.values[0].T, np.float32)
        scores = without_plain_terms(conditioned(scores, self.basis), self.terms, self.df)
        return Prepared((Rounded(scores), xi), scores.left_out, scores.gaps is not None)

    def tile(self, block: Block) -> Prepared:
        xi = None
        if self.is_plain:
            xi = _XiTile(block.shape, fewest_blocks=SPANNED_BLOCKS + 1, factor=_LATER_TERM_FACTOR)
        visit = None if xi is None else xi.add
        scores = rank_scores(block, _X_DEGREE, normal=not self.is_plain, visit=visit)
        scores = conditioned(scores, self.basis)
        left_out = scores.left_out | nominal_flags(block)
        if xi is not None:
            xi.finish()
            left_out |= xi.columns.left_out
            xi = xi if xi.curve[0].any() else None
        gaps, incomplete = None, np.empty(0, np.intp)
        if self.tests_gaps and scores.gaps is not None:
            incomplete = np.flatnonzero(scores.gaps.any(axis=1))
            gaps = self.tile(as_block(scores.gaps[incomplete].view(np.uint8).T)).parts
        tile = _OmnibusTile(Packed(scores), scores.degrees, xi, gaps, incomplete)
        return Prepared(tile, left_out, scores.gaps is not None)

    def evidence(self, tile: _OmnibusTile, panel: Any, span: slice) -> Array:
        squares = panel[0].squared_correlations(span, tile.scores)
        z = np.sqrt(self._chi_square(squares[:, 0, 0]))
        gather: Callable[..., Array] = np.add if self.is_plain else np.maximum
        total, done = squares[:, 0, 0].copy(), (1, 1)
        for most in _TIERS[1:]:
            shape = min(most[0], squares.shape[2]), min(most[1], squares.shape[1])
            if shape == done:
                continue
            for a, b in np.ndindex(shape):
                if a >= done[0] or b >= done[1]:
                    gather(total, squares[:, b, a], out=total)
            slope, offset = self._tier_lines[:, np.minimum(tile.degrees, shape[0]) * shape[1]]
            chi2 = total * np.float32(self.df) if self.is_plain else self._chi_square(total)
            np.maximum(z, _on_line(chi2, slope, offset), out=z)
            done = shape
        if tile.xi is not None:
            np.maximum(z, tile.xi.evidence(panel[1], span), out=z)
        if tile.gaps is not None:
            own = z[:, tile.incomplete]
            z[:, tile.incomplete] = np.maximum(own, self.evidence(tile.gaps, panel, span))
        return z

    def _chi_square(self, squares: Array) -> Array:
        """−(df − 1.5) log(1 − r²), by Padé's approximant 3s(2 − s) / (6 − 6s + s²)."""
        hump = squares * (2 - squares)
        return np.float32(3 * (self.df - 1.5)) * hump / (6 - 4 * squares - hump)

    @cached_property
    def _tier_lines(self) -> Array:
        """From the root of a tier's statistic to z, for each number of pairs of scores."""
        from scipy.special import chdtri, ndtr

        pairs = np.maximum(np.arange(_X_DEGREE * _Y_DEGREE + 1), 1)
        p = 2 * ndtr(-_ANCHORS[:, None]) / _LATER_TERM_FACTOR
        # Given covariates a tier is its best pair of those, about half, that are new in it.
        quantiles = chdtri(pairs, p) if self.is_plain else chdtri(1, p / np.ceil(pairs / 2))
        return np.array(_through_anchors(quantiles), np.float32)


def _through_anchors(quantiles: Floats) -> tuple[Floats, Floats]:
    """The slope and offset of z in the root of a statistic that has these values at the anchors."""
    low, high = np.sqrt(quantiles)
    slope = (_ANCHORS[1] - _ANCHORS[0]) / (high - low)
    return slope, _ANCHORS[0] - slope * low


def _on_line(statistics: Array, slope: Array, offset: Array) -> Array:
    """`statistics` is overwritten."""
    z = np.sqrt(statistics, out=statistics)
    z *= slope
    z += offset
    return z
