"""How many cores this process may use, and keeping BLAS from using them a second time."""

import functools
import math
import os
import sys
import threading
from contextlib import ContextDecorator, suppress
from pathlib import Path, PurePosixPath
from typing import Any


def usable_cores() -> int:
    return max(1, math.ceil(min(os.process_cpu_count() or 1, cpu_quota())))


@functools.cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The cores' worth of time that Linux's control groups allow, as set by `docker --cpus`."""
    groups = [PurePosixPath("/")]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                groups += [PurePosixPath(path), *PurePosixPath(path).parents]
    quota, mount = math.inf, root / "sys/fs/cgroup"
    for group in {str(group).lstrip("/") for group in groups}:
        version_1 = [mount / "cpu" / group / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
        for files in ([mount / group / "cpu.max"], version_1):
            with suppress(OSError, ValueError):  # no limit is "max", or -1
                allowed, period = map(int, " ".join(file.read_text() for file in files).split())
                quota = min(quota, allowed / period) if allowed > 0 else quota
    return quota


class _SerialBlas(ContextDecorator):
    """While any call is under way, BLAS works on the thread that calls it.

    Our own threads then have the cores to themselves, and sums do not depend on `n_jobs`. The
    setting is the process's, so the last call to finish puts it back.
    """

    def __init__(self) -> None:
        self.lock, self.calls = threading.Lock(), 0
        self.libraries: list[Any] = []
        self.before: dict[str, tuple[Any, int]] = {}
        self.modules = -1

    def __enter__(self) -> None:
        with self.lock:
            if self.modules != len(sys.modules):  # SciPy brings a BLAS of its own, and comes late
                from threadpoolctl import ThreadpoolController

                self.libraries = ThreadpoolController().select(user_api="blas").lib_controllers
                self.modules = len(sys.modules)
            for library in self.libraries:
                if library.filepath not in self.before:
                    self.before[library.filepath] = library, library.get_num_threads()
                    library.set_num_threads(1)
            self.calls += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.calls = max(self.calls - 1, 0)
            while not self.calls and self.before:
                library, threads = self.before.popitem()[1]
                library.set_num_threads(threads)

    def after_fork(self) -> None:
        """The threads that held the lock, or had calls under way, are gone."""
        self.lock, self.calls = threading.Lock(), 0


serial_blas = _SerialBlas()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=serial_blas.after_fork)
