"""Short lists: the few features that best imitate the whole stack.

Each feature or term keeps the shape of its contribution, and gets a multiplier, as in Breiman's
(1995) garrote. They enter by forward selection, with the stack's own index as the response. That
index has less noise than y, but the features' sample correlations still have theirs. So they are
shrunk towards 0, which draws the list towards the largest contributions.
"""

from collections.abc import Sequence

import numpy as np

from pyscreen._types import Floats
from pyscreen.selection.predictive.ensemble import Ensemble, Predictor

# These were set by benchmarks/study_prediction.py.
CONTENDERS = 60  # at least, and a fifth more than the longest list
SHRINKAGE_ROWS = 100  # with this many rows, the correlations are halved
_MOST_CELLS = 4000  # rows times targets, on which the index is imitated


class Shortlists:
    """The lists of one set, each of which holds the shorter ones."""

    def __init__(
        self, ensemble: Ensemble, which: int, whole: Predictor, index: Floats, longest: int
    ):
        self.whole, columns, training = whole, ensemble.columns, ensemble.training
        owners, members = np.unique(columns.owners[whole.slots], return_inverse=True)
        sizes = np.bincount(members, (whole.coef**2).sum(axis=0), len(owners))
        self.contenders = np.argsort(-sizes, kind="stable")[: max(CONTENDERS, longest * 6 // 5)]
        self.features = [{owner} for owner in owners[self.contenders].tolist()]
        self.features += [set(term.features) for term in whole.terms]
        entries = np.full(len(owners), -1)
        entries[self.contenders] = np.arange(len(self.contenders))
        # The contenders' columns, and the contender of each.
        self.used = used = np.flatnonzero(entries[members] >= 0)
        self.entries = entries[members[used]]

        rows = np.flatnonzero(training.masks[which])
        rows = rows[:: -(-len(rows) * len(index) // max(_MOST_CELLS, 200 * len(index)))]
        parts = np.zeros((len(self.features) + 1, len(index), len(rows)))
        values = columns.fetch(whole.slots[used], rows)
        shares = np.zeros((len(self.contenders), len(index), len(used)))
        shares[self.entries, :, np.arange(len(used))] = whole.coef[:, used].T
        parts[: len(shares)] = np.tensordot(shares, values, 1)
        for k, (term, coef) in enumerate(zip(whole.terms, whole.term_coef, strict=True)):
            parts[len(shares) + k] = coef @ columns.of_term(term)[:, rows]
        parts[-1] = index[:, rows]
        fixed = training.fixed[which][:, rows]
        flat = parts.reshape(-1, len(rows))
        flat -= flat @ fixed.T @ np.linalg.pinv(fixed @ fixed.T, 1e-10, hermitian=True) @ fixed
        flat = flat.reshape(len(parts), -1)
        gram = flat @ flat.T
        self.gram, self.cross = gram[:-1, :-1], gram[:-1, -1]
        self._select(SHRINKAGE_ROWS / (SHRINKAGE_ROWS + len(rows)), longest)

    def _select(self, shrinkage: float, longest: int) -> None:
        """By the steps of a Cholesky factorisation, with the best gain for a new feature first."""
        own = self.gram.diagonal()
        gram = (1 - shrinkage) * self.gram + np.diag(shrinkage * own)
        cross = (1 - shrinkage) * self.cross + shrinkage * own
        self.shrunk = gram, cross.copy()
        left, factor = own + 1e-300, np.zeros((len(own), len(own)))
        costs = np.array(list(map(len, self.features)), float)
        uses: dict[int, list[int]] = {}
        for k, features in enumerate(self.features):
            for feature in features:
                uses.setdefault(feature, []).append(k)
        self.order: list[int] = []
        self.lengths: list[int] = []  # in features, after each step
        length = 0
        for step in range(len(own)):
            gains = cross * np.abs(cross) / (left * np.maximum(costs, 0.1))
            gains[costs > longest - length] = 0
            if gains[best := int(gains.argmax())] <= 0:
                break
            factor[step] = (gram[best] - factor[:step, best] @ factor[:step]) / left[best] ** 0.5
            cross -= factor[step] * (cross[best] / left[best] ** 0.5)
            left -= factor[step] ** 2
            length += int(costs[best])
            left[best] = np.inf
            for feature in self.features[best]:
                for user in uses.pop(feature, ()):
                    costs[user] -= 1
            self.order.append(best)
            self.lengths.append(length)

    def of(self, length: int) -> Predictor:
        """With at most this many features."""
        chosen = self.order[: np.searchsorted(self.lengths, length, side="right")]
        multipliers = np.zeros(len(self.features))
        if chosen:
            gram, cross = self.shrunk
            multipliers[chosen] = np.linalg.solve(gram[chosen][:, chosen], cross[chosen])
            multipliers *= (
                multipliers @ self.cross / (multipliers @ self.gram @ multipliers + 1e-300)
            )
        whole, by_slot = self.whole, multipliers[self.entries]
        kept, by_term = np.flatnonzero(by_slot), multipliers[len(self.contenders) :]
        terms: Sequence[int] = np.flatnonzero(by_term).tolist()
        return Predictor(
            whole.slots[self.used[kept]],
            whole.coef[:, self.used[kept]] * by_slot[kept],
            tuple(whole.terms[k] for k in terms),
            tuple(whole.term_coef[k] * by_term[k] for k in terms),
        )
