"""Pearson, concordance, distance correlation and `given=` beside their peers, on one thread."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import pyscreen as ps
from benchmarks.timing import best_times, print_table

LINEAR = ("pearson", "concordance")
screen = partial(ps.screen, n_jobs=1)


def linear_rows(rng: np.random.Generator) -> Iterator[list[Any]]:
    cells = rng.standard_normal(62_500_000)  # 500 MB
    for n in (500, 2_000, 10_000, 100_000):
        y = rng.standard_normal(n)
        for order in "CF":
            X = cells.reshape((n, -1), order=order)
            screens = (partial(screen, X, y, method) for method in LINEAR)
            product, *times = best_times(partial(np.matmul, y, X), *screens)
            yield [f"{n:,} × {X.shape[1]:,}", order, 1e3 * product, *(t / product for t in times)]


def distance_rows(rng: np.random.Generator) -> Iterator[list[Any]]:
    import dcor

    for n, p in ((200, 1000), (2_000, 200), (20_000, 20), (500_000, 2)):
        X, y = rng.standard_normal((p, n)), rng.standard_normal(n)
        ways = [
            partial(dcor.rowwise, dcor.distance_correlation, X, np.tile(y, (p, 1)), **options)
            for options in ({}, {"method": "mergesort", "rowwise_mode": dcor.RowwiseMode.NAIVE})
        ]
        np.testing.assert_allclose(screen(X.T, y, "dcor").scores, ways[0](), rtol=1e-6)
        ours, *theirs = best_times(partial(screen, X.T, y, "dcor"), *ways, repeats=3, budget=1)
        yield [f"{n:,} × {p:,}", 1e9 * ours / X.size, min(theirs) / ours]


def variant_rows(rng: np.random.Generator) -> Iterator[list[Any]]:
    n, p = 2_000, 5_000
    X, y, age = rng.standard_normal((p, n)).T, *rng.standard_normal((2, n))
    gappy, sex = np.where(rng.random((p, n)).T < 0.05, np.nan, X), rng.integers(0, 2, n)
    for method in (*LINEAR, "dcor", "spearman", "omnibus"):
        run = partial(screen, y=y, method=method)
        calls = [partial(run, X), partial(run, gappy), partial(run, X, permutations=100)]
        if method != "dcor":
            calls += [
                partial(run, X, given=sex),
                partial(run, X, given=np.column_stack([age, sex])),
            ]
        plain, *times = best_times(*calls, repeats=3, budget=0.5)
        yield [method, 1e9 * plain / X.size, *(t / plain for t in times), *[""] * (5 - len(calls))]


def sparse_rows(rng: np.random.Generator) -> Iterator[list[Any]]:
    X = sparse.random_array((100_000, 20_000), density=0.001, format="csc", random_state=rng)
    y, batch = rng.standard_normal(100_000), rng.integers(0, 5, 100_000).astype(str)
    for method, given in (*((m, None) for m in (*LINEAR, "dcor")), ("omnibus", batch)):
        (time,) = best_times(partial(screen, X, y, method, given=given), repeats=3)
        yield [method + " given 5 batches" * (given is not None), 1e9 * time / X.nnz]


def main() -> None:
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        header = ["Shape", "Order", "y @ X, ms", *LINEAR]
        print_table("A whole screen over one y @ X", header, linear_rows(rng))
        header = ["Shape", "ns a cell", "Speed-up"]
        print_table("dcor against the dcor package's fastest way", header, distance_rows(rng))
        header = ["Method", "ns a cell", "5% missing", "100 permutations", "Given sex", "And age"]
        print_table("Over a plain screen of 2,000 × 5,000", header, variant_rows(rng))
        header = ["Method", "ns a non-zero"]
        print_table("Sparse 100,000 × 20,000, 0.1% non-zero", header, sparse_rows(rng))


if __name__ == "__main__":
    main()
