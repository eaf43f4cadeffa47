"""The features that explain some residuals by themselves, as lines, curves or factors."""

import math
from typing import NamedTuple

import numpy as np

from pyscreen._kernels.own_effects import polynomial_products
from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.screening.sides import Sides, common_levels
from pyscreen.stats.conditional import ScoreTest
from pyscreen.stats.curves import normal_scores
from pyscreen.stats.projection import Projection, unit_columns

# These were set by benchmarks/study_interactions.py.
_CHANCE_ENTRIES, _LOOSEST_LEVEL = 0.2, 0.05  # features that may enter by chance; the level's cap
_OFFERS, _ROWS_PER_OFFERED_COLUMN = 24, 3
_DEGREE = 4


class MainEffect(NamedTuple):
    side: int
    columns: Floats  # a factor's indicators, or the values; and an indicator of any gaps
    trial: Floats  # the columns by which it is judged


def main_effects(
    sides: Sides,
    projection: Projection,
    residuals: Floats,
    entered: list[int],
    related: ScoreTest | None,
) -> list[MainEffect]:
    """Beyond the `projection` and the sides that have `entered`, strongest first.

    `residuals` has a column for each score of y. Related rows bring their test of those.
    """
    level = math.log(min(_CHANCE_ENTRIES / len(sides), _LOOSEST_LEVEL))
    weights = residuals if related is None else related.weights
    offers, room = [], projection.df // _ROWS_PER_OFFERED_COLUMN
    best, are_curved = _most_promising(sides, weights, entered, level)
    values = sides.features.take(sides.columns[best]).T
    for side, is_curved, own, codes in zip(best, are_curved, values, sides.at(best), strict=True):
        trial = columns = _columns(own, sides.levels[side] >= 0)
        if sides.levels[side] < 0:
            trial = np.vander(codes[: sides.n] / 100, 1 + (_DEGREE if is_curved else 1), True)[
                :, 1:
            ]
        trial = Projection(trial[:, :0]).extended(trial).basis
        is_shown = related is None or _log_p(related.z(trial).T ** 2).min() < level
        if is_shown and 0 < trial.shape[1] <= room:
            offers.append(MainEffect(int(side), columns, trial))
            room -= trial.shape[1]
    return _not_implied(offers, projection, residuals, level) if offers else []


def _most_promising(
    sides: Sides, residuals: Floats, entered: list[int], level: float
) -> tuple[Positions, Bools]:
    """A side of each of the best columns, and whether its curve does better than its line."""
    weights = np.zeros((residuals.shape[1], sides.stride))
    weights[:, : sides.n] = unit_columns(residuals).T * math.sqrt(sides.n)
    z = np.concatenate([polynomial_products(each, sides.n, weights) for _, each in sides.parts()])
    line, curve = _log_p(z[..., :1] ** 2).min(axis=1), _log_p(z * z).min(axis=1)
    log_p = np.where(np.isin(sides.columns, sides.columns[entered]), 0, np.minimum(line, curve))
    best = np.flatnonzero(log_p < level)
    best = best[np.argsort(log_p[best].round(6), kind="stable")]
    best = best[np.sort(np.unique(sides.columns[best], return_index=True)[1])][:_OFFERS]
    return best, curve[best] < line[best]


def _not_implied(
    offers: list[MainEffect], projection: Projection, residuals: Floats, level: float
) -> list[MainEffect]:
    """Backward elimination by Wald's test. A proxy's curves would take from a true product."""
    columns = projection.residuals(np.hstack([offer.trial for offer in offers]))
    owners = np.repeat(np.arange(len(offers)), [offer.trial.shape[1] for offer in offers])
    gram = columns.T @ columns + 1e-7 * np.eye(len(owners))
    products, kept = columns.T @ unit_columns(projection.residuals(residuals)), owners >= 0
    while kept.any():
        inverse, left = np.linalg.inv(gram[np.ix_(kept, kept)]), np.unique(owners[kept])[::-1]
        slopes = inverse @ products[kept]
        unexplained = np.maximum(1 - (slopes * products[kept]).sum(axis=0), 1e-6)
        slopes *= np.sqrt((projection.df - len(inverse)) / unexplained)
        # Each offer's slopes are made independent by the Cholesky factor of their own variance.
        blocks = inverse * (owners[kept, None] == owners[kept])
        squares = np.linalg.solve(np.linalg.cholesky(blocks), slopes) ** 2
        members = left[:, None] == owners[kept]
        log_p = _log_chi2_tail((members @ squares).max(axis=1), members.sum(axis=1)).round(4)
        if log_p.max() < level:
            break
        kept &= owners != left[log_p.argmax()]
    return [offers[k] for k in np.unique(owners[kept])]


def _log_p(squares: Floats) -> Floats:
    return _log_chi2_tail(squares.sum(axis=-1), squares.shape[-1])


def _log_chi2_tail(chi2: Floats, df: int | Positions) -> Floats:
    """Chernoff's bound (x e^(1 − x))^(df / 2) at x = χ² / df, over its usual excess."""
    x = np.maximum(chi2 / df, 1)
    return df / 2 * (1 + np.log(x) - x) - np.log1p(np.sqrt(np.pi * df) * (x - 1))


def _columns(values: Floats, is_factor: bool) -> Floats:
    gaps = np.isnan(values)
    if is_factor:
        columns: Array = values[:, None] == common_levels(values)
    else:
        columns = values.copy()
        if np.isinf(values).any():
            columns[~gaps] = normal_scores(values[~gaps])
        columns[gaps] = np.quantile(columns[~gaps], 0.5, method="lower")
    return np.column_stack([columns, gaps] if gaps.any() else [columns]).astype(np.float64)
