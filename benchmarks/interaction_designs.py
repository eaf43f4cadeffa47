"""Designs for the study of `interactions`. Each takes an interaction's size, which may be 0."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

import pyscreen as ps


class Data(NamedTuple):
    X: Any
    y: Any
    options: dict[str, Any]


def normal(rng, n, p):
    return rng.normal(size=(n, p))


def chained(rng, n, p, r=0.8):
    X = rng.normal(size=(p, n))
    for j in range(1, p):
        X[j] = r * X[j - 1] + np.sqrt(1 - r * r) * X[j]
    return X.T


def common(rng, n, p):
    return (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))) * np.sqrt(0.5)


def skewed(rng, n, p):
    return np.exp(0.8 * chained(rng, n, p, 0.5))


def genotypes(rng, n, p, rarest=0.1, commonest=0.5):
    """In linkage with their neighbours."""
    cuts = special.ndtri(np.exp(rng.uniform(np.log(rarest), np.log(commonest), p)))
    return (chained(rng, n, p) < cuts).astype(np.int8) + (chained(rng, n, p) < cuts)


def rare_alleles(rng, n, p):
    return genotypes(rng, n, p, 0.005, 0.05)


def with_gaps(rng, n, p):
    return np.where(rng.random((n, p)) < 0.15, np.nan, chained(rng, n, p, 0.5))


def nothing(Z):
    return np.zeros(len(Z))


def two_lines(Z):
    return Z[:, 0] + Z[:, 5]


def lines(Z):
    return Z[:, [0, 2, 5, 7, 9]] @ [1, 1, 1, -1, 1]


def curves(Z):
    return (
        Z[:, 0] ** 2 + 2 * np.sin(2 * Z[:, 2]) + 2 * np.abs(Z[:, 5]) + 2 * (Z[:, 7] > 0) + Z[:, 9]
    )


def many_lines(Z):
    return Z[:, :60].sum(axis=1) * 0.12


def continuous(rng, index, Z):
    return index + rng.normal(size=len(index))


def precise(rng, index, Z):
    return index + 0.2 * rng.normal(size=len(index))


def heavy(rng, index, Z):
    return index + rng.standard_t(2, len(index))


def lopsided(rng, index, Z):
    return index + rng.exponential(size=len(index))


def unequal(rng, index, Z):
    return index + np.exp(0.5 * (Z[:, 0] + Z[:, 1]).clip(-5, 5)) * rng.normal(size=len(index))


def widening(rng, index, Z):
    return index + (0.2 + np.abs(Z[:, 0] * Z[:, 5])) * rng.normal(size=len(index))


def exponentiated(rng, index, Z):
    return np.exp(continuous(rng, index, Z))


def counts(rng, index, Z):
    return rng.poisson(np.exp(0.5 * index.clip(-20, 20)))


def binary(rng, index, Z):
    return index - np.median(index) + rng.logistic(size=len(index)) > 0


def probit(rng, index, Z):
    return continuous(rng, index - np.median(index), Z) > 0


def rare_class(rng, index, Z):
    latent = index + rng.logistic(size=len(index))
    return latent > np.quantile(latent, 0.95)


def ordinal(rng, index, Z):
    latent = continuous(rng, index, Z)
    return np.searchsorted(np.quantile(latent, [0.4, 0.6, 0.8, 0.95]), latent)


def classes(rng, index, Z):
    odds = np.column_stack([index - index.mean(), Z[:, 3], 0 * index, 0 * index - 2])
    return np.array(list("abcd"))[(odds + rng.gumbel(size=odds.shape)).argmax(axis=1)]


def censored(rng, index, Z):
    time = rng.exponential(np.exp(0.7 * index))
    end = rng.exponential(np.median(time) * np.exp(0.5 * Z[:, 1] * Z[:, 3]))
    return ps.Survival(np.minimum(time, end), time <= end)


def few_events(rng, index, Z):
    time = rng.exponential(np.exp(0.7 * index))
    end = np.quantile(time, 0.15) * rng.uniform(0.5, 1.5, len(time))
    return ps.Survival(np.minimum(time, end), time <= end)


def design(features, mains, response) -> Callable[..., Data]:
    def draw(rng, n, p, size=0.0):
        X = features(rng, n, p)
        Z = np.nan_to_num((X - np.nanmean(X, axis=0)) / np.maximum(np.nanstd(X, axis=0), 1e-9))
        return Data(X, response(rng, mains(Z) + size * Z[:, 0] * Z[:, 5], Z), {})

    return draw


def confounded(rng, n, p, size=0.0):
    age = rng.normal(size=n)
    X = (rng.normal(size=(n, p)) + age[:, None]) * np.sqrt(0.5)
    y = 2 * age**2 + np.sin(2 * age) + age * X[:, 1] + size * X[:, 0] * X[:, 5] + rng.normal(size=n)
    return Data(X, y, {"given": age})


DESIGNS = {
    "noise": design(normal, nothing, continuous),
    "two lines": design(normal, two_lines, continuous),
    "lines, r = 0.8": design(chained, lines, continuous),
    "curves, r = 0.8": design(chained, curves, continuous),
    "curves, little noise": design(chained, curves, precise),
    "curves, common factor": design(common, curves, continuous),
    "many weak lines": design(chained, many_lines, continuous),
    "skewed features": design(skewed, lines, continuous),
    "gaps": design(with_gaps, curves, continuous),
    "heavy tails": design(chained, lines, heavy),
    "skewed errors": design(chained, lines, lopsided),
    "unequal spread": design(chained, lines, unequal),
    "unequal spread, common factor": design(common, nothing, unequal),
    "spread in a product": design(chained, two_lines, widening),
    "exp of lines": design(chained, lines, exponentiated),
    "exp of two lines": design(normal, two_lines, exponentiated),
    "counts": design(chained, lines, counts),
    "binary, noise": design(normal, nothing, binary),
    "binary, curves": design(chained, curves, binary),
    "probit, lines": design(chained, lines, probit),
    "rare class": design(chained, two_lines, rare_class),
    "ordinal": design(chained, lines, ordinal),
    "classes": design(chained, lines, classes),
    "censored": design(chained, lines, censored),
    "censored, noise": design(normal, nothing, censored),
    "censored, few events": design(genotypes, two_lines, few_events),
    "genotypes, binary": design(genotypes, two_lines, binary),
    "rare alleles": design(rare_alleles, two_lines, lopsided),
    "rare alleles, rare class": design(rare_alleles, nothing, rare_class),
    "given a confounder": confounded,
}
