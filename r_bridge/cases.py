"""The inputs on which pyscreen and the R packages are compared."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import pyscreen as ps
from pyscreen._types import Floats

FAMILIES = ("gaussian", "binomial", "poisson")
TRUE_COEF = np.array([1.0, -1, 1, -1])


class Case(NamedTuple):
    name: str
    X: Floats
    y: Any
    family: str = "gaussian"


def well_specified(family: str, n: int, p: int, rho: float, seed: int) -> Case:
    """A generalised linear model on the first four of p features with common correlation `rho`."""
    # RandomState's stream is frozen, unlike Generator's, so that recorded outputs stay valid.
    rng = np.random.RandomState(seed)
    X = np.sqrt(1 - rho) * rng.standard_normal((p, n)).T + np.sqrt(rho) * rng.standard_normal(
        (n, 1)
    )
    z = X[:, : len(TRUE_COEF)] @ TRUE_COEF
    if family == "gaussian":
        y = z + rng.standard_normal(n)
    elif family == "binomial":
        y = rng.binomial(1, 1 / (1 + np.exp(-1.5 * z)))
    else:
        y = rng.poisson(np.exp(z / 2))
    return Case(f"{family} n={n} p={p} rho={rho} seed={seed}", X, y.astype(float), family)


def _in_mixed_units(case: Case) -> Case:
    steps = np.arange(case.X.shape[1])
    return case._replace(X=case.X * 2.0 ** (steps % 5 - 2) + steps % 3)


def for_screens() -> Iterator[Case]:
    for seed, (family, rho) in enumerate(product(FAMILIES, (0, 0.5))):
        yield _in_mixed_units(well_specified(family, 200, 1000, rho, seed))


def for_paths() -> Iterator[Case]:
    """With many more rows than columns, so that the Gaussian problems are convex; and wide."""
    for seed, (family, shape) in enumerate(product(FAMILIES, ((400, 12, 0), (80, 120, 0.5)))):
        yield _in_mixed_units(well_specified(family, *shape, seed))


def for_iterative_sis(families: tuple[str, ...]) -> Iterator[Case]:
    for family, seed in product(families, range(30)):
        yield well_specified(family, 200 if family == "gaussian" else 400, 1000, seed % 2 / 2, seed)


def tie_free(p: int = 200) -> Iterator[Case]:
    """The simulation designs, in which x has no ties, and y has none, some or very many."""
    for name in ps.datasets.SELECTION_DESIGNS:
        yield Case(name, *ps.datasets.selection_design(name, p=p)[:2])
    for name in ("1.c", "2.c", "oscillation"):
        yield Case(name, *ps.datasets.screening_model(name, p=p)[:2])


def tied() -> Iterator[Case]:
    """The same designs, with x rounded to a few values or mostly zero."""
    for name, X, y, _ in tie_free(21):
        yield Case(name, np.hstack([X[:, :3].round(), np.maximum(X[:, :2] - 1, 0)]), y)


def with_tied_times() -> Iterator[Case]:
    """Uncensored and censored responses, with ties in them and in half of the scores."""
    rng = np.random.default_rng(0)
    for name, X, y, _ in tie_free(21):
        scores = np.hstack([X[:, :5], X[:, :5].round()])
        yield Case(name, scores, y)
        times = np.argsort(np.argsort(y)) // 10 + 1.0
        yield Case(f"{name}, censored", scores, ps.Survival(times, rng.random(len(y)) < 0.6))
