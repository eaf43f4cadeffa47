"""The FDR of `associate` under correlation, and how closely its sieve follows a loop over `screen`.

python -m benchmarks.study_associations [--parts fdr sieve] [--runs 100]
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

import pyscreen as ps
from benchmarks.timing import print_table

METHODS = ("omnibus", "xi", "spearman", "pearson")
FDR, BLOCK = 0.1, 10


def correlated(rng: Generator, n: int, p: int, r: float) -> Any:
    shared = rng.standard_normal((n, p // BLOCK)).repeat(BLOCK, axis=1)
    return np.sqrt(r) * shared + np.sqrt(1 - r) * rng.standard_normal((n, p))


def eqtls(rng: Generator, n: int, p: int, q: int, size: float) -> tuple[Any, Any, Any]:
    """Genotypes in blocks, and responses in modules. Each of the first fifth has one cause."""
    cut = stats.norm.ppf(rng.uniform(0.05, 0.5, p))
    X = sum((correlated(rng, n, p, 0.9) < cut).astype(np.int8) for _ in range(2))
    Y, causes = correlated(rng, n, q, 0.6), rng.integers(0, p, q // 5)
    Y[:, : q // 5] += size / np.sqrt(n) * X[:, causes] / np.maximum(X[:, causes].std(axis=0), 0.1)
    is_true = np.zeros((p, q), bool)
    is_true[:, : q // 5] = np.arange(p)[:, None] // BLOCK == causes // BLOCK
    return X, Y, is_true


def fdr_rows(runs: int) -> Iterator[list[object]]:
    for name in "Normal responses", "Log-normal responses", "Two confounders, given":
        row: list[object] = [name]
        for method in METHODS:
            if method == "xi" and "given" in name:
                row.append("")
                continue
            false, level = [], []
            for seed in range(runs // (5 if "given" in name else 1)):
                rng = np.random.default_rng(seed)
                (X, Y, is_true), given = eqtls(rng, 200, 1000, 200, 6), None
                if "given" in name:
                    given = rng.standard_normal((200, 2))
                    X = X + 0.3 * given @ rng.standard_normal((2, 1000))
                    Y = Y + 0.7 * given @ rng.standard_normal((2, 200))
                Y = np.exp(Y) if "Log" in name else Y
                found = ps.associate(X, Y, method, fdr=FDR, given=given, n_jobs=1)
                wrong = np.count_nonzero(~is_true[found.features, found.responses])
                false.append(wrong / max(len(found.features), 1))
                level.append(np.mean(found.best.pvalues[~is_true.any(axis=0)] <= 0.05))
            row.append(f"{np.mean(false):.3f} ({np.mean(level):.3f})")
        yield row


def sieve_rows(runs: int) -> Iterator[list[object]]:
    designs = "Genotypes", "Continuous", "3% missing", "Five covariates", "Their interaction too"
    for name in designs:
        row: list[object] = [name]
        for method in METHODS:
            if method == "xi" and name in designs[3:]:
                row.append("")
                continue
            looped = both = 0
            for seed in range(max(runs // 50, 1)):
                rng = np.random.default_rng(seed)
                (X, Y, _), given = eqtls(rng, 200, 500, 200, 10 if method == "xi" else 6), None
                X = X + 0.3 * rng.standard_normal(X.shape) if name == "Continuous" else X
                X = np.where(rng.random(X.shape) < 0.03, np.nan, X) if "missing" in name else X
                if name in designs[3:]:
                    given = rng.standard_normal((200, 5))
                    Y = Y + given @ rng.standard_normal((5, 200)) / 2
                    Y += (name == designs[4]) * 0.7 * given[:, :1] * given[:, 1:2]
                options: dict[str, Any] = {"given": given, "n_jobs": 1}
                pvalues = np.array([ps.screen(X, y, method, **options).pvalues for y in Y.T]).T
                passes = (
                    stats.false_discovery_control(pvalues.ravel()).reshape(pvalues.shape) <= FDR
                )
                found = ps.associate(X, Y, method, fdr=FDR, **options)
                looped, both = (
                    looped + passes.sum(),
                    both + passes[found.features, found.responses].sum(),
                )
            row.append(f"{both} of {looped}")
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=["fdr", "sieve"])
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    if "fdr" in options.parts:
        title = f"Realised rate at fdr={FDR} (null responses whose best has p ≤ 0.05)"
        print_table(title, ["Design", *METHODS], fdr_rows(options.runs))
    if "sieve" in options.parts:
        title = "Pairs found, of those that a loop over screen passes"
        print_table(title, ["Design", *METHODS], sieve_rows(options.runs))


if __name__ == "__main__":
    main()
