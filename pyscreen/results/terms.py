"""The parts of a fit: its terms, their tests, and the features that could stand in for them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pyscreen._types import Bools, Floats, Positions

NAME = "\0"  # where a feature's name goes in a pattern


class FittedTerm(NamedTuple):
    """One of `SelectResult.terms`.

    Attributes
    ----------
    kind : {"line", "curve", "factor", "gap", "product"}
    features : tuple of int
        The positions in X of the columns that it uses.
    label : str
        In plain words, such as "age: curved" or "dose × sex".
    df : int
        Its number of columns.
    estimate, pvalue : float
        As in `SelectResult.table`.
    evidence : float
        −log₁₀ of `pvalue`.
    """

    kind: str
    features: tuple[int, ...]
    label: str
    df: int
    estimate: float
    pvalue: float
    evidence: float


@dataclass(frozen=True, eq=False)
class DerivedTerm:
    """A term that is no straight line, with all that is needed to work it out on new rows."""

    shape: dict[str, Any]  # from `pyscreen.models.terms.Term.to_dict`
    coef: Floats  # of its columns; for classes, with a column for each
    pattern: str  # its label, with NAME for each feature's name


@dataclass(frozen=True, eq=False)
class Tests:
    """Arrays have an entry for each term and then for each covariate."""

    scale: str  # "normal scores", "class scores", or the link of a likelihood
    z: Floats
    pvalues: Floats  # as if each had been chosen in advance
    error_df: Floats
    n_tests: Floats  # the candidates from which each was chosen; 1 for a covariate
    thresholds: Floats  # that |estimate|/std_error had to pass; 0 for a covariate
    is_size: (
        Bools  # whether the estimate is the sd of several columns' contribution, and has no sign
    )
    sds: Floats  # of each single column, in the units of X
    covariance: Floats  # of the estimates


@dataclass(frozen=True, eq=False)
class StandIns:
    """The features of which one is the true one, with 95% confidence."""

    features: Positions
    shares: Floats
