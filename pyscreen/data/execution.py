"""How the blocks of one call are run: threads, memory and progress."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from pyscreen._options import flag, whole_number

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_SIZE = re.compile(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", re.IGNORECASE)
_worker = threading.local()
_MIN_MEMORY = 1 << 10  # anything less is a unit left out


@dataclass(frozen=True)
class Execution:
    threads: int = 1
    memory: int = 256 << 20  # bytes that blocks copied out of X may take at one time
    progress: bool = False

    def run(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        def attempt(item: Item) -> Outcome:
            stop_if_abandoned()
            return work(item)

        if self.threads == 1 or len(items) <= 1:
            return list(self.tracked(map(attempt, items), len(items)))
        from concurrent.futures import ThreadPoolExecutor

        abandoned = threading.Event()
        # A pool for each call: one kept at module level hangs in a forked child.
        pool = ThreadPoolExecutor(
            min(self.threads, len(items)) - 1,
            initializer=lambda: setattr(_worker, "abandoned", abandoned),
        )
        try:
            futures = [pool.submit(attempt, item) for item in items[1:]]
            # This thread works too, on what the pool has not begun: it is awake already.
            own, running = {0: attempt(items[0])}, []
            for k, future in self.tracked(enumerate(futures, 1), len(futures)):
                if future.cancel():
                    own[k] = attempt(items[k])
                else:
                    running.append(future)
                while running and running[0].done():
                    running.pop(0).result()  # so that an error is not kept waiting
            outcomes = [own[k] if k in own else _awaited(futures[k - 1]) for k in range(len(items))]
        except BaseException:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)
            raise
        pool.shutdown()
        return outcomes

    def tracked(self, outcomes: Iterable[Outcome], total: int) -> Iterable[Outcome]:
        """`outcomes`, with a progress bar if one was asked for and they are slow to come."""
        if not self.progress or total <= 1:
            return outcomes
        from tqdm import tqdm

        return tqdm(outcomes, total=total, unit="block", delay=0.3, leave=False)


def stop_if_abandoned() -> None:
    """For long loops within a block: Ctrl-C itself reaches only the main thread."""
    abandoned = getattr(_worker, "abandoned", None)
    if abandoned is not None and abandoned.is_set():
        raise KeyboardInterrupt


def _awaited(future: "Future[Outcome]") -> Outcome:
    from concurrent.futures import wait

    # Ctrl-C does not end a wait without a timeout on Windows, nor once Polars has been imported.
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def as_execution(n_jobs: Any = None, memory: Any = None, progress: bool = False) -> Execution:
    """The user's `n_jobs`, `memory` and `progress` options, checked."""
    if n_jobs is None or n_jobs == -1:
        has_affinity = hasattr(os, "sched_getaffinity")
        n_jobs = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    budget = Execution.memory if memory is None else _as_bytes(memory)
    return Execution(whole_number("n_jobs", n_jobs, 1), budget, flag("progress", progress))


def _as_bytes(memory: Any) -> int:
    size = memory
    if isinstance(memory, str):
        size = 0
        if match := _SIZE.fullmatch(memory):
            amount, prefix, binary = match.groups()
            power = " kmgt".index(prefix.lower() or " ")
            size = int(float(amount) * (1024 if binary else 1000) ** power)
    if whole_number("memory", size) < _MIN_MEMORY:
        raise ValueError(
            f'memory must be a size such as "512MB" or "2GiB", or at least {_MIN_MEMORY} as a '
            f"number of bytes, not {memory!r}"
        )
    return int(size)
