"""A problem as the plain data with which a result describes it."""

from typing import Any

from pyscreen._version import __version__
from pyscreen.data.problem import Problem


def described(problem: Problem) -> dict[str, Any]:
    """The fields of a `FeatureRecord`, but for its method and settings."""
    return {
        "feature_names": problem.features.names,
        "given_names": () if problem.given is None else problem.given.names,
        "n_samples": len(problem.response),
        "n_dropped": problem.n_dropped,
        "response": problem.response.describe(),
        "response_kind": problem.response.kind,
        "notes": problem.notes,
        "version": __version__,
    }
