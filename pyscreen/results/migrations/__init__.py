"""Brings saved results up to the present format.

Each kind of record that has changed since a release has a module here, whose `STEPS` maps a format
version to the function that takes its content to the next one.
"""

from typing import Any

from pyscreen.results.encoding import damaged
from pyscreen.results.migrations import resampling, screening, selection

FORMAT_VERSION = 2

_STEPS = {
    "screen": screening.STEPS,
    "select": selection.STEPS,
    "cross_validation": resampling.STEPS,
    "stability": resampling.STEPS,
}


def migrated(content: dict[str, Any], kind: str, version: Any) -> dict[str, Any]:
    if type(version) is not int or version < 1:
        raise damaged(f"its format version is {version!r}")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"this result has format version {version}, but this pyscreen reads up to "
            f"{FORMAT_VERSION}; upgrade pyscreen"
        )
    for old in range(version, FORMAT_VERSION):
        try:
            content = _STEPS[kind][old](content)
        except KeyError as error:
            raise damaged(f"it lacks {error}") from None
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise damaged(f"its fields disagree ({error})") from None
    return content
