"""How well each method screens: the simulation models, the realised FDR, and real data.

python -m benchmarks.study_screening [METHOD ...] [--runs 200] [--parts models fdr real]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import pyscreen as ps
from benchmarks.timing import print_table
from pyscreen.datasets import SCREENING_MODELS, screening_model
from pyscreen.screening.methods import METHODS

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def minimum_model_size(ranking: Any, support: Any) -> int:
    return int(np.flatnonzero(np.isin(ranking, support)).max()) + 1


def model_rows(methods: list[str], runs: int) -> Iterator[list[object]]:
    for name in SCREENING_MODELS:
        n = 100 if name[0].isdigit() else 200
        sizes: dict[str, list[int]] = {method: [] for method in methods}
        for seed in range(runs):
            X, y, support, _ = screening_model(name, n=n, seed=seed)
            for method in methods:
                ranking = ps.screen(X, y, method, n_jobs=1).ranking
                sizes[method].append(minimum_model_size(ranking, support))
        kept = int(n / np.log(n))
        cells = [f"{np.mean(np.array(s) <= kept):.2f} ({np.median(s):g})" for s in sizes.values()]
        yield [name, n, *cells]


def fdr_rows(methods: list[str], runs: int) -> Iterator[list[object]]:
    """Ten signals, and 990 features that are independent of y but perhaps not of each other."""
    n, p, signals = 300, 1000, 10
    for label, group in (("independent", 1), ("0.8 in groups of 30", 30), ("0.8 throughout", 990)):
        shares = np.zeros((len(methods), runs, 2))
        for seed in range(runs):
            rng = np.random.default_rng([group, seed])
            X = rng.standard_normal((p, n))
            common = rng.standard_normal(((p - signals) // group, n)).repeat(group, axis=0)
            X[signals:] += 2 * common
            X[:signals] += 0.7 * rng.standard_normal(n)
            y = X[:signals].mean(axis=0) + 0.5 * rng.standard_normal(n)
            for method, found in zip(methods, shares, strict=True):
                selected = ps.screen(X.T, y, method, fdr=0.1, n_jobs=1).selected
                true = np.count_nonzero(selected < signals)
                found[seed] = (len(selected) - true) / max(len(selected), 1), true / signals
        yield [label, *(f"{fdr:.3f} ({power:.2f})" for fdr, power in shares.mean(axis=1))]


def real_rows(runs: int) -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for name, target in (("we8there", "y"), ("mice", "y"), ("mice", "y_hdl"), ("dlbcl", "time")):
        data = dict(np.load(DATA / f"{name}.npz"))

        def discoveries(method: str, rows: Any, data: Any = data, target: str = target) -> int:
            y = data[target][rows]
            if "event" in data:
                y = ps.Survival(y, data["event"][rows])
            return len(ps.screen(data["X"], y, method, fdr=0.05).selected)

        n = len(data[target])
        found = [discoveries(method, np.arange(n)) for method in ("omnibus", "spearman")]
        empty = np.mean([discoveries("omnibus", rng.permutation(n)) == 0 for _ in range(runs)])
        yield [name, target, *found, f"{empty:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--parts", nargs="+", default=["models", "fdr", "real"])
    options = parser.parse_args()
    methods, runs = options.methods, options.runs
    if "models" in options.parts:
        title = "Share of runs that keep every true feature (median minimum model size)"
        print_table(title, ["Model", "n", *methods], model_rows(methods, runs))
    if "fdr" in options.parts:
        title = "Realised rate at fdr=0.1 (share of the signals found)"
        print_table(title, ["Correlation of the noise", *methods], fdr_rows(methods, runs))
    if "real" in options.parts and DATA.is_dir():
        header = ["Data", "Response", "omnibus", "spearman", "Shuffles that find nothing"]
        print_table("Features found at fdr=0.05", header, real_rows(runs))


if __name__ == "__main__":
    main()
