"""Out-of-fold predictions beside what was observed: a predictor's link and its performance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.problem import Problem
from pyscreen.data.response import Response
from pyscreen.models import links
from pyscreen.results.calibration import Calibration, Performance
from pyscreen.selection.calibrating import calibrated
from pyscreen.selection.index import Index
from pyscreen.selection.performance import Judge, cross_validated_error
from pyscreen.selection.targets import kaplan_meier, targets_of

_MOST_BINS, _ROWS_PER_BIN = 10, 15
_MOST_TIMES = 100
_RISK_GROUPS = 3


@dataclass(frozen=True)
class Trial:
    """A final index, and what its folds predicted. Arrays have the rows of X."""

    index: Index
    honest: Floats  # out of fold
    by_set: Sequence[Floats]  # the index of each fold's complement, and last the final one
    shorter: dict[int, Floats]  # out of fold, by the length of the list


def assessed(problem: Problem, trial: Trial, given_index: Floats | None) -> dict[str, Any]:
    """The fields of the record. `given_index` is that of the covariates alone, out of fold."""
    response, judge = problem.response, Judge(problem)
    calibration = calibrated(response, trial.honest, targets_of(response))
    by_size = [*map(judge, trial.shorter.values()), whole := judge(trial.honest)]
    *by_fold, final = map(judge, trial.by_set)
    std_error = cross_validated_error(whole.influence, np.array([c.influence for c in by_fold]))
    inflation = max(std_error / (float(np.linalg.norm(whole.influence)) or 1), 1)
    performance = Performance(
        concordance=whole.value,
        std_error=std_error,
        given_concordance=0.5 if given_index is None else judge(given_index).value,
        n_folds=len(by_fold),
        sizes=np.array([*trial.shorter, len(trial.index.selected)]),
        concordances=np.array([each.value for each in by_size]),
        std_errors=inflation * np.array([np.linalg.norm(each.influence) for each in by_size]),
        **_binned(response, calibration, trial.honest),
    )
    return {"calibration": calibration, "performance": performance, "concordance": final.value}


def _binned(response: Response, calibration: Calibration, index: Floats) -> dict[str, Any]:
    """The fields of `Performance` that compare predictions with outcomes, for the plots."""
    eta = links.latent(calibration, index)
    fields: dict[str, Any] = {"horizon": np.nan, "times": np.empty(0), "survival": np.empty((0, 0))}
    outcomes: Array = response.values.astype(np.float64)
    if (hazards := calibration.hazards) is not None:
        horizon = float(np.median(response.values[response.event]))
        predicted = links.survival(hazards, eta, np.array([horizon]))[:, 0]
        times = hazards.times[:: len(hazards.times) // _MOST_TIMES + 1]
        curves = [_curve(response, rows, times) for rows in _bins(eta, _RISK_GROUPS)]
        fields = {"horizon": horizon, "times": times, "survival": np.array(curves)}
    elif calibration.quantiles is not None:
        predicted = links.mean_response(calibration.quantiles, eta)
        outcomes = outcomes.clip(*calibration.quantiles.values[[0, -1]])
    else:
        assert calibration.chances is not None
        chances = links.class_chances(calibration.chances, eta)
        codes = np.unique(response.values, return_inverse=True)[1]
        # The lower of two classes says nothing new.
        shown = np.arange(chances.shape[1] == 2, chances.shape[1])
        predicted, outcomes = chances[:, shown].ravel(), (codes[:, None] == shown).ravel()
    bins = _bins(predicted, min(max(len(predicted) // _ROWS_PER_BIN, 2), _MOST_BINS))
    if hazards is None:
        observed = [(outcomes[rows] / len(rows)).sum() for rows in bins]
    else:
        observed = [_curve(response, rows, np.array([horizon]), hold=True)[0] for rows in bins]
    return fields | {
        "predicted": np.array([(predicted[rows] / len(rows)).sum() for rows in bins]),
        "observed": np.array(observed),
        "counts": np.array(list(map(len, bins))),
    }


def _bins(values: Floats, count: int) -> list[Positions]:
    return np.array_split(np.argsort(values, kind="stable"), count)


def _curve(response: Response, rows: Positions, times: Floats, *, hold: bool = False) -> Floats:
    assert response.event is not None
    seen, alive = kaplan_meier(response.values[rows], response.event[rows])
    curve = alive[seen.searchsorted(times, side="right")]
    return np.where((times <= seen[-1]) | (curve == 0) | hold, curve, np.nan)
