"""X as standardised columns that can be multiplied from either side, without a copy of a large X.

The numeric candidates come first, winsorised and with their mean in the gaps, and then the
indicators of the factors. Vectors are rows here, and have the rows of X along them.
"""

import operator
from functools import partial, reduce
from typing import Any, cast

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.models.terms import Factor, Term
from pyscreen.selection.candidates import PASS_COST, Candidates
from pyscreen.selection.pieces import Piece, Tables, block_index, prepared
from pyscreen.selection.predictive.passes import passes_over
from pyscreen.selection.winsorising import Limits, winsorised_field

_HELD_SHARE = 1 / 8  # of the memory budget, within which X is prepared once and kept
_SPARSE_SHARE = 0.2  # of non-zero cells, below which products are quicker without the zeros


def _cut_off(block: Block, tables: Tables, coef: Floats) -> Floats:
    whole = tables._replace(bounds=np.broadcast_to([-np.inf, np.inf], tables.bounds.shape))
    return block_index(block, whole, coef) - block_index(block, tables, coef)


def _nonzeros(block: Block) -> Array:
    if block.is_sparse:
        return np.diff(block.values.indptr)
    return np.count_nonzero(block.gathered(), axis=0)


def _compressed(block: Block) -> list[tuple[Positions, Any]]:
    from scipy import sparse

    return [(block.positions, sparse.csc_array(block.gathered()))]


