"""The omnibus screen, and its first term alone, Spearman's correlation."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np

from pyscreen._caching import cached_property
from pyscreen._kernels.neighbours import Neighbours
from pyscreen._kernels.omnibus import Scanner, combine, order_rows
from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.problem import Given
from pyscreen.data.response import Response
from pyscreen.measures.chatterjee import permuted_xi
from pyscreen.measures.measure import SCORES, Measure
from pyscreen.measures.tie_blocks import BLOCKS, OBSERVED, START, ZERO_BLOCK, Chunk, tie_blocks

# `terms` has the log p-values of the three tiers of scores and of ξ: NaN where one does not apply,
# and 0 where it is too ordinary to matter.
RANK_SCORES = np.dtype(
    [*((name, SCORES[name]) for name in SCORES.names or ()), ("terms", np.float32, 4)], align=True
)
_SPANNED_BLOCKS = 5  # the polynomials see any dependence on so few values, which leaves ξ no job
_FEWEST_TO_SHARE = 100  # columns, for their median to speak of the bulk


class Spearman(Measure):
    """|ρ|, the correlation of midranks. A censored y is ranked as by Peto and Prentice."""

    name = "spearman"
    takes_censored = True
    takes_given = True
    tiers: ClassVar[int] = 1

    def __init__(self, response: Response, given: Given | None, seed: int) -> None:
        super().__init__(response, given, seed)
        self._idle: list[tuple[Scanner, Neighbours | None]] = []

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_idle": []}

    @cached_property
    def _groups(self) -> tuple[Array, Array | None]:
        """By place, a number for each distinct response; and which of these are events."""
        ranking = self.response.ranking
        starts = np.ones(len(ranking.ranks), dtype=bool)
        np.not_equal(ranking.ranks[1:], ranking.ranks[:-1], out=starts[1:])
        events = None
        if self.response.event is not None:
            event = self.response.event[ranking.rows]
            starts[1:] |= event[1:] != event[:-1]
            events = event[starts].view(np.uint8)
        return starts.cumsum(dtype=np.int32) - 1, events

    @contextmanager
    def _kernels(self) -> Iterator[tuple[Scanner, Neighbours | None]]:
        """Lent to one thread at a time, and kept: a sparse block costs less than their set-up."""
        try:
            kernels = self._idle.pop()
        except IndexError:
            kind = self.response.kind
            uses_xi = self.tiers > 1 and kind == "ordered"
            scanner = Scanner(*self._groups, kind == "classes", self.tiers)
            kernels = scanner, Neighbours(self.response.ranking) if uses_xi else None
        yield kernels
        self._idle.append(kernels)

    def _chunks(self, block: Block) -> Iterator[tuple[Chunk, Bools]]:
        nominal = np.zeros(block.shape[1], dtype=bool) if block.nominal is None else block.nominal
        for chunk in tie_blocks(block, self.response.ranking, runs=True):
            yield chunk, nominal[chunk.columns]

    def score(self, block: Block) -> Array:
        scores = np.zeros(block.shape[1], RANK_SCORES)
        with self._kernels() as (scanner, neighbours):
            for chunk, nominal in self._chunks(block):
                part = scores[chunk.columns]
                outputs = part["score"], part["log_p"], part["terms"], part["pattern"]
                xi = _xi_term(neighbours, chunk, nominal)
                scanner.score(chunk, nominal.view(np.uint8), xi, *outputs)
                part["observed"] = chunk.header[:, OBSERVED]
        scores["strength"] = -scores["log_p"]
        log_p = np.minimum(scores["log_p"], 0, out=scores["log_p"])
        scores["score"] = np.abs(scores["score"] if self.tiers == 1 else log_p / math.log(10))
        return scores

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        ranks = np.ascontiguousarray(self.response.ranking.ranks[permutations].T)
        log_p = np.empty((block.shape[1], len(permutations)))
        with self._kernels() as (scanner, neighbours):
            lacking = np.full(len(permutations), min(best, block.shape[1]), dtype=np.intp)
            shuffles = permutations, scanner.shuffled(permutations), lacking
            for chunk, nominal in self._chunks(block):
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

    def conclude(self, scores: Array) -> Array:
        """Where most columns share a dependence that is not monotone, rank by what exceeds it."""
        shared = _shared_terms(scores)
        if not shared:
            return scores
        terms = scores["terms"].astype(np.float64)
        for term in shared:
            # Move the term's median and first decile to where a uniform p-value has them.
            decile, median = np.nanquantile(terms[:, term], [0.1, 0.5])
            scale = math.log(5) / max(median - decile, math.log(5))
            terms[:, term] = np.minimum((terms[:, term] - median) * scale - math.log(2), 0)
        varies = scores["strength"] > -np.inf
        scores["strength"][varies] = -combine(terms[varies], self.response.kind == "censored")
        return scores

    def notes(self, scores: Array) -> list[str]:
        if not _shared_terms(scores):
            return []
        return [
            "Most features share a non-monotone dependence on y, such as a common scale. The "
            "ranking discounts it; the scores and p-values do not."
        ]


def _shared_terms(scores: Array) -> list[int]:
    """The later terms, if in most columns one of them is significant and far beyond the first."""
    terms = scores["terms"]
    if len(terms) < _FEWEST_TO_SHARE:
        return []
    beyond = scores["log_p"] < terms[:, 0] + math.log(0.1)
    if 2 * np.count_nonzero(beyond) <= len(terms):
        return []
    return [term for term in (1, 2, 3) if 2 * np.count_nonzero(terms[:, term] < 0) > len(terms)]


def _xi_term(neighbours: Neighbours | None, chunk: Chunk, nominal: Bools) -> Floats:
    """ξ, its standard score and its null skewness, in rows. A NaN skewness means no term."""
    xi = np.full((3, len(nominal)), np.nan)
    if neighbours is not None:
        header = chunk.header.copy()
        header[(header[:, BLOCKS] <= _SPANNED_BLOCKS) | nominal, BLOCKS] = 0  # as if empty
        neighbours.score(chunk._replace(header=header), xi[0], xi[1], skew=xi[2])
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
