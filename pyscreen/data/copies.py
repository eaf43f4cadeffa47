"""Finds rows that were entered more than once, which would count as independent evidence."""

from dataclasses import replace

import numpy as np

from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.problem import MIN_ROWS, Problem

_FEWEST_COLUMNS = 10
_SAMPLES = 4, 48, 512  # of columns: each clears most data of suspicion before more are read
_FEWEST_CELLS = 5  # that are not zero, in a row whose copy is no accident
_MIX = np.uint64(0x9E3779B97F4A7C15)


def without_copies(problem: Problem, execution: Execution) -> Problem:
    """The problem with one row for each set that agrees in y, the covariates and every feature.

    If the user has said how the rows are related, that stands.
    """
    columns, response = problem.candidates, problem.response
    if not (
        problem.design.is_independent and len(columns) >= _FEWEST_COLUMNS and response.ranking.tied
    ):
        return problem
    known = [response.values, *([] if response.event is None else [response.event])]
    known += [] if problem.given is None else list(problem.given.values.T)
    keys = _row_hashes(Block(np.array(known, np.float64).T, np.arange(len(known)))).sum(axis=1)
    suspects = _repeated(keys)
    for count in _SAMPLES:
        if len(suspects) and count < len(columns):
            hashes = _hashes(
                problem, suspects, columns[:: len(columns) // count][:count], execution
            )
            repeated = _repeated(keys[suspects] + _mixed(hashes[:, 0]) + hashes[:, 1])
            suspects = suspects[repeated]
            if count == _SAMPLES[-1] and not (hashes[repeated, 2] >= _FEWEST_CELLS).any():
                return problem
    if not len(suspects):
        return problem
    hashes = _hashes(problem, np.arange(len(keys)), columns, execution)
    _, firsts, sets, sizes = np.unique(
        keys + _mixed(hashes[:, 0]) + hashes[:, 1],
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    # Rows that agree by chance have many near misses, which agree in just half of the columns.
    is_alone = [_counts(hashes[:, half]) == sizes[sets] for half in (0, 1)]
    is_copy = is_alone[0] & is_alone[1] & (hashes[:, 2] >= _FEWEST_CELLS)
    is_copy[firsts] = False
    if not is_copy.any() or len(keys) - is_copy.sum() < MIN_ROWS:
        return problem
    note = (
        f"Rows that are exact copies of another count as one with it: {is_copy.sum():,} of "
        f"{len(keys):,} were set aside."
    )
    return replace(problem.with_rows(np.flatnonzero(~is_copy)), notes=(*problem.notes, note))


def _counts(keys: Array) -> Array:
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[inverse]


def _repeated(keys: Array) -> Positions:
    return np.flatnonzero(_counts(keys) > 1)


def _hashes(problem: Problem, rows: Positions, columns: Positions, execution: Execution) -> Array:
    features = problem.features
    features = features if len(rows) == features.n_rows else features.with_rows(rows)
    return features.map(_row_hashes, replace(execution, progress=False), columns, reduce=np.add)


def _mixed(bits: Array) -> Array:
    bits = (bits ^ (bits >> np.uint64(32))) * _MIX
    return bits ^ (bits >> np.uint64(29))


def _row_hashes(block: Block) -> Array:
    """For each row, a hash of each of two halves of the columns, and its cells that are not 0."""
    salts = _mixed(_mixed(block.positions.astype(np.uint64) + np.uint64(1))) | np.uint64(1)
    halves, hashes = block.positions % 2, np.zeros((block.shape[0], 3), np.uint64)
    cells = block.values.data.astype(np.float64) if block.is_sparse else block.dense()
    bits = _mixed(np.where(np.isnan(cells), np.nan, cells + 0.0).view(np.uint64))
    if block.is_sparse:
        rows, owners = (
            block.values.indices,
            np.repeat(np.arange(len(salts)), np.diff(block.values.indptr)),
        )
        np.add.at(
            hashes.ravel(), 3 * rows.astype(np.intp) + halves[owners], _mixed(bits * salts[owners])
        )
        hashes[:, 2] = np.bincount(rows[cells != 0], minlength=len(hashes))
        return hashes
    bits = _mixed(bits * salts)
    for half in (0, 1):
        hashes[:, half] = bits[:, halves == half].sum(axis=1)
    hashes[:, 2] = np.count_nonzero(cells, axis=1)
    return hashes
