"""Which pairs of a feature and a response are tested: all, a network's, or those that lie near."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pyscreen._messages import InputError, Text
from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.data.features import Features
from pyscreen.data.many import ManyProblems
from pyscreen.data.sources import as_features

_CHROMOSOMES = ("chromosome", "chrom", "chr", "seqnames")
_STARTS = ("base_pair", "position", "pos", "bp", "start")


class _Loci(NamedTuple):
    chromosomes: Array  # of str; "" if unknown
    starts: Floats
    ends: Floats


class Scope:
    """Loci lie along one line, with the chromosomes far apart; unknown ones are NaN."""

    def __init__(self, many: ManyProblems, *, symmetric: bool) -> None:
        self.candidates, self.responses = many.shared.candidates, many.responses
        self.is_network, self.is_symmetric = many.is_network, many.is_network and symmetric
        self.points: Floats | None = None  # of each column of X
        self.lows = self.highs = np.empty(0)  # of each column of Y's window
        self.notes: tuple[str, ...] = ()
        self.counts = np.zeros(many.Y.n_columns, np.int64)  # of the features tested with each
        self.counts[self.responses] = len(self.candidates) - self.is_network

    @property
    def n_pairs(self) -> int:
        return int(self.counts.sum()) // (2 if self.is_symmetric else 1)

    def limit(self, many: ManyProblems, within: float, x_loci: Any, y_loci: Any) -> None:
        """Keep to pairs that are at most `within` apart on one chromosome."""
        x = _loci(x_loci, many.shared.features, "feature_loci")
        y = x._replace(ends=x.starts) if self.is_network else _loci(y_loci, many.Y, "response_loci")
        names, codes = np.unique(np.r_[x.chromosomes, y.chromosomes], return_inverse=True)
        reach = np.nanmax(np.abs(np.r_[x.starts, y.starts, y.ends, 1]))
        within = min(within, 2 * reach)
        origins = np.where(names == "", np.nan, np.ceil(8 * reach) * np.arange(len(names)))[codes]
        self.points, origins = origins[: len(x.starts)] + x.starts, origins[len(x.starts) :]
        self.lows = origins + np.minimum(y.starts, y.ends) - within
        self.highs = origins + np.maximum(y.starts, y.ends) + within
        known = self.candidates[~np.isnan(self.points[self.candidates])]
        self._by_point = known[np.argsort(self.points[known], kind="stable")]
        self._firsts = np.searchsorted(self.points[self._by_point], self.lows)
        self._stops = np.searchsorted(self.points[self._by_point], self.highs, side="right")
        counts = np.maximum(self._stops - self._firsts - self.is_network, 0)
        self.counts[self.responses] = counts[self.responses]
        if not self.n_pairs:
            raise InputError(
                "no feature lies {within} {distance:g} of a response; check that both name their "
                "chromosomes alike and use the same unit",
                distance=within,
            )
        lost = len(self.candidates) - len(known), np.isnan(self.lows[self.responses]).sum()
        if any(lost):
            self.notes = (
                "Not tested, for want of a locus: {:,} features and {:,} responses.".format(*lost),
            )

    def features_of(self, response: int, among: Positions | None = None) -> Positions:
        """Ascending."""
        if among is not None:
            return among[self.holds(among, np.array([response]))[0]]
        features = self.candidates
        if self.points is not None:
            features = np.sort(self._by_point[self._firsts[response] : self._stops[response]])
        return features[features != response] if self.is_network else features

    def holds(self, features: Positions, responses: Positions) -> Bools:
        """Responses by features."""
        held = features != (
            responses[:, None] if self.is_network else np.full((len(responses), 1), -1)
        )
        if self.points is not None:
            points = self.points[features]
            held &= (points >= self.lows[responses, None]) & (points <= self.highs[responses, None])
        return held

    def counted(self, pairs: Array) -> Bools:
        """A symmetric network has each pair once, with the later column as its response."""
        return pairs["feature"] < (pairs["response"] if self.is_symmetric else np.inf)

    def in_order(self, responses: Positions) -> Positions:
        """Where these stand when sorted so that neighbours share their features."""
        return np.argsort(responses if self.points is None else self.lows[responses], kind="stable")

    def features_near(self, responses: Positions) -> Positions:
        """Those that are tested with any of these, ascending."""
        if self.points is None:
            return self.candidates
        size = len(self._by_point) + 1
        opened, closed = (
            np.bincount(at[responses], None, size) for at in (self._firsts, self._stops)
        )
        return np.sort(self._by_point[(opened - closed).cumsum()[:-1] > 0])

    def span(self, features: Positions, responses: Positions) -> range:
        """The stretch of `responses` that holds all that are tested with these features."""
        if self.points is None:
            return range(len(responses))
        points = self.points[features]
        near = (self.highs[responses] >= points.min()) & (self.lows[responses] <= points.max())
        found = np.flatnonzero(near)
        return range(found[0], found[-1] + 1) if len(found) else range(0)


def _loci(option: Any, features: Features, name: str) -> _Loci:
    what = Text("{argument}", argument=name)
    columns = features.descriptions if option is None else _columns(option, features, what)
    folded = {key.casefold(): values for key, values in columns.items()}
    chromosomes, starts = (
        next((folded[key] for key in keys if key in folded), None)
        for keys in (_CHROMOSOMES, _STARTS)
    )
    if chromosomes is None or starts is None:
        raise InputError(
            '{within} needs each column\'s locus; pass {what}, a table with "chromosome" '
            'and "position", or "start" and "end"',
            what=what,
        )
    try:
        starts, ends = (np.asarray(at, np.float64) for at in (starts, folded.get("end", starts)))
    except ValueError:
        raise InputError("the positions in {what} must be numbers", what=what) from None
    unknown = ~(np.isfinite(starts) & np.isfinite(ends))
    labels, codes = np.unique(np.asarray(chromosomes).astype(str), return_inverse=True)
    names = np.array([_chromosome(label) for label in labels.tolist()])[codes]
    return _Loci(names, np.where(unknown, np.nan, starts), np.where(unknown, np.nan, ends))


def _chromosome(label: str) -> str:
    """ "chr7", "7" and 7.0 are one chromosome."""
    name = label.strip().casefold().removeprefix("chr").removesuffix(".0")
    return "" if name == "nan" else name


def _columns(option: Any, features: Features, what: Text) -> Mapping[str, Array]:
    """The table's columns, with a row for each of `features`: by name where both have names."""
    if isinstance(option, tuple | list) and len(option) in (2, 3):
        option = dict(zip(("chromosome", "start", "end"), option, strict=False))
    table, columns = as_features(option), {}
    for position in range(table.n_columns):
        column = table.column(position)
        columns[table.name(position)] = column.numbers()
        if column.levels is not None:
            codes = np.nan_to_num(column.numbers(), nan=-1).astype(np.intp)
            columns[table.name(position)] = np.array([*column.levels, ""])[codes]
    columns |= {name: np.asarray(table.annotations[name]) for name in table.annotations}
    for labels in (table.samples, *(each for each in columns.values() if each.dtype.kind in "UO")):
        rows = {str(label): row for row, label in enumerate(() if labels is None else labels)}
        if (
            features.names is not None
            and len(rows) == table.n_rows
            and rows.keys() & features.names
        ):
            at = [rows.get(name, -1) for name in features.names]
            return {
                key: np.append(values, ["" if values.dtype.kind in "UO" else np.nan])[at]
                for key, values in columns.items()
            }
    if table.n_rows != features.n_columns:
        raise InputError(
            "{what} has {rows:,} rows for {count:,} columns; give it one for each, or their names",
            what=what,
            rows=table.n_rows,
            count=features.n_columns,
        )
    return columns
