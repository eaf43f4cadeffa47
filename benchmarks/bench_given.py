"""The time of a screen given covariates, over a plain screen's or over one QR of the covariates.

env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE python -m benchmarks.bench_given
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

import pyscreen as ps
from benchmarks.timing import best_times, print_table
from pyscreen.data.cores import serial_blas

screen = partial(ps.screen, n_jobs=1)


def few_covariates() -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for n, p in ((200, 20_000), (2000, 5000), (20_000, 1000)):
        z, X = rng.standard_normal((n, 3)), rng.standard_normal((p, n)).T
        y = z.sum(axis=1) / 2 + rng.standard_normal(n)
        plain, given = best_times(partial(screen, X, y), partial(screen, X, y, given=z), repeats=3)
        yield [f"{n:,} × {p:,}", plain, given, given / plain]


def many_covariates() -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    z, X = rng.standard_normal((2500, 600)), rng.standard_normal((2500, 300))
    y = z[:, :5].sum(axis=1) / 2 + rng.standard_normal(2500)
    cases = {
        "complete": (X, y),
        "5% missing": (np.where(rng.random(X.shape) < 0.05, np.nan, X), y),
        "censored": (X, ps.Survival(np.exp(y), rng.random(2500) < 0.7)),
    }
    for name, data in cases.items():
        calls = [partial(screen, *data, given=z[:, :m]) for m in (60, 600)]
        few, many, qr = best_times(
            *calls, serial_blas(partial(np.linalg.qr, z)), repeats=2, budget=1
        )
        yield [name, many, many / qr, many / few]


if __name__ == "__main__":
    print_table("Three covariates", ["X", "Plain, s", "Given, s", "Ratio"], few_covariates())
    header = ["X of 2,500 × 300", "Seconds", "Over one QR", "Over 60 covariates"]
    print_table("600 covariates", header, many_covariates())
