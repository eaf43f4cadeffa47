"""Whether a study has enough rows for a permutation test to find anything."""

import math

import numpy as np

from pyscreen._messages import Text
from pyscreen._types import Floats
from pyscreen.data.problem import Problem
from pyscreen.measures.measure import Measure

_LEVEL = 0.05
_FEW_ROWS = 30


def resolution_notes(problem: Problem, measure: Measure, qvalues: Floats) -> list[str]:
    response, n = problem.response, len(problem.response)
    if n > _FEW_ROWS or measure.name == "moderated" or qvalues.min() <= _LEVEL:
        return []
    counts = np.unique(response.values, return_counts=True)[1].tolist()
    # The chance of the one arrangement of y that fits best, or of it and its mirror image.
    least = math.prod(map(math.factorial, counts)) / math.factorial(n)
    least *= 2 if counts == counts[::-1] else 1
    if least * len(qvalues) <= _LEVEL:
        return []
    note = (
        "{n} rows are too few for a permutation test: a perfect feature has a p-value of about "
        "{least:.2g}, which cannot pass a 5% FDR among {p:,} features."
    )
    if response.kind == "ordered":
        note += ' Use {method}="moderated", which pools the variances across features.'
    return [Text(note, n=n, least=least, p=len(qvalues))]
