"""From the scan's best pairs to exact p-values, and a false discovery rate over all pairs."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from pyscreen._messages import Text
from pyscreen._types import Array, Floats, Positions
from pyscreen.screening.pair_scan import PairScan
from pyscreen.screening.product_test import ProductTest
from pyscreen.stats.significance import adjusted, log_sidak

_TESTED = np.dtype([("sides", np.intp, 2), ("row", np.intp), ("effect", float), ("log_p", float)])

# These were set by benchmarks/study_interactions.py.
_SLACK = 0.8  # a pair is tested if the scan's z is this share of the z that it would need
_RELATED_SLACK, _CALIBRATING_RANK = 0.7, 500
_MOST_MAINS = 24
_FEWEST, _FREE_CELLS = 16, 1 << 17  # so many pairs, or pairs × rows, are tested in any case
_RESERVE = 16  # the scan lists this many times the pairs that are needed at first
_MOST_PAIRS = 1 << 20
_BATCH_CELLS = 1 << 14  # a batch's columns stay in the cache
_GROUP_CELLS = 1 << 21
_MANY, _INFLATION_PAIRS, _HIGH_INFLATION = 20, 2000, 1.08
_INFLATED = (
    "Pairs taken at random have {factor:.2f} times the χ² of chance: many findings may be false. "
    "If the rows are related, pass {groups} or {serial}, or put what they share in {given}."
)
_CUT = (
    "Only the {count:,} most promising products were tested, and more may pass; lower {fdr}, or "
    "thin out correlated features."
)


class _Queue:
    """For one test, the pairs of sides in the scan's order, listed as far as they are needed."""

    def __init__(self, scan: PairScan, test: ProductTest, fewest: int, most: int) -> None:
        self.scan, self.fewest, self.most = scan, fewest, most
        self.weights, self.variances, self.slack = test.residuals, test.variances, _SLACK
        self.reach, self.done = np.inf, 0
        if test.related is not None:  # z has an unknown variance, which its quantiles show
            self.weights, self.variances = test.related.weights[:, 0], np.ones(test.n)
            count = max(scan.count // _CALIBRATING_RANK, min(fewest, scan.count // 4), 1)
            last = np.abs(scan.above(self.weights, -1, count).z[-1:]).sum()
            self.slack = _RELATED_SLACK * last / max(scan.cutoff(count), 0.1)

    def more(self, z: float, step: int | None) -> Positions:
        """The next of the pairs that might reach `z` in the exact test, or of the `fewest`."""
        self.cutoff = self.slack * z if z < np.inf else z
        if self.cutoff < self.reach or self.reach == np.inf:
            count = _RESERVE * max(self.scan.chance(_SLACK * z), self.fewest)
            self.reach = min(self.scan.cutoff(count) * self.slack / _SLACK, self.cutoff) - 1e-9
            self.found = self.scan.above(self.weights, self.reach, self.most, self.variances)
        start = self.done
        needed = max(int(np.count_nonzero(np.abs(self.found.z) > self.cutoff)), self.fewest, start)
        self.done = min(needed, len(self.found.z), 4 * max(start, self.fewest, step or needed))
        return self.found.sides[start : self.done]

    @property
    def is_cut(self) -> bool:
        return self.done == self.most and abs(self.found.z[-1]) > self.cutoff


class PairSearch:
    """Tests pairs in the scan's order, until the rest fall well short of the rules.

    A pair that is not tested counts as a p-value of 1, which can only lower the rate.
    """

    def __init__(self, scan: PairScan, tests: list[ProductTest], n_pairs: int) -> None:
        self.scan, self.tests, self.n_pairs = scan, tests, n_pairs
        self.notes: tuple[str, ...] = ()

    def run(self, fdr: float, keep: int | None, mains: Positions) -> tuple[Array, Floats]:
        """A record for each pair of columns that was tested, best first, and their q-values.

        The sides in `mains` are paired whatever the scan says, as it cannot tell how much of their
        products the basis takes.
        """
        fewest = max(_FEWEST, _FREE_CELLS // self.scan.sides.n, 4 * (keep or 0) * (fdr == 1))
        most = max(_MOST_PAIRS // len(self.tests), fewest)
        queues = [_Queue(self.scan, test, fewest, most) for test in self.tests]
        first = np.array(list(combinations(np.sort(mains[:_MOST_MAINS]), 2)), np.intp)
        batches = [self._tested(first.reshape(-1, 2), row) for row in range(len(queues))]
        while True:
            tested = self._best_of_each_pair(np.concatenate(batches))
            qvalues = adjusted(np.exp(tested["log_p"]), "bh", self.n_pairs)
            passed = int(np.count_nonzero(qvalues <= fdr))
            if keep is not None and passed >= 4 * keep and any(queue.done for queue in queues):
                return tested, qvalues
            z = self.scan.cutoff(fdr * (passed + 1)) if fdr < 1 else np.inf
            wanted = [queue.more(z, keep) for queue in queues]
            if not any(map(len, wanted)):
                break
            batches = [tested, *map(self._tested, wanted, range(len(queues)), strict=True)]
        if any(queue.is_cut for queue in queues):
            self.notes = (Text(_CUT, count=most * len(queues)),)
        if passed >= _MANY and (factor := self._inflation()) > _HIGH_INFLATION:
            self.notes += (Text(_INFLATED, factor=factor),)
        return tested, qvalues

    def _inflation(self) -> float:
        """The mean χ² of some pairs that are spread over all, each held to the 99% point."""
        from scipy.special import ndtri_exp

        sides = self.scan.sides
        plain = np.flatnonzero(sides.counts == 1)
        if self.n_pairs < _INFLATION_PAIRS or len(plain) < len(sides) / 2 or len(self.tests) > 1:
            return 1
        pairs = np.random.default_rng(0).choice(plain, (_INFLATION_PAIRS, 2))
        log_p = self._tested(pairs[pairs[:, 0] != pairs[:, 1]], 0)["log_p"]
        return float(np.minimum(ndtri_exp(log_p - np.log(2)) ** 2, 6.6).mean())

    def _tested(self, pairs: Positions, row: int) -> Array:
        sides, test = self.scan.sides, self.tests[row]
        records = np.zeros(len(pairs), _TESTED)
        records["sides"], records["row"] = pairs, row
        size = max(_BATCH_CELLS // sides.n, 1)
        execution = replace(self.scan.execution, progress=False)

        def work(task: tuple[Array, Array]) -> None:
            out, codes = task
            left = test.products(codes[:, 0], codes[:, 1])
            out["effect"] = r = test.correlations(left)
            out["log_p"] = test.log_p(left, r)

        cells = _GROUP_CELLS if sides.kept is not None else sides.width * sides.n // 2
        cuts = [*range(0, len(pairs), max(cells // sides.n // size, 1) * size), len(pairs)]
        for start, stop in self.scan.execution.tracked(pairwise(cuts), len(cuts) - 1):
            codes = sides.at(pairs[start:stop].ravel()).reshape(stop - start, 2, -1)
            group, starts = records[start:stop], range(0, stop - start, size)
            execution.run(work, [(group[k : k + size], codes[k : k + size]) for k in starts])
        tries = sides.counts[pairs].prod(axis=1) * len(self.tests)
        records["log_p"] = log_sidak(records["log_p"], tries)
        return records

    def _best_of_each_pair(self, records: Array) -> Array:
        first, second = self.scan.sides.columns[records["sides"]].T
        order = np.lexsort((second, first, -np.abs(records["effect"]), records["log_p"]))
        keys = (first * self.scan.sides.features.n_columns + second)[order]
        return records[order[np.sort(np.unique(keys, return_index=True)[1])]]
