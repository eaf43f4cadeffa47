"""Pearson's t, with each feature's residual variance shrunk towards those of the others."""

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.problem import Problem
from pyscreen.measures.measure import PATTERNS, SCORES, SLOPE_FIELDS, Measure
from pyscreen.measures.x_scores import ValueScores
from pyscreen.stats.conditional import ScoreTest
from pyscreen.stats.products import column_products, picked_columns
from pyscreen.stats.shrinkage import Prior, fitted_prior, log_f_tail

# Each column's regression on y and the covariates. Sums of squares are over `unit`², its variance.
# `y_unit` is that unit over the length of y's residual.
_FIELDS = "unit", "y_unit", "explained", "residual", "df", "class_df"
MODERATED_SCORES = np.dtype(
    [
        *((name, SCORES[name]) for name in SCORES.names or ()),
        *SLOPE_FIELDS,
        *((k, np.float64) for k in _FIELDS),
    ],
    align=True,
)
_BATCH_CELLS = 1 << 16


class Moderated(Measure):
    """|t|, or √F for classes, of x on y and the covariates (Smyth 2004)."""

    name = "moderated"
    cost = 0.5
    takes_classes = True
    takes_given = True
    pools_features = True

    def __init__(self, problem: Problem, seed: int, test: ScoreTest) -> None:
        super().__init__(problem.response, problem.given, seed)
        self.test = test
        self.prior, self.unit = Prior(), 1.0  # until `conclude` has seen the features

    def score(self, block: Block) -> Array:
        return self._regressions(block, self.test)

    def _regressions(self, block: Block, test: ScoreTest) -> Array:
        scores = np.zeros(block.shape[1], MODERATED_SCORES)
        moments = column_products(block, np.empty((block.shape[0], 0)))
        finite = np.flatnonzero(~np.isnan(moments["spread"]))
        evidence, tester = test.blank(len(scores), 1), test.tester()
        found = evidence[finite]
        part = picked_columns(block, finite)
        for columns, batch in ValueScores(self.response.ranking).batches(part, _BATCH_CELLS):
            tester(batch, found[columns])
        evidence[finite] = found
        r, left = evidence["r"][:, 0, 0], evidence["left"][:, 0] * (moments["observed"] - 1)
        scores["unit"], scores["observed"] = moments["spread"], moments["observed"]
        x_squares = evidence["left"][:, 0] * moments["observed"]
        y_length = evidence["sd_ratio"] * np.sqrt(x_squares)
        scores["y_unit"] = moments["spread"] / y_length
        scores["score"] = 0 * moments["spread"]  # NaN marks ±inf
        scores["explained"], scores["residual"] = left * r * r, left * np.maximum(1 - r * r, 0)
        scores["df"], scores["class_df"] = (
            evidence["df"] - evidence["class_df"],
            evidence["class_df"],
        )
        if self.response.kind == "classes":
            scores["pattern"] = PATTERNS.index("classes") * (r >= 0)
        else:
            scores["effect"] = np.nan_to_num(r)
            scores["pattern"] = (r > 0) * PATTERNS.index("increasing")
            scores["pattern"] += (r < 0) * np.int8(PATTERNS.index("decreasing"))
        return scores

    def conclude(self, scores: Array) -> Array:
        tested = ~np.isnan(scores["explained"])
        self.unit = float(np.median(scores["unit"][tested])) if tested.any() else 1.0
        self.prior = fitted_prior(self._variances(scores), scores["df"])
        return self._moderate(scores)

    def _variances(self, scores: Array) -> Floats:
        """Residual variances, in units near the features' own so that none overflows."""
        return scores["residual"] / scores["df"] * self._scale(scores)

    def _scale(self, scores: Array) -> Floats:
        with np.errstate(over="ignore"):
            return np.clip(scores["unit"] / self.unit, 1e-100, 1e100) ** 2

    def shrunken(self, scores: Array) -> tuple[Floats, Floats]:
        """Each column's posterior residual variance over its own variance, and the df."""
        variances, df = self.prior.posterior(self._variances(scores), scores["df"])
        return np.maximum(variances / self._scale(scores), 1e-30), df

    def _moderate(self, scores: Array) -> Array:
        variances, df = self.shrunken(scores)
        f = scores["explained"] / scores["class_df"] / variances
        log_p, tested = log_f_tail(f, scores["class_df"], df), ~np.isnan(f)
        scores["score"] = np.where(tested, np.sqrt(f), 0)
        scores["log_p"] = np.where(tested, log_p, 0)
        scores["slope_error"] = scores["y_unit"] * np.sqrt(variances)
        scores["slope"] = scores["slope_error"] * np.sqrt(f) * np.sign(scores["effect"])
        scores["strength"] = np.where(tested, -log_p, -np.inf)
        return scores

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        shuffled = (self._regressions(block, self.test.permuted(each)) for each in permutations)
        return np.array([self._moderate(scores)["strength"] for scores in shuffled]).T

    def notes(self, scores: Array) -> list[str]:
        return [f"The variances of the other features count for {self.prior.df:.3g} df in each."]
