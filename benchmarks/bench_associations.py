"""`associate` beside MatrixEQTL and a loop over `screen`, and `markers` beside illico.

python -m benchmarks.bench_associations [correlations ranks threads memory markers] [--rows 100 ...]

MatrixEQTL (in the R on the PATH) and illico are timed where they are installed.
"""

import argparse
import shutil
import subprocess
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import pyscreen as ps
from benchmarks.bench_omnibus import genotypes, normal, rng
from benchmarks.timing import best_times, print_table

P, COVARIATES, LOOPED = 20_000, 5, 3
KINDS = {"continuous": normal, "genotypes": genotypes}
MATRIX_EQTL = """
library(MatrixEQTL)
arguments <- commandArgs(TRUE)
sliced <- function(name) {
  path <- file.path(arguments[1], name)
  values <- readBin(path, "double", file.size(path) / 8)
  data <- SlicedData$new(matrix(values, ncol = as.integer(arguments[2]), byrow = TRUE))
  if (data$nRows() > 1000) data$ResliceCombined(1000)
  data
}
X <- sliced("X"); Y <- sliced("Y"); given <- sliced("given")
cat("\\n", system.time(suppressMessages(Matrix_eQTL_engine(
  X, Y, given, NULL, 1e-6, useModel = modelLINEAR, verbose = FALSE
)))[["elapsed"]])
"""


def pairs(n: int, kind: str, share: float, p: int, q: int) -> tuple[Any, Any]:
    """That `share` of the responses depend on one feature each, with a z near 8."""
    X, Y, count = KINDS[kind](n, p), normal(n, q), round(share * q)
    Y[:, :count] += 9 / np.sqrt(n) * X[:, :count] / X[:, :count].std(axis=0)
    return X, Y


def matrix_eqtl_time(X: Any, Y: Any, given: Any) -> float:
    if shutil.which("Rscript") is None:
        return np.nan
    with tempfile.TemporaryDirectory() as folder:
        for name, values in ("X", X), ("Y", Y), ("given", given):
            values.T.astype(np.float64).tofile(Path(folder, name))
        Path(folder, "run.R").write_text(MATRIX_EQTL)
        command = ["Rscript", str(Path(folder, "run.R")), folder, str(len(X))]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
    return np.nan if run.returncode else float(run.stdout.split()[-1])


def correlations(options: argparse.Namespace) -> Iterator[list[object]]:
    for n in options.rows:
        for kind in options.kinds:
            (X, Y), given = (
                pairs(n, kind, options.share, P, options.responses),
                normal(n, COVARIATES),
            )
            calls = [
                partial(ps.associate, X, Y, method, given=given, n_jobs=1)
                for method in ("pearson", "spearman")
            ]
            product = partial(np.matmul, X.T.astype(np.float64), Y)
            *ours, plain = best_times(*calls, product, repeats=options.repeats, budget=3)
            peer = matrix_eqtl_time(X, Y, given)
            yield [n, kind, *ours, plain, peer, *(peer / taken for taken in ours)]


def ranks(options: argparse.Namespace) -> Iterator[list[object]]:
    """The loop is timed on a few responses, and scaled."""
    for n in options.rows:
        for kind in options.kinds:
            (X, Y), row = pairs(n, kind, options.share, P, options.responses), [n, kind]
            for method in "xi", "omnibus":

                def loop(X: Any = X, Y: Any = Y, method: str = method) -> None:
                    for y in Y.T[-LOOPED:]:
                        ps.screen(X, y, method, n_jobs=1)

                call = partial(ps.associate, X, Y, method, n_jobs=1)
                ours, looped = best_times(call, loop, repeats=options.repeats, budget=2)
                row += [ours, looped * options.responses / LOOPED / ours]
            yield row


def threads(options: argparse.Namespace) -> Iterator[list[object]]:
    for n in options.rows:
        X, Y = pairs(n, "continuous", options.share, P, options.responses)
        row: list[object] = [n]
        for method in "pearson", "xi", "omnibus":
            calls = (partial(ps.associate, X, Y, method, n_jobs=jobs) for jobs in (1, 2))
            one, two = best_times(*calls, repeats=options.repeats, budget=2)
            row.append(one / two)
        yield row


def memory(options: argparse.Namespace) -> Iterator[list[object]]:
    for n in options.rows:
        X, Y = pairs(n, "genotypes", options.share, 200_000, 20_000)
        tracemalloc.start()
        ps.associate(X, Y, "pearson")
        yield [n, tracemalloc.get_traced_memory()[1] / 1e6]
        tracemalloc.stop()


def counts(n: int = 30_000, p: int = 4000) -> Any:
    """Genes differ widely in their share of non-zeros, which is about 7% in all."""
    means = np.exp(rng.normal(-3.5, 1.5, p))
    parts = [
        sparse.csc_array(rng.poisson(part[:, None], (len(part), n)).T.astype(np.float32))
        for part in np.array_split(means, 20)
    ]
    return sparse.hstack(parts, format="csc")


def illico_call(X: Any, classes: Any) -> Any:
    import anndata
    import illico

    matrix = (sparse.csc_matrix if X.format == "csc" else sparse.csr_matrix)(X)
    data = anndata.AnnData(matrix, {"kind": classes.astype(str)})
    call = partial(illico.asymptotic_wilcoxon, data, is_log1p=False, group_keys="kind", n_threads=1)
    call()  # it may compile on first use
    return call


def markers(options: argparse.Namespace) -> Iterator[list[object]]:
    X = counts()
    for form, count in ("csc", 20), ("csr", 20), ("csc", 200):
        matrix, classes = X.asformat(form), rng.integers(0, count, X.shape[0])
        calls = [partial(ps.markers, matrix, classes, n_jobs=1)]
        calls += [illico_call(matrix, classes)] if find_spec("illico") else []
        ours, peer = [*best_times(*calls, repeats=options.repeats), np.nan][:2]
        yield [form, count, ours, peer, peer / ours]


PARTS = {
    "correlations": (
        correlations,
        "n|Features|pearson, s|spearman, s|X.T @ Y, s|MatrixEQTL, s|pearson, ×|spearman, ×",
    ),
    "ranks": (ranks, "n|Features|xi, s|× a loop|omnibus, s|× a loop"),
    "threads": (threads, "n|pearson|xi|omnibus"),
    "memory": (memory, "n|MB beyond the inputs"),
    "markers": (markers, "Form|Classes|markers, s|illico, s|×"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 500, 5000])
    parser.add_argument("--share", type=float, default=0.01, help="of responses with a true pair")
    parser.add_argument("--responses", type=int, default=2000)
    parser.add_argument("--kinds", nargs="+", default=list(KINDS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with threadpool_limits(1):
        for part in options.parts:
            rows, header = PARTS[part]
            print_table(part, header.split("|"), rows(options))


if __name__ == "__main__":
    main()
