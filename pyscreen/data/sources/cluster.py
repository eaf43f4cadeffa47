"""Features in a Dask array. Tasks go to the data, on the active client if there is one."""

import sys
from typing import Any

import dask
import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.features import Costs, Features, Sweep
from pyscreen.data.sources.arrays import from_matrix
from pyscreen.data.sources.slab import SlabJob
from pyscreen.data.sources.stored import DECODING_COST

_FAN_IN = 8  # outcomes that one task merges


class DaskFeatures(Features):
    def __init__(self, array: Any) -> None:
        if np.isnan(array.shape).any():
            raise InputError("{X} has chunks of unknown size; call its compute_chunk_sizes() first")
        super().__init__(array.shape)
        self.array = array
        # Made on first use, and shared with every subset of the rows. Workers keep a persisted
        # array's slabs only while the array itself is held.
        self.layout: dict[str, Any] = {}

    def read(self, columns: Positions) -> Block:
        few = from_matrix(self.layout.get("array", self.array)[:, columns].compute())
        if self.rows is not None:
            few = few.with_rows(self.rows)
        return Block(few.read(np.arange(len(columns))).gathered(), columns)

    def costs(self) -> Costs:
        return Costs(fetch=DECODING_COST, together=max(self.array.chunks[1]))

    def sweep(self, sweep: Sweep, columns: Positions, execution: Execution) -> Any:
        client = _active_client()
        if not self.layout:
            self.cut_into_slabs(persist=client is not None)
        # In the graph rather than scattered, so that it outlives the worker that first held it.
        job = dask.delayed(SlabJob(sweep, self.rows, self.classes), traverse=False)
        slabs, starts = self.layout["slabs"], self.layout["starts"]
        groups = np.split(columns, np.searchsorted(columns, starts[1:]))
        run = dask.delayed(SlabJob.run, pure=False)
        parts = [
            run(job, slab, start, group)
            for slab, start, group in zip(slabs, starts, groups, strict=True)
            if len(group)
        ]
        merge = dask.delayed(SlabJob.merge, pure=False)
        while sweep.reduce is not None and len(parts) > _FAN_IN:  # on the workers, as a tree
            parts = [merge(job, *parts[k : k + _FAN_IN]) for k in range(0, len(parts), _FAN_IN)]
        if client is None:
            return sweep.merge(*dask.compute(*parts, num_workers=execution.threads))
        futures = client.compute(parts)
        try:
            if execution.progress:
                finished = sys.modules["distributed"].as_completed(futures)
                for _ in execution.tracked(finished, len(futures)):
                    pass
            return sweep.merge(*client.gather(futures))
        except BaseException:
            client.cancel(futures)
            raise

    def cut_into_slabs(self, persist: bool) -> None:
        array = self.array
        if array.numblocks[0] > 1:
            # Ranks need whole columns. The workers trade pieces once, not on every pass.
            array = array.rechunk({0: -1, 1: "auto"})
            array = array.persist() if persist else array
        starts = np.cumsum([0, *array.chunks[1][:-1]]).tolist()
        self.layout.update(array=array, starts=starts, slabs=array.to_delayed()[0])


def _active_client() -> Any:
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].get_client()
    except ValueError:
        return None
