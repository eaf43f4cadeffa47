"""Studies in which the features are tied to y only through covariates, for `study_given`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

import pyscreen as ps


class Study(NamedTuple):
    given: Any
    y: Any
    mean: Any  # of every continuous feature
    news: Any  # the score of the right model of y given the covariates; a true feature follows it
    sd: Any = 1.0  # of the null features' noise
    right: Any = None  # the columns of the right linear model, if not `mean` and `given`
    missing: Any = 0.0  # the chance that a cell is missing


def indicators(codes: Any) -> Any:
    return (codes[:, None] == np.unique(codes)[1:]) * 1.0


def additive(rng: Generator, given: Any, effect: Any, **options: Any) -> Study:
    noise = rng.standard_normal(len(effect))
    return Study(given, effect + noise, effect, noise, **options)


def linear(count: int, strength: float = 1.0) -> Callable[[Generator, int], Study]:
    def draw(rng: Generator, n: int) -> Study:
        z = rng.standard_normal((n, count))
        return additive(rng, z, strength * z.sum(axis=1) / count**0.5)

    return draw


def u_shape_beside(others: Callable[[Generator, int], Any]) -> Callable[[Generator, int], Study]:
    def draw(rng: Generator, n: int) -> Study:
        age, z = rng.standard_normal(n), others(rng, n)
        nuisance = z @ rng.standard_normal(z.shape[1])
        return additive(rng, np.column_stack([z, age]), age**2 + nuisance / nuisance.std())

    return draw


def curve_and_line(rng: Generator, n: int) -> Study:
    age, z = rng.standard_normal((2, n))
    return additive(rng, np.column_stack([age, z]), age**2 / 1.4 + z)


def sex_by_age(rng: Generator, n: int) -> Study:
    age, sex = rng.standard_normal(n), rng.permutation(n) % 2
    return additive(rng, np.column_stack([age, sex]), (2 * sex - 1) * age + 0.5 * sex)


def smooth_interaction(rng: Generator, n: int) -> Study:
    z = rng.standard_normal((n, 3))
    return additive(rng, z, np.sin(z[:, 0]) * z[:, 1] + np.tanh(2 * z[:, 2]))


def pairs(rng: Generator, n: int) -> Study:
    pair, y = np.arange(n) // 2, np.arange(n) % 2
    effect = rng.standard_normal(n)[pair]
    return Study(indicators(pair), y, effect, 2.0 * y - 1, right=indicators(pair))


def unequal_spread(rng: Generator, n: int) -> Study:
    z, noise = rng.standard_normal((2, n))
    return Study(z[:, None], z + np.exp(z / 2) * noise, z, noise / np.exp(z / 2), sd=np.exp(z / 2))


def binary(share: float) -> Callable[[Generator, int], Study]:
    def draw(rng: Generator, n: int) -> Study:
        z = rng.standard_normal((n, 2))
        u = z.sum(axis=1) / 2**0.5
        y = rng.logistic(u).argsort().argsort() >= n - max(share * n, 2)
        return Study(z, y, u, y * 1.0)

    return draw


def censored(rng: Generator, n: int) -> Study:
    z = rng.standard_normal((n, 2))
    u = z.sum(axis=1) / 2**0.5
    life, follow_up = rng.exponential(np.exp(u)), rng.exponential(2 * np.exp(z[:, 0] / 2))
    time, event = np.minimum(life, follow_up), life <= follow_up
    return Study(z, ps.Survival(time, event), u, time * np.exp(-u) - event)


def classes(rng: Generator, n: int) -> Study:
    z, count = rng.standard_normal((n, 2)), min(n // 7, 10)
    y = (z[:, :1] * np.linspace(-1, 1, count) + rng.gumbel(size=(n, count))).argmax(axis=1)
    news = (y == np.bincount(y).argmax()) * 1.0
    return Study(z, y.astype(str), z[:, 0], news, sd=np.exp(z[:, 0] / 4))


def library_size(rng: Generator, n: int) -> Study:
    size = rng.lognormal(9, 1, n)
    return additive(rng, size[:, None], 1.5 * np.log(size) - 13.5)


def seasons(rng: Generator, n: int) -> Study:
    day = rng.uniform(0, 3 * 365, n)
    return additive(rng, day[:, None], np.sin(2 * np.pi * day / 365) + day / 1000)


def new_instrument(rng: Generator, n: int) -> Study:
    day, age = rng.uniform(0, 1000, n), rng.standard_normal(n)
    return additive(rng, np.column_stack([day, age]), 1.5 * (day > 640) + age / 2)


def unequal_sites(rng: Generator, n: int) -> Study:
    """Sites differ in size, in their share of cases, and in how noisy their assay is."""
    site = np.minimum(rng.geometric(0.35, n), min(n // 10, 12))
    chance = expit(np.sin(2.0 * site) * 2 - 1)
    y = rng.random(n) < chance
    y[:2] = True, False
    sd = np.exp(np.sin(2.0 * site) / 2)
    return Study(indicators(site), y, np.cos(site), y - chance, sd=sd)


def gaps_by_age(rng: Generator, n: int) -> Study:
    age = rng.standard_normal(n)
    return additive(rng, age[:, None], age + age**2 / 2, missing=expit(2 * age - 2))


def body_mass(rng: Generator, n: int) -> Study:
    """The covariates are height and weight, and what matters is weight over height squared."""
    height = rng.normal(1.7, 0.1, n)
    mass = rng.lognormal(3.25, 0.17, n)
    return additive(rng, np.column_stack([height, mass * height**2]), ((mass - 25) / 5) ** 2 / 1.5)


# name: (the fewest rows that it suits, the design)
DESIGNS: dict[str, tuple[int, Callable[[Generator, int], Study]]] = {
    "one covariate": (20, linear(1)),
    "three strong covariates": (20, linear(3, 2)),
    "sixty covariates": (100, linear(60)),
    "U-shape beside 30 batches": (
        100,
        u_shape_beside(lambda r, n: indicators(r.permutation(n) % 30)),
    ),
    "U-shape beside 20 components": (100, u_shape_beside(lambda r, n: r.standard_normal((n, 20)))),
    "curve and line": (20, curve_and_line),
    "sex × age": (20, sex_by_age),
    "smooth interaction": (100, smooth_interaction),
    "pairs": (20, pairs),
    "unequal spread": (20, unequal_spread),
    "binary y": (20, binary(0.5)),
    "5% cases": (50, binary(0.05)),
    "censored y": (20, censored),
    "ten classes": (50, classes),
    "raw library size": (20, library_size),
    "three years of seasons": (100, seasons),
    "a new instrument": (50, new_instrument),
    "unequal sites": (50, unequal_sites),
    "gaps by age": (50, gaps_by_age),
    "height and weight": (50, body_mass),
}
MOST_ROWS = {"pairs": 600}
