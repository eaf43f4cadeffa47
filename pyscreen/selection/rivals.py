"""The columns that could take a selected feature's place: near-duplicates and stand-ins.

With the feature left out, each candidate is weighted by exp(deviance/2), which is its posterior
chance of being the one that matters if exactly one does. The stand-ins are the fewest that hold
95% of the weight, as in a credible set of fine-mapping (Maller and others 2012). The deviances are
those of least squares on the model's working response, so one pass over X serves every feature.
"""

import numpy as np

from pyscreen._types import Bools, Floats, Positions
from pyscreen.models.terms import Curve, Gap, Line, Product, Sources, Term
from pyscreen.selection.candidates import Support
from pyscreen.selection.columns import whitened
from pyscreen.selection.criterion import without
from pyscreen.selection.evidence import on_one_df
from pyscreen.selection.model import Model
from pyscreen.selection.scans import factor_chi_squares
from pyscreen.stats.projection import IN_SPAN

NEAR_DUPLICATE = 0.95  # the least absolute correlation
CONFIDENCE = 0.95
MOST_STAND_INS = 100
# A column that keeps more of its deviance beside the feature has an effect of its own instead.
_MOST_OWN_SHARE = 0.5
_HOPELESS = 30.0  # a deviance this far behind leaves a share of e⁻¹⁵
# Factors, and rivals for a place in a curve or a product, are tried only if they correlate.
_LEAST_CORRELATION, _MOST_TRIED = 0.5, 20


