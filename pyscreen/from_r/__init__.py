"""The Python end of the R package pyscreenr, which makes one call to `run` for each of its own."""

import warnings
from typing import Any

import pyscreen
from pyscreen.from_r.arguments import Decoder
from pyscreen.from_r.results import encoded
from pyscreen.from_r.wording import Wording


def run(
    function: str, arguments: dict[str, Any], x_name: str = "x", fit: Any = None
) -> dict[str, Any]:
    """Call a function of pyscreen, or a method of a `fit` that R has kept.

    Returns `warnings`, and `value` or `error`, all in R's terms. `x_name` is what R calls X.
    """
    decoder = Decoder()
    wording = Wording(x_name, decoder.labels)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            owner = pyscreen if fit is None else decoder.decoded(fit)
            value = getattr(owner, function)(**decoder.decoded(arguments))
        except (TypeError, ValueError) as error:
            reply = {"error": wording.sentence(str(error))}
        else:
            reply = {"value": encoded(value, wording)}
    messages = dict.fromkeys(wording.sentence(str(warning.message)) for warning in caught)
    return {**reply, "warnings": list(messages)}
