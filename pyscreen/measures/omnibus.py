"""The omnibus screen, and its first term alone, Spearman's correlation."""

import math
from functools import cached_property
from typing import ClassVar

import numpy as np

from pyscreen._kernels.neighbours import Neighbours
from pyscreen._kernels.omnibus import Scanner, order_rows
from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.measures.chatterjee import permuted_xi
from pyscreen.measures.measure import SCORES
from pyscreen.measures.ranked import RankMeasure, nominal_flags
from pyscreen.measures.tie_blocks import BLOCKS, START, ZERO_BLOCK, Chunk

# `terms` has the log p-values of the three tiers of scores and of ξ: NaN where one does not apply,
# and 0 where it is too ordinary to matter. `further` is for those that measures/terms.py adds.
RANK_SCORES = np.dtype(
    [
        *((name, SCORES[name]) for name in SCORES.names or ()),
        ("terms", np.float32, 4),
        ("further", np.float32, 3),
        ("auc", np.float64),  # where y has two values
    ],
    align=True,
)
SPANNED_BLOCKS = 5  # the polynomials see any dependence on so few values, which leaves ξ no job
# The terms' weights for each kind of y. Censored data seldom show more than a trend, and classes
# have the test of one against the rest in place of ξ. Set by benchmarks/study_screening.py and the
# "power" part of study_nulls.py.
TERM_WEIGHTS = {"ordered": (7, 1, 1, 1), "censored": (24, 1, 1, 1), "classes": (7, 1, 1, 7)}
# Within these a column is too ordinary to be worth an exact tail: see `Gates` in omnibus.pyx.
_GATES = {
    "far_tail": -4,
    "xi_z": 1,
    "ordinary_chi2": 2.6,
    "ordinary_excess": 10,
    "ordinary_xi_z": 2.2,
    "ordinary_xi_skewness": 2,
}

Kernels = tuple[Scanner, Neighbours | None]


class Spearman(RankMeasure):
    """|ρ|, the correlation of midranks. A censored y is ranked as by Peto and Prentice."""

    name = "spearman"
    takes_censored = True
    takes_given = True
    tiers: ClassVar[int] = 1

    record = RANK_SCORES

    @cached_property
    def _groups(self) -> tuple[Array, Array | None]:
        """By position, a number for each distinct response; and which of these are events."""
        ranking = self.response.ranking
        starts = np.ones(len(ranking.ranks), dtype=bool)
        np.not_equal(ranking.ranks[1:], ranking.ranks[:-1], out=starts[1:])
        events = None
        if self.response.event is not None:
            event = self.response.event[ranking.rows]
            starts[1:] |= event[1:] != event[:-1]
            events = event[starts].view(np.uint8)
        return starts.cumsum(dtype=np.int32) - 1, events

    @cached_property
    def trend(self) -> Floats:
        """y's first score, by position."""
        with self.kernels() as (scanner, _):
            return scanner.levels()

    def new_kernels(self) -> Kernels:
        kind = self.response.kind
        scanner = Scanner(*self._groups, kind == "classes", self.tiers, TERM_WEIGHTS[kind], _GATES)
        uses_xi = self.tiers > 1 and kind == "ordered"
        return scanner, Neighbours(self.response.ranking) if uses_xi else None

    def score_chunk(self, kernels: Kernels, chunk: Chunk, nominal: Bools, out: Array) -> None:
        scanner, neighbours = kernels
        r, log_p, xi = out["effect"], out["log_p"], _xi_term(neighbours, chunk, nominal)
        outputs = r, log_p, out["terms"], out["pattern"], out["auc"]
        scanner.score(chunk, nominal.view(np.uint8), xi, *outputs)
        out["strength"] = -log_p
        np.minimum(log_p, 0, out=log_p)
        np.abs(r if self.tiers == 1 else log_p / math.log(10), out=out["score"])

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        ranks = np.ascontiguousarray(self.response.ranking.ranks[permutations].T)
        log_p = np.empty((block.shape[1], len(permutations)))
        with self.kernels() as (scanner, neighbours):
            lacking = np.full(len(permutations), min(best, block.shape[1]), dtype=np.intp)
            shuffles = permutations, scanner.shuffled(permutations), lacking
            for chunk in self.prepare(block):
                nominal = nominal_flags(block)[chunk.columns]
                xi = _permuted_xi_term(neighbours, chunk, nominal, permutations, ranks)
                scanner.permuted(
                    chunk, nominal.view(np.uint8), *xi, *shuffles, log_p[chunk.columns]
                )
        return np.negative(log_p, out=log_p)


class Omnibus(Spearman):
    """−log10 of the combined p-value of monotone, curved, spread and irregular dependence."""

    name = "omnibus"
    cost = 1.5
    takes_classes = True
    takes_nominal = True
    tiers = 3


def _xi_term(neighbours: Neighbours | None, chunk: Chunk, nominal: Bools) -> Floats:
    """ξ, its standard score and its null skewness, in rows. A NaN skewness means no term."""
    xi = np.full((3, len(nominal)), np.nan)
    if neighbours is not None:
        spanned = (chunk.header[:, BLOCKS] <= SPANNED_BLOCKS) | nominal
        if spanned.any():
            chunk = chunk._replace(header=chunk.header.copy())
            chunk.header[spanned, BLOCKS] = 0  # as if empty
        neighbours.score(chunk, xi[0], xi[1], skew=xi[2])
    return xi


def _permuted_xi_term(
    neighbours: Neighbours | None,
    chunk: Chunk,
    nominal: Bools,
    permutations: Positions,
    ranks: Array,
) -> tuple[Floats, Floats]:
    """ξ's standard score under each permutation, and its null skewness.

    A dense column's ties and gaps are given one fixed order. That is many times quicker than
    averaging over them, and leaves the term's p-value just as uniform.
    """
    z = np.zeros((len(nominal), len(permutations)))
    skewness = _xi_term(neighbours, chunk, nominal)[2]
    if neighbours is None:
        return z, skewness
    wanted, sparse = ~np.isnan(skewness), chunk.header[:, ZERO_BLOCK] >= 0
    permuted_xi(neighbours, chunk, wanted & sparse, permutations, ranks, z)
    dense, n = np.flatnonzero(wanted & ~sparse), len(ranks)
    orders = np.empty((len(dense), n), dtype=np.int32)
    order_rows(chunk, dense, orders)
    header = chunk.header.copy()
    header[dense, START] = np.arange(len(dense)) * n
    neighbours.permuted_z(chunk._replace(header=header, index=orders.ravel()), dense, ranks, z)
    skewness[dense] = neighbours.tie_free_skewness()
    return z, skewness
