"""Designs in which features matter through curves, factors, products, gaps or classes.

Each gives X, y and the set of true columns.
"""

import numpy as np
import pandas as pd

import pyscreen as ps


def _with_factors(X, rng, levels):
    """A frame whose leading columns are factors with these numbers of levels, and their codes."""
    codes = [rng.choice(k, len(X), p=rng.dirichlet(np.full(k, 5))) for k in levels]
    frame = pd.DataFrame(X).add_prefix("x")
    for k, each in enumerate(codes):
        frame[f"x{k}"] = pd.Categorical.from_codes(each, [f"L{j}" for j in range(levels[k])])
    return frame, codes


def _censored(index, rng):
    time, end = (
        np.exp(index) * rng.exponential(size=len(index)) ** 0.5,
        rng.exponential(size=len(index)),
    )
    end *= 2 * np.median(time)
    return ps.Survival(np.minimum(time, end), time <= end)


def _classes(indices, rng):
    return np.array(list("abcdefghij"))[
        (indices.T + rng.gumbel(size=indices.T.shape)).argmax(axis=1)
    ]


def nonlinear(name, seed, n=400, p=1000):
    rng = np.random.default_rng(seed)
    X, e = rng.standard_normal((p, n)).T, rng.standard_normal(n)
    x = X.T
    match name:
        case "Friedman 1":
            x = rng.random((p, n))
            y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
            return x.T, y + e, range(5)
        case "additive curves":
            y = x[0] + 0.7 * x[1] ** 2 + np.sin(2 * x[2]) + 1.2 * np.abs(x[3])
            return X, y + 0.5 * e, range(4)
        case "products":
            return X, x[0] + x[0] * x[1] + x[2] * x[3] + 0.5 * e, range(4)
        case "XOR":
            return X > 0, (x[0] > 0) ^ (x[1] > 0) ^ (rng.random(n) < 0.15), range(2)
        case "correlated curves":
            for k in range(1, p):
                x[k] = 0.6 * x[k - 1] + 0.8 * x[k]
            return X, x[0] ** 2 + x[5] + x[10] * x[15] + 0.5 * e, (0, 5, 10, 15)
        case "skewed curves":
            return np.exp(X), x[0] + 0.6 * x[1] ** 2 + np.tanh(2 * x[2]) + 0.5 * e, range(3)
        case "factors":
            frame, codes = _with_factors(X, rng, [2, 4, 12, *[3, 8, 50] * 10])
            effects = codes[0] + np.array([0, 1, -0.5, 0.5])[codes[1]] + np.cos(2 * codes[2])
            return frame, effects + 0.5 * x[40] + e * 0.7, (0, 1, 2, 40)
        case "dose × sex":
            frame, codes = _with_factors(X, rng, [2, 3, *[2, 5] * 10])
            y = (2 * codes[0] - 1) * x[40] + (codes[1] - 1) * x[41] + x[41]
            return frame, y + 0.7 * e, (0, 1, 40, 41)
        case "informative gap":
            y = x[0] + 1.2 * (gap := rng.random(n) < 0.2) + 0.7 * e
            X[rng.random((n, p)) < 0.05] = np.nan
            x[1, gap] = np.nan
            return X, y, range(2)
        case "four classes":
            indices = np.array([2 * x[0], 2 * x[1], -2 * x[0] + 2 * x[2], 0 * e])
            return X, _classes(indices, rng), range(3)
        case "classes, curved":
            indices = np.array([2 * x[0], 1.5 * x[1] ** 2 - 1.5, 3 * x[2] * x[3]])
            return X, _classes(indices, rng), range(4)
        case "censored, curved":
            return X, _censored(0.8 * x[0] + 0.5 * x[1] ** 2 + 0.7 * x[0] * x[2], rng), range(3)
    raise ValueError(name)


NONLINEAR = (
    "Friedman 1",
    "additive curves",
    "products",
    "XOR",
    "correlated curves",
    "skewed curves",
    "factors",
    "dose × sex",
    "informative gap",
    "four classes",
    "classes, curved",
    "censored, curved",
)


