"""What the records of selection share: named features, a table, a summary and a plot."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pyscreen.results.record import Record
from pyscreen.results.report import Report


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FeatureRecord(Record, ABC):
    kind = "features"

    method: str
    feature_names: tuple[str, ...] | None  # None if X had none
    given_names: tuple[str, ...]
    n_samples: int
    n_dropped: int  # rows left out for a missing y or covariate
    response: str
    settings: dict[str, Any]
    notes: tuple[str, ...]
    version: str

    @abstractmethod
    def table(self) -> dict[str, Any]: ...

    @abstractmethod
    def summary(self) -> Report: ...

    def to_frame(self, backend: str = "pandas") -> Any:
        """`table` as a "pandas", "polars" or "pyarrow" frame."""
        import narwhals

        return narwhals.from_dict(self.table(), backend=backend).to_native()  # type: ignore[arg-type]

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the result and return the matplotlib axes: see `pyscreen.plots.plot`."""
        from pyscreen.plots import plot

        return plot(self, *args, **options)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _names_of(self, positions: Iterable[int]) -> list[str]:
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
