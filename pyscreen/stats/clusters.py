"""The conditional test for rows in groups, which rests on the groups' being independent.

Bell and McCaffrey (2002), Bias reduction in standard errors for linear regression with multi-stage
samples, Survey Methodology 28(2).
"""

import copy
from typing import NamedTuple

import numpy as np

from pyscreen._kernels.clusters import WEIGHT_MULTIPLE, ClusterProjector
from pyscreen._types import Array, Floats, Positions
from pyscreen.stats.conditional import LATER_GATE, LIGHT_KURTOSIS, ScoreTest, Table, Tester
from pyscreen.stats.projection import IN_SPAN, Projection
from pyscreen.stats.scores import Batch
from pyscreen.stats.shrinkage import GuardedPrior, log_t_tail

# These were set by benchmarks/study_related.py.
_CORRELATIONS = 0.1, 0.9  # the range of the working correlation within a group
_BETWEEN_CORRELATION = 0.5  # where y cannot tell, being constant in each group
_MANY_GROUPS = 30
_CAP_OVER_MEAN, _CAP_SHARES = 2.0, (0.05, 0.27)  # of the information that one group may hold
_ORDINARY = 1.5  # a later term with a smaller t² cannot matter
_LEAST_LATER_SHARE = 0.2  # of the first score's design effect, that a higher one has
_PLENTY_DF = 200  # with more, the other features have nothing to add


