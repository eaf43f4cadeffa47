"""The features on offer: scored all together by passes over X, and fetched a few at a time.

Vectors here are by place, in the order of y. A feature is its position among the candidates, and
covariate c of `given` is −1 − c.
"""

import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from pyscreen._caching import cached_property
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.column import listing
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.selection.clipping import HEAVY_KURTOSIS, Limits, clipped_field, find_bounds
from pyscreen.stats.products import column_products
from pyscreen.stats.projection import IN_SPAN, studentised

Support = tuple[int, ...]

PASS_COST = 0.1  # relative to a sort
_APART = 100 * IN_SPAN
_FARTHEST = 1e6  # standard deviations; beyond it, squares would swamp the other rows' digits


class Standardised(NamedTuple):
    values: Floats  # (x − centre)/scale, with the mean of x in its missing cells
    clipped: Floats  # the same with outliers pulled in: mean 0 and mean square 1
    centre: float
    scale: float
    is_coarse: bool  # most cells repeat another


class Candidates:
    def __init__(self, problem: Problem, execution: Execution, *, robust: bool) -> None:
        self.problem, self.execution = problem, execution
        self.rows = problem.response.ranking.rows.astype(np.intp)
        self.n, self.p = len(self.rows), len(problem.candidates)
        self.moments = self.map(partial(column_products, weights=np.empty((self.n, 0))))
        if len(infinite := np.flatnonzero(~np.isfinite(self.moments["spread"]))):
            names = [problem.features.name(k) for k in problem.candidates[infinite]]
            raise ValueError(
                f"X holds an infinite value in {listing(names)}; make it finite, or NaN if missing"
            )
        self.limits = self.no_limits = Limits(np.empty(0, np.intp), np.empty((0, 2)))
        heavy = problem.candidates[self.moments["kurtosis"] > HEAVY_KURTOSIS]
        if robust and len(heavy):
            bounds = problem.features.map(find_bounds, execution, heavy)
            cut = np.isfinite(bounds).all(axis=1)
            self.limits = Limits(heavy[cut], bounds[cut])
        self.columns: dict[int, Standardised] = {}
        self._room = np.empty((8, self.n))  # `_basis` is its first rows
        self._basis = self._room[:0]
        self._spanned: Support = ()  # the features whose clipped columns `_basis` spans, in order
        self._explained = np.zeros(self.p)  # by the first `_counted` vectors of the basis
        self._counted = 0
        self.given: Support = ()
        if problem.given is not None:
            for k, values in enumerate(problem.given.values[self.rows].T):
                self.columns[-1 - k] = _standardised_covariate(values, robust)
            # A covariate can be redundant on a resample.
            self.given = self.independent((), self.columns, len(self.columns))

    def map(self, task: partial) -> Array:
        return self.problem.features.map(task, self.execution, self.problem.candidates, PASS_COST)

    def by_row(self, vectors: Floats) -> Floats:
        """Vectors by place, one in each row, as the columns of an array with the rows of X."""
        weights = np.empty(vectors.shape[::-1])
        weights[self.rows] = vectors.T
        return weights

    def products(self, vectors: Floats, *, clipped: bool = True) -> Floats:
        """Of every standardised candidate with each row of `vectors`."""
        limits = self.limits if clipped else self.no_limits
        weights = self.by_row(vectors)
        return self.map(partial(clipped_field, field="products", weights=weights, limits=limits))

    @cached_property
    def kurtosis(self) -> Floats:
        """Of each clipped column, with its mean in the missing cells."""
        kurtosis, clipped = self.moments["kurtosis"].copy(), self.limits.positions
        if len(clipped):
            nothing = np.empty((self.n, 0))
            task = partial(clipped_field, field="kurtosis", weights=nothing, limits=self.limits)
            found = self.problem.features.map(task, self.execution, clipped, PASS_COST)
            kurtosis[self.problem.candidates.searchsorted(clipped)] = found
        return kurtosis * self.n / np.maximum(self.moments["observed"], 1)

    def fetch(self, features: Iterable[int]) -> list[Standardised]:
        if wanted := sorted({k for k in features if k not in self.columns}):
            positions = self.problem.candidates[wanted]
            values = self.problem.features.read(positions).dense()
            for k, position, column in zip(wanted, positions.tolist(), values.T, strict=True):
                slot = self.limits.positions.searchsorted(position)
                clipped = (
                    slot < len(self.limits.positions) and self.limits.positions[slot] == position
                )
                bounds = self.limits.bounds[slot] if clipped else None
                self.columns[k] = standardised(column[self.rows], self.moments[k], bounds)
        return [self.columns[k] for k in features]

    def independent(
        self, support: Support, offered: Iterable[int], most: int, apart: float = _APART
    ) -> Support:
        """The first `most` of `offered` that are not in the span of `support` and one another.

        After the first, each must have the share `apart` of its variance outside that span.
        """
        self.span(support)
        start = len(self._spanned)
        for feature in offered:
            if len(self._spanned) - start >= most:
                break
            self._extend(feature, apart if len(self._spanned) > start else _APART)
        return self._spanned[start:]

    def span(self, support: Support) -> Floats:
        """Orthonormal rows that span the clipped columns of the covariates and `support`."""
        wanted = self.given + support
        if wanted[: len(self._spanned)] != self._spanned:
            shared = 0
            while shared < len(wanted) and wanted[shared] == self._spanned[shared]:
                shared += 1
            self._basis, self._spanned = self._basis[:shared], wanted[:shared]
            if self._counted > shared:
                self._explained, self._counted = np.zeros(self.p), 0
        for feature in wanted[len(self._spanned) :]:
            self._extend(feature, _APART / 2)
        return self._basis

    def _extend(self, feature: int, apart: float) -> None:
        rest = self.fetch((feature,))[0].clipped
        rest = rest - self._basis.dot(rest).dot(self._basis)
        square = rest.dot(rest)
        if square < 1e-3 * self.n:  # so much cancelled that once leaves too much rounding
            rest -= self._basis.dot(rest).dot(self._basis)
            square = rest.dot(rest)
        if square > apart * self.n:
            size = len(self._basis)
            if size == len(self._room):
                self._room = np.empty((2 * size, self.n))
                self._room[:size] = self._basis
            self._room[size] = rest / math.sqrt(square)
            self._basis = self._room[: size + 1]
            self._spanned += (feature,)

    def scores(self, support: Support, weights: Floats, permutation: Positions | None) -> Floats:
        """Each candidate's |conditional score| given `support`, and then under `permutation`.

        A growing support costs only its new columns: the products with the rest are remembered.
        """
        basis = self.span(support)
        residual = weights - weights.sum() / self.n
        residual -= basis.dot(residual).dot(basis)
        vectors = [residual] if permutation is None else [residual, residual[permutation]]
        if permutation is not None:
            vectors[1] -= basis.dot(vectors[1]).dot(basis)
        for vector in vectors:
            vector /= math.sqrt(vector.dot(vector)) or 1
        products = self.products(np.array([*vectors, *basis[self._counted :]]))
        for column in products.T[len(vectors) :]:
            self._explained += column * column
        self._counted = len(basis)
        freedom = self.n - 1 - len(basis)
        observed = self.moments["observed"]
        return np.abs(studentised(products[:, : len(vectors)], self._explained, observed, freedom))


