"""Tests of each pair of scores, one of x and one of y, given covariates and independent rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from pyscreen._kernels.classes import ClassProjector
from pyscreen._kernels.projected import GROUP_COLUMNS, ROW_MULTIPLE, Projector
from pyscreen._types import Array, Floats, Positions
from pyscreen.stats.outcome import Outcome
from pyscreen.stats.projection import IN_SPAN, Projection
from pyscreen.stats.scores import MOST_SCORES, Batch, aligned_zeros

Tester = Callable[[Batch, Array], None]  # fills in a record of evidence for each column

# Up to these z a term keeps the normal tail: later ones count for less. These were set by
# benchmarks/study_given.py.
FIRST_GATE, LATER_GATE = 1.5, 2.5
_CLASS_GATES = np.log([0.15, 0.02, 0.02, 0.02])
_NEGLIGIBLE = 0.03  # a score with a smaller share in the basis stands for its residual
LIGHT_KURTOSIS = 4.0
_HIGHEST_LEVERAGE = 0.9


@cache
def evidence_type(degree: int, count: int, more: tuple[str, ...] = ()) -> np.dtype:
    """For `degree` scores of x and `count` of y. NaN marks what could not be tested."""
    return np.dtype(
        [
            ("r", np.float64, (degree, count)),  # partial correlations
            ("log_p", np.float64, (degree, count)),
            ("left", np.float64, (degree,)),  # the share of a score that the covariates leave
            ("df", np.float64),  # of those residuals
            ("class_df", np.float64),  # the dimension of y's score: 1 unless that is classes
            ("sd_ratio", np.float64),  # of y's first residual to x's: times r, the slope of y on x
            *((name, np.float64, (degree, count)) for name in more),
        ]
    )


class ScoreTest(ABC):
    """A response, ready to be tested against any columns. It can be pickled and shared."""

    residuals: Floats  # what the covariates leave of y's scores, by position
    weights: Floats  # a column's products with these are the numerators of its tests
    order: Positions | None = None  # the positions as a batch must list them, if not ascending
    batch_cells = 1 << 15  # their scores stay in the cache
    more_evidence: tuple[str, ...] = ()
    pools_features = False  # whether `pooled` has work to do
    is_joint = False  # whether y's classes are taken together
    count: int  # of the scores of y that are tested apart

    @abstractmethod
    def tester(self) -> Tester:
        """With scratch space for one thread."""

    @abstractmethod
    def permuted(self, permutation: Positions) -> ScoreTest:
        """The test of a y that has been parted from the features by this shuffle."""

    def pooled(self, evidence: Array) -> ScoreTest:
        """The test once it has learnt from the evidence on all the features."""
        return self

    def revise(self, evidence: Array) -> None:  # noqa: B027
        """Bring what a `pooled` test has learnt to bear on the evidence."""

    def notes(self) -> list[str]:
        return []

    def r_errors(self, evidence: Array) -> Floats:
        """The first term's r over its t: times `sd_ratio`, the slope's standard error."""
        return np.sqrt(np.maximum(1 - evidence["r"][:, 0, 0] ** 2, 0) / (evidence["df"] - 1))

    def blank(self, columns: int, degree: int) -> Array:
        record = evidence_type(degree, self.count, self.more_evidence)
        evidence = np.full((columns, record.itemsize // 8), np.nan).view(record)[:, 0]
        evidence["class_df"] = 1
        return evidence

    def evidence(self, columns: Floats) -> Array:
        """A record for each column of an array by position, which is tested as it is."""
        evidence = self.blank(columns.shape[1], 1)
        if len(evidence):
            self.tester()(
                Batch.of((columns if self.order is None else columns[self.order]).T), evidence
            )
        return evidence

    def z(self, columns: Floats) -> Floats:
        """For each column and each score of y, the signed normal deviate that has its p-value.

        It is 0 where nothing can be tested.
        """
        from scipy.special import ndtri_exp

        evidence = self.evidence(columns)
        z = -ndtri_exp(np.fmin(evidence["log_p"][:, 0], 0) - np.log(2))
        return np.copysign(z, evidence["r"][:, 0])


class Table(NamedTuple):
    """A constant, a basis and y's residuals, as the kernels read them."""

    rows: Floats
    vectors: Floats
    size: int  # of the basis, with the constant
    absorbed: int = 0  # df that both sides lost before they came here
    in_span: float = 10 * IN_SPAN  # a refit on the observed rows keeps a digit less

    @classmethod
    def of(cls, basis: Floats, residuals: Floats, first: Floats | None = None) -> Table:
        """`first` takes the constant's place."""
        n, size = len(basis), 1 + basis.shape[1]
        count = size + residuals.shape[1]
        width = -(-count // ROW_MULTIPLE) * ROW_MULTIPLE
        rows, vectors = aligned_zeros(n, width), aligned_zeros(count, n)
        rows[:, 0], rows[:, 1:size], rows[:, size:count] = n**-0.5, basis, residuals
        if first is not None:
            rows[:, 0] = first
        vectors[0], vectors[1:size], vectors[size:] = rows[:, 0], basis.T, residuals.T
        return cls(rows, vectors, size)

    @property
    def batch_cells(self) -> int:
        """Columns share a pass over the table, which matters once it outweighs their scores."""
        count, n = self.vectors.shape
        return max(ScoreTest.batch_cells, n * min(count // (2 * MOST_SCORES), GROUP_COLUMNS))


def independent_test(outcome: Outcome, *, plain: bool = False) -> ScoreTest:
    """`plain` asks for Student's or Fisher's law alone, whatever the variances and shapes."""
    return ResidualTest(outcome, plain) if outcome.labels is None else ClassTest(outcome, plain)


class ResidualTest(ScoreTest):
    """The partial correlation of each pair of scores."""

    def __init__(self, outcome: Outcome, plain: bool = False, *, shuffled: bool = False) -> None:
        self.outcome, self.count = outcome, outcome.scores.shape[1]
        self.residuals = outcome.projection.residuals(outcome.scores)
        self.weights = self.residuals
        table = Table.of(outcome.projection.basis, self.residuals)
        self.table = table._replace(absorbed=outcome.absorbed)
        self.batch_cells = table.batch_cells
        self.variances = None if plain or shuffled else _variances(outcome, self.residuals)
        self.gates = np.full((MOST_SCORES, self.count), np.inf if plain else LATER_GATE)
        self.gates[0, 0] = np.inf if plain else FIRST_GATE
        self.plain = plain

    def tester(self) -> Tester:
        projector = Projector(
            self.table,
            np.ascontiguousarray(self.outcome.scores.T),
            self.variances,
            self.gates,
            _NEGLIGIBLE,
            LIGHT_KURTOSIS,
        )
        return lambda batch, out: projector.test(
            batch, out["r"], out["log_p"], out["left"], out["df"], out["sd_ratio"]
        )

    def permuted(self, permutation: Positions) -> ScoreTest:
        """Freedman and Lane's shuffle of the residuals, which x's dependence on z survives."""
        shuffled = replace(self.outcome, scores=self.residuals[permutation])
        return ResidualTest(shuffled, self.plain, shuffled=True)


def _variances(outcome: Outcome, residuals: Floats) -> Floats | None:
    """For each score, a row of its variance at each position and then their sum."""
    projection, squares = outcome.projection, residuals**2
    if outcome.variances is not None:  # they give the pattern, and the residuals give the level
        level = squares.sum(axis=0) / max(projection.df, 1)
        variances = outcome.variances * level / np.maximum(outcome.variances.mean(axis=0), 1e-300)
    elif projection.rank:
        squares /= 1 - np.minimum(projection.leverages, _HIGHEST_LEVERAGE)[:, None]
        pattern, trust = projection.pattern(squares)
        if not trust.any():
            return None
        variances = np.maximum(squares.mean(axis=0) + trust * pattern, 0) * (trust > 0)
    else:
        return None
    variances = variances * projection.df / max(projection.df - outcome.absorbed, 1)
    return np.vstack([variances, variances.sum(axis=0)]).T.copy()


class ClassTest(ScoreTest):
    """The analysis of covariance of each score of x over all of y's classes.

    Unless it is `plain`, a second test is of the one class that stands out from the rest.
    """

    is_joint = True

    def __init__(self, outcome: Outcome, plain: bool = False, *, shuffled: bool = False) -> None:
        assert outcome.labels is not None
        self.outcome, projection, self.plain = outcome, outcome.projection, plain
        self.residuals, self.count = projection.residuals(outcome.scores), 1 if plain else 2
        self.weights, self.table = self.residuals, Table.of(projection.basis, self.residuals[:, :0])
        self.batch_cells = self.table.batch_cells
        flat = plain or shuffled or not projection.rank
        self.doubts = None if flat else _doubts(projection, outcome.labels)

    def tester(self) -> Tester:
        gates = np.full(MOST_SCORES, -np.inf) if self.plain else _CLASS_GATES
        projector = ClassProjector(
            self.table, self.outcome.labels, self.doubts, gates, LIGHT_KURTOSIS
        )
        return lambda batch, out: projector.test(
            batch, out["r"], out["log_p"], out["left"], out["df"], out["class_df"]
        )

    def permuted(self, permutation: Positions) -> ScoreTest:
        assert self.outcome.labels is not None
        shuffled = replace(self.outcome, labels=self.outcome.labels[permutation])
        return ClassTest(shuffled, self.plain, shuffled=True)


def _doubts(projection: Projection, labels: Array) -> Floats:
    """One less the fitted chance of each position's own class."""
    basis, sizes = projection.basis, np.bincount(labels)
    totals = np.array([np.bincount(labels, vector) for vector in basis.T]).T
    own = sizes[labels] / len(labels) + np.einsum("ij,ij->i", basis, totals[labels])
    return np.clip(1 - own, 1e-6, 1)
