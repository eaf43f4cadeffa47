"""`select` beside abess, its growth with n, and the smoothed C-statistic beside a double loop."""

import ctypes
import subprocess
import sysconfig
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import pyscreen as ps
from benchmarks.selection_designs import abess_coef, variant
from benchmarks.timing import best_times, print_table
from pyscreen.datasets import selection_design

DOUBLE_LOOP = """
#include <math.h>
double pair_sum(int n, const double *z, const double *y, double h, double *gradient) {
    double value = 0, pairs = n * (n - 1.0);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) {
            double sign = (y[i] > y[j]) - (y[i] < y[j]), u = (z[i] - z[j]) / h;
            double term = sign * exp(-u * u / 2) / (sqrt(2 * M_PI) * h * pairs);
            value += sign * sign * erfc(-sign * u * M_SQRT1_2) / 2;
            gradient[i] += term;
            gradient[j] -= term;
        }
    return value / pairs;
}
"""


def beside_abess():
    abess_coef(*selection_design()[:2])  # so that its import is not timed
    cases = {
        f"{name}, ρ = {rho}": partial(selection_design, name, rho=rho)
        for name, rho in (("nonlinear", 0), ("ordinal", 0.5), ("hidden", 0.5), ("poisson", 0))
    }
    for name in "10 unequal", "t1 features", "90% zeros", "binary y":
        cases[name] = partial(variant, name)
    cases["nonlinear, wide"] = partial(selection_design, p=20_000)
    cases["nonlinear, tall"] = partial(selection_design, n=1000)
    for label, draw in cases.items():
        times = []
        for seed in range(3):
            X, y, *_ = draw(seed=seed)
            ours = partial(ps.select, X, y, n_jobs=1)
            theirs = partial(abess_coef, X, y, label.startswith("poisson"))
            times.append(best_times(ours, theirs, repeats=7, budget=0.3))
        ours, theirs = 1e3 * np.mean(times, axis=0)
        yield label, f"{X.shape[0]:,} × {X.shape[1]:,}", ours, theirs, ours / theirs


def growth(sizes, prepare):
    previous = None
    for n in sizes:
        (seconds,) = best_times(prepare(n), budget=2)
        yield f"{n:,}", 1e3 * seconds, "" if previous is None else seconds / previous
        previous = seconds


def selecting(n):
    return partial(ps.select, *selection_design(n=n)[:2], n_jobs=1)


def smoothing(n):
    z, noise = np.random.default_rng(0).standard_normal((2, n))
    return partial(ps.smoothed_concordance, z, z + noise, n ** (-1 / 3))


def beside_double_loop(n=20_000):
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "loop.c"), Path(folder, "loop.so")
        source.write_text(DOUBLE_LOOP)
        compiler = sysconfig.get_config_var("CC").split()
        subprocess.run(
            [*compiler, "-O3", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True
        )
        pair_sum = ctypes.CDLL(str(library)).pair_sum
    doubles = np.ctypeslib.ndpointer(np.float64)
    pair_sum.argtypes = [ctypes.c_int, doubles, doubles, ctypes.c_double, doubles]
    pair_sum.restype = ctypes.c_double
    sweep, gradient, values = smoothing(n), np.zeros(n), []
    ours, loop = best_times(
        sweep, lambda: values.append(pair_sum(n, *sweep.args, gradient)), repeats=20, budget=0.1
    )
    value, swept = sweep()
    yield (
        1e3 * ours,
        1e3 * loop,
        round(loop / ours),
        abs(value - values[0]),
        abs(swept - gradient).max(),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        header = ["Design", "Shape", "select (ms)", "abess (ms)", "Ratio"]
        print_table("select beside abess, each at its defaults", header, beside_abess())
        header = ["n", "ms", "Times the row above"]
        print_table("select at p = 1,000", header, growth([10_000, 100_000], selecting))
        print_table("smoothed_concordance", header, growth([10**3, 10**4, 10**5, 10**6], smoothing))
        header = ["Sweep (ms)", "Loop (ms)", "Speed-up", "Difference in value", "In gradient"]
        print_table(
            "smoothed_concordance beside a C loop, n = 20,000", header, beside_double_loop()
        )
