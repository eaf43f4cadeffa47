"""The restart from a wide pool, for many signals.

A forward search stalls while the signals not yet found act as noise. The lasso's wide active set
holds most of them, and backward elimination from it tests each with the others in place. All of
this is least squares on a working response; the model then judges what it proposes.
"""

import math

import numpy as np

from pyscreen._kernels.backward import eliminate
from pyscreen._kernels.descent import Descent
from pyscreen._types import Floats, Positions
from pyscreen.selection.candidates import Support
from pyscreen.selection.model import Model
from pyscreen.stats.projection import IN_SPAN

# All were set by study_selection.
_POOL_SHARE = 1 / 3  # of the rows
_MOST_POOLED = 400
_LASSO_STEPS = 4
_LASSO_TOLERANCE = 0.1  # of λ: only the active set is wanted
_ADDED = 3  # between eliminations
_MOST_CYCLES = 10
_LEAST_HIDDEN_SHARE = 0.3  # of the residual variance; less would hardly change any test
_SIGN = 0.5  # sds by which the large scores must pass their null mean
_EXCESS_MEAN, _EXCESS_VARIANCE = 0.0795, 0.285  # of max(z² − 4, 0), for a normal z
_LENIENCY = 1.5  # below its threshold, a feature is still worth the model's own test


def has_signs_of_more(scores: Floats, n: int) -> bool:
    """Whether enough may be left to explain, and more scores are large than chance would make.

    Σz² has a mean of p + n·R², and under the null a variance of 2p(1 + p/n) (Dicker 2014).
    """
    p, squares = int(np.count_nonzero(scores)), scores * scores
    most_left = float(squares.sum()) - p + 2 * math.sqrt(2 * p * (1 + p / n))
    excess = float(np.maximum(squares - 4, 0).sum()) - p * _EXCESS_MEAN
    return most_left > _LEAST_HIDDEN_SHARE * n and excess > _SIGN * math.sqrt(p * _EXCESS_VARIANCE)


