"""The columns that could take a selected feature's place: near-duplicates and stand-ins.

With the feature left out, each candidate is weighted by exp(deviance/2), which is its posterior
chance of being the one that matters if exactly one does. The stand-ins are the fewest that hold
95% of the weight, as in a credible set of fine-mapping (Maller and others 2012).
"""

import numpy as np

from pyscreen._types import Bools, Floats, Positions
from pyscreen.models.terms import Curve, Gap, Line, Product, Sources, Term
from pyscreen.selection.candidates import Support
from pyscreen.selection.columns import whitened
from pyscreen.selection.criterion import without
from pyscreen.selection.elimination import ScoredModel
from pyscreen.selection.model import Model
from pyscreen.stats.projection import IN_SPAN, equivalent_z

NEAR_DUPLICATE = 0.95  # the least absolute correlation
CONFIDENCE = 0.95
MOST_STAND_INS = 100
_HOPELESS = 16.0  # a deviance this far behind leaves a share of e⁻⁸
_STRONG = 500.0  # a deviance that no feature without a correlate of 0.5 could lose
# For a feature in a curve or a product, only its closest correlates are tried.
_LEAST_CORRELATION, _MOST_TRIED = 0.5, 20


class Rivals:
    """One pass over X finds the few features that have rivals worth a refit."""

    def __init__(self, model: Model, support: Support) -> None:
        self.model, self.support, self.candidates = model, support, model.candidates
        self.features = features = model.criterion.features(support)
        candidates, matrix = self.candidates, model.matrix(support)
        self.columns, self.precision = matrix.beyond_covariates
        self.correlations = np.zeros((len(features), candidates.p))
        # Strong lines without a correlate need no pass over a tall X.
        self.is_clear = (
            (
                list(matrix.support) == features
                and not candidates.has_correlates(features, _LEAST_CORRELATION)
                and model.gain(without(support, weakest := model.weakest(support)), weakest)
                > _STRONG
            )
            if isinstance(model, ScoredModel)
            else False
        )
        if self.is_clear:
            return
        scores = model.response_scores()
        self.scores = scores - scores.sum(axis=1)[:, None] / matrix.n
        self.residuals = matrix.residuals(self.scores)
        vectors = [self.residuals, self.columns]
        is_plain = self.columns is matrix.winsorised and list(matrix.support) == features
        if not is_plain or len(self.columns) != len(features):
            vectors.append(np.array([part.winsorised[0] for part in candidates.fetch(features)]))
        products = candidates.products(np.concatenate(vectors))
        products /= np.sqrt(matrix.n * np.maximum(candidates.moments["observed"] - 1, 1))[:, None]
        products[candidates.is_factor] = products[features] = 0
        self.with_residuals = products[:, : len(scores)]
        self.with_columns = products[:, len(scores) :][:, : len(self.columns)]
        self.correlations = np.abs(products[:, -len(features) :].T)
        self.correlations[candidates.is_factor[features]] = 0

    def duplicates(self) -> tuple[tuple[int, ...], ...]:
        """For each selected feature, the positions of the columns that nearly repeat it."""
        positions = self.model.problem.candidates
        return tuple(tuple(positions[row >= NEAR_DUPLICATE].tolist()) for row in self.correlations)

    def stand_ins(self) -> list[tuple[Positions, Floats]]:
        """For each selected feature, its stand-ins' positions and shares, best first."""
        found, contested = [], set() if self.is_clear else self._contested()
        for feature, correlations in zip(self.features, self.correlations, strict=True):
            own = [k for k in self.support if feature in self.model.criterion.features((k,))]
            rest = tuple(k for k in self.support if k not in own)
            rivals, deviances = np.array([feature]), np.zeros(1)
            if own != [feature]:
                close = np.flatnonzero(correlations >= _LEAST_CORRELATION)
                close = close[np.argsort(-correlations[close], kind="stable")[:_MOST_TRIED]]
                if len(close):
                    rivals = np.append(feature, close)
                    deviances = np.array([self._in_place(rest, own, feature, k) for k in rivals])
            elif feature in contested:
                scores = self.model.scores(rest, None)[:, 0]
                rivals = np.flatnonzero((scores > 0) | (np.arange(len(scores)) == feature))
                deviances = equivalent_z(scores[rivals], self.model.matrix(rest).df) ** 2
            kept, shares = _credible(deviances, rivals == feature)
            found.append((self.model.problem.candidates[rivals[kept]], shares))
        return found

    def _contested(self) -> set[int]:
        """The features that some other could replace, by least squares on y's scores.

        With m the unit vector along what a line adds to the rest, a column x in its place has the
        product x·r + (x·m)(m·y) with the residuals, and 1 − R² + (x·m)² of its squares left.
        """
        matrix, factors = self.model.matrix(self.support), self.candidates.is_factor
        lines = [k for k in self.features if k in self.support and not factors[k]]
        if matrix.live is not None or len(self.columns) < sum(matrix.sizes) or self.model.related:
            return set(self.features)
        at = [matrix.slices[k].start - len(matrix.gram) for k in lines]  # from the end
        directions = self.precision[:, at] / np.sqrt(self.precision.diagonal()[at])
        along = self.with_columns.dot(directions)
        explained = np.einsum("ij,ij->i", self.with_columns.dot(self.precision), self.with_columns)
        left = np.maximum(1 - explained[:, None] + along * along, IN_SPAN)
        effects = self.scores.dot(self.columns.T).dot(directions) / matrix.n
        gained = sum(
            (products[:, None] + along * own) ** 2
            for products, own in zip(self.with_residuals.T, effects, strict=True)
        )
        variance = max(np.vdot(self.residuals, self.residuals) / matrix.n, 1e-300)
        lost = (effects * effects).sum(axis=0) - (gained / left).max(axis=0)
        is_close = lost < variance * np.expm1(_HOPELESS / matrix.df)
        close = {k for k, each in zip(lines, is_close.tolist(), strict=True) if each}
        return close | {k for k in self.features if factors[k]}

    def _in_place(self, rest: Support, own: list[int], feature: int, rival: int) -> float:
        """The deviance of the feature's terms together, with `rival` in its place."""
        model, candidates, positions = self.model, self.candidates, self.model.problem.candidates
        used = {*model.criterion.features(tuple(own)), int(rival)}
        sources = {positions.item(k): candidates.source(k) for k in used}
        old, new = positions.item(feature), positions.item(rival)
        terms = [_substituted(candidates.term(k), old, new, sources) for k in own]
        columns = np.concatenate(
            [whitened(term.derive(sources), term.means).values for term in terms]
        )
        if model.related is not None:
            return model.related.deviance(rest, columns)
        matrix = model.matrix(rest)
        residuals = matrix.residuals(np.atleast_2d(model.residuals(rest)))
        return model.test(rest, matrix.residuals(columns), residuals)


def _substituted(term: Term, old: int, new: int, sources: Sources) -> Term:
    if old == new or old not in term.features:
        return term
    if isinstance(term, Product):
        return Product.of([_substituted(part, old, new, sources) for part in term.parts], sources)
    if isinstance(term, Gap):
        return Gap.of(new, sources[new])
    return Curve.of(new, sources[new], 1 if isinstance(term, Line) else term.df)


def _credible(deviances: Floats, is_selected: Bools) -> tuple[Positions, Floats]:
    """The selected feature is always among them, and so is any that ties with the last."""
    shares = np.exp((deviances - deviances.max()) / 2)
    shares /= shares.sum()
    order = np.argsort(-shares, kind="stable")
    last = order[min(shares[order].cumsum().searchsorted(CONFIDENCE), len(order) - 1)]
    is_kept = (shares[order] >= shares[last] * (1 - 1e-6)) & (
        np.arange(len(order)) < MOST_STAND_INS
    )
    kept = order[is_kept | is_selected[order]]
    return kept, shares[kept]
