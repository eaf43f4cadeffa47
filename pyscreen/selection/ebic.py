"""The penalty of the extended BIC, for a model of terms."""

import math

from pyscreen.selection.candidates import Candidates, Support
from pyscreen.selection.settings import Settings

# All were set by study_selection. Sizes are in units of log n features.
_MOST_DISCOUNT = 0.25  # of a feature's penalty
_MANY, _MANY_SLOPE = 1.6, 1.0  # beyond this size, the adaptive method's discount grows faster
# Stands for log n, where that is less, in a derived term's penalty. Each kind of term then enters
# falsely in about 0.4% of fits.
_DERIVED_PENALTY = 7.5


class Criterion:
    """Chen and Chen's (2008) log n + 2γ log p for each feature; the BIC's log n; or the AIC's 2."""

    def __init__(self, candidates: Candidates, settings: Settings) -> None:
        self.p, self.gamma = (
            candidates.p,
            0.0 if settings.tune in ("bic", "aic") else settings.ebic_gamma,
        )
        self.log_n = 2.0 if settings.tune == "aic" else math.log(candidates.n)
        self.per_feature = self.log_n + self.gamma * 2 * math.log(self.p)
        self.many = _MANY * self.log_n if settings.method == "adaptive" else math.inf
        self.least = 0  # terms in a model: 1 once a first feature has passed its test
        self._by_size = [0.0]
        self._derived: dict[int, tuple[tuple[int, ...], float]] = {}  # features, extra penalty

    def features(self, support: Support) -> list[int]:
        """The candidates that the terms use, ascending."""
        derived = self._derived
        return sorted({j for k in support for j in (derived[k][0] if k in derived else (k,))})

    def __call__(self, support: Support) -> float:
        """The penalty of a whole model: log n for each term, and 2 log p for each feature.

        A derived term adds 2 log of the number of such terms that were on offer.
        """
        if not support or max(support) < self.p:
            return self.of_features(len(support))
        extras = [self._derived[k][1] for k in support if k >= self.p]
        own = len(support) - len(extras)
        others = (len(self.features(support)) - own) * (self.per_feature - self.log_n)
        return self.of_features(own) + others + len(extras) * self.log_n + sum(extras)

    def of_features(self, count: int) -> float:
        """Of so many lines or factors. The k-th's falls by 2 log(k / log n), as under an FDR."""
        while (k := len(self._by_size)) <= count:
            discount = 2 * math.log(max(k / self.log_n, 1)) + _MANY_SLOPE * math.log(
                max(k / self.many, 1)
            )
            penalty = self.per_feature - min(
                self.gamma * discount, _MOST_DISCOUNT * self.per_feature
            )
            self._by_size.append(self._by_size[-1] + penalty)
        return self._by_size[count]

    def threshold(self, support: Support, term: int) -> float:
        """The deviance that `term` must explain to join `support`."""
        return self((*support, term)) - self(support)

    def patience(self, support: Support) -> float:
        """How far the criterion may rise in an elimination, in the hope of a lower one beyond.

        Among many weak signals that lower one is an illusion: each loss makes the rest look weaker.
        """
        return self.per_feature if len(support) <= self.many else 0.0

    def relief(self, support: Support) -> float:
        """The penalty less that of 2γ log C(p, k), which suffices for a set tested whole."""
        count = sum(k < self.p for k in support)
        discounts = count * self.per_feature - self.of_features(count)
        return max(2 * self.gamma * math.lgamma(count + 1) - discounts, 0)

    def derive(self, term: int, features: tuple[int, ...], choices: float) -> None:
        """Make known a term that was one of `choices`, apart from the choice of new features."""
        # A lax penalty is for lines and factors alone.
        shortfall = (1 - self.gamma) * 2 * math.log(self.p) * len(features)
        self._derived[term] = features, self._extra(choices) + shortfall

    def _extra(self, choices: float) -> float:
        return max(_DERIVED_PENALTY - self.log_n, 0) + 2 * math.log(choices)

    def for_derived(self, new: int, choices: float) -> float:
        """The threshold of such a term, if it brings `new` features into the model."""
        return self.log_n + new * 2 * math.log(self.p) + self._extra(choices)

    def n_tests(self, support: Support, term: int) -> float:
        """How many candidates a term's threshold allows for."""
        new = len(self.features((*support, term))) - len(self.features(support))
        extra = self._derived[term][1] - self._extra(1) if term in self._derived else 0
        return max(self.p**new * math.exp(extra / 2), 1)
