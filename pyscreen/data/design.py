"""How the rows relate to one another, and so how they may be shuffled, split and subsampled."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyscreen._messages import InputError, InputTypeError
from pyscreen._types import Array, Positions
from pyscreen.data.column import Column
from pyscreen.data.matching import alignment
from pyscreen.data.ranking import best_first
from pyscreen.data.response import Response

MOST_RELATIVES = 15_000  # rows under a kinship, which then takes some 4 GB
_MOST_STRATA = 64
_SUBSAMPLED_STRETCHES = 10


@dataclass(frozen=True)
class Design:
    """Independent rows; or rows in `groups`, in time order (`serial`), or both; or relatives."""

    n_rows: int
    groups: Positions | None = None  # each row's, counted from 0 without gaps
    serial: bool = False
    kinship: Any = None  # a matrix, or True while it is yet to be estimated from X

    @property
    def n_groups(self) -> int | None:
        return None if self.groups is None else int(self.groups.max()) + 1

    @property
    def options(self) -> dict[str, bool]:
        """Which of the user's options say that the rows are related."""
        has_groups = self.groups is not None and self.n_groups != self.n_rows
        return {"groups": has_groups, "serial": self.serial, "kinship": self.kinship is not None}

    @property
    def is_independent(self) -> bool:
        return not any(self.options.values())

    def is_constant(self, response: Response) -> bool:
        """Whether y has one value in each group."""
        if self.groups is None:
            return False
        firsts = np.unique(self.groups, return_index=True)[1][self.groups]
        parts = response.values, response.event
        return all((part == part[firsts]).all() for part in parts if part is not None)

    def with_rows(self, rows: Positions) -> Design:
        groups = (
            None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1]
        )
        kinship = (
            self.kinship[np.ix_(rows, rows)]
            if isinstance(self.kinship, np.ndarray)
            else self.kinship
        )
        return Design(len(rows), groups, self.serial, kinship)

    def _units(self, count: int) -> Positions | None:
        """What is kept together: each row's group, or its one of `count` stretches of time."""
        if self.serial and (self.n_groups or 1) < 2:
            return np.arange(self.n_rows) * min(count, self.n_rows) // self.n_rows
        return self.groups

    def permutations(self, count: int, rng: np.random.Generator) -> Positions:
        """`count` random permutations of the rows, one in each row of the array.

        The rows of a group, or of one of some √n stretches of time, stay together and in order.
        """
        units = self._units(math.isqrt(self.n_rows))
        orders = np.tile(np.arange(self.n_rows if units is None else units.max() + 1), (count, 1))
        rng.permuted(orders, axis=1, out=orders)
        if units is None:
            return orders
        permutations = np.empty((count, self.n_rows), np.intp)
        permutations[:, np.argsort(units, kind="stable")] = np.argsort(
            orders[:, units], axis=1, kind="stable"
        )
        return permutations

    def folds(self, response: Response, count: int, rng: np.random.Generator) -> Positions:
        """Each row's fold. Of independent rows, each run of `count` by y is dealt out."""
        n, groups = self.n_rows, self._units(count)
        units = n if groups is None else int(groups.max()) + 1
        if count > units:
            raise ValueError(
                f"{count} folds need as many {'rows' if self.groups is None else 'groups'}, but "
                f"there are {units}; ask for fewer"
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

    def subsample(self, response: Response, fraction: float, rng: np.random.Generator) -> Positions:
        """About `fraction` of the rows, evenly over y; or of the groups or times. Ascending."""
        groups = self._units(_SUBSAMPLED_STRETCHES)
        units = self.n_rows if groups is None else int(groups.max()) + 1
        size = max(round(fraction * units), 1)
        if groups is not None:
            return np.flatnonzero((rng.permutation(units) < size)[groups])
        edges = np.linspace(0, units, size + 1).astype(np.intp)
        return np.sort(_shuffled_order(response, rng)[rng.integers(edges[:-1], edges[1:])])

    def arrivals(self, response: Response, rng: np.random.Generator) -> Positions:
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


def as_design(
    n_rows: int, groups: Column | None, serial: bool = False, kinship: Any = None
) -> Design:
    if kinship is not None and (serial or groups is not None):
        raise InputError(
            "{kinship} cannot be combined with {groups} or {serial}; a kinship matrix can itself "
            "tie together the rows of one subject"
        )
    if groups is None:
        return Design(n_rows, None, serial, kinship)
    if groups.missing is not None and groups.missing.any():
        raise InputError("{groups} has missing values; give each such row a group of its own")
    codes = np.unique(groups.values, return_inverse=True)[1]
    if not (codes.any() or serial):
        raise InputError("{groups} puts all the rows in one group, which leaves nothing to compare")
    return Design(n_rows, codes, serial)


def as_kinship(kinship: Any, n: int, samples: Any, rows: Positions | None) -> Array | bool | None:
    """The user's option, checked: a float32 matrix of the `rows` in use among n, True or None."""
    is_flag = kinship is None or isinstance(kinship, bool | np.bool_)
    if is_flag and not kinship:
        return None
    if (used := n if rows is None else len(rows)) > MOST_RELATIVES:
        raise InputError(
            "{kinship} takes at most {most:,} rows, as its time grows with their cube, but there "
            "are {used:,}; pass families as {groups}, and components of ancestry in {given}",
            most=MOST_RELATIVES,
            used=used,
        )
    if is_flag:
        return True
    matrix = np.asarray(kinship.toarray() if hasattr(kinship, "toarray") else kinship)
    if matrix.dtype.kind not in "biuf":
        raise InputTypeError("{kinship} must be {True} or a matrix of numbers")
    if matrix.shape != (n, n):
        raise InputError(
            "{kinship} has the shape {shape}, but needs a row and a column for each of the {n:,} "
            "rows of {X}",
            shape=" × ".join(map(str, matrix.shape)) or "of one number",
            n=n,
        )
    order = (
        None
        if samples is None or not hasattr(kinship, "index")
        else alignment(samples, kinship.index, "kinship")
    )
    order = np.arange(n) if order is None else order
    order = order if rows is None else order[rows]
    matrix = matrix[np.ix_(order, order)]
    size = np.abs(matrix.diagonal()).max()
    if not (np.isfinite(matrix).all() and size > 0 and matrix.diagonal().min() >= 0):
        raise InputError(
            "{kinship} must be finite, with a positive diagonal: a covariance, not a distance"
        )
    matrix = (matrix / size).astype(np.float32)
    if np.abs(matrix - matrix.T).max() > 1e-4:
        raise InputError(
            "{kinship} is not symmetric; give both triangles, with rows and columns in one order"
        )
    return matrix


def _shuffled_order(response: Response, rng: np.random.Generator) -> Positions:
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
    ranks = ranking.ranks[ranking.positions]
    sizes = np.bincount(ranks)
    if np.count_nonzero(sizes) <= _MOST_STRATA:
        return (np.cumsum(sizes > 0) - 1)[ranks]
    if 2 * sizes.max() > len(ranks):
        return (ranks != sizes.argmax()).astype(np.intp)
    return np.zeros(len(response), dtype=np.intp)
