"""`select` beside its peers, its growth with n, and the smoothed C-statistic beside a double loop.

Usage: python -m benchmarks.bench_selection [abess] [model_free] [rows] [isis] [smoothing]
"""

import ctypes
import subprocess
import sys
import sysconfig
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import pyscreen as ps
from benchmarks.selection_designs import abess_coef, variant
from benchmarks.term_designs import NONLINEAR, nonlinear
from benchmarks.timing import best_times, print_table
from pyscreen.data.cores import usable_cores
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
FOCI = """
d <- as.matrix(read.table(commandArgs(TRUE)))
cat(system.time(FOCI::foci(d[, 1], d[, -1], numCores = 1))[["elapsed"]])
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
            ours = (partial(ps.select, X, y, method, n_jobs=1) for method in ("adaptive", "gc-ss"))
            theirs = partial(abess_coef, X, y, label.startswith("poisson"))
            times.append(best_times(*ours, theirs, repeats=7, budget=0.2))
        times = 1e3 * np.mean(times, axis=0)
        yield label, f"{X.shape[0]:,} × {X.shape[1]:,}", *times, *(times[:2] / times[2])


def boruta_seconds(X, y):
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestRegressor

    peer = BorutaPy(RandomForestRegressor(max_depth=5, max_features="sqrt"), "auto", random_state=0)
    return best_times(partial(peer.fit, X, y), repeats=1)[0]


def foci_seconds(X, y):
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(table := Path(folder, "data.txt"), np.column_stack([y, X]))
        done = subprocess.run(["Rscript", "-e", FOCI, table], capture_output=True, check=True)
    return float(done.stdout.split()[-1])


def beside_model_free_peers():
    """PyPI's Boruta and R's FOCI, where they are installed."""
    for name in NONLINEAR[:4]:
        X, y = (np.asarray(each, float) for each in nonlinear(name, 0)[:2])
        (ours,) = best_times(partial(ps.select, X, y, n_jobs=1))
        row = [name, 1e3 * ours]
        for peer in boruta_seconds, foci_seconds:
            try:
                row += [seconds := peer(X, y), seconds / ours]
            except ImportError, OSError, subprocess.CalledProcessError:
                row += ["not installed", ""]
        yield row


def growth(sizes, prepare):
    previous = None
    for n in sizes:
        (seconds,) = best_times(prepare(n), budget=2)
        yield f"{n:,}", 1e3 * seconds, "" if previous is None else seconds / previous
        previous = seconds


def selecting(n):
    return partial(ps.select, *selection_design(n=n, p=200)[:2], n_jobs=1)


def gaussian_isis(n):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, 1000))
    return partial(ps.select, X, X[:, :5].sum(axis=1) + rng.standard_normal(n), "isis", n_jobs=1)


def on_a_busy_machine():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((4454, 23))
    call = partial(ps.select, X, X[:, :12].sum(axis=1) / 3 > rng.logistic(size=len(X)), "isis")
    times = best_times(call)
    spin = [sys.executable, "-c", "import time\nwhile time.process_time() < 30: pass"]
    others = [subprocess.Popen(spin) for _ in range(usable_cores())]
    try:
        times += best_times(call)
        with threadpool_limits(1):
            times += best_times(call)
    finally:
        for other in others:
            other.kill()
            other.wait()
    yield [1e3 * each for each in times]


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
    parts = sys.argv[1:] or ["abess", "model_free", "rows", "isis", "smoothing"]
    if "isis" in parts:  # with BLAS's threads as a user has them
        header = ["n", "ms", "Times the row above"]
        print_table('Gaussian "isis" at p = 1,000', header, growth([500, 5000], gaussian_isis))
        header = ["Idle (ms)", "Every core busy (ms)", "The same, with one BLAS thread (ms)"]
        print_table('Binomial "isis" at 4,454 × 23', header, on_a_busy_machine())
    with threadpool_limits(1):
        if "abess" in parts:
            header = ["Design", "Shape", "adaptive (ms)", "gc-ss (ms)", "abess (ms)"]
            header += ["adaptive / abess", "gc-ss / abess"]
            print_table("select beside abess, each at its defaults", header, beside_abess())
        if "model_free" in parts:
            header = ["Design", "select (ms)", "Boruta (s)", "Speed-up", "FOCI (s)", "Speed-up"]
            print_table("select at 400 × 1,000", header, beside_model_free_peers())
        header = ["n", "ms", "Times the row above"]
        if "rows" in parts:
            print_table("select at p = 200", header, growth([10**4, 10**5, 10**6], selecting))
        if "smoothing" in parts:
            sizes = [10**3, 10**4, 10**5, 10**6]
            print_table("smoothed_concordance", header, growth(sizes, smoothing))
            header = ["Sweep (ms)", "Loop (ms)", "Speed-up", "Difference in value", "In gradient"]
            print_table("The same beside a C loop, n = 20,000", header, beside_double_loop())
