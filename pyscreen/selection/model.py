"""What the screen-select loop asks of a loss."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.selection.settings import Settings
from pyscreen.stats.pairs import comparable_pairs


class Knot(NamedTuple):
    """A penalised solution. Coefficients are standardised: the covariates', then the pool's."""

    level: float
    beta: Floats
    converged: bool
    intercept: float = 0.0
    deviance: float = np.nan


class Path(NamedTuple):
    pool: Support
    knots: list[Knot]
    chosen: int
    rest: Iterator[Knot]  # those that the choice did not need, solved only on demand


class Estimate(NamedTuple):
    """An unpenalised fit, standardised: the covariates' coefficients, then the features'."""

    beta: Floats
    errors: Floats
    converged: bool


class Model(ABC):
    def __init__(self, candidates: Candidates, settings: Settings) -> None:
        self.candidates, self.settings = candidates, settings
        self.pairs = comparable_pairs(candidates.problem.response)
        self.n_given = len(candidates.given)
        self.price = settings.price(candidates.n, candidates.p)

    def support_at(self, pool: Support, knot: Knot) -> Support:
        return tuple(k for k, b in zip(pool, knot.beta[self.n_given :].tolist(), strict=True) if b)

    def scores(self, support: Support, permutation: Positions | None) -> Floats:
        """Each candidate's strength given `support`, and in a second column under `permutation`."""
        return self.candidates.scores(support, self.residuals(support), permutation)

    def best(self, support: Support, strengths: Floats, count: int) -> list[int]:
        """The `count` strongest candidates that have any strength, best first."""
        if count == 1:
            order = [int(strengths.argmax())]
        else:
            floor = np.partition(strengths, -min(count, len(strengths)))[
                -min(count, len(strengths))
            ]
            contenders = np.flatnonzero(strengths >= floor)
            order = contenders[np.argsort(-strengths[contenders], kind="stable")[:count]].tolist()
        return [k for k in order if strengths[k] > 0]

    def is_perfect(self, support: Support) -> bool:
        """Whether the fit on `support` leaves nothing to explain."""
        return False

    @abstractmethod
    def residuals(self, support: Support) -> Floats:
        """How far y lies above each row's index, at the unpenalised fit on `support`."""

    @abstractmethod
    def follow(self, pool: Support, levels: Iterable[float] | None = None) -> Iterator[Knot]:
        """The penalised solutions on `pool` at `levels`, or along its whole path."""

    @abstractmethod
    def tune(self, pool: Support) -> Path:
        """The penalised path on `pool`, with the knot that the criterion prefers."""

    @abstractmethod
    def estimate(self, support: Support) -> Estimate: ...
