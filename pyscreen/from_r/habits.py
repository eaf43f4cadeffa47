"""R's `fitted` and `residuals`, from the index and the y that an R fit keeps of its own rows."""

from typing import Any

import numpy as np

from pyscreen._types import Floats
from pyscreen.data.column import as_column
from pyscreen.results.selection import SelectResult
from pyscreen.selection.prediction import from_index

_ROWS = 1024  # whose survival is worked out at a time


def fitted(fit: SelectResult, index: Floats) -> Floats:
    """The mean of y; of two classes the chance of the high one, and of more a column for each."""
    is_labelled = fit.classes is not None and isinstance(fit.classes[0], str)
    has_columns = fit.response_kind == "classes" or (is_labelled and len(fit.classes or ()) > 2)
    return from_index(fit, index, "probability" if has_columns else "response")


def residuals(fit: SelectResult, index: Floats, y: Any) -> Floats:
    """y, or the indicators of its classes, less `fitted`. Martingale residuals if y is censored."""
    if fit.response_kind == "censored":
        return y.event + np.log(_own_survival(fit, index, y.time))
    expected, column, classes = fitted(fit, index), as_column(y, "y"), fit.classes or ()
    if expected.ndim == 1 and len(classes) != 2:
        return column.numbers() - expected
    labels = column.values if column.levels is None else column.text()
    if isinstance(classes[0], str):
        labels = labels.astype(str)
    differences = (labels[:, None] == np.array(classes)) - expected.reshape(len(labels), -1)
    if column.missing is not None:
        differences[column.missing] = np.nan
    return differences if expected.ndim == 2 else differences[:, 1]


def _own_survival(fit: SelectResult, index: Floats, times: Floats) -> Floats:
    """Each row's chance to outlive its own time."""
    chances = np.full(len(times), np.nan)
    known = np.flatnonzero(~np.isnan(times))
    for rows in np.array_split(known, len(known) // _ROWS + 1):
        chances[rows] = from_index(fit, index[rows], "survival", times[rows]).diagonal()
    return chances
