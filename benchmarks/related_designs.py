"""Studies whose rows are related and whose features are all noise, for `study_related`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import signal, stats

import pyscreen as ps


class Study(NamedTuple):
    X: Any
    y: Any
    options: dict[str, Any]  # of `screen`
    # A true feature is a null one plus a multiple of `news`, and `right` is the test to match.
    news: Any = None
    right: Callable[[Any], Any] | None = None


Draw = Callable[[Generator, int], Study]


def labels_of(rng: Generator, count: int, size: int, equal: bool) -> Any:
    sizes = np.full(count, size) if equal else np.geomspace(2, 5 * size, count).astype(int)
    return np.repeat(np.arange(count), rng.permutation(sizes))


def by_group(rng: Generator, labels: Any, p: int, news: Any = 0) -> Any:
    """Normal and count features, whose groups differ little or much, also in their slopes."""
    count, n = labels.max() + 1, len(labels)
    sds = rng.lognormal(-0.7, 0.6, p)
    effects = rng.standard_normal((count, p))[labels]
    effects += np.reshape(news, (-1, 1)) * rng.standard_normal((count, p))[labels]
    X = sds * effects + rng.standard_normal((n, p))
    counts = slice(3 * p // 4, p)
    X[:, counts] = rng.poisson(
        np.exp(np.minimum((sds * effects)[:, counts], 5) + rng.uniform(-4, 2, p)[counts])
    )
    return X


def means_of(X: Any, cells: Any) -> Any:
    indicators = cells == np.unique(cells)[:, None]
    return indicators @ X / indicators.sum(axis=1, keepdims=True)


def donors(count: int, cases: int, equal: bool) -> Draw:
    def draw(rng: Generator, p: int) -> Study:
        labels = labels_of(rng, count, max(300 // count, 4), equal)

        def pseudobulk(X: Any) -> Any:
            return stats.ttest_ind(*np.split(means_of(X, labels), [cases])).pvalue

        y = labels < cases
        return Study(by_group(rng, labels, p), y, {"groups": labels}, y, pseudobulk)

    return draw


def both_conditions(count: int, equal: bool) -> Draw:
    def draw(rng: Generator, p: int) -> Study:
        labels = np.repeat(labels_of(rng, count, max(150 // count, 2), equal), 2)
        y = np.arange(len(labels)) % 2

        def paired(X: Any) -> Any:
            means = means_of(X, 2 * labels + y)
            return stats.ttest_rel(means[::2], means[1::2]).pvalue

        return Study(by_group(rng, labels, p, y - 0.5), y, {"groups": labels}, y, paired)

    return draw


def least_squares(covariance: Any, y: Any) -> Callable[[Any], Any]:
    """The mixed model's t test, with the true covariance of y."""
    whitener = np.linalg.inv(np.linalg.cholesky(covariance))

    def test(X: Any) -> Any:
        one, both = whitener.sum(axis=1, keepdims=True), whitener @ np.column_stack([y, X])
        both -= one @ (one.T @ both) / (one.T @ one)
        r = (
            both[:, 0]
            @ both[:, 1:]
            / np.linalg.norm(both[:, 0])
            / np.linalg.norm(both[:, 1:], axis=0)
        )
        return 2 * stats.t.sf(
            np.abs(r) * np.sqrt((len(y) - 2) / np.maximum(1 - r * r, 1e-15)), len(y) - 2
        )

    return test


def as_kind(rng: Generator, y: Any, kind: str) -> Any:
    if kind == "censored":
        return ps.Survival(np.exp(y), rng.random(len(y)) < 0.7)
    if kind == "classes":
        return np.digitize(y, np.quantile(y, [0.3, 0.6])).astype(str)
    return y > np.quantile(y, 0.8) if kind == "binary" else y


