"""The conditional test for relatives: a mixed model, with V = hK + (1 − h)I for y's covariance.

Both sides are whitened by V's Cholesky factor, so each column gets its exact score variance.
"""

import copy
import math
from typing import NamedTuple

import numpy as np

from pyscreen._messages import InputError
from pyscreen._types import Array, Floats, Positions
from pyscreen.stats.conditional import ResidualTest, ScoreTest, Tester
from pyscreen.stats.outcome import Outcome
from pyscreen.stats.projection import Projection
from pyscreen.stats.scores import CONTINUOUS, COUNT, Batch

_SHARES = np.array([0.0, 0.02, 0.15, 0.5, 0.9])  # of h, at which the likelihood is worked out
_COMPONENTS = 8  # of K, along which y's variance may differ
_PANEL = 48  # BLAS gives a column the same bits in any panel of a multiple of this width
# A later score is whitened only if its z is above this, when its variance is guessed from the
# first score's. Set by benchmarks/study_related.py.
_WORTH_WHITENING = 2.0


class VarianceShares(NamedTuple):
    """The fit of y's scores under the whole kinship, which serves each part of it."""

    share: float  # h, of the first score
    innovations: Floats  # the later scores' residuals, each whitened under its own h
    components: Floats


def variance_shares(kinship: Array, projection: Projection, scores: Floats) -> VarianceShares:
    """By REML: −2 log L = log|V| + log|B'V⁻¹B| + df log(y'Py), on a grid and then between."""
    from scipy.interpolate import CubicSpline

    design = np.column_stack([np.ones(len(scores)), projection.basis])
    both, size = np.hstack([design, projection.residuals(scores)]), design.shape[1]
    deviances, residuals = [], []
    for share in _SHARES:
        factor = _factor(kinship, share)
        if factor is None and share <= _SHARES[2]:
            raise InputError(
                "{kinship} is far from positive semi-definite, as a covariance must be"
            )
        if factor is None:
            break
        whitened = _whitened(factor, both.T).T.astype(np.float64)
        basis, triangle = np.linalg.qr(whitened[:, :size])
        residuals.append(whitened[:, size:] - basis @ (basis.T @ whitened[:, size:]))
        log_det = 2 * np.log(np.abs(np.append(factor.diagonal(), triangle.diagonal()))).sum()
        squares = np.maximum((residuals[-1] ** 2).sum(axis=0), 1e-300)
        deviances.append(log_det + projection.df * np.log(squares))
    # On this scale the likelihood is nearly a parabola.
    nodes = np.arcsin(np.sqrt(_SHARES[: len(deviances)]))
    grid = np.linspace(0, nodes[-1], 200)
    best = grid[CubicSpline(nodes, np.array(deviances)[:, 0])(grid).argmin()]
    own = [residuals[k][:, b] for b, k in enumerate(np.argmin(deviances, axis=0))]
    return VarianceShares(math.sin(best) ** 2, np.array(own).T[:, 1:], _components(kinship))


