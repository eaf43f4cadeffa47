"""The level and the power of screens whose rows are related.

python -m benchmarks.study_related [METHOD ...] [--draws 100000] [--only NAME ...]

A cell has the share of null p-values below 0.01 and 0.001, over those levels; then the power at
0.001 over that of the pseudobulk t test or the mixed model, where one of them is right.
"""

import argparse

import numpy as np

import pyscreen as ps
from benchmarks.related_designs import DESIGNS
from benchmarks.study_given import LEVELS, level_cell, suits
from benchmarks.timing import print_table

NULLS, SIGNALS = 1000, 50
RIGHT_POWER = 0.7


def cell(method: str, name: str, draws: int) -> str:
    rng = np.random.default_rng(list(DESIGNS).index(name))
    rates, found, right, size = [], 0, 0, 0.0
    for _ in range(max(draws // NULLS, 2)):
        X, y, options, news, test = DESIGNS[name](rng, NULLS + SIGNALS)
        if not suits(method, y):
            return ""
        if test is not None:
            noise, shift = X[:, :SIGNALS].copy(), np.reshape(news, (-1, 1))
            sizes = np.geomspace(0.02, 20, 40)
            size = size or next(
                s for s in sizes if np.mean(test(noise + s * shift) <= LEVELS[-1]) > RIGHT_POWER
            )
            X[:, :SIGNALS] += size * shift
            right += (test(X[:, :SIGNALS]) <= LEVELS[-1]).sum()
        pvalues = ps.screen(X, y, method, n_jobs=1, **options).pvalues
        rates.append((pvalues[SIGNALS:, None] <= LEVELS).mean(axis=0))
        found += (pvalues[:SIGNALS] <= LEVELS[-1]).sum()
    return level_cell(rates, NULLS * len(rates)) + (f"; {found / right:.2f}" if right else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["omnibus", "spearman", "pearson"])
    parser.add_argument("--draws", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the designs' names")
    options = parser.parse_args()
    names = [name for name in DESIGNS if any(part in name for part in options.only)]
    rows = (
        [name, *(cell(each, name, options.draws) for each in options.methods)] for name in names
    )
    print_table("Related rows", ["Design", *options.methods], rows)


if __name__ == "__main__":
    main()
