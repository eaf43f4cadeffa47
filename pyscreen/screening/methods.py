"""The measures that `screen` offers, and whether one suits the data."""

import numpy as np

from pyscreen.data.problem import Problem
from pyscreen.measures.chatterjee import CrSis, Xi
from pyscreen.measures.concordance import Concordance
from pyscreen.measures.measure import Measure
from pyscreen.measures.pearson import Pearson
from pyscreen.measures.omnibus import Omnibus, Spearman

_MEASURES: tuple[type[Measure], ...] = (
    Omnibus,
    Xi,
    CrSis,
    Concordance,
    Pearson,
    Spearman,
)
METHODS = {measure.name: measure for measure in _MEASURES}


def check_suits(measure: type[Measure], problem: Problem) -> None:
    """Refuse data that the measure cannot use, and name the methods that can."""

    def refuse_unless(ability: str, complaint: str, remedy: str = "") -> None:
        if not getattr(measure, ability):
            able = " or ".join(repr(m.name) for m in _MEASURES if getattr(m, ability))
            raise ValueError(
                f"{complaint}, which method {measure.name!r} cannot use; use method {able}{remedy}"
            )

    if problem.response.kind == "classes":
        refuse_unless(
            "takes_classes",
            f"y has {len(np.unique(problem.response.values))} classes without an order",
            ", or pass y as numbers or ordered categories",
        )
    if problem.response.kind == "censored":
        refuse_unless("takes_censored", "y is censored")
    if problem.given is not None:
        refuse_unless("takes_given", "there are given covariates to condition on")
    if problem.features.classes:
        nominal = np.intersect1d(list(problem.features.classes), problem.candidates)
        if len(nominal):
            names = ", ".join(repr(problem.features.name(column)) for column in nominal[:5])
            more = f" and {len(nominal) - 5} more" if len(nominal) > 5 else ""
            refuse_unless(
                "takes_nominal",
                f"X has columns of classes without an order ({names}{more})",
                ", or drop those columns or encode them as numbers",
            )
