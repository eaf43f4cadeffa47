"""What the screening driver asks of a measure."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.problem import Given
from pyscreen.data.response import Response
from pyscreen.stats.significance import deflated, inflation

# What a measure reports for each column. Constant and empty columns have a score and log_p of 0
# and a strength of -inf; a column that the measure cannot use because of ±inf has a score of NaN.
SCORES = np.dtype(
    [
        ("score", np.float64),  # what the user sees
        ("strength", np.float64),  # what is ranked: comparable whatever the ties and missing cells
        ("log_p", np.float64),  # natural logarithm
        ("effect", np.float64),  # signed: the method's correlation, or 0 where there is no order
        ("observed", np.int32),  # rows that are not missing
        ("pattern", np.int8),  # a position in PATTERNS
    ],
    align=True,
)
# More fields, of the measures that fit a line. They take y to be centred and of length 1.
SLOPE_FIELDS = (("slope", np.float64), ("slope_error", np.float64))
PATTERNS = ("", "increasing", "decreasing", "curved", "spread", "irregular", "classes", "missing")


class Measure(ABC):
    """Made once for a response, then called from many threads or pickled to other processes."""

    name: str
    cost: float = 1  # time for each cell, relative to a sort
    takes_classes: ClassVar[bool] = False
    takes_censored: ClassVar[bool] = False
    takes_given: ClassVar[bool] = False
    takes_nominal: ClassVar[bool] = False
    pools_features: bool = False  # `conclude` sets the p-values, and must see every feature

    def __init__(self, response: Response, given: Given | None, seed: int) -> None:
        self.response = response
        self.given = given
        self.seed = seed

    @abstractmethod
    def score(self, block: Block) -> Array:
        """One record for each column, with the fields of SCORES and any that `conclude` needs."""

    def conclude(self, scores: Array) -> Array:
        """Adjust the records in the light of all the columns that were scored."""
        return scores

    def inflation(self, scores: Array) -> float:
        """The inflation factor of the test statistics, among columns that vary."""
        return inflation(scores["log_p"])

    def deflated(self, scores: Array, reference: Array) -> Floats:
        """The log p-values under genomic control, with the inflation that `reference` shows."""
        factor = self.inflation(reference)
        return deflated(scores["log_p"], factor) if factor > 1 else scores["log_p"].copy()

    def notes(self, scores: Array) -> list[str]:
        """Anything about these scores that the user should be told."""
        return []

    @abstractmethod
    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        """Strengths under the null, as an array of columns by permutations.

        Under permutation b, the row at position i (see `Ranking`) is paired with the response at
        position `permutations[b, i]`. Only each permutation's `best` largest strengths need be
        right; the others may be too low.
        """
