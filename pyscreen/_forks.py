"""Whether Polars can be used: its threads stay behind in a fork, and it waits for them for ever."""

import os
import sys

polars_is_stranded = False


def _after_fork() -> None:
    global polars_is_stranded
    polars_is_stranded = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
