"""The null of no interaction: the covariates, and a curve in each feature that matters by itself.

Left in the residuals, a strong effect would hide interactions as noise, and a curved one would pass
for the product of any two features that correlate with it.
"""

import math
from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.problem import Problem
from pyscreen.screening.main_effects import main_effects
from pyscreen.screening.product_test import ProductTest
from pyscreen.screening.sides import Sides
from pyscreen.stats.basis import with_curves
from pyscreen.stats.conditional import ScoreTest
from pyscreen.stats.curves import Variable, midranks
from pyscreen.stats.outcome import Outcome
from pyscreen.stats.projection import Projection, unit_columns
from pyscreen.stats.related import basis_of, related_test
from pyscreen.stats.scales import Fit, Scale, scales_for

# These were set by benchmarks/study_interactions.py.
_ROUNDS, _MOST_FEATURES, _MOST_TERMS, _ROWS_PER_TERM = 8, 64, 200, 4
_SAME_RESIDUALS = 0.99  # with this correlation, X is not searched again
_IN_SUM = 0.02  # the share of a feature's variance that is left if it is a sum of others
_DEGREE = 6  # of the polynomials on offer at first
_LINK_CHI2, _TREND_CHI2 = 6.0, 12.0  # from which the effects do not seem to add up
_CURED = 0.25  # another scale must leave no more than this share of that χ²
_RIVALS = 12  # features whose products compete with a bend as the cause of that χ²
_RIVAL_SHARE, _RIVAL_MARGIN = 0.75, 4.0  # of their χ² for a change of scale, and over it for a bend


class Additive(NamedTuple):
    scale: Scale
    projection: Projection
    covariates: int  # the first so many columns of its basis are functions of `given`
    fit: Fit
    sides: Positions  # one of each feature that is in it, in the order of entry
    is_bent: bool = False  # whether powers of the index are in it too

    def tests(self, problem: Problem | None = None) -> list[ProductTest]:
        """One for each row of the fit. With a `problem`, they allow for its related rows."""
        return [
            ProductTest(
                Fit(*row),
                self.projection,
                self.covariates,
                self.scale,
                None if problem is None else _related(problem, self.projection, row[1][:, None]),
            )
            for row in zip(*self.fit, strict=True)
        ]


def additive_model(problem: Problem, sides: Sides) -> Additive:
    """On y's usual scale, unless the effects fail to add up there and do so on another."""
    usual, *others = scales_for(problem.response)
    model = _searched(problem, sides, usual)
    if others and (_misfit(model) > _LINK_CHI2 or _trend(model) > _TREND_CHI2):
        model = _on_best_scale(problem, sides, model, others)
    # With two features, a bend in their sum is their product.
    is_bent = len(model.sides) > 2 and _misfit(model) > _LINK_CHI2
    return _with_link(model, sides) if is_bent else model


def _on_best_scale(
    problem: Problem, sides: Sides, model: Additive, others: list[Scale]
) -> Additive:
    misfit = _misfit(model)
    flaws = misfit + _trend(model)
    (test,) = model.tests()
    if flaws > _RIVAL_SHARE * test.chi2(_rivals(model, test, sides)).max():
        for other in (_searched(problem, sides, scale) for scale in others):
            left = _misfit(other)
            if left < max(misfit, _LINK_CHI2) and left + _trend(other) < _CURED * flaws:
                return other
    return model


def _related(problem: Problem, projection: Projection, residuals: Floats) -> ScoreTest | None:
    design = problem.design
    if design.is_independent:
        return None
    outcome, is_between = Outcome(residuals, projection), design.is_constant(problem.response)
    return related_test(design, np.arange(design.n_rows), outcome, is_between)


