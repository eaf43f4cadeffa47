"""What all results share: they are frozen, print as a report, and convert to plain data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, is_dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np

from pyscreen.results.encoding import damaged, dumps, loads
from pyscreen.results.migrations import FORMAT_VERSION, migrated
from pyscreen.results.report import Report
from pyscreen.results.validation import built


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Record(ABC):
    """Fields hold None, bools, numbers, strings, arrays, and tuples, dicts and dataclasses of them.

    A record is data, and imports none of the code that works on it. Methods such as `plot` name
    their function, which is found when they are called.
    """

    kind: ClassVar[str]
    _classes: ClassVar[dict[str, type[Record]]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            Record._classes[cls.kind] = cls

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    @abstractmethod
    def table(self) -> dict[str, Any]:
        """The main findings, as columns by name."""

    @abstractmethod
    def summary(self) -> Report:
        """What the result prints."""

    def check(self) -> None:  # noqa: B027
        """Refuse a saved result whose fields disagree. Their types have been checked."""

    def to_frame(self, backend: str = "pandas") -> Any:
        """`table` as a "pandas", "polars" or "pyarrow" frame."""
        import narwhals

        return narwhals.from_dict(self.table(), backend=backend).to_native()  # type: ignore[arg-type]

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the result and return the matplotlib axes: see `pyscreen.plots.plot`."""
        return resolve_name("pyscreen.plots:plot")(self, *args, **options)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, with the kind of record and its format version."""
        return {"kind": self.kind, "format_version": FORMAT_VERSION, **_plain(self)}

    def to_json(self) -> str:
        """Strict JSON, in which arrays carry their type and NaN and ±inf are tagged."""
        return dumps(self.to_dict())

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The result that `to_json` saved, in this or any earlier release."""
        return cls.from_dict(loads(text))

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Self:
        """The result that `to_dict` gave. A ValueError says what is wrong with a damaged one."""
        content = dict(content) if isinstance(content, dict) else {}
        kind, version = content.pop("kind", None), content.pop("format_version", None)
        record_class = Record._classes.get(kind, object) if isinstance(kind, str) else object
        if version is None or not issubclass(record_class, cls):
            raise ValueError(f"this is not a saved {cls.__name__}: its kind is {kind!r}")
        record: Self = built(record_class, migrated(content, kind, version))
        try:
            record.check()
        except (AttributeError, KeyError, TypeError) as error:  # from within a dict
            raise damaged(f"an entry is missing or of the wrong type ({error})") from None
        return record

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles take the versioned route too.
        return type(self).from_dict, (self.to_dict(),)


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple) and value and is_dataclass(value[0]):
        return tuple(map(_plain, value))
    return value
