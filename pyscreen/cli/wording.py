"""pyscreen's messages in the terms of the command line."""

from typing import Any, ClassVar

import pyscreen as ps
from pyscreen._messages import Wording
from pyscreen.cli.signatures import flag_of, optional_parameters


class _Flags(Wording):
    terms: ClassVar = {
        **Wording.terms,
        "X": "the data",
        "fitted_X": "data",
        "y": "the target",
        "Survival": "--time and --event",
        "NaN": "NA",
        "a_categorical_type": "--nominal",
        "cross_validate": "`pyscreen cross-validate`",
    }

    def term(self, name: str) -> str:
        functions = (getattr(ps, each) for each in ps.__all__ if each.islower() and each[0] != "_")
        options: dict[str, Any] = optional_parameters(ps.SelectResult.predict)
        for function in functions:
            options |= optional_parameters(function)
        return flag_of(name) if name in options and name.islower() else super().term(name)


in_flags = _Flags()