def standardised(column: Floats, moments: Array, bounds: Floats | None) -> Standardised:
    """`column` is overwritten. `moments` is its record from `column_products`."""
    mean, n, observed = float(moments["mean"]), len(column), int(moments["observed"])
    origin, unit = mean, float(moments["spread"]) or 1.0
    if bounds is not None:
        origin, unit = bounds[0] / 2 + bounds[1] / 2, bounds[1] / 2 - bounds[0] / 2
    missing = np.isnan(column) if observed < n else None
    if missing is not None:
        column[missing] = mean if observed else origin
    if bounds is None:
        values = clipped = (column - origin) / unit
    else:
        with np.errstate(over="ignore"):
            values = ((column - origin) / unit).clip(-_FARTHEST, _FARTHEST)
        clipped = values.clip(-1, 1)
        if missing is not None:
            clipped[missing] = clipped[~missing].mean()
    shift = clipped.sum() / n
    clipped = clipped - shift
    spread = math.sqrt(clipped.dot(clipped) / n) or 1.0
    clipped /= spread
    values = clipped if bounds is None else (values - shift) / spread
    column.sort()
    is_coarse = 2 * np.count_nonzero(column[1:] == column[:-1]) > n
    return Standardised(values, clipped, origin + shift * unit, spread * unit, bool(is_coarse))


def _standardised_covariate(values: Floats, robust: bool) -> Standardised:
    block = Block(values[:, None], np.zeros(1, np.intp))
    (moments,) = column_products(block, np.empty((len(values), 0)))
    bounds = find_bounds(block)[0] if robust and moments["kurtosis"] > HEAVY_KURTOSIS else None
    usable = bounds is not None and np.isfinite(bounds).all()
    return standardised(values.copy(), moments, bounds if usable else None)
