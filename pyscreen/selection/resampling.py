"""Repeating the whole selection on parts of the rows: cross-validation and stability."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._options import number, whole_number
from pyscreen._types import Floats, Positions
from pyscreen.data.description import described
from pyscreen.data.execution import as_execution
from pyscreen.data.problem import MIN_ROWS, as_problem
from pyscreen.results.resampling import CrossValidationResult, StabilityResult
from pyscreen.results.selection import SelectResult
from pyscreen.selection.fitting import fit_problem
from pyscreen.selection.prediction import index_of
from pyscreen.selection.select import DEFAULTS
from pyscreen.selection.settings import as_settings
from pyscreen.stats.pairs import comparable_pairs, pair_counts


class _Resampler:
    """The data and the options of `select`, checked once for all the resamples."""

    def __init__(self, X: Any, y: Any, method: str, groups: Any, options: dict[str, Any]) -> None:
        running = {k: options.pop(k) for k in ("n_jobs", "memory", "progress") if k in options}
        given, response = options.pop("given", None), options.pop("response", "auto")
        if unknown := sorted(options.keys() - DEFAULTS.keys()):
            raise TypeError(f"{unknown[0]!r} is not an option of this function or of select")
        self.execution = as_execution(**running)
        self.problem = as_problem(X, y, given, response, groups=groups)
        self.settings = as_settings(self.problem, method, DEFAULTS | options)
        self.rng = np.random.default_rng(self.settings.seed)

    def fit(self, rows: Positions, **changes: Any) -> SelectResult:
        if len(rows) < MIN_ROWS:
            raise ValueError(
                f"a resample has {len(rows)} rows, but at least {MIN_ROWS} are needed; use more "
                "folds or a larger fraction"
            )
        settings = replace(self.settings, seed=int(self.rng.integers(2**31)), **changes)
        execution = replace(self.execution, progress=False)
        return fit_problem(self.problem.with_rows(rows), settings, execution)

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

    def comparable_scores(self, fit: SelectResult, training: Positions) -> Floats:
        """The fit's index on all rows, less its median and over its spread on the training rows."""
        problem = self.problem
        values = problem.features.take(fit.selected)
        index = index_of(fit, values, problem.given.values if problem.given else values[:, :0])
        index -= np.median(index[training])
        deviations = np.abs(index[training])
        return index / np.median(deviations[deviations > 0]) if deviations.any() else index

    def c_index(self, scores: Floats) -> tuple[float, Floats]:
        """The C-index, and the influence on it of each row or group."""
        pairs = comparable_pairs(self.problem.response)
        net, count = pair_counts(scores[pairs.rows], pairs)
        total = count.sum(dtype=np.int64)
        somers = net.sum(dtype=np.int64) / total
        influence = (net - somers * count) / total
        if (groups := self.problem.design.groups) is not None:
            influence = np.bincount(groups[pairs.rows], influence)
        return float(1 + somers) / 2, influence

    def on_all_rows(self, values: Any, absent: float) -> Any:
        whole = np.full(len(values) + self.problem.n_dropped, absent, dtype=values.dtype)
        whole[slice(None) if self.problem.rows is None else self.problem.rows] = values
        return whole


def cross_validate(
    X: Any, y: Any, method: str = "gc-ss", *, folds: int = 5, groups: Any = None, **options: Any
) -> CrossValidationResult:
    """How well `select` predicts new rows, with the whole selection repeated in each fold.

    Rows with the same value of `groups` (values, or the name of a column of X) stay in one fold.
    Other options are those of `select`. With `given`, the result has the gain over those alone.

    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.selection_design("poisson")
    >>> ps.cross_validate(X, y).concordance > 0.85
    True
    """
    folds = whole_number("folds", folds, 2)
    resampler = _Resampler(X, y, method, groups, options)
    problem = resampler.problem
    assigned = problem.design.folds(problem.response, folds, resampler.rng)
    scores, baseline = np.zeros((2, len(assigned)))
    selections = []
    for fold in resampler.rounds(folds):
        training, held_out = np.flatnonzero(assigned != fold), assigned == fold
        fit = resampler.fit(training)
        selections.append(fit.selected)
        scores[held_out] = resampler.comparable_scores(fit, training)[held_out]
        if problem.given is not None:
            alone = resampler.fit(training, max_features=0) if len(fit.selected) else fit
            baseline[held_out] = resampler.comparable_scores(alone, training)[held_out]
    concordance, influence = resampler.c_index(scores)
    given_concordance, given_influence = resampler.c_index(baseline)
    return CrossValidationResult(
        scores=resampler.on_all_rows(scores, np.nan),
        folds=resampler.on_all_rows(assigned, -1),
        concordance=concordance,
        std_error=float(np.linalg.norm(influence)),
        given_concordance=given_concordance,
        gain=concordance - given_concordance,
        gain_std_error=float(np.linalg.norm(influence - given_influence)),
        **resampler.shared_fields(selections),
    )


def stability(
    X: Any,
    y: Any,
    method: str = "gc-ss",
    *,
    subsamples: int = 100,
    fraction: float = 0.5,
    min_frequency: float = 0.5,
    groups: Any = None,
    **options: Any,
) -> StabilityResult:
    """How often `select` chooses each feature, over subsamples of `fraction` of the rows.

    The result's `selected` are those chosen in at least `min_frequency` of the subsamples. Rows
    with the same value of `groups` are drawn together. Other options are those of `select`.

    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.selection_design("poisson", n=400)
    >>> sorted(ps.stability(X, y, subsamples=10).selected.tolist())
    [0, 1, 2, 3, 4]
    """
    subsamples = whole_number("subsamples", subsamples, 1)
    fraction = number("fraction", fraction, 0, 1)
    if not 0 < number("min_frequency", min_frequency) <= 1:
        raise ValueError(f"min_frequency must be above 0 and at most 1, not {min_frequency!r}")
    resampler = _Resampler(X, y, method, groups, options)
    problem = resampler.problem
    selections = [
        resampler.fit(problem.design.subsample(problem.response, fraction, resampler.rng)).selected
        for _ in resampler.rounds(subsamples)
    ]
    return StabilityResult(
        fraction=fraction, min_frequency=float(min_frequency), **resampler.shared_fields(selections)
    )
