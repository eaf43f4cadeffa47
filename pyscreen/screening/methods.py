"""The measures that `screen` offers, whether one suits the data, and how it is put together."""

from pyscreen._messages import InputError
from pyscreen.data.problem import Problem
from pyscreen.measures.chatterjee import CrSis, Xi
from pyscreen.measures.concordance import Concordance
from pyscreen.measures.conditional import Conditional
from pyscreen.measures.conditional_values import ConditionalValues
from pyscreen.measures.distance import DistanceCorrelation
from pyscreen.measures.measure import Measure
from pyscreen.measures.moderated import Moderated
from pyscreen.measures.omnibus import Omnibus, Spearman
from pyscreen.measures.pearson import Pearson, finite_values
from pyscreen.measures.x_scores import RankScores, ValueScores
from pyscreen.stats.conditional import independent_test
from pyscreen.stats.outcome import Scale, conditioned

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


def measure_for(method: str, problem: Problem, seed: int) -> Measure:
    """The method's measure, made ready for the problem's y, covariates and row design."""
    response, given = problem.response, problem.given
    if given is None or METHODS[method].pools_features:
        return METHODS[method](response, given, seed)
    x_scale, y_scale = SCALES[method]
    test = independent_test(conditioned(response, given.values, y_scale))
    if x_scale == "values":
        return ConditionalValues(method, problem, seed, ValueScores(response.ranking), test)
    x = RankScores(response.ranking, polynomials=x_scale == "polynomials")
    return Conditional(method, problem, seed, x, test)


def check_suits(method: str, problem: Problem) -> None:
    """Refuse data that the method cannot use, and name the methods that can."""
    measure = METHODS[method]
    if problem.response.kind == "censored" or not measure.takes_classes:
        problem.response.require_order(method, allow_censored=measure.takes_censored)
    if not measure.takes_nominal:
        problem.require_numbers(method)
    if "values" in SCALES.get(method, ())[1:]:
        finite_values(problem.response, method)
    if problem.given is not None and method not in SCALES:
        raise InputError(
            "{method} {name!r} cannot condition on {given}; these can: {able}",
            name=method,
            able=", ".join(map(repr, SCALES)),
        )
