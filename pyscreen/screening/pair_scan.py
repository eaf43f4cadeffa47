"""The scan of all pairs of columns for products that go with a vector of weights."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pyscreen._kernels.codes import LARGEST_CODE
from pyscreen._kernels.pair_sums import (
    GRADE_UNIT,
    LARGEST_WEIGHT,
    WEIGHT_UNIT,
    large_sums,
    weighted_moments,
)
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.features import Features
from pyscreen.screening.sides import Sides

_TILE = 1025, 384  # sides on the left and the right; the right's packed rows stay in the cache
_TILE_WORK = 6e9  # rows times pairs, some 50 ms
_WORTH_THREADS = 3e8


class Found(NamedTuple):
    sides: Positions  # a row for each pair, with the lower side first
    z: Floats

    def best(self, count: int) -> Found:
        """The `count` largest in size, best first."""
        sides, z = self
        if len(z) > count:
            near = np.abs(z) >= np.partition(np.abs(z), -count)[-count]
            sides, z = sides[near], z[near]
        order = np.lexsort((sides[:, 1], sides[:, 0], -np.abs(z)))[:count]
        return Found(sides[order], z[order])


class PairScan:
    """z = Σ w a b / √(Σ w²) for the standardised scores a and b of each two of the `columns`.

    It is about N(0, 1) if a, b and w are independent, and serves to pick pairs for an exact test.
    """

    def __init__(self, features: Features, columns: Positions, execution: Execution) -> None:
        self.sides, self.execution = Sides(features, columns, execution), execution
        self.count = len(self.sides) * (len(self.sides) - 1) // 2

    def cutoff(self, count: float) -> float:
        """The size of z that so many pairs reach by chance."""
        return -NormalDist().inv_cdf(count / self.count / 2) if count < self.count else -1

    def chance(self, cutoff: float) -> float:
        """The inverse of `cutoff`."""
        return self.count * min(math.erfc(cutoff / math.sqrt(2)), 1)

    def above(
        self, weights: Floats, least: float, most: int, variances: Floats | None = None
    ) -> Found:
        """The pairs of sides of two columns with |z| above `least`, or the `most` best of them.

        If the weights' `variances` differ, each side is standardised where they are large.
        """
        sides, pending = self.sides, [Found(np.empty((0, 2), np.intp), np.empty(0))]
        if not weights.any() or not self.count:
            return pending[0]
        rounded = self._rounded(weights)
        emphasis = self._rounded(np.ones(sides.n) if variances is None else variances)
        length = math.sqrt(np.square(rounded, dtype=np.int64).sum())
        firsts = sides.columns.searchsorted(sides.columns, side="right")
        execution = self.execution
        if self.count * sides.n < _WORTH_THREADS:
            execution = replace(execution, threads=1)
        bar, held = least, 0

        def work(tile: tuple[_Run, _Run]) -> Found:
            left, right = tile
            own = np.maximum(firsts[left.start :][: len(left.codes)] - right.start, 0)
            scales = left.scales / np.float32(length / WEIGHT_UNIT)
            at, z = large_sums(
                left.codes, scales, right.codes, right.means, right.grade_scales, rounded, own, bar
            )
            return Found(at + np.array([left.start, right.start]), z.astype(np.float64))

        def merge(earlier: Found, later: Found) -> Found:
            nonlocal bar, held
            pending.append(later)
            held += len(later.z)
            if held > 2 * most:
                pending[:], held = [_joined(pending).best(most)], most
                bar = max(bar, 0.999 * abs(pending[0].z[-1]))  # this only saves time
            return earlier

        parts = -(-len(sides) // sides.width)
        quiet = execution if sides.kept is not None else replace(execution, progress=False)
        for tiles in execution.tracked(self._tiles(emphasis), parts * (parts + 1) // 2):
            first = quiet.fold(work, tiles, merge)
            merge(first, first)
            tiles.clear()  # so that the next part takes this one's memory
        return _joined(pending).best(most)

    def _rounded(self, values: Floats) -> Array:
        rounded = np.zeros(self.sides.stride, np.int16)
        rounded[: len(values)] = np.rint(values * (LARGEST_WEIGHT / np.abs(values).max()))
        return rounded

    def _tiles(self, emphasis: Array) -> Iterator[list[tuple[_Run, _Run]]]:
        """For each two parts of the sides, the tiles that reach above the diagonal."""
        shrink = min(math.sqrt(_TILE_WORK / (self.sides.n * _TILE[0] * _TILE[1])), 1)
        height, width = max(int(_TILE[0] * shrink), 96), max(int(_TILE[1] * shrink) & -32, 32)

        def tiles(left: _Run, right: _Run) -> list[tuple[_Run, _Run]]:
            runs = right.cut(width)
            return [(a, b) for a in left.cut(height) for b in runs if a.start < b.start + width]

        for part, codes in self.sides.parts():
            left = self._run(part, codes, emphasis)
            yield tiles(left, left)
            for later in self.sides.parts(part.stop):
                yield tiles(left, self._run(*later, emphasis))

    def _run(self, part: slice, codes: Array, emphasis: Array) -> _Run:
        # A rare value is held to a score of n^¼, or one row that had two would make a large z.
        largest = self.sides.n**0.25 / LARGEST_CODE
        squares, means, grades = weighted_moments(codes, emphasis) / emphasis.sum(dtype=np.int64)
        variances = np.array([squares, grades - means * means])
        scales = np.maximum(variances, [[largest**-2], [(largest * GRADE_UNIT) ** -2]]) ** -0.5
        scales *= variances > 1e-12
        return _Run(part.start, codes, *np.array([*scales, means], np.float32))


class _Run(NamedTuple):
    start: int  # the first of some consecutive sides
    codes: Array
    scales: Array
    grade_scales: Array  # for their coarser grades, which the right side of a product has
    means: Array  # of those grades

    def cut(self, size: int) -> list[_Run]:
        return [
            _Run(self.start + k, *(each[k : k + size] for each in self[1:]))
            for k in range(0, len(self.codes), size)
        ]


def _joined(parts: list[Found]) -> Found:
    return Found(*map(np.concatenate, zip(*parts, strict=True)))
