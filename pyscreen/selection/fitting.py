"""One whole selection on a checked problem, from the search to the record."""

import math
from typing import Any

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.description import described
from pyscreen.data.execution import Execution
from pyscreen.data.layout import layout_of
from pyscreen.data.problem import Problem
from pyscreen.models.solver import warn_unconverged
from pyscreen.models.terms import Line, design_of
from pyscreen.results.selection import SelectResult
from pyscreen.results.terms import NAME, DerivedTerm, Tests
from pyscreen.selection.inference import Inference, Part
from pyscreen.selection.search import REPEATED
from pyscreen.selection.settings import Settings
from pyscreen.selection.support import Fitted, Selection, find_support


def fit_problem(problem: Problem, settings: Settings, execution: Execution) -> SelectResult:
    found = find_support(problem, settings, execution)
    fitted = found.fit()
    data = described(problem)
    if not fitted.separated and not fitted.converged:
        data["notes"] += (warn_unconverged("on the selected features"),)
    return SelectResult(
        method=settings.method,
        settings=vars(settings).copy(),
        link=found.model.link,
        concordance=fitted.concordance,
        separated=fitted.separated,
        duplicates=found.duplicates(),
        stand_in_sets=None,
        history=found.history(),
        stopped=found.stopped,
        **found.path_fields(),
        **index_fields(problem, found, fitted),
        **_tested(problem, found, fitted),
        **feature_fields(problem, found.selected, found.candidates.moments),
        **data,
    )


def fit_rows(
    problem: Problem, rows: Positions, settings: Settings, execution: Execution
) -> tuple[Positions, Floats]:
    """What a fit to these `rows` selects, and its index on all the rows. Nothing is tested."""
    found = find_support(problem.with_rows(rows), settings, execution)
    fitted, values = found.fit(), problem.features.take(found.selected)
    sources = dict(zip(found.selected.tolist(), values.T, strict=True))
    index = design_of(found.terms, sources, len(values)) @ fitted.coef + fitted.intercept
    if problem.given is not None:
        index += problem.given.values @ fitted.given_coef
    return found.selected, index


def index_fields(problem: Problem, found: Selection, fitted: Fitted) -> dict[str, Any]:
    coef = np.zeros((problem.features.n_columns, *fitted.coef.shape[1:]))
    lines, derived = [], []
    for term, block in zip(found.terms, _blocks(found), strict=True):
        if isinstance(term, Line):
            lines.append(term.features[0])
            coef[lines[-1]] = fitted.coef[block.start]
        else:
            namer = term.label if term.df > 1 else lambda name, t=term: t.column_names(name)[0]
            derived.append(DerivedTerm(term.to_dict(), fitted.coef[block], namer(lambda _: NAME)))
    return {
        "lines": np.array(lines, np.intp),
        "derived": tuple(derived),
        "coef": coef,
        "given_coef": fitted.given_coef,
        "intercept": fitted.intercept,
    }


def feature_fields(problem: Problem, selected: Positions, moments: Any) -> dict[str, Any]:
    """What a record keeps of the columns that it uses. `moments` are those of the candidates."""
    moments = moments[problem.candidates.searchsorted(selected)]
    return {
        "selected": selected,
        "means": moments["mean"].copy(),
        "n_missing": len(problem.response) - moments["observed"],
        "descriptions": {
            name: tuple(values[selected].tolist())
            for name, values in problem.features.descriptions.items()
        },
        "layout": layout_of(problem, selected),
        "classes": problem.response.labels,
        "n_tested": len(problem.candidates),
    }


def _blocks(found: Selection) -> list[slice]:
    ends = np.cumsum([term.df for term in found.terms], dtype=int).tolist()
    return list(map(slice, [0, *ends], ends))


def _tested(problem: Problem, found: Selection, fitted: Fitted) -> dict[str, Any]:
    """In the order of the record: the lines, the other terms, the covariates."""
    design, blocks, evidence = found.design(), _blocks(found), found.evidence()
    order = sorted(range(len(blocks)), key=lambda k: not isinstance(found.terms[k], Line))
    parts = [
        Part(design[:, blocks[k]], fitted.coef[blocks[k]], isinstance(found.terms[k], Line))
        for k in order
    ]
    if problem.given is not None:
        pairs = zip(problem.given.values.T, fitted.given_coef, strict=True)
        parts += [Part(values[:, None], np.array([coef]), True) for values, coef in pairs]
    inference, count = Inference(problem, found.model.link, parts), len(blocks)
    inference.test_terms(range(count), found.basis())
    inference.test_covariates(range(count, len(parts)))
    effects = inference.effects

    n_tests, thresholds = np.ones(len(parts)), np.zeros(len(parts))
    n_tests[:count] = [evidence[k].n_tests for k in order]
    thresholds[:count] = [math.sqrt(evidence[k].threshold) for k in order]
    if count and (found.model.settings.tune != "ebic" or found.stopped != REPEATED):
        # A term then had to beat its rivals, and not only the penalty.
        thresholds[:count] = thresholds[:count].clip(min=found.runner_up())
    # The correlations of the rows' influences, scaled to the standard errors.
    gram = effects.influence @ effects.influence.T + 1e-200 * np.eye(len(parts))
    scales = effects.std_errors / np.sqrt(gram.diagonal())
    return {
        "estimates": effects.estimates,
        "std_errors": effects.std_errors,
        "tests": Tests(
            scale=inference.model.scale,
            z=effects.z,
            pvalues=effects.pvalues,
            error_df=effects.error_df,
            n_tests=n_tests,
            thresholds=thresholds,
            is_size=np.array([part.coef.size > 1 for part in parts], bool),
            sds=inference.sds,
            covariance=gram * scales * scales[:, None],
        ),
    }
