"""The adaptive method where features matter in other ways than a line, and where none does.

Usage: python -m benchmarks.study_terms [--runs 100] [nonlinear] [noise] [many] [stand_ins] [gaps]
[covariates] [related] [hypercube] [ames]
"""

import warnings
from functools import partial
from pathlib import Path

import numpy as np

import pyscreen as ps
from benchmarks import term_designs as designs
from benchmarks.parts import run_parts
from benchmarks.related_designs import DESIGNS
from benchmarks.selection_designs import abess_coef
from benchmarks.timing import print_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FIRST_SEED = 1000  # the method's constants were set on seeds below it


def seeds(runs):
    return range(FIRST_SEED, FIRST_SEED + runs)


def selected(X, y, method="adaptive", **options):
    return ps.select(X, y, method, n_jobs=1, **options).selected


def recovery(draw, runs, choose=selected):
    """The share of exact sets, and the mean numbers of true and of false features."""
    outcomes = []
    for seed in seeds(runs):
        X, y, support, *options = draw(seed=seed)
        is_true = np.isin(choose(X, y, **dict(*options)), list(support))
        found, false = is_true.sum(), (~is_true).sum()
        outcomes.append((found == len(support) and not false, found, false))
    return [f"{mean:.2f}" for mean in np.mean(outcomes, axis=0)]


def nonlinear(runs):
    rows = ([name, *recovery(partial(designs.nonlinear, name), runs)] for name in designs.NONLINEAR)
    print_table(f"n = 400, p = 1,000, {runs} runs", ["Design", "Exact", "Found", "False"], rows)


def noise(runs):
    rows = ([name, recovery(partial(designs.noise, name), runs)[0]] for name in designs.NOISE)
    print_table(f"Noise at n = 200, {runs} runs", ["Design", "Empty"], rows)


def many(runs):
    methods = {
        "adaptive": selected,
        "gc-ss": partial(selected, method="gc-ss"),
        "abess": lambda X, y: np.flatnonzero(abess_coef(X, y)),
    }
    rows = (
        [str(rho), name, *recovery(partial(designs.many_signals, rho), runs, choose)[1:]]
        for rho in (0, 0.6)
        for name, choose in methods.items()
    )
    print_table(f"20 signals, {runs} runs", ["ρ", "Method", "Found", "False"], rows)


def stand_ins(runs):
    held, sizes, own = [], [], []
    for seed in seeds(runs):
        X, y, support = designs.proxies(seed)
        sets = ps.select(X, y, n_jobs=1).stand_ins
        for true in support:
            if found := [each for k, each in sets.items() if true <= k < true + 9]:
                held.append(any(true in each for each in found))
                sizes += map(len, found)
                own.append(true in sets)
    header = ["Signals found", "Selected is true", "Stand-ins hold it", "Median size"]
    row = [len(held) / (3 * runs), np.mean(own), np.mean(held), np.median(sizes)]
    print_table(f"Proxies at r = 0.9, {runs} runs", header, [row])


def gaps(runs):
    rows = (
        [method, *recovery(designs.gaps_and_correlates, runs, partial(selected, method=method))]
        for method in ("adaptive", "gc-ss", "isis")
    )
    print_table(f"20% of cells missing, {runs} runs", ["Method", "Exact", "Found", "False"], rows)


def covariates(runs):
    rows = (
        [kind, n, method, *recovery(draw, runs, partial(selected, method=method))]
        for kind in ("library size", "U-shape")
        for n in (300, 3000)
        for draw in [partial(designs.confounded, kind, n=n)]
        for method in ("adaptive", "gc-ss")
    )
    header = ["Covariates", "n", "Method", "Exact", "Found", "False"]
    print_table(f"One true feature beside covariates, {runs} runs", header, rows)


def related(runs):
    def share_empty(draw):
        studies = (draw(np.random.default_rng(seed), 500) for seed in seeds(runs))
        return np.mean([not len(selected(each.X, each.y, **each.options)) for each in studies])

    rows = ([name, share_empty(draw)] for name, draw in DESIGNS.items() if "kinship" not in name)
    print_table(f"Related rows, p = 500, {runs} runs", ["Design", "Empty"], rows)


def hypercube(runs):
    from sklearn.ensemble import RandomForestClassifier

    def accuracies(seed, **options):
        X, y, relevant = designs.hypercube(seed, 3000, **options)
        ours = selected(X[:2000], y[:2000])
        forest = RandomForestClassifier(50, random_state=0)
        scores = [
            forest.fit(X[:2000, columns], y[:2000]).score(X[2000:, columns], y[2000:])
            for columns in (ours, range(5), relevant)
        ]
        return len(ours), np.isin(ours, relevant, invert=True).sum(), *scores

    runs = max(runs // 10, 1)
    cases = {
        "scikit-learn's labels": {"is_shuffled": False},
        "random labels, class_sep = 2": {"class_sep": 2},
    }
    rows = (
        [name, *np.mean([accuracies(seed, **options) for seed in seeds(runs)], axis=0)]
        for name, options in cases.items()
    )
    header = ["Design", "Selected", "False", "Forest on ours", "On the 5 axes", "On all 20"]
    print_table(f"Clusters on a hypercube, n = 2,000, {runs} runs", header, rows)


def ames(runs):
    import pandas as pd

    if not DATA.is_dir():
        print(f"\nThe real data sets are not in {DATA}, so they were not studied.")
        return
    houses, outcomes, runs = pd.read_csv(DATA / "ames.csv.gz"), [], max(runs // 20, 1)
    for seed in seeds(runs):
        rng = np.random.default_rng(seed)
        idle = pd.DataFrame(rng.standard_normal((len(houses), 2000))).add_prefix("noise")
        frame, is_test = pd.concat([houses, idle], axis=1), rng.random(len(houses)) < 0.2
        fit = ps.select(frame[~is_test], "Sale_Price", n_jobs=1)
        with warnings.catch_warnings(action="ignore"):  # of levels that only the test rows have
            c_index = ps.concordance(fit.predict(frame[is_test]), houses["Sale_Price"][is_test])
        names = fit.selected_names
        outcomes.append((len(names), sum(name.startswith("noise") for name in names), c_index))
    header = ["Selected", "Noise columns", "Test C-index"]
    print_table(
        f"Ames with 2,000 noise columns, {runs} splits", header, [np.mean(outcomes, axis=0)]
    )


if __name__ == "__main__":
    every = nonlinear, noise, many, stand_ins, gaps, covariates, related, hypercube, ames
    parts = {part.__name__: part for part in every}
    run_parts(parts, __doc__, runs=100)
