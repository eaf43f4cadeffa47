"""A fit's predictions for new rows."""

from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen._options import choice, number
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.cores import serial_blas
from pyscreen.data.execution import Execution
from pyscreen.data.layout import read_layout
from pyscreen.data.plain import part_of, plain_positions
from pyscreen.data.sources import as_features
from pyscreen.models import links
from pyscreen.results.selection import SelectResult
from pyscreen.selection.index import Index, InfiniteCell

TYPES = ("index", "risk", "response", "interval", "class", "probability", "survival")
_LEVEL = 0.9
_FEW_LINES = 50  # are summed in the fit's order, so that no bit depends on the order in X
_RECODED_CELLS = 1 << 22  # at a time


@serial_blas
def predict(fit: SelectResult, X: Any, given: Any, kind: str, times: Any, level: Any) -> Array:
    choice("type", kind, TYPES)
    if (times is None) == (kind == "survival"):
        raise InputError('{times} goes with {type}="survival", which needs it')
    if level is not None and kind != "interval":
        raise InputError('{level} has no effect unless {type}="interval"; leave it out')
    if not fit.layout["given"] and given is not None and np.size(given):
        raise InputError("this fit has no covariates, so {given} has no effect; leave it out")
    if kind in ("index", "risk"):
        index = index_of(fit, X, given)
        return index if kind == "index" else 0.0 - index
    if fit.calibration is None:
        raise InputError(
            "this fit was saved by a release that predicted only an index; fit it again for "
            "{type}={kind!r}",
            kind=kind,
        )
    if kind not in (offered := types_of(fit)):
        raise InputError(
            "{type}={kind!r} does not suit this fit's {y} ({what}); use {offered}",
            kind=kind,
            what=fit.response,
            offered=" or ".join(map(repr, offered)),
        )
    return from_index(fit, index_of(fit, X, given), kind, times, level)


def types_of(fit: SelectResult) -> list[str]:
    """Besides the index and the risk."""
    assert fit.calibration is not None
    if fit.calibration.hazards is not None:
        return ["response", "survival"]
    offered = ["response"] * (fit.response_kind == "ordered")
    offered += ["interval"] * (fit.calibration.quantiles is not None or _has_numbers(fit))
    return offered + ["class", "probability"] * (fit.calibration.chances is not None)


def _has_numbers(fit: SelectResult) -> bool:
    """Whether y's classes are quantities."""
    classes = fit.classes or ()
    return fit.response_kind == "ordered" and len(classes) > 2 and not isinstance(classes[0], str)


def from_index(
    fit: SelectResult, index: Floats, kind: str, times: Any = None, level: Any = None
) -> Array:
    """One of `types_of(fit)`."""
    calibration = fit.calibration
    assert calibration is not None
    eta, quantiles = links.latent(calibration, index), calibration.quantiles
    if (hazards := calibration.hazards) is not None:
        if kind == "response":
            return links.mean_survival(hazards, eta)
        return links.survival(hazards, eta, _checked_times(times))
    if kind == "response" and fit.link in ("identity", "log"):
        return index if fit.link == "identity" else np.exp(np.minimum(index, 700))
    level = _LEVEL if level is None else number("level", level, 0, 1)
    if quantiles is not None and kind == "response":
        return links.mean_response(quantiles, eta)
    if quantiles is not None and kind == "interval":
        if level > (most := (fit.n_samples - 1) / (fit.n_samples + 1)):
            raise InputError(
                "{n:,} rows can vouch for a {level} of at most {most:.4f}",
                n=fit.n_samples,
                most=most,
            )
        return links.interval(quantiles, eta, level, fit.n_samples)
    assert calibration.chances is not None
    chances, classes = links.class_chances(calibration.chances, eta), np.array(fit.classes)
    if kind == "probability":
        return chances
    if kind == "class":
        return classes[chances.argmax(axis=1)]
    if kind == "interval":
        below = chances.cumsum(axis=1)[:, :-1, None] < [(1 - level) / 2, (1 + level) / 2]
        return classes[below.sum(axis=1)].astype(np.float64)
    return chances @ (classes if _has_numbers(fit) else np.arange(len(classes)))


def _checked_times(times: Any) -> Floats:
    values = np.array(times, ndmin=1)
    if values.ndim != 1 or values.dtype.kind not in "iuf" or np.isnan(values).any():
        raise InputError("{times} must be a number or a list of numbers, in the units of the fit's")
    return values.astype(np.float64)


def index_of(fit: SelectResult, X: Any, given: Any) -> Floats:
    """Plain columns are multiplied where they lie. Those that need recoding are copied in parts."""
    features, index, execution = as_features(X), Index.of(fit), Execution()

    def refusal(name: str) -> InputError:
        return InputError(
            "{X} holds an infinite value in {column!r}; make it finite, or {NaN} if missing",
            column=name,
        )

    def take(columns: Positions) -> Floats:
        layout = part_of(fit.layout, fit.selected.searchsorted(columns).tolist())
        values = read_layout(layout, features)[0]
        if len(infinite := np.flatnonzero(np.isinf(values).any(axis=0))):
            raise refusal(fit._names_of(columns[infinite])[0])
        return values

    covariates = read_layout(part_of(fit.layout, [], given=True), features, given)[1]
    positions = np.full(len(fit.lines), -1)
    if len(fit.lines) > _FEW_LINES:
        positions = plain_positions(fit.layout, features)[fit.selected.searchsorted(fit.lines)]
    plain, recoded = np.flatnonzero(positions >= 0), np.flatnonzero(positions < 0)
    total = covariates @ fit.given_coef + fit.intercept + index.of_terms(take)
    width = max(_RECODED_CELLS // max(features.n_rows, 1), 1)
    for start in range(0, len(recoded), width):
        slots = recoded[start : start + width]
        copied = as_features(take(fit.lines[slots]))
        total += index.of_lines(copied, slots, np.arange(len(slots)), execution)
    try:
        return total + index.of_lines(features, plain, positions[plain], execution)
    except InfiniteCell as error:
        raise refusal(features.name(error.args[0])) from None
