"""The measures that `screen` offers, whether one suits the data, and how it is put together."""

from functools import partial

import numpy as np

from pyscreen._messages import InputError
from pyscreen.data.problem import Problem
from pyscreen.measures.chatterjee import CrSis, Xi
from pyscreen.measures.concordance import Concordance
from pyscreen.measures.conditional import Conditional
from pyscreen.measures.conditional_values import ConditionalValues, ModeratedGroups
from pyscreen.measures.distance import DistanceCorrelation
from pyscreen.measures.measure import Measure
from pyscreen.measures.moderated import Moderated
from pyscreen.measures.omnibus import Omnibus, Spearman
from pyscreen.measures.pearson import Pearson, finite_values
from pyscreen.measures.relatives import ByChromosome
from pyscreen.measures.x_scores import RankScores, ValueScores
from pyscreen.stats.conditional import ScoreTest, independent_test
from pyscreen.stats.outcome import Conditioner, Outcome, Scale
from pyscreen.stats.projection import Projection
from pyscreen.stats.related import outcome_for, related_test

_MEASURES: tuple[type[Measure], ...] = (
    Omnibus,
    Xi,
    CrSis,
    Concordance,
    Pearson,
    Spearman,
    DistanceCorrelation,
    Moderated,
)
METHODS = {measure.name: measure for measure in _MEASURES}
# How x and y are scored, for the methods that have a conditional form.
SCALES: dict[str, tuple[Scale, Scale]] = {
    "omnibus": ("polynomials", "polynomials"),
    "concordance": ("values", "pairs"),
    "pearson": ("values", "values"),
    "spearman": ("ranks", "ranks"),
    "moderated": ("values", "values"),
}


def measure_for(
    method: str, problem: Problem, seed: int, *, basis_for: Conditioner | None = None
) -> Measure:
    """The method's measure, made ready for the problem's y, covariates and row design."""
    response, given, design = problem.response, problem.given, problem.design
    if design.is_independent and given is None and method != Moderated.name:
        return METHODS[method](response, given, seed)
    outcome, rows = outcome_for(problem, SCALES[method][1], basis_for), response.ranking.rows
    if design.is_independent and method == Moderated.name:
        return Moderated(problem, seed, independent_test(outcome, plain=True))
    if design.kinship is not None:
        return ByChromosome(problem, outcome, partial(_composed, method, problem, seed))
    test = related_test(design, rows, outcome, design.is_constant(response))
    measure = _composed(method, problem, seed, test)
    is_bent = given is not None and outcome.projection.rank > given.values.shape[1]
    if method == Pearson.name and design.is_independent and is_bent:
        # Slopes are reported for the covariates as they were passed.
        assert isinstance(measure, ConditionalValues) and given is not None
        linear = Outcome(outcome.scores, Projection.linear(given.values[rows]))
        test = independent_test(linear, plain=True)
        measure.least_squares = ConditionalValues(method, problem, seed, measure.x, test)
    return measure


def _composed(method: str, problem: Problem, seed: int, test: ScoreTest) -> Conditional:
    scale, ranking = SCALES[method][0], problem.response.ranking
    if test.order is not None:
        rows = ranking.rows[test.order]
        ranking = ranking._replace(rows=rows, positions=np.argsort(rows).astype(rows.dtype))
    if scale != "values":
        x = RankScores(ranking, polynomials=scale == "polynomials")
        return Conditional(method, problem, seed, x, test)
    measure = ModeratedGroups if method == Moderated.name else ConditionalValues
    return measure(method, problem, seed, ValueScores(ranking), test)


def check_suits(method: str, problem: Problem) -> None:
    """Refuse data that the method cannot use, and name the methods that can."""
    measure = METHODS[method]
    if problem.response.kind == "censored" or not measure.takes_classes:
        problem.response.require_order(method, allow_censored=measure.takes_censored)
    if not measure.takes_nominal:
        problem.require_numbers(method)
    if "values" in SCALES.get(method, ())[1:]:
        finite_values(problem.response, method)
    design = problem.design
    asked = {"given": problem.given is not None} | design.options
    for option in (option for option, is_asked in asked.items() if is_asked):
        able = [name for name in SCALES if name != Moderated.name or option in ("given", "groups")]
        if method not in able:
            raise InputError(
                "{method} {name!r} cannot {verb} {argument}; these can: {able}",
                name=method,
                verb="condition on" if option == "given" else "allow for",
                argument=option,
                able=", ".join(map(repr, able)),
            )
