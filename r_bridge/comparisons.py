"""What is compared with each R package, and what counts as agreement."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import pyscreen as ps
from r_bridge import cases, iterative, paths, peers
from r_bridge.cases import Case

_REPEATS = 200  # of XICOR's random tie-breaking


@dataclass(frozen=True)
class Comparison:
    title: str
    package: str
    cases: Callable[[], Iterable[Case]]
    theirs: Callable[[Case], Any]
    ours: Callable[[Case, Any], Any]  # is shown their output, for its λ
    gap: Callable[[Case, Any, Any], tuple[float, str] | float]  # perhaps with a remark
    limit: float
    unit: str = ""
    share: float = 1  # of the cases that must lie within the limit
    repeats: int = 1  # how often `theirs` does the job of `ours`
    timed: bool = True
    recorded_as: str = ""  # the name of `theirs` in the record, if it is there


def _largest_difference(case: Case, ours: Any, theirs: Any) -> float:
    return float(np.abs(np.subtract(ours, theirs)).max())


def _standard_errors_apart(case: Case, ours: Any, theirs: peers.Xicor) -> float:
    error = theirs.xi.std(axis=0, ddof=1) / np.sqrt(len(theirs.xi))
    return float((np.abs(ours - theirs.xi.mean(axis=0)) / (error + 1e-12)).max())


def _screen_size(case: Case) -> int:
    n, p = case.X.shape
    return min(int(n / np.log(n)), p)


def _places_that_differ(case: Case, ours: Any, theirs: peers.Sis) -> float:
    """Equal scores may come in either order."""
    if len(ours.selected) != len(theirs.first_screen):
        return max(len(ours.selected), len(theirs.first_screen))
    gaps = np.abs(ours.scores[ours.selected] - ours.scores[theirs.first_screen])
    return int(np.count_nonzero(gaps > 1e-14))


XI = Comparison(
    "ξ, its sd and p-value; no ties in x",
    "XICOR",
    cases.tie_free,
    lambda case: peers.xicor(case.X, case.y),
    lambda case, _: ps.xi(case.X, case.y, test="asymptotic"),
    _largest_difference,
    1e-12,
)
TIED_XI = Comparison(
    f"ξ with ties in x; mean of {_REPEATS} calls",
    "XICOR",
    cases.tied,
    lambda case: peers.xicor(case.X, case.y, pvalue=False, repeats=_REPEATS),
    lambda case, _: ps.xi(case.X, case.y),
    _standard_errors_apart,
    5,  # passed by chance in about one column in a million
    "standard errors",
    repeats=_REPEATS,
)
CONCORDANCE = Comparison(
    "C-index",
    "survival",
    cases.with_tied_times,
    lambda case: peers.concordance(case.X, case.y),
    lambda case, _: ps.concordance(case.X, case.y),
    _largest_difference,
    1e-12,
)
DCOR = Comparison(
    "Distance correlation",
    "energy",
    partial(cases.tie_free, 21),
    lambda case: peers.dcor(case.X, case.y),
    lambda case, _: ps.screen(case.X, case.y, "dcor").scores,
    _largest_difference,
    1e-9,
)
SIS_SCREEN = Comparison(
    "SIS screen, in order",
    "SIS",
    cases.for_screens,
    lambda case: peers.sis(case.X, case.y, family=case.family, iter=False, nsis=_screen_size(case)),
    lambda case, _: ps.screen(case.X, case.y, "pearson", keep=_screen_size(case)),
    _places_that_differ,
    0,
    "places",
    recorded_as="screen",
)


def _path(penalty: str, convex: bool) -> Comparison:
    return Comparison(
        f"{penalty} path, {'coefficients' if convex else 'objective'}",
        "ncvreg",
        lambda: (case for case in cases.for_paths() if paths.is_convex(case, penalty) == convex),
        partial(paths.theirs, penalty=penalty),
        partial(paths.ours, penalty=penalty),
        paths.coefficient_gap if convex else partial(paths.objective_excess, penalty=penalty),
        1e-4 if convex else paths.ROUNDING,
        recorded_as=penalty,
    )


def _iterative(title: str, families: tuple[str, ...], ours: Any, timed: bool) -> Comparison:
    return Comparison(
        f"Iterative SIS, {title}",
        "SIS",
        partial(cases.for_iterative_sis, families),
        iterative.theirs,
        ours,
        iterative.difference,
        0,
        "features",
        share=0.9,
        timed=timed,
        recorded_as="iterative",
    )


COMPARISONS = (
    XI,
    TIED_XI,
    CONCORDANCE,
    DCOR,
    SIS_SCREEN,
    _path("lasso", True),
    *(_path(penalty, convex) for penalty in ("SCAD", "MCP") for convex in (True, False)),
    *(
        _iterative(f"{family}, with its BIC", (family,), iterative.with_their_criterion, True)
        for family in cases.FAMILIES
    ),
    _iterative("with our default EBIC", cases.FAMILIES, iterative.with_our_criterion, False),
)
