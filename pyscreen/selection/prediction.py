"""The index of a fit on new rows."""

from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen._options import choice
from pyscreen._types import Floats
from pyscreen.data.column import listing
from pyscreen.data.layout import read_layout
from pyscreen.models.terms import term_from_dict
from pyscreen.results.selection import SelectResult


def predict(fit: SelectResult, X: Any, given: Any, kind: str) -> Floats:
    choice("type", kind, ("index", "risk"))
    index = index_of(fit, *read_layout(fit.layout, X, given))
    return index if kind == "index" else 0.0 - index


def index_of(fit: SelectResult, values: Floats, covariates: Floats) -> Floats:
    """From the selected columns, with NaN in their missing cells, and the encoded covariates."""
    if len(infinite := np.flatnonzero(np.isinf(values).any(axis=0))):
        raise InputError(
            "{X} holds an infinite value in {names}; make it finite, or {NaN} if missing",
            names=listing(fit._names_of(fit.selected[infinite])),
        )
    slots = fit.selected.searchsorted(fit.lines)
    lines = np.where(np.isnan(values[:, slots]), fit.means[slots], values[:, slots])
    index = lines @ fit.coef[fit.lines] + covariates @ fit.given_coef + fit.intercept
    sources = dict(zip(fit.selected.tolist(), values.T, strict=True))
    for term in fit.derived:
        index += term_from_dict(term.shape).columns(sources) @ term.coef
    return index
