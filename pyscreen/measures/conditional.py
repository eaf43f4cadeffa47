"""Any measure given covariates or a row design: scores of x, tested against scores of y."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pyscreen._kernels.tiers import combine_pairs
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.problem import Problem
from pyscreen.measures.measure import PATTERNS, Measure
from pyscreen.measures.omnibus import RANK_SCORES, TERM_WEIGHTS
from pyscreen.measures.ranked import nominal_flags
from pyscreen.measures.x_scores import XScores
from pyscreen.stats.conditional import ScoreTest
from pyscreen.stats.products import picked_columns
from pyscreen.stats.scores import OBSERVED

_SHUFFLED_BATCH_CELLS = 1 << 19  # enough to repay each shuffle's set-up
_LAST_TIER, _BEST_CLASS = 2, 3  # positions in a record's `terms`
_MOST_LEVELS = 256  # a class of x is tested if it holds at least one in so many rows


class Conditional(Measure):
    """With one score a side, the absolute partial correlation; with more, −log10 of the p-value.

    The pairs of scores form the omnibus's tiers, each with Šidák's p-value for its least. There is
    no ξ, which has no conditional form of the same cost.
    """

    more_fields: tuple[tuple[str, type], ...] = ()

    def __init__(self, name: str, problem: Problem, seed: int, x: XScores, test: ScoreTest) -> None:
        super().__init__(problem.response, problem.given, seed)
        self.name, self.x, self.test, self.cost = name, x, test, x.cost
        self.pools_features = test.pools_features
        self.trend = np.ascontiguousarray(test.residuals[:, 0])
        y_degrees = np.arange(test.count) * (self.response.kind != "classes")
        self.tiers = np.minimum(np.maximum.outer(np.arange(x.degree), y_degrees), _LAST_TIER)
        if test.is_joint:
            self.tiers[:, 1:] = _BEST_CLASS

    @cached_property
    def record(self) -> np.dtype:
        fields = [
            *((name, RANK_SCORES[name]) for name in RANK_SCORES.names or ()),
            ("is_nominal", bool),
        ]
        if self.pools_features:
            fields.append(("evidence", self.test.blank(0, self.x.degree).dtype))
        return np.dtype([*fields, *self.more_fields], align=True)

    def score(self, block: Block) -> Array:
        (evidence,), observed = self.evidence(block, [self.test])
        scores = np.zeros(len(evidence), self.record)
        scores["observed"], scores["is_nominal"] = observed, nominal_flags(block)
        self.fill(scores, evidence)
        return scores

    def conclude(self, scores: Array) -> Array:
        if self.pools_features:
            evidence, patterns = scores["evidence"].copy(), scores["pattern"].copy()
            # A nominal column's p-values stand for several tests, and stay as they are.
            evidence["design_effect"][scores["is_nominal"]] = np.nan
            self.test = self.test.pooled(evidence)
            self.test.revise(evidence)
            is_nominal = scores["is_nominal"]
            evidence[is_nominal] = scores["evidence"][is_nominal]
            self.fill(scores, evidence)
            scores["pattern"] = patterns
        return scores

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        strengths = np.empty((block.shape[1], len(permutations)))
        scores = np.zeros(block.shape[1], self.record)
        at_once = max(_SHUFFLED_BATCH_CELLS // (4 * block.shape[0]), 4)
        for first in range(0, len(permutations), at_once):
            tests = [self.test.permuted(each) for each in permutations[first : first + at_once]]
            for k, evidence in enumerate(self.evidence(block, tests)[0]):
                tests[k].revise(evidence)
                self.fill(scores, evidence)
                strengths[:, first + k] = scores["strength"]
        return strengths

    def evidence(self, block: Block, tests: Sequence[ScoreTest]) -> tuple[list[Array], Array]:
        """Each test's records, from one scoring of the columns; and their observed rows."""
        cells = max(self.test.batch_cells, _SHUFFLED_BATCH_CELLS * (len(tests) > 1))
        found = [test.blank(block.shape[1], self.x.degree) for test in tests]
        testers, observed = [test.tester() for test in tests], np.empty(block.shape[1], np.int32)
        for columns, batch in self.x.batches(block, cells):
            observed[columns] = batch.header[:, OBSERVED]
            for tester, evidence in zip(testers, found, strict=True):
                tester(batch, evidence[columns])
        for column in () if block.nominal is None else np.flatnonzero(block.nominal):
            indicators = _indicators(picked_columns(block, np.array([column])))
            by_level = self.evidence(indicators, tests)[0] if indicators else None
            for evidence, levels in zip(found, by_level or (), strict=False):
                _take_best_level(evidence[column : column + 1], levels)
        return found, observed

    def fill(self, scores: Array, evidence: Array) -> None:
        if self.pools_features:
            scores["evidence"] = evidence
        log_p, weights = scores["log_p"], TERM_WEIGHTS[self.response.kind]
        pairs = evidence["r"], evidence["log_p"], evidence["df"]
        combine_pairs(*pairs, self.tiers, weights, log_p, scores["terms"], scores["pattern"])
        tested, r = log_p < np.inf, evidence["r"][:, 0]
        r = np.where(tested, r[:, 0] if r.shape[1] == 1 or self.tiers[0, 1] else _largest(r), 0)
        scores["strength"] = -log_p
        np.minimum(log_p, 0, out=log_p)
        scores["score"] = np.abs(np.nan_to_num(r) if self.x.degree == 1 else log_p / math.log(10))
        unordered = scores["is_nominal"] | (self.response.kind == "classes")
        scores["effect"] = np.where(unordered, 0, np.nan_to_num(r))
        scores["pattern"][unordered & tested] = PATTERNS.index("classes")

    def notes(self, scores: Array) -> list[str]:
        if not self.test.residuals.any():
            return ["The given covariates explain y wholly, so no feature can add to them."]
        return self.test.notes()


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
    values = np.where(seen, codes == np.append(levels, [np.nan]), np.float32(np.nan))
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
