"""The entry point for data: X, y and `given`, checked and matched."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyscreen._messages import InputError, Text
from pyscreen._options import choice, flag
from pyscreen._types import Positions
from pyscreen.data.column import Column, listing
from pyscreen.data.design import Design, as_design, as_kinship
from pyscreen.data.features import Features
from pyscreen.data.given import Given as Given
from pyscreen.data.given import as_given, find_covariates
from pyscreen.data.matching import Matcher
from pyscreen.data.response import Response, as_response, find_response
from pyscreen.data.sources import as_features as as_features
from pyscreen.data.text import is_identifier, lookalike_notes, refuse_stray_word

MIN_ROWS = 4


@dataclass(frozen=True)
class Problem:
    features: Features
    response: Response
    given: Given | None
    design: Design
    candidates: Positions  # the columns of X that are not y, given or identifiers, ascending
    rows: Positions | None = None  # the user's rows in use, if some were left out
    n_dropped: int = 0  # rows left out for a missing y or covariate
    notes: tuple[str, ...] = ()  # what the user should be told about the data

    def with_rows(self, rows: Positions) -> Problem:
        """The same problem on these rows, given in ascending order."""
        return replace(
            self,
            features=self.features.with_rows(rows),
            response=self.response.with_rows(rows),
            given=self.given and replace(self.given, values=self.given.values[rows]),
            design=self.design.with_rows(rows),
            rows=rows if self.rows is None else self.rows[rows],
        )

    def require_numbers(self, method: str) -> None:
        """Refuse nominal features, for a method that cannot use them."""
        if not self.features.classes:
            return
        nominal = np.intersect1d(list(self.features.classes), self.candidates).tolist()
        if nominal:
            raise InputError(
                "{X} has unordered classes in {names}, which {name!r} cannot use; screen with "
                '{method}="omnibus", pass them in {given}, encode them as numbers or drop them',
                names=listing([self.features.name(k) for k in nominal]),
                name=method,
            )


def as_problem(
    X: Any,
    y: Any,
    given: Any = None,
    response: str = "auto",
    *,
    groups: Any = None,
    serial: bool = False,
    kinship: Any = None,
) -> Problem:
    choice("response", response, ("auto", "ordered", "classes"))
    features = as_features(X)
    if not features.n_columns:
        raise InputError("{X} has no columns; pass a column for each feature")
    _require_rows(features.n_rows, Text("{X} has"))
    matcher = Matcher(features)
    outcome = find_response(y, matcher)
    covariates = [] if given is None else find_covariates(given, matcher)
    named = [*outcome, *(covariate.column for covariate in covariates)]
    rows = _complete_rows(named)
    # A column of X may name the groups and be a covariate too.
    grouper = Matcher(features)
    grouper.samples = matcher.samples
    labels = None if groups is None else grouper.column(groups, "groups").with_rows(rows)
    kinship = as_kinship(kinship, features.n_rows, matcher.samples, rows)
    covariate_values, notes = as_given(covariates, rows) if covariates else (None, ())
    notes += lookalike_notes([*named, *features.text.values()])

    candidates = np.arange(features.n_columns)
    set_aside = [*matcher.used, *grouper.used, *features.skipped]
    identifiers = _identifiers(features, set_aside)
    if identifiers:
        names = listing([features.name(position) for position in identifiers])
        notes += (f"Not scored, as the text in each row is different: {names}.",)
    if set_aside or identifiers:
        candidates = np.delete(candidates, set_aside + identifiers)
        if not len(candidates):
            raise InputError(
                "{X} has no columns besides {y}, {given} and identifiers; add the features"
            )
    return Problem(
        features if rows is None else features.with_rows(rows),
        as_response([column.with_rows(rows) for column in outcome], response),
        covariate_values,
        as_design(
            features.n_rows if rows is None else len(rows), labels, flag("serial", serial), kinship
        ),
        candidates,
        rows,
        0 if rows is None else features.n_rows - len(rows),
        features.notes + notes,
    )


def _require_rows(count: int, subject: str) -> None:
    if count < MIN_ROWS:
        raise InputError(
            "{subject} {count} rows, but at least {least} are needed, one for each sample",
            subject=subject,
            count=count,
            least=MIN_ROWS,
        )


def _complete_rows(columns: list[Column]) -> Positions | None:
    gaps = [column.missing for column in columns if column.missing is not None]
    if not gaps:
        return None
    rows = np.flatnonzero(~np.logical_or.reduce(gaps))
    _require_rows(len(rows), Text("leaving out those where {y} or {given} is missing leaves"))
    return rows


def _identifiers(features: Features, used: list[int]) -> list[int]:
    """The text columns that name the rows. Those that were meant as numbers are refused."""
    text = {position: column for position, column in features.text.items() if position not in used}
    for position, column in text.items():
        refuse_stray_word(column, features.subject(position))
    return [position for position, column in text.items() if is_identifier(column)]
