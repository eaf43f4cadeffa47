"""Iterative SIS: ours, SIS's, and how two final sets differ."""

from typing import Any

import pyscreen as ps
from r_bridge import peers
from r_bridge.cases import TRUE_COEF, Case

_finished: dict[str, peers.Sis] = {}


def theirs(case: Case) -> peers.Sis:
    """At its defaults. Two comparisons read each run, which takes a second or so."""
    if case.name not in _finished:
        _finished[case.name] = peers.sis(case.X, case.y, family=case.family)
    return _finished[case.name]


def with_their_criterion(case: Case, _: peers.Sis) -> Any:
    """SIS's BIC takes Gaussian noise to have variance 1, and halves the other deviances."""
    dispersion = 1 if case.family == "gaussian" else 2
    return ps.select(case.X, case.y, "isis", family=case.family, tune="bic", dispersion=dispersion)


def with_our_criterion(case: Case, _: peers.Sis) -> Any:
    return ps.select(case.X, case.y, "isis", family=case.family)


def difference(case: Case, ours: Any, theirs: peers.Sis) -> tuple[float, str]:
    truth = set(range(len(TRUE_COEF)))
    sets = [set(fit.selected.tolist()) for fit in (ours, theirs)]
    counts = [f"{len(found & truth)} true and {len(found - truth)} false" for found in sets]
    apart = len(sets[0] ^ sets[1])
    return apart, f"we select {counts[0]}, SIS {counts[1]}" if apart else ""
