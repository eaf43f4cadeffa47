"""The conditional test for rows in time order: both sides are filtered until y is white noise."""

import copy
import math

import numpy as np

from pyscreen._kernels.scoring import filter_series
from pyscreen._types import Array, Floats, Positions
from pyscreen.stats.conditional import ResidualTest, ScoreTest, Tester
from pyscreen.stats.outcome import Outcome
from pyscreen.stats.projection import Projection
from pyscreen.stats.scores import Batch

# These were set by benchmarks/study_related.py.
_HIGHEST_ORDER, _ROWS_PER_LAG = 26, 10
_LAG_PENALTY = 4.0  # between Akaike's and Schwarz's
_DRIFTS_PER_ROOT = 0.3


class SerialTest(ScoreTest):
    """Each score of y has its own autoregression. x and the covariates take the first one's.

    Once y's innovations are uncorrelated, the test holds whatever the memory of x.
    """

    def __init__(
        self, times: Positions, bounds: Positions, projection: Projection, scores: Floats
    ) -> None:
        """Position i has the time times[i]. Series s runs from bounds[s] to bounds[s + 1]."""
        self.bounds, self.count = bounds, scores.shape[1]
        self.residuals = projection.residuals(scores)
        self.order = order = np.argsort(times)
        series = _about_means(self.residuals[order], bounds)
        fits = [_autoregression(column, bounds) for column in series.T]
        self.lags = np.zeros(max(map(len, fits)))
        self.lags[: len(fits[0])] = fits[0]
        units, cuts = _with_a_past(bounds, len(self.lags))
        innovations = np.column_stack(
            [_filtered(y, lags, units) for y, lags in zip(series.T, fits, strict=True)]
        )
        basis = _about_means(_filtered(projection.basis[order], fits[0], units), cuts)
        filtered = Projection(basis[:, :0]).extended(basis)
        # A drift too slow for the autoregression is taken out of y alone, which costs no time.
        drifts = _about_means(_cosines(len(units)), cuts)
        innovations = filtered.extended(drifts).residuals(_about_means(innovations, cuts))
        self.inner: ScoreTest = ResidualTest(Outcome(innovations, filtered, absorbed=len(cuts) - 2))
        weights = np.zeros_like(series)
        for lag, coefficient in enumerate([1, *-fits[0]]):
            weights[units - lag] += coefficient * self.inner.weights
        self.weights = weights[times]

    def tester(self) -> Tester:
        inner, rooms = self.inner.tester(), dict[tuple[int, int], Batch]()

        def test(batch: Batch, out: Array) -> None:
            n, degree = len(self.residuals), len(batch.values)
            width = min(batch.columns, max(len(batch.positions) // n, 1))
            if (width, degree) not in rooms:
                rooms[width, degree] = Batch.empty(width, width * n, degree)
            for first in range(0, batch.columns, width):  # sparse columns fill out
                part, records = batch.part(first, width), out[first : first + width]
                filtered, sds = rooms[width, degree].first(part.columns), np.ones(part.columns)
                filter_series(part, self.bounds, self.lags, filtered, sds)
                inner(filtered, records)
                records["sd_ratio"] /= np.where(sds > 0, sds, 1)

        return test

    def permuted(self, permutation: Positions) -> ScoreTest:
        """The innovations are shuffled, which leaves y its memory."""
        shuffled, units = copy.copy(self), len(self.inner.weights)
        shuffled.inner = self.inner.permuted(np.random.default_rng(permutation).permutation(units))
        return shuffled

    def notes(self) -> list[str]:
        order = len(np.trim_zeros(self.lags, "b"))
        return [
            f"The rows are in time order, and y was fitted by an autoregression of order {order}."
        ]


def _about_means(values: Floats, bounds: Positions) -> Floats:
    sizes = np.diff(bounds)
    return values - np.repeat(np.add.reduceat(values, bounds[:-1]) / sizes[:, None], sizes, axis=0)


def _with_a_past(bounds: Positions, order: int) -> tuple[Positions, Positions]:
    """The times that have `order` others before them, and the bounds of the series among these."""
    sizes = np.diff(bounds)
    ages = np.arange(bounds[-1]) - np.repeat(bounds[:-1], sizes)
    return np.flatnonzero(ages >= order), np.append(0, np.cumsum((sizes - order)[sizes > order]))


def _filtered(values: Floats, lags: Floats, units: Positions) -> Floats:
    return values[units] - sum(lag * values[units - k] for k, lag in enumerate(lags, 1))


def _cosines(n: int) -> Floats:
    count = math.ceil(_DRIFTS_PER_ROOT * min(n, 2500) ** 0.5)
    times = (np.arange(n, dtype=np.float64) + 0.5) / n
    return np.cos(np.pi * times[:, None] * np.arange(1, count + 1)).astype(np.float64)


def _autoregression(series: Floats, bounds: Positions) -> Floats:
    """By least squares, which allows a random walk. The order minimises n log(RSS) + penalty."""
    longest = int(np.median(np.repeat(np.diff(bounds), np.diff(bounds))))
    highest = min(_HIGHEST_ORDER, max(longest // _ROWS_PER_LAG, 1))
    triangle, units = _lagged(series, bounds, highest)
    squares = np.cumsum(triangle[::-1, -1] ** 2)[::-1]
    if not squares[0] > 0:
        return np.empty(0)
    criterion = units * np.log(np.maximum(squares, 1e-12 * squares[0]))
    order = int(np.argmin(criterion + _LAG_PENALTY * np.arange(len(squares))))
    triangle, _ = _lagged(series, bounds, order)
    return np.linalg.lstsq(triangle[:, :-1], triangle[:, -1], rcond=1e-9)[0].astype(np.float64)


def _lagged(series: Floats, bounds: Positions, order: int) -> tuple[Floats, int]:
    """The triangle of [lag 1, ..., lag `order`, the series], and how many times it rests on."""
    units, cuts = _with_a_past(bounds, order)
    lagged = series[units[:, None] - np.roll(np.arange(order + 1), -1)]
    return np.asarray(np.linalg.qr(_about_means(lagged, cuts), mode="r")), len(units)
