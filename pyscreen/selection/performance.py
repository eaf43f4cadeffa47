"""The C-index of out-of-fold predictions, with a standard error that allows for the refitting."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.data.problem import Problem
from pyscreen.data.response import Response
from pyscreen.models.multinomial import log_softmax
from pyscreen.selection.units import units_of
from pyscreen.stats.pairs import Pairs, comparable_pairs, pair_counts

# The fits look steadiest just when noise looks like signal, and the C-index of noise has heavier
# tails than a normal law. So benchmarks/study_inference.py set these above the theory's 1 and 1.
_MARGIN, _MOST_ADDED = 4, 1.5
_LEAST_GAIN = 0.001  # of the C-index


class Concordance(NamedTuple):
    value: float
    influence: Floats  # of each independent unit: a row, a group or a stretch of time

    def beats(self, other: Concordance) -> bool:
        """By more than the standard error of the difference, and by enough to matter."""
        std_error = float(np.linalg.norm(self.influence - other.influence))
        return self.value - other.value > max(std_error, _LEAST_GAIN)


class Judge:
    """Scores indices against y. For classes it takes the mean AUC of each against the rest."""

    def __init__(self, problem: Problem) -> None:
        response, self.units = problem.response, units_of(problem)
        responses = [response]
        if response.kind == "classes":
            codes = range(len(response.labels or ()))
            responses = [Response("ordered", (response.values == k) * 1.0) for k in codes]
        self.pairs = list(map(comparable_pairs, responses))

    def __call__(self, index: Floats) -> Concordance:
        columns = index.reshape(len(index), -1)
        if columns.shape[1] > 1:
            columns = log_softmax(columns.T).T
        found = map(_concordance, columns.T, self.pairs, strict=True)
        values, influences = zip(*found, strict=True)
        influence = np.mean(influences, axis=0)
        if self.units is not None:
            influence = np.bincount(self.units, influence)
        return Concordance(float(np.mean(values)), influence)


def _concordance(index: Floats, pairs: Pairs) -> tuple[float, Floats]:
    net, count = pair_counts(index[pairs.rows], pairs)
    total = count.sum(dtype=np.int64) or 1
    somers = net.sum(dtype=np.int64) / total
    influence = np.empty(len(index))
    influence[pairs.rows] = (net - somers * count) / total
    return (1 + somers) / 2, influence


def cross_validated_error(influence: Floats, by_fit: Floats) -> float:
    """From the influences on the out-of-fold C-index, and those under each fold's fit.

    The first give the variance for fixed fits. But a row also trains the other folds' fits. The
    part of a fit that is noise is a sum over pairs of a training and a test row, and each pair
    comes twice, in either role. So the variance that this part causes, which the jackknife over the
    fits estimates, counts twice. On pure noise that is all of it.
    """
    from scipy.special import ndtri, stdtrit

    folds, units = by_fit.shape
    # So that ±1.96 errors is the interval of Student's law, which matters with few groups.
    student = stdtrit(max(units - 1, 1), 0.975) / ndtri(0.975)
    fixed = influence @ influence
    unstable = (folds - 1) * by_fit.var(axis=0).sum()
    return student.item() * float(
        np.sqrt((fixed + min(_MARGIN * unstable, _MOST_ADDED * fixed)) * units / max(units - 1, 1))
    )


def out_of_fold(indices: Sequence[Floats], folds: Positions) -> Floats:
    """Each row's index from the fit that left out its fold."""
    return np.array(indices)[folds, np.arange(len(folds))]


def comparable(index: Floats, training: Positions) -> Floats:
    """Less its median and over its median deviation on the `training` rows, so that folds pool."""
    if index.ndim > 1:  # log odds already
        return index
    index = index - np.median(index[training])
    deviations = np.abs(index[training])
    return index / np.median(deviations[deviations > 0]) if deviations.any() else index
