"""The split-sample variants of iterative SIS (Fan, Samworth and Wu 2009, section 4).

Each half of the rows ranks the candidates, and a false one seldom ranks high in both.
"""

from typing import ClassVar

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Floats
from pyscreen.data.problem import MIN_ROWS
from pyscreen.data.ranking import best_first
from pyscreen.selection.admission import Isis
from pyscreen.selection.candidates import Support
from pyscreen.selection.model import Model

_FEWEST = 2  # in a first round, as in R's SIS


class Conservative(Isis):
    """Both halves' lists grow until they share as many as plain ISIS would admit."""

    fills: ClassVar[bool] = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        problem, rng = model.problem, np.random.default_rng(self.settings.seed)
        sides = problem.design.folds(problem.response, 2, rng)
        if (fewest := int(np.bincount(sides).min())) < MIN_ROWS:
            raise InputError(
                "{variant}={name!r} splits the rows in two, which leaves only {fewest} in a half",
                name=self.settings.variant,
                fewest=fewest,
            )
        halves = (problem.with_rows(np.flatnonzero(sides == side)) for side in (0, 1))
        self.halves = [
            type(model)(half, self.settings, self.candidates.execution) for half in halves
        ]
        self.cap = max(min(self.cap, fewest - len(model.covariates) - 3), 0)

    def strongest(self, support: Support, strengths: Floats, count: int) -> Support:
        if (count := min(count, self.cap - len(support))) <= 0:
            return ()
        worst = np.zeros(self.candidates.p)  # each candidate's lower rank of the two, from 0
        for half in self.halves:
            ranks = np.empty(len(worst))
            ranks[best_first(half.scores(support, None)[:, 0])] = np.arange(len(worst))
            np.maximum(worst, ranks, out=worst)
        worst[strengths <= 0] = np.inf
        if not self.fills:
            count = min(count, max(int((worst < count).sum()), 0 if support else _FEWEST))
        order = np.lexsort((-strengths, worst))[: min(2 * count, np.isfinite(worst).sum())]
        return self.model.span.independent(support, order.tolist(), count, self.apart)


class Aggressive(Conservative):
    """Only those that both halves would admit."""

    fills = False
