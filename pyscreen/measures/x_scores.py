"""A block's columns as batches of scores, by position."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from pyscreen._kernels.scoring import RankScorer
from pyscreen._types import Floats
from pyscreen.data.block import Block
from pyscreen.data.execution import stop_if_abandoned
from pyscreen.data.ranking import Ranking
from pyscreen.measures.tie_blocks import tie_blocks
from pyscreen.stats.curves import normal_density_at
from pyscreen.stats.products import copied_columns
from pyscreen.stats.projection import as_doubles
from pyscreen.stats.scores import MOST_SCORES, Batch


class XScores(Protocol):
    degree: int  # how many scores a column may have
    cost: float

    def batches(self, block: Block, cells: int) -> Iterator[tuple[slice, Batch]]:
        """Consecutive columns, about `cells` at a time. The next batch may overwrite this one."""


class RankScores:
    """The midranks; or with `polynomials`, the normal scores and then polynomials in the ranks.

    Normal scores keep a strong linear effect of a covariate linear, where ranks would bend it.
    """

    cost = 2.0

    def __init__(self, ranking: Ranking, *, polynomials: bool) -> None:
        n = len(ranking.rows)
        self.ranking, self.degree = ranking, MOST_SCORES if polynomials else 1
        self.integrals: Floats | None = None
        if polynomials:
            self.integrals = -normal_density_at(np.arange(n + 1) / n)

    def batches(self, block: Block, cells: int) -> Iterator[tuple[slice, Batch]]:
        n, p = block.shape
        scorer = RankScorer(n, self.integrals)
        room = Batch.empty(min(p, max(cells // 16, 1)), min(max(cells, n), n * p), self.degree)
        for chunk in tie_blocks(block, self.ranking):
            done, start = 0, chunk.columns.start
            while done < len(chunk.header):
                count = scorer.score(chunk, done, room)
                yield slice(start + done, start + done + count), room.first(count)
                done += count


class ValueScores:
    """The values themselves, which must be finite."""

    degree, cost = 1, 0.5

    def __init__(self, ranking: Ranking) -> None:
        self.rows = ranking.rows

    def batches(self, block: Block, cells: int) -> Iterator[tuple[slice, Batch]]:
        width = max(cells // block.shape[0], 1)
        for chosen, copy in copied_columns(block, np.arange(block.shape[1]), dense=True):
            stop_if_abandoned()
            values = as_doubles(copy.values).T
            for first in range(0, len(chosen), width):
                part, start = values[first : first + width], chosen[first]
                yield slice(start, start + len(part)), Batch.of(part.take(self.rows, axis=1))
