"""Finds the pairs that pass, by exact tests of the sieve's candidates until none is in doubt."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.screening.associations.exact import PAIRS, ExactTests, Request
from pyscreen.screening.associations.scope import Scope
from pyscreen.screening.associations.sieves import PLAIN_MARGIN, Sieve
from pyscreen.screening.associations.sifting import CANDIDATES, Limits, Sifted, sift, too_many
from pyscreen.stats.significance import adjusted, log_sidak

_PAIR_BYTES = 64  # in the result, and on the way to it
_FIRST_GUESS = 20_000  # of the pairs that pass; or if more, one in so many
_GUESSED_SHARE = 1 / 5000
# A response's best feature gets the exact test if its p-value, allowing for the search, seems
# to be under this level, or is among so many of the smallest.
BEST_LEVEL, _FEWEST_BEST = 0.05, 50


@dataclass(frozen=True)
class Rule:
    """What to keep: at least one of `fdr` and `keep` is set."""

    fdr: float | None
    keep: int | None
    fdr_method: str
    tests: int

    def level_for(self, count: float) -> float:
        """The p-value that the last of `count` pairs must reach. Without `fdr`, noise's p-value."""
        return min((self.fdr or 1) * count / self.tests, self.fdr or 1)

    @property
    def depth(self) -> float:
        """How many pairs matter. Those after the kept ones can lower their q-values."""
        return math.inf if self.keep is None else self.keep if self.fdr is None else 2 * self.keep

    def cut(self, log_p: Floats) -> float:
        """The p-value beyond which another pair could not join these."""
        pvalues = np.sort(np.exp(log_p))
        deepest = pvalues[int(self.depth) - 1] if self.depth <= len(pvalues) else 1
        if self.fdr is None:
            return float(deepest)
        passing = np.flatnonzero(pvalues <= self.fdr * np.arange(1, len(pvalues) + 1) / self.tests)
        return min(float(deepest), self.level_for(passing.max(initial=-1) + 2))

    def kept(self, pairs: Array) -> tuple[Array, Floats]:
        """Best first, with their q-values."""
        keys = pairs["response"], pairs["feature"], -np.abs(pairs["effect"]), pairs["log_p"]
        pairs = pairs[np.lexsort(keys)]
        qvalues = adjusted(np.exp(pairs["log_p"]), self.fdr_method, self.tests)
        count = min(np.count_nonzero(qvalues <= (self.fdr or 1)), self.keep or len(pairs))
        return pairs[:count], qvalues[:count]


