"""Each class's sums and Wilcoxon test in every column.

Sparse counts are tallied as they are stored, by rows or by columns. Anything else is ordered.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from pyscreen._kernels.rank_sums import ClassSums, score_tallies
from pyscreen._kernels.tallies import add_tallies, find_largest
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.data.ranking import Ranking, rank_response
from pyscreen.measures.tie_blocks import tie_blocks

_FIELDS = 6
_TALLIED_TYPES = tuple(map(np.dtype, ("float32", "float64", "int32", "int64")))
_LARGEST_COUNT = 1 << 20
_STEP_ENTRIES = 1 << 24  # between chances for Ctrl-C
_STEP_TESTS = 1 << 14


def class_sums(
    problem: Problem, codes: Positions, reference: int | None, execution: Execution
) -> Floats:
    """Candidates by classes by six fields: rows, non-zeros, total, U, z and the log p-value.

    Each class is set against the class `reference`, or against the rest.
    """
    sizes, base = np.bincount(codes), -1 if reference is None else reference
    tallied = _tallied(problem, codes, execution)
    if tallied is None:
        task = _OrderedSums(rank_response(codes, None), np.append(0, sizes.cumsum()), base)
        return problem.features.map(task, execution, problem.candidates)
    tallies, offsets = tallied
    out, step = np.zeros((len(offsets) - 1, len(sizes), _FIELDS)), _STEP_TESTS // len(sizes) + 1

    def score(first: int) -> None:
        own = offsets[first : first + step + 1]
        score_tallies(tallies, own, sizes.astype(np.float64), base, out[first : first + step])

    execution.run(score, range(0, len(out), step))
    return out if len(out) == len(problem.candidates) else out[problem.candidates]


@dataclass(frozen=True)
class _OrderedSums:
    ranking: Ranking
    bounds: Positions
    reference: int

    def __call__(self, block: Block) -> Floats:
        out = np.zeros((block.shape[1], len(self.bounds) - 1, _FIELDS))
        sums = ClassSums(self.bounds, self.reference)
        for chunk in tie_blocks(block, self.ranking, levels=True):
            sums.score(chunk, out[chunk.columns])
        return out


def _tallied(
    problem: Problem, codes: Positions, execution: Execution
) -> tuple[Array, Positions] | None:
    """None unless X is a sparse matrix of counts, whose tallies are no larger than it is."""
    matrix: Any = getattr(problem.features, "matrix", None)
    if getattr(matrix, "dtype", object) not in _TALLIED_TYPES:
        return None
    arrays = np.ascontiguousarray(matrix.data), np.ascontiguousarray(matrix.indices)
    stored = *arrays, np.ascontiguousarray(matrix.indptr, arrays[1].dtype), matrix.format == "csr"
    cuts = np.searchsorted(matrix.indptr, np.arange(0, matrix.nnz, _STEP_ENTRIES))
    steps = list(pairwise([*cuts.tolist(), len(matrix.indptr) - 1]))
    largest, count = np.zeros(matrix.shape[1], np.int32), int(codes.max()) + 1
    if not all(find_largest(*stored, *step, _LARGEST_COUNT, largest) for step in steps):
        return None
    offsets = np.append(0, np.cumsum(largest + 1, dtype=np.intp))
    room = max(matrix.nnz, 2 * _FIELDS * count * len(largest))  # or than the result
    if count * offsets[-1] > room or not matrix.has_canonical_format:
        return None
    classes = np.full(matrix.shape[0], count, np.int32)  # one more, for rows that are left out
    classes[slice(None) if problem.features.rows is None else problem.features.rows] = codes
    tallies = np.zeros((count + 1, offsets[-1]), np.int32)
    for step in execution.tracked(steps, len(steps)):
        add_tallies(*stored, *step, classes, offsets, tallies)
    return tallies[:-1], offsets
