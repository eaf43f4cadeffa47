"""Running a task on a slab: some whole columns of a larger X, loaded from disk or on a worker."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.features import Task, marked
from pyscreen.data.sources import as_features


@dataclass(frozen=True)
class SlabJob:
    """What is the same for every slab of one pass over X."""

    task: Task
    rows: Positions | None
    nominal: Collection[int]
    execution: Execution
    cost: float

    def run(self, slab: Any, start: int, columns: Positions) -> Array:
        """The outcomes for these columns of X, whose column `start` is the first of `slab`."""

        def placed(block: Block) -> Array:
            return self.task(
                marked(replace(block, positions=block.positions + start), self.nominal)
            )

        features = as_features(slab)
        if self.rows is not None:
            features = features.with_rows(self.rows)
        share = Execution(memory=self.execution.memory // self.execution.threads)
        return features.map(placed, share, columns - start, self.cost)