class Working(NamedTuple):
    """M, which in group g is scales[g] × (I − shrinkage[g] × 11')."""

    labels: Array  # ascending
    scales: Floats
    shrinkage: Floats

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, np.searchsorted(self.labels, np.arange(len(self.scales))))

    def __call__(self, values: Floats) -> Floats:
        common = self.shrinkage[:, None] * self.sums(values)
        return self.scales[self.labels, None] * (values - common[self.labels])

    def fit(self, design: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """A basis B of the design with B'MB = I, and the scores' residuals."""
        basis = design @ np.linalg.inv(np.linalg.cholesky(design.T @ self(design))).T
        return basis, scores - basis @ (basis.T @ self(scores))


class Sandwich(NamedTuple):
    """What the kernel reads. A padded array has a column for each score of y, and then one more."""

    table: Table  # of MB, whose products with x are its coefficients
    sizes: Floats
    row_weights: Floats  # the scale of each row's group
    shared: Floats  # scale × shrinkage, so that x'Mx = Σ row_weight x² − Σ shared (group sum)²
    between: Floats  # the weights of the squared group sums in the part of x'Mx between groups
    within_df: float
    within_weight: float  # the mean of the part within groups, for a variance of 1
    weights: Floats  # w = Mỹ, then 1; padded
    loads: Floats  # each group's products of B with the weights; padded
    shares: Floats  # of U, that each group's part has for its mean under a true effect; padded
    factors: Floats  # of the squared errors, in U's variance; padded
    df: Floats  # of that variance; 0 for a score that cannot be tested
    information: Floats  # ỹ'Mỹ
    squares: Floats  # w'w
    totals: Floats  # the squared group sums of w; 0 if groups are too few to tell x's share
    is_between: bool  # y is constant in each group
    is_pooled: bool  # and the groups are so few that they must share one variance


class ClusterTest(ScoreTest):
    """A score test under a working random intercept, with a t law on the groups' own spread."""

    more_evidence = "f", "design_effect", "log_floor"

    def __init__(
        self, labels: Array, projection: Projection, scores: Floats, is_between: bool
    ) -> None:
        self.labels, self.projection, self.count = labels, projection, scores.shape[1]
        self.order = order = np.argsort(labels, kind="stable")
        self.model, residuals = _sandwich(
            labels[order], Projection(projection.basis[order]), scores[order], is_between
        )
        back = np.argsort(order)
        self.residuals, self.weights = residuals[back], self.model.weights[back, : self.count]
        self.pools_features = bool(self.model.df.min() < _PLENTY_DF)
        self.priors: dict[tuple[int, int], GuardedPrior] = {}

    def tester(self) -> Tester:
        projector = ClusterProjector(self.model, _ORDINARY, LATER_GATE, LIGHT_KURTOSIS)

        def test(batch: Batch, out: Array) -> None:
            more = (out[name] for name in self.more_evidence)
            projector.test(batch, out["r"], out["log_p"], out["sd_ratio"], *more)
            out["df"] = len(self.weights)

        return test

    def permuted(self, permutation: Positions) -> ScoreTest:
        """Each group's residuals keep or change their sign together."""
        model = self.model
        signs = np.random.default_rng(permutation).choice([-1.0, 1.0], len(model.sizes))
        scores = self.residuals * signs[self.labels, None]
        flipped = ClusterTest(self.labels, self.projection, scores, model.is_between)
        flipped.priors = self.priors
        return flipped

    def pooled(self, evidence: Array) -> ScoreTest:
        """Each term's design effect, the cost of the grouping, is alike in most features."""
        learnt, effects = copy.copy(self), evidence["design_effect"]
        learnt.priors = {
            (a, b): GuardedPrior.fitted(effects[:, a, b], float(self.model.df[b]))
            for a, b in np.ndindex(effects.shape[1:])
            # The product of two higher scores is so skewed that a group's own spread must judge it.
            if self.model.df[b] > 0 and not (a and b)
        }
        return learnt

    def revise(self, evidence: Array) -> None:
        for (a, b), prior in self.priors.items():
            f, effects, floors = (evidence[name][:, a, b] for name in self.more_evidence)
            shrunken, df = prior.posterior(effects, self.model.df[b])
            if a and self.model.is_pooled:
                # Groups far apart have all but fixed ranks, whose higher scores can tie by chance.
                first = evidence["design_effect"][:, 0, b]
                shrunken = np.fmax(shrunken, _LEAST_LATER_SHARE * first)
            known = np.isfinite(effects) & (shrunken > 0)
            f[known] *= effects[known] / shrunken[known]
            df[~known] = self.model.df[b]
            log_p = evidence["log_p"][:, a, b]
            log_p[~np.isnan(f)] = 0
            worth = f > (_ORDINARY if a + b else 0)
            log_p[worth] = np.maximum(log_t_tail(f[worth], df[worth]), floors[worth])

    def notes(self) -> list[str]:
        model, prior = self.model, self.priors.get((0, 0))
        where = "is constant in each" if model.is_between else "varies within them"
        if not model.df.any():
            return [f"The {len(model.sizes):,} groups are too few to test anything here."]
        pooled = f", and borrows {prior.prior.df:.0f} from other features" if prior else ""
        return [
            f"The rows are in {len(model.sizes):,} groups, and y {where}. Each test's variance has "
            f"{model.df[0]:,.0f} df{pooled}."
        ]

    def r_errors(self, evidence: Array) -> Floats:
        return np.abs(evidence["r"][:, 0, 0]) / np.sqrt(evidence["f"][:, 0, 0])


def _sandwich(
    labels: Array, projection: Projection, scores: Floats, is_between: bool
) -> tuple[Sandwich, Floats]:
    n, sizes = len(labels), np.bincount(labels).astype(np.float64)
    design = np.column_stack([np.full(n, n**-0.5), projection.basis])
    scores, is_pooled = projection.residuals(scores), is_between and len(sizes) < _MANY_GROUPS
    correlation = _BETWEEN_CORRELATION if is_between else _intraclass(labels, sizes, scores[:, 0])
    working = Working(labels, np.ones(len(sizes)), correlation / (1 + (sizes - 1) * correlation))
    if not is_pooled:
        working = _capped(working, working.fit(design, scores)[1])
    basis, residuals = working.fit(design, scores)
    weights = working(residuals)
    parts = working.sums(weights * residuals)
    information, with_one = parts.sum(axis=0), np.column_stack([weights, np.ones(n)])
    loads = np.stack([working.sums(with_one * vector[:, None]) for vector in basis.T], axis=1)
    shares, factors, df = np.zeros_like(parts), np.zeros_like(parts), np.zeros(len(information))
    for b in np.flatnonzero(information > 0):
        # Were M⁻¹ the covariance of x: each part's variance, its loads, and its covariance with U.
        own, load, cross = parts[:, b], loads[:, :, b], parts[:, b]
        if is_pooled:
            own = sizes / (working.scales * (1 - sizes * working.shrinkage))
            load, cross = loads[:, :, -1], working.sums(residuals)[:, b]
        shares[:, b] = cross / information[b]
        taken = np.column_stack([load, cross / np.sqrt(information[b])])
        factors[:, b], df[b] = _unbiased(own, taken, information[b], is_pooled)
    weighted = working(basis)
    model = Sandwich(
        table=Table.of(weighted[:, 1:], weighted[:, :0], weighted[:, 0]),
        sizes=sizes,
        row_weights=working.scales[labels],
        shared=working.scales * working.shrinkage,
        between=working.scales * (1 / sizes - working.shrinkage),
        within_df=(within_df := max(n - len(sizes) - projection.rank, 1)),
        within_weight=max(
            float(working.scales @ (sizes - 1)) * within_df / max(n - len(sizes), 1), 1e-9
        ),
        weights=_padded(with_one, len(df)),
        loads=_padded(loads, len(df)),
        shares=_padded(shares, len(df)),
        factors=_padded(factors, len(df)),
        df=df,
        information=information,
        squares=(weights**2).sum(axis=0),
        totals=(working.sums(weights) ** 2).sum(axis=0) * (len(sizes) >= _MANY_GROUPS),
        is_between=is_between,
        is_pooled=is_pooled,
    )
    return model, residuals


def _intraclass(labels: Array, sizes: Floats, residuals: Floats) -> float:
    """The share of the variance that is not within the groups."""
    within = residuals - (np.bincount(labels, residuals) / sizes)[labels]
    variance = within @ within / max(len(labels) - len(sizes), 1)
    return float(np.clip(1 - variance / max(residuals.var(ddof=1), 1e-300), *_CORRELATIONS))


def _capped(working: Working, residuals: Floats) -> Working:
    """No group may hold so much of the information that the others cannot judge its variance."""
    information = working.sums(working(residuals) * residuals)[:, 0]
    held, even = information, 1 / len(information)
    most = max(np.clip(_CAP_OVER_MEAN * even, *_CAP_SHARES), 1.2 * even)
    for _ in range(12):
        held = np.minimum(information, most * held.sum())
    return working._replace(scales=np.divide(held, information, out=working.scales, where=held > 0))


def _unbiased(own: Floats, taken: Floats, variance: float, is_pooled: bool) -> tuple[Floats, float]:
    """Factors k for which Σ k e² has the mean `variance`, and Satterthwaite's df for that sum.

    The errors e have the covariance C = diag(own) − taken taken'.
    """
    lost = (taken**2).sum(axis=1)
    left = np.where(own - lost > 1e4 * IN_SPAN * own.mean(), own - lost, 0)
    if not left.any():
        return left, 0
    factors = np.divide(
        1 if is_pooled else own, own if is_pooled else left, out=0 * own, where=left > 0
    )
    if not is_pooled:
        # With 1 / (1 − 2h) for a share h, the sum is unbiased whatever each group's variance
        # (Hartley, Rao and Kiefer 1969), as it must be if the groups' own slopes differ.
        shares = np.minimum(own / variance, 0.42)
        factors *= (1 - shares) / (1 - 2 * shares)
    factors *= variance / (factors @ left)
    # df = tr(KC)² / tr((KC)²)
    inner = (taken.T * factors) @ taken
    return factors, variance**2 / (factors**2 @ (own * (own - 2 * lost)) + (inner**2).sum())


def _padded(values: Floats, count: int) -> Floats:
    room = np.zeros((*values.shape[:-1], (count // WEIGHT_MULTIPLE + 1) * WEIGHT_MULTIPLE))
    room[..., : values.shape[-1]] = values
    return room
