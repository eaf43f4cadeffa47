"""How often null p-values fall below 1e-2, 1e-3 and 1e-4, and the power on the same designs.

python -m benchmarks.study_nulls [METHOD ...] [--draws 200000] [--rows 20 100 ...]
                                 [--parts kinds designs power]
"""

import argparse
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse, stats

import pyscreen as ps
from benchmarks.plain_designs import DESIGNS, Design
from benchmarks.timing import print_table
from pyscreen.screening.methods import METHODS

LEVELS = np.array([1e-2, 1e-3, 1e-4])
LIMIT = 1.5
CELLS = 2_000_000  # in the X that is screened against many responses
POWER_LEVEL, PARAMETRIC_POWER = 1e-3, 0.8


def mostly_zero(rng: Generator, n: int, p: int, values: Callable[[int], Any]) -> Any:
    rows, columns = np.nonzero(rng.random((n, p), np.float32) < 0.01)
    return sparse.csc_array((values(len(rows)), (rows, columns)), shape=(n, p))


FEATURES: dict[str, Callable[[Generator, int, int], Any]] = {
    "continuous": lambda rng, n, p: rng.standard_normal((p, n)).T,
    "0/1/2": lambda rng, n, p: rng.binomial(2, rng.uniform(0.02, 0.5, (p, 1)), (p, n)).T,
    "99% zero": lambda rng, n, p: mostly_zero(rng, n, p, lambda k: rng.exponential(size=k)),
    "99% zero counts": lambda rng, n, p: mostly_zero(rng, n, p, lambda k: rng.geometric(0.6, k)),
}


def censored(life: Any, follow_up: Any) -> ps.Survival:
    return ps.Survival(np.minimum(life, follow_up), life <= follow_up)


RESPONSES: dict[str, Callable[[Generator, int], Any]] = {
    "continuous": lambda rng, n: rng.standard_normal(n),
    "skewed": lambda rng, n: rng.lognormal(size=n),
    "5% binary": lambda rng, n: rng.permutation(n) < math.ceil(0.05 * n),
    "censored": lambda rng, n: censored(*rng.exponential(size=(2, n))),
}


def exceedances(method: str, X: Any, responses: Iterator[Any], draws: int) -> tuple[Any, int]:
    """How many p-values are at most each level, and of how many."""
    counts, total = np.zeros(len(LEVELS)), 0
    while total < draws:
        # With one seed, "cr-sis" would break the ties in the same way every time.
        pvalues = ps.screen(X, next(responses), method, seed=total, n_jobs=1).pvalues
        counts += (pvalues[:, None] <= LEVELS).sum(axis=0)
        total += len(pvalues)
    return counts, total


def affordable(draws: int, n: int) -> int:
    return draws * 100 // max(100, round(math.sqrt(100 * n)))


def cell(counts: Any, total: int) -> str:
    """Starred where the rate is above the limit by more than Monte Carlo error."""
    over = stats.poisson.sf(counts - 1, LIMIT * LEVELS * total) < 0.005
    ratios = counts / (LEVELS * total)
    return " ".join(
        f"{ratio:.2f}{'*' * bad}" for ratio, bad in zip(ratios, over.tolist(), strict=True)
    )


def rows(method: str, sizes: list[int], draws: int) -> Iterator[list[str]]:
    for seed, (feature, response) in enumerate(itertools.product(FEATURES, RESPONSES)):
        if response == "censored" and not METHODS[method].takes_censored:
            continue
        # A rank method gives the same p-values for any continuous response.
        if response == "skewed" and method in ("omnibus", "spearman", "xi", "cr-sis"):
            continue
        cells = []
        for n in sizes:
            rng = np.random.default_rng([seed, n])
            X = FEATURES[feature](rng, n, min(CELLS // n, 10_000))
            responses = (RESPONSES[response](rng, n) for _ in itertools.count())
            cells.append(cell(*exceedances(method, X, responses, affordable(draws, n))))
        yield [feature, response, *cells]


def level(method: str, design: Design, n: int, draws: int) -> str:
    rng = np.random.default_rng([1, n])
    X = design.observed(design.features(rng, design.response(rng, n), min(CELLS // n, 5000), 0))
    responses = (design.response(rng, n) for _ in itertools.count())
    return cell(*exceedances(method, X, responses, affordable(draws, n)))


def power(method: str, design: Design, n: int, draws: int) -> str:
    """Ours over the parametric test's, at the effect which that test finds 80% of the time."""
    rng, p = np.random.default_rng([2, n]), min(CELLS // n, 200)

    def sample(effect: float) -> tuple[Any, Any]:
        y = design.response(rng, n)
        return design.features(rng, y, p, effect), y

    effect = 4 / math.sqrt(n)
    for step in range(12):  # Robbins and Monro's search
        found = np.mean(design.parametric(*sample(effect)) <= POWER_LEVEL)
        effect *= math.exp(2 * (PARAMETRIC_POWER - found) / (2 + step))
    ours = theirs = 0
    for _ in range(-(-affordable(draws, n) // (20 * p))):
        X, y = sample(effect)
        theirs += np.sum(design.parametric(X, y) <= POWER_LEVEL)
        ours += np.sum(ps.screen(design.observed(X), y, method, n_jobs=1).pvalues <= POWER_LEVEL)
    return f"{ours / theirs:.2f}"


def design_rows(
    measure: Callable[..., str], method: str, sizes: list[int], draws: int
) -> Iterator[list[str]]:
    for name, design in DESIGNS.items():
        is_censored = isinstance(design.response(np.random.default_rng(0), 20), ps.Survival)
        if METHODS[method].takes_censored or not is_censored:
            label = f"{name} ({design.test_name})" if measure is power else name
            yield [label, *(measure(method, design, n, draws) for n in sizes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--draws", type=int, default=200_000)
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 100, 500, 5000, 100_000])
    parser.add_argument("--parts", nargs="+", default=["kinds", "designs", "power"])
    options = parser.parse_args()
    sizes = [f"n = {n:,}" for n in options.rows]
    for method in options.methods:
        arguments = method, options.rows, options.draws
        if "kinds" in options.parts:
            print_table(method, ["Features", "Response", *sizes], rows(*arguments))
        if "designs" in options.parts:
            print_table(f"{method}: level", ["Design", *sizes], design_rows(level, *arguments))
        if "power" in options.parts:
            print_table(f"{method}: power", ["Design", *sizes], design_rows(power, *arguments))


if __name__ == "__main__":
    main()
