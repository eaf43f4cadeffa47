"""The conditional measures that use x's values, which one product with X mostly settles."""

import math
from functools import cached_property

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.measures.conditional import Conditional
from pyscreen.measures.measure import SLOPE_FIELDS
from pyscreen.stats.conditional import ResidualTest
from pyscreen.stats.products import column_products, picked_columns
from pyscreen.stats.projection import IN_SPAN, ConditionalScore, Projection, equivalent_z

# Where y's variance has a larger coefficient of variation, even an ordinary z needs correcting.
_NEARLY_EQUAL = 0.5


class ConditionalValues(Conditional):
    """Reads closely only the columns that need it, and refuses those that hold ±inf.

    The slopes are of y's score on x, unless those of `least_squares` take their place.
    """

    more_fields = (*SLOPE_FIELDS, ("sd", np.float64))
    least_squares: ConditionalValues | None = None

    def score(self, block: Block) -> Array:
        evidence, moments, unsettled = self._at_a_glance(block)
        columns = np.flatnonzero(unsettled & (moments["spread"] > 0))
        if len(columns):
            evidence[columns] = self.evidence(picked_columns(block, columns), [self.test])[0][0]
        scores, observed = np.zeros(len(evidence), self.record), moments["observed"]
        scores["observed"] = observed
        scores["sd"] = moments["spread"] * np.sqrt(1 - 1 / np.maximum(observed, 1))
        self.fill(scores, evidence)
        scores["score"][np.isnan(moments["spread"])] = np.nan
        if self.least_squares is not None:
            own = self.least_squares.score(block)
            scores["slope"], scores["slope_error"] = own["slope"], own["slope_error"]
        return scores

    def fill(self, scores: Array, evidence: Array) -> None:
        super().fill(scores, evidence)
        scores["strength"] = _z(scores["strength"])
        with np.errstate(all="ignore"):
            unit = evidence["sd_ratio"] / scores["sd"]
            scores["slope"] = evidence["r"][:, 0, 0] * unit
            scores["slope_error"] = self.test.r_errors(evidence) * unit

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        if not isinstance(self.test, ResidualTest):
            return super().permuted(block, permutations, best)
        shuffled = self._by_row(self.test.residuals[permutations.T, 0])
        return np.abs(equivalent_z(shuffled(block), shuffled.df))

    def _by_row(self, residuals: Floats) -> ConditionalScore:
        assert isinstance(self.test, ResidualTest)
        positions = self.response.ranking.positions
        by_row = Projection(self.test.outcome.projection.basis[positions])
        return ConditionalScore(by_row, residuals[positions])

    @cached_property
    def _glance(self) -> ConditionalScore | None:
        test = self.test
        if not isinstance(test, ResidualTest) or not test.residuals.any():
            return None
        variances = np.ones(1) if test.variances is None else test.variances[0, :-1]
        is_even = variances.std() <= _NEARLY_EQUAL * variances.mean()
        return self._by_row(test.residuals) if is_even and test.outcome.projection.df > 1 else None

    def _at_a_glance(self, block: Block) -> tuple[Array, Array, Array]:
        """Evidence that is right for complete columns of no interest; the moments; the others."""
        from scipy.special import log_ndtr

        (n, p), glance = block.shape, self._glance
        evidence = self.test.blank(p, 1)
        moments = column_products(block, np.empty((n, 0)) if glance is None else glance.directions)
        if glance is None:
            return evidence, moments, np.ones(p, bool)
        assert isinstance(self.test, ResidualTest)
        explained, product = moments["products"][:, :-1], moments["products"][:, -1]
        left = 1 - np.einsum("ij,ij->i", explained, explained) / (n - 1)
        left = np.where((left > 10 * IN_SPAN) & (moments["spread"] > 0), left, np.nan)
        r = product / np.sqrt(left * (n - 1))
        z = np.abs(equivalent_z(r * math.sqrt(glance.df), glance.df))
        evidence["r"][:, 0, 0], evidence["log_p"][:, 0, 0] = r, log_ndtr(-z) + math.log(2)
        evidence["df"] = glance.df
        evidence["sd_ratio"] = np.linalg.norm(self.test.residuals) / np.sqrt(left * n)
        unsettled = (z > self.test.gates[0, 0]) | (moments["observed"] < n)
        evidence[unsettled] = self.test.blank(1, 1)
        return evidence, moments, unsettled


class ModeratedGroups(ConditionalValues):
    """The moderated t of x on y, where the groups' test does the shrinking."""

    def fill(self, scores: Array, evidence: Array) -> None:
        super().fill(scores, evidence)
        ratios = evidence["f"][:, 0]
        largest = np.fmax.reduce(ratios, axis=1)
        scores["score"] = np.nan_to_num(np.sqrt(largest))
        with np.errstate(all="ignore"):
            unit = scores["sd"] / evidence["sd_ratio"]
            scores["slope"] = evidence["r"][:, 0, 0] * unit
            scores["slope_error"] = self.test.r_errors(evidence) * unit


def _z(strengths: Floats) -> Floats:
    """From −log p to the normal deviate, which the linear measures rank by."""
    from scipy.special import ndtri_exp

    tested = strengths > -np.inf
    return np.where(tested, -ndtri_exp(-np.where(tested, strengths, 0) - math.log(2)), -np.inf)
