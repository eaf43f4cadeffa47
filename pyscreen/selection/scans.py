"""Passes over X that score every column as a curve, a factor or a gap.

Each takes residuals by position, as rows that are uncorrelated and of mean square 1, and gives a χ²
statistic that is good enough to shortlist by. The few on the list are then tested exactly.
"""

from functools import partial

import numpy as np

from pyscreen._kernels.bins import DEGREE, N_BINS, dense_bins, sparse_bins
from pyscreen._kernels.levels import WIDTH_MULTIPLE, between_levels
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.selection.candidates import Candidates
from pyscreen.selection.evidence import on_one_df
from pyscreen.stats.products import column_products

# The df of the curves on offer, and what stands for each in the scan: a degree, or the bins.
CURVE_DFS = (2, 4, 8, 16)
_SCANNED = np.array([2, 4, DEGREE, N_BINS - 1])
_BINNED_SDS = 2.75  # each side of the mean; the outer bins hold the tails
_BINS_COST, _LEVELS_COST = 0.3, 0.2  # relative to a sort


def curve_deviances(candidates: Candidates, residuals: Floats) -> Floats:
    """For each column and each of CURVE_DFS, on the scale of χ²₁; 0 if it cannot bend so much."""
    moments, limits, problem = candidates.moments, candidates.limits, candidates.problem
    residuals = candidates.by_row(residuals)
    bins = np.column_stack([moments["mean"], moments["spread"] * (2 * _BINNED_SDS / N_BINS)])
    low, high = limits.bounds.T / 2
    bins[problem.candidates.searchsorted(limits.positions)] = np.column_stack(
        [low + high, (high - low) * (2 / N_BINS)]
    )
    bins[~(bins[:, 1] > 1e-300), 1] = np.inf
    task = partial(_binned, positions=problem.candidates, bins=bins, residuals=residuals)
    found = problem.features.map(task, candidates.execution, problem.candidates, _BINS_COST)
    most_df = found[:, -1:] - 1
    df = np.minimum(_SCANNED, most_df)
    deviances = on_one_df(found[:, [1, 3, DEGREE - 1, DEGREE]], df * residuals.shape[1])
    deviances *= (most_df > np.array(CURVE_DFS) // 2) & ~candidates.is_factor[:, None]
    return deviances


def _binned(block: Block, positions: Positions, bins: Floats, residuals: Floats) -> Floats:
    bins, values = bins[positions.searchsorted(block.positions)], block.values
    each = np.empty((residuals.shape[1], block.shape[1], DEGREE + 2))
    for vector, out in zip(np.ascontiguousarray(residuals.T), each, strict=True):
        if block.is_sparse:
            cells = np.ascontiguousarray(values.data, dtype=np.float64)
            rows, starts = values.indices.astype(np.int32, copy=False), values.indptr
            sparse_bins(cells, rows, starts.astype(np.intp), bins, vector, out)
        else:
            dense_bins(values, block.rows, block.columns, bins, vector, out)
    each[1:, :, -1] = 0
    return each.sum(axis=0)


def factor_chi_squares(candidates: Candidates, residuals: Floats) -> tuple[Floats, Floats]:
    """For each factor, the sum of squares between its levels for each residual, and its df."""
    count = len(residuals) + 1
    vectors = np.ones((candidates.n, count + -count % WIDTH_MULTIPLE))
    vectors[:, 1:count] = candidates.by_row(residuals)
    found = candidates.over_levels(partial(_between_levels, vectors=vectors), _LEVELS_COST * count)
    return found[:, 1:count], found[:, 0]


def _between_levels(slots: Array, vectors: Floats) -> Floats:
    found = np.empty((len(slots), vectors.shape[1]))
    between_levels(slots, vectors, found)
    return found


def gap_deviances(candidates: Candidates, residuals: Floats) -> Floats:
    """For whether each column is missing, on the scale of χ²₁."""
    problem, n = candidates.problem, candidates.n
    deviances, missing = np.zeros(candidates.p), n - candidates.moments["observed"]
    if len(gappy := np.flatnonzero((missing > 0) & (missing < n))):
        task = partial(column_products, weights=candidates.by_row(residuals), k=0)
        sums = problem.features.map(task, candidates.execution, problem.candidates[gappy])["gaps"]
        squares = (sums * sums).sum(axis=1) / (missing * (1 - missing / n))[gappy]
        deviances[gappy] = on_one_df(squares, len(residuals))
    return deviances
