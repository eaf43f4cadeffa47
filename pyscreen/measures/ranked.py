"""Measures that read a column through its order, which is found once for any responses."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from pyscreen._types import Array, Bools
from pyscreen.data.block import Block
from pyscreen.measures.measure import SCORES, Measure
from pyscreen.measures.tie_blocks import OBSERVED, Chunk, tie_blocks


class RankMeasure(Measure):
    record: ClassVar[np.dtype] = SCORES

    def prepare(self, block: Block) -> Iterator[Chunk]:
        """The block's columns in order. This is most of the work."""
        return tie_blocks(block, self.response.ranking, runs=True)

    @abstractmethod
    def new_kernels(self) -> Any:
        """What `score_chunk` needs of the response, with scratch space for one thread."""

    @abstractmethod
    def score_chunk(self, kernels: Any, chunk: Chunk, nominal: Bools, out: Array) -> None:
        """Fill a record for each of the chunk's columns."""

    def score(self, block: Block) -> Array:
        return score_together([self], block)[0]

    @cached_property
    def _idle(self) -> list[Any]:
        return []

    @contextmanager
    def kernels(self) -> Iterator[Any]:
        """Lent to one thread at a time, and kept: a sparse block costs less than their set-up."""
        try:
            kernels = self._idle.pop()
        except IndexError:
            kernels = self.new_kernels()
        yield kernels
        self._idle.append(kernels)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_idle": []}


def score_together(measures: Sequence[Measure], block: Block) -> list[Array]:
    """Each measure's records. The measures may have different responses, on the same rows.

    Rank measures share the first one's ordering of the block.
    """
    ranked = [measure for measure in measures if isinstance(measure, RankMeasure)]
    if len(ranked) < len(measures):
        return [measure.score(block) for measure in measures]
    scores = [np.zeros(block.shape[1], measure.record) for measure in ranked]
    nominal, prepared = nominal_flags(block), ranked[0].response.ranking
    with ExitStack() as stack:
        kernels = [stack.enter_context(measure.kernels()) for measure in ranked]
        for chunk in ranked[0].prepare(block):
            for measure, own, records in zip(ranked, kernels, scores, strict=True):
                out = records[chunk.columns]
                moved = chunk.reranked(prepared, measure.response.ranking)
                measure.score_chunk(own, moved, nominal[chunk.columns], out)
                out["observed"] = chunk.header[:, OBSERVED]
    return scores


def nominal_flags(block: Block) -> Bools:
    return np.zeros(block.shape[1], dtype=bool) if block.nominal is None else block.nominal
