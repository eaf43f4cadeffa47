"""Repeating the whole selection on parts of the rows: cross-validation and stability."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen._options import number, whole_number
from pyscreen._types import Floats, Positions
from pyscreen.data.copies import without_copies
from pyscreen.data.cores import serial_blas
from pyscreen.data.description import described
from pyscreen.data.execution import as_execution
from pyscreen.data.problem import MIN_ROWS, as_problem
from pyscreen.results.resampling import CrossValidationResult, StabilityResult
from pyscreen.selection.compacting import compacted
from pyscreen.selection.fitting import fit_rows, in_level_order
from pyscreen.selection.performance import Judge, comparable, cross_validated_error, out_of_fold
from pyscreen.selection.select import DEFAULTS
from pyscreen.selection.settings import as_settings


class _Resampler:
    """The data and the options of `select`, checked once for all the resamples."""

    def __init__(
        self, X: Any, y: Any, method: str, groups: Any, serial: bool, options: dict[str, Any]
    ) -> None:
        running = {k: options.pop(k) for k in ("n_jobs", "memory", "progress") if k in options}
        given, response = options.pop("given", None), options.pop("response", "auto")
        if unknown := sorted(options.keys() - DEFAULTS.keys()):
            raise TypeError(f"{unknown[0]!r} is not an option of this function or of select")
        self.execution = as_execution(**running)
        problem = as_problem(X, y, given, response, groups=groups, serial=serial)
        problem = compacted(problem, self.execution)
        self.problem = in_level_order(without_copies(problem, self.execution))
        self.settings = as_settings(self.problem, method, DEFAULTS | options)
        self.rng = np.random.default_rng(self.settings.seed)

    def fit(self, rows: Positions, **changes: Any) -> tuple[Positions, Floats]:
        if len(rows) < MIN_ROWS:
            raise ValueError(
                f"a resample has {len(rows)} rows, but at least {MIN_ROWS} are needed; use more "
                "folds or a larger fraction"
            )
        settings = replace(self.settings, seed=int(self.rng.integers(2**31)), **changes)
        execution = replace(self.execution, progress=False)
        return fit_rows(self.problem, rows, settings, execution)

    def rounds(self, count: int) -> Iterable[int]:
        return self.execution.tracked(range(count), count)

    def shared_fields(self, selections: list[Positions]) -> dict[str, Any]:
        problem = self.problem
        counts = np.bincount(np.concatenate(selections), minlength=problem.features.n_columns)
        return {
            "method": self.settings.method,
            "frequencies": counts / len(selections),
            "sizes": np.array([len(selected) for selected in selections]),
            "n_groups": problem.design.n_groups,
            "settings": vars(self.settings).copy(),
            **described(problem),
        }

    def on_all_rows(self, values: Any, absent: float) -> Any:
        whole = np.full(
            (len(values) + self.problem.n_dropped, *values.shape[1:]), absent, dtype=values.dtype
        )
        whole[slice(None) if self.problem.rows is None else self.problem.rows] = values
        return whole


@serial_blas
def cross_validate(
    X: Any,
    y: Any,
    method: str = "adaptive",
    *,
    folds: int = 5,
    groups: Any = None,
    serial: bool = False,
    **options: Any,
) -> CrossValidationResult:
    """How well `select` predicts new rows, with the whole selection repeated in each fold.

    Parameters
    ----------
    X : array, data frame, sparse matrix or on-disk array
        A row for each sample.
    y : array, Survival or column name
        Numbers, classes or a censored time.
    method : {"adaptive", "gc-ss", "pc-ss", "psc", "isis"}
        As for `select`.
    folds : int
        The number of parts, each of which is predicted from the others. They spread y evenly.
    groups : array or column name
        A label for each row. Rows with the same label stay in one fold.
    serial : bool
        The rows are in time order. Without groups, each fold is then a stretch of time.
    **options
        Those of `select`. With `given`, the result has the gain over the covariates alone.

    Returns
    -------
    CrossValidationResult
        The out-of-fold C-index and its standard error, and how often each feature was selected.

    Examples
    --------
    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.selection_design("poisson")
    >>> ps.cross_validate(X, y).concordance > 0.85
    True
    """
    folds = whole_number("folds", folds, 2)
    resampler = _Resampler(X, y, method, groups, serial, options)
    problem, judge = resampler.problem, Judge(resampler.problem)
    assigned = problem.design.folds(problem.response, folds, resampler.rng)
    selections, indices, baselines = [], [], []
    for fold in resampler.rounds(folds):
        training = np.flatnonzero(assigned != fold)
        selected, index = resampler.fit(training)
        alone = np.zeros_like(index)
        if problem.given is not None:
            alone = resampler.fit(training, max_features=0)[1] if len(selected) else index
        selections.append(selected)
        indices.append(comparable(index, training))
        baselines.append(comparable(alone, training))
    scores, baseline = (out_of_fold(each, assigned) for each in (indices, baselines))
    whole, given = judge(scores), judge(baseline)
    by_fit, given_by_fit = (
        np.array([judge(index).influence for index in each]) for each in (indices, baselines)
    )
    return CrossValidationResult(
        scores=resampler.on_all_rows(scores, np.nan),
        folds=resampler.on_all_rows(assigned, -1),
        concordance=whole.value,
        std_error=cross_validated_error(whole.influence, by_fit),
        given_concordance=given.value,
        gain=whole.value - given.value,
        gain_std_error=cross_validated_error(
            whole.influence - given.influence, by_fit - given_by_fit
        ),
        **resampler.shared_fields(selections),
    )


@serial_blas
def stability(
    X: Any,
    y: Any,
    method: str = "adaptive",
    *,
    subsamples: int = 100,
    fraction: float = 0.5,
    min_frequency: float = 0.5,
    groups: Any = None,
    serial: bool = False,
    **options: Any,
) -> StabilityResult:
    """How often `select` chooses each feature, over subsamples of `fraction` of the rows.

    Parameters
    ----------
    X : array, data frame, sparse matrix or on-disk array
        A row for each sample.
    y : array, Survival or column name
        Numbers, classes or a censored time.
    method : {"adaptive", "gc-ss", "pc-ss", "psc", "isis"}
        As for `select`.
    subsamples : int
        How many times the selection is repeated.
    fraction : float
        The share of the rows, or of the groups, in each subsample.
    min_frequency : float
        The share of the subsamples that must choose a feature for it to count as selected.
    groups : array or column name
        A label for each row. Rows with the same label are drawn together.
    serial : bool
        The rows are in time order. Without groups, stretches of time are then drawn.
    **options
        Those of `select`. goal="predict" needs `max_features`.

    Returns
    -------
    StabilityResult
        Each feature's frequency, and the `selected` ones.

    References
    ----------
    Meinshausen and Bühlmann (2010), Stability selection, JRSS B 72(4).

    Examples
    --------
    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.selection_design("poisson", n=400)
    >>> sorted(ps.stability(X, y, subsamples=10).selected.tolist())
    [0, 1, 2, 3, 4]
    """
    subsamples = whole_number("subsamples", subsamples, 1)
    fraction = number("fraction", fraction, 0, 1)
    if not 0 < number("min_frequency", min_frequency) <= 1:
        raise ValueError(f"min_frequency must be above 0 and at most 1, not {min_frequency!r}")
    resampler = _Resampler(X, y, method, groups, serial, options)
    problem, settings = resampler.problem, resampler.settings
    if settings.goal == "predict" and settings.max_features is None:
        raise InputError(
            '{goal}="predict" uses every feature, so all would be stable; add {max_features}'
        )
    selections = [
        resampler.fit(problem.design.subsample(problem.response, fraction, resampler.rng))[0]
        for _ in resampler.rounds(subsamples)
    ]
    return StabilityResult(
        fraction=fraction, min_frequency=float(min_frequency), **resampler.shared_fields(selections)
    )
