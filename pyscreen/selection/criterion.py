"""Compares supports by an extended BIC: the deviance that each leaves, plus a penalty."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Protocol

from pyscreen.selection.candidates import Candidates, Support

_MOST_DISCOUNT = 0.25  # of a feature's penalty; set by study_selection's designs of many features
# Stands for log n, where that is less, in a derived term's penalty. Each kind of term then enters
# falsely in about 0.4% of fits.
_DERIVED_PENALTY = 7.5


class Criterion:
    """Chen and Chen's (2008) log n + 2γ log p for each feature; the BIC's log n; or the AIC's 2."""

    def __init__(self, candidates: Candidates, tune: str, gamma: float = 1.0) -> None:
        self.candidates, self.gamma = candidates, 0.0 if tune in ("bic", "aic") else gamma
        self.log_n = 2.0 if tune == "aic" else math.log(candidates.n)
        self.per_feature = self.log_n + self.gamma * 2 * math.log(candidates.p)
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
        if not support or max(support) < self.candidates.p:
            return self.of_features(len(support))
        count = len(self.features(support))
        extras = sum(self._derived[k][1] for k in support if k in self._derived)
        return self.of_features(count) + (len(support) - count) * self.log_n + extras

    def derive(self, term: int, features: tuple[int, ...], choices: float) -> None:
        """Make known a term that was one of `choices`, apart from the choice of new features."""
        # A lax penalty is for lines and factors alone.
        shortfall = (1 - self.gamma) * 2 * math.log(self.candidates.p) * len(features)
        self._derived[term] = features, self._extra(choices) + shortfall

    def _extra(self, choices: float) -> float:
        return max(_DERIVED_PENALTY - self.log_n, 0) + 2 * math.log(choices)

    def for_derived(self, support: Support, new: int, choices: float) -> float:
        """The threshold of such a term, if it brings `new` features into the model."""
        count = len(self.features(support))
        features = self.of_features(count + new) - self.of_features(count)
        return features + (1 - new) * self.log_n + self._extra(choices)

    def of_features(self, count: int) -> float:
        """The k-th feature's falls by 2 log(k / log n), as a threshold does under an FDR."""
        while (k := len(self._by_size)) <= count:
            discount = max(2 * math.log(k / self.log_n), 0) * self.gamma
            penalty = self.per_feature - min(discount, _MOST_DISCOUNT * self.per_feature)
            self._by_size.append(self._by_size[-1] + penalty)
        return self._by_size[count]

    def threshold(self, support: Support, term: int) -> float:
        """The deviance that `term` must explain to join `support`."""
        return self((*support, term)) - self(support)

    def n_tests(self, support: Support, term: int) -> float:
        """How many candidates that threshold allows for."""
        new = len(self.features((*support, term))) - len(self.features(support))
        extra = self._derived[term][1] - self._extra(1) if term in self._derived else 0
        return max(self.candidates.p**new * math.exp(extra / 2), 1)


class Evidence(Protocol):
    criterion: Criterion

    def gain(self, support: Support, term: int) -> float: ...
    def weakest(self, support: Support) -> int: ...


def without(support: Support, term: int) -> Support:
    return tuple(k for k in support if k != term)


def worsening(model: Evidence, old: Support, new: Support) -> float:
    """The rise in the criterion from `old` to `new`, by the gains that lead to their union."""
    union = old + tuple(k for k in new if k not in old)
    rise = model.criterion(new) - model.criterion(old)
    for sign, support in (1, new), (-1, old):
        for term in union:
            if term not in support:
                rise += sign * model.gain(support, term)
                support += (term,)
    return rise


def margin(model: Evidence, support: Support, term: int) -> float:
    """By how much `term` would lower the criterion of `support`."""
    return model.gain(support, term) - model.criterion.threshold(support, term)


def preferred(model: Evidence, supports: Iterable[Support]) -> int:
    """Which of these, which tend to shrink, the criterion prefers. Reads only what it needs."""
    best, lowest, value, previous = 0, 0.0, 0.0, None
    for step, support in enumerate(supports):
        if len(support) < model.criterion.least:
            break
        if previous is not None and support != previous:
            value += worsening(model, previous, support)
        if value <= lowest:
            best, lowest = step, value
        elif value > lowest + model.criterion.per_feature:
            break
        previous = support
    return best


def pruned(model: Evidence, support: Support, pool: Support) -> Support:
    """Backward elimination from `support`, after which any of `pool` that then pay come back.

    Elimination sees better than a penalty when features are redundant. But both go by the size of
    a coefficient, in which rare noise can outdo a true feature.
    """
    seen = [support]

    def shrinking() -> Iterator[Support]:
        yield support
        while seen[-1]:
            seen.append(without(seen[-1], model.weakest(seen[-1])))
            yield seen[-1]

    kept = seen[preferred(model, shrinking())]
    if len(kept) == model.criterion.least == 1 and margin(model, (), kept[0]) < 0:
        kept = (max(pool, key=partial(margin, model, ())),)  # only the best is excused its penalty
    while dropped := [k for k in pool if k not in kept]:
        best = max(dropped, key=partial(margin, model, kept))
        if margin(model, kept, best) <= 0:
            break
        kept = tuple(k for k in pool if k in kept or k == best)
    return kept
