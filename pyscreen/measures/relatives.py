"""A measure under a kinship, with each chromosome left out of its own where they are known."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.measures.measure import Measure
from pyscreen.measures.ranked import nominal_flags
from pyscreen.stats.conditional import ScoreTest
from pyscreen.stats.kinship import summed_products
from pyscreen.stats.mixed import MixedTest, variance_shares
from pyscreen.stats.outcome import Outcome
from pyscreen.stats.products import picked_columns
from pyscreen.stats.projection import Projection

_UNKNOWN = ("", "0")  # PLINK's chromosome of a marker that is not placed
_HELD_BYTES = 1 << 29


class Kinships:
    """The user's matrix or the estimate from X, and each chromosome's part of the estimate."""

    def __init__(self, problem: Problem, execution: Execution) -> None:
        self.features, self.execution = problem.features, execution
        self.chromosomes = np.zeros(problem.features.n_columns, np.intp)  # 0 for none
        self.parts: dict[int, Array] = {}
        if isinstance(problem.design.kinship, np.ndarray):
            self.whole = problem.design.kinship
            return
        self.columns = np.setdiff1d(problem.candidates, list(problem.features.classes))
        names = np.asarray(problem.features.descriptions.get("chromosome", ""), str)
        names = np.broadcast_to(names, len(self.chromosomes))
        known = ~np.isin(names, _UNKNOWN)
        if len(np.unique(names[self.columns][known[self.columns]])) > 1:
            self.chromosomes[known] = 1 + np.unique(names[known], return_inverse=True)[1]
        self.whole = np.zeros((problem.features.n_rows,) * 2, np.float32)
        for chromosome in np.unique(self.chromosomes[self.columns]).tolist():
            self.whole += (part := self._part(chromosome))
            if chromosome and (len(self.parts) + 1) * part.nbytes <= _HELD_BYTES:
                self.parts[chromosome] = part
        if not self.whole.trace() > 0:
            raise InputError("{kinship}={True} needs numeric columns of {X} that vary")

    def _part(self, chromosome: int) -> Array:
        columns = self.columns[self.chromosomes[self.columns] == chromosome]
        return summed_products(self.features, columns, self.execution)

    def without(self, chromosome: int, order: Positions) -> Array:
        """With a mean of 1 on the diagonal, and the rows in this order."""
        matrix = self.whole
        if chromosome:
            matrix = matrix - (
                self.parts[chromosome] if chromosome in self.parts else self._part(chromosome)
            )
        matrix = matrix.take(order, axis=0).take(order, axis=1)
        matrix *= np.float32(len(matrix) / max(matrix.trace(), 1e-30))
        return matrix


def with_kinships(problem: Problem, execution: Execution) -> Problem:
    """The problem with its design's kinship, if it has one, made ready for the measures."""
    if problem.design.kinship is None:
        return problem
    return replace(problem, design=replace(problem.design, kinship=Kinships(problem, execution)))


class ByChromosome(Measure):
    """Hands each column to the measure whose kinship lacks the column's chromosome."""

    cost = 0.1  # wide blocks keep BLAS busy

    def __init__(
        self, problem: Problem, outcome: Outcome, measure_of: Callable[[ScoreTest], Measure]
    ) -> None:
        kinships: Kinships = problem.design.kinship
        self.response, self.kinships, self.measure_of = problem.response, kinships, measure_of
        # A Cholesky factor depends on the order of the rows, so the kinship itself sets that.
        self.rows = np.argsort(kinships.whole.diagonal(), kind="stable")
        self.order = self.response.ranking.positions[self.rows].astype(np.intp)
        self.projection = Projection(outcome.projection.basis[self.order])
        self.scores = outcome.one_against_rest().scores[self.order]
        whole = kinships.without(0, self.rows)
        self.fit = variance_shares(whole, self.projection, self.scores)
        self.measures: dict[int, Measure] = {}
        first = self._measure(int(kinships.chromosomes[problem.candidates[0]]))
        self.name, self.seed, self.trend = first.name, first.seed, first.trend  # type: ignore[attr-defined]
        self.notes_of_first = first.notes(np.empty(0))

    def _measure(self, chromosome: int) -> Measure:
        measure = self.measures.get(chromosome)
        if measure is None:
            kinship = self.kinships.without(chromosome, self.rows)
            test = MixedTest(kinship, self.fit, self.order, self.projection, self.scores)
            measure, room = self.measure_of(test), max(_HELD_BYTES // kinship.nbytes, 1)
            self.measures = dict(list(self.measures.items())[-room:]) | {chromosome: measure}
        return measure

    def _each(self, block: Block, task: Callable[[Measure, Block], Array]) -> Array:
        chromosomes = self.kinships.chromosomes[block.positions]
        outcomes = []
        for chromosome in np.unique(chromosomes).tolist():
            columns = np.flatnonzero(chromosomes == chromosome)
            part = picked_columns(block, columns)
            part = replace(part, nominal=nominal_flags(block)[columns])
            outcomes.append(task(self._measure(chromosome), part))
        return np.concatenate(outcomes)[np.argsort(np.argsort(chromosomes, kind="stable"))]

    def score(self, block: Block) -> Array:
        return self._each(block, lambda measure, part: measure.score(part))

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        return self._each(block, lambda measure, part: measure.permuted(part, permutations, best))

    def notes(self, scores: Array) -> list[str]:
        left_out = ", and each chromosome was left out of its own" * bool(
            self.kinships.chromosomes.any()
        )
        return [
            *self.notes_of_first,
            f"The kinship explains {self.fit.share:.0%} of y's residual variance{left_out}.",
        ]
