"""The likelihoods of `method="isis"`. Rows are by place, in the order of y."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from pyscreen._types import Floats
from pyscreen.data.response import Response

_LARGEST_EXPONENT = 300
_LARGEST_Y = 1e140


class Family(ABC):
    rows_per_feature: ClassVar[int]  # divides the default size of a model, n / log n
    has_intercept: ClassVar[bool] = True

    def __init__(self, response: Response) -> None:
        self.y = response.values[response.ranking.rows].astype(np.float64)

    @classmethod
    def check(cls, response: Response) -> None:
        name = cls.__name__.lower()
        if (response.event is not None) != (cls is Cox):
            raise ValueError(
                f"family={name!r} does not suit y, which is {response.describe()}; a Survival "
                'response goes with family="cox", and no other does'
            )
        if cls is not Cox and not np.isfinite(response.values).all():
            raise ValueError(
                f'y is infinite in places, which family={name!r} cannot use; use "gc-ss"'
            )

    def null_intercept(self) -> float:
        return 0.0

    @abstractmethod
    def evaluate(self, index: Floats) -> tuple[float, Floats, Floats]:
        """Half the deviance, and minus its first and its second derivative in each row's index."""

    def hessian(self, design: Floats, index: Floats, curvature: Floats) -> Floats:
        return (design.T * curvature).dot(design)

    def shares(self, design: Floats, index: Floats, residual: Floats) -> Floats:
        """Each row's share of the score."""
        return design * residual[:, None]


class Gaussian(Family):
    rows_per_feature = 1

    @classmethod
    def check(cls, response: Response) -> None:
        super().check(response)
        largest = max(abs(float(response.values.min())), abs(float(response.values.max())))
        if not 1 / _LARGEST_Y < largest < _LARGEST_Y:
            raise ValueError(
                f'y reaches {largest:.0e} in size, whose squares family="gaussian" cannot sum; '
                'rescale y, or use "gc-ss"'
            )

    def null_intercept(self) -> float:
        return float(self.y.mean())

    def evaluate(self, index: Floats) -> tuple[float, Floats, Floats]:
        residual = self.y - index
        return residual.dot(residual) / 2, residual, np.ones(len(index))


class Binomial(Family):
    rows_per_feature = 4

    def __init__(self, response: Response) -> None:
        super().__init__(response)
        self.y = (self.y > self.y[0]).astype(np.float64)

    @classmethod
    def check(cls, response: Response) -> None:
        super().check(response)
        if (levels := len(np.unique(response.values))) != 2:
            raise ValueError(f'family="binomial" needs two values of y, but it has {levels:,}')

    def null_intercept(self) -> float:
        share = np.clip(self.y.mean(), 1e-9, 1 - 1e-9)
        return float(np.log(share / (1 - share)))

    def evaluate(self, index: Floats) -> tuple[float, Floats, Floats]:
        odds = np.exp(-np.abs(index))
        mean = np.where(index > 0, 1, odds) / (1 + odds)
        loss = np.log1p(odds).sum() + np.maximum(index, 0).sum() - self.y.dot(index)
        return loss, self.y - mean, odds / (1 + odds) ** 2


class Poisson(Family):
    rows_per_feature = 2

    def __init__(self, response: Response) -> None:
        super().__init__(response)
        self.log_y = np.log(np.where(self.y > 0, self.y, 1))

    @classmethod
    def check(cls, response: Response) -> None:
        super().check(response)
        if response.values.min() < 0:
            raise ValueError('family="poisson" needs counts, but y has negative values')

    def null_intercept(self) -> float:
        return float(np.log(max(self.y.mean(), 1e-300)))

    def evaluate(self, index: Floats) -> tuple[float, Floats, Floats]:
        mean = np.exp(np.minimum(index, _LARGEST_EXPONENT))
        residual = self.y - mean
        return self.y.dot(self.log_y - index) - residual.sum(), residual, mean


class Cox(Family):
    """Breslow's partial likelihood. The index is minus the log hazard: higher lives longer."""

    rows_per_feature = 4
    has_intercept = False

    def __init__(self, response: Response) -> None:
        super().__init__(response)
        assert response.event is not None
        self.events = np.flatnonzero(response.event[response.ranking.rows])
        times = self.y[self.events]
        self.first_at_risk = np.searchsorted(self.y, times)
        self.events_so_far = np.searchsorted(times, self.y, side="right")

    def _risk(self, index: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's log hazard and hazard, and the total hazard at each event."""
        log_hazard = np.maximum(index.min() - index, -_LARGEST_EXPONENT)
        hazard = np.exp(log_hazard)
        return log_hazard, hazard, self._at_risk(hazard)

    def _at_risk(self, values: Floats) -> Floats:
        return np.cumsum(values[::-1], axis=0)[::-1][self.first_at_risk]

    def _accrued(self, jumps: Floats) -> Floats:
        """For each row, the sum of `jumps` over the events up to its time."""
        return np.cumsum(np.insert(jumps, 0, 0, axis=0), axis=0)[self.events_so_far]

    def evaluate(self, index: Floats) -> tuple[float, Floats, Floats]:
        log_hazard, hazard, totals = self._risk(index)
        expected = hazard * self._accrued(1 / totals)
        residual = expected.copy()
        residual[self.events] -= 1
        return np.log(totals).sum() - log_hazard[self.events].sum(), residual, expected

    def hessian(self, design: Floats, index: Floats, curvature: Floats) -> Floats:
        _, hazard, totals = self._risk(index)
        means = self._at_risk(design * hazard[:, None]) / totals[:, None]
        return super().hessian(design, index, curvature) - means.T.dot(means)

    def shares(self, design: Floats, index: Floats, residual: Floats) -> Floats:
        _, hazard, totals = self._risk(index)
        means = self._at_risk(design * hazard[:, None]) / totals[:, None]
        shares = design * residual[:, None] - hazard[:, None] * self._accrued(
            means / totals[:, None]
        )
        shares[self.events] += means
        return shares


FAMILIES: dict[str, type[Family]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "poisson": Poisson,
    "cox": Cox,
}


def default_family(response: Response) -> str:
    if response.event is not None:
        return "cox"
    return "binomial" if len(np.unique(response.values)) == 2 else "gaussian"
