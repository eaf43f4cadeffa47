"""How the blocks of one call are run: threads, memory and progress."""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pyscreen._options import flag, whole_number
from pyscreen.data.cores import serial_blas, usable_cores

_SIZE = re.compile(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", re.IGNORECASE)
_worker = threading.local()
_MIN_MEMORY = 1 << 10  # anything less is a unit left out


@dataclass(frozen=True)
class Execution:
    threads: int = 1
    memory: int = 256 << 20  # bytes that blocks copied out of X may take at one time
    progress: bool = False

    def run[Item, Outcome](
        self, work: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> list[Outcome]:
        """The outcome of each item, in order."""
        outcomes: list[Outcome] = []
        self._feed(work, items, outcomes.append, ahead=len(items))
        return outcomes

    def fold[Item, Outcome](
        self,
        work: Callable[[Item], Outcome],
        items: Sequence[Item],
        reduce: Callable[[Outcome, Outcome], Outcome],
    ) -> Outcome:
        """The outcomes merged in order as they come, so that only a few exist at one time."""
        total: list[Outcome] = []

        def merge(outcome: Outcome) -> None:
            total.append(reduce(total.pop(), outcome) if total else outcome)

        self._feed(work, items, merge, ahead=2 * self.threads)
        return total[0]

    @serial_blas
    def _feed[Item, Outcome](
        self,
        work: Callable[[Item], Outcome],
        items: Sequence[Item],
        take: Callable[[Outcome], None],
        ahead: int,
    ) -> None:
        if self.threads == 1 or len(items) <= 1:
            for item in self.tracked(items, len(items)):
                stop_if_abandoned()
                take(work(item))
            return
        shared = _SharedPass(work, items, take, ahead)
        # Threads for each call: a pool kept at module level hangs in a forked child.
        helpers = [
            threading.Thread(target=shared.help) for _ in range(min(self.threads, len(items)) - 1)
        ]
        try:
            for helper in helpers:
                helper.start()
            for count in self.tracked(range(len(items)), len(items)):
                shared.work_until(count + 1)  # this thread works too: it is awake already
        except BaseException:
            shared.abandoned.set()
            raise
        for helper in helpers:
            helper.join()

    def tracked[Outcome](self, outcomes: Iterable[Outcome], total: int) -> Iterable[Outcome]:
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


class _SharedPass[Item, Outcome]:
    """Threads claim items in turn, at most `ahead` of the outcome that `take` is waiting for."""

    def __init__(
        self,
        work: Callable[[Item], Outcome],
        items: Sequence[Item],
        take: Callable[[Outcome], None],
        ahead: int,
    ) -> None:
        self.work, self.items, self.take, self.ahead = work, items, take, ahead
        self.claimed = self.taken = 0
        self.ready: dict[int, Outcome] = {}
        self.error: BaseException | None = None
        self.changed, self.abandoned = threading.Condition(), threading.Event()

    def help(self) -> None:
        _worker.abandoned = self.abandoned
        try:
            while self.claimed < len(self.items) and not self.abandoned.is_set():
                self.step(len(self.items))
        except BaseException as error:
            with self.changed:
                self.error = self.error or error
                self.abandoned.set()
                self.changed.notify_all()

    def work_until(self, count: int) -> None:
        while self.taken < count:
            if self.error is not None:
                raise self.error
            stop_if_abandoned()
            self.step(count)

    def step(self, awaited: int) -> None:
        with self.changed:
            index = self.claimed
            if index >= min(len(self.items), self.taken + self.ahead):
                if self.taken < awaited and self.error is None:
                    # Ctrl-C does not end an endless wait on Windows, nor once Polars is imported.
                    self.changed.wait(0.1)
                return
            self.claimed += 1
        outcome = self.work(self.items[index])
        with self.changed:
            self.ready[index] = outcome
            while self.taken in self.ready:
                self.take(self.ready.pop(self.taken))
                self.taken += 1
            self.changed.notify_all()


def as_execution(n_jobs: Any = None, memory: Any = None, progress: bool = False) -> Execution:
    """The user's `n_jobs`, `memory` and `progress` options, checked."""
    if n_jobs is None or n_jobs == -1:
        n_jobs = usable_cores()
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
