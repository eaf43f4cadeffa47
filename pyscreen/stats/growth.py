"""Forward selection of curves in the covariates, and of their products, into a basis."""

import heapq
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pyscreen._types import Array, Floats
from pyscreen.stats.curves import Variable, best_step, unit_rows
from pyscreen.stats.projection import IN_SPAN, Projection, unit_columns

# These were set by benchmarks/study_given.py.
LEAST_DEGREE = 5  # of the polynomials on offer at first
_ROUNDS = 6
_SHORTLIST = 48  # terms that one round weighs against one another
_FEW_VARIABLES = 8  # so few are all tried in every round
_MOST_FACTORS = 64  # of products
# For each kind of term, the share that may enter by chance when rows are plenty.
_CHANCE_SHARES = {"bend": 1 / 24, "detail": 1 / 3, "product": 1 / 2}
_CHANCE_DF = 400  # with fewer df, chance terms would take over some 2% of y's variance
_PLENTY_DF = 1000  # the penalties of so many df apply once an effect has plainly bent
_PLAIN_CHI2 = 12  # beyond doubt, for a fit
_FILLING_PENALTY = 0.3  # of a degree below one that was needed
_SHARED_CHI2 = 0.2  # in a typical feature, of a curve that the features share
_HEAVY_KURTOSIS = 6


class Offer(NamedTuple):
    merit: float  # its χ², were it orthogonal to the basis, over its penalty
    penalty: float
    column: Floats
    variable: Variable
    degree: int = 0


def grown(
    projection: Projection,
    variables: list[Variable],
    targets: Floats,
    limit: int,
    *,
    is_additive: bool = False,
    is_shared: bool = False,
) -> Projection:
    """The projection with the terms that explain the targets, up to a rank of `limit`.

    If the targets are `is_shared` parts of the features, a term pays by its χ² in each feature.
    """
    is_joint = len(variables) > 1 and not is_additive
    indices: list[Variable] = []
    first_rank, bending, is_bent = projection.rank, variables, False
    first_squares = float((projection.residuals(targets[:, 0]) ** 2).sum())
    for _ in range(_ROUNDS):
        residuals = projection.residuals(targets)
        squares = (residuals**2).sum(axis=0)
        if projection.rank >= limit or not (squares > IN_SPAN).any():
            break
        if is_joint:
            is_fitted = _is_fitted(projection, squares[:2]) & (not is_shared)
            indices = _indices((targets - residuals)[:, :2][:, is_fitted], indices)
        # Where effects have plainly bent, more terms are likely needed, and come cheaper.
        chance = _PLAIN_CHI2 * (1 + (projection.rank - first_rank) / 3)
        is_bent |= (first_squares - squares[0]) * projection.df > chance * squares[0]
        penalties = _penalties(indices + variables, projection.df, is_bent)
        totals = squares
        if is_shared:
            totals = np.full(len(squares), 1 - (targets**2).sum() + squares.sum())
            penalties = penalties._replace(
                fills=False, base=_SHARED_CHI2, scale=squares.max() / totals[0]
            )
        is_left = squares > IN_SPAN
        lengths = np.sqrt(totals[is_left])
        residuals = residuals[:, is_left] / lengths
        residuals *= math.sqrt(projection.df)  # so that a product with a unit column is a z
        offers = _best(_curve_offers(indices + bending, residuals, penalties))
        if len(variables) > _FEW_VARIABLES:
            named = {offer.variable for offer in offers if offer.merit > 1 / 2}
            bending = [each for each in variables if each.is_refined or each in named]
        if is_joint:
            offers = _best([*offers, *_product_offers(indices + variables, residuals, penalties)])
        chosen = _forward(projection, offers, residuals, limit - projection.rank)
        if not chosen:
            break
        for offer in chosen:
            offer.variable.refine(offer.degree)
        projection = projection.extended(np.array([offer.column for offer in chosen]).T)
    return projection


def _is_fitted(projection: Projection, squares: Floats) -> Array:
    """Whether the χ² of a target's fit is beyond chance, which its choice of terms has helped."""
    return (1 - squares) * projection.df > squares * (1.5 * projection.rank + _PLAIN_CHI2)


def _indices(fitted: Floats, earlier: list[Variable]) -> list[Variable]:
    """The fitted values as variables, each as detailed as its forerunner had become."""
    # Rounding must not split rows that have the same covariates.
    indices = [Variable(unit_columns(index.round(11)), LEAST_DEGREE) for index in fitted.T]
    for index, forerunner in zip(indices, earlier, strict=False):
        index.degree = forerunner.degree
    return indices


class Penalties(NamedTuple):
    bend: float
    detail: float
    df: int  # that they were set for
    fills: bool  # whether df are plenty for the degrees below one that was needed
    base: float = 0
    scale: float = 1

    def charged(self, penalty: Any) -> Any:
        return self.base + self.scale * penalty


def _penalty(kind: str, count: int, df: int) -> float:
    """The χ² that one of `count` terms must reach, 2 log(count × share): at least Akaike's 2."""
    return max(2 * math.log(max(count, 1) * max(_CHANCE_SHARES[kind], _CHANCE_DF / df)), 2)


