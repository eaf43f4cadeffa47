"""Timing and table printing for the benchmarks."""

import time
from collections.abc import Callable, Iterable


def best_times(*calls: Callable[[], object], repeats: int = 5, budget: float = 5) -> list[float]:
    """Each call's fastest time in seconds. They take turns, so that drift affects all alike.

    A call is not repeated once it has used `budget` seconds.
    """
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(repeats):
        for call, taken in zip(calls, times, strict=True):
            if sum(taken) < budget:
                start = time.perf_counter()
                call()
                taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def print_table(title: str, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    """A Markdown table, each row printed as soon as it is ready."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_shown, row))} |", flush=True)


def _shown(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.3g}" if cell < 100 else f"{cell:,.0f}"
