"""Finds the pairs that pass, by exact tests of the sieve's candidates until none is in doubt."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.screening.associations.exact import PAIRS, ExactTests, Request
from pyscreen.screening.associations.scope import Scope
from pyscreen.screening.associations.sieves import PLAIN_MARGIN, Sieve
from pyscreen.screening.associations.sifting import Limits, Sifted, sift, too_many
from pyscreen.stats.significance import adjusted, log_sidak

_SPARE_PAIRS = 100_000  # that gather before the list is cut to its best
_PAIR_BYTES = 64  # in the result, and on the way to it
_FIRST_GUESS = 2000  # of the pairs that pass; or if more, one in so many
_GUESSED_SHARE = 1 / 20_000
# Among more responses than this, one that is far from a discovery does not get the exact test. Its
# best feature is tested on the shared basis if it seems to reach the level, and else not at all.
_FEW_RESPONSES = 100
_NEAR_DISCOVERY = 0.2  # as a q-value over the responses
_BEST_LEVEL = 0.05
_BULK = 0.1  # a sieve does not order p-values above this
_FAR_Z, _FAR_SLOPE = 6, 0.2  # beyond the z at which it is calibrated, a sieve's margin widens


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
        return min(float(deepest), self.level_for(int(passing.max(initial=-1)) + 2))

    def kept(self, pairs: Array) -> tuple[Array, Floats]:
        """Best first, with their q-values."""
        keys = pairs["response"], pairs["feature"], -np.abs(pairs["effect"]), pairs["log_p"]
        pairs = pairs[np.lexsort(keys)]
        qvalues = adjusted(np.exp(pairs["log_p"]), self.fdr_method, self.tests)
        count = min(np.count_nonzero(qvalues <= (self.fdr or 1)), self.keep or len(pairs))
        return pairs[:count], qvalues[:count]


class _Candidates(NamedTuple):
    """What a sieve kept, with each response's best, by response and then feature."""

    pairs: Array
    z: Floats
    tops: Floats  # each response's largest z
    searched: Floats  # its log p-value, allowing for the search

    @classmethod
    def of(cls, sifted: Sifted, sieve: Sieve, scope: Scope) -> _Candidates:
        pairs = np.concatenate([*sifted.candidates, sifted.best[sifted.best["feature"] >= 0]])
        pairs = pairs[np.unique(_keys(pairs), return_index=True)[1]]
        z, tops = sieve.z_of(pairs["evidence"]), np.full(len(scope.counts), -np.inf)
        np.maximum.at(tops, pairs["response"], z)
        return cls(pairs, z, tops, log_sidak(_log_p(tops), scope.counts))


