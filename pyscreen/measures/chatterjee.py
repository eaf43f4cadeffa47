"""Chatterjee's rank correlation: ξ with ties averaged, and the CR-SIS paper's ω̂."""

from collections.abc import Iterator

import numpy as np

from pyscreen._kernels.neighbours import Neighbours
from pyscreen._kernels.ordering import break_ties
from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.measures.measure import SCORES
from pyscreen.measures.ranked import RankMeasure
from pyscreen.measures.tie_blocks import Chunk, tie_blocks

_EXPANDED_CELLS = 1 << 20


class Xi(RankMeasure):
    """ξ = 1 − nS/(2D), averaged over all orders of the rows that tie in x."""

    name = "xi"
    paper = False

    def prepare(self, block: Block) -> Iterator[Chunk]:
        return tie_blocks(block, self.response.ranking, runs=True, unlist_zeros=not self.paper)

    def new_kernels(self) -> Neighbours:
        return Neighbours(self.response.ranking, self.paper)

    def score_chunk(self, kernels: Neighbours, chunk: Chunk, nominal: Bools, out: Array) -> None:
        kernels.score(chunk, out["score"], out["strength"], out["log_p"])
        out["effect"] = out["score"]

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        ranking = self.response.ranking
        neighbours = self.new_kernels()
        ranks = np.ascontiguousarray(ranking.ranks[permutations].T)
        strengths = np.empty((block.shape[1], len(permutations)))
        for chunk in self.prepare(block):
            every = np.ones(len(chunk.header), dtype=bool)
            permuted_xi(neighbours, chunk, every, permutations, ranks, strengths[chunk.columns])
        return strengths


class XiWithSd(Xi):
    """ξ with its standard deviation under permutation."""

    record = np.dtype(
        [*((name, SCORES[name]) for name in SCORES.names or ()), ("sd", np.float64)], align=True
    )

    def score_chunk(self, kernels: Neighbours, chunk: Chunk, nominal: Bools, out: Array) -> None:
        kernels.score(chunk, out["score"], out["strength"], out["log_p"], sd=out["sd"])


class CrSis(Xi):
    """ω̂ = D/n³ − S/(2n²) + (r_n − r_1)/(2n²), with ties in x broken at random."""

    name = "cr-sis"
    paper = True

    def prepare(self, block: Block) -> Iterator[Chunk]:
        seed = int(np.random.SeedSequence(self.seed).generate_state(1, np.uint64)[0])
        for first, part in _with_every_row(block):
            for chunk in super().prepare(part):
                break_ties(chunk, seed, np.ascontiguousarray(part.positions[chunk.columns]))
                columns = slice(first + chunk.columns.start, first + chunk.columns.stop)
                yield chunk._replace(columns=columns)


def permuted_xi(
    neighbours: Neighbours,
    chunk: Chunk,
    wanted: Bools,
    permutations: Positions,
    ranks: Array,
    z: Floats,
) -> None:
    """Write the wanted columns' z under each permutation; `ranks` has a column for each."""
    plain = chunk.is_plain(len(ranks))
    neighbours.permuted_z(chunk, np.flatnonzero(wanted & plain), ranks, z)
    rest = wanted & ~plain
    if rest.any():
        others = chunk._replace(header=chunk.header[rest])
        scores, found = np.empty((2, len(others.header)))
        for number, moved in enumerate(others.permuted(permutations)):
            neighbours.score(moved, scores, found)
            z[rest, number] = found


def _with_every_row(block: Block) -> Iterator[tuple[int, Block]]:
    """Dense parts and their first columns: a random order of a column needs its zeros too."""
    if not block.is_sparse:
        yield 0, block
        return
    n, p = block.shape
    width = max(1, _EXPANDED_CELLS // n)
    for first in range(0, p, width):
        columns = slice(first, first + width)
        yield first, Block(block.values[:, columns].toarray(order="F"), block.positions[columns])
