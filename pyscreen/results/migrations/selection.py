"""The migrations of `SelectResult`."""

import math
from typing import Any

import numpy as np

from pyscreen.results.migrations import features

_LINKS = {
    None: "index",
    "gaussian": "identity",
    "binomial": "logit",
    "poisson": "log",
    "cox": "cox",
}


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Every term was a line. Tests on the unit sphere were not valid, and are not carried over."""
    link, layout = _LINKS[content["settings"]["family"]], content["layout"]
    count = len(layout["positions"])
    return features.from_format_1(content) | {
        "lines": content["selected"],
        "derived": (),
        "link": link,
        "bounds": None,
        "classes": None,
        "calibration": None,
        "performance": None,
        "settings": {"goal": "explain"} | content["settings"],
        "tests": None if link == "index" else _wald_tests(content, link),
        "stand_in_sets": None,
        "descriptions": {},
        # Dates counted in whatever ticks the data had.
        "layout": layout
        | {
            "units": ("stored",) * count,
            "alleles": (None,) * count,
            "given": tuple(each | {"unit": "stored", "alleles": None} for each in layout["given"]),
        },
    }


def _wald_tests(content: dict[str, Any], link: str) -> dict[str, Any]:
    """Those that a likelihood's fit printed, which take its features as given."""
    errors = content["std_errors"]
    z, count = content["estimates"] / np.where(errors > 0, errors, np.nan), len(errors)
    return {
        "scale": link,
        "z": z,
        "pvalues": np.array([math.erfc(abs(value) / math.sqrt(2)) for value in z.tolist()]),
        "error_df": np.full(count, np.inf),
        "n_tests": np.ones(count),
        "thresholds": np.zeros(count),
        "is_size": np.zeros(count, bool),
        "sds": np.full(count, np.nan),
        "covariance": np.where(np.eye(count, dtype=bool), errors**2, np.nan),
    }


STEPS = {1: _from_format_1}
