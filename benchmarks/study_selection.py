"""The default `select` beside abess: recovery, error, other designs, real data.

Usage: python -m benchmarks.study_selection [--runs 100] [recovery] [variants] [real]
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import pyscreen as ps
from benchmarks.selection_designs import VARIANTS, abess_coef, oracle_coef, unit, variant
from benchmarks.timing import print_table
from pyscreen.datasets import SELECTION_DESIGNS, selection_design

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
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


def variants(runs):
    for n in 400, 200:
        rows = ([name, *compared(partial(variant, name, n=n), runs)] for name in VARIANTS)
        print_table(
            f"Other designs at n = {n}, p = 1,000, {runs} runs", ["Design", *COMPARISON], rows
        )


def lasso_coef(X, y):
    """A lasso on standardised columns, with λ from 5-fold cross-validation."""
    if not isinstance(y, ps.Survival):
        from sklearn.linear_model import LassoCV

        return LassoCV(alphas=30, eps=0.01, cv=5).fit(X, y).coef_
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.util import Surv

    outcome, folds = Surv.from_arrays(y.event, y.time), np.arange(len(X)) % 5
    whole = CoxnetSurvivalAnalysis(n_alphas=20, alpha_min_ratio=0.3).fit(X, outcome)
    totals = 0
    for fold in range(5):
        held = folds == fold
        part = CoxnetSurvivalAnalysis(alphas=whole.alphas_).fit(X[~held], outcome[~held])
        totals += ps.concordance(-X[held] @ part.coef_, rows_of(y, held))
    return -whole.coef_[:, np.argmax(totals)]


def rows_of(y, rows):
    return ps.Survival(y.time[rows], y.event[rows]) if isinstance(y, ps.Survival) else y[rows]


def cross_validated(name):
    data = np.load(DATA / f"{name}.npz")
    X = data["X"].astype(float)
    y = data["y"] if "y" in data else ps.Survival(data["time"], data["event"].astype(bool))
    for tune in "ebic", "cv":
        ours = ps.cross_validate(X, y, tune=tune, n_jobs=1)
        yield name, f"select, tune={tune}", ours.concordance, ours.std_error, ours.sizes.mean()
    for label, peer in ("lasso", lasso_coef), ("abess", abess_coef):
        scores, sizes = np.zeros(len(X)), []
        for fold in range(5):
            held = ours.folds == fold
            standard = (X - X[~held].mean(axis=0)) / X[~held].std(axis=0)
            coef = peer(standard[~held], rows_of(y, ~held))
            scores[held] = standard[held] @ coef / ((standard[~held] @ coef).std() or 1)
            sizes.append(np.count_nonzero(coef))
        yield name, label, ps.concordance(scores, y), "", np.mean(sizes)


def real(runs):
    if not DATA.is_dir():
        print(f"\nThe real data sets are not in {DATA}, so they were not studied.")
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        rows = (row for name in ("riboflavin", "dlbcl") for row in cross_validated(name))
        header = ["Data", "Method", "C-index", "Standard error", "Mean size"]
        print_table("Real data, on the same 5 folds", header, rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (recovery, variants, real)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.runs)