class MixedTest(ScoreTest):
    """The arguments share one order of the rows, and `order` has their positions."""

    batch_cells = 1 << 20

    def __init__(
        self,
        kinship: Array,
        fit: VarianceShares,
        order: Positions,
        projection: Projection,
        scores: Floats,
    ) -> None:
        n, self.order, self.count = len(order), order, scores.shape[1]
        share = fit.share
        while (factor := _factor(kinship, share)) is None:
            share *= 0.9
        self.factor, residuals = factor, projection.residuals(scores)
        whitened = _whitened(factor, np.vstack([np.ones(n), residuals[:, 0], projection.basis.T]))
        # A reflection turns the whitened constant into a constant again, as the kernels need.
        mirror = whitened[0] / np.linalg.norm(whitened[0]) + n**-0.5
        self.mirror = (mirror * math.sqrt(2) / np.linalg.norm(mirror)).astype(np.float32)
        turned = self._reflected(np.vstack([whitened[1:], fit.innovations.T])).T.astype(np.float64)
        inner = Projection.linear(turned[:, 1 : 1 + projection.rank])
        innovations = inner.residuals(np.delete(turned, np.s_[1 : 1 + projection.rank], axis=1))
        # Where ancestry sets the share of cases, it sets y's variance too.
        pattern, trust = projection.extended(fit.components).pattern(innovations**2)
        variances = np.maximum((innovations**2).mean(axis=0) + trust * pattern, 0)
        self.inner: ScoreTest = ResidualTest(Outcome(innovations, inner, variances))
        self.residuals = residuals[np.argsort(order)]
        self._set_weights()

    def _set_weights(self) -> None:
        turned = self._reflected(self.inner.weights.T)
        self.weights = np.empty_like(self.residuals)
        self.weights[self.order] = _whitened(self.factor, turned, transposed=True).T

    def _reflected(self, rows: Array) -> Array:
        return rows - np.einsum("ji,i->j", rows, self.mirror)[:, None] * self.mirror

    def tester(self) -> Tester:
        from scipy.special import log_ndtr

        inner, lengths = self.inner.tester(), np.linalg.norm(self.inner.weights, axis=0)
        n, weights = (
            len(self.weights),
            (self.weights[self.order] / np.where(lengths, lengths, np.nan)).T,
        )
        weights = np.ascontiguousarray(weights, np.float32)

        def exactly(rows: Array, is_continuous: Array) -> tuple[Array, Floats]:
            whitened = self._reflected(_whitened(self.factor, rows))
            batch, evidence = Batch.of(whitened), self.blank(len(rows), 1)
            batch.header[:, CONTINUOUS] = is_continuous
            inner(batch, evidence)
            means = whitened.mean(axis=1)
            variances = np.einsum("ji,ji->j", whitened, whitened) / n - means * means
            return evidence, np.maximum(variances, 1e-30)

        def test(batch: Batch, out: Array) -> None:
            scores = batch.dense(n, np.float32)
            first, variances = exactly(scores[0], batch.header[:, CONTINUOUS])
            out["df"], out["sd_ratio"] = first["df"], first["sd_ratio"] / np.sqrt(variances)
            for name in ("r", "log_p", "left"):
                out[name][:, :1] = first[name]
            for a in range(1, len(scores)):
                z = np.einsum("ji,bi->jb", scores[a], weights) / np.sqrt(variances)[:, None]
                z[batch.header[:, COUNT] <= a] = np.nan
                out["r"][:, a], out["log_p"][:, a] = z / n**0.5, log_ndtr(-np.abs(z)) + math.log(2)
                if len(worth := np.flatnonzero((np.abs(z) > _WORTH_WHITENING).any(axis=1))):
                    later, _ = exactly(scores[a, worth], np.zeros(len(worth)))
                    out["r"][worth, a], out["log_p"][worth, a] = (
                        later["r"][:, 0],
                        later["log_p"][:, 0],
                    )

        return test

    def permuted(self, permutation: Positions) -> ScoreTest:
        """The whitened residuals are shuffled, which leaves relatives alike in y."""
        shuffled = copy.copy(self)
        shuffled.inner = self.inner.permuted(permutation)
        shuffled._set_weights()
        return shuffled


def _factor(kinship: Array, share: float) -> Array | None:
    """V's lower Cholesky factor, in Fortran's order; None if V is not positive definite."""
    from scipy.linalg.lapack import spotrf

    covariance = (kinship * np.float32(share)).T
    np.einsum("ii->i", covariance)[:] += 1 - share
    if not share:
        return covariance
    factor, failed = spotrf(covariance, lower=True, clean=False, overwrite_a=True)
    return None if failed else factor


def _whitened(factor: Array, rows: Array, *, transposed: bool = False) -> Array:
    """L⁻¹x, or L⁻ᵀx, for each of the rows."""
    from scipy.linalg.blas import strsm

    panel = np.zeros((-(-len(rows) // _PANEL) * _PANEL, rows.shape[1]), np.float32)
    panel[: len(rows)] = rows
    return strsm(1, factor, panel.T, lower=True, trans_a=transposed, overwrite_b=True).T[
        : len(rows)
    ]


def _components(kinship: Array) -> Floats:
    """Nearly K's leading eigenvectors, by subspace iteration."""
    vectors = np.random.default_rng(0).standard_normal(
        (len(kinship), min(_COMPONENTS, len(kinship) // 20))
    )
    for _ in range(4):
        vectors = np.linalg.qr(kinship @ vectors.astype(np.float32))[0]
    return vectors.astype(np.float64)
