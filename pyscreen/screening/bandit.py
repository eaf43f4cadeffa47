"""BanditCR-SIS: halve the field on nested subsamples, then score the survivors on all rows."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyscreen._types import Array, Positions
from pyscreen.data.execution import Execution
from pyscreen.data.features import Costs
from pyscreen.data.problem import Problem
from pyscreen.data.ranking import best_first
from pyscreen.measures.measure import Measure
from pyscreen.screening.driver import score_columns

# The adaptive schedule's costs, in units of the time to sort one cell.
_PICK_COST = 2.5  # of fetching a cell that is not next to the last one
_ROUND_COST = 200_000
_SHUFFLE_COST = 50  # for each row, once
_SHORTEST_SORT = 256  # a shorter column takes as long
_WORTHWHILE = 0.85  # of the full screen's cost, since all these are rough
_FEWEST_ROWS = 30  # in an adaptive round
_IN_MEMORY = Costs()


class Round(NamedTuple):
    rows: int
    features: int  # that are scored in it


class Race(NamedTuple):
    """What screening knows of each candidate, whether or not the bandit dropped any."""

    scores: Array  # from the last round in which it was scored
    finalists: Positions  # scored on all rows; ascending
    dropped: Positions  # best first
    rounds: list[Round]
    first_scores: Array  # of all candidates, before any selection


@dataclass(frozen=True)
class Bandit:
    alpha: float
    eta: float
    adaptive: bool

    def schedule(
        self, n: int, p: int, keep: int, cost: float, costs: Costs = _IN_MEMORY
    ) -> list[Round]:
        """The rounds, of which the last has all the rows. `cost` is the measure's for a cell."""
        rounds, alpha = [], self.alpha
        while p > keep:
            rows = math.ceil(n * (alpha**2 + 1) / (alpha**2 * math.sqrt(n) + 1))
            rounds.append(Round(min(n, max(rows, _FEWEST_ROWS if self.adaptive else 4)), p))
            p, alpha = (p + keep) // 2, alpha / self.eta
        rounds.append(Round(n, p))
        if not self.adaptive:
            return rounds

        # Stop halving where one exact pass over the rest makes the whole cheapest.
        def time_of(rows: int, features: int, pick_cost: float) -> float:
            read = min(rounds[0].features, features * costs.together)
            return (
                costs.density * _round_cost(rows, features, cost, pick_cost)
                + costs.fetch * n * read
            )

        spent = float(_SHUFFLE_COST * n)
        totals = [_WORTHWHILE * time_of(n, rounds[0].features, 0)]
        for this, following in itertools.pairwise(rounds):
            spent += time_of(this.rows, this.features, _PICK_COST) + _ROUND_COST + n
            totals.append(spent + time_of(n, following.features, _PICK_COST))
        played = totals.index(min(totals))
        return [*rounds[:played], Round(n, rounds[played].features)]


def _round_cost(rows: int, features: int, cost: float, pick_cost: float) -> float:
    # The network's time for each cell grows as log² n, and is 1 at 2,048 rows.
    sorting = max(rows, _SHORTEST_SORT) * max(1, math.log2(rows) / 11) ** 2
    if rows > 4096:  # its keys are twice as wide
        sorting *= 1.6
    return features * (cost * sorting + pick_cost * rows)


def race(
    problem: Problem,
    measure: Measure,
    measure_on: Callable[[Problem], Measure],
    rounds: list[Round],
    execution: Execution,
) -> Race:
    """Score the candidates round by round. With one round this is the full screen.

    `measure` is that of all the rows, and `measure_on` makes one for a subsample.
    """
    n, alive = len(problem.response), np.arange(len(problem.candidates))
    rng = np.random.default_rng([measure.seed, 2]) if len(rounds) > 1 else None
    turns = None if rng is None else problem.design.arrivals(problem.response, rng)
    dropped: list[Positions] = [alive[:0]]
    for number, (rows, _) in enumerate(rounds):
        part, scorer = problem, measure
        if turns is not None and rows < n:
            part = problem.with_rows(np.flatnonzero(turns < rows))
            scorer = measure_on(part)
        latest = score_columns(part.features, scorer, problem.candidates[alive], execution)
        latest = scorer.conclude(latest)
        if number == 0:
            scores, first = latest, latest.copy() if len(rounds) > 1 else latest
        else:
            scores[alive] = latest
        if number + 1 < len(rounds):
            order, survivors = alive[best_first(latest["strength"])], rounds[number + 1].features
            dropped.insert(0, order[survivors:])
            alive = np.sort(order[:survivors])
    return Race(scores, alive, np.concatenate(dropped), rounds, first)
