"""Measures that are the product of a standardised column with weights made from y."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from pyscreen._kernels.linear import score_products, summarise_weights, tails_from_values
from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.problem import Given
from pyscreen.data.response import Response
from pyscreen.measures.measure import SCORES, SLOPE_FIELDS, Measure
from pyscreen.stats.products import column_products, copied_columns, picked_columns, rescale
from pyscreen.stats.projection import as_doubles

LINEAR_SCORES = np.dtype(
    [*((name, SCORES[name]) for name in SCORES.names or ()), *SLOPE_FIELDS, ("dominated", np.int8)],
    align=True,
)


class LinearMeasure(Measure):
    cost = 0.05
    takes_given = True
    as_slope: ClassVar[bool] = False  # the score is the product for each pair of rows, not |r|

    def __init__(self, response: Response, given: Given | None, seed: int) -> None:
        super().__init__(response, given, seed)
        weights, variances = self.weights_among(None)
        self.weights = weights[:, 0]
        self.is_guarded = variances is not None
        self.directions = weights if variances is None else np.hstack([weights, variances])
        self.squares = float(np.einsum("i,i", self.weights, self.weights))
        self.summary = summarise_weights(self.weights)

    @abstractmethod
    def weights_among(self, observed: Bools | None) -> tuple[Floats, Floats | None]:
        """Centred weights for each column of `observed`, or one column for all rows.

        If the rows' weights may differ in variance under the null, that comes second.
        """

    @abstractmethod
    def incomplete_sums(self, block: Block, records: Array, columns: Positions) -> Floats:
        """Five rows of sums over these columns' observed rows; NaN where there is no quick way.

        With z the standardised column, they are of z w, of z² times w's variance, and of w² to w⁴.
        """

    def products(self, block: Block) -> Array:
        return column_products(block, self.directions, squares=self.is_guarded)

    def score(self, block: Block) -> Array:
        records = self.products(block)
        incomplete = records["observed"] < len(self.weights)
        columns = np.flatnonzero(incomplete)
        columns, sums = columns[records["spread"][columns] > 0], np.empty((5, 0))
        if len(columns):
            sums = self.incomplete_sums(block, records, columns)
            slow = np.isnan(sums[0])
            sums[:, slow] = self._plain_sums(block, columns[slow])
        scores, r = np.empty(len(records), LINEAR_SCORES), np.zeros(len(records))
        score_products(records, sums, self.summary, self.as_slope, self.is_guarded, scores, r)
        signs = np.sign(records["products"][:, 0])
        signs[columns] = np.sign(sums[0])
        size = scores["score"]  # the concordance's is a slope, so its correlation is taken from r
        scores["effect"] = np.where(size > 0, signs * (r if self.as_slope else size), 0)
        squares = np.full(len(r), self.squares)
        squares[columns] = sums[2]
        with np.errstate(all="ignore"):
            unit = np.sqrt(squares / (records["observed"] - 1)) / records["spread"]
            scores["slope"] = scores["effect"] * unit
            scores["slope_error"] = np.sqrt((1 - size * size) / (records["observed"] - 2)) * unit
        log_p = scores["log_p"]
        if (unsettled := np.isnan(log_p)).any():
            self._read_tails(block, np.flatnonzero(unsettled & ~incomplete), r, log_p)
            self._read_incomplete_tails(block, np.flatnonzero(unsettled & incomplete), r, log_p)
        return scores

    def _incomplete_parts(self, part: Block) -> tuple[Floats, Bools, Floats, Floats | None]:
        values = _near_one(part).values
        seen = ~np.isnan(values)
        return values, seen, *self.weights_among(seen)

    def _plain_sums(self, block: Block, columns: Positions) -> Floats:
        sums = np.zeros((5, len(columns)))
        for chosen, part in copied_columns(block, columns, dense=True):
            values, seen, weights, variances = self._incomplete_parts(part)
            z = centred_among(values, seen)
            z *= np.sqrt((seen.sum(axis=0) - 1) / (z * z).sum(axis=0))
            squares, guard = weights * weights, z * z * (0 if variances is None else variances)
            terms = z * weights, guard, squares, squares * weights, squares * squares
            sums[:, np.searchsorted(columns, chosen)] = [term.sum(axis=0) for term in terms]
        return sums

    def _read_tails(self, block: Block, columns: Positions, r: Floats, log_p: Floats) -> None:
        for chosen, part in copied_columns(block, columns):
            values = _near_one(part).values
            if part.is_sparse:
                cells, starts = values.data, values.indptr.astype(np.intp)
            else:
                cells, starts = values.ravel("F"), np.arange(len(chosen) + 1) * len(values)
            log_p[chosen] = tails_from_values(r[chosen], cells, starts, None, self.summary)

    def _read_incomplete_tails(
        self, block: Block, columns: Positions, r: Floats, log_p: Floats
    ) -> None:
        for chosen, part in copied_columns(block, columns, dense=True):
            values, seen, weights, _ = self._incomplete_parts(part)
            starts = np.concatenate([[0], np.cumsum(seen.sum(axis=0))])
            cells, own = values.T[seen.T], weights.T[seen.T]
            log_p[chosen] = tails_from_values(r[chosen], cells, starts, own, self.summary)

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        ranking = self.response.ranking
        shuffled = self.weights[ranking.rows][permutations[:, ranking.positions]].T
        records = column_products(block, shuffled)
        products, observed = np.abs(records["products"]), records["observed"]
        strengths = products / np.sqrt(self.squares)
        columns = np.flatnonzero(observed < len(shuffled))
        if len(columns):  # scale by the spread of the weights that fell on the observed rows
            part = picked_columns(block, columns)
            left = self.squares - column_products(part, shuffled**2, 0)["gaps"]
            left -= records["gaps"][columns] ** 2 / np.maximum(observed[columns, None], 1)
            left[left < 1e-10 * self.squares] = np.inf
            strengths[columns] = products[columns] / np.sqrt(left)
        return strengths

    def notes(self, scores: Array) -> list[str]:
        count = int(np.count_nonzero(scores["dominated"]))
        if count <= len(scores) / 10:
            return []
        return [
            f"In {count:,} of {len(scores):,} features one or two rows hold most of the variance, "
            f'and so decide the {self.name!r} score; "spearman" and "omnibus" resist outliers.'
        ]


def centred_among(values: Floats, observed: Bools) -> Floats:
    """Each column less its mean over the observed rows, and 0 in the others or if constant."""
    shifted = np.where(observed, values, np.nan)
    shifted -= np.fmin.reduce(shifted, axis=0)
    shifted[~observed] = 0
    return (shifted - shifted.sum(axis=0) / observed.sum(axis=0)) * observed


def _near_one(copy: Block) -> Block:
    values = copy.values.astype(np.float64) if copy.is_sparse else as_doubles(copy.values)
    doubles = Block(values, copy.positions)
    if copy.values.dtype == np.float64:
        rescale(doubles)
    return doubles
