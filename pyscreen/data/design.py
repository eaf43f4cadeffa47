"""How the rows relate to one another, and so how they may be shuffled, split and subsampled."""

from dataclasses import dataclass

import numpy as np

from pyscreen._types import Positions
from pyscreen.data.column import Column
from pyscreen.data.ranking import best_first
from pyscreen.data.response import Response

_MOST_STRATA = 64


@dataclass(frozen=True)
class Design:
    """Independent rows, or rows in `groups` that are independent of one another."""

    n_rows: int
    groups: Positions | None = None  # each row's, counted from 0 without gaps

    @property
    def n_groups(self) -> int | None:
        return None if self.groups is None else int(self.groups.max()) + 1

    def with_rows(self, rows: Positions) -> "Design":
        if self.groups is None:
            return Design(len(rows))
        return Design(len(rows), np.unique(self.groups[rows], return_inverse=True)[1])

    def permutations(self, count: int, rng: "np.random.Generator") -> Positions:
        """`count` random permutations of the rows, one in each row of the array."""
        permutations = np.tile(np.arange(self.n_rows), (count, 1))
        return rng.permuted(permutations, axis=1, out=permutations)

    def folds(self, response: Response, count: int, rng: "np.random.Generator") -> Positions:
        """Each row's fold. Without groups, each run of `count` rows by y is dealt out."""
        n, groups, units = self.n_rows, self.groups, self.n_groups or self.n_rows
        if count > units:
            raise ValueError(
                f"{count} folds need as many {'rows' if groups is None else 'groups'}, but there "
                f"are {units}; ask for fewer"
            )
        if groups is None:
            hands = rng.permuted(np.tile(np.arange(count), (-(-n // count), 1)), axis=1)
            folds = np.empty(n, np.intp)
            folds[_shuffled_order(response, rng)] = hands.ravel()[:n]
            return folds
        sizes, loads, folds = np.bincount(groups), np.zeros(count), np.empty(units, np.intp)
        for group in np.lexsort((rng.random(units), -sizes)):
            folds[group] = loads.argmin()
            loads[folds[group]] += sizes[group]
        return folds[groups]

    def subsample(
        self, response: Response, fraction: float, rng: "np.random.Generator"
    ) -> Positions:
        """About `fraction` of the rows, evenly spread over y, or of the groups. Ascending."""
        units = self.n_groups or self.n_rows
        size = max(round(fraction * units), 1)
        if self.groups is not None:
            return np.flatnonzero((rng.permutation(units) < size)[self.groups])
        edges = np.linspace(0, units, size + 1).astype(np.intp)
        return np.sort(_shuffled_order(response, rng)[rng.integers(edges[:-1], edges[1:])])

    def arrivals(self, response: Response, rng: "np.random.Generator") -> Positions:
        """When each row joins a growing subsample. Rare classes and events join early."""
        strata = _strata(response)
        sizes = np.bincount(strata)
        pace = np.maximum(sizes, len(strata) / (2 * len(sizes)))
        times = np.empty(len(strata))
        for stratum, size in enumerate(sizes):
            times[strata == stratum] = (rng.permutation(size) + 0.5) / pace[stratum]
        arrivals = np.empty(len(strata), dtype=np.intp)
        arrivals[best_first(-times)] = np.arange(len(strata))
        return arrivals


def as_design(n_rows: int, groups: Column | None) -> Design:
    if groups is None:
        return Design(n_rows)
    if groups.missing is not None and groups.missing.any():
        raise ValueError("groups has missing values; give each such row a group of its own")
    return Design(n_rows, np.unique(groups.values, return_inverse=True)[1])


def _shuffled_order(response: Response, rng: "np.random.Generator") -> Positions:
    """The rows by event and then y, with ties in random order."""
    keys = [rng.random(len(response)), response.values]
    return np.lexsort(keys if response.event is None else [*keys, response.event])


def _strata(response: Response) -> Positions:
    """Events and censorings; or each value of a few-valued y; or its commonest and the rest."""
    ranking = response.ranking
    if response.event is not None:
        return response.event.astype(np.intp)
    if not ranking.tied:
        return np.zeros(len(response), dtype=np.intp)
    ranks = ranking.ranks[ranking.places]
    sizes = np.bincount(ranks)
    if np.count_nonzero(sizes) <= _MOST_STRATA:
        return (np.cumsum(sizes > 0) - 1)[ranks]
    if 2 * sizes.max() > len(ranks):
        return (ranks != sizes.argmax()).astype(np.intp)
    return np.zeros(len(response), dtype=np.intp)
