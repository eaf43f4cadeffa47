"""Null p-values where a feature is tied to y only through a covariate, or only to the censoring.

python -m benchmarks.study_given [METHOD ...] [--draws 50000] [--rows 30 100 ...]
"""

import argparse
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import expit

import pyscreen as ps
from benchmarks.study_nulls import LEVELS, cell, censored
from benchmarks.timing import print_table
from pyscreen.screening.methods import CONDITIONAL, METHODS

WIDTH = 1000  # features that share one draw of the covariates
COVARIATES: dict[str, Callable[[Generator, int], Any]] = {
    "binary": lambda rng, n: np.where(rng.permutation(n) % 2, 1.0, -1.0)[:, None],
    "normal": lambda rng, n: rng.standard_normal((n, 1)),
    "3 normal": lambda rng, n: rng.standard_normal((n, 3)),
}
# Features and responses depend on u, the covariates' standardised sum.
RESPONSES: dict[str, Callable[[Generator, Any], Any]] = {
    "mean": lambda rng, u: 2 * u + u * u + rng.standard_normal(len(u)),
    "spread": lambda rng, u: np.exp(u) * rng.standard_normal(len(u)),
    "rare": lambda rng, u: rng.logistic(u).argsort().argsort() >= 0.95 * len(u) - 1,
    "censored": lambda rng, u: censored(rng.exponential(np.exp(u)), rng.exponential(2, len(u))),
}


def features(rng: Generator, u: Any, p: int) -> dict[str, Any]:
    shape = p, len(u)
    return {
        "continuous": (u + np.exp(u / 2) * rng.standard_normal(shape)).T,
        "0/1/2": (rng.random((2, *shape), np.float32) < expit(u - 1)).sum(axis=0, dtype=np.int8).T,
        "99% zero": (rng.random(shape, np.float32) < expit(u - 5)).T,
    }


def given_rows(method: str, sizes: list[int], draws: int) -> Iterator[list[str]]:
    for seed, covariates in enumerate(COVARIATES):
        counts: dict[tuple[str, str], dict[int, Any]] = {}
        for n in sizes:
            rng = np.random.default_rng([seed, n])
            for _ in range(repeats(n, draws)):
                given = COVARIATES[covariates](rng, n)
                u = given.sum(axis=1) / given.shape[1] ** 0.5
                for (kind, X), response in itertools.product(
                    features(rng, u, WIDTH).items(), RESPONSES
                ):
                    if response != "censored" or METHODS[method].takes_censored:
                        found = below(X, RESPONSES[response](rng, u), method, given)
                        row = counts.setdefault((response, kind), {})
                        row[n] = row.get(n, 0) + found
        for design, row in sorted(counts.items()):
            yield [covariates, *design, *(cell(row[n], WIDTH * repeats(n, draws)) for n in sizes)]


def follow_up_rows(method: str, sizes: list[int], draws: int) -> Iterator[list[str]]:
    """One feature a draw, since all that set the length of follow-up would move together."""
    for seed, share in enumerate((0.5, 0.1)):
        cells = []
        for n in sizes:
            rng, counts = np.random.default_rng([seed, n]), 0
            carrier = np.arange(n) < share * n
            for _ in range(draws):
                life, follow_up = rng.exponential(size=(2, n))
                y = censored(life, follow_up * np.where(carrier, 10, 0.3))
                counts += below(carrier, y, method) if y.event.any() else 0
            cells.append(cell(counts, draws))
        yield [f"{share:.0%} followed longer", *cells]


def repeats(n: int, draws: int) -> int:
    return max(1, round(draws / WIDTH * min(1, (100 / n) ** 0.5)))


def below(X: Any, y: Any, method: str, given: Any = None) -> Any:
    pvalues = ps.screen(X, y, method, given=given, n_jobs=1).pvalues
    return (pvalues[:, None] <= LEVELS).sum(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(CONDITIONAL))
    parser.add_argument("--draws", type=int, default=50_000)
    parser.add_argument("--rows", type=int, nargs="+", default=[30, 100, 500, 5000])
    options = parser.parse_args()
    sizes = [f"n = {n}" for n in options.rows]
    for method in options.methods:
        header = ["Given", "Response", "Features", *sizes]
        print_table(method, header, given_rows(method, options.rows, options.draws))
        if METHODS[method].takes_censored:
            rows = follow_up_rows(method, options.rows, options.draws // 10)
            print_table(f"{method}, censoring only", ["Features", *sizes], rows)


if __name__ == "__main__":
    main()
