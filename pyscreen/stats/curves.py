"""Scores of a variable's ranks, and the curves in one covariate that a basis is built from."""

from functools import cached_property

import numpy as np

from pyscreen._types import Array, Floats

_HIGHEST_DEGREE = 48
_KEPT_CELLS = 1 << 15  # so small a set of curves is kept for the next round


def midranks(values: Array) -> Floats:
    """Scaled to lie within ±1, with mean 0."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return _midranks(counts)[inverse]


def normal_scores(values: Array) -> Floats:
    """The mean of a standard normal law over each value's share of the quantiles."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return _normal_scores(counts)[inverse]


def normal_density_at(shares: Floats) -> Floats:
    """φ(Φ⁻¹(share)). Its fall between two shares is the integral of Φ⁻¹ between them."""
    from scipy.special import ndtri

    return np.exp(-0.5 * ndtri(shares) ** 2) / np.sqrt(2 * np.pi)


def _midranks(counts: Array) -> Floats:
    return (2 * counts.cumsum() - counts) / counts.sum() - 1


def _normal_scores(counts: Array) -> Floats:
    n = counts.sum()
    return -np.diff(normal_density_at(np.append(0, counts.cumsum()) / n)) * n / counts


class Variable:
    """A covariate or a fitted index, centred and of length 1, and how finely it is being fitted."""

    def __init__(self, values: Floats, degree: int) -> None:
        self.values, self.degree, self.is_refined = np.ascontiguousarray(values), degree, False
        self.highest = 0  # of the degrees that were needed
        self._curves: tuple[Floats, Array] | None = None

    @cached_property
    def ties(self) -> tuple[Array, Array]:
        """Each row's position among the distinct values, and their counts."""
        return np.unique(self.values, return_inverse=True, return_counts=True)[1:]

    @property
    def levels(self) -> int:
        return len(self.ties[1])

    def refine(self, degree: int) -> None:
        """A term of this degree was needed, so finer ones may be."""
        self.degree = min(max(self.degree, 2 * degree + 2), _HIGHEST_DEGREE)
        self.highest, self.is_refined = max(self.highest, degree), True

    @cached_property
    def ranks(self) -> Floats:
        return _midranks(self.ties[1])[self.ties[0]]

    @cached_property
    def scores(self) -> Floats:
        return _normal_scores(self.ties[1])[self.ties[0]]

    def curves(self) -> tuple[Floats, Array]:
        """Centred rows of length 1, and their degrees.

        First come the commonest bends, with degree 0: the normal scores, which act as a logarithm
        on a skewed covariate, and the squares of the values and of those scores. Then come the
        cubes, and Legendre's polynomials in the ranks.
        """
        degree = min(self.degree, self.levels - 1)
        if self._curves is not None and len(self._curves[0]) == 5 + degree:
            return self._curves
        rows = np.empty((5 + degree, len(self.values)))
        rows[0], rows[1], rows[2] = self.scores, self.values**2, self.scores**2
        rows[3], rows[4] = rows[1] * self.values, rows[2] * self.scores
        _fill_legendre(rows[5:], self.ranks)
        curves = unit_rows(rows), np.array([0, 0, 0, 3, 3, *range(1, degree + 1)])
        self._curves = curves if rows.size <= _KEPT_CELLS else None
        return curves

    def factors(self) -> Floats:
        """The few curves that may be multiplied by another variable's; the values come first."""
        if self.levels <= 2:
            return self.values[None]
        rows = np.empty((3 + min(self.degree // 2 + 1, self.levels - 1, 6), len(self.values)))
        rows[0], rows[1], rows[2] = self.values, self.values**2, self.scores
        _fill_legendre(rows[3:], self.ranks)
        return unit_rows(rows)


def best_step(variable: Variable, residuals: Floats) -> Floats:
    """The jump in the variable that best explains the residuals, centred and of length 1."""
    codes, counts = variable.ties
    below, n = counts.cumsum()[:-1], len(residuals)
    sums = np.bincount(codes, residuals).cumsum()[:-1]
    cut = np.argmax((sums**2 / (below * (1 - below / n))).round(12))
    return unit_rows((codes > cut)[None].astype(np.float64))[0]


def _fill_legendre(rows: Floats, t: Floats) -> None:
    """Degrees from 1 on, by Bonnet's recursion: (k + 1) P[k + 1] = (2k + 1) t P[k] − k P[k − 1]."""
    rows[0] = t
    for k in range(1, len(rows)):
        np.multiply(rows[k - 1], t, out=rows[k])
        rows[k] += k / (k + 1) * (rows[k] - (rows[k - 2] if k > 1 else 1))


def unit_rows(rows: Floats) -> Floats:
    """Centred and of length 1, in place. For rows of ordinary magnitude."""
    rows -= rows.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows *= 1 / np.where(lengths > 1e-14, lengths, np.inf)[:, None]
    return rows