class Rivals:
    def __init__(self, model: Model, support: Support) -> None:
        self.model, self.support, self.candidates = model, support, model.candidates
        self.features = features = model.criterion.features(support)
        candidates, matrix = self.candidates, model.matrix(support)
        self.correlations = np.zeros((len(features), candidates.p))
        self.has_correlates = candidates.has_correlates(features, _LEAST_CORRELATION)
        if not self.has_correlates:
            return
        self.columns, self.precision, self.owners = matrix.beyond_covariates
        self.scores = model.working_response(support)
        self.scores = self.scores - self.scores.sum(axis=1)[:, None] / matrix.n
        self.residuals = matrix.residuals(self.scores)
        self.rss = np.vdot(self.residuals, self.residuals) / matrix.n
        self.behind = self.rss * np.expm1(_HOPELESS / max(matrix.df, 1))
        vectors = [self.residuals, self.columns]
        if self.columns is not matrix.winsorised or self.owners.tolist() != features:
            vectors.append(np.array([part.winsorised[0] for part in candidates.fetch(features)]))
        products = candidates.products(np.concatenate(vectors))
        products /= np.sqrt(matrix.n * np.maximum(candidates.moments["observed"] - 1, 1))[:, None]
        products[candidates.is_factor] = products[features] = 0
        self.with_residuals = products[:, : len(self.scores)]
        self.with_columns = products[:, len(self.scores) :][:, : len(self.columns)]
        self.correlations = np.abs(products[:, -len(features) :].T)
        self.correlations[candidates.is_factor[features]] = 0

    def duplicates(self) -> tuple[tuple[int, ...], ...]:
        """For each selected feature, the positions of the columns that nearly repeat it."""
        positions = self.model.problem.candidates
        return tuple(tuple(positions[row >= NEAR_DUPLICATE].tolist()) for row in self.correlations)

    def stand_ins(self) -> list[tuple[Positions, Floats]]:
        """For each selected feature, its stand-ins' positions and shares, best first."""
        model, positions, found = self.model, self.model.problem.candidates, []
        if not self.has_correlates:
            return [(positions[[k]], np.ones(1)) for k in self.features]
        uses = {term: model.criterion.features((term,)) for term in self.support}
        slopes = self.precision.dot(self.with_columns.T).T  # column-major, as the products are
        left = np.maximum(1 - np.einsum("ij,ij->i", slopes, self.with_columns), IN_SPAN)
        beta = self.scores.dot(self.columns.T).dot(self.precision) / self.candidates.n
        alone = self._unrivalled(slopes, left, beta)
        for feature, correlations in zip(self.features, self.correlations, strict=True):
            own = [term for term, used in uses.items() if feature in used]
            if own == [feature] and feature in alone:
                found.append((positions[[feature]], np.ones(1)))
                continue
            if own == [feature]:
                rivals, deviances = self._for_own_term(feature, slopes, left, beta)
            else:
                rivals, deviances = self._for_derived(feature, own, _closest(correlations))
            if model.related is not None and len(rivals) > 1:  # the rows hold less than they seem
                gain = max(model.gain(without(self.support, k), k) for k in own)
                deviances *= min(gain / max(deviances[0], 1e-9), 1)
            kept, shares = _credible(deviances, rivals == feature)
            found.append((positions[rivals[kept]], shares))
        return found

    def _unrivalled(self, slopes: Floats, left: Floats, beta: Floats) -> set[int]:
        """Lines that no column comes near, found for all at once as in `_for_own_term`."""
        if self.candidates.has_factors or len(beta) > 1:
            return set()
        lengths, own = self.precision.diagonal(), beta[0] ** 2 / self.precision.diagonal()
        gained = np.square(self.with_residuals + slopes * (beta[0] / lengths))
        gained /= left[:, None] + slopes * slopes / lengths
        gained *= self.with_residuals**2 / left[:, None] < _MOST_OWN_SHARE * gained
        return set(self.owners[gained.max(axis=0) <= np.maximum(own - self.behind, 0)].tolist())

    def _deviances(self, gained: Floats, total: float, df: Floats | int = 1) -> Floats:
        """From the mean squares that terms of `df` columns explain, out of `total`."""
        indices, rows = self.model.n_indices, self.model.matrix(self.support).df
        deviances = -indices * rows * np.log(np.maximum(1 - gained / max(total, 1e-300), 1e-12))
        return on_one_df(deviances, df) if np.any(df != 1) else deviances

    def _for_own_term(
        self, feature: int, slopes: Floats, left: Floats, beta: Floats
    ) -> tuple[Positions, Floats]:
        """The feature and then its rivals, with their deviances, when it is a line or a factor.

        With m an orthonormal basis of what it adds to the rest, a column x in its place has the
        product x·r + (x·m)(m·y) with the residuals, and `left` + |x·m|² of its squares left.
        """
        at = np.flatnonzero(self.owners == feature)
        block = self.precision[at][:, at]
        whitener = block**-0.5 if len(at) == 1 else np.linalg.inv(np.linalg.cholesky(block)).T
        along, effects = slopes[:, at].dot(whitener), beta[:, at].dot(whitener)
        own = np.vdot(effects, effects)
        gained = np.square(self.with_residuals + along.dot(effects.T)).sum(axis=1)
        gained /= left + np.square(along).sum(axis=1)
        rivals = np.flatnonzero(gained > (own - self.behind if len(at) == 1 else 0))
        beside = np.square(self.with_residuals[rivals]).sum(axis=1) / left[rivals]
        rivals = rivals[beside < _MOST_OWN_SHARE * gained[rivals]]
        gained, df = np.append(own, gained[rivals]), np.ones(len(rivals) + 1)
        df[0] = len(at)
        if self.candidates.has_factors and own > 0:
            added = effects[np.abs(effects).sum(axis=1).argmax()].dot(whitener.T)
            for factor, explained, rank in self._factors(feature, added.dot(self.precision[at])):
                rivals, gained, df = (
                    np.append(rivals, factor),
                    np.append(gained, explained),
                    np.append(df, rank),
                )
        return np.append(feature, rivals), self._deviances(gained, self.rss + own, df)

    def _factors(self, feature: int, direction: Floats) -> list[tuple[int, float, int]]:
        """Those that go with what the feature adds, with what each would explain and its df."""
        candidates, added = self.candidates, direction.dot(self.columns)
        between, df = factor_chi_squares(candidates, added[None] / np.linalg.norm(added))
        closeness = np.zeros(candidates.p)
        closeness[candidates.is_factor] = np.sqrt(np.maximum(between[:, 0] - df / candidates.n, 0))
        closeness[self.features] = 0
        close, found = _closest(closeness).tolist(), []
        for factor, part in zip(close, candidates.fetch(close), strict=True):
            gained, rank = self._explained(without(self.support, feature), part.winsorised)
            if self._explained(self.support, part.winsorised)[0] < _MOST_OWN_SHARE * gained:
                found.append((factor, gained, rank))
        return found

    def _explained(self, support: Support, columns: Floats) -> tuple[float, int]:
        """The mean square of the scores that `columns` explain beyond `support`, and their rank."""
        matrix = self.model.matrix(support)
        columns = matrix.residuals(columns)
        squares, axes = np.linalg.eigh(columns.dot(columns.T))
        kept = squares > IN_SPAN * matrix.n
        products = axes[:, kept].T.dot(columns.dot(self.scores.T))
        return float((products**2 / squares[kept, None]).sum()) / matrix.n, int(kept.sum())

    def _for_derived(
        self, feature: int, own: list[int], close: Positions
    ) -> tuple[Positions, Floats]:
        """The same for a feature in curves or products, by putting each rival in all of them."""
        if not len(close):
            return np.array([feature]), np.zeros(1)
        model, candidates, positions = self.model, self.candidates, self.model.problem.candidates
        rest, rivals = tuple(k for k in self.support if k not in own), np.append(feature, close)
        used = [*model.criterion.features(tuple(own)), *close.tolist()]
        sources, found = {positions.item(k): candidates.source(k) for k in used}, []
        for new in positions[rivals].tolist():
            terms = [
                _substituted(candidates.term(k), positions.item(feature), new, sources) for k in own
            ]
            columns = [whitened(term.derive(sources), term.means).values for term in terms]
            found.append(self._explained(rest, np.concatenate(columns))[0])
        total = self.rss + found[0]
        return rivals, self._deviances(np.array(found), total)


def _closest(correlations: Floats) -> Positions:
    close = np.flatnonzero(correlations >= _LEAST_CORRELATION)
    return close[np.argsort(-correlations[close], kind="stable")[:_MOST_TRIED]]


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
    if len(deviances) == 1:
        return np.zeros(1, np.intp), np.ones(1)
    shares = np.exp((deviances - deviances.max()) / 2)
    shares /= shares.sum()
    order = np.argsort(-shares, kind="stable")
    last = order[shares[order[:-1]].cumsum().searchsorted(CONFIDENCE)]
    is_kept = shares[order] >= shares[last] * (1 - 1e-6)
    is_kept[MOST_STAND_INS:] = False
    kept = order[is_kept | is_selected[order]]
    return kept, shares[kept]