def _searched(problem: Problem, sides: Sides, scale: Scale) -> Additive:
    projection, variables = Projection(np.empty((sides.n, 0))), list[Variable]()
    fit, entered, design = scale.fit(projection.basis), list[int](), problem.design
    if problem.given is not None:
        projection = basis_of(problem).explaining(fit.residuals.T)
        if design.is_independent:
            variables = [Variable(each, _DEGREE) for each in unit_columns(problem.given.values).T]
        fit = scale.fit(projection.basis)
    covariates = projection.rank
    limit = covariates + min(projection.df // _ROWS_PER_TERM, _MOST_TERMS)
    searched = np.zeros_like(fit.residuals.T)
    for _ in range(_ROUNDS):
        rank, residuals, effects = projection.rank, fit.residuals.T, []
        if not residuals.any():
            break
        if (unit_columns(residuals) * searched).sum(axis=0).min() < _SAME_RESIDUALS:
            searched, related = unit_columns(residuals), _related(problem, projection, residuals)
            effects = main_effects(sides, projection, residuals, entered, related)
        for effect in effects:
            if sides.levels[effect.side] < 0 and _is_a_sum(effect.columns[:, 0], variables):
                continue
            if len(entered) < _MOST_FEATURES and projection.rank + effect.columns.shape[1] <= limit:
                projection = projection.extended(effect.columns)
                entered.append(effect.side)
                if sides.levels[effect.side] < 0:
                    variables.append(Variable(unit_columns(effect.columns[:, 0]), _DEGREE))
        if variables:
            projection = with_curves(projection, variables, residuals, limit)
        if projection.rank == rank:
            break
        fit = scale.fit(projection.basis)
    return Additive(scale, projection, covariates, fit, np.array(entered, np.intp))


def _is_a_sum(values: Floats, variables: list[Variable]) -> bool:
    """Whether a feature is a weighted sum of others, as no one of them alone is.

    Its curve would then be their products under another name: (a + b)² = a² + b² + 2ab.
    """
    if len(variables) < 2:
        return False
    lines, line = np.array([each.values for each in variables]), unit_columns(values)
    left = Projection.linear(lines.T).residuals(line)
    return bool(left @ left < _IN_SUM < 1 - ((lines @ line) ** 2).max())


def _bends(index: Floats) -> Floats:
    """The square and cube of an index, as rows: Tukey's (1949) signs of non-additivity."""
    standard = (unit_columns(index) * math.sqrt(len(index))).clip(-4, 4)
    return np.array([standard**2, standard**2 * standard])


def _misfit(model: Additive) -> float:
    if len(model.sides) < 2:
        return 0
    pairs = zip(model.tests(), model.fit.index, strict=True)
    return max(sum(_forward(test, _bends(index), 0).values()) for test, index in pairs)


def _trend(model: Additive) -> float:
    """The χ² of a trend in the residuals' variance along the index, which a wrong scale leaves."""
    index, residuals, _, variances = (each[0] for each in model.fit)
    both = unit_columns(np.column_stack([midranks(index), residuals**2 / (variances + 1e-9)]))
    return len(index) * float(both[:, 0] @ both[:, 1]) ** 2 if len(model.sides) > 1 else 0


def _rivals(model: Additive, test: ProductTest, sides: Sides) -> Floats:
    """The products among the first features to enter."""
    codes = sides.at(model.sides[:_RIVALS])
    return np.vstack([test.products(codes[[k] * k], codes[:k]) for k in range(1, len(codes))])


def _with_link(model: Additive, sides: Sides) -> Additive:
    """With the powers of the index that explain more than single products do.

    An unknown link bends the sum of all effects, and so makes all pairs of them seem to interact.
    """
    needed = []
    for test, index in zip(model.tests(), model.fit.index, strict=True):
        bends = _bends(index)
        chosen = _forward(
            test, np.vstack([bends, _rivals(model, test, sides)]), _LINK_CHI2, len(bends)
        )
        needed += [bends[k] for k in chosen if k < len(bends)]
    if not needed:
        return model
    projection = model.projection.extended(np.array(needed).T)
    return model._replace(
        projection=projection, fit=model.scale.fit(projection.basis), is_bent=True
    )


def _forward(test: ProductTest, columns: Floats, least: float, bends: int = 0) -> dict[int, float]:
    """The rows whose χ² exceeds `least` in turn, and those χ². The first `bends` lose ties."""
    left, chosen = test.left(columns), dict[int, float]()
    floors = 1e-8 * (columns * columns) @ test.weights
    margins = _RIVAL_MARGIN * (np.arange(len(columns)) < bends)
    for _ in range(min(len(columns), _RIVALS)):
        squares = (left * left) @ test.weights
        chi2 = test.chi2(left) * (squares > floors)
        best = int(np.where(chi2 > least, chi2 - margins, -np.inf).round(6).argmax())
        if chi2[best] <= least:
            break
        chosen[best] = float(chi2[best])
        left -= np.outer(left @ (left[best] * test.weights) / squares[best], left[best])
    return chosen
