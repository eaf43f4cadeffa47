"""What all results share: they are frozen, and convert to and from plain data."""

import json
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Record:
    """Fields hold only None, bools, numbers, strings, arrays, and tuples and dicts of these."""

    kind: ClassVar[str]
    _classes: ClassVar[dict[str, type["Record"]]] = {}

    def __init_subclass__(cls) -> None:
        Record._classes[cls.kind] = cls

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, with the kind of record and its format version."""
        content = {field.name: getattr(self, field.name) for field in fields(self)}
        return {"kind": self.kind, "format_version": FORMAT_VERSION, **content}

    def to_json(self) -> str:
        """Strict JSON, in which arrays carry their type and NaN and ±inf are tagged."""
        return json.dumps(_encode(self.to_dict()), allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls.from_dict(_decode(json.loads(text)))

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Self:
        content = dict(content)
        kind, version = content.pop("kind", None), content.pop("format_version", None)
        if version is None or not issubclass(Record._classes.get(kind, object), cls):
            raise ValueError(f"this is not a saved {cls.__name__}: its kind is {kind!r}")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"this result has format version {version}, but this pyscreen reads up to "
                f"{FORMAT_VERSION}; upgrade pyscreen"
            )
        record_class: Any = Record._classes[kind]
        return record_class(**content)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles take the versioned route too.
        return type(self).from_dict, (self.to_dict(),)


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        items = value.ravel().tolist()
        if value.dtype.kind == "f":
            for position in np.flatnonzero(~np.isfinite(value)):
                items[position] = str(items[position])
        return {"dtype": value.dtype.str, "shape": value.shape, "values": items}
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_encode(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decode, value))
    if not isinstance(value, dict):
        return value
    if value.keys() == {"dtype", "shape", "values"}:
        return np.array(value["values"], dtype=value["dtype"]).reshape(value["shape"])
    if value.keys() == {"float"}:
        return float(value["float"])
    return {key: _decode(item) for key, item in value.items()}
