"""Puts together the test that a method makes of each column."""

from dataclasses import replace

from pyscreen._messages import InputError
from pyscreen._options import choice
from pyscreen.data.features import Features
from pyscreen.data.problem import Problem
from pyscreen.measures.measure import Measure
from pyscreen.measures.terms import AllTerms
from pyscreen.screening.methods import measure_for
from pyscreen.stats.outcome import Conditioner


def whole_test(
    method: str,
    problem: Problem,
    *,
    seed: int,
    missingness: str,
    basis_for: Conditioner | None = None,
) -> Measure:
    """The method's measure; for the omnibus, with its terms for class codes and missing cells."""
    measure = measure_for(method, problem, seed, basis_for=basis_for)
    if method != AllTerms.name:
        return measure
    classes = problem.response.as_classes()
    by_class = None
    if classes is not None:
        by_class = measure_for(
            "spearman", replace(problem, response=classes), seed, basis_for=basis_for
        )
    return AllTerms(measure, by_class, missingness == "test")


def missingness_for(option: str | None, method: str, features: Features) -> str:
    """The user's `missingness`, checked, or its default. A gap in a genotype is a failed call."""
    if option is None:
        is_genotypes = "allele" in features.descriptions
        return "test" if method == AllTerms.name and not is_genotypes else "ignore"
    if choice("missingness", option, ("test", "ignore")) == "test" and method != AllTerms.name:
        raise InputError(
            '{missingness}="test" needs {method}="omnibus"; {name!r} tests only the observed cells',
            name=method,
        )
    return option
