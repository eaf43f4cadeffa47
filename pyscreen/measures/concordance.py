"""Concordance screening (C-SS): the slope of the smoothed C-statistic in each feature at β = 0."""

from functools import cached_property

import numpy as np

from pyscreen._kernels.products import observed_pair_sums
from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.measures.linear import LinearMeasure
from pyscreen.stats.pairs import Pairs, comparable_pairs


class Concordance(LinearMeasure):
    """A row's weight is the number of rows known to have a lower y, less those known to have more.

    Under censoring, a feature that only lengthens follow-up gives some rows more pairs than others.
    A row's exposure, the number of comparable pairs that open while it is at risk, is the variance
    of its weight.
    """

    name = "concordance"
    takes_censored = True
    as_slope = True

    @cached_property
    def pairs(self) -> Pairs:
        return comparable_pairs(self.response)

    def weights_among(self, observed: Bools | None) -> tuple[Floats, Floats | None]:
        rows, bounds, event = self.pairs
        sizes = np.diff(bounds)
        if observed is None and self.response.event is None:  # the same, in fewer passes
            by_run = bounds[1:] + (bounds[:-1] - float(len(rows)))
            return np.repeat(by_run, sizes)[self.response.ranking.positions, None], None
        if observed is None:
            counts = sizes[:, None].astype(np.float64)
        else:
            counts = np.add.reduceat(observed[rows], bounds[:-1], axis=0, dtype=np.float64)
        is_event = event[bounds[:-1], None]
        later, events = counts.sum(axis=0) - counts.cumsum(axis=0), counts * is_event
        run = np.repeat(np.arange(len(sizes)), sizes)[self.response.ranking.positions]
        weights = (events.cumsum(axis=0) - events - later * is_event)[run]
        exposures = None if event.all() else (events * later).cumsum(axis=0)[run]
        return weights if observed is None else weights * observed, exposures

    def incomplete_sums(self, block: Block, records: Array, columns: Positions) -> Floats:
        if block.is_sparse:
            return np.full((5, len(columns)), np.nan)
        rows, bounds, event = self.pairs
        closes = np.zeros(len(rows), np.int8)
        closes[bounds[1:] - 1] = np.where(event[bounds[:-1]], 1, -1)
        spreads = records["spread"][columns]
        in_range = np.clip(spreads, 1e-290, 1e290)
        sums = np.empty((5, len(columns)))
        observed_pair_sums(
            block.values,
            rows.astype(np.intp) if block.rows is None else block.rows[rows],
            columns if block.columns is None else block.columns[columns],
            closes,
            records["observed"][columns].astype(np.float64),
            1 / in_range,
            sums,
        )
        sums[0, spreads != in_range] = np.nan
        return sums