def panel(count: int, equal: bool, kind: str = "continuous") -> Draw:
    def draw(rng: Generator, p: int) -> Study:
        labels = labels_of(rng, count, max(300 // count, 2), equal)
        y = rng.standard_normal(count)[labels] + rng.standard_normal(len(labels))
        study = Study(by_group(rng, labels, p), as_kind(rng, y, kind), {"groups": labels})
        if kind != "continuous":
            return study
        covariance = (labels == labels[:, None]) + np.eye(len(labels))
        return study._replace(news=y, right=least_squares(covariance, y))

    return draw


def donors_with_covariates(rng: Generator, p: int) -> Study:
    labels = labels_of(rng, 12, 25, True)
    y, age = labels % 2, rng.standard_normal(12)[labels]
    depth = rng.standard_normal(len(labels)) + y / 2
    X = by_group(rng, labels, p)
    X[:, : 3 * p // 4] += (age + depth)[:, None]
    return Study(X, y, {"groups": labels, "given": np.column_stack([age, depth])})


def series(
    n: int, memory: float, kind: str = "continuous", count: int = 1, noise: float = 0
) -> Draw:
    def draw(rng: Generator, p: int) -> Study:
        shocks = rng.standard_normal((count, n, p + 1))
        first = (1 - memory**2) ** -0.5 if memory < 1 else 1  # the sd of a stationary series
        shocks[:, 0] *= first
        both = signal.lfilter([1], [1, -memory], shocks, axis=1).reshape(count * n, -1)
        y = both[:, 0] + noise * rng.standard_normal(count * n)
        options = {"serial": True, "groups": np.arange(count * n) // n if count > 1 else None}
        study = Study(both[:, 1:], as_kind(rng, y, kind), options)
        if kind != "continuous" or noise:
            return study
        steps = np.tril(memory ** np.abs(np.subtract.outer(*[np.arange(n)] * 2)))
        steps[:, 0] *= first
        return study._replace(
            news=y, right=least_squares(np.kron(np.eye(count), steps @ steps.T), y)
        )

    return draw


def relatives(populations: int, kind: str) -> Draw:
    """Sibships of four. Populations differ in their alleles and in the trait."""

    def draw(rng: Generator, p: int, n: int = 400) -> Study:
        family = np.arange(n) // 4
        population = np.arange(n // 4) % populations
        base = rng.uniform(0.05, 0.5, 4 * p)
        frequencies = rng.beta(9 * base, 9 * (1 - base), (populations, 4 * p))[population]
        parents = rng.random((2, 2, n // 4, 4 * p)) < frequencies
        passed = rng.random((2, n, 4 * p)) < 0.5
        G = np.where(passed, parents[:, 0][:, family], parents[:, 1][:, family]).sum(axis=0)
        scores = np.nan_to_num((G - G.mean(axis=0)) / (G.std(axis=0) + 1e-9))[:, p:]
        kinship = scores @ scores.T / scores.shape[1]
        y = scores @ rng.standard_normal(3 * p) / (3 * p) ** 0.5 + rng.standard_normal(n)
        y += 1.5 * (population[family] == 1)
        study = Study(G[:, :p] * 1.0, as_kind(rng, y, kind), {"kinship": kinship})
        if kind != "continuous":
            return study
        return study._replace(news=y, right=least_squares(kinship + np.eye(n), y))

    return draw


DESIGNS: dict[str, Draw] = {
    "3 against 3 donors": donors(6, 3, True),
    "4 against 4 donors": donors(8, 4, True),
    "4 against 4, unequal": donors(8, 4, False),
    "3 against 9 donors": donors(12, 3, True),
    "3 against 9, unequal": donors(12, 3, False),
    "20 against 20, unequal": donors(40, 20, False),
    "20 against 180 donors": donors(200, 20, True),
    "12 donors, given age and depth": donors_with_covariates,
    "6 donors in both conditions": both_conditions(6, True),
    "6 in both, unequal": both_conditions(6, False),
    "30 in both, unequal": both_conditions(30, False),
    "panel of 6": panel(6, True),
    "panel of 6, unequal": panel(6, False),
    "panel of 50": panel(50, True),
    "panel of 200, unequal": panel(200, False),
    "panel of 20, binary": panel(20, False, "binary"),
    "panel of 200, binary": panel(200, True, "binary"),
    "panel of 50, censored": panel(50, True, "censored"),
    "panel of 20, classes": panel(20, True, "classes"),
    "series of 60, AR 0.9": series(60, 0.9),
    "series of 300, AR 0.9": series(300, 0.9),
    "series of 300, AR 0.5": series(300, 0.5),
    "series, random walk": series(300, 1),
    "series, walk under noise": series(300, 1, noise=10),
    "series, binary": series(300, 0.9, "binary"),
    "series, binary walk": series(300, 1, "binary"),
    "series, 8 walks of 40": series(40, 1, count=8),
    "series, 50 of 6": series(6, 0.9, count=50),
    "kinship, sibships": relatives(1, "continuous"),
    "kinship, sibships, binary": relatives(1, "binary"),
    "kinship, three populations": relatives(3, "continuous"),
    "kinship, three populations, binary": relatives(3, "binary"),
}
