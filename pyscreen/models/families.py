"""The likelihoods of `method="isis"`. Rows are by position, in the order of y."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from pyscreen._messages import InputError
from pyscreen._options import choice
from pyscreen._types import Floats
from pyscreen.data.response import Response
from pyscreen.stats.cox import PartialLikelihood

_MOMENT_STEPS = 8
_LARGEST_EXPONENT = 300
_LARGEST_Y = 1e140


class Family(ABC):
    rows_per_feature: ClassVar[int]  # divides the default size of a model, n / log n
    link: ClassVar[str]
    has_intercept: ClassVar[bool] = True
    can_separate: ClassVar[bool] = False

    def __init__(self, response: Response) -> None:
        self.y = response.values[response.ranking.rows].astype(np.float64)

    @classmethod
    def check(cls, response: Response) -> None:
        name = cls.__name__.lower()
        if (response.event is not None) != (cls is Cox):
            raise InputError(
                "{family}={name!r} does not suit {y}, which is {kind}; a {Survival} response goes "
                'with {family}="cox", and no other does',
                name=name,
                kind=response.describe(),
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

    def overdispersion(self, residuals: Floats, curvature: Floats, df: int) -> Floats | None:
        """Each row's variance beyond the family's own, if its law allows any."""
        return None

    def shares(self, design: Floats, index: Floats, residual: Floats) -> Floats:
        """Each row's share of the score."""
        return design * residual[:, None]


class Gaussian(Family):
    rows_per_feature, link = 1, "identity"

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
    rows_per_feature, link, can_separate = 4, "logit", True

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
    rows_per_feature, link = 2, "log"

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

    def overdispersion(self, residuals: Floats, curvature: Floats, df: int) -> Floats | None:
        """The αμ² of a negative binomial law, by moments weighted for their variance."""
        mean, alpha = curvature, 1.0
        excess = residuals**2 * (len(mean) / max(df, 1)) - mean
        for _ in range(_MOMENT_STEPS):
            weights = (1 + alpha * mean) ** -2
            alpha = max(weights @ excess / (weights @ mean**2 + 1e-300), 0)
        return alpha * mean**2


class Cox(Family):
    """Breslow's partial likelihood. The index is minus the log hazard: higher lives longer."""

    rows_per_feature, link, has_intercept, can_separate = 4, "cox", False, True

    def __init__(self, response: Response) -> None:
        super().__init__(response)
        assert response.event is not None
        self.partial = PartialLikelihood(self.y, response.event[response.ranking.rows])

    def evaluate(self, index: Floats) -> tuple[float, Floats, Floats]:
        return self.partial.evaluate(index)

    def hessian(self, design: Floats, index: Floats, curvature: Floats) -> Floats:
        return self.partial.hessian(design, index, curvature)

    def shares(self, design: Floats, index: Floats, residual: Floats) -> Floats:
        return self.partial.shares(design, index, residual)


FAMILIES: dict[str, type[Family]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "poisson": Poisson,
    "cox": Cox,
}


def checked_family(name: Any, response: Response) -> str:
    """The user's choice, or the family that suits y. Classes have a model of their own."""
    if name is None:
        name = {"censored": "cox", "classes": "multinomial"}.get(response.kind, "gaussian")
        name = "binomial" if name == "gaussian" and len(np.unique(response.values)) == 2 else name
    choice("family", name, (*FAMILIES, "multinomial"))
    if (name == "multinomial") != (response.kind == "classes"):
        raise InputError(
            '{family}={name!r} does not suit {y}, which is {kind}; "multinomial" goes with three '
            'or more unordered classes, as which {response}="classes" reads numbers',
            name=name,
            kind=response.describe(),
        )
    if name in FAMILIES:
        FAMILIES[name].check(response)
    return name