class Search:
    """Gathers exact results: the pairs that may be kept, and each response's best."""

    def __init__(self, test: ExactTests, scope: Scope, rule: Rule) -> None:
        self.test, self.scope, self.rule = test, scope, rule
        self.most = max(test.execution.memory // _PAIR_BYTES, 2 * (rule.keep or 0), 1000)
        self.pairs = np.empty(0, PAIRS)
        self.best_features = np.full(len(scope.counts), -1)
        self.best_log_p = np.zeros(len(scope.counts))

    def add(self, batches: Iterable[Array]) -> None:
        level = math.log(self.rule.level_for(self.most if self.rule.fdr else math.inf))
        held, count = [self.pairs], len(self.pairs)
        for pairs in batches:
            self._note_best(pairs)
            held.append(pairs[(pairs["log_p"] <= level) & self.scope.counted(pairs)])
            count += len(held[-1])
            if count > min(self.most, 2 * self.rule.depth + _SPARE_PAIRS):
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
        rule, done = self.rule, np.empty(0, np.int64)
        most = self.most if rule.fdr else math.inf
        guess = min(max(_FIRST_GUESS, _GUESSED_SHARE * rule.tests), most)
        guess = guess if rule.fdr else 4 * rule.depth + _FIRST_GUESS
        for attempt in itertools.count():
            level = rule.level_for(guess)
            limits = self._limits(sieve, level)
            sifted, left_out = sift(self.test.many, sieve, self.scope, limits, self.test.execution)
            if not attempt:
                self._test_left_out(left_out, sifted.features_left_out)
            candidates = _Candidates.of(sifted, sieve, self.scope)
            likely = _log_p(candidates.z[self.scope.counted(candidates.pairs)])
            cut = rule.cut(np.r_[likely, self.pairs["log_p"]])
            is_last = sifted.floor > limits.floor or level >= rule.level_for(most)
            if cut <= level or is_last:
                margin = sieve.margin(with_gaps=sifted.has_gaps)
                cut, done, is_exact = self._settle(candidates, margin, cut, done)
                if cut <= level or is_last:
                    return self._find_other_bests(candidates, ~is_exact)
            guess = min(16 * guess * (cut / level if rule.fdr else 1), most)

    def _limits(self, sieve: Sieve, level: float) -> Limits:
        rule, most = self.rule, 2 * self.most
        floor = sieve.evidence_at(_least_z(level) - sieve.margin(with_gaps=False))
        passing = sieve.evidence_at(_z(rule.level_for(self.most)))
        if rule.keep is not None:
            most, passing = min(most, 20 * rule.keep + 2 * _SPARE_PAIRS), math.inf
        return Limits(floor, most * (2 if self.scope.is_symmetric else 1), passing, self.most)

    def _test_left_out(self, responses: Positions, features: Positions) -> None:
        self.test_whole(responses)
        if len(features):
            others = np.setdiff1d(self.scope.responses, responses).tolist()
            self.add(self.test((k, self.scope.features_of(k, features)) for k in others))

    def _settle(
        self, candidates: _Candidates, margin: float, cut: float, done: Array
    ) -> tuple[float, Array, Bools]:
        """Test the candidates that may pass, or be a best. `done` has the keys of tested pairs.

        Returns those two as they then stand, and which responses had the exact test.
        """
        from scipy.special import ndtri_exp

        pairs, z, tops, searched = candidates
        responses, counted, keys = pairs["response"], self.scope.counted(pairs), _keys(pairs)
        tested = self.scope.counts > 0
        is_exact = (tops == -np.inf) | (np.count_nonzero(tested) <= _FEW_RESPONSES)
        is_exact[tested] |= adjusted(np.exp(searched[tested]), "bh") <= _NEAR_DISCOVERY
        is_exact[done >> 32] = True
        waiting, to_beat = ~np.isin(keys, done), tops
        z = z + _FAR_SLOPE * np.maximum(z - _FAR_Z, 0)
        while True:
            # A response's set-up is dear, so it takes a pair that is close to passing.
            is_exact[responses[counted & (z + PLAIN_MARGIN >= _least_z(cut))]] = True
            may_pass, may_be_best = (
                counted & (z + margin >= _least_z(cut)),
                z + margin >= to_beat[responses],
            )
            chosen = waiting & is_exact[responses] & (may_pass | may_be_best)
            self.add(self.test(_requests(pairs[chosen])))
            waiting &= ~chosen
            earlier, cut = cut, self.rule.cut(self.pairs["log_p"])
            if not chosen.any() and cut <= earlier:
                return cut, np.union1d(done, keys[~waiting]), is_exact
            found = -ndtri_exp(self.best_log_p - math.log(2))
            to_beat = np.where(self.best_features >= 0, np.minimum(found, tops), tops)

    def _find_other_bests(self, candidates: _Candidates, wanted: Bools) -> None:
        pairs, z, tops, searched = candidates
        responses, notable = pairs["response"], wanted & (searched <= math.log(_BEST_LEVEL))
        chosen = notable[responses] & (z + PLAIN_MARGIN >= tops[responses])
        if chosen.any():
            for tested in self.test.on_shared_basis()(_requests(pairs[chosen])):
                self._note_best(tested)
        # The rest keep the sieve's word, unless a column that it left out did better.
        firsts = pairs[(z == tops[responses]) & (wanted & ~notable)[responses]][::-1]
        firsts = firsts[_log_p(tops[firsts["response"]]) < self.best_log_p[firsts["response"]]]
        at = firsts["response"]
        self.best_features[at], self.best_log_p[at] = firsts["feature"], _log_p(tops[at])

    def best_pvalues(self) -> Floats:
        """Šidák's, over the features that each response was tested with."""
        return np.exp(log_sidak(self.best_log_p, self.scope.counts))


def _z(pvalue: float) -> float:
    from scipy.special import ndtri

    return float(-ndtri(max(pvalue, 1e-300) / 2))


def _least_z(pvalue: float) -> float:
    return _z(pvalue) if pvalue < _BULK else -1e30


def _log_p(z: Array) -> Floats:
    from scipy.special import log_ndtr

    return np.minimum(log_ndtr(-z.astype(np.float64)) + math.log(2), 0)


def _keys(pairs: Array) -> Array:
    return pairs["response"].astype(np.int64) << 32 | pairs["feature"]


def _requests(pairs: Array) -> Iterable[Request]:
    responses, starts = np.unique(pairs["response"], return_index=True)
    features = np.split(pairs["feature"].astype(np.intp), starts[1:])
    return zip(responses.tolist(), features, strict=False)
