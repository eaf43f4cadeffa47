"""Tests and standard errors for blocks of columns of a working model."""

from typing import NamedTuple

import numpy as np

from pyscreen._types import Floats, Positions
from pyscreen.selection.working import Refit, WorkingModel

_MOST_LEVERAGE = 0.9  # a row that is fitted exactly has no residual to inflate
_TINY = 1e-100


class Effects(NamedTuple):
    """What some terms or covariates do to the working model's index, each given all the others."""

    estimates: Floats  # per sd of a column; of several, the sd of what only they contribute
    std_errors: Floats
    z: Floats  # Wald's statistic; of several columns, the root of its χ²
    pvalues: Floats  # as if each had been chosen in advance
    error_df: Floats
    influence: Floats  # on each estimate, a row for each, of each independent unit


class Sandwich:
    """Two variances for each block, of which the larger counts.

    The model's own is wrong under unequal spread, overdispersion or related rows. The sandwich is
    right for those, but too small if a few rows carry a column. The sandwich's residuals are
    inflated for their leverage, and tests have Satterthwaite's df (after Bell and McCaffrey 2002).
    """

    def __init__(self, model: WorkingModel, refit: Refit, units: Positions | None) -> None:
        self.model, self.refit = model, refit
        self.order = self.starts = None
        if units is not None:
            self.order = np.argsort(units, kind="stable")
            self.starts = np.flatnonzero(np.diff(units[self.order], prepend=-1))
        # A unit's leverage is that of its weighted mean, which for one row is the usual one.
        weights = refit.weights
        masses = np.maximum(self.pooled(weights), _TINY)
        if units is None:
            leverages = np.einsum("ij,ij->i", refit.design, refit.directions) * weights
        else:
            sums = self.pooled(refit.design * weights[:, None])
            along = self.pooled(refit.directions * weights[:, None])
            leverages = np.einsum("ij,ij->i", sums, along) / masses
        leverages += masses / weights.sum()
        self.left = 1 - np.minimum(leverages, _MOST_LEVERAGE)

    def pooled(self, values: Floats) -> Floats:
        """Sums over the rows of each independent unit."""
        return values if self.starts is None else np.add.reduceat(values[self.order], self.starts)

    def effects(self, blocks: Positions, *, standardised: bool) -> Effects:
        """Each row of `blocks` names the columns of one, which are orthonormal times √n.

        If `standardised`, the target is the effect per sd of the population and not of the sample.
        """
        refit, n, count = self.refit, len(self.refit.weights), len(blocks)
        coef, directions = refit.coef[blocks], refit.directions[:, blocks]
        inverse, columns = (
            refit.inverse[blocks[:, :, None], blocks[:, None]],
            refit.design[:, blocks],
        )
        error_df = self._error_df(directions, refit.inverse.diagonal()[blocks])
        if blocks.shape[1] > 1:  # in an orthonormal basis of what the other columns leave of them
            mass = refit.weights.sum()
            roots = np.linalg.cholesky(np.linalg.inv(inverse) / mass)
            coef, directions = (
                roots.transpose(0, 2, 1) @ coef,
                np.einsum("nbi,bij->nbj", directions, roots),
            )
            inverse, columns = roots.transpose(0, 2, 1) @ inverse @ roots, directions * mass
        coef = coef.reshape(count, -1)
        influence = self.pooled(refit.influence(directions.reshape(n, -1)))
        influence = influence.reshape(-1, *coef.shape).transpose(1, 2, 0) / np.sqrt(self.left)
        robust = influence @ influence.transpose(0, 2, 1)
        own = np.einsum("bij,kl->bikjl", inverse, refit.dispersion).reshape(robust.shape)
        if refit.overdispersion is not None:
            own = own + np.einsum("nbi,n,nbj->bij", directions, refit.overdispersion, directions)
        z, pvalues = _wald(coef, own, robust, error_df)

        lengths = estimates = coef[:, 0]
        axes = np.ones(coef.shape)
        if coef.shape[1] > 1:  # E‖θ̂‖² = ‖θ‖² + the trace of its covariance
            lengths = np.linalg.norm(coef, axis=1)
            axes = coef / np.maximum(lengths, _TINY)[:, None]
            estimates = np.sqrt(np.maximum(lengths**2 - np.einsum("bii->b", robust), 0))
        shortfall = np.maximum(np.einsum("bi,bij,bj->b", axes, own - robust, axes), 0)
        influence = np.einsum("bi,bin->bn", axes, influence)
        if standardised:
            axes = axes.reshape(*blocks.shape, -1)
            # ∂ sd = (contribution² − sd²)/(2 n sd), for the sd of a block's contribution.
            contributions = np.einsum("nbi,bir->nbr", columns, axes)
            extra = np.einsum("nbr,nbr->nb", contributions, contributions)
            extra -= extra.sum(axis=0) / n
            extra *= lengths / (2 * n)
            directions = np.einsum("nbi,bi->nb", directions, axes[:, :, 0])
            extra += self.model.rank_influence(directions)
            influence += self.pooled(extra).T
        std_errors = np.sqrt(np.einsum("bn,bn->b", influence, influence) + shortfall)
        return Effects(
            estimates, std_errors, np.copysign(z, estimates), pvalues, error_df, influence
        )

    def _error_df(self, directions: Floats, variances: Floats) -> Floats:
        """(Σa)²/Σa² over the units' shares a of the variance, less what the fit has used."""
        whitened = directions * variances**-0.5
        shares = self.pooled(np.einsum("nbi,nbi->nb", whitened, whitened))
        if self.starts is not None:  # and those of an error that a unit's rows have in common
            shares += (self.pooled(whitened) ** 2).sum(axis=2)
        df = shares.sum(axis=0) ** 2 / np.einsum("nb,nb->b", shares, shares)
        return np.maximum(df * (self.left.sum() / len(self.left)), 1)


def _wald(coef: Floats, own: Floats, robust: Floats, error_df: Floats) -> tuple[Floats, Floats]:
    """Q = θᵀ own⁻¹ θ is a sum of χ²₁ weighted by the eigenvalues λ of own⁻¹ robust, and so about
    Σλ times a mean square on (Σλ)²/Σλ² df (Rao and Scott 1981).
    """
    from scipy.special import fdtrc

    df = coef.shape[1]
    if df == 1:
        z = np.abs(coef[:, 0]) / np.sqrt(np.maximum(own, robust).ravel() + _TINY)
        return z, fdtrc(1, error_df, z * z)
    values, vectors = np.linalg.eigh(own)
    whitening = vectors / np.sqrt(np.maximum(values, 1e-15 * values[:, -1:] + _TINY))[:, None]
    statistics = (np.einsum("bi,bij->bj", coef, whitening) ** 2).sum(axis=1)
    ratios = whitening.transpose(0, 2, 1) @ robust @ whitening + _TINY * np.eye(df)
    totals = np.einsum("bii->b", ratios)
    mean_squares = statistics / np.maximum(totals, df)
    pvalues = fdtrc(totals**2 / np.einsum("bij,bij->b", ratios, ratios), error_df, mean_squares)
    return np.sqrt(df * mean_squares), pvalues
