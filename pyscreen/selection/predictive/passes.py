"""Products with an X that is too large to prepare once, so that each takes a pass over it."""

import operator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.features import Features, in_column_order
from pyscreen.data.sources.dense import DenseFeatures
from pyscreen.selection.candidates import PASS_COST
from pyscreen.selection.pieces import Tables, block_index, block_products, prepared, slabs

_BYTES_PER_COLUMN = 1 << 17  # of the budget: a slab takes 4 kB of each, and each thread has one


@dataclass(frozen=True)
class ByColumns:
    features: Features
    tables: Tables
    execution: Execution

    def map(self, task: Any, **options: Any) -> Any:
        return self.features.map(task, self.execution, self.tables.positions, PASS_COST, **options)

    def times(self, coef: Floats) -> Floats:
        return self.map(partial(block_index, tables=self.tables, coef=coef), reduce=operator.iadd)

    def products(self, vectors: Floats) -> Floats:
        task = partial(_products, tables=self.tables, vectors=vectors)
        # As a reduction, whose blocks, and so BLAS's rounding, do not depend on the threads.
        return in_column_order(self.map(task, reduce=operator.iadd)).T


def _products(block: Block, tables: Tables, vectors: Floats) -> list[tuple[Positions, Floats]]:
    return [(block.positions, block_products(block, tables, vectors).T)]


class ByRows(ByColumns):
    """For a narrow array, whose blocks of columns would each touch most of its memory."""

    def _slabs(self) -> list[tuple[slice, Block]]:
        return list(slabs(self.features.read(self.tables.positions)))

    def times(self, coef: Floats) -> Floats:
        def of(slab: tuple[slice, Block]) -> Floats:
            return prepared(slab[1], self.tables).times(coef)

        return np.hstack(self.execution.run(of, self._slabs()))

    def products(self, vectors: Floats) -> Floats:
        def of(slab: tuple[slice, Block]) -> Floats:
            return prepared(slab[1], self.tables).products(vectors[:, slab[0]])

        return self.execution.fold(of, self._slabs(), operator.iadd)


def passes_over(features: Features, tables: Tables, execution: Execution) -> ByColumns:
    is_array = isinstance(features, DenseFeatures) and features.in_place
    is_narrow = len(tables.positions) * _BYTES_PER_COLUMN <= execution.memory
    kind = ByRows if is_array and is_narrow else ByColumns
    return kind(features, tables, execution)
