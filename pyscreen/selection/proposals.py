"""Shortlists of the derived terms that may pay: curves, gaps and products."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.models.terms import Curve, Gap, Product, Term
from pyscreen.screening.pair_scan import PairScan
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.selection.ebic import Criterion
from pyscreen.selection.evidence import on_one_df
from pyscreen.selection.scans import CURVE_DFS, curve_deviances, factor_chi_squares, gap_deviances
from pyscreen.selection.settings import Settings

PAIR_BUDGET = 1e9  # rows times pairs that are scanned unasked
_PREDICTING_BUDGET = 1500  # times n²: on few rows, a pair without main effects cannot pass
_MOST_PARTS = 5  # of a product
_MOST_PRODUCT_DF = 24
_MOST_FOR_TRIPLES = 16  # features in a model whose triples are all tried
_ROWS_PER_DF = 10  # the least, for a curve or a product
_VECTORS_AT_ONCE = 32  # in one pass over X
_LISTED = 8  # of each kind
# A scan's deviance is rough, so terms this far below their threshold are tested exactly too.
_SLACK = 4.0  # set by study_selection


class Proposal(NamedTuple):
    kind: str
    features: tuple[int, ...]  # among the candidates, ascending
    df: int  # of a curve
    choices: float  # how many ways there were to choose its form and its features in the model


class Proposer:
    def __init__(self, candidates: Candidates, criterion: Criterion, settings: Settings) -> None:
        self.candidates, self.criterion, self.settings = candidates, criterion, settings
        self.positions = candidates.problem.candidates
        # Curves and products are shortlisted on a sample of a tall X, and tested on all its rows.
        self.sample = self.candidates
        self.sampled: Positions | slice = slice(None)
        if settings.interactions != "all":
            self.sample, self.sampled = self.candidates.sample
        self.paired: int = 0  # the most features among which every pair was scanned
        self._numbers: dict[tuple[str, tuple[int, ...], int], int | None] = {}
        self._parts: dict[int, Term] = {}
        self._promise = np.zeros(self.candidates.p)
        self._pair_scan: tuple[Positions, PairScan] | None = None

    def number(self, proposal: Proposal) -> int | None:
        """Of the term, which is derived when first asked for. None if the rows cannot bear it."""
        key = kind, features, df = proposal[:3]
        if key not in self._numbers:
            sources = {self.positions.item(k): self.candidates.source(k) for k in features}
            term: Term
            if kind == "product":
                parts = [self._part(k) for k in features]
                if math.prod(part.df for part in parts) > self._most_df(_MOST_PRODUCT_DF):
                    return self._numbers.setdefault(key, None)
                term = Product.of(parts, sources)
            else:
                (source,) = sources.items()
                term = Gap.of(*source) if kind == "gap" else Curve.of(*source, df)
            if kind == "curve" and term.df == 1:
                return self._numbers.setdefault(key, None)
            self._numbers[key] = number = self.candidates.register(term, sources)
            self.criterion.derive(number, features, proposal.choices)
        return self._numbers[key]

    def _most_df(self, limit: int) -> int:
        return min(limit, max(self.candidates.n // _ROWS_PER_DF, 2))

    def _part(self, feature: int) -> Term:
        if feature not in self._parts:
            if self.candidates.is_factor[feature]:
                self._parts[feature] = self.candidates.term(feature)
            else:
                source = self.candidates.source(feature)
                self._parts[feature] = Curve.of(self.positions.item(feature), source, 1)
        return self._parts[feature]

    def _listed(self, margins: Floats) -> Iterator[tuple[int, ...]]:
        """Where the best few of an array are."""
        flat = margins.ravel()
        near = np.flatnonzero(flat > -_SLACK)
        for k in near[np.argsort(-flat[near], kind="stable")[:_LISTED]].tolist():
            yield tuple(map(int, np.unravel_index(k, margins.shape)))

    def _thresholds(self, support: Support, reused: float, new: float) -> Floats:
        """For each feature's derived term, given the choices if it is in the model, and if not."""
        thresholds = np.full(self.candidates.p, self.criterion.for_derived(1, new))
        thresholds[self.criterion.features(support)] = self.criterion.for_derived(0, reused)
        return thresholds

    def singles(self, support: Support, residuals: Floats) -> Iterator[Proposal]:
        """Curves and gaps. `residuals` are uncorrelated rows of mean square 1."""
        inside = self.criterion.features(support)
        forms = sum(df <= self._most_df(CURVE_DFS[-1]) for df in CURVE_DFS)
        size = max(len(inside), 1)
        deviances = curve_deviances(self.sample, residuals[:, self.sampled])[:, :forms]
        self._promise = np.maximum(self._promise, deviances[:, 0])
        margins = deviances - self._thresholds(support, forms * size, forms)[:, None]
        margins[deviances == 0] = -np.inf
        if len(support) == 1 and not self.candidates.is_factor[inside[0]]:
            margins[inside[0]] = 0  # ranks among like rows cannot see a bend in the index itself
        for k, form in self._listed(margins):
            yield Proposal("curve", (k,), CURVE_DFS[form], forms * (size if k in inside else 1))
        if (deviances := gap_deviances(self.candidates, residuals)).any():
            margins = np.where(
                deviances > 0, deviances - self._thresholds(support, size, 1), -np.inf
            )
            for (k,) in self._listed(margins):
                yield Proposal("gap", (k,), 1, size if k in inside else 1)

    def products(self, support: Support, residuals: Floats) -> Iterator[Proposal]:
        """Of a feature or a product in the model with any one more, and of three in the model."""
        inside = self.criterion.features(support)
        residuals, scores = residuals[:, self.sampled], {k: self._scores(k) for k in inside}
        bases: dict[Support, Floats] = {(k,): columns for k, columns in scores.items()}
        for term in support:
            if 1 < len(features := self.criterion.features((term,))) < _MOST_PARTS:
                bases[tuple(features)] = self._scores(term)
        bases = {k: v for k, v in bases.items() if len(v) <= self._most_df(_MOST_PRODUCT_DF)}
        if not bases:
            return
        reused = len(bases) * len(inside) / 2
        margins = self._product_deviances(list(bases.values()), residuals)
        margins -= self._thresholds(support, reused, len(bases))
        for own, base in zip(margins, bases, strict=True):
            own[list(base)] = -np.inf
        for row, k in self._listed(margins):
            features = sorted([*list(bases)[row], k])
            yield Proposal("product", tuple(features), 1, reused if k in inside else len(bases))
        numeric = [k for k in inside if len(scores[k]) == 1]
        if 3 <= len(numeric) <= _MOST_FOR_TRIPLES:
            yield from self._triples(
                numeric, np.concatenate([scores[k] for k in numeric]), residuals
            )

    def _scores(self, term: int) -> Floats:
        return self.candidates.fetch((term,))[0].winsorised[:, self.sampled]

    def _product_deviances(self, bases: list[Floats], residuals: Floats) -> Floats:
        """Of each base times each candidate: Σ x·(base·r), over the root of Σ (base·r)²."""
        candidates = self.sample
        squares, df = np.zeros((2, len(bases), candidates.p))
        pieces = [
            (k, column, r) for k, base in enumerate(bases) for column in base for r in residuals
        ]
        for start in range(0, len(pieces), _VECTORS_AT_ONCE):
            some = pieces[start : start + _VECTORS_AT_ONCE]
            weights = np.array([column * r for _, column, r in some])
            weights -= weights.sum(axis=1)[:, None] / candidates.n
            weights /= np.sqrt(np.maximum(np.einsum("ij,ij->i", weights, weights), 1e-300))[:, None]
            found, own_df = candidates.products(weights) ** 2, np.ones(candidates.p)
            if candidates.has_factors:
                between, own_df[candidates.is_factor] = factor_chi_squares(candidates, weights)
                found[candidates.is_factor] = candidates.n * between
            for (k, _, _), column in zip(some, found.T, strict=True):
                squares[k] += column
                df[k] += own_df
        if df.max() > 1:
            squares = on_one_df(squares, df)
            squares[df > self._most_df(_MOST_PRODUCT_DF) * len(residuals)] = 0
        return squares

    def _triples(
        self, features: list[int], scores: Floats, residuals: Floats
    ) -> Iterator[Proposal]:
        size = len(features)
        squares = np.zeros((size, size, size))
        for k in range(size - 2):
            later = scores[k + 1 :]
            for r in residuals:
                weighted = later * (scores[k] * r)
                variances = np.maximum((weighted * weighted).dot((later * later).T), 1e-300)
                squares[k, k + 1 :, k + 1 :] += weighted.dot(later.T) ** 2 / variances
        choices = math.comb(size, 3)
        margins = on_one_df(np.triu(squares, 1), len(residuals))
        margins -= self.criterion.for_derived(0, choices)
        for at in self._listed(margins):
            if at[0] < at[1] < at[2]:
                yield Proposal("product", tuple(features[k] for k in at), 1, choices)

    def pairs(self, support: Support, residuals: Floats, scores: Floats) -> Iterator[Proposal]:
        """Products of two features outside the model."""
        if self.candidates.p < 2:
            return
        inside, threshold = (
            self.criterion.features(support),
            self.criterion.for_derived(2, 0.5),
        )
        residuals = residuals[:, self.sampled]
        scan = self._scan_among(self._promising(residuals, scores))
        # Several residuals may share the evidence.
        least = math.sqrt(max(threshold / math.sqrt(len(residuals)) - _SLACK, 0))
        for vector in residuals:
            found = scan.above(self.sample.by_row(vector - vector.mean()), least, 8 * _LISTED)
            pairs = np.sort(self.positions.searchsorted(scan.sides.columns[found.sides]), axis=1)
            for pair in list(dict.fromkeys(map(tuple, pairs.tolist())))[:_LISTED]:
                choices = len(inside) if set(pair) & set(inside) else 0.5
                yield Proposal("product", pair, 1, choices)

    def _promising(self, residuals: Floats, scores: Floats) -> Positions:
        """As many as the budget allows: those that move the residuals, or their variance, most."""
        candidates = self.sample
        budget = PAIR_BUDGET * candidates.n / self.candidates.n
        if self.settings.goal == "predict":
            budget = min(budget, _PREDICTING_BUDGET * candidates.n**2)
        count = max(int(math.sqrt(2 * budget / candidates.n)), 2)
        if self.settings.interactions == "all" or count >= candidates.p:
            return self.positions
        squares = (residuals * residuals).sum(axis=0)
        squares -= squares.sum() / candidates.n
        squares /= math.sqrt(squares.dot(squares) / candidates.n) or 1
        promise = self._promise + curve_deviances(candidates, squares[None])[:, 0]
        promise += scores * scores
        return self.positions[np.sort(np.argsort(-promise, kind="stable")[:count])]

    def _scan_among(self, columns: Positions) -> PairScan:
        self.paired = len(columns)
        if self._pair_scan is None or not np.array_equal(self._pair_scan[0], columns):
            features, execution = self.sample.problem.features, self.sample.execution
            self._pair_scan = columns, PairScan(features, columns, execution)
        return self._pair_scan[1]
