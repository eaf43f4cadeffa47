"""The conditional score that screening and selection share."""

import numpy as np

from pyscreen._types import Array, Floats
from pyscreen.data.block import Block
from pyscreen.stats.products import column_products

# A vector lies in a span if less than this share of its sum of squares is left outside.
IN_SPAN = 1e-10


def unit_columns(values: Floats) -> Floats:
    """The columns centred and of length 1, whatever their magnitude; constant ones become 0."""
    scaled = np.ldexp(values, -np.frexp(np.abs(values).max(axis=0))[1])
    scaled -= scaled[0].copy()
    scaled -= scaled.mean(axis=0)
    lengths = np.linalg.norm(scaled, axis=0)
    return scaled / np.where(lengths > 0, lengths, 1)


def orthonormal_basis(covariates: Floats) -> Floats:
    """Orthonormal columns that span the centred covariates."""
    vectors, lengths, _ = np.linalg.svd(unit_columns(covariates), full_matrices=False)
    vectors = vectors[:, lengths**2 > IN_SPAN**2]
    return vectors - vectors.mean(axis=0)  # the weakest have drifted towards the constant


def project_off(basis: Floats, values: Floats) -> Floats:
    """What is left of `values` after least squares on a constant and an orthonormal basis."""
    centred = values - values.mean(axis=0)
    return centred - basis @ (basis.T @ centred)


def studentised(products: Floats, explained: Floats, observed: Array, freedom: int) -> Floats:
    """Scale `products` (columns by projected weights of length 1) to unit null variance.

    `explained` is each column's sum of squared products with the covariates' orthonormal basis.
    """
    total = np.maximum(observed - 1, 1)
    left = total - explained
    return products * np.sqrt(freedom / np.where(left > IN_SPAN * total, left, np.inf))[:, None]


class ConditionalScore:
    """X_k·w with both projected off [1, covariates], studentised, for each column of `weights`.

    This is the partial correlation times the root of its degrees of freedom, so it has mean 0 and
    variance 1 over permutations of the projected w. Missing cells count as the column's mean.
    """

    def __init__(self, covariates: Floats, weights: Floats) -> None:
        basis = orthonormal_basis(covariates)
        residuals = project_off(basis, unit_columns(weights))
        squares = np.einsum("ij,ij->j", residuals, residuals)
        residuals /= np.sqrt(np.where(squares > IN_SPAN**2, squares, np.inf))
        self.rank = basis.shape[1]
        self.freedom = len(basis) - 1 - self.rank
        self.directions = np.hstack([basis, residuals])

    def __call__(self, block: Block) -> Floats:
        """Columns by weights; 0 in the span of the covariates, and NaN for a column with ±inf."""
        return self.with_counts(block)[0]

    def with_counts(self, block: Block) -> tuple[Floats, Array]:
        """The same, and each column's number of observed rows."""
        records = column_products(block, self.directions)
        explained, products = np.split(records["products"], [self.rank], axis=1)
        squares = np.einsum("ij,ij->i", explained, explained)
        return studentised(products, squares, records["observed"], self.freedom), records[
            "observed"
        ]
