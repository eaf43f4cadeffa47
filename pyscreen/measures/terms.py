"""The whole omnibus test: the rank tests of a column's values, and the terms that join them.

The rank tests may be plain or conditional. Further terms guard against what they would miss: a y
of whole numbers may be codes of classes, and whether a cell is missing may depend on y.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pyscreen._kernels.omnibus import combine
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.measures.measure import PATTERNS, Measure
from pyscreen.measures.omnibus import TERM_WEIGHTS
from pyscreen.measures.patterns import name_monotone
from pyscreen.measures.ranked import nominal_flags, score_together
from pyscreen.stats.products import column_products, copied_columns
from pyscreen.stats.significance import deflated, inflation

# The parts of the test, after the rank tests of the observed values: y's values as classes; whether
# a cell is missing; and the values with missing cells at one end, as beyond a detection limit.
_CLASSES, _MISSING, _AT_LIMIT = 1, 2, 3
_PART_PATTERNS = np.array([0, *map(PATTERNS.index, ("classes", "missing", "missing"))])
# Set by the "power" part of benchmarks/study_nulls.py.
_WEIGHTS = 10, 4, 1, 3
_LEAST_AT_LIMIT = 0.1  # with a smaller share of cells missing, the rest hold the evidence
_WORTH_LIMIT = -math.log(0.1)  # and so they do if the gaps alone have less strength than this
_FEWEST_TO_SHARE = 100  # columns, for their median to speak of the bulk
_TAIL_QUANTILE = 0.1  # later terms are not worked out at their median, which never matters

Test = Callable[[Block], Floats]


class AllTerms(Measure):
    """−log10 of the weighted Šidák p-value of the rank tests and the further terms."""

    name = "omnibus"

    def __init__(self, ranks: Measure, classes: Measure | None, tests_gaps: bool) -> None:
        """`classes` is the first tier's test with y's values as classes, in y's order."""
        self.response, self.seed = ranks.response, ranks.seed
        self.pools_features = ranks.pools_features
        self.ranks, self.tests_gaps = ranks, tests_gaps
        self.parts = [ranks] if classes is None else [ranks, classes]
        self.cost = sum(part.cost for part in self.parts)

    def score(self, block: Block) -> Array:
        scores, *by_class = score_together(self.parts, block)
        scores["further"] = np.nan
        gaps = self._incomplete(block, scores["observed"])
        if by_class or len(gaps):
            strengths = np.full((len(_WEIGHTS), len(scores)), -np.inf)
            strengths[: len(self.parts)] = [each["strength"] for each in (scores, *by_class)]
            self._test_gaps(block, gaps, scores["observed"], self._strengths, strengths)
            _add_further_terms(scores, _log_p(strengths).T)
        name_monotone(scores, block, self.ranks)
        return scores

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        def shuffled(block: Block) -> list[Floats]:
            return [part.permuted(block, permutations, best) for part in self.parts]

        found = shuffled(block)
        observed = column_products(block, np.ones((block.shape[0], 1)), 0)["observed"]
        gaps = self._incomplete(block, observed)
        if len(gaps):
            found += [np.full_like(found[0], -np.inf) for _ in range(len(_WEIGHTS) - len(found))]
            self._test_gaps(block, gaps, observed, lambda each: _joined(shuffled(each)), found)
        return _joined(found)

    def _strengths(self, block: Block) -> Floats:
        return _joined([each["strength"] for each in score_together(self.parts, block)])

    def _test_gaps(
        self, block: Block, gaps: Positions, observed: Array, test: Test, strengths: Any
    ) -> None:
        """Fill the `strengths` of the two parts for missing cells, in the columns with `gaps`."""
        for columns, copy in copied_columns(block, gaps):
            strengths[_MISSING][columns] = test(_recoded(copy, _is_missing))
        many = observed[gaps] <= (1 - _LEAST_AT_LIMIT) * block.shape[0]
        gaps = gaps[many & ~nominal_flags(block)[gaps]]
        strengths[_AT_LIMIT][gaps] = np.minimum(strengths[_MISSING][gaps], 0)  # if that was tested
        worth = strengths[_MISSING][gaps].T >= _WORTH_LIMIT
        for columns, copy in copied_columns(block, gaps[np.atleast_2d(worth).any(axis=0)]):
            lowest = test(_recoded(copy, partial(np.fmax, -np.inf)))
            highest = test(_recoded(copy, partial(np.fmin, np.inf)))
            strengths[_AT_LIMIT][columns] = np.maximum(np.maximum(lowest, highest) - math.log(2), 0)

    def _incomplete(self, block: Block, observed: Array) -> Positions:
        columns = np.flatnonzero(observed < block.shape[0] * self.tests_gaps)
        return columns[observed[columns] > 0]

    def conclude(self, scores: Array) -> Array:
        """Where most columns share a dependence that is not monotone, rank by what exceeds it."""
        if self.ranks.pools_features:  # its p-values are only now final
            scores = self.ranks.conclude(scores)
            parts = np.column_stack([_log_p(scores["strength"]), scores["further"]])
            _add_further_terms(scores, parts)
        shared = _shared_terms(scores)
        if not shared:
            return scores
        terms = scores["terms"].astype(np.float64)
        for term in shared:
            # Move the term's median and first decile to where a uniform p-value has them.
            decile, median = np.nanquantile(terms[:, term], [0.1, 0.5])
            scale = math.log(5) / max(median - decile, math.log(5))
            terms[:, term] = np.minimum((terms[:, term] - median) * scale - math.log(2), 0)
        varies = scores["strength"] > -np.inf
        scores["strength"][varies] = -self._recombined(terms, scores["further"])[varies]
        return scores

    def notes(self, scores: Array) -> list[str]:
        notes = self.ranks.notes(scores)
        if _shared_terms(scores):
            notes.append(
                "Most features share a non-monotone dependence on y, such as a common scale. The "
                "ranking discounts it; the scores and p-values do not."
            )
        return notes

    def inflation(self, scores: Array) -> float:
        """That of the first term, since the combined p-value does not follow a χ² law."""
        first = scores["terms"][:, 0]
        return inflation(first[~np.isnan(first)])

    def deflated(self, scores: Array, reference: Array) -> Floats:
        """Genomic control, term by term."""
        log_p, known = (
            np.hstack([each["terms"], each["further"]], dtype=np.float64)
            for each in (scores, reference)
        )
        first = self.inflation(reference)
        for term in range(log_p.shape[1]):
            tested = known[~np.isnan(known[:, term]), term]
            own = inflation(tested, _TAIL_QUANTILE) if term else first
            # A later term holds the first, whose inflation rules its far tail.
            log_p[:, term] = deflated(log_p[:, term], np.nanmax([own, first, 1]))
        return self._recombined(*np.hsplit(log_p, [scores["terms"].shape[1]]))

    def _recombined(self, terms: Floats, further: Array) -> Floats:
        ranks = combine(np.ascontiguousarray(terms), TERM_WEIGHTS[self.response.kind])
        ranks[np.isnan(terms).all(axis=1)] = np.nan
        return combine(np.column_stack([ranks, further]), _WEIGHTS)


