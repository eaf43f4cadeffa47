"""The command line of a study that has several parts."""

import argparse
from collections.abc import Callable, Mapping


def run_parts(parts: Mapping[str, Callable[[int], None]], usage: str | None, runs: int) -> None:
    """Those that the command names, or else all, each with its `--runs`."""
    parser = argparse.ArgumentParser(description=usage)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=runs)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in parts]:
        parser.error(f"there is no part {unknown[0]!r}; choose from {', '.join(parts)}")
    for name in arguments.parts:
        parts[name](arguments.runs)