def noise(name, seed, n=200, p=1000):
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((p, n)).T, rng.standard_normal(n)
    if name == "unequal spread":
        y *= np.exp(X[:, 0])
    elif name == "a common scale":
        scale = 1 / np.abs(rng.standard_normal(n))
        X, y = X * scale[:, None], y * scale
    elif name == "heavy tails":
        X, y = rng.standard_cauchy((n, p)), rng.standard_cauchy(n)
    elif name.startswith("50-level factors"):
        X = _with_factors(X[:, : p // 5], rng, [50] * (p // 10))[0]
    elif name == "gaps":
        X[rng.random((n, p)) < rng.uniform(0, 0.3, p)] = np.nan
    elif name == "genotypes, rare class":
        X = rng.binomial(2, rng.uniform(0.02, 0.5, p), (n, p))
    elif name == "five classes":
        y = rng.choice(list("abcde"), n, p=[0.4, 0.3, 0.15, 0.1, 0.05])
    elif name == "censored":
        y = _censored(np.zeros(n), rng)
    return X, y > np.quantile(y, 0.92) if name.endswith("rare class") else y, ()


NOISE = (
    "normal",
    "unequal spread",
    "a common scale",
    "heavy tails",
    "50-level factors",
    "50-level factors, rare class",
    "gaps",
    "genotypes, rare class",
    "five classes",
    "censored",
)


def many_signals(rho, seed, n=200, p=1000, size=20):
    """Effects of 0.5 to 1.5, and noise of 0.4 of the signal's sd, on autoregressive features."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((p, n))
    for k in range(1, p if rho else 0):
        x[k] = rho * x[k - 1] + np.sqrt(1 - rho**2) * x[k]
    support = rng.choice(p, size, replace=False)
    z = (rng.uniform(0.5, 1.5, size) * rng.choice([-1, 1], size)) @ x[support]
    return x.T, z + 0.4 * z.std() * rng.standard_normal(n), support


def proxies(seed, n=200, p=1000, r=0.9):
    """Columns 0, 9 and 18 matter, and each is followed by eight that correlate with it by `r`."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((p, n))
    for k in 0, 9, 18:
        x[k + 1 : k + 9] = r * x[k] + np.sqrt(1 - r * r) * x[k + 1 : k + 9]
    return x.T, 0.5 * (x[0] - x[9] + x[18]) + rng.standard_normal(n), (0, 9, 18)


def hypercube(seed, n=2000, is_shuffled=True, class_sep=1.0):
    """Madelon's recipe: 32 clusters on a 5-cube, 15 combinations of its axes, and 480 of noise.

    With 16 clusters a class scikit-learn labels the corners in turn, so that one axis is the class.
    `is_shuffled` labels them at random, as Madelon did.
    """
    from sklearn.datasets import make_classification

    X, clusters = make_classification(
        n, 500, n_informative=5, n_redundant=15, n_classes=32 if is_shuffled else 2,
        n_clusters_per_class=1 if is_shuffled else 16, shuffle=False, random_state=seed,
        class_sep=class_sep,
    )  # fmt: skip
    rng = np.random.default_rng(seed)
    y = rng.permutation(32)[clusters] % 2 if is_shuffled else clusters
    order = rng.permutation(n)
    return X[order], y[order], range(20)


def gaps_and_correlates(seed, n=1000, p=200):
    """Three of four true features have a close correlate, and a fifth of all cells are missing."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    X[:, 3:6] = 0.85 * X[:, :3] + 0.53 * X[:, 3:6]
    y = X[:, :3] @ [1, -1, 1] + 0.5 * X[:, 9] + 0.5 * rng.standard_normal(n)
    X[rng.random(X.shape) < 0.2] = np.nan
    return X, y, (0, 1, 2, 9)


def confounded(kind, seed, n=300, p=200, effect=1.0):
    """Every feature follows a curve in the covariates, as y does. The first has an `effect` too.

    The options of `select` come last.
    """
    rng = np.random.default_rng(seed)
    if kind == "library size":
        given = np.exp(rng.normal(8, 0.8, (n, 1)))
        X = np.log1p(rng.poisson(given * rng.uniform(0.002, 0.02, p)))
        y = np.log(given[:, 0]) + 0.3 * rng.standard_normal(n)
    else:
        given = rng.standard_normal((n, 2))
        X = given[:, :1] ** 2 * rng.uniform(0, 1, p) + rng.standard_normal((n, p))
        y = given[:, 0] ** 2 + given[:, 1] + rng.standard_normal(n)
    X[:, 0] += (own := rng.standard_normal(n))
    return X, y + effect * own, (0,) if effect else (), {"given": given}
