"""The one projection off the covariates, and the conditional score that is built on it."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pyscreen._types import Array, Floats
from pyscreen.data.block import Block
from pyscreen.stats.products import column_products

# A vector lies in a span if less than this share of its sum of squares is left outside.
IN_SPAN = 1e-10
_WELL_CONDITIONED = 20
_LARGEST_EXPONENT = 1023
_SMALL_TRIANGLE = 64
_LITTLE_LOST = 0.5  # the share of its squares with which a projected vector keeps its digits
_FEW_VECTORS, _LARGE_BASIS = 4, 1 << 17


def as_doubles(values: Array) -> Floats:
    """A copy with the same distances down each column, even between integers beyond 2^53."""
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8:
        values = (values - values.min(axis=0)).view(np.uint64)
    return values.astype(np.float64, order="F")


def unit_columns(values: Floats) -> Floats:
    """The columns centred and of length 1, whatever their magnitude; constant ones become 0."""
    exponents = np.frexp(np.maximum(values.max(axis=0), -values.min(axis=0)))[1]
    scaled = values * np.ldexp(1.0, np.minimum(-exponents, _LARGEST_EXPONENT))
    scaled -= scaled[0].copy()
    scaled -= scaled.mean(axis=0)
    lengths = np.sqrt(np.einsum("i...,i...->...", scaled, scaled))
    scaled /= np.where(lengths > 0, lengths, 1)
    return scaled


def orthonormal_basis(covariates: Floats) -> Floats:
    """Orthonormal columns that span the centred covariates."""
    if not covariates.size:
        return covariates
    return orthonormal(unit_columns(covariates), IN_SPAN)


def orthonormal(columns: Floats, shortest: float) -> Floats:
    """A basis of centred columns, without the directions in which they are under `shortest`."""
    gram = columns.T @ columns
    with suppress(np.linalg.LinAlgError):
        # Cholesky's way is thrice as quick as Householder's, but squares the condition number.
        inverse = _inverse_of_lower(np.linalg.cholesky(gram))
        if np.abs(inverse).max(initial=0) < _WELL_CONDITIONED:
            return _times_lower(inverse, columns.T).T
    vectors, triangle = np.linalg.qr(columns)
    if (np.abs(triangle.diagonal()) <= shortest).any():
        rotation, lengths, _ = np.linalg.svd(triangle, full_matrices=False)
        vectors = vectors @ rotation[:, lengths > shortest]
    return vectors - vectors.mean(axis=0)  # the weakest have drifted towards the constant


def _inverse_of_lower(triangle: Array) -> Array:
    """By halves, since NumPy would take the triangle for a full matrix."""
    if len(triangle) <= _SMALL_TRIANGLE:
        return np.linalg.inv(triangle)
    half, inverse = len(triangle) // 2, np.zeros_like(triangle)
    inverse[:half, :half] = first = _inverse_of_lower(triangle[:half, :half])
    inverse[half:, half:] = second = _inverse_of_lower(triangle[half:, half:])
    inverse[half:, :half] = -second @ (triangle[half:, :half] @ first)
    return inverse


def _times_lower(triangle: Array, rows: Floats) -> Floats:
    """triangle @ rows, in bands that skip most of its zeros."""
    product = np.empty(rows.shape)
    for top in range(0, len(triangle), 2 * _SMALL_TRIANGLE):
        stop = top + 2 * _SMALL_TRIANGLE
        np.matmul(triangle[top:stop, :stop], rows[:stop], out=product[top:stop])
    return product


def project_off(basis: Floats, values: Floats) -> Floats:
    """What is left of `values` after least squares on a constant and an orthonormal basis."""
    centred = values - values.mean(axis=0)
    if values.ndim == 2 and 0 < values.shape[1] <= _FEW_VECTORS and basis.size > _LARGE_BASIS:
        # For a product of two matrices, BLAS would first copy the basis.
        return np.array([each - basis @ (each @ basis) for each in centred.T.copy()]).T
    return centred - basis @ (basis.T @ centred)


@dataclass(frozen=True)
class Projection:
    """Least squares on a constant and `basis`, whose columns are centred and orthonormal."""

    basis: Floats

    @classmethod
    def linear(cls, covariates: Floats) -> Projection:
        """On the covariates as they are. `stats.basis.condition_on` lets their effects bend."""
        return cls(orthonormal_basis(covariates))

    @property
    def rank(self) -> int:
        return self.basis.shape[1]

    @property
    def df(self) -> int:
        """The dimension of the residuals. A t test of one more column has one fewer."""
        return len(self.basis) - 1 - self.rank

    @property
    def leverages(self) -> Floats:
        return 1 / len(self.basis) + np.einsum("ij,ij->i", self.basis, self.basis)

    def residuals(self, values: Floats) -> Floats:
        """Of a vector, or of each column; exact zeros for one that the basis explains."""
        left = project_off(self.basis, values)
        return left * ((left**2).sum(axis=0) > 1e-18 * (values**2).sum(axis=0))

    def pattern(self, values: Floats) -> tuple[Floats, Floats]:
        """The fit of each column about its mean, and James and Stein's factor 1 − 1/F for it."""
        pattern = self.basis @ (self.basis.T @ values)
        fitted = (pattern**2).sum(axis=0) / max(self.rank, 1)
        noise = ((values - values.mean(axis=0) - pattern) ** 2).sum(axis=0) / max(self.df, 1)
        is_real = fitted > np.maximum(noise, IN_SPAN * (values**2).sum(axis=0))
        return pattern, np.where(is_real, 1 - noise / np.maximum(fitted, 1e-300), 0)

    def extended(self, columns: Floats) -> Projection:
        """On these columns too, less any that add nothing. The present basis stays in front."""
        left = project_off(self.basis, unit_columns(columns))
        new = orthonormal(left, IN_SPAN**0.5)
        if np.linalg.eigvalsh(left.T @ left).min(initial=1) < _LITTLE_LOST:
            # Once more, as normalising has magnified what rounding left of the basis.
            new = project_off(self.basis, new)
        return Projection(np.vstack([self.basis.T, new.T]).T)


