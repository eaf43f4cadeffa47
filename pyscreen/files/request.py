"""What the user said about one file."""

import bz2
import gzip
import lzma
import re
from collections.abc import Collection
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from pyscreen._messages import InputError

_COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_IDENTIFIER = re.compile(
    r"(?i:|#|no\.?|index|row[ _.]?(names?|number)?|#?[fi]?id|.*[ _.-]id|id[ _.-].*"
    r"|#?(sample|subject|patient|participant|specimen)s?[ _.-]?(id|name|no\.?|number)?"
    r"|unnamed: 0)|.*[a-z]I[dD]"
)


@dataclass(frozen=True)
class Request:
    """The options of `read`, and what the other file tells about this one."""

    path: Path
    id: str | None = None
    nominal: Collection[str] = ()
    exclude: Collection[str] = ()
    missing: Collection[str] = ()
    features_in_rows: bool = False
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    skip: int = 0
    sheet: str | None = None
    layer: str | None = None
    encoding: str = "utf-8-sig"
    annotates: bool = False  # so an unreadable column is an error only once it is used
    other_id: str | None = None
    other_samples: Collection[str] = frozenset()
    is_plink: bool = False  # by its suffix, or as the file that it annotates

    @property
    def format(self) -> str:
        suffix = self.path.suffix.lower()
        return Path(self.path.stem).suffix.lower() if suffix in _COMPRESSIONS else suffix

    def open(self, binary: bool = False) -> IO[Any]:
        opener = _COMPRESSIONS.get(self.path.suffix.lower(), open)
        return (
            opener(self.path, "rb") if binary else opener(self.path, "rt", encoding=self.encoding)
        )

    def suggests(self, name: str) -> bool:
        """Whether a column is named like an identifier."""
        return name in (self.id, self.other_id) or _IDENTIFIER.fullmatch(name) is not None

    def refuse_features_in_rows(self) -> None:
        if self.features_in_rows:
            raise InputError(
                "this format fixes where its features are; leave out {features_in_rows}"
            )


def library(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this format needs the package {package}: run `pip install {package}`"
        ) from error