class Search:
    """Gathers exact results: the pairs that may be kept, and each response's best."""

    def __init__(self, test: ExactTests, scope: Scope, rule: Rule) -> None:
        self.test, self.scope, self.rule = test, scope, rule
        self.most = max(test.execution.memory // _PAIR_BYTES, 2 * (rule.keep or 0), 1000)
        self.pairs = np.empty(0, PAIRS)
        self.best_features = np.full(len(scope.counts), -1)
        self.best_log_p = np.zeros(len(scope.counts))
        self.is_exact = np.ones(len(scope.counts), bool)

    def add(self, batches: Iterable[Array]) -> None:
        level = math.log(self.rule.level_for(self.most if self.rule.fdr else math.inf))
        held, count = [self.pairs], len(self.pairs)
        for pairs in batches:
            self._note_best(pairs)
            held.append(pairs[(pairs["log_p"] <= level) & self.scope.counted(pairs)])
            count += len(held[-1])
            if count > min(self.most, 2 * self.rule.depth + _FIRST_GUESS):
                if self.rule.keep is None:
                    raise too_many(self.most)
                pairs = np.concatenate(held)
                held = [pairs[np.argsort(pairs["log_p"], kind="stable")[: int(self.rule.depth)]]]
                count, level = len(held[0]), min(level, held[0]["log_p"][-1])
        self.pairs = np.concatenate(held)

    def _note_best(self, pairs: Array) -> None:
        """`pairs` come in runs of one response."""
        if not len(pairs):
            return
        starts = np.flatnonzero(np.diff(pairs["response"], prepend=-1))
        least = np.minimum.reduceat(pairs["log_p"], starts).repeat(
            np.diff(starts, append=len(pairs))
        )
        firsts = pairs[pairs["log_p"] == least]
        firsts = firsts[np.unique(firsts["response"], return_index=True)[1]]
        at = firsts["response"]
        better = firsts[(firsts["log_p"] < self.best_log_p[at]) | (self.best_features[at] < 0)]
        self.best_features[better["response"]] = better["feature"]
        self.best_log_p[better["response"]] = better["log_p"]

    def test_whole(self, responses: Positions) -> None:
        requests = ((k, self.scope.features_of(k)) for k in responses.tolist())
        self.add(self.test(requests, whole=True))

    def sift(self, sieve: Sieve) -> None:
        """The floor is lowered, and the pass repeated, if more pairs pass than was guessed."""
        from scipy.special import log_ndtr

        rule, done = self.rule, np.empty(0, np.int64)
        guess = min(max(_FIRST_GUESS, _GUESSED_SHARE * rule.tests), 4 * rule.depth + 1000)
        guess = max(guess, 4 * rule.depth) if rule.fdr is None else min(guess, self.most)
        is_first = True
        while True:
            level = rule.level_for(guess)
            sifted, left_out = sift(
                self.test.many, sieve, self.scope, self._limits(sieve, level), self.test.execution
            )
            if is_first:
                self._test_left_out(left_out, sifted.features_left_out)
            is_first, candidates = False, _with_best(sifted)
            z = sieve.z_of(candidates["evidence"])
            likely = (log_ndtr(-z) + math.log(2))[self.scope.counted(candidates)]
            cut = rule.cut(np.r_[likely, self.pairs["log_p"]])
            is_full = sifted.floor > self._limits(sieve, level).floor
            is_last = is_full or level >= rule.level_for(self.most if rule.fdr else math.inf)
            if cut <= level or is_last:
                margin = sieve.margin(with_gaps=sifted.has_gaps)
                cut, done = self._settle(candidates, z, margin, cut, done)
                if cut <= level or is_last:
                    return
            guess = min(16 * guess, self.most) if rule.fdr else 16 * guess

    def _limits(self, sieve: Sieve, level: float) -> Limits:
        rule, most = self.rule, self.most * (2 if self.scope.is_symmetric else 1)
        passing = math.inf if rule.keep else sieve.evidence_at(_z(rule.level_for(self.most)))
        floor = sieve.evidence_at(_z(level) - sieve.margin(with_gaps=True))
        return Limits(floor, 2 * most, passing)

    def _test_left_out(self, responses: Positions, features: Positions) -> None:
        self.test_whole(responses)
        if len(features):
            others = np.setdiff1d(self.scope.responses, responses).tolist()
            self.add(self.test((k, self.scope.features_of(k, features)) for k in others))

    def _settle(
        self, candidates: Array, z: Floats, margin: float, cut: float, done: Array
    ) -> tuple[float, Array]:
        """Test the candidates that may pass, or be a best. `done` has the keys of tested pairs."""
        from scipy.special import log_ndtr, ndtri_exp

        responses, counted = candidates["response"], self.scope.counted(candidates)
        keys, tops = _keys(candidates), np.full(len(self.is_exact), -np.inf)
        np.maximum.at(tops, responses, z)
        rough = np.minimum(log_ndtr(-np.maximum(tops, 0)) + math.log(2), 0)
        searched = log_sidak(rough, self.scope.counts)
        is_exact = (searched <= math.log(BEST_LEVEL)) | (tops == -np.inf)
        is_exact[np.argsort(searched, kind="stable")[:_FEWEST_BEST]] = True
        waiting, to_beat = ~np.isin(keys, done), tops
        while True:
            may_pass = counted & (z + margin >= _z(cut))
            # A response's set-up is dear, so it takes a pair that is close to passing.
            is_exact[responses[counted & (z + PLAIN_MARGIN >= _z(cut))]] = True
            may_be_best = z + margin >= to_beat[responses]
            chosen = waiting & is_exact[responses] & (may_pass | may_be_best)
            self.add(self.test(_requests(candidates[chosen])))
            waiting &= ~chosen
            earlier, cut = cut, self.rule.cut(self.pairs["log_p"])
            if not chosen.any() and cut <= earlier:
                break
            found = -ndtri_exp(self.best_log_p - math.log(2))
            to_beat = np.where(self.best_features >= 0, np.minimum(found, tops), tops)
        # The rest keep the sieve's word, unless an exact test found better.
        firsts = candidates[(z == tops[responses]) & ~is_exact[responses]][::-1]
        firsts = firsts[rough[firsts["response"]] < self.best_log_p[firsts["response"]]]
        at = firsts["response"]
        self.best_features[at], self.best_log_p[at], self.is_exact[at] = (
            firsts["feature"],
            rough[at],
            False,
        )
        return cut, np.union1d(done, keys[~waiting])

    def best_pvalues(self) -> Floats:
        """Šidák's, over the features that each response was tested with."""
        pvalues = np.exp(log_sidak(self.best_log_p, self.scope.counts))
        return np.where(self.is_exact, pvalues, np.maximum(pvalues, np.nextafter(BEST_LEVEL, 1)))


def _z(pvalue: float) -> float:
    from scipy.special import ndtri

    return float(-ndtri(max(pvalue, 1e-300) / 2))


def _keys(pairs: Array) -> Array:
    return pairs["response"].astype(np.int64) << 32 | pairs["feature"]


def _with_best(sifted: Sifted) -> Array:
    """The candidates and each response's best, by response and then feature."""
    best = sifted.best[sifted.best["feature"] >= 0]
    pairs = np.concatenate([np.empty(0, CANDIDATES), *sifted.candidates, best])
    return pairs[np.unique(_keys(pairs), return_index=True)[1]]


def _requests(pairs: Array) -> Iterable[Request]:
    responses, starts = np.unique(pairs["response"], return_index=True)
    features = np.split(pairs["feature"].astype(np.intp), starts[1:])
    return zip(responses.tolist(), features, strict=False)
