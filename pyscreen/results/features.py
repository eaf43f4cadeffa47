"""The base of the results about the features of one X and one y."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pyscreen.results.record import Record


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FeatureRecord(Record):
    """What a call was given.

    Attributes
    ----------
    method : str
    feature_names : tuple of str, or None if X had no names
    given_names : tuple of str
        The covariates, with a name for each indicator of a factor.
    n_samples, n_dropped : int
        The rows that were used, and those left out for a missing y or covariate.
    response : str
        How y was read, in words for a report.
    response_kind : {"ordered", "classes", "censored"}
        The same for a program. Two classes are "ordered".
    settings : dict
        The options of the call.
    notes : tuple of str
        What the user should know about the data.
    version : str
        Of pyscreen.
    """

    method: str
    feature_names: tuple[str, ...] | None
    given_names: tuple[str, ...]
    n_samples: int
    n_dropped: int
    response: str
    response_kind: Literal["ordered", "classes", "censored"]
    settings: dict[str, Any]
    notes: tuple[str, ...]
    version: str

    def _names_of(self, positions: Iterable[int]) -> list[str]:
        positions = positions.tolist() if isinstance(positions, np.ndarray) else positions
        if self.feature_names is None:
            return [f"x{position}" for position in positions]
        return [self.feature_names[position] for position in positions]

    def _data_lines(self, action: str) -> list[str]:
        given = f", given {', '.join(self.given_names)}" if self.given_names else ""
        dropped = f"; {self.n_dropped:,} incomplete rows were left out" if self.n_dropped else ""
        return [
            f"{action} on {self.n_samples:,} rows by {self.method}{given}",
            f"Response: {self.response}{dropped}",
        ]
