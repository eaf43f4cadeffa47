"""The level and power of `interactions`.

python -m benchmarks.study_interactions [tail] [few] [related] [power] [--runs N] [--only TEXT ...]
"""

import argparse

import numpy as np
from scipy import optimize, stats

import pyscreen as ps
from benchmarks import interaction_designs as designs
from benchmarks import related_designs
from benchmarks.timing import print_table
from pyscreen.stats.cox import PartialLikelihood

TAIL_LEVELS, FEW_LEVELS = (1e-4, 1e-5, 1e-6), (0.05, 0.01, 0.001)
RELATED = (
    "4 against 4 donors",
    "20 against 20, unequal",
    "6 donors in both conditions",
    "panel of 50",
    "panel of 20, binary",
    "panel of 50, censored",
    "series of 300, AR 0.9",
    "series, random walk",
)


def null_pvalues(name, runs, n, p, keep):
    for seed in range(runs):
        X, y, options = designs.DESIGNS[name](np.random.default_rng([seed, *name.encode()]), n, p)
        yield ps.interactions(X, y, fdr=None, keep=keep, n_jobs=1, **options)


def level_row(name, runs, n, p, levels):
    pairs = p * (p - 1) // 2
    found = list(null_pvalues(name, runs, n, p, min(pairs, int(3 * levels[0] * pairs) + 30)))
    pvalues = np.concatenate([each.pvalues for each in found])
    rates = [f"{np.sum(pvalues <= level) / (level * pairs * runs):.2f}" for level in levels]
    return name, *rates, f"{np.mean([each.qvalues[0] <= 0.05 for each in found]):.2f}"


def related_row(name, runs, p=30):
    pvalues = []
    for seed in range(runs):
        data = related_designs.DESIGNS[name](np.random.default_rng(seed), p)
        found = ps.interactions(data.X, data.y, fdr=None, keep=p * p, n_jobs=1, **data.options)
        pvalues.extend(found.pvalues)
    return name, *(f"{np.mean(np.less_equal(pvalues, level)) / level:.2f}" for level in FEW_LEVELS)


def likelihood_ratio(loss, design):
    """The p-value of the last column. `loss` gives its value and its slope in the index."""

    def least(columns):
        def objective(slopes):
            value, slope = loss(columns @ slopes)
            return value, slope @ columns

        return optimize.minimize(objective, np.zeros(columns.shape[1]), jac=True).fun

    return stats.chi2.sf(2 * (least(design[:, :-1]) - least(design)), 1)


def t_test(design, y):
    product, rest = design[:, -1], design[:, :-1]
    both = np.column_stack([product, y])
    left = both - rest @ np.linalg.lstsq(rest, both, rcond=None)[0]
    r, df = np.corrcoef(left.T)[0, 1], len(y) - np.linalg.matrix_rank(design)
    return 2 * stats.t.sf(abs(r) * np.sqrt(df / (1 - r * r)), df)


def log_t_test(design, y):
    return t_test(design, np.log(y))


def logistic_test(design, y):
    def loss(index):
        return np.logaddexp(0, index).sum() - index @ y, stats.logistic.cdf(index) - y

    return likelihood_ratio(loss, design)


def poisson_test(design, y):
    return likelihood_ratio(
        lambda index: (np.exp(index).sum() - index @ y, np.exp(index) - y), design
    )


def cox_test(design, y):
    order = np.argsort(y.time)
    cox = PartialLikelihood(y.time[order], y.event[order])

    def loss(index):
        value, residuals, _ = cox.evaluate(index)
        return value, -residuals

    return likelihood_ratio(loss, design[order, 1:])


# The features, the main effects, y, the interaction's size, and the test that suits that model.
# It is told the sum of the main effects, and allows for the two features' lines and squares.
POWER = {
    "no main effects": (designs.normal, designs.nothing, designs.continuous, 0.2, t_test),
    "two lines": (designs.normal, designs.two_lines, designs.continuous, 0.2, t_test),
    "lines, r = 0.8": (designs.chained, designs.lines, designs.continuous, 0.2, t_test),
    "curves, r = 0.8": (designs.chained, designs.curves, designs.continuous, 0.2, t_test),
    "heavy tails": (designs.chained, designs.lines, designs.heavy, 0.3, t_test),
    "exp of lines": (designs.chained, designs.lines, designs.exponentiated, 0.2, log_t_test),
    "genotypes": (designs.genotypes, designs.two_lines, designs.continuous, 0.2, t_test),
    "binary": (designs.normal, designs.two_lines, designs.binary, 0.55, logistic_test),
    "genotypes, binary": (designs.genotypes, designs.nothing, designs.binary, 0.38, logistic_test),
    "rare class": (designs.normal, designs.nothing, designs.rare_class, 0.7, logistic_test),
    "counts": (designs.normal, designs.lines, designs.counts, 0.25, poisson_test),
    "censored": (designs.chained, designs.lines, designs.censored, 0.45, cox_test),
}


def power_row(name, runs, n=1000, p=200):
    features, mains, response, size, test = POWER[name]
    level, ours, theirs = 0.05 / (p * (p - 1) / 2), [], []
    for seed in range(runs):
        X, y, _ = designs.design(features, mains, response)(np.random.default_rng(seed), n, p, size)
        found, Z = ps.interactions(X, y, n_jobs=1), stats.zscore(X)
        ours.append((found.pvalues[(found.pairs == [0, 5]).all(axis=1)] <= level).any())
        own = Z[:, [0, 5]]
        design = np.column_stack([np.ones(n), mains(Z), own, own**2, own.prod(axis=1)])
        theirs.append(test(design, y) <= level)
    return name, f"{np.mean(ours):.2f}", f"{np.mean(theirs):.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["tail", "few", "related", "power"])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--only", nargs="*", default=[""])
    options = parser.parse_args()

    def chosen(names):
        return [name for name in names if any(text in name for text in options.only)]

    for table, p, levels in ("tail", 1000, TAIL_LEVELS), ("few", 12, FEW_LEVELS):
        if table in options.tables:
            n, names = options.rows, chosen(designs.DESIGNS)
            print_table(
                f"Level over nominal, n = {n}, p = {p}, {options.runs} runs",
                ["Design", *(f"{level:g}" for level in levels), "Any at 5% FDR"],
                (level_row(name, options.runs, n, p, levels) for name in names),
            )
    if "related" in options.tables:
        print_table(
            f"Level over nominal with groups or serial, p = 30, {options.runs} runs",
            ["Design", *(f"{level:g}" for level in FEW_LEVELS)],
            (related_row(name, options.runs) for name in chosen(RELATED)),
        )
    if "power" in options.tables:
        print_table(
            f"Power at Bonferroni's level, n = 1000, p = 200, {options.runs} runs",
            ["Design", "interactions", "Parametric test"],
            (power_row(name, options.runs) for name in chosen(POWER)),
        )


if __name__ == "__main__":
    main()
