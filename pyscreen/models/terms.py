"""Terms: the few derived columns that enter and leave a model together.

A term is plain data, learnt from the rows of a fit, from which it rebuilds its columns on any rows.
An index is a weighted sum of terms' columns. A new kind of term is one subclass here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np

from pyscreen._types import Array, Floats

# Columns by their position in X, with NaN in missing cells and codes for a factor's levels.
Sources = Mapping[int, Floats]
Namer = Callable[[int], str]

POOLED_LEVEL = "(rare)"
LEAST_LEVEL_ROWS = 5  # a level with fewer is pooled
_MOST_LEVELS = 64  # beyond them, the rarest are pooled too
_SCORE_POINTS = 33  # of the table from a skewed feature's values to its normal scores
_MOST_SKEWNESS, _MOST_KURTOSIS = 1.0, 6.0  # of a feature whose own values serve as its scores
_OUTER_KNOT = 0.025  # the share of rows beyond each end knot, where a curve is straight


@dataclass(frozen=True, kw_only=True)
class Term(ABC):
    kind: ClassVar[str]

    features: tuple[int, ...]  # the positions in X of its source columns
    means: tuple[float, ...]  # of its columns in the fit, which stand in where a source is missing

    @property
    def df(self) -> int:
        return len(self.means)

    @property
    def order(self) -> tuple[Any, ...]:
        """Sorts a model's terms: single features by position, and then products."""
        return len(self.features), self.features, self.df, self.kind

    def columns(self, sources: Sources) -> Floats:
        """A row for each sample and a column for each degree of freedom, without NaN."""
        values = self.derive(sources)
        return np.where(np.isnan(values), self.means, values)

    @abstractmethod
    def derive(self, sources: Sources) -> Floats:
        """The columns, with NaN in the rows where they are unknown."""

    def label(self, name: Namer) -> str:
        """In plain words, such as "age: curved" or "dose × sex"."""
        return name(self.features[0])

    def column_names(self, name: Namer) -> list[str]:
        return [self.label(name)]

    def to_dict(self) -> dict[str, Any]:
        """Strings, numbers and tuples, from which `term_from_dict` makes the term again."""
        return {"kind": self.kind, **vars(self)}

    def _with_means(self, sources: Sources) -> Self:
        values = self.derive(sources)
        known = ~np.isnan(values[:, :1]).any(axis=1)
        return replace(self, means=tuple((values[known].sum(axis=0) / (known.sum() or 1)).tolist()))


@dataclass(frozen=True, kw_only=True)
class Line(Term):
    """The feature itself."""

    kind = "line"

    def derive(self, sources: Sources) -> Floats:
        return sources[self.features[0]][:, None]


@dataclass(frozen=True, kw_only=True)
class Gap(Term):
    """Whether the feature is missing."""

    kind = "gap"

    @classmethod
    def of(cls, feature: int, values: Floats) -> Self:
        return cls(features=(feature,), means=(float(np.isnan(values).mean()),))

    def derive(self, sources: Sources) -> Floats:
        return np.isnan(sources[self.features[0]])[:, None].astype(np.float64)

    def label(self, name: Namer) -> str:
        return f"{name(self.features[0])}: missing"


@dataclass(frozen=True, kw_only=True)
class Curve(Term):
    """A natural cubic spline in the feature's scores, level beyond the values that were seen.

    The scores are the standardised values, or the normal scores of a skewed or heavy-tailed
    feature. The first column is the score, and so is all of a curve without knots.
    """

    kind = "curve"

    values: tuple[float, ...]  # ascending
    scores: tuple[float, ...]  # at those values; straight lines join them
    knots: tuple[float, ...] = ()  # on the scale of the scores

    @classmethod
    def of(cls, feature: int, values: Floats, df: int) -> Self:
        """With at most `df` columns. The knots are at quantiles, so those of 2·df include them."""
        seen = np.sort(values[~np.isnan(values)])
        points, scores = _score_table(seen)
        knots: Any = ()
        if df > 1:
            shares = np.linspace(0, 1, df + 1).clip(_OUTER_KNOT, 1 - _OUTER_KNOT)
            knots = np.unique(seen[(shares * (len(seen) - 1)).round().astype(np.intp)])
            if len(knots) <= df:  # ties took some, so spread them over the distinct values
                distinct = np.unique(seen)
                knots = np.unique(distinct[(shares * (len(distinct) - 1)).round().astype(np.intp)])
            knots = np.unique(np.interp(knots, points, scores)).tolist()
        curve = cls(
            features=(feature,),
            means=(),
            values=tuple(points.tolist()),
            scores=tuple(scores.tolist()),
            knots=tuple(knots) if len(knots) > 2 else (),
        )
        return curve._with_means({feature: values})

    def derive(self, sources: Sources) -> Floats:
        scores = np.interp(sources[self.features[0]], self.values, self.scores)[:, None]
        if not self.knots:
            return scores
        # Second divided differences of (u − knot)₊³ over neighbouring knots, which are straight
        # beyond the last (Hastie, Tibshirani and Friedman 2009, section 5.2.1).
        knots = np.array(self.knots)
        past = np.maximum(scores - knots, 0)
        slopes = np.diff(past * past * past) / np.diff(knots)
        return np.hstack([scores, np.diff(slopes) / (knots[2:] - knots[:-2])])

    def label(self, name: Namer) -> str:
        return name(self.features[0]) + (": curved" if self.knots else "")

    def column_names(self, name: Namer) -> list[str]:
        if not self.knots:
            return [self.label(name)]
        return [f"{self.label(name)} [{k + 1}]" for k in range(self.df)]


