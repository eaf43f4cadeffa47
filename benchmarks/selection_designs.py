"""Designs away from the paper's, and the peers that selection is compared with."""

import warnings

import numpy as np

import pyscreen as ps

VARIANTS = (
    "1 feature",
    "10 unequal",
    "20 unequal",
    "autoregressive 0.8",
    "t3 features",
    "t1 features",
    "multivariate t1",
    "genotypes",
    "90% zeros",
    "mixed units",
    "binary y",
    "40% censored",
)


def variant(name, seed, n=400, p=1000):
    """A linear index plus normal noise of half its spread, so that abess's model is the right one.

    The noise does not grow with heavy tails. Returns X, y, the true columns and the unit-length β.
    """
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((p, n)).T
    size = int(name.split()[0]) if name.endswith(("feature", "unequal")) else 5
    weights = np.linspace(1, 0.4 if name.endswith("unequal") else 1, size)
    support = np.sort(rng.choice(p, size, replace=False))
    if name == "autoregressive 0.8":
        for column in range(1, p):
            X[:, column] = 0.8 * X[:, column - 1] + 0.6 * X[:, column]
        support = np.array([0, 3, 6, 9, 12])
    elif name in ("t3 features", "t1 features"):
        X = rng.standard_t(int(name[1]), (n, p))
    elif name == "multivariate t1":
        X /= np.abs(rng.standard_normal((n, 1)))
    elif name == "genotypes":
        X = rng.binomial(2, rng.uniform(0.1, 0.5, p), (n, p)).astype(float)
    elif name == "90% zeros":
        X = rng.exponential(size=(n, p)) * (rng.random((n, p)) < 0.1)
    beta = np.zeros(p)
    beta[support] = weights * (-1) ** np.arange(size) / np.linalg.norm(weights)
    z = X @ beta
    spread = 1 if "t1" in name else z.std()
    y = z + 0.5 * spread * rng.standard_normal(n)
    if name == "mixed units":
        units = 10 ** rng.uniform(-4, 4, p)
        X, beta = X * units, unit(beta / units)
    elif name == "binary y":
        y = (y > 0).astype(float)
    elif name == "40% censored":
        time, end = np.exp(z) * rng.exponential(size=n) ** 0.5, 1.6 * rng.exponential(size=n)
        y = ps.Survival(np.minimum(time, end), time <= end)
    return X, y, support, beta


def unit(coef):
    return coef / (np.linalg.norm(coef) or 1)


def abess_coef(X, y, counts=False):
    """abess at its defaults, in the family that suits y. Higher goes with a longer life."""
    import abess

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if isinstance(y, ps.Survival):
            return -abess.CoxPHSurvivalAnalysis().fit(X, np.column_stack([y.time, y.event])).coef_
        if len(np.unique(y)) == 2:
            return abess.LogisticRegression().fit(X, y).coef_
        return (abess.PoissonRegression if counts else abess.LinearRegression)().fit(X, y).coef_


def oracle_coef(X, y, support):
    """The unpenalised maximum of the smoothed C-statistic on the true columns."""
    empty = np.zeros((len(X), 1))
    coef = np.zeros(X.shape[1])
    coef[support] = ps.select(empty, y, "gc-ss", given=X[:, support], n_jobs=1).given_coef
    return coef
