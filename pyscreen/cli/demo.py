"""`pyscreen demo`: screening and selection on simulated data, where the truth is known."""

import time
from typing import Any

import numpy as np

import pyscreen as ps
from pyscreen.datasets import Simulation, screening_model, selection_design
from pyscreen.results.report import Report

_SCREENS: dict[str, dict[str, Any]] = {
    "Pearson (SIS)": {"method": "pearson"},
    "CR-SIS": {"method": "cr-sis"},
    "BanditCR-SIS": {"method": "cr-sis", "bandit": True, "keep": 10},
    "omnibus (default)": {},
}


def demo(command: str, seed: int) -> None:
    data = screening_model("oscillation", n=15_000, p=2_000, seed=seed)
    story = [
        f"1. Screening {_size(data)}, where",
        "   y = sin(8 x0) + cos(6 x20) + noise, which no straight line fits.",
    ]
    print(Report(story, _compare(data, _SCREENS)), flush=True)

    data = selection_design("hidden", n=300, p=20_000, seed=seed)
    story = [
        f"\n2. Selecting among {_size(data)}, all correlated, where",
        "   y = exp(c (x0 + x1 + x2 - 1.5 x3)) + Cauchy noise. On its own x3 says nothing about y,",
        "   so a screen cannot find it. GC-SS screens again given the features it has chosen.",
    ]
    print(Report(story, _compare(data, {"C-SS": {"method": "concordance"}})), end="\n\n")
    start = time.perf_counter()
    fit = ps.select(data.X, data.y, method="gc-ss")
    seconds = time.perf_counter() - start
    found = len(np.intersect1d(fit.selected, data.support))
    print(fit)
    print(
        f"\nIn {seconds:.2f} s it found {found} of the {len(data.support)} true features, and "
        f"{len(fit.selected) - found} false ones.\n\n"
        "Now try your own data: pyscreen screen FILE --target COLUMN"
    )


def _size(data: Simulation) -> str:
    return f"{data.X.shape[1]:,} features on {len(data.y):,} rows"


def _compare(data: Simulation, screens: dict[str, dict[str, Any]]) -> dict[str, list[Any]]:
    """A row for each screen: its time, and where it ranks each true feature."""
    rows = []
    for label, options in screens.items():
        ps.screen(data.X[:, :2], data.y, **options)  # so that imports are not timed
        start = time.perf_counter()
        result = ps.screen(data.X, data.y, **options)
        seconds = round(time.perf_counter() - start, 3)
        ranks = np.argsort(result.ranking) + 1
        rows.append(
            {
                "method": label,
                "seconds": seconds,
                "cells read": f"{result.cells_read / data.X.size:.0%}",
            }
            | {f"rank of x{column}": int(ranks[column]) for column in data.support}
        )
    return {name: [row[name] for row in rows] for name in rows[0]}
