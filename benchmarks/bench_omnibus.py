"""The omnibus screen, p-values included, beside the xi screen and beside itself on other data."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import pyscreen as ps
from benchmarks.timing import best_times, print_table

rng = np.random.default_rng(0)


def screening(X: Any, y: Any, method: str = "omnibus", **options: Any) -> Callable[[], object]:
    return partial(ps.screen, X, y, method, n_jobs=1, **options)


def normal(n: int, p: int) -> Any:
    return rng.standard_normal((p, n)).T


def genotypes(n: int, p: int) -> Any:
    frequency = rng.integers(13, 128, (p, 1), np.uint8)
    first, second = rng.integers(0, 256, (2, p, n), np.uint8) < frequency
    return np.add(first, second, dtype=np.int8).T


def beside_xi() -> Iterator[list[object]]:
    for name, make, n, p in (
        ("normal", normal, 100, 100),
        ("normal", normal, 200, 20_000),
        ("normal", normal, 1500, 2000),
        ("normal", normal, 20_000, 500),
        ("normal", normal, 1_000_000, 10),
        ("float32", lambda n, p: normal(n, p).astype(np.float32), 20_000, 500),
        ("3 decimals", lambda n, p: normal(n, p).round(3), 200, 20_000),
        ("2 decimals", lambda n, p: normal(n, p).round(2), 1500, 2000),
        ("genotypes", genotypes, 200, 20_000),
        ("genotypes", genotypes, 2000, 10_000),
    ):
        X, z = make(n, p), rng.standard_normal(n)
        for response, y in (("continuous", z), ("binary", z > 0.5)):
            xi, omnibus = best_times(screening(X, y, "xi"), screening(X, y))
            yield [name, f"{n:,} × {p:,}", response, 1e9 * omnibus / X.size, omnibus / xi]


def beside_complete() -> Iterator[list[object]]:
    for n, p in ((200, 10_000), (2000, 2000)):
        X, y = normal(n, p), rng.standard_normal(n)
        counts = genotypes(n, p)
        gaps = np.where(rng.random((p, n)).T < 0.05, np.nan, X)
        plain, on_counts = screening(X, y), screening(counts, y)
        for name, call, base in (
            ("int8 genotypes", on_counts, plain),
            ("5% missing", screening(gaps, y), plain),
            ("5% missing, binary y", screening(gaps, y > 0), screening(X, y > 0)),
            ("censored y", screening(X, ps.Survival(np.exp(y), rng.random(n) < 0.6)), plain),
            ("5 classes of y", screening(X, np.arange(n) % 5, response="classes"), plain),
            ("100 permutations", screening(X, y, permutations=100), plain),
            ("100 permutations, genotypes", screening(counts, y, permutations=100), on_counts),
        ):
            taken, base_taken = best_times(call, base, budget=1)
            yield [name, f"{n:,} × {p:,}", taken / base_taken]


def on_sparse(n: int = 100_000, p: int = 50_000) -> Iterator[list[object]]:
    pattern = sparse.random_array((n, p), density=0.001, format="csc", random_state=rng)
    counts = pattern.copy()
    counts.data = rng.geometric(0.5, pattern.nnz).astype(np.float32)
    z = rng.standard_normal(n)
    for name, X in (("continuous", pattern), ("counts", counts)):
        for response, y in (("continuous", z), ("binary", z > 0.5)):
            yield [name, response, 1e9 * best_times(screening(X, y), repeats=3)[0] / X.nnz]


def main() -> None:
    header = ["Features", "Shape", "Response", "ns a cell", 'Time over "xi"']
    print_table("Omnibus beside xi", header, beside_xi())
    header = ["Case", "Shape", "Time over one plain screen"]
    print_table("Omnibus on other data", header, beside_complete())
    header = ["Non-zeros", "Response", "ns a non-zero"]
    print_table("Omnibus on 100,000 × 50,000 at 0.1% non-zero", header, on_sparse())


if __name__ == "__main__":
    main()
