"""Tables 1 to 3 of the concordance paper's supplement, on our reconstruction of its designs.

Usage: python -m benchmarks.study_selection_tables [RUNS]. The slower PSIS and VSIS get a quarter.
"""

import sys
import warnings

import numpy as np

import pyscreen as ps
from benchmarks.selection_designs import oracle_coef, unit
from benchmarks.timing import print_table

METHODS = ("PC-SS", "GC-SS", "PSIS", "VSIS")
PAPER_ORACLE = {"nonlinear": 0.064, "poisson": 0.063, "ordinal": 0.069}
# For each method: the share that includes the truth, the median and mean size, the median error.
PAPER = {
    ("nonlinear", 0): [
        (0.98, 5, 5.16, 0.068),
        (0.94, 5, 4.84, 0.068),
        (0.85, 6, 5.90, 0.751),
        (0.99, 37, 30.77, 2.752),
    ],
    ("nonlinear", 0.5): [
        (0.97, 5, 4.99, 0.066),
        (0.94, 5, 4.82, 0.067),
        (0.87, 6, 6.02, 0.735),
        (0.99, 37, 31.64, 2.688),
    ],
    ("poisson", 0): [
        (0.96, 5, 4.99, 0.063),
        (0.94, 5, 4.82, 0.067),
        (0.98, 5, 5.07, 1.001),
        (0.99, 5, 5.04, 0.999),
    ],
    ("poisson", 0.5): [
        (0.97, 5, 5.02, 0.066),
        (0.92, 5, 4.71, 0.065),
        (0.98, 5, 5.07, 1.006),
        (1.00, 37, 5.11, 1.002),
    ],
    ("ordinal", 0): [
        (0.95, 5, 5.05, 0.074),
        (0.90, 5, 4.64, 0.071),
        (0.83, 5, 5.52, 0.522),
        (0.84, 5, 5.29, 0.655),
    ],
    ("ordinal", 0.5): [
        (0.97, 5, 5.10, 0.075),
        (0.88, 5, 4.50, 0.071),
        (0.84, 5, 5.61, 0.500),
        (0.86, 5, 5.49, 0.686),
    ],
}


def coefficients(method, design, X, y, seed):
    if method in ("PC-SS", "GC-SS"):
        return ps.select(X, y, method.lower(), seed=seed, n_jobs=1).coef
    # With these dispersions, the criterion is the one that R's SIS calls BIC.
    family, dispersion = ("gaussian", 1) if design == "nonlinear" else ("poisson", 2)
    variant = "permutation" if method == "PSIS" else "vanilla"
    options = {"family": family, "variant": variant, "tune": "bic", "dispersion": dispersion}
    return ps.select(X, y, "isis", seed=seed, n_jobs=1, **options).coef


def rows(design, runs):
    for rho in 0, 0.5:
        outcomes, oracle = {method: [] for method in METHODS}, []
        for seed in range(runs):
            X, y, support, beta = ps.datasets.selection_design(design, rho=rho, seed=seed)
            oracle.append(np.linalg.norm(oracle_coef(X, y, support) - beta))
            for method in METHODS[: 2 if seed % 4 else 4]:
                coef = coefficients(method, design, X, y, seed)
                errors = np.linalg.norm([coef - beta, unit(coef) - beta], axis=1)
                outcomes[method].append((coef[support].all(), np.count_nonzero(coef), *errors))
        for method, paper in zip(METHODS, PAPER[design, rho], strict=True):
            includes, sizes, errors, rescaled = np.transpose(outcomes[method])
            yield (
                str(rho),
                method,
                f"{includes.mean():.3f} ({paper[0]:.2f})",
                f"{np.median(sizes):g} ({paper[1]})",
                f"{sizes.mean():.2f} ({paper[2]:.2f})",
                f"{np.median(errors):.3f} ({paper[3]:.3f})",
                f"{np.median(rescaled):.3f}",
            )
        error = f"{np.median(oracle):.3f}"
        yield str(rho), "oracle", "", "", "", f"{error} ({PAPER_ORACLE[design]})", error


def main():
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    warnings.simplefilter("once")
    header = ["ρ", "Method", "Includes the truth", "Median size", "Mean size", "Median error"]
    for number, design in enumerate(PAPER_ORACLE, 1):
        title = f"Table {number}: {design} (the paper's figures in brackets)"
        print_table(title, [*header, "Error at unit length"], rows(design, runs))


if __name__ == "__main__":
    main()
