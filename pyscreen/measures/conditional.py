"""Any measure given covariates or a row design: scores of x, tested against scores of y."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyscreen._kernels.tiers import combine_pairs
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.problem import Problem
from pyscreen.measures.measure import PATTERNS, Measure
from pyscreen.measures.omnibus import RANK_SCORES, TERM_WEIGHTS
from pyscreen.measures.x_scores import XScores
from pyscreen.stats.conditional import ScoreTest
from pyscreen.stats.products import picked_columns
from pyscreen.stats.scores import OBSERVED

_BATCH_CELLS = 1 << 15  # their scores stay in the cache
_SHUFFLED_BATCH_CELLS = 1 << 19  # enough to repay each shuffle's set-up
_LAST_TIER, _BEST_CLASS = 2, 3  # positions in a record's `terms`
_MOST_LEVELS = 256  # a class of x is tested if it holds at least one in so many rows


class Conditional(Measure):
    """With one score a side, the absolute partial correlation; with more, −log10 of the p-value.

    The pairs of scores form the omnibus's tiers, each with Šidák's p-value for its least. There is
    no ξ, which has no conditional form of the same cost.
    """

    def __init__(self, name: str, problem: Problem, seed: int, x: XScores, test: ScoreTest) -> None:
        super().__init__(problem.response, problem.given, seed)
        self.name, self.x, self.test, self.cost = name, x, test, x.cost
        self.trend = np.ascontiguousarray(test.residuals[:, 0])
        y_degrees = np.arange(test.count) * (self.response.kind != "classes")
        self.tiers = np.minimum(np.maximum.outer(np.arange(x.degree), y_degrees), _LAST_TIER)
        if test.is_joint:
            self.tiers[:, 1:] = _BEST_CLASS

    def score(self, block: Block) -> Array:
        (evidence,), observed = self.evidence(block, [self.test], _BATCH_CELLS)
        scores = self.records(evidence, block)
        scores["observed"] = observed
        return scores

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        strengths = np.empty((block.shape[1], len(permutations)))
        at_once = max(_SHUFFLED_BATCH_CELLS // (4 * block.shape[0]), 4)
        for first in range(0, len(permutations), at_once):
            tests = [self.test.permuted(each) for each in permutations[first : first + at_once]]
            for k, evidence in enumerate(self.evidence(block, tests, _SHUFFLED_BATCH_CELLS)[0]):
                strengths[:, first + k] = self.records(evidence, block)["strength"]
        return strengths

    def evidence(
        self, block: Block, tests: Sequence[ScoreTest], cells: int
    ) -> tuple[list[Array], Array]:
        """Each test's records, from one scoring of the columns; and their observed rows."""
        found = [test.blank(block.shape[1], self.x.degree) for test in tests]
        testers, observed = [test.tester() for test in tests], np.empty(block.shape[1], np.int32)
        for columns, batch in self.x.batches(block, cells):
            observed[columns] = batch.header[:, OBSERVED]
            for tester, evidence in zip(testers, found, strict=True):
                tester(batch, evidence[columns])
        for column in () if block.nominal is None else np.flatnonzero(block.nominal):
            indicators = _indicators(picked_columns(block, np.array([column])))
            by_level = self.evidence(indicators, tests, cells)[0] if indicators else None
            for evidence, levels in zip(found, by_level or (), strict=False):
                _take_best_level(evidence[column : column + 1], levels)
        return found, observed

    def records(self, evidence: Array, block: Block | None) -> Array:
        scores = np.zeros(len(evidence), RANK_SCORES)
        self.fill(scores, evidence, None if block is None else block.nominal)
        return scores

    def fill(self, scores: Array, evidence: Array, nominal: Array | None) -> None:
        log_p, weights = scores["log_p"], TERM_WEIGHTS[self.response.kind]
        pairs = evidence["r"], evidence["log_p"], evidence["df"]
        combine_pairs(*pairs, self.tiers, weights, log_p, scores["terms"], scores["pattern"])
        tested, r = log_p < np.inf, evidence["r"][:, 0]
        r = np.where(tested, r[:, 0] if r.shape[1] == 1 or self.tiers[0, 1] else _largest(r), 0)
        scores["strength"] = -log_p
        np.minimum(log_p, 0, out=log_p)
        scores["score"] = np.abs(np.nan_to_num(r) if self.x.degree == 1 else log_p / math.log(10))
        unordered = np.full(len(r), self.response.kind == "classes")
        if nominal is not None:
            unordered |= nominal
        scores["effect"] = np.where(unordered, 0, np.nan_to_num(r))
        scores["pattern"][unordered & tested] = PATTERNS.index("classes")

    def notes(self, scores: Array) -> list[str]:
        if not self.test.residuals.any():
            return ["The given covariates explain y wholly, so no feature can add to them."]
        return []


def _largest(r: Floats) -> Floats:
    return np.fmax.reduce(np.abs(r), axis=1)


def _indicators(column: Block) -> Block | None:
    """A 0/1 column for each common class of a nominal one; None if it is tested as it is."""
    codes = column.dense()
    seen = ~np.isnan(codes)
    levels, sizes = np.unique(codes[seen], return_counts=True)
    if len(levels) <= 2:
        return None
    levels = levels[sizes * _MOST_LEVELS >= sizes.sum()]
    values = np.where(seen, codes == np.append(levels, np.nan), np.float32(np.nan))
    return replace(
        column, values=values, positions=np.arange(len(levels) + 1), rows=None, columns=None
    )


def _take_best_level(column: Array, levels: Array) -> None:
    """For each score of y, Šidák's p-value of the best level."""
    log_p = levels["log_p"][:, 0]
    counts, best = (~np.isnan(log_p)).sum(axis=0), np.nan_to_num(log_p, nan=1).argmin(axis=0)
    column[0] = levels[best[0]]
    column["r"][0, 0] = levels["r"][best, 0, np.arange(len(best))]
    least = np.fmin.reduce(log_p, axis=0)
    with np.errstate(divide="ignore"):
        sidak = np.log(-np.expm1(counts * np.log1p(-np.exp(least))))
        column["log_p"][0, 0] = np.where(least < -30, least + np.log(counts), sidak)