class WidePool:
    """Least squares on the lines, with the covariates and any other terms projected off."""

    def __init__(self, model: Model, support: Support, response: Floats) -> None:
        self.candidates, self.criterion = model.candidates, model.criterion
        is_line = [k < self.candidates.p and not self.candidates.is_factor[k] for k in support]
        self.lines = [k for k, line in zip(support, is_line, strict=True) if line]
        self.others = tuple(k for k in support if k not in self.lines)
        self.matrix = model.matrix(self.others)
        self.response = self.matrix.residuals(response - response.sum() / len(response))
        self.n, self.df = self.candidates.n, self.matrix.df
        self.members = np.empty(0, np.intp)  # the candidates that have been read
        self.columns = np.empty((0, self.n))

    def proposed(self, room: int) -> Support:
        """At most `room` lines, best first."""
        size = min(int(_POOL_SHARE * self.df), _MOST_POOLED, self.candidates.p)
        if size <= len(self.lines) or not self.response.any():
            return ()
        kept = self._eliminated(self._lasso(size))
        seen: set[frozenset[int]] = set()
        while frozenset(kept.tolist()) not in seen and len(seen) < _MOST_CYCLES:
            seen.add(frozenset(kept.tolist()))
            if set(self.members[kept].tolist()) <= set(self.lines) and len(seen) == 1:
                break
            columns = self.columns[kept]
            fitted = np.linalg.solve(columns.dot(columns.T), columns.dot(self.response)).dot(
                columns
            )
            pulls = self._pulls(self.response - fitted)
            pulls[self.members[kept]] = 0
            best = self._read(_largest(pulls, 4 * _ADDED))
            for _ in range(min(_ADDED, size - len(kept))):
                kept = self._with_best(kept, best)
            kept = self._eliminated(kept)
        return tuple(self.members[kept[:room]].tolist())

    def _pulls(self, residuals: Floats) -> Floats:
        pulls = np.abs(self.candidates.products(residuals[None])[:, 0]) / self.n
        pulls[self.candidates.is_factor] = 0
        return pulls

    def _read(self, numbers: Positions) -> Positions:
        """Where these candidates are among the members, which they join if need be."""
        slots = dict(zip(self.members.tolist(), range(len(self.members)), strict=True))
        if new := sorted(k for k in numbers.tolist() if k not in slots):
            slots |= dict(zip(new, range(len(slots), len(slots) + len(new)), strict=True))
            self.members = np.concatenate([self.members, new])
            columns = self.matrix.residuals(self.candidates.lines(np.array(new)))
            self.columns = np.concatenate([self.columns, columns])
        return np.array([slots[k] for k in numbers.tolist()], dtype=np.intp)

    def _lasso(self, size: int) -> Positions:
        """An active set of about `size`, beside the model's lines, which are not penalised."""
        active = self._read(np.array(self.lines, dtype=np.intp))
        free, columns = len(active), self.columns[active]
        beta = np.linalg.lstsq(columns.dot(columns.T), columns.dot(self.response), rcond=None)[0]
        for step in range(1, _LASSO_STEPS + 1):
            pulls = self._pulls(self.response - beta.dot(columns))
            pulls[self.members[active]] = 0
            wanted = max(
                free + (size - free) * min(step + 1, _LASSO_STEPS) // _LASSO_STEPS - len(active), 1
            )
            best = _largest(pulls, 2 * wanted)
            if not len(best):
                break
            lambda_ = pulls[best[-1]]
            active = np.concatenate([active, self._read(best)])
            columns = self.columns[active]
            gram = columns.dot(columns.T) / self.n
            gram[np.diag_indices(len(gram))] += 1e-6
            start, beta = np.concatenate([beta, np.zeros(len(best))]), np.empty(len(active))
            gradient = gram.dot(start) - columns.dot(self.response) / self.n
            lasso = Descent(
                math.inf, math.inf, [1] * (len(active) - free), False, np.ones(len(active))
            )
            lasso.step(lambda_, start, gradient, gram, 0, _LASSO_TOLERANCE * lambda_, beta)
            nonzero = (beta != 0) | (np.arange(len(beta)) < free)
            active, beta, columns = active[nonzero], beta[nonzero], columns[nonzero]
        return active[np.argsort(-np.abs(beta), kind="stable")[: self.df // 2]]

    def _with_best(self, kept: Positions, offered: Positions) -> Positions:
        known, new = self.columns[kept], self.columns[offered]
        if not len(new):
            return kept
        new = new - np.linalg.solve(known.dot(known.T), known.dot(new.T)).T.dot(known)
        squares = np.einsum("ij,ij->i", new, new)
        gains = new.dot(self.response) ** 2 / np.where(squares > 1e-6 * self.n, squares, np.inf)
        return np.append(kept, offered[gains.argmax()]) if gains.max() > 0 else kept

    def _eliminated(self, pool: Positions) -> Positions:
        """The set with the least criterion along a backward elimination, best first."""
        columns, total = self.columns[pool], self.response.dot(self.response)
        gram = columns.dot(columns.T)
        gram[np.diag_indices(len(gram))] += 1e3 * IN_SPAN * self.n
        precision, products = np.linalg.inv(gram), columns.dot(self.response)
        beta = precision.dot(products)
        rss = max(total - beta.dot(products), 1e-12 * total)
        order, rises = np.empty(len(pool), np.intp), np.empty(len(pool))
        eliminate(precision, beta, order, rises)
        after = rss + rises[::-1].cumsum()[::-1] - rises  # the RSS with each and those before it
        sizes = np.arange(1, len(pool) + 1)
        deviances = np.cumsum((self.df - sizes - 0.5) * np.log1p(rises / after))
        penalties = np.array([self.criterion.of_features(k) for k in range(len(pool) + 1)])
        penalties[1:] -= deviances + _LENIENCY * sizes
        return pool[order[: penalties.argmin()]]


def _largest(values: Floats, count: int) -> Positions:
    """Where the `count` largest positive values are, largest first."""
    rank = max(len(values) - count, 0)
    near = np.flatnonzero((values >= np.partition(values, rank)[rank]) & (values > 0))
    return near[np.argsort(-values[near], kind="stable")[:count]]
