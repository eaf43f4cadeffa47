"""Sure independence screening (SIS) by the absolute Pearson correlation."""

from functools import cached_property

import numpy as np

from pyscreen._types import Array, Bools, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.response import Response
from pyscreen.measures.linear import LinearMeasure, centred_among
from pyscreen.stats.products import column_products
from pyscreen.stats.projection import as_doubles, unit_columns


class Pearson(LinearMeasure):
    name = "pearson"

    def weights_among(self, observed: Bools | None) -> tuple[Floats, None]:
        values = as_doubles(self.response.values[:, None])
        if observed is None:
            return unit_columns(values), None
        # In the units of the whole, as slopes need; but centred first, which keeps their digits.
        values = np.ldexp(values, -np.frexp(np.abs(values).max())[1])
        return centred_among(values, observed) / np.linalg.norm(values - values.mean()), None

    @cached_property
    def powers(self) -> Floats:
        squares = self.directions**2
        return np.hstack([self.directions, squares, squares * self.directions, squares**2])

    def products(self, block: Block) -> Array:
        return column_products(block, self.powers, 1)

    def incomplete_sums(self, block: Block, records: Array, columns: Positions) -> Floats:
        totals, observed = np.einsum("ij->j", self.powers), records["observed"][columns]
        first, second, third, fourth = (totals - records["gaps"][columns]).T
        mean = first / observed
        squares = second - mean * first
        cubes = third - mean * (3 * second - 2 * mean * first)
        fourths = fourth - mean * (4 * third - mean * (6 * second - 3 * mean * first))
        # Subtraction leaves too few digits if nearly all of y's variance is in the missing rows.
        is_exact = (squares > 1e-5 * totals[1]) & (fourths > 1e-7 * totals[3])
        product = np.where(is_exact, records["products"][columns, 0], np.nan)
        return np.array([product, squares, squares, cubes, fourths])


def finite_values(response: Response, method: str) -> Floats:
    """y as one column of doubles."""
    if np.isinf(response.values).any():
        raise ValueError(
            f"y holds an infinite value, but method {method!r} needs its mean and variance; "
            'replace the value, or use a rank method such as "omnibus" or "concordance"'
        )
    return as_doubles(response.values[:, None])
