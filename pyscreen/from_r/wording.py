"""pyscreen's messages in R's terms: its names for things, and counting from 1."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_TERMS = {
    "None": "NULL",
    "True": "TRUE",
    "False": "FALSE",
    "NaN": "NA",
    "nan": "NA",
    "Survival": "Surv",
    "ordered categories": "an ordered factor",
    "a categorical type": "a factor",
    "cross_validate": "cross_validate_selection",
}
# Quoted text is matched so that it is passed over: it is the user's.
_WORDS = re.compile(
    rf"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)|\b(?:X|row (?P<row>\d+)|{"|".join(_TERMS)})\b"""
)
_MADE_UP_NAME = re.compile(r"\b(x|given)(\d+)\b")


@dataclass(frozen=True)
class Wording:
    x_name: str
    labels: Sequence[Sequence[str]]  # the user's names and classes, which stay as they are

    def sentence(self, text: str) -> str:
        return self.names(_WORDS.sub(self._word, text))

    def names(self, text: str) -> str:
        """The names made up for unnamed columns: x0 becomes V1, and given0 becomes given1."""
        return _MADE_UP_NAME.sub(self._name, text)

    def _word(self, match: re.Match[str]) -> str:
        if match["row"]:
            return f"row {int(match['row']) + 1}"
        return self.x_name if match[0] == "X" else _TERMS.get(match[0], match[0])

    def _name(self, match: re.Match[str]) -> str:
        if any(match[0] in labels for labels in self.labels):
            return match[0]
        return f"{'V' if match[1] == 'x' else match[1]}{int(match[2]) + 1}"
