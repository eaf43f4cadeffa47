"""The model matrix of a support: the covariates' standardised columns, then its terms'."""

from itertools import accumulate, pairwise

import numpy as np

from pyscreen._caching import cached_property
from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.stats.projection import IN_SPAN


class ModelMatrix:
    """Arrays have a row for each column. One that earlier ones imply is left out, as in R's lm."""

    def __init__(self, candidates: Candidates, support: Support, covariates: Floats) -> None:
        """`covariates` are orthonormal rows that span the covariates and their curves."""
        self.n, self.support, self.covariates = candidates.n, tuple(sorted(support)), covariates
        self.parts = parts = candidates.fetch(candidates.given + self.support)
        self.winsorised = self._joined([part.winsorised for part in parts])
        self.gram = self.winsorised.dot(self.winsorised.T) / self.n
        self.precision, self.live = _inverse(self.gram)
        sizes = [len(part.values) for part in parts]
        if self.live is not None:
            self.winsorised = self.winsorised[self.live]
            self.gram = self.gram[np.ix_(self.live, self.live)]
            sizes = np.add.reduceat(self.live, [0, *accumulate(sizes[:-1])], dtype=int).tolist()
        self.sizes = sizes[len(candidates.given) :]  # of each term of `support`
        self.n_given = len(self.gram) - sum(self.sizes)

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
        rest = self.winsorised - self.winsorised.dot(self.covariates.T).dot(self.covariates)
        precision, live = _inverse(rest.dot(rest.T) / self.n)
        return (rest, precision, owners) if live is None else (rest[live], precision, owners[live])

    @property
    def df(self) -> int:
        """Of the residuals."""
        return self.n - 1 - len(self.covariates) - len(self.beyond_covariates[0])

    def residuals(self, vectors: Floats) -> Floats:
        """Of centred rows, after least squares on the columns and the covariates' curves."""
        if len(self.covariates):
            vectors = vectors - vectors.dot(self.covariates.T).dot(self.covariates)
        columns, precision, _ = self.beyond_covariates
        return vectors - (vectors.dot(columns.T).dot(precision) / self.n).dot(columns)


def _inverse(gram: Floats) -> tuple[Floats, Bools | None]:
    """Of the columns that add to those before them, and which those are unless it is all.

    Each column had a mean square of 1 before any projection.
    """
    try:
        precision: Array = np.linalg.inv(gram)
        if all(0 < each < 1 / IN_SPAN for each in precision.diagonal().tolist()):
            return precision, None
    except np.linalg.LinAlgError:
        pass
    live, lower = np.zeros(len(gram), bool), np.zeros_like(gram)
    for k in range(len(gram)):  # Cholesky's method, passing over the pivots that vanish
        column = gram[k:, k] - lower[k:, :k].dot(lower[k, :k])
        if column[0] > 10 * IN_SPAN:
            live[k], lower[k:, k] = True, column / np.sqrt(column[0])
    return np.linalg.inv(gram[np.ix_(live, live)]), live
