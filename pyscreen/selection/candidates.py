"""The terms on offer: scored all together by passes over X, and fetched a few at a time.

Vectors here are by position, in the order of y. Terms go by number: k < p is the own term of the
k-th candidate column, a line or a factor; those derived later follow; and covariate c is −1 − c.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from pyscreen._kernels.shapes import standardise, winsorise
from pyscreen._messages import InputError
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.column import listing
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.models.terms import Factor, Line, Sources, Term, level_slots
from pyscreen.selection.columns import (
    Standardised,
    standardised_covariate,
    standardised_line,
    whitened,
)
from pyscreen.selection.winsorising import (
    HEAVY_KURTOSIS,
    Limits,
    find_bounds,
    midpoints,
    winsorised_field,
)
from pyscreen.stats.products import column_products, columns_as_rows, few_columns, row_products

Support = tuple[int, ...]

PASS_COST = 0.1  # relative to a sort
# A dense X that is no larger than one block is read once, and held for all the passes.
_HELD_BYTES = 8 << 20
# With over twice as many rows, shortlists are drawn up on so many, in runs that are quick to read.
SAMPLE_ROWS, _SAMPLE_RUN = 100_000, 250


class Candidates:
    def __init__(self, problem: Problem, execution: Execution, *, robust: bool) -> None:
        self.problem, self.execution, self.robust = problem, execution, robust
        self.rows = problem.response.ranking.rows.astype(np.intp)
        self.n, self.p = len(self.rows), len(problem.candidates)
        self.moments = self.map(partial(column_products, weights=np.empty((self.n, 0))))
        if len(infinite := np.flatnonzero(~np.isfinite(self.moments["spread"]))):
            raise InputError(
                "{X} holds an infinite value in {names}; make it finite, or {NaN} if missing",
                names=listing([problem.features.name(k) for k in problem.candidates[infinite]]),
            )
        self.limits = self.no_limits = Limits(np.empty(0, np.intp), np.empty((0, 2)))
        self.is_factor = np.zeros(self.p, bool)
        if problem.features.classes:
            self.is_factor = np.isin(problem.candidates, list(problem.features.classes))
        self.has_factors = bool(self.is_factor.any())
        heavy = problem.candidates[(self.moments["kurtosis"] > HEAVY_KURTOSIS) & ~self.is_factor]
        if robust and len(heavy):
            bounds = problem.features.map(find_bounds, execution, heavy)
            cut = np.isfinite(bounds).all(axis=1)
            self.limits = Limits(heavy[cut], bounds[cut])
        self._terms: dict[int, Term] = {}
        self._sources: dict[int, Floats] = {}
        self._n_derived = 0
        self._columns: dict[int, Standardised] = {}
        if problem.given is not None:
            for k, values in enumerate(problem.given.values[self.rows].T):
                self._columns[-1 - k] = standardised_covariate(values, robust)
        self.given: Support = tuple(self._columns)

    def map(self, task: partial) -> Array:
        return self.problem.features.map(task, self.execution, self.problem.candidates, PASS_COST)

    def by_row(self, vectors: Floats) -> Floats:
        """A vector by position, or one in each row, as an array with the rows of X."""
        return vectors.take(self.problem.response.ranking.positions, axis=-1).T

    def products(self, vectors: Floats, *, winsorised: bool = True) -> Floats:
        """Of every standardised candidate column with each row of `vectors`."""
        limits = self.limits if winsorised else self.no_limits
        weights = self.by_row(vectors)
        if winsorised and self._held is not None:
            return row_products(weights.T, self._held).T
        return self.map(partial(winsorised_field, field="products", weights=weights, limits=limits))

    @cached_property
    def kurtosis(self) -> Floats:
        """Of each winsorised column, with its mean in the missing cells."""
        kurtosis, bounded = self.moments["kurtosis"].copy(), self.limits.positions
        if len(bounded) and self._held is not None:
            at = self.problem.candidates.searchsorted(bounded)
            squares = np.square(self._held[at])
            observed = self.moments["observed"][at]
            kurtosis[at] = np.einsum("ij,ij->i", squares, squares) * observed / (observed - 1) ** 2
        elif len(bounded):
            nothing = np.empty((self.n, 0))
            task = partial(winsorised_field, field="kurtosis", weights=nothing, limits=self.limits)
            found = self.problem.features.map(task, self.execution, bounded, PASS_COST)
            kurtosis[self.problem.candidates.searchsorted(bounded)] = found
        return kurtosis * self.n / np.maximum(self.moments["observed"], 1)

    @property
    def sample(self) -> tuple[Candidates, Positions | slice]:
        """These candidates on the rows that serve for shortlists, and those rows' positions."""
        return (self, slice(None)) if self.n <= 2 * SAMPLE_ROWS else self._sample

    @cached_property
    def _sample(self) -> tuple[Candidates, Positions]:
        starts = np.linspace(0, self.n - _SAMPLE_RUN, SAMPLE_ROWS // _SAMPLE_RUN).astype(np.intp)
        rows = (starts[:, None] + np.arange(_SAMPLE_RUN)).ravel()
        sample = Candidates(self.problem.with_rows(rows), self.execution, robust=self.robust)
        return sample, self.problem.response.ranking.positions[rows[sample.rows]].astype(np.intp)

    def has_correlates(self, numbers: Iterable[int], least: float) -> bool:
        """Whether some other column may correlate with one of these by `least`.

        Only a tall X is checked, on its sample, to save passes over the whole.
        """
        sample, sampled = self.sample
        numbers = list(numbers)
        if sample is self or max(numbers) >= self.p or self.is_factor[numbers].any():
            return True
        columns = np.concatenate([part.winsorised[:, sampled] for part in self.fetch(numbers)])
        columns -= columns.mean(axis=1, keepdims=True)
        products = np.abs(sample.products(columns))
        products[numbers, range(len(numbers))] = 0
        return bool((products >= least * np.sqrt(sample.n) * np.linalg.norm(columns, axis=1)).any())

    def term(self, number: int) -> Term:
        if number not in self._terms:
            self.fetch((number,))
        return self._terms[number]

    def source(self, number: int) -> Floats:
        """A candidate column as it is in X."""
        if number not in self._sources:
            column = self.problem.features.read(self.problem.candidates[number : number + 1])
            self._sources[number] = column.dense()[self.rows, 0]
        return self._sources[number]

    def lines(self, numbers: Positions) -> Floats:
        """Many ascending columns at once, as in `products`, and not remembered."""
        values = self._read(numbers) if self._held is None else self._held[numbers]
        return values.take(self.rows, axis=1)

    @cached_property
    def _held(self) -> Floats | None:
        features, room = self.problem.features, min(_HELD_BYTES, self.execution.memory // 4)
        if 8 * self.n * self.p > room or features.read(self.problem.candidates[:1]).is_sparse:
            return None
        return self._read(np.arange(self.p))

    def over_levels(self, task: Callable[[Array], Floats], cost: float) -> Floats:
        """`task` on the `level_slots` of the factors, which are held if there is room."""
        if self._held_levels is not None:
            return task(self._held_levels)
        factors = self.problem.candidates[self.is_factor]
        return self.problem.features.map(
            partial(_on_slots, task=task), self.execution, factors, cost
        )

    @cached_property
    def _held_levels(self) -> Array | None:
        factors = self.problem.candidates[self.is_factor]
        if 4 * self.n * len(factors) > self.execution.memory // 4:
            return None
        return self.problem.features.map(
            partial(_on_slots, task=np.asarray), self.execution, factors
        )

    def _read(self, numbers: Positions) -> Floats:
        """A row for each column, with a mean of 0, a sample sd of 1, and 0 in its gaps."""
        positions = self.problem.candidates[numbers]
        values = columns_as_rows(self.problem.features.read(positions))
        means, sds = self.moments["mean"][numbers], self.moments["spread"][numbers]
        if len(self.limits.positions):
            winsorise(values, bounds := self.limits.among(positions))
            cut = np.isfinite(bounds[:, 0])
            means[cut], sds[cut] = midpoints(bounds[cut])
        standardise(values, means, sds, np.maximum(self.moments["observed"][numbers] - 1.0, 1))
        return values

    def register(self, term: Term, sources: Sources) -> int:
        """The number of a derived term."""
        number, self._n_derived = self.p + self._n_derived, self._n_derived + 1
        self._terms[number] = term
        self._columns[number] = whitened(term.derive(sources), term.means)
        return number

    def fetch(self, numbers: Sequence[int]) -> list[Standardised]:
        if wanted := [k for k in numbers if k not in self._columns]:
            wanted = sorted(set(wanted))
            positions = self.problem.candidates[wanted]
            values = columns_as_rows(self.problem.features.read(positions)).take(self.rows, axis=1)
            for k, position, column in zip(wanted, positions.tolist(), values, strict=True):
                self._terms[k], self._columns[k] = self._own_term(k, position, column)
        return [self._columns[k] for k in numbers]

    def _own_term(self, number: int, position: int, column: Floats) -> tuple[Term, Standardised]:
        term: Term
        if (levels := self.problem.features.classes.get(position)) is not None:
            term = Factor.of(position, column, levels)
            return term, whitened(term.derive({position: column}), term.means)
        moments = self.moments[number]
        term = Line(features=(position,), means=(float(moments["mean"]),))
        return term, standardised_line(column, moments, self.limits.of(position))


def _on_slots(block: Block, task: Callable[[Array], Array]) -> Array:
    parts = few_columns(block, np.arange(block.shape[1]))
    return np.concatenate([task(level_slots(columns_as_rows(part))) for _, part in parts])
