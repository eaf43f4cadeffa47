"""What the screen–select loop asks of a loss."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.problem import Problem
from pyscreen.data.response import Response
from pyscreen.models.solver import Knot
from pyscreen.models.terms import Product
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.selection.ebic import Criterion
from pyscreen.selection.evidence import deflated, on_one_df, score_deviance, shape_of
from pyscreen.selection.matrix import ModelMatrix
from pyscreen.selection.recent import Recent
from pyscreen.selection.related import RelatedRows
from pyscreen.selection.scans import factor_chi_squares
from pyscreen.selection.settings import Settings
from pyscreen.selection.span import Span
from pyscreen.selection.targets import ordered_scores
from pyscreen.selection.variances import VarianceRatio
from pyscreen.stats.cox import PartialLikelihood
from pyscreen.stats.pairs import c_index, comparable_pairs
from pyscreen.stats.projection import project_off
from pyscreen.stats.related import outcome_for


class Path(NamedTuple):
    """Each knot's coefficients are those of the model matrix of `pool`."""

    pool: Support
    knots: list[Knot]
    chosen: int
    rest: Iterator[Knot]  # those that the choice did not need, solved only on demand
    is_settled: bool = False  # λ chose nothing, and stands for the largest that keeps the pool


class Estimate(NamedTuple):
    """The final coefficients of a support's model matrix."""

    beta: Floats
    intercept: Floats | float
    converged: bool


