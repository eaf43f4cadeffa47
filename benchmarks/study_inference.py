"""The levels and coverage of what `select` and `cross_validate` print.

Usage: python -m benchmarks.study_inference [covariates] [weak] [strong] [noise] [folds]
    [related] [--runs N]
"""

import warnings

import numpy as np

import pyscreen as ps
from benchmarks.parts import run_parts
from benchmarks.related_designs import DESIGNS
from benchmarks.timing import print_table

N, P = 200, 1000
LARGE = 200_000  # rows from which a target is worked out


def censored(latent, rng):
    time, end = np.exp(latent), rng.exponential(3, len(latent))
    return ps.Survival(np.minimum(time, end), time <= end)


def noisy(index, rng):
    return index + rng.standard_normal(len(index))


# Each response to an index, and the options of `select`.
RESPONSES = {
    "continuous": (lambda z, rng: np.exp(noisy(z, rng)), {}),
    "binary": (lambda z, rng: noisy(1.3 * z, rng) > 0.5, {}),
    "ordinal": (lambda z, rng: np.digitize(noisy(z, rng), [-1, 0, 0.5, 1.5]), {}),
    "censored": (lambda z, rng: censored(noisy(1.2 * z, rng), rng), {}),
    "isis, Gaussian": (noisy, {"method": "isis"}),
    "isis, binomial": (lambda z, rng: 2.4 * z > rng.logistic(size=len(z)), {"method": "isis"}),
    "isis, overdispersed Poisson": (
        lambda z, rng: rng.poisson(np.exp(0.8 * z) * rng.gamma(3, 0.5, len(z))),
        {"method": "isis", "family": "poisson"},
    ),
    "isis, Cox": (
        lambda z, rng: censored(1.3 * z + np.log(rng.exponential(size=len(z))), rng),
        {"method": "isis"},
    ),
}


def null_covariate(design, rng, n):
    """Features, covariates of which the last has no effect, and the index."""
    X, Z = rng.standard_normal((n, 20)), rng.standard_normal((n, 2))
    if design == "all noise":
        return X, Z, np.zeros(n)
    if design == "rare covariate":
        Z[:, 1] = np.arange(n) < 6
        return X, Z, X[:, 0] + Z[:, 0]
    Z[:, 1] += X[:, 0]
    if design == "tracks a skewed feature":
        X[:, 0] = np.exp(X[:, 0])
    return X, Z, X[:, 0] - 0.5 * Z[:, 0]


def covariates(runs):
    designs = ["all noise", "tracks a feature", "tracks a skewed feature", "rare covariate"]

    def level(response, design):
        draw, options = RESPONSES[response]
        pvalues = []
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            X, Z, index = null_covariate(design, rng, N)
            if "Poisson" in response:
                index = np.minimum(index, 1e3) / (3 if "skewed" in design else 1)
            fit = ps.select(X, draw(index, rng), given=Z, n_jobs=1, **options)
            pvalues.append(fit.table()["pvalue"][-1])
        return float(np.mean(np.array(pvalues) < 0.05))

    rows = ([name, *(level(name, design) for design in designs)] for name in RESPONSES)
    print_table("A covariate with no effect: the share of p < 0.05", ["y", *designs], rows)


def coverage(response, effects, p, runs):
    """Of the true features: the share found; and of those, covered, and with p < 0.05."""
    draw, options = RESPONSES[response]
    k, rng = len(effects), np.random.default_rng(1)
    X = rng.standard_normal((LARGE, k))
    targets = ps.select(X, draw(X @ effects, rng), n_jobs=1, **options).estimates[:k]
    outcomes = []
    for seed in range(runs):
        rng = np.random.default_rng([seed, k])
        X = rng.standard_normal((N, p))
        fit = ps.select(X, draw(X[:, :k] @ effects, rng), n_jobs=1, **options)
        table = fit.table()
        for row, j in enumerate(fit.lines[fit.lines < k]):
            low, high, estimate, error = (
                table[name][row] for name in ("lower", "upper", "estimate", "std_error")
            )
            # A likelihood's estimate is its coefficient times the sd of this sample.
            target = targets[j] * (X[:, j].std() if fit.method == "isis" else 1)
            plain = abs(estimate - target) < 1.96 * error
            outcomes.append((low <= target <= high, plain, table["pvalue"][row] < 0.05))
    return [len(outcomes) / (k * runs), *np.mean(outcomes, axis=0).tolist()]


_COVERAGE = ["Found", "Covered", "By ±1.96 errors", "p < 0.05"]


def weak(runs):
    rows = ([name, *coverage(name, np.full(5, 0.25), P, runs)] for name in RESPONSES)
    print_table("Five weak features among 1,000", ["y", *_COVERAGE], rows)


def strong(runs):
    designs = {"one": np.array([0.7]), "three": np.array([1.2, -0.8, 0.8])}
    rows = (
        [name, label, *coverage(name, effects, 50, runs)]
        for name in RESPONSES
        for label, effects in designs.items()
    )
    print_table("Strong features among 50", ["y", "Features", *_COVERAGE], rows)


def noise(runs):
    def row(name):
        draw, options = RESPONSES[name]
        tables = []
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            X, y = rng.standard_normal((N, 200)), draw(np.zeros(N), rng)
            tables.append(ps.select(X, y, tune="bic", max_features=5, n_jobs=1, **options).table())
        pvalues = [table["pvalue"] for table in tables]
        errors = [(table["lower"] > 0) | (table["upper"] < 0) for table in tables]
        return [
            name,
            float(np.mean(list(map(len, pvalues)))),
            float(np.mean([(each < 0.05).any() for each in pvalues])),
            float(np.concatenate(errors).mean()),
        ]

    header = ["y", "False features", "Runs with a p < 0.05", "Intervals that miss 0"]
    print_table('Noise, let in by tune="bic"', header, map(row, RESPONSES))


def folds(runs):
    def row(count, name):
        covered = []
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            X, Z = rng.standard_normal((N, 10)), rng.standard_normal((N, count))
            result = ps.cross_validate(X, RESPONSES[name][0](np.zeros(N), rng), given=Z, n_jobs=1)
            covered.append(abs(result.concordance - 0.5) <= 1.96 * result.std_error)
        return name, count, float(np.mean(covered))

    cells = [(1, "continuous"), (3, "continuous"), (3, "binary"), (3, "censored")]
    header = ["y", "Covariates", "95% intervals that cover 0.5"]
    print_table("cross_validate on noise", header, (row(*cell) for cell in cells))


def related(runs):
    def row(name):
        outcomes = []
        for seed in range(max(runs // 5, 1)):
            X, y, options, *_ = DESIGNS[name](np.random.default_rng(seed), 20)
            result = ps.cross_validate(X, y, folds=4, goal="predict", n_jobs=1, **options)
            pvalue = ps.select(X, y, given=[0], n_jobs=1, **options).table()["pvalue"][-1]
            error = result.concordance - 0.5
            margin = 1.96 * result.std_error
            outcomes.append(
                (result.concordance, abs(error) <= margin, error > margin, pvalue < 0.05)
            )
        return [name, *np.mean(outcomes, axis=0).tolist()]

    names = ["4 against 4 donors", "20 against 20, unequal", "panel of 50", "series of 300, AR 0.9"]
    header = ["Design", "C-index", "Covers 0.5", "Lies above", "A null covariate's p < 0.05"]
    print_table("Noise on related rows", header, map(row, names))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (covariates, weak, strong, noise, folds, related)}
    warnings.filterwarnings("ignore", "The solver did not converge")
    run_parts(parts, __doc__, runs=400)
