"""The span of the covariates and a growing model, and every candidate's score given it."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from pyscreen._kernels.matrices import extend_basis, unit_residuals
from pyscreen._types import Floats
from pyscreen.selection.candidates import Candidates, Support
from pyscreen.stats.projection import IN_SPAN, studentised

APART = 100 * IN_SPAN  # the share of its variance that a new term must have outside the model


class Span:
    """A growing model costs only its new columns: their products with X are remembered."""

    def __init__(self, candidates: Candidates, covariates: Floats) -> None:
        """`covariates` are orthonormal rows that every basis begins with."""
        self.candidates, self.n = candidates, candidates.n
        self._room = np.empty((len(covariates) + 8, self.n))  # the basis is its first rows
        self._room[: len(covariates)] = covariates
        self._terms: Support = ()
        self._ends = [len(covariates)]  # the size of the basis before each term, and after all
        self._explained = np.zeros(candidates.p)  # by the first `_counted` rows of the basis
        self._counted = 0
        self._observed = candidates.moments["observed"].astype(np.float64)

    def basis(self, support: Support) -> Floats:
        """Orthonormal rows that span the covariates and the winsorised columns of `support`."""
        wanted = self.candidates.given + support
        if wanted[: len(self._terms)] != self._terms:
            shared = 0
            while shared < len(wanted) and wanted[shared] == self._terms[shared]:
                shared += 1
            self._terms, self._ends = wanted[:shared], self._ends[: shared + 1]
            if self._counted > self._ends[-1]:
                self._explained, self._counted = np.zeros(self.candidates.p), 0
        for term in wanted[len(self._terms) :]:
            self._append(term, self._extended(term, APART / 2))
        return self._room[: self._ends[-1]]

    def independent(
        self, support: Support, offered: Iterable[int], most: int, apart: float = APART
    ) -> Support:
        """The first `most` of `offered` that are not in the span of `support` and one another.

        After the first, each must have the share `apart` of its variance outside that span.
        """
        self.basis(support)
        start = len(self._terms)
        offered = iter(offered)
        while batch := list(islice(offered, max(most - len(self._terms) + start, 0))):
            self.candidates.fetch(batch)  # in one read
            for term in batch:
                end = self._extended(term, apart if len(self._terms) > start else APART)
                # A factor must leave half of the rows for the residuals.
                if end == self._ends[-1] + 1 or self._ends[-1] < end <= self.n // 2:
                    self._append(term, end)
        return self._terms[start:]

    def _append(self, term: int, end: int) -> None:
        self._terms += (term,)
        self._ends.append(end)

    def _extended(self, term: int, apart: float) -> int:
        """Write what is new in the term after the basis, by Gram–Schmidt; return where it ends."""
        size = self._ends[-1]
        for column in self.candidates.fetch((term,))[0].winsorised:
            if size == len(self._room):
                self._room = np.concatenate([self._room, np.empty_like(self._room)])
            size += extend_basis(self._room, size, column) > apart * self.n
        return size

    def residuals(self, support: Support, vectors: Floats) -> Floats:
        """The rows, projected off the span and of length 1."""
        unit_residuals(vectors := np.array(vectors, order="C"), self.basis(support))
        return vectors

    def scores(self, support: Support, residuals: Floats) -> Floats:
        """Each column's |conditional score| given `support`, for each row of `residuals`."""
        basis, count = self.basis(support), len(residuals)
        products = self.candidates.products(np.concatenate([residuals, basis[self._counted :]]))
        for column in products.T[count:]:
            self._explained += column * column
        self._counted = len(basis)
        df = self.n - 1 - len(basis)
        return np.abs(studentised(products[:, :count], self._explained, self._observed, df))
