"""The model matrix of a support: the covariates' standardised columns, then its terms'."""

from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from pyscreen._kernels.matrices import invert, project_off
from pyscreen._types import Bools, Floats, Positions
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.stats.products import row_products
from pyscreen.stats.projection import IN_SPAN

_WORTH_SHARING = 1 << 20  # multiplications in a Gram matrix
_MOST_TERM_DF = 1 << 32


class ModelMatrix:
    """Arrays have a row for each column. One that earlier ones imply is left out, as in R's lm."""

    def __init__(
        self,
        candidates: Candidates,
        support: Support,
        covariates: Floats,
        earlier: ModelMatrix | None = None,
    ) -> None:
        """`covariates` are orthonormal rows that span the covariates and their curves.

        An `earlier` matrix supplies the products of the columns that it shares with this one.
        """
        self.n, self.support, self.covariates = candidates.n, tuple(sorted(support)), covariates
        self._terms = candidates.given + self.support
        self.parts = parts = candidates.fetch(self._terms)
        self.winsorised = self._joined([part.winsorised for part in parts])
        self.live: Bools | None = None
        self.gram = self._gram(earlier)
        self.precision, self.live = _inverse(self.gram)
        sizes = [len(part.values) for part in parts]
        if self.live is not None:
            self.winsorised = self.winsorised[self.live]
            self.gram = self.gram[np.ix_(self.live, self.live)]
            sizes = np.add.reduceat(self.live, [0, *accumulate(sizes[:-1])], dtype=int).tolist()
        self.sizes = sizes[len(candidates.given) :]  # of each term of `support`
        self.n_given = len(self.gram) - sum(self.sizes)

    def _gram(self, earlier: ModelMatrix | None) -> Floats:
        columns, k = self.winsorised, len(self.winsorised)
        if earlier is not None and k * k * self.n > _WORTH_SHARING:
            own, theirs, new = self._shared(earlier)
            if len(new) < k / 2:
                gram = np.empty((k, k))
                gram[np.ix_(own, own)] = earlier.gram[np.ix_(theirs, theirs)]
                gram[new] = row_products(columns[new], columns) / self.n
                gram[:, new] = gram[new].T
                return gram
        return row_products(columns, columns) / self.n

    def _keys(self) -> Positions:
        """For each column, a number that it has in every matrix."""
        sizes = np.array([len(part.values) for part in self.parts], np.intp)
        firsts = np.array(self._terms, np.intp) * _MOST_TERM_DF - (sizes.cumsum() - sizes)
        keys = firsts.repeat(sizes) + np.arange(sizes.sum())
        return keys if self.live is None else keys[self.live]

    def _shared(self, other: ModelMatrix) -> tuple[Positions, Positions, Positions]:
        """Where the columns of both are, here and in `other`; and where the rest are here."""
        own, theirs = (self._keys()[:, None] == other._keys()).nonzero()
        is_new = np.ones(len(self.winsorised), bool)
        is_new[own] = False
        return own, theirs, is_new.nonzero()[0]

    def fitted_to(self, other: ModelMatrix, beta: Floats) -> Floats:
        """The coefficients of least squares on the index that `beta` makes of `other`."""
        return self.precision.dot(self.winsorised.dot(beta.dot(other.winsorised))) / self.n

    def inherited(self, other: ModelMatrix, hessian: Floats) -> Floats:
        """A guess at a loss's Hessian in these columns, from that in `other`'s.

        A new column is a combination B of the shared ones, whose Hessian is H, plus a remainder
        with the Gram matrix R. That is given their mean curvature c, which makes B'HB + cR.
        """
        own, theirs, new = self._shared(other)
        guess = np.empty_like(self.gram)
        guess[np.ix_(own, own)] = shared = hessian[np.ix_(theirs, theirs)]
        if len(new):
            remainder = np.linalg.inv(self.precision[np.ix_(new, new)])
            slopes = -remainder.dot(self.precision[np.ix_(new, own)])
            curvature = abs(np.vdot(hessian, other.precision)) / len(hessian)
            guess[np.ix_(new, own)] = across = slopes.dot(shared)
            guess[np.ix_(own, new)] = across.T
            guess[np.ix_(new, new)] = across.dot(slopes.T) + curvature * remainder
        return guess

    def _joined(self, arrays: list[Floats]) -> Floats:
        return np.concatenate(arrays) if arrays else np.empty((0, self.n))

    @cached_property
    def values(self) -> Floats:
        if all(part.values is part.winsorised for part in self.parts):
            return self.winsorised
        values = self._joined([part.values for part in self.parts])
        return values if self.live is None else values[self.live]

    @cached_property
    def slices(self) -> dict[int, slice]:
        """Where each term's columns are."""
        ends = pairwise(accumulate(self.sizes, initial=self.n_given))
        return {term: slice(*pair) for term, pair in zip(self.support, ends, strict=True)}

    def nonzero(self, beta: Floats, pool: Support) -> Support:
        """Those of `pool` that have a coefficient."""
        values = (np.abs(beta).sum(axis=1) if beta.ndim > 1 else beta).tolist()
        slices = self.slices
        return tuple(term for term in pool if any(values[slices[term]]))

    def split(self, beta: Floats) -> list[Floats]:
        """A piece of `beta` for each of `parts`, with 0 for a column that was left out."""
        if self.live is not None:
            whole = np.zeros((len(self.live), *beta.shape[1:]))
            whole[self.live], beta = beta, whole
        ends = accumulate((len(part.values) for part in self.parts), initial=0)
        return [beta[start:stop] for start, stop in pairwise(ends)]

    @cached_property
    def beyond_covariates(self) -> tuple[Floats, Floats, Positions]:
        """The columns that are left once projected off the covariates' basis, their precision, and
        the term of each, which is −1 for a covariate."""
        owners = np.array([-1, *self.support]).repeat([self.n_given, *self.sizes])
        if not len(self.covariates):
            return self.winsorised, self.precision, owners
        project_off(rest := self.winsorised.copy(), self.covariates)
        precision, live = _inverse(rest.dot(rest.T) / self.n)
        return (rest, precision, owners) if live is None else (rest[live], precision, owners[live])

    @cached_property
    def df(self) -> int:
        """Of the residuals."""
        return self.n - 1 - len(self.covariates) - len(self.beyond_covariates[0])

    def residuals(self, vectors: Floats) -> Floats:
        """Of centred rows, after least squares on the columns and the covariates' curves."""
        vectors = np.array(vectors, order="C")
        rows = vectors if vectors.ndim > 1 else vectors[None]
        if len(self.covariates):
            project_off(rows, self.covariates)
        columns, precision, _ = self.beyond_covariates
        project_off(rows, columns, precision)
        return vectors


def _inverse(gram: Floats) -> tuple[Floats, Bools | None]:
    """Of the columns that add to those before them, and which those are unless it is all.

    Each column had a mean square of 1 before any projection.
    """
    precision = np.empty(gram.shape)
    if not invert(gram, 10 * IN_SPAN, precision):
        return precision, None
    live = precision.diagonal() > 0
    return precision[np.ix_(live, live)], live
