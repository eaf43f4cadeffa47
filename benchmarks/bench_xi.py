"""ξ and ω̂ beside SciPy and tuned NumPy; threads; the bandit; memory."""

import sys
import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats

import pyscreen as ps
from benchmarks.timing import best_times, print_table

SHAPES = [(200, 20_000), (1_500, 2_000), (20_000, 500), (1_000_000, 10)]
DISTRIBUTIONS = {
    "skewed": lambda rng, shape: np.exp(2 * rng.normal(size=shape)),
    "heavy-tailed": lambda rng, shape: rng.standard_cauchy(shape),
    "clustered": lambda rng, shape: 1e6 * rng.integers(5, size=shape) + rng.normal(size=shape),
    "sorted": lambda rng, shape: np.sort(rng.normal(size=shape), axis=0),
    "0/1/2": lambda rng, shape: rng.binomial(2, 0.3, shape).astype(float),
    "counts": lambda rng, shape: rng.geometric(0.1, shape).astype(float),
    "one decimal": lambda rng, shape: rng.normal(size=shape).round(1),
    "90% zeros": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.1),
}


def tuned_numpy(X, y):
    """Neighbour sums only, with ties in x left in file order."""
    ranks = stats.rankdata(y, "max").astype(np.int32)
    width = max(1, 2**18 // len(y))
    blocks = (np.ascontiguousarray(X[:, j : j + width].T) for j in range(0, X.shape[1], width))
    return [np.abs(np.diff(ranks[np.argsort(block)])).sum(axis=1) for block in blocks]


def our_calls(X, y):
    return [partial(ps.screen, X, y, method, n_jobs=1) for method in ("xi", "cr-sis")]


def against_peers(rng) -> Iterator[list]:
    for n, p in SHAPES:
        for order in "FC":
            X, y = np.asarray(rng.normal(size=(n, p)), order=order), rng.normal(size=n)
            scipy_call = partial(stats.chatterjeexi, X, y[:, None], axis=0)
            calls = *our_calls(X, y), partial(tuned_numpy, X, y), scipy_call
            xi, omega, numpy, scipy = best_times(*calls, repeats=9, budget=1)
            ratios = scipy / xi, scipy / omega, numpy / xi, numpy / omega
            yield [f"{n:,} × {p:,}", order, xi / X.size * 1e9, *ratios]


def awkward_columns(rng) -> Iterator[list]:
    for name, draw in DISTRIBUTIONS.items():
        row = [name]
        for n, p in SHAPES:
            X, y = np.asfortranarray(draw(rng, (n, p))), rng.normal(size=n)
            calls = *our_calls(X, y), partial(tuned_numpy, X, y)
            xi, omega, numpy = best_times(*calls, budget=0.4)
            row.append(f"{numpy / xi:.1f}, {numpy / omega:.1f}")
        yield row


def threads(rng) -> Iterator[list]:
    for n, p in [*SHAPES, (2_000, 50_000)]:
        X, y = rng.normal(size=(p, n)).T, rng.normal(size=n)
        calls = (partial(ps.screen, X, y, "xi", n_jobs=jobs) for jobs in (1, 2))
        one, two = best_times(*calls, repeats=15)
        yield [f"{n:,} × {p:,}", one / two]


def bandit(rng) -> Iterator[list]:
    sizes = [(100_000, 2_000, 50), (20_000, 2_000, 50), (5_000, 5_000, 20), (1_500, 2_000, None)]
    for n, p, keep in [*sizes, (200, 20_000, None), (1_000_000, 40, 5)]:
        cells, y = rng.random(n * p), rng.normal(size=n)
        for order in "FC":
            call = partial(
                ps.screen, cells.reshape(n, p, order=order), y, "xi", keep=keep, n_jobs=1
            )
            bandits = (partial(call, bandit=True, bandit_alpha=alpha) for alpha in (0.35, 1))
            full, *times = best_times(call, *bandits, budget=1.5)
            yield [f"{n:,} × {p:,}", keep or "default", order, *(full / each for each in times)]


def memory(rng) -> Iterator[list]:
    cells, y = rng.random(10_000 * 25_000), rng.normal(size=10_000)
    for method in "xi", "cr-sis", "omnibus", "concordance", "pearson":
        row = [method]
        for order in "FC":
            tracemalloc.start()
            ps.screen(cells.reshape(len(y), -1, order=order), y, method)
            row.append(f"{tracemalloc.get_traced_memory()[1] / cells.nbytes:.2%}")
            tracemalloc.stop()
        yield row


TABLES = {
    against_peers: (
        "ξ and ω̂ on normal columns, one thread",
        ["n × p", "order", "ξ, ns a cell", "ξ × SciPy", "ω̂ × SciPy", "ξ × NumPy", "ω̂ × NumPy"],
    ),
    awkward_columns: (
        "Times faster than tuned NumPy (ξ, ω̂) on other columns",
        ["columns", *(f"{n:,} × {p:,}" for n, p in SHAPES)],
    ),
    threads: ("Two threads against one", ["n × p", "times faster"]),
    bandit: ("The bandit against the full screen", ["n × p", "keep", "order", "α = 0.35", "α = 1"]),
    memory: ("Peak memory beyond a 2 GB X of 10,000 rows", ["method", "order F", "order C"]),
}

if __name__ == "__main__":
    for rows, (title, header) in TABLES.items():
        if rows.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print_table(title, header, rows(np.random.default_rng(0)))
