"""The measures that `screen` offers, and whether one suits the data."""

from pyscreen.data.problem import Problem
from pyscreen.measures.chatterjee import CrSis, Xi
from pyscreen.measures.concordance import Concordance
from pyscreen.measures.distance import DistanceCorrelation
from pyscreen.measures.given import ConcordanceGiven, OmnibusGiven, PearsonGiven, SpearmanGiven
from pyscreen.measures.measure import Measure
from pyscreen.measures.omnibus import Omnibus, Spearman
from pyscreen.measures.pearson import Pearson

_MEASURES: tuple[type[Measure], ...] = (
    Omnibus,
    Xi,
    CrSis,
    Concordance,
    Pearson,
    Spearman,
    DistanceCorrelation,
)
METHODS = {measure.name: measure for measure in _MEASURES}
CONDITIONAL: dict[str, type[Measure]] = {
    measure.name: measure
    for measure in (OmnibusGiven, SpearmanGiven, ConcordanceGiven, PearsonGiven)
}


def measure_for(method: str, problem: Problem, seed: int) -> Measure:
    """The method's measure, made ready for the problem's y, covariates and row design."""
    return (METHODS if problem.given is None else CONDITIONAL)[method](
        problem.response, problem.given, seed
    )


def check_suits(method: str | type[Measure], problem: Problem) -> None:
    """Refuse data that the method cannot use, and name the methods that can."""
    measure = METHODS[method] if isinstance(method, str) else method
    if problem.response.kind == "censored" or not measure.takes_classes:
        problem.response.require_order(measure.name, allow_censored=measure.takes_censored)
    if not measure.takes_nominal:
        problem.require_numbers(measure.name)
    if problem.given is not None and not measure.takes_given:
        able = ", ".join(repr(other.name) for other in _MEASURES if other.takes_given)
        raise ValueError(f"method {measure.name!r} cannot condition on given; these can: {able}")
