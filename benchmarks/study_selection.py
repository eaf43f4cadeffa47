"""The default `select` beside abess: recovery and error, on linear designs.

Usage: python -m benchmarks.study_selection [--runs 100] [recovery] [variants_200] [variants_400]
"""

from functools import partial

import numpy as np

import pyscreen as ps
from benchmarks.parts import run_parts
from benchmarks.selection_designs import VARIANTS, abess_coef, oracle_coef, unit, variant
from benchmarks.timing import print_table
from pyscreen.datasets import SELECTION_DESIGNS, selection_design

CELLS = [(name, rho) for name in SELECTION_DESIGNS for rho in (0, 0.5) if rho or name != "hidden"]
FIRST_SEED = 1000  # the method's constants were set on seeds below it
COMPARISON = ["Exact", "abess", "Missed", "abess", "False", "abess", "Error", "abess", "Oracle"]


def compared(draw, runs, counts=False):
    """Ours and abess's share of exact sets, mean missed and false features, and median error."""
    outcomes, oracle = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        X, y, support, beta = draw(seed=seed)
        oracle.append(np.linalg.norm(oracle_coef(X, y, support) - beta))
        fit, theirs = ps.select(X, y, n_jobs=1), abess_coef(X, y, counts)
        for coef, selected in (fit.coef, fit.selected), (theirs, np.flatnonzero(theirs)):
            found = np.isin(selected, support).sum()
            missed, false = len(support) - found, len(selected) - found
            outcomes.append((not missed + false, missed, false, np.linalg.norm(unit(coef) - beta)))
    outcomes = np.reshape(outcomes, (runs, 2, 4))
    errors = [*np.median(outcomes[..., 3], axis=0), np.median(oracle)]
    means = outcomes[..., :3].mean(axis=0).T.ravel()
    return [*(f"{mean:.2f}" for mean in means), *(f"{error:.3f}" for error in errors)]


def recovery(runs):
    rows = (
        [
            name,
            str(rho),
            *compared(partial(selection_design, name, rho=rho), runs, name == "poisson"),
        ]
        for name, rho in CELLS
    )
    print_table(f"Recovery at n = 200, p = 1,000, {runs} runs", ["Design", "ρ", *COMPARISON], rows)


def variants(runs, n):
    rows = ([name, *compared(partial(variant, name, n=n), runs)] for name in VARIANTS)
    print_table(f"Other designs at n = {n}, p = 1,000, {runs} runs", ["Design", *COMPARISON], rows)


if __name__ == "__main__":
    parts = {"recovery": recovery} | {f"variants_{n}": partial(variants, n=n) for n in (200, 400)}
    run_parts(parts, __doc__, runs=100)