class Model(ABC):
    robust: ClassVar[bool]  # whether heavy-tailed columns are winsorised for scores and scales
    link: str  # from the index to y: "index", "identity", "logit", "log", "cox" or "softmax"
    n_indices = 1  # free coefficients for each column
    has_intercept: bool
    can_separate: bool  # whether a perfect ordering of y sends the estimate to a boundary

    def __init__(self, problem: Problem, settings: Settings, execution: Execution) -> None:
        self.problem, self.settings = problem, settings
        self.candidates = candidates = Candidates(problem, execution, robust=self.robust)
        self.pairs = comparable_pairs(problem.response)
        self.criterion = Criterion(candidates, settings)
        self.covariates = np.empty((0, candidates.n))  # their flexible basis, as rows
        if problem.given is not None:
            outcome = outcome_for(problem, "values" if self.link == "identity" else "ranks")
            self.covariates = outcome.projection.basis.T.copy()
        self.span = Span(candidates, self.covariates)
        self.most_columns = execution.memory // (64 * candidates.n)
        self._matrices: Recent[ModelMatrix] = Recent(self.most_columns)
        self._gains: dict[tuple[frozenset[int], int], float] = {}
        self.n_given = self.matrix(()).n_given
        self.related: RelatedRows | None = None
        if not problem.design.is_independent:
            self.related = RelatedRows(self.span, self.response_scores(), self.most_columns)

    def response_scores(self) -> Floats:
        """y by position, as rows on which least squares is about right."""
        return self._response_scores

    @cached_property
    def _response_scores(self) -> Floats:
        response, rows = self.problem.response, self.candidates.rows
        if response.event is None:
            return ordered_scores(response)[None]
        cox = PartialLikelihood(response.values[rows], response.event[rows])
        return cox.martingale_residuals(np.zeros(len(rows)), by_follow_up=False)[0][None]

    def matrix(self, support: Support) -> ModelMatrix:
        return self._matrices.get(support, self._new_matrix)

    def _new_matrix(self, support: Support) -> ModelMatrix:
        return ModelMatrix(self.candidates, support, self.covariates, self._matrices.latest)

    def support_at(self, pool: Support, knot: Knot) -> Support:
        return self.matrix(pool).nonzero(knot.beta, pool)

    def scores(self, support: Support, permutation: Positions | None) -> Floats:
        """Each candidate's strength given `support`, and in a second column under `permutation`."""
        if self.related is None:
            return self.scores_for(support, self.residuals(support), permutation)
        rough = self.strengths(support, self.related.weights(support)).max(axis=1)
        return self.related.scores(support, rough, permutation)

    def scores_for(
        self, support: Support, residuals: Floats, permutation: Positions | None = None
    ) -> Floats:
        """The same for the residuals of any fit, on independent rows."""
        return self.strengths(support, residuals[None], permutation)

    def strengths(
        self, support: Support, vectors: Floats, permutation: Positions | None = None
    ) -> Floats:
        """Each candidate's |z| for each vector. A factor's is the z with the same p-value."""
        candidates, vectors = self.candidates, self.span.residuals(support, vectors)
        if permutation is not None:
            vectors = np.vstack([vectors, self.span.residuals(support, vectors[:, permutation])])
        scores = self.span.scores(support, vectors)
        if self.robust and (excess := max(shape_of(vector).excess for vector in vectors)):
            # Or else rare features that chance upon a rare class would come first.
            scores = deflated(scores, candidates.kurtosis, excess, candidates.n)
        if candidates.has_factors:
            squares, df = factor_chi_squares(candidates, vectors)
            squares *= candidates.n - 1 - len(self.span.basis(support))
            scores[candidates.is_factor] = np.sqrt(on_one_df(squares, df[:, None]))
            scores[[k for k in support if k < candidates.p]] = 0
        return scores

    def best(self, support: Support, strengths: Floats, count: int) -> list[int]:
        """The `count` strongest candidates that have any strength, best first."""
        if count == 1:
            order = [int(strengths.argmax())]
        else:
            rank = len(strengths) - min(count, len(strengths))
            contenders = np.flatnonzero(strengths >= np.partition(strengths, rank)[rank])
            order = contenders[np.argsort(-strengths[contenders], kind="stable")[:count]].tolist()
        return [k for k in order if strengths[k] > 0]

    def gain(self, support: Support, term: int) -> float:
        """The deviance that `term` explains beyond `support`, by its conditional score.

        Whatever the term's df, this is on the scale of χ²₁.
        """
        key = frozenset(support), term
        if key not in self._gains:
            self._gains[key] = (
                0.0 if self.is_perfect(support) else self._checked_gain(support, term)
            )
        return self._gains[key]

    def _checked_gain(self, support: Support, term: int) -> float:
        is_within = (self.related is not None or term >= self.candidates.p) and self.is_within(
            support, term
        )
        (own,) = self.candidates.fetch((term,))
        gain = (
            self._gain(support, term)
            if self.related is None
            else self.weigh(support, own.winsorised)
        )
        if self.related is not None and is_within:  # least squares takes a bent link for a curve
            gain = min(gain, self._gain(support, term))
        if (
            len(self.covariates)
            and not is_within
            and isinstance(product := self.candidates.term(term), Product)
        ):
            gain = min(gain, self.weigh(support, self._own_product(product)))
        return gain

    def _own_product(self, product: Product) -> Floats:
        """That of what the covariates leave of its parts. Otherwise a feature that follows a
        covariate would stand in for the covariate's interaction with another."""
        numbers = self.problem.candidates.searchsorted(product.features).tolist()
        sources = dict(zip(product.features, map(self.candidates.source, numbers), strict=True))
        columns = np.ones((1, self.candidates.n))
        for part in product.parts:
            left = project_off(self.covariates.T, part.columns(sources)).T
            columns = (columns[:, None] * left).reshape(-1, self.candidates.n)
        return columns - columns.mean(axis=1, keepdims=True)

    def weigh(self, support: Support, columns: Floats) -> float:
        """The evidence for any centred columns, by the test that suits the rows."""
        if self.related is not None:
            return self.related.deviance(support, columns)
        matrix, residuals = self.matrix(support), np.atleast_2d(self.residuals(support))
        return self.test(support, matrix.residuals(columns), matrix.residuals(residuals))

    def is_within(self, support: Support, term: int) -> bool:
        """Whether the model has all of the term's features already."""
        return set(self.criterion.features((term,))) <= set(self.criterion.features(support))

    def _gain(self, support: Support, term: int) -> float:
        return self.deviance(support, term, np.atleast_2d(self.residuals(support)))

    def deviance(self, support: Support, term: int, residuals: Floats) -> float:
        """Of a term for these rows of residuals, once both are projected off the model matrix."""
        matrix, (own,) = self.matrix(support), self.candidates.fetch((term,))
        both, size = matrix.residuals(np.concatenate([own.winsorised, residuals])), len(own.values)
        return self.test(support, both[:size], both[size:])

    def test(self, support: Support, columns: Floats, residuals: Floats) -> float:
        """The evidence, on the scale of χ²₁, that projected `columns` explain `residuals`."""
        df, ratio = self.matrix(support).df, self.variance_ratio(support, residuals[0])
        return score_deviance(columns, residuals[0], df, is_first=not support, ratio=ratio)

    def variance_ratio(self, support: Support, residuals: Floats) -> VarianceRatio | None:
        """How tests allow for unequal noise, if they do."""
        return None

    def whitened_residuals(self, support: Support) -> Floats:
        """Uncorrelated rows of mean square 1, for the scans."""
        residuals = (
            self._whitened(support) if self.related is None else self.related.weights(support)
        )
        return residuals * self.candidates.n**0.5

    def _whitened(self, support: Support) -> Floats:
        return self.span.residuals(support, self.residuals(support)[None])

    def working_response(self, support: Support) -> Floats:
        """y as rows on which least squares on `support` is about right."""
        return self.response_scores()

    def index(self, support: Support, beta: Floats) -> Floats:
        return self.matrix(support).values.T.dot(beta)

    def concordance(self, index: Floats) -> float:
        return c_index(index, self.pairs)

    def threshold(self, support: Support, term: int) -> float:
        """The gain that `term` needed to be selected beside `support`."""
        return self.criterion.threshold(support, term)

    @abstractmethod
    def size_cap(self) -> int:
        """The most terms in a model, unless the user says."""

    @abstractmethod
    def is_perfect(self, support: Support) -> bool:
        """Whether the fit on `support` leaves nothing to explain."""

    @abstractmethod
    def residuals(self, support: Support) -> Floats:
        """How far y lies above each row's index, at the unpenalised fit on `support`."""

    @abstractmethod
    def shifted_residuals(self, support: Support, change: Floats) -> Floats:
        """The residuals of the same coefficients once `change` is added to the model matrix."""

    @abstractmethod
    def follow(self, pool: Support, lambdas: Iterable[float] | None = None) -> Iterator[Knot]:
        """The penalised solutions on `pool` at `lambdas`, or along its whole path."""

    @abstractmethod
    def tune(self, pool: Support) -> Path:
        """The penalised path on `pool`, with the knot that the criterion prefers."""

    @abstractmethod
    def estimate(self, support: Support, path: Path) -> Estimate:
        """On the `support` of the knot that `path` chose."""

    @abstractmethod
    def in_units(self, beta: Floats, scales: Floats, n_given: int) -> Floats:
        """Standardised coefficients in the units of their columns; the covariates' come first."""

    @abstractmethod
    def held_out_loss(self, response: Response, index: Floats) -> float:
        """Of an index on other rows, by position."""
