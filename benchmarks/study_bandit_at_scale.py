"""How often the bandit keeps every true feature at 100,000 × 2,000, with keep=50.

Each model has one data set, and each run a new shuffle: at this size the full screen never misses,
so the subsamples are the whole risk.
"""

import sys

import numpy as np

import pyscreen as ps
from benchmarks.timing import print_table


def shares(model, methods, runs):
    X, y, support, _ = ps.datasets.screening_model(model, n=100_000, p=2_000)
    for method in methods:
        results = (ps.screen(X, y, method, keep=50, bandit=True, seed=run) for run in range(runs))
        yield float(np.mean([set(support) <= set(result.selected) for result in results]))


if __name__ == "__main__":
    runs, methods = int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:] or ["xi", "omnibus"]
    rows = ([model, *shares(model, methods, runs)] for model in ps.datasets.SCREENING_MODELS[:10])
    print_table(f"Share of {runs} runs that keep every true feature", ["model", *methods], rows)
