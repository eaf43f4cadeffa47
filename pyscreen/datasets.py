"""Seeded simulation designs for selection and for screening.

The selection designs are our reconstruction of those behind the concordance paper's tables, and
"hidden" is our own. Screening models 1.a to 2.d are from Li, Yu and Meng, "Scalable model-free
feature screening via sliced-Wasserstein dependency" (JCGS 2023); the other four are our own.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pyscreen._options import choice, number, whole_number
from pyscreen._types import Floats, Positions

_Link = Callable[[Floats, Generator], Floats]


class Simulation(NamedTuple):
    X: Floats
    y: Floats
    support: Positions  # the columns on which y depends
    beta: Floats | None  # of unit length, where y depends on X through X @ beta alone


def _normal(like: Floats, rng: Generator) -> Floats:
    return rng.standard_normal(len(like))


def _cauchy(like: Floats, rng: Generator) -> Floats:
    return rng.standard_cauchy(len(like))


def _poisson(log_mean: Floats, rng: Generator) -> Floats:
    # NumPy refuses means near 2^63; long before that, a count is its mean to nine digits.
    mean = np.exp(log_mean)
    return np.where(mean < 1e18, rng.poisson(np.minimum(mean, 1e18)), mean)


def _ordinal(z: Floats, rng: Generator) -> Floats:
    cuts = [-1.2, -0.6, -0.15, 0.3, 0.8, 1.5]
    return np.searchsorted(cuts, z + 0.2 * _cauchy(z, rng)).astype(float)


# Each design's coefficients, its default correlation, and its response to z = X @ beta.
_SELECTION: dict[str, tuple[tuple[float, ...], float, _Link]] = {
    "nonlinear": ((1, -1, 1, -1, 1), 0, lambda z, rng: np.exp(z) + 0.5 * _normal(z, rng)),
    "poisson": ((1, -1, 1, -1, 1), 0, lambda z, rng: _poisson(2 * z, rng)),
    "ordinal": ((1, -1, 1, -1, 1), 0, _ordinal),
    "hidden": ((1, 1, 1, -1.5), 0.5, lambda z, rng: np.exp(z) + 0.1 * _cauchy(z, rng)),
}

# Responses to the sum of the first five columns.
_INDEX_MODELS: dict[str, _Link] = {
    "1.a": lambda s, rng: s + _normal(s, rng),
    "1.b": lambda s, rng: s + _cauchy(s, rng),
    "1.c": lambda s, rng: s + _normal(s, rng),
    "1.d": lambda s, rng: s + _cauchy(s, rng),
    "1.e": lambda s, rng: np.exp(2 * s) + _normal(s, rng),
    "1.f": lambda s, rng: _poisson(2 * s, rng),
}
_HEAVY_TAILED = ("1.c", "1.d")

# Each model's true columns, and its response to them and to standard normal noise e.
_OTHER_MODELS: dict[str, tuple[tuple[int, ...], Callable[..., Floats]]] = {
    "2.a": (
        (0, 1, 2, 3),
        lambda a, b, c, d, e: (
            5 * a + 2 * np.sin(np.pi * b / 2) + 2 * c * (c > 0) + 2 * np.exp(5 * d) + e
        ),
    ),
    "2.b": ((0, 1, 2, 3), lambda a, b, c, d, e: 3 * a + 3 * b**3 + 3 / c + 5 * (d > 0) + e),
    "2.c": (
        (0, 1, 2, 3),
        # Capped so that y stays finite: d³ can pass -140 in a million rows.
        lambda a, b, c, d, e: 1 - 5 * (b + c) ** 3 * np.exp(np.minimum(-5 * (a + d**3), 690)) + e,
    ),
    "2.d": (
        (0, 1, 2, 3),
        lambda a, b, c, d, e: (
            1 - 5 / (b + c) ** 3 * np.exp(1 + 10 * np.sin(np.pi * a / 2) + 5 * d) + e
        ),
    ),
    "u-shape": ((0, 20), lambda a, b, e: a**2 + b**2 + 0.5 * e),
    "oscillation": ((0, 20), lambda a, b, e: np.sin(8 * a) + np.cos(6 * b) + 0.2 * e),
    "scale": ((0, 20), lambda a, b, e: np.exp(a + b) * e),
    "product": ((0, 20), lambda a, b, e: a * b + 0.2 * e),
}

SELECTION_DESIGNS = tuple(_SELECTION)
SCREENING_MODELS = (*_INDEX_MODELS, *_OTHER_MODELS)


def selection_design(
    name: str = "nonlinear", *, n: int = 200, p: int = 1000, rho: float | None = None, seed: int = 0
) -> Simulation:
    """Standard normal features with common correlation `rho`, and a response to X @ beta.

    Parameters
    ----------
    name : str
        One of SELECTION_DESIGNS.
    n, p, seed : int
        The rows, the columns and the seed.
    rho : float
        0 by default, but 0.5 in "hidden", where the fourth feature alone is then independent of y.

    Returns
    -------
    Simulation
        The tuple (X, y, support, beta), with X in column-major order.

    Examples
    --------
    >>> X, y, support, beta = selection_design("ordinal", rho=0.5)
    >>> X.shape, support.tolist()
    ((200, 1000), [0, 1, 2, 3, 4])
    """
    weights, default_rho, link = _SELECTION[choice("name", name, SELECTION_DESIGNS)]
    rho = default_rho if rho is None else number("rho", rho, high=1)
    if rho < 0:
        raise ValueError(f"rho must be at least 0 and below 1, not {rho!r}")
    X, rng = _independent_features(n, p, len(weights), seed)
    if rho:
        X *= np.sqrt(1 - rho)
        X += np.sqrt(rho) * _normal(X, rng)[:, None]
    beta = _unit_vector(weights, X.shape[1])
    support = np.arange(len(weights))
    return Simulation(X, link(X[:, support] @ beta[support], rng), support, beta)


def screening_model(name: str = "1.a", *, n: int = 100, p: int = 2000, seed: int = 0) -> Simulation:
    """Normal features with correlation 0.5^|i − j| (multivariate t₁ in 1.c and 1.d), and a y.

    Parameters
    ----------
    name : str
        One of SCREENING_MODELS.
    n, p, seed : int
        The rows, the columns and the seed.

    Returns
    -------
    Simulation
        The tuple (X, y, support, beta), with X in column-major order.

    Examples
    --------
    >>> screening_model("u-shape", n=200).support.tolist()
    [0, 20]
    """
    is_index = choice("name", name, SCREENING_MODELS) in _INDEX_MODELS
    support = np.arange(5) if is_index else np.array(_OTHER_MODELS[name][0])
    X, rng = _independent_features(n, p, int(support[-1]) + 1, seed)
    X[:, 1:] *= np.sqrt(0.75)
    for column in range(1, X.shape[1]):
        X[:, column] += 0.5 * X[:, column - 1]
    if name in _HEAVY_TAILED:
        X /= np.abs(_normal(X, rng))[:, None]
    if not is_index:
        return Simulation(X, _OTHER_MODELS[name][1](*X.T[support], _normal(X, rng)), support, None)
    y = _INDEX_MODELS[name](X[:, support].sum(axis=1), rng)
    return Simulation(X, y, support, _unit_vector((1,) * 5, X.shape[1]))


def _independent_features(n: int, p: int, least_p: int, seed: int) -> tuple[Floats, Generator]:
    rng = np.random.default_rng(whole_number("seed", seed))
    return rng.standard_normal((whole_number("p", p, least_p), whole_number("n", n, 1))).T, rng


def _unit_vector(leading: tuple[float, ...], length: int) -> Floats:
    return np.pad(np.array(leading) / np.linalg.norm(leading), (0, length - len(leading)))
