"""How the blocks of one call are run: threads, memory and progress."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from pyscreen._options import whole_number

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Execution:
    threads: int = 1
    memory: int = 256 << 20  # bytes that blocks copied out of X may take at one time
    progress: bool = False

    def run(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        if self.threads == 1 or len(items) == 1:
            return [work(item) for item in items]
        # A pool for each call: one kept at module level hangs in a forked child.
        pool = ThreadPoolExecutor(min(self.threads, len(items)))
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)


def as_execution(n_jobs: Any = None, memory: Any = None, progress: bool = False) -> Execution:
    """The user's `n_jobs`, `memory` and `progress` options, checked."""
    if n_jobs is None or n_jobs == -1:
        has_affinity = hasattr(os, "sched_getaffinity")
        n_jobs = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    budget = Execution.memory if memory is None else whole_number("memory", memory, 1)
    return Execution(whole_number("n_jobs", n_jobs, 1), budget, progress)