def equivalent_z(z: Floats, df: float | Floats) -> Floats:
    """The normal deviate with the tail of a studentised score z = r √df, under Student's law.

    Wallace's (1959) approximation, z² = −(df − 1.5) log(1 − r²).
    """
    share = np.minimum(z * z / np.maximum(df, 1), 1 - 1e-15)
    return np.copysign(np.sqrt(-np.maximum(df - 1.5, 0) * np.log1p(-share)), z)


def studentised(products: Floats, explained: Floats, observed: Array, df: int) -> Floats:
    """Scale `products` (columns by projected weights of length 1) to unit null variance.

    `explained` is each column's sum of squared products with the covariates' orthonormal basis.
    """
    total = np.maximum(observed - 1, 1)
    left = total - explained
    return products * np.sqrt(df / np.where(left > IN_SPAN * total, left, np.inf))[:, None]


class ConditionalScore:
    """X_k·w with both projected off [1, covariates], studentised, for each column of `weights`.

    This is the partial correlation times the root of its degrees of freedom, so it has mean 0 and
    variance 1 over permutations of the projected w. Missing cells count as the column's mean.
    """

    def __init__(self, projection: Projection, weights: Floats) -> None:
        self.rank, self.df = projection.rank, projection.df
        residuals = unit_columns(projection.residuals(unit_columns(weights)))
        self.directions = np.hstack([projection.basis, residuals])

    def __call__(self, block: Block) -> Floats:
        """Columns by weights; 0 in the span of the covariates, and NaN for a column with ±inf."""
        return self.with_counts(block)[0]

    def with_counts(self, block: Block) -> tuple[Floats, Array]:
        """The same, and each column's number of observed rows."""
        records = column_products(block, self.directions)
        explained, products = np.split(records["products"], [self.rank], axis=1)
        squares = np.einsum("ij,ij->i", explained, explained)
        observed = records["observed"]
        return studentised(products, squares, observed, self.df), observed
