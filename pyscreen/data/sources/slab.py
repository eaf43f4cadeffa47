"""Running a task on a slab: some whole columns of a larger X, loaded from disk or on a worker."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from pyscreen._types import Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.features import Sweep, marked
from pyscreen.data.sources.arrays import from_matrix


@dataclass(frozen=True)
class SlabJob:
    """What is the same for every slab of one pass over X."""

    sweep: Sweep
    rows: Positions | None
    nominal: Collection[int]

    def run(self, slab: Any, start: int, columns: Positions) -> Any:
        """The outcome for these columns of X, whose column `start` is the first of `slab`."""
        sweep, features = self.sweep, from_matrix(slab)
        if self.rows is not None:
            features = features.with_rows(self.rows)

        def outcome(at: Positions) -> Any:
            block: Block = replace(features.read(at), positions=at + start)
            return sweep.outcome(marked(block, self.nominal))

        share = Execution(memory=sweep.plan.memory // sweep.plan.threads)
        return sweep.merged(outcome, features.split(columns - start, share, sweep.cost), share)

    def merge(self, *outcomes: Any) -> Any:
        # Dask may hand the same outcome to a second try, and a reducer may overwrite it.
        first = copy.deepcopy(outcomes[0]) if self.sweep.reduce else list(outcomes[0])
        return self.sweep.merge(first, *outcomes[1:])