def _penalties(variables: list[Variable], df: int, is_bent: bool) -> Penalties:
    fills = is_bent and df > _PLENTY_DF / 3
    df = max(df, _PLENTY_DF) if is_bent else df
    curved = sum(variable.levels > 2 for variable in variables)
    return Penalties(
        _penalty("bend", 3 * curved, df), _penalty("detail", 7 * curved, df), df, fills
    )


def _best(offers: Iterable[Offer]) -> list[Offer]:
    return heapq.nlargest(_SHORTLIST, offers, key=lambda offer: round(float(offer.merit), 7))


def _curve_offers(
    variables: list[Variable], residuals: Floats, asked: Penalties
) -> Iterator[Offer]:
    bend, detail, df, *_ = asked
    curved = [variable for variable in variables if variable.levels > 2]
    for variable in curved:
        curves, degrees = variable.curves()
        gains = ((curves @ residuals) ** 2).max(axis=1)
        # What the straight line takes of a curve is gone from the residuals already.
        gains /= np.maximum(1 - (curves @ variable.values) ** 2, 1e-4)
        penalties = np.where(degrees == 0, bend, detail + 2 * np.log(np.maximum(degrees / 4, 1)))
        penalties = asked.charged(penalties)
        if asked.fills:  # a curve that needs one degree seldom lacks those below it
            penalties[(degrees > 0) & (degrees <= variable.highest + 1)] = _FILLING_PENALTY
        for k in np.flatnonzero(gains > penalties / 4):
            yield Offer(
                gains[k] / penalties[k], penalties[k], curves[k].copy(), variable, degrees[k]
            )
        if variable.is_refined:
            step, penalty = (
                best_step(variable, residuals[:, 0]),
                asked.charged(detail + math.log(min(df, len(residuals)))),
            )
            # Smooth terms take most of a step, which hides its worth until it is projected.
            yield Offer(16 * (step @ residuals[:, 0]) ** 2 / penalty, penalty, step, variable)


def _product_offers(
    variables: list[Variable], residuals: Floats, asked: Penalties
) -> Iterator[Offer]:
    ranked = sorted(variables, key=lambda variable: not variable.is_refined)[:_MOST_FACTORS]
    spare, parts = _MOST_FACTORS - len(ranked), []
    for variable in ranked:
        parts.append(
            variable.factors()[: 1 + spare] if variable.is_refined else variable.values[None]
        )
        spare -= len(parts[-1]) - 1
    factors, owners = np.vstack(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
    first, second = np.nonzero(owners[:, None] < owners)
    squares = factors * factors
    lengths = (squares @ squares.T)[first, second]
    gains = np.max([((factors * r) @ factors.T)[first, second] ** 2 for r in residuals.T], axis=0)
    penalty = asked.charged(_penalty("product", len(first), asked.df))
    merits = (gains / (np.maximum(lengths, 1e-300) * penalty)).round(7)
    for k in np.argsort(-merits, kind="stable")[:_SHORTLIST]:
        if merits[k] > 1 / 4:
            product = unit_rows((factors[first[k]] * factors[second[k]])[None])[0]
            yield Offer(merits[k], penalty, product, ranked[owners[second[k]]])


def _forward(
    projection: Projection, offers: list[Offer], residuals: Floats, most: int
) -> list[Offer]:
    """The offers that pay their penalty in turn, by sweeps of their Gram matrix."""
    if not offers:
        return []
    columns = np.array([offer.column for offer in offers])
    known = columns @ projection.basis
    gram, products = columns @ columns.T - known @ known.T, columns @ residuals
    penalties, squares = (
        np.array([offer.penalty for offer in offers]),
        np.full(residuals.shape[1], float(projection.df)),
    )
    chosen: list[Offer] = []
    weights = _outlier_weights(columns, residuals)
    while len(chosen) < most:
        left = np.where(gram.diagonal() > 100 * IN_SPAN, gram.diagonal(), np.inf)
        shares = (
            weights * products**2 / np.where(squares > IN_SPAN * projection.df, squares, np.inf)
        ).max(axis=1) / left
        # The likelihood ratio, −df log(1 − r²).
        gains = -(projection.df - len(chosen) - 1.5) * np.log1p(-np.minimum(shares, 1 - 1e-9))
        best = int(np.argmax((gains - penalties).round(5)))
        if gains[best] <= penalties[best]:
            break
        slopes = gram[best] / left[best]
        squares = squares - products[best] ** 2 / left[best]
        products = products - np.outer(slopes, products[best])
        gram = gram - np.outer(slopes, gram[best])
        chosen.append(offers[best])
    return chosen


def _outlier_weights(columns: Floats, residuals: Floats) -> Floats:
    """The plain variance of each product over its sandwich one, where a few rows hold a target.

    Otherwise a term would enter for singling out one rare case.
    """
    squares = residuals**2
    squares /= squares.mean(axis=0)
    is_heavy = (squares**2).mean(axis=0) > _HEAVY_KURTOSIS
    if not is_heavy.any():
        return np.ones(1)
    return 1 / np.where(is_heavy, np.maximum(columns**2 @ squares, 1), 1)
