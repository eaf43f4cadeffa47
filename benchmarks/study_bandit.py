"""The bandit paper's two experiments: α against η, and the bandit against one random subsample.

python -m benchmarks.study_bandit [--runs 50]
"""

import argparse
import itertools

import numpy as np

import pyscreen as ps
from benchmarks.timing import print_table
from pyscreen.datasets import SCREENING_MODELS, screening_model

N, P = 1500, 2000
KEEP = int(N / np.log(N))
MODELS = SCREENING_MODELS[:10]
SUBSAMPLES = {0.35: 0.33, 0.7: 0.15, 1.0: 0.10, 1.2: 0.08}  # the paper's share of rows for each α
ETAS = (1.1, 1.2, 1.3, 1.4)


def one_run(model: str, seed: int) -> dict[object, tuple[bool, float]]:
    """For each way to screen, whether it kept every true feature, and its share of cells read."""
    X, y, support, _ = screening_model(model, n=N, p=P, seed=seed)

    def outcome(rows: int, **options: object) -> tuple[bool, float]:
        # The rows are independent draws, so the first few are a random subsample.
        result = ps.screen(X[:rows], y[:rows], "cr-sis", keep=KEEP, seed=seed, n_jobs=1, **options)
        return set(support) <= set(result.selected), result.cells_read / X.size

    outcomes: dict[object, tuple[bool, float]] = {"full": outcome(N)}
    for alpha, eta in itertools.product(SUBSAMPLES, ETAS):
        outcomes[alpha, eta] = outcome(
            N, bandit=True, bandit_alpha=alpha, bandit_eta=eta, bandit_schedule="paper"
        )
    for alpha, share in SUBSAMPLES.items():
        outcomes[alpha, None] = outcome(round(share * N))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    runs = parser.parse_args().runs
    outcomes = [[one_run(model, seed) for seed in range(runs)] for model in MODELS]

    def row(key: object) -> list[str]:
        kept = (np.mean([run[key][0] for run in model]) for model in outcomes)
        return [f"{share:.2f}" for share in (outcomes[0][0][key][1], *kept)]

    title = f"Share of {runs} runs that keep every true feature"
    rows = ([*key, *row(key)] for key in itertools.product(SUBSAMPLES, ETAS))
    print_table(f"{title}: α and η", ["α", "η", "Cells read", *MODELS], rows)
    ways = {1.4: "bandit", None: "one subsample"}
    compared = [[alpha, ways[way], *row((alpha, way))] for alpha in SUBSAMPLES for way in ways]
    header = ["α", "Screen", "Cells read", *MODELS]
    print_table(f"{title}: η = 1.4", header, [["", "all rows", *row("full")], *compared])


if __name__ == "__main__":
    main()
