"""A fitted index, whatever the goal: lines, other terms, covariates and an intercept."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.features import Features
from pyscreen.data.problem import Problem
from pyscreen.models.terms import Term, term_from_dict
from pyscreen.results.selection import SelectResult
from pyscreen.results.terms import NAME, DerivedTerm
from pyscreen.selection.candidates import PASS_COST
from pyscreen.selection.pieces import Tables, block_index


class InfiniteCell(ValueError):
    """Its argument is the column's position."""


@dataclass(frozen=True)
class Index:
    """Coefficients are in the units of X. For classes they have a column for each."""

    lines: Positions
    line_coef: Floats
    line_means: Floats
    bounds: Floats | None  # within which each line's values are held, if any are
    terms: tuple[Term, ...]
    term_coef: tuple[Floats, ...]
    given_coef: Floats
    intercept: Any
    weights: Floats = field(default_factory=lambda: np.empty(0))  # standardised, for a table

    @classmethod
    def of(cls, fit: SelectResult) -> Self:
        return cls(
            fit.lines,
            fit.coef[fit.lines],
            fit.means[fit.selected.searchsorted(fit.lines)],
            fit.bounds,
            tuple(term_from_dict(term.shape) for term in fit.derived),
            tuple(term.coef for term in fit.derived),
            fit.given_coef,
            fit.intercept,
        )

    @property
    def selected(self) -> Positions:
        return np.unique(np.concatenate([self.lines, *(term.features for term in self.terms)]))

    def fields(self, n_columns: int) -> dict[str, Any]:
        """Those of a record."""
        numbers = self.line_coef, self.given_coef, self.intercept, *self.term_coef
        if not all(np.isfinite(each).all() for each in numbers):
            raise InputError("a coefficient overflows, as a column of {X} is so small; rescale it")
        coef = np.zeros((n_columns, *self.line_coef.shape[1:]))
        coef[self.lines] = self.line_coef
        return {
            "selected": self.selected,
            "lines": self.lines,
            "bounds": self.bounds,
            "coef": coef,
            "derived": tuple(map(_derived, self.terms, self.term_coef, strict=True)),
            "given_coef": self.given_coef,
            "intercept": self.intercept,
        }

    def on(self, problem: Problem, execution: Execution) -> Floats:
        """On the rows of a problem with the columns of the fit's."""
        features, every = problem.features, np.arange(len(self.lines))
        index = self.of_lines(features, every, self.lines, execution) + self.intercept
        index += self.of_terms(features.take)
        return index if problem.given is None else index + problem.given.values @ self.given_coef

    def of_lines(
        self, features: Features, slots: Positions, positions: Positions, execution: Execution
    ) -> Floats:
        """The part of these lines, which are at `positions` in `features`."""
        shape = features.n_rows, *self.line_coef.shape[1:]
        if not len(slots):
            return np.zeros(shape)
        slots, positions, every = (
            slots[np.argsort(positions)],
            np.sort(positions),
            np.ones(len(slots)),
        )
        bounds = np.outer(every, [-np.inf, np.inf]) if self.bounds is None else self.bounds[slots]
        means, coef = self.line_means[slots], self.line_coef[slots]
        tables = Tables(positions, means, every, bounds, every > 0)
        task = partial(_finite_index, tables=tables, coef=coef.reshape(len(slots), -1).T)
        centred = features.map(task, execution, positions, PASS_COST, reduce=operator.iadd)
        return centred.T.reshape(shape) + means @ coef

    def of_terms(self, take: Callable[[Positions], Floats]) -> Floats | float:
        """The part of the other terms, from a reader of the fit's columns."""
        if not self.terms:
            return 0.0
        used = np.unique(np.concatenate([term.features for term in self.terms]))
        sources = dict(zip(used.tolist(), take(used).T, strict=True))
        pairs = zip(self.terms, self.term_coef, strict=True)
        return sum(term.columns(sources) @ coef for term, coef in pairs)


def _finite_index(block: Block, tables: Tables, coef: Floats) -> Floats:
    if block.is_sparse:
        cells = np.flatnonzero(np.isinf(block.values.data))
        columns = block.values.indptr.searchsorted(cells, side="right") - 1
    else:
        block = Block(block.gathered(), block.positions)
        columns = np.flatnonzero(np.isinf(block.values).any(axis=0))
    if len(columns):
        raise InfiniteCell(int(block.positions[columns[0]]))
    return block_index(block, tables, coef)


def _derived(term: Term, coef: Floats) -> DerivedTerm:
    """One column goes by its own name, such as "sex=M", which says what its sign means."""
    labels = term.column_names(lambda _: NAME) if term.df == 1 else [term.label(lambda _: NAME)]
    return DerivedTerm(term.to_dict(), coef, labels[0])
