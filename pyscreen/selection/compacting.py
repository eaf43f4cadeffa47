"""A search makes dozens of passes over X, so an array that is nearly all zeros is held sparse."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.data.sources.dense import DenseFeatures

_FEWEST_CELLS = 1 << 21
_MOST_DENSITY = 0.03
_GLANCED_ROWS = 64
_ENTRY_BYTES = 64  # a value and its indices, with the copies on the way to them


def compacted(problem: Problem, execution: Execution) -> Problem:
    features = problem.features
    if type(features) is not DenseFeatures or features.values.size < _FEWEST_CELLS:
        return problem
    values = features.values
    glance = values[:: len(values) // _GLANCED_ROWS + 1]
    if not features.in_place or np.count_nonzero(glance) > _MOST_DENSITY * glance.size:
        return problem
    most = min(_MOST_DENSITY * values.size, execution.memory / _ENTRY_BYTES)
    if np.count_nonzero(values) > most:
        return problem
    from scipy import sparse

    from pyscreen.data.sources.sparse import SparseFeatures

    parts = DenseFeatures(values).map(_entries, execution, reduce=list.__add__)
    cells, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    held = SparseFeatures(sparse.csc_array((cells, (rows, columns)), shape=values.shape))
    vars(held).update({name: vars(features)[name] for name in vars(held).keys() & vars(features)})
    return replace(problem, features=held)


def _entries(block: Block) -> list[tuple[Any, ...]]:
    values = block.gathered()
    rows, columns = np.divmod(np.flatnonzero(values != 0), values.shape[1])
    return [(values[rows, columns], rows, block.positions[columns])]