@dataclass(frozen=True, kw_only=True)
class Factor(Term):
    """An indicator for each level but the commonest, with the rare ones pooled."""

    kind = "factor"

    levels: tuple[str, ...]  # by code
    slots: tuple[int, ...]  # each level's column from 1; 0 for the baseline, −1 if never seen

    @classmethod
    def of(cls, feature: int, codes: Floats, levels: Sequence[str]) -> Self:
        seen = codes[~np.isnan(codes)].astype(np.intp)
        counts, first = np.bincount(seen, minlength=len(levels)), np.zeros(len(levels))
        first[seen[::-1]] = np.arange(len(seen))[::-1]
        order = np.lexsort((first, -counts))  # so that nothing depends on the codes
        common = order[: max(min(np.count_nonzero(counts >= LEAST_LEVEL_ROWS), _MOST_LEVELS), 1)]
        slots = np.where(counts > 0, len(common), -1)
        slots[common] = np.arange(len(common))
        means = np.bincount(slots[seen], minlength=max(slots.max() + 1, 2))[1:] / max(len(seen), 1)
        return cls(
            features=(feature,),
            means=tuple(means.tolist()),
            levels=tuple(levels),
            slots=tuple(slots.tolist()),
        )

    def derive(self, sources: Sources) -> Floats:
        codes = np.nan_to_num(sources[self.features[0]], nan=-1).astype(np.intp)
        slots = np.array([*self.slots, -1])[codes, None]
        return np.where(slots < 0, np.nan, slots == np.arange(1, max(*self.slots, 1) + 1))

    def column_names(self, name: Namer) -> list[str]:
        members = [
            [level for level, slot in zip(self.levels, self.slots, strict=True) if slot == k + 1]
            for k in range(self.df)
        ]
        return [
            f"{self.label(name)}={each[0] if len(each) == 1 else POOLED_LEVEL}" for each in members
        ]


@dataclass(frozen=True, kw_only=True)
class Product(Term):
    """Every product of one centred column from each part: a feature's scores, or a factor."""

    kind = "product"

    parts: tuple[Term, ...]

    @classmethod
    def of(cls, parts: Iterable[Term], sources: Sources) -> Self:
        parts = tuple(sorted(parts, key=lambda part: part.features))
        features = tuple(feature for part in parts for feature in part.features)
        return cls(features=features, means=(), parts=parts)._with_means(sources)

    def derive(self, sources: Sources) -> Floats:
        values, *others = (part.derive(sources) - part.means for part in self.parts)
        for other in others:
            values = (values[:, :, None] * other[:, None, :]).reshape(len(values), -1)
        return values

    def label(self, name: Namer) -> str:
        return " × ".join(map(name, self.features))

    def column_names(self, name: Namer) -> list[str]:
        return list(map(" × ".join, product(*(part.column_names(name) for part in self.parts))))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"parts": tuple(part.to_dict() for part in self.parts)}


KINDS: dict[str, type[Term]] = {kind.kind: kind for kind in (Line, Curve, Factor, Gap, Product)}


def term_from_dict(content: Mapping[str, Any]) -> Term:
    """The inverse of `Term.to_dict`. Keys that are no field of the term are passed over."""
    kind = KINDS[content["kind"]]
    fields = {name: tuple(content[name]) for name in kind.__dataclass_fields__ if name != "kind"}
    if "parts" in fields:
        fields["parts"] = tuple(map(term_from_dict, fields["parts"]))
    return kind(**fields)


def design_of(terms: Iterable[Term], sources: Sources, n_rows: int) -> Floats:
    """The terms' columns, side by side and column-major."""
    return np.concatenate([np.empty((0, n_rows)), *(term.columns(sources).T for term in terms)]).T


def features_of(terms: Iterable[Term]) -> list[int]:
    """Every column of X that some term uses, ascending."""
    return sorted({feature for term in terms for feature in term.features})


def level_slots(codes: Floats) -> Array:
    """From a row of codes for each factor: 0 in a gap, 1 for a rare level, or else the code + 2."""
    slots = np.nan_to_num(codes, nan=-2).astype(np.int32) + 2
    for row in slots:
        is_rare = np.bincount(row) < LEAST_LEVEL_ROWS
        is_rare[0] = False
        row[is_rare[row]] = 1
    return slots


def _score_table(ordered: Floats) -> tuple[Floats, Floats]:
    """Some of a feature's values, and their scores."""
    unit = max(abs(ordered[0]), abs(ordered[-1])) or 1.0
    centred = ordered / unit
    centred -= centred.sum() / len(ordered)
    centred /= np.sqrt(centred.dot(centred) / len(ordered)) or 1.0
    squares = centred * centred
    skewness, kurtosis = squares.dot(centred) / len(ordered), squares.dot(squares) / len(ordered)
    if abs(skewness) <= _MOST_SKEWNESS and kurtosis <= _MOST_KURTOSIS:
        return ordered[[0, -1]], centred[[0, -1]]
    from scipy.special import ndtr, ndtri

    reach = ndtri(0.5 / len(ordered))
    shares = ndtr(np.linspace(reach, -reach, _SCORE_POINTS))
    points = np.unique(ordered[(shares * len(ordered)).astype(np.intp)])
    midranks = (ordered.searchsorted(points) + ordered.searchsorted(points, side="right")) / 2
    return points, ndtri(midranks / len(ordered))
