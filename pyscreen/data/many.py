"""X with many responses, checked and matched. Each response has a `Problem` of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Array, Positions
from pyscreen.data.column import Column, as_column
from pyscreen.data.copies import without_copies
from pyscreen.data.execution import Execution
from pyscreen.data.features import Features
from pyscreen.data.problem import MIN_ROWS, Problem, as_features, as_problem
from pyscreen.data.response import Response, as_response
from pyscreen.data.text import is_identifier

_READ_CELLS = 1 << 21
_COMPARED_RESPONSES = 16


@dataclass(frozen=True)
class ManyProblems:
    shared: Problem  # its y is a stand-in: the row of Y that goes with each row
    Y: Features
    responses: Positions  # the columns of Y that are tested, ascending
    is_network: bool  # each of X's candidates is a response too

    def values(self, responses: Positions) -> Array:
        """These columns of Y, given in ascending order, as a dense array on the rows in use."""
        block = self.Y.read(responses)
        values = block.values.toarray(order="F") if block.is_sparse else block.gathered()
        rows = self.shared.response.values
        return values if np.array_equal(rows, np.arange(len(values))) else values[rows]

    def batches(self, responses: Positions) -> Iterator[tuple[Positions, Array]]:
        """`values`, a few at a time."""
        width = max(_READ_CELLS // self.Y.n_rows, 1)
        for first in range(0, len(responses), width):
            batch = responses[first : first + width]
            yield batch, self.values(batch)

    def without_copies(self, execution: Execution) -> ManyProblems:
        """With one row for each set that agrees in X, the covariates and a spread of responses."""
        shared, step = self.shared, -(-len(self.responses) // _COMPARED_RESPONSES)
        values = np.nan_to_num(self.values(self.responses[::step]), nan=np.inf)
        keys = np.unique(values, axis=0, return_inverse=True)[1].ravel()
        keyed = replace(shared, response=Response("ordered", keys), rows=None)
        kept = without_copies(keyed, execution)
        if kept.rows is None:
            return self
        return replace(self, shared=replace(shared.with_rows(kept.rows), notes=kept.notes))

    def problem(self, response: int, values: Array) -> Problem | None:
        """What `screen` makes of X and one response; None if that does not vary."""
        if response in self.Y.classes or response in self.Y.grades:
            column = self.Y.column(response).with_rows(self.shared.response.values)
        else:
            column = as_column(np.ascontiguousarray(values), "Y")
        problem = self.shared
        if column.missing is not None:
            rows = np.flatnonzero(~column.missing)
            if len(rows) < MIN_ROWS:
                return None
            problem, column = problem.with_rows(rows), column.with_rows(rows)
        if column.values.min() == column.values.max():
            return None
        return replace(problem, response=as_response([column], "auto"))


def as_many_problems(X: Any, Y: Any, given: Any = None, groups: Any = None) -> ManyProblems:
    """`Y` is a table like X, a list of names of X's columns, or None for all of X."""
    features = as_features(X)
    names = [Y] if isinstance(Y, str) else Y
    is_named = isinstance(names, list | tuple) and names and all(isinstance(k, str) for k in names)
    table = features if Y is None or is_named else _as_table(Y, features)
    stand_in = Column(np.arange(table.n_rows), samples=table.samples)
    shared = as_problem(features, stand_in, given, groups=groups)
    if Y is None:
        if len(shared.candidates) < 2:
            raise InputError("a network needs two columns of {X}; add some, or pass {Y}")
        return ManyProblems(shared, features, shared.candidates, True)
    if is_named:
        return _named(shared, features, names)
    unused = [*table.skipped, *(k for k, text in table.text.items() if is_identifier(text))]
    responses = np.delete(np.arange(table.n_columns), unused)
    if not len(responses):
        raise InputError("{Y} has no columns besides identifiers; pass a column for each response")
    return ManyProblems(replace(shared, notes=shared.notes + table.notes), table, responses, False)


def _as_table(Y: Any, features: Features) -> Features:
    try:
        table = as_features(Y)
    except (TypeError, ValueError) as error:
        raise InputError("{Y} must be a table such as {X} may be: {cause}", cause=error) from None
    if table.n_rows != features.n_rows:
        raise InputError(
            "{Y} has {rows:,} rows, but {X} has {wanted:,}; both need a row for each sample",
            rows=table.n_rows,
            wanted=features.n_rows,
        )
    return table


def _named(shared: Problem, features: Features, names: list[str]) -> ManyProblems:
    positions = [features.find(name, "Y") for name in names]
    used = np.array([position for position in positions if position is not None], np.intp)
    candidates = np.setdiff1d(shared.candidates, used)
    if not len(candidates):
        raise InputError("{X} has no columns besides {Y} and {given}; add the features")
    columns = {
        name: features.annotations[name] if at is None else features.column(at)
        for name, at in zip(names, positions, strict=True)
    }
    table = as_features(columns)
    table.descriptions = (
        {key: values[used] for key, values in features.descriptions.items()}
        if len(used) == table.n_columns
        else {}
    )
    responses = np.arange(table.n_columns)
    return ManyProblems(replace(shared, candidates=candidates), table, responses, False)
