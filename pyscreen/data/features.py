"""The one interface to X. Each kind of input is a subclass that says how to read columns."""

import copy
import functools
import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from pyscreen._messages import InputError, Text, unnamed_column
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.column import Categorical, Column, as_column, no_such_column
from pyscreen.data.execution import Execution

Task = Callable[[Block], Any]
Reducer = Callable[[Any, Any], Any]

BLOCK_CELLS = 1 << 22  # some 10 ms of sorting
_COPY_BYTES = 8 << 20  # a copy this small stays in the cache, and the allocator reuses its pages
_REDUCING_THREADS = 8  # a reduction cuts its blocks as for this many, however many there are
_LANES = 16  # kernels take this many columns at once


class Costs(NamedTuple):
    """What a pass over some rows of some columns takes, in sorts of a cell of an array."""

    density: float = 1  # the share of the cells that are worked on
    fetch: float = 0  # for each cell of a column that is read, in whichever row
    together: int = 1  # columns that are read if one of them is


class Features(ABC):
    def __init__(self, shape: tuple[int, int], names: tuple[str, ...] | None = None) -> None:
        self.n_rows, self.n_columns = shape
        self.names = names
        self.classes: Mapping[int, tuple[str, ...]] = {}  # each nominal column's labels, by code
        self.grades: Mapping[int, tuple[str, ...]] = {}  # the same for ordered categories
        self.text: Mapping[int, Column] = {}  # the nominal columns that came as plain strings
        self.times: Mapping[int, tuple[str, float]] = {}  # the `unit` and `per_day` of each in days
        self.samples: Any = None  # the rows' labels
        # What is known of the columns, such as "symbol" or "allele": arrays with an entry for each,
        # of numbers or of `str` objects.
        self.descriptions: Mapping[str, Array] = {}
        self.annotations: Any = {}  # columns by name that are no features, but may be y or given
        self.skipped: Sequence[int] = ()  # columns that the user does not want scored
        self.notes: tuple[str, ...] = ()
        self.rows: Positions | None = None

    @property
    def gaps_are_failures(self) -> bool:
        """Whether a missing cell is a failed call, as among genotypes, and so says nothing."""
        return "allele" in self.descriptions

    @abstractmethod
    def read(self, columns: Positions) -> Block:
        """These columns, given in ascending order, on `self.rows`."""

    def costs(self) -> Costs:
        return Costs()

    def width(self, execution: Execution, cost: float) -> int:
        """How many columns make a good block. This one suits a `read` that copies."""
        column_bytes = 8 * self.n_rows
        quick = min(_COPY_BYTES // column_bytes, int(BLOCK_CELLS / cost / self.n_rows))
        # Reading may need a second copy for a moment.
        return min(quick, execution.memory // (2 * execution.threads * column_bytes))

    def with_rows(self, rows: Positions) -> Self:
        """The same features on these rows only, given in ascending order. Nothing is copied."""
        subset = copy.copy(self)
        subset.rows = rows if self.rows is None else self.rows[rows]
        subset.n_rows = len(rows)
        return subset

    def take(self, columns: Positions) -> Floats:
        """A few columns, in any order, as a dense float64 array with NaN for missing cells."""
        distinct, inverse = np.unique(np.asarray(columns, dtype=np.intp), return_inverse=True)
        if not len(distinct):
            return np.empty((self.n_rows, 0))
        return self.read(distinct).dense()[:, inverse]

    def column(self, position: int) -> Column:
        """One column in its own type, with its classes if it has any."""
        block = self.read(np.array([position]))
        values = block.values if block.is_sparse else block.gathered()
        if (levels := self.classes.get(position, self.grades.get(position))) is not None:
            values = Categorical(values, levels, position in self.grades)
        unit, per_day = self.times.get(position, (None, 1))
        column = as_column(values, self.subject(position))
        return replace(column, is_text=position in self.text, unit=unit, per_day=per_day)

    def map(
        self,
        task: Task,
        execution: Execution,
        columns: Positions | None = None,
        cost: float = 1,
        reduce: Reducer | None = None,
    ) -> Any:
        """Run `task` on blocks of `columns` (ascending; all by default) and join the outcomes.

        `task` returns an array with a leading entry for each column, which must not depend on the
        block's other columns. `cost` is its time for each cell relative to a sort's: dearer tasks
        get smaller blocks.

        With `reduce`, `task` may return anything, and `reduce(earlier, later)` merges two outcomes
        into one of the same kind; it must be associative, and may overwrite `earlier`. Only a few
        outcomes exist at one time. Neither the blocks nor the order of merging depend on the number
        of threads, so a sum has the same bits on any. Blocks need not come in the order of X: read
        their `positions`.

        Both functions must pickle, so that they can run in another process.
        """
        if columns is None:
            columns = np.arange(self.n_columns)
        if reduce is None:
            return in_column_order(self.sweep(Sweep(task, cost, execution), columns, execution))
        plan = replace(execution, threads=_REDUCING_THREADS)
        affordable = max(_REDUCING_THREADS, execution.memory // (2 * _COPY_BYTES))
        execution = replace(execution, threads=min(execution.threads, affordable))
        return self.sweep(Sweep(task, cost, plan, reduce), columns, execution)

    def sweep(self, sweep: Sweep, columns: Positions, execution: Execution) -> Any:
        """The merged outcomes of one pass over `columns`."""
        return sweep.merged(
            lambda at: sweep.outcome(marked(self.read(at), self.classes)),
            self.split(columns, sweep.plan, sweep.cost),
            execution,
        )

    def split(self, columns: Positions, execution: Execution, cost: float) -> list[Positions]:
        """Blocks of nearly equal width, and as many for one thread as for another."""
        total = len(columns)
        count = -(-total // max(1, self.width(execution, cost)))
        if self.n_rows * total * cost > BLOCK_CELLS / 10:
            count = min(total, execution.threads * -(-count // execution.threads))
        if count <= 1:
            return [columns]
        step = _LANES if total >= _LANES * count else 1
        steps = -(-total // step)
        cuts = (step * (steps * k // count) for k in range(count + 1))
        return [columns[start:stop] for start, stop in pairwise(cuts)]

    def name(self, position: int) -> str:
        return unnamed_column(int(position)) if self.names is None else self.names[position]

    def subject(self, position: int) -> Text:
        """The column, for a message."""
        return Text("column {column!r} of {X}", column=self.name(position))

    def find(self, name: str, what: str) -> int | None:
        """The position of the column called `name`, or None if that is an annotation."""
        names = self.names or ()
        if self.names is None and name not in self.annotations:
            default = re.fullmatch(r"x(0|[1-9][0-9]*)", name)
            if default and int(default[1]) < self.n_columns:
                return int(default[1])
        count = names.count(name) + (name in self.annotations)
        if count > 1:
            raise InputError(
                "{argument} names {column!r}, but {count} columns have that name; rename them",
                argument=what,
                column=name,
                count=count,
            )
        if not count:
            raise no_such_column(what, name, [*map(str, self.annotations), *names])
        return None if name in self.annotations else names.index(name)


class Source(ABC):
    """What is no matrix itself, but knows how to become Features."""

    @abstractmethod
    def features(self) -> Features: ...


@dataclass(frozen=True)
class Sweep:
    """One pass over X. Without a reducer, its outcome is a list of (positions, array)."""

    task: Task
    cost: float
    plan: Execution  # for which the blocks are cut
    reduce: Reducer | None = None

    def outcome(self, block: Block) -> Any:
        return self.task(block) if self.reduce else [(block.positions, self.task(block))]

    def merge(self, *outcomes: Any) -> Any:
        return functools.reduce(self.reduce or operator.iadd, outcomes)

    def merged(self, work: Callable[[Any], Any], parts: Sequence[Any], execution: Execution) -> Any:
        if self.reduce is None:  # all are kept, so no thread need wait for a slow one
            return self.merge(*execution.run(work, parts))
        return execution.fold(work, parts, self.reduce)


def in_column_order(pieces: list[tuple[Positions, Array]]) -> Array:
    blocks, outcomes = zip(*pieces, strict=True)
    if len(blocks) == 1:
        return outcomes[0]
    joined = np.concatenate(outcomes)
    if all(before[-1] < after[0] for before, after in pairwise(blocks)):
        return joined
    return joined[np.argsort(np.concatenate(blocks))]


def marked(block: Block, nominal: Collection[int]) -> Block:
    """`block`, told which of its columns are among the `nominal` positions of X."""
    if not nominal:
        return block
    flags = np.array([position in nominal for position in block.positions.tolist()])
    return replace(block, nominal=flags) if flags.any() else block


def as_index(columns: Positions) -> slice | Positions:
    """A slice, if these ascending columns are a run."""
    first, last = int(columns[0]), int(columns[-1])
    return slice(first, last + 1) if last - first + 1 == len(columns) else columns
