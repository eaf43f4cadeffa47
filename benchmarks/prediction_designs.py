"""The data of the prediction study: real sets with their folds, and simulations."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pyscreen as ps

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
NINE = ("alon", "shipp", "west", "gravier", "leukemia", "riboflavin", "eye", "wheat", "dlbcl")
LARGE = ("mice", "we8there")
CLASSES = {"sorlie": 6, "su": 2}  # with their repeats
FOLDS = 5
LINEAR = tuple(
    f"{count} {kind}" for count in (5, 20, 100) for kind in ("independent", "correlated")
)
CURVED = ("friedman", "additive", "products")
HEAVY = ("cauchy", "log-normal", "outliers")
SIMULATED = LINEAR + CURVED + HEAVY


def real_set(name):
    if name == "ames":
        import pandas as pd

        frame = pd.read_csv(DATA / "ames.csv.gz", keep_default_na=False)
        return frame, frame.pop("Sale_Price").to_numpy()
    data = np.load(DATA / f"{name}.npz")
    if name == "leukemia":
        return np.vstack([data["X"], data["X_test"]]), np.r_[data["y"], data["y_test"]]
    if "time" in data:
        return data["X"], ps.Survival(data["time"], data["event"].astype(bool))
    y = data["y"]
    if len(np.unique(y)) == 2:
        y = (y == np.unique(y)[1]).astype(int)
    return data["X"], y


def rows_of(data, rows):
    if isinstance(data, ps.Survival):
        return ps.Survival(data.time[rows], data.event[rows])
    return data[rows]


def splits(name: str, repeats: int) -> Iterator[tuple]:
    """X and y to train on, and X and y to test on: each fold of each repeat, or each run."""
    if name in SIMULATED:
        for seed in range(repeats):
            n = 200 if name in LINEAR else 400
            X, y = simulated(name, n + 2000, seed)
            yield X[:n], y[:n], X[n:], y[n:]
        return
    X, y = real_set(name)
    keys = [y.time, y.event] if isinstance(y, ps.Survival) else [y]
    for seed in range(repeats):
        rng, n = np.random.default_rng(seed), len(X)
        hands = rng.permuted(np.tile(np.arange(FOLDS), (-(-n // FOLDS), 1)), axis=1)
        folds = np.empty(n, int)
        folds[np.lexsort([rng.random(n), *keys])] = hands.ravel()[:n]
        for fold in range(FOLDS):
            held = folds == fold
            yield X[~held], rows_of(y, ~held), X[held], rows_of(y, held)


def simulated(name: str, n: int, seed: int, p: int = 1000):
    """Linear designs explain 75% of y, with effects of 0.5 to 1.5 and either sign."""
    rng = np.random.default_rng([seed, len(name), ord(name[0])])
    X, noise = rng.standard_normal((n, p)), rng.standard_normal(n)
    a, b, c, d = X.T[:4]
    if name == "friedman":
        X = rng.random((n, p))
        a, b, c, d, e = X.T[:5]
        return X, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + noise
    if name == "additive":
        return X, a + 0.7 * b**2 + np.sin(2 * c) + 1.2 * np.abs(d) + 0.5 * noise
    if name == "products":
        return X, a + a * b + c * d + 0.5 * noise
    if name == "cauchy":
        X = rng.standard_cauchy((n, p))
        return X, X[:, :5].sum(axis=1) + noise
    if name == "log-normal":
        return np.exp(X), np.exp(X[:, :30]).sum(axis=1) + 3 * noise
    if name == "outliers":
        is_wrong = rng.random((n, p)) < 0.01
        return np.where(is_wrong, 30 * rng.standard_normal((n, p)), X), a + b + c + d + noise
    count, kind = name.split()
    if kind == "correlated":  # autoregressive, 0.8
        for k in range(1, p):
            X[:, k] = 0.8 * X[:, k - 1] + 0.6 * X[:, k]
    effects = rng.uniform(0.5, 1.5, int(count)) * rng.choice([-1, 1], int(count))
    signal = X[:, rng.choice(p, int(count), replace=False)] @ effects
    return X, signal / signal.std() + noise / np.sqrt(3)
