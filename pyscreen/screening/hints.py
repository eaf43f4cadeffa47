"""Notes for those who did not think that their rows might be related."""

import math
import re

import numpy as np

from pyscreen._messages import Text
from pyscreen._types import Floats
from pyscreen.data.problem import Problem
from pyscreen.stats.projection import unit_columns

_HIGH_INFLATION = 1.3
_INFLATION_SD = 2.33  # times 1/√p, among p independent null features
_SMOOTH = 0.25  # the autocorrelation at lag 1
_SAMPLED_COLUMNS, _SAMPLED_ROWS = 24, 2000
_FEWEST_CODES = 5
_CODE_NAMES = re.compile(
    r"(^|[\W_])(f?i?id|donor|subject|patient|family|batch|plate|site|cent(er|re)|pair|cage|litter"
    r"|run|lane|cluster)([\W_]?(id|no|number))?$",
    re.IGNORECASE,
)


def order_notes(problem: Problem) -> list[str]:
    """If y and most features run smoothly in the order of the rows."""
    if not problem.design.is_independent or problem.response.kind == "classes":
        return []
    n = min(len(problem.response), _SAMPLED_ROWS)
    least, y = max(_SMOOTH, 3 / math.sqrt(n)), problem.response.values[:n, None]
    if not _autocorrelations(y.astype(np.float64))[0] > least:
        return []
    columns = problem.candidates[:: -(-len(problem.candidates) // _SAMPLED_COLUMNS)]
    sample = _finite(problem.features.with_rows(np.arange(n)).take(columns))
    # Rows sorted by y make every true feature smooth, so y's own part is left out.
    trend = unit_columns(_finite(y.astype(np.float64)))
    sample = unit_columns(sample)
    if not np.median(_autocorrelations(sample - trend @ (trend.T @ sample))) > least:
        return []
    return [
        Text(
            "{y} and most features run smoothly in the order of the rows, but the p-values are for "
            "independent rows. For a time series pass {serial}={True}; for runs of rows from one "
            "subject or batch, pass {groups}."
        )
    ]


def inflation_notes(problem: Problem, factor: float, tested: int) -> list[str]:
    least = max(_HIGH_INFLATION, 1 + 3 * _INFLATION_SD / math.sqrt(max(tested, 1)))
    if not (factor > least and tested >= 20):
        return []
    if not problem.design.is_independent:
        note = (
            "The rows' relations are allowed for, so the high inflation factor means that many "
            "features follow {y}, or a confounder that belongs in {given}."
        )
        return [Text(note)]
    return [
        Text(
            "The inflation factor is high. Many features may truly follow {y}; or there are "
            "batches, which belong in {given}; or the rows are related, and the p-values too "
            "small: see {groups} for rows from the same subject, {serial} for a time series and "
            "{kinship} for relatives."
        )
    ]


def identifier_notes(problem: Problem) -> list[str]:
    """If a covariate that is fitted as a quantity looks like codes."""
    if problem.given is None or problem.design.serial:  # where a count is likely the time
        return []
    numeric = {entry["name"] for entry in problem.given.encoding if entry["levels"] is None}
    return [
        Text(
            "The covariate {column!r} looks like an identifier, but was fitted as a quantity. If "
            "it names batches or pairs, make it text or {a_categorical_type}; if it names subjects "
            "with several rows, pass it as {groups}.",
            column=name,
        )
        for name, values in zip(problem.given.names, problem.given.values.T, strict=True)
        if name in numeric and _looks_like_codes(name, values)
    ]


def _looks_like_codes(name: str, values: Floats) -> bool:
    if (values != np.round(values)).any():
        return False
    codes, counts = np.unique(values, return_counts=True)
    if len(codes) > 2 and _CODE_NAMES.search(name):
        return True
    is_numbering = len(codes) >= _FEWEST_CODES and (np.diff(codes) == 1).all()
    is_dealt = np.ptp(counts) <= 1 or np.count_nonzero(np.diff(values)) < len(codes)
    # Ages and scores seldom start at 0 or 1 and fill many values evenly.
    is_flat = len(codes) > 10 and counts.var() < 2 * counts.mean() and codes[0] in (0, 1)
    return bool(is_numbering and (is_dealt or is_flat))


def _finite(values: Floats) -> Floats:
    """With the median of the column in each cell that is missing or infinite."""
    known = np.ma.masked_invalid(values)
    return (
        np.where(np.isfinite(values), values, np.ma.median(known, axis=0).filled(0))
        if np.ma.is_masked(known)
        else values
    )


def _autocorrelations(values: Floats) -> Floats:
    columns = unit_columns(_finite(values))
    return np.einsum("ij,ij->j", columns[1:], columns[:-1])
