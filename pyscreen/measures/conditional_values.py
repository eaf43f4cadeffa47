"""The conditional measures that use x's values, which one product with X mostly settles."""

import math

import numpy as np

from pyscreen._caching import cached_property
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.measures.conditional import Conditional
from pyscreen.measures.measure import PATTERNS
from pyscreen.measures.omnibus import RANK_SCORES
from pyscreen.stats.conditional import FIRST_GATE, ResidualTest
from pyscreen.stats.products import column_products, picked_columns
from pyscreen.stats.projection import ConditionalScore, Projection, equivalent_z

# Where y's variance has a larger coefficient of variation, even an ordinary z needs correcting.
_NEARLY_EQUAL = 0.5


class ConditionalValues(Conditional):
    """Scores the columns that need it closely, and refuses those that hold ±inf."""

    def score(self, block: Block) -> Array:
        scores, unsettled = self._at_a_glance(block)
        columns = np.flatnonzero(unsettled & ~np.isnan(scores["score"]))
        if len(columns):
            scores[columns] = super().score(picked_columns(block, columns))
        return _ranked_by_z(scores)

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        if not isinstance(self.test, ResidualTest):
            return _z(super().permuted(block, permutations, best))
        shuffled = self._product(self.test.residuals[permutations.T, 0])
        return np.abs(equivalent_z(shuffled(block), shuffled.df))

    def _product(self, residuals: Floats) -> ConditionalScore:
        assert isinstance(self.test, ResidualTest)
        places = self.response.ranking.places
        by_row = Projection(self.test.outcome.projection.basis[places])
        return ConditionalScore(by_row, residuals[places])

    @cached_property
    def _glance(self) -> ConditionalScore | None:
        test = self.test
        if not isinstance(test, ResidualTest) or test.plain:
            return None
        variances = np.ones(1) if test.variances is None else test.variances[0, :-1]
        is_even = variances.std() <= _NEARLY_EQUAL * variances.mean()
        return self._product(test.residuals) if is_even else None

    def _at_a_glance(self, block: Block) -> tuple[Array, Array]:
        """Records that are right for complete columns of no interest, and which are the others."""
        from scipy.special import log_ndtr

        scores = np.zeros(block.shape[1], RANK_SCORES)
        if self._glance is None:
            scores["score"] = column_products(block, np.empty((block.shape[0], 0)))["spread"]
            return scores, np.ones(len(scores), bool)
        z, observed = self._glance.with_counts(block)
        z, df = z[:, 0], self._glance.df
        scores["effect"], scores["observed"] = z / math.sqrt(max(df, 1)), observed
        scores["score"], scores["terms"] = np.abs(scores["effect"]), np.nan
        scores["pattern"] = np.where(z > 0, *map(PATTERNS.index, ("increasing", "decreasing")))
        z = np.abs(equivalent_z(z, df))
        scores["log_p"] = log_ndtr(-z) + math.log(2)
        scores["strength"] = -scores["log_p"]
        return scores, (z > FIRST_GATE) | (z == 0) | (observed < block.shape[0])


def _ranked_by_z(scores: Array) -> Array:
    scores["strength"] = _z(scores["strength"])
    return scores


def _z(strengths: Floats) -> Floats:
    """From −log p to the normal deviate, which the linear measures rank by."""
    from scipy.special import ndtri_exp

    tested = strengths > -np.inf
    return np.where(tested, -ndtri_exp(-np.where(tested, strengths, 0) - math.log(2)), -np.inf)
