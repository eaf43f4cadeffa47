"""The level and the power of screens given covariates.

python -m benchmarks.study_given [METHOD ...] [--draws 40000] [--rows 20 100 ...] [--only NAME ...]

A cell has the share of null p-values below 0.01 and 0.001, over those levels; then the power at
0.001 over that of the t or F test in the right linear model. Half of the null features are
continuous, a quarter are genotypes and a quarter are mostly zero.
"""

import argparse
import math
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.special import expit

import pyscreen as ps
from benchmarks.given_designs import DESIGNS, MOST_ROWS, Study, indicators
from benchmarks.timing import print_table
from pyscreen.screening.methods import METHODS

LEVELS = np.array([1e-2, 1e-3])
LIMIT = 1.5
NULLS, SIGNALS = 400, 50  # features that share one draw of y and the covariates
RIGHT_POWER = 0.7


def level_cell(rates: Any, total: int) -> str:
    """From each draw's share below each level. Starred where the limit is clearly exceeded."""
    ratios = np.asarray(rates) / LEVELS
    # Features that share a y move together, so the error is at least that between the draws.
    errors = np.maximum(ratios.std(axis=0) / len(ratios) ** 0.5, (LIMIT / (LEVELS * total)) ** 0.5)
    means = ratios.mean(axis=0)
    return " ".join(
        f"{m:.2f}{'*' * int(m > LIMIT + 2 * e)}" for m, e in zip(means, errors, strict=True)
    )


def null_features(rng: Generator, study: Study) -> Any:
    n, quarter = len(study.mean), NULLS // 4
    u = stats.zscore(study.mean)
    X = np.empty((NULLS, n), np.float32)
    X[: 2 * quarter] = study.mean + study.sd * rng.standard_normal((2 * quarter, n), np.float32)
    X[2 * quarter : -quarter] = (rng.random((2, quarter, n), np.float32) < expit(u - 1)).sum(axis=0)
    X[-quarter:] = rng.random((quarter, n), np.float32) < expit(np.minimum(u, 3) - 4)
    return X


def true_features(rng: Generator, study: Study) -> tuple[Any, Any]:
    """Features that the right test finds with `RIGHT_POWER`, and its p-values."""
    n = len(study.mean)
    right = np.column_stack([study.mean, study.given]) if study.right is None else study.right
    basis = np.linalg.qr(np.column_stack([np.ones(n), right]))[0]
    is_classes = getattr(study.y, "dtype", np.dtype(float)).kind == "U"
    tested = indicators(study.y) if is_classes else study.news[:, None]
    tested = np.linalg.qr(tested - basis @ (basis.T @ tested))[0]
    count, df = tested.shape[1], n - basis.shape[1] - tested.shape[1]
    sizes = np.geomspace(5, 500, 200)
    powers = stats.ncf.sf(stats.f.isf(LEVELS[-1], count, df), count, df, sizes)
    size = math.sqrt(sizes[np.argmax(powers > RIGHT_POWER)])
    slope = size / np.linalg.norm(tested.T @ study.news)
    X = study.mean + slope * study.news + rng.standard_normal((SIGNALS, n))
    left = X - X @ basis @ basis.T
    explained = ((left @ tested) ** 2).sum(axis=1)
    f = explained / count / (((left**2).sum(axis=1) - explained) / df)
    return X.astype(np.float32), stats.f.sf(f, count, df)


def cell(method: str, name: str, n: int, draws: int) -> str:
    fewest, draw = DESIGNS[name]
    if not fewest <= n <= MOST_ROWS.get(name, n):
        return ""
    rng = np.random.default_rng([list(DESIGNS).index(name), n])
    rates, found, right = [], 0, 0
    for _ in range(max(2, round(draws / NULLS * min(1, (100 / n) ** 0.5)))):
        study = draw(rng, n)
        if not suits(method, study.y):
            return ""
        signals, right_pvalues = true_features(rng, study)
        X = np.vstack([null_features(rng, study), signals])
        if np.any(study.missing):
            X[:NULLS][rng.random((NULLS, n)) < study.missing] = np.nan
        pvalues = ps.screen(X.T, study.y, method, given=study.given, n_jobs=1).pvalues
        rates.append((pvalues[:NULLS, None] <= LEVELS).mean(axis=0))
        found += (pvalues[NULLS:] <= LEVELS[-1]).sum()
        right += (right_pvalues <= LEVELS[-1]).sum()
    return f"{level_cell(rates, NULLS * len(rates))}; {found / right:.2f}"


def follow_up_cell(method: str, share: float, n: int, draws: int) -> str:
    """No covariates, but a feature that sets the length of follow-up. Each y gives one draw."""
    rng, carrier, rates = np.random.default_rng(n), np.arange(n) < share * n, []
    for _ in range(draws):
        life, follow_up = rng.exponential(size=(2, n))
        follow_up *= np.where(carrier, 10, 0.3)
        y = ps.Survival(np.minimum(life, follow_up), life <= follow_up)
        if y.event.any():
            rates.append(ps.screen(carrier, y, method, n_jobs=1).pvalues[0] <= LEVELS)
    return level_cell(rates, len(rates))


def suits(method: str, y: Any) -> bool:
    if isinstance(y, ps.Survival):
        return METHODS[method].takes_censored
    return y.dtype.kind != "U" or METHODS[method].takes_classes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "methods", nargs="*", default=["omnibus", "spearman", "concordance", "pearson"]
    )
    parser.add_argument("--draws", type=int, default=40_000)
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 50, 100, 600, 10_000, 100_000])
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the designs' names")
    parser.add_argument("--follow-up", action="store_true", help="study that design instead")
    options = parser.parse_args()
    names = [name for name in DESIGNS if any(part in name for part in options.only)]
    for method in options.methods:
        rows = (
            [name, *(cell(method, name, n, options.draws) for n in options.rows)] for name in names
        )
        if options.follow_up:
            rows = (
                [
                    f"{share:.0%} followed longer",
                    *(follow_up_cell(method, share, n, options.draws // 10) for n in options.rows),
                ]
                for share in (0.5, 0.1)
            )
        print_table(method, ["Design", *(f"n = {n:,}" for n in options.rows)], rows)


if __name__ == "__main__":
    main()