def _log_p(strengths: Floats) -> Floats:
    """NaN for a column that could not be tested."""
    return np.where(strengths > -np.inf, -strengths, np.nan)


def _joined(strengths: list[Floats]) -> Floats:
    """The combined strengths of the first few parts, in arrays of any one shape."""
    if len(strengths) == 1:
        return strengths[0]
    log_p = _log_p(np.stack(strengths, axis=-1)).reshape(-1, len(strengths))
    joined = -combine(log_p, _WEIGHTS[: len(strengths)])
    joined[np.isnan(log_p).all(axis=1)] = -np.inf
    return joined.reshape(strengths[0].shape)


def _add_further_terms(scores: Array, log_p: Floats) -> None:
    scores["further"] = log_p[:, 1:]
    columns = np.flatnonzero(~np.isnan(log_p[:, 1:]).all(axis=1))
    combined = combine(log_p[columns], _WEIGHTS)
    scores["log_p"][columns], scores["strength"][columns] = combined, -combined
    scores["score"][columns] = np.abs(combined / math.log(10))
    winners = np.nanargmin(log_p[columns] - np.log(_WEIGHTS), axis=1)
    is_won = winners > 0
    scores["pattern"][columns[is_won]] = _PART_PATTERNS[winners[is_won]]


def _is_missing(cells: Array) -> Array:
    return np.isnan(cells).view(np.uint8)


def _recoded(copy: Block, recode: Callable[[Array], Array]) -> Block:
    """`recode` must take 0 to 0."""
    if not copy.is_sparse:
        return Block(recode(copy.values), copy.positions)
    values = copy.values.copy()
    values.data = recode(values.data)
    values.eliminate_zeros()
    return Block(values, copy.positions)


def _shared_terms(scores: Array) -> list[int]:
    """The later terms, if in most columns one of them is significant and far beyond the first."""
    terms = scores["terms"]
    if len(terms) < _FEWEST_TO_SHARE:
        return []
    beyond = scores["log_p"] < terms[:, 0] + math.log(0.1)
    if 2 * np.count_nonzero(beyond) <= len(terms):
        return []
    later = range(1, terms.shape[1])
    return [term for term in later if 2 * np.count_nonzero(terms[:, term] < 0) > len(terms)]