class Columns:
    def __init__(self, candidates: Candidates, *, winsorised: bool = True) -> None:
        problem = candidates.problem
        self.features, self.execution, self.n = problem.features, candidates.execution, candidates.n
        self.positions = problem.candidates
        is_factor = np.isin(problem.candidates, list(self.features.classes))
        limits = candidates.limits if winsorised else candidates.no_limits
        self.tables = _tables(candidates, limits, ~is_factor)
        self.n_lines = len(self.tables.positions)
        self.factors: list[Factor] = []
        self.indicators = self._indicators(problem.candidates[is_factor])
        owners = [factor.features[0] for factor in self.factors for _ in range(factor.df)]
        self.owners = np.concatenate([self.tables.positions, np.array(owners, np.intp)])
        self.p = len(self.owners)
        self._passes = passes_over(self.features, self.tables, self.execution)
        self._held = self._hold()
        self._derived: dict[Term, Floats] = {}

    def _indicators(self, positions: Positions) -> Piece | None:
        if not len(positions):
            return None
        from scipy import sparse

        # Each row picks, for each factor, one row of a table of its distinct codes' columns.
        tables, picks, top = [], np.empty((len(positions), self.n), np.int32), 0
        for position, own in zip(positions.tolist(), picks, strict=True):
            codes = self.features.take(np.array([position]))[:, 0]
            self.factors.append(Factor.of(position, codes, self.features.classes[position]))
            distinct, rows = np.unique(codes, return_inverse=True)
            tables.append(sparse.coo_array(self.factors[-1].columns({position: distinct})))
            own[:], top = top + rows, top + len(distinct)
        starts = np.arange(self.n + 1) * len(positions)
        picked = sparse.csr_array((np.ones(picks.size), picks.T.ravel(), starts), (self.n, top))
        means = np.concatenate([factor.means for factor in self.factors])
        values = (picked @ sparse.block_diag(tables, format="csr")).tocsc()
        return Piece(values, means, _inverse(means * (1 - means)) ** 0.5)

    def _hold(self) -> Piece | None:
        positions, budget = self.tables.positions, _HELD_SHARE * self.execution.memory
        if not self.n_lines:
            return Piece(np.empty((self.n, 0)), None, np.empty(0))
        if 8 * (cells := self.n * self.n_lines) <= budget:
            return prepared(self.features.read(positions), self.tables)
        nonzeros = self._passes.map(_nonzeros).sum()
        if 12 * nonzeros > budget or nonzeros > _SPARSE_SHARE * cells:
            return None
        from scipy import sparse

        read, parts = zip(*self._passes.map(_compressed, reduce=operator.iadd), strict=True)
        values = sparse.hstack(parts, format="csc")[:, np.concatenate(read).argsort()]
        return prepared(Block(values, positions), self.tables)

    @property
    def scales(self) -> Floats:
        """What takes a standardised coefficient to the units of its column."""
        extra = np.empty(0) if self.indicators is None else self.indicators.scales
        return np.concatenate([self.tables.inverse_sds, extra])

    def times(self, coef: Floats) -> Floats:
        """The index of each row of `coef`."""
        index = (self._held or self._passes).times(coef[:, : self.n_lines])
        if self.indicators is not None:
            index += self.indicators.times(coef[:, self.n_lines :])
        return index

    def cut_off(self, coef: Floats) -> Floats:
        """What winsorising takes from the index of each row of `coef`."""
        tables, own = self.tables, coef[:, : self.n_lines]
        used = tables.positions[np.isfinite(tables.bounds[:, 0]) & own.any(axis=0)]
        if not len(used):
            return np.zeros((len(coef), self.n))
        task = partial(_cut_off, tables=tables, coef=own)
        return self.features.map(task, self.execution, used, PASS_COST, reduce=operator.iadd)

    def products(self, vectors: Floats) -> Floats:
        """Of each row of `vectors` with every column."""
        products = (self._held or self._passes).products(vectors)
        if self.indicators is None:
            return products
        return np.hstack([products, self.indicators.products(vectors)])

    def fetch(self, slots: Positions, rows: Positions | None = None) -> Floats:
        """These columns, given in ascending order, as rows."""
        values = np.empty((len(slots), self.n if rows is None else len(rows)))
        for part in self._few_at_a_time(count := int(slots.searchsorted(self.n_lines))):
            piece, lines = self._held, slots[:count][part]
            if piece is None:
                piece = prepared(self.features.read(self.tables.positions[lines]), self.tables)
                lines = np.arange(len(lines))
            piece.copy_to(values[:count][part], lines, rows)
        if self.indicators is not None:
            self.indicators.copy_to(values[count:], slots[count:] - self.n_lines, rows)
        return values

    def _few_at_a_time(self, count: int) -> list[slice]:
        width = max(int(_HELD_SHARE * self.execution.memory) // (16 * self.n), 1)
        return [slice(start, start + width) for start in range(0, count, width)]

    def times_some(self, slots: Positions, coef: Floats) -> Floats:
        """As `times`, for coefficients of these columns alone."""
        if 4 * len(slots) < self.p:
            parts = (coef[:, k] @ self.fetch(slots[k]) for k in self._few_at_a_time(len(slots)))
            return reduce(operator.iadd, parts, np.zeros((len(coef), self.n)))
        whole = np.zeros((len(coef), self.p))
        whole[:, slots] = coef
        return self.times(whole)

    def of_term(self, term: Term) -> Floats:
        """Its columns less their means, as rows."""
        if term not in self._derived:
            values = self.features.take(np.array(term.features))
            columns = term.columns(dict(zip(term.features, values.T, strict=True)))
            self._derived[term] = (columns - term.means).T
        return self._derived[term]

    def sd_of(self, term: Term, coef: Floats) -> float:
        """Of a term's part in the index, or in all the indices together."""
        if not isinstance(term, Factor):
            return float(np.linalg.norm(coef.T @ self.of_term(term))) / self.n**0.5
        shares = np.array([1 - sum(term.means), *term.means]).clip(min=0)
        effects = np.vstack([0 * coef[0], coef])
        return float(shares @ ((effects - shares @ effects) ** 2).sum(axis=1)) ** 0.5

    def weights(self, slots: Positions, coef: Floats) -> Floats:
        """For each candidate, the length of its standardised coefficients."""
        owners = self.positions.searchsorted(self.owners[slots])
        return np.sqrt(np.bincount(owners, (coef * coef).sum(axis=0), len(self.positions)))


def _tables(candidates: Candidates, limits: Limits, is_numeric: Array) -> Tables:
    positions = candidates.problem.candidates
    means, sds = candidates.moments["mean"].copy(), candidates.moments["spread"].copy()
    bounds = np.tile([-np.inf, np.inf], (len(positions), 1))
    if len(limits.positions):
        slots = positions.searchsorted(limits.positions)
        task = partial(
            winsorised_field,
            field=cast(str, ["mean", "spread"]),  # NumPy takes several at once
            weights=np.empty((candidates.n, 0)),
            limits=limits,
        )
        found = candidates.problem.features.map(task, candidates.execution, limits.positions)
        bounds[slots], means[slots], sds[slots] = limits.bounds, found["mean"], found["spread"]
    has_gaps = candidates.moments["observed"] < candidates.n
    whole = positions, np.nan_to_num(means), _inverse(sds), bounds, has_gaps
    return Tables._make(table[is_numeric] for table in whole)


def _inverse(values: Floats) -> Floats:
    return 1 / np.where(values > 1e-300, values, np.inf)
