"""pyscreen's messages in R's terms: its names for things, and counting from 1."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_TERMS = {
    "fit's X": "fit's x",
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
    r"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)"""
    r"|\b(?P<counted>row|start holds) (?P<position>\d+)"
    rf"|(?<![\w.-])(?:X|{'|'.join(_TERMS)})(?![\w-]|\.\w)"
)
_MADE_UP_NAME = re.compile(r"(?<![\w.-])(x|given)(\d+)(?![\w-]|\.\w)")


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
        if match["counted"]:
            return f"{match['counted']} {int(match['position']) + 1}"
        if self._is_label(match[0]):
            return match[0]
        return self.x_name if match[0] == "X" else _TERMS.get(match[0], match[0])

    def _name(self, match: re.Match[str]) -> str:
        if self._is_label(match[0]):
            return match[0]
        return f"{'V' if match[1] == 'x' else match[1]}{int(match[2]) + 1}"

    def _is_label(self, word: str) -> bool:
        return any(word in labels for labels in self.labels)
