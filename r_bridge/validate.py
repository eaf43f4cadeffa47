"""Compare pyscreen with XICOR, survival, energy, SIS and ncvreg, and fail on a disagreement."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from r_bridge import peers, record
from r_bridge.comparisons import COMPARISONS, Comparison
from r_bridge.own_data import comparisons_on

HEADER = ("Compared", "Package", "Result", "Cases", "Largest gap", "Limit", "R, s", "Ours, s", "×")


@dataclass
class Outcome:
    comparison: Comparison
    source: str
    gaps: list[float] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # on each case beyond the limit, at least
    their_time: float = 0
    our_time: float = 0

    @property
    def agreeing(self) -> int:
        return sum(gap <= self.comparison.limit for gap in self.gaps)

    @property
    def result(self) -> str:
        if not self.gaps:
            return "not compared"
        return "agree" if self.agreeing >= self.comparison.share * len(self.gaps) else "DISAGREE"

    def cells(self) -> list[str]:
        comparison = self.comparison
        cells = [comparison.title, f"{comparison.package} {self.source}", self.result]
        if self.gaps:
            share = f" in {comparison.share:.0%}" if comparison.share < 1 else ""
            cells += [f"{self.agreeing} of {len(self.gaps)}", f"{max(self.gaps):.2g}"]
            cells += [f"{comparison.limit:g} {comparison.unit}".strip() + share]
        if self.their_time and comparison.timed:
            times = (self.their_time, self.our_time, self.their_time / self.our_time)
            cells += [f"{value:.3g}" if value < 100 else f"{value:.0f}" for value in times]
        return cells + [""] * (len(HEADER) - len(cells))


def compare(comparison: Comparison, *, recorded: bool = False) -> Outcome:
    """With `recorded`, SIS and ncvreg are not run, but read from their record."""
    recorded = recorded and bool(comparison.recorded_as)
    if recorded:
        outcome = Outcome(comparison, f"{record.version(comparison.package)}, recorded")
    else:
        try:
            outcome = Outcome(comparison, peers.load(comparison.package))
        except peers.NotInstalledError:
            return Outcome(comparison, "is not installed")
    for case in comparison.cases():
        if recorded:
            theirs = record.recorded(comparison, case)
        else:
            theirs, seconds = _timed(comparison.theirs, case)
            outcome.their_time += seconds / comparison.repeats
        if not outcome.gaps:
            comparison.ours(case, theirs)  # our imports are not timed, as R's are not
        ours, seconds = _timed(comparison.ours, case, theirs)
        outcome.our_time += seconds
        gap = comparison.gap(case, ours, theirs)
        size, remark = gap if isinstance(gap, tuple) else (gap, "")
        outcome.gaps.append(size)
        if remark or not size <= comparison.limit:  # NaN is beyond it too
            outcome.remarks.append(f"{comparison.title} ({case.name}): {remark or f'{size:.2g}'}")
    return outcome


def _timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def report(comparisons: Iterable[Comparison], *, recorded: bool = False) -> int:
    """Print the table, a row at a time, and return the exit status."""
    print(f"| {' | '.join(HEADER)} |\n|{'---|' * len(HEADER)}", flush=True)
    outcomes = []
    for comparison in comparisons:
        outcomes.append(compare(comparison, recorded=recorded))
        print(f"| {' | '.join(outcomes[-1].cells())} |", flush=True)
    if remarks := [line for outcome in outcomes for line in outcome.remarks]:
        print("\nCases that differ:\n", *(f"- {line}" for line in remarks), sep="\n")
    results = [outcome.result for outcome in outcomes]
    agree, disagree, absent = map(results.count, ("agree", "DISAGREE", "not compared"))
    print(f"\n{agree} agree, {disagree} disagree, {absent} not compared.")
    return int(disagree > 0 or agree == 0)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m r_bridge.validate", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", help="your own data; by default, simulated data")
    source.add_argument("--recorded", action="store_true", help="use the record of SIS and ncvreg")
    parser.add_argument("--target", help="the file's response column")
    parser.add_argument("--event", help="its event column, if the target is a censored time")
    parser.add_argument("--columns", type=int, default=1000, help="compare at most this many")
    options = parser.parse_args(arguments)
    if options.file is None:
        return report(COMPARISONS, recorded=options.recorded)
    if options.target is None or options.columns < 1:
        parser.error("a file needs --target, and --columns must be at least 1")
    try:
        comparisons = comparisons_on(options.file, options.target, options.event, options.columns)
    except (OSError, TypeError, ValueError) as error:
        parser.error(str(error))
    return report(comparisons)


if __name__ == "__main__":
    sys.exit(main())
