"""The pass of a sieve over all pairs, which keeps those above a floor and each response's best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyscreen._kernels.collecting import collect
from pyscreen._messages import InputError
from pyscreen._types import Array, Positions
from pyscreen.data.block import Block
from pyscreen.data.execution import Execution, stop_if_abandoned
from pyscreen.data.features import BLOCK_CELLS
from pyscreen.data.many import ManyProblems
from pyscreen.screening.associations.scope import Scope
from pyscreen.screening.associations.sieves import Prepared, Sieve
from pyscreen.stats.products import picked_columns

CANDIDATES = np.dtype([("feature", np.int32), ("response", np.int32), ("evidence", np.float32)])

_TILE_CELLS = 1 << 22  # the most scores of X that a thread holds
_PRODUCT_CELLS = 1 << 17  # of a product of short columns, which then stays in the cache
_NEAR_WIDTH = 128  # features that are taken together when each has few responses


@dataclass(frozen=True)
class Limits:
    """In units of evidence."""

    floor: float
    most: int  # candidates that may be held
    passing: float  # if over half as many reach this, the result will not fit
    room: int  # for pairs in the result


@dataclass
class Sifted:
    candidates: list[Array]
    floor: float  # every pair above this is among the candidates
    best: Array  # each response's strongest pair
    features_left_out: Positions
    has_gaps: bool

    def merged(self, other: Sifted, limits: Limits) -> Sifted:
        self.candidates += other.candidates
        self.floor, self.has_gaps = max(self.floor, other.floor), self.has_gaps or other.has_gaps
        self.features_left_out = np.union1d(self.features_left_out, other.features_left_out)
        if len(self.best) == len(other.best):
            better = other.best["evidence"] > self.best["evidence"]
            self.best[better] = other.best[better]
        return self.pruned(limits)

    def add(self, pairs: Array, limits: Limits) -> None:
        self.candidates.append(pairs)
        if len(self.candidates) > 32:
            self.candidates = [np.concatenate(self.candidates)]
            self.pruned(limits)

    def pruned(self, limits: Limits) -> Sifted:
        if sum(map(len, self.candidates)) > 1.5 * limits.most:
            held = np.concatenate(self.candidates)
            if np.count_nonzero(held["evidence"] >= limits.passing) > limits.most / 2:
                raise too_many(limits.room)
            self.floor = max(self.floor, np.partition(held["evidence"], -limits.most)[-limits.most])
            above = held["evidence"] > self.floor
            level = np.flatnonzero(held["evidence"] == self.floor)[: limits.most - above.sum()]
            self.candidates = [held[above], held[level]]
        return self


def too_many(most: int) -> InputError:
    return InputError(
        "over {most:,} pairs pass, which is more than {memory} has room for; set {keep} to the "
        "number of best pairs that you want, or lower {fdr}",
        most=most,
    )


@dataclass(frozen=True)
class _Pass:
    """The task for each block of X, against one panel."""

    sieve: Sieve
    scope: Scope
    panel: Any
    responses: Positions
    limits: Limits

    def __call__(self, block: Block) -> Sifted:
        best = _no_pairs(self.responses)
        found = Sifted([], self.limits.floor, best, block.positions[:0], False)
        for tile in self._tiles(block):
            prepared, features = self.sieve.tile(tile), tile.positions
            found.has_gaps |= prepared.has_gaps
            found.features_left_out = np.r_[found.features_left_out, features[prepared.left_out]]
            near = self.scope.span(features, self.responses)
            cells = _PRODUCT_CELLS * (1 + self.sieve.n // 256)
            step = max(cells // (len(features) * self.sieve.rows_per_column), 64) // 64 * 64
            tops, tops_at = best["evidence"].copy(), np.full(len(best), -1, np.int32)
            for first in near[::step]:
                stop_if_abandoned()
                span = slice(first, min(first + step, near.stop))
                evidence = self._evidence(prepared, features, span)
                rows, columns = collect(evidence, found.floor, tops[span], tops_at[span])
                pairs = np.empty(len(rows), CANDIDATES)
                pairs["feature"], pairs["response"] = features[columns], self.responses[span][rows]
                pairs["evidence"] = evidence[rows, columns]
                found.add(pairs, self.limits)
            better = np.flatnonzero(tops_at >= 0)
            best["feature"][better], best["evidence"] = features[tops_at[better]], tops
        return found

    def _evidence(self, tile: Prepared, features: Positions, span: slice) -> Array:
        """With -inf for the pairs that are not the sieve's to judge."""
        evidence, responses = (
            self.sieve.evidence(tile.parts, self.panel, span),
            self.responses[span],
        )
        if tile.left_out.any():
            evidence[:, tile.left_out] = -np.inf
        if self.scope.points is not None:
            evidence[~self.scope.holds(features, responses)] = -np.inf
        elif self.scope.is_network:
            evidence[np.intersect1d(responses, features, True, True)[1:]] = -np.inf
        return evidence

    def _tiles(self, block: Block) -> Iterator[Block]:
        columns, points = np.arange(block.shape[1]), self.scope.points
        width = tile_width(self.sieve)
        if points is not None:
            columns, width = (
                np.argsort(points[block.positions], kind="stable"),
                min(width, _NEAR_WIDTH),
            )
        for chosen in np.array_split(columns, -(-len(columns) // width)):
            yield dense_tile(block, np.sort(chosen))

    def merged(self, earlier: Sifted, later: Sifted) -> Sifted:
        return earlier.merged(later, self.limits)


def tile_width(sieve: Sieve) -> int:
    """Long columns need a wide product to repay its packing."""
    wanted = 512 if sieve.n < 1000 else 1024
    return max(min(wanted, _TILE_CELLS // sieve.n) // sieve.rows_per_column, 8)


def dense_tile(block: Block, columns: Positions) -> Block:
    """These columns, given in ascending order, as a view if they can be one."""
    nominal = None if block.nominal is None else block.nominal[columns]
    first, stop = columns[0], columns[-1] + 1
    if block.is_sparse:
        return Block(
            block.values[:, columns].toarray(order="F"), block.positions[columns], nominal=nominal
        )
    if block.columns is None and stop - first == len(columns):
        return Block(
            block.values[:, first:stop], block.positions[columns], block.rows, None, nominal
        )
    return replace(picked_columns(block, columns), nominal=nominal)


def _no_pairs(responses: Positions) -> Array:
    best = np.empty(len(responses), CANDIDATES)
    best["feature"], best["response"], best["evidence"] = -1, responses, -np.inf
    return best


def sift(
    many: ManyProblems, sieve: Sieve, scope: Scope, limits: Limits, execution: Execution
) -> tuple[Sifted, Positions]:
    """What the sieve found, and the responses that it left out. One panel is held at a time."""
    responses = many.responses[scope.counts[many.responses] > 0]
    total = Sifted([], limits.floor, _no_pairs(np.arange(many.Y.n_columns)), responses[:0], False)
    left_out, features = [responses[:0]], many.shared.features
    # While a panel is made, its values and a few float32 copies are held too.
    width = max(execution.memory // (sieve.n * (sieve.bytes_per_cell + 24)), 1)
    responses = responses[scope.in_order(responses)]
    for batch in np.array_split(responses, -(-len(responses) // width)):
        batch = np.sort(batch)
        values = many.values(batch)
        kinds = np.where(np.isin(batch, list(many.Y.classes)), -1, sieve.kinds(values))
        varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
        left_out.append(batch[varies & (kinds < 0)])
        for kind in np.unique(kinds[varies & (kinds >= 0)]):
            at = np.flatnonzero(varies & (kinds == kind))
            at = at[scope.in_order(batch[at])]
            is_all = np.array_equal(at, np.arange(len(batch)))
            panel = sieve.panel(values if is_all else values[:, at])
            if panel.left_out.any():
                left_out.append(batch[at[panel.left_out]])
                at = at[~panel.left_out]
                if not len(at):
                    continue
                panel = sieve.panel(values[:, at])
            task = _Pass(sieve, scope, panel.parts, batch[at], replace(limits, floor=total.floor))
            cost = BLOCK_CELLS / (sieve.n * 2 * tile_width(sieve))
            found = features.map(task, execution, scope.features_near(batch[at]), cost, task.merged)
            total.best[batch[at]], found.best = found.best, found.best[:0]
            found.has_gaps |= panel.has_gaps
            total = total.merged(found, limits)
    return total, np.sort(np.concatenate(left_out))
