"""Distance correlation screening (DC-SIS)."""

import numpy as np

from pyscreen._kernels.distances import DistanceScanner
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block
from pyscreen.data.problem import Given
from pyscreen.data.response import Response
from pyscreen.measures.measure import SCORES, Measure
from pyscreen.measures.pearson import finite_values
from pyscreen.measures.tie_blocks import LISTED, OBSERVED, tie_blocks


class DistanceCorrelation(Measure):
    """The sample distance correlation of Székely, Rizzo and Bakirov, between 0 and 1."""

    name = "dcor"
    cost = 3

    def __init__(self, response: Response, given: Given | None, seed: int) -> None:
        super().__init__(response, given, seed)
        values = finite_values(response, self.name)[response.ranking.rows, 0]
        values = np.ldexp(values, -np.frexp(np.abs(values).max())[1])
        self.values = values - values[len(values) // 2]

    def score(self, block: Block) -> Array:
        scores, scanner = np.zeros(block.shape[1], SCORES), DistanceScanner(self.values)
        for chunk in tie_blocks(block, self.response.ranking, levels=True):
            part = scores[chunk.columns]
            scanner.score(chunk, part["score"], part["strength"], part["log_p"])
            part["effect"] = part["score"]
            part["observed"] = chunk.header[:, OBSERVED]
        return scores

    def permuted(self, block: Block, permutations: Positions, best: int) -> Floats:
        scanner = DistanceScanner(self.values)
        strengths = np.empty((block.shape[1], len(permutations)))
        for chunk in tie_blocks(block, self.response.ranking, levels=True):
            full = chunk.header[:, LISTED] == len(self.values)
            null = np.full((np.count_nonzero(full), len(permutations)), -np.inf)
            whole, others = (chunk._replace(header=chunk.header[part]) for part in (full, ~full))
            scores, found = np.empty((2, len(full)))
            scanner.score(whole, scores, found, None, permutations, null)
            strengths[chunk.columns][full] = null
            for number, moved in enumerate(() if full.all() else others.permuted(permutations)):
                scanner.score(moved, scores, found)
                strengths[chunk.columns][~full, number] = found[: len(others.header)]
        return strengths
