"""The options of `select`, checked once."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from pyscreen._messages import InputError, Text
from pyscreen._options import choice, number, whole_number
from pyscreen.data.problem import Problem
from pyscreen.models.families import checked_family
from pyscreen.models.solver import Penalty, as_penalty

METHODS = ("adaptive", "gc-ss", "pc-ss", "psc", "isis")
TUNINGS = ("ebic", "bic", "aic", "cv")
MOST_FEATURES = 500  # in a model, whose columns are held as a dense array
MOST_CLASSES = 50  # of y; each has an index of its own

_PREDICTOR = "predict"  # it has no search, so it reads options as a method of its own would

# The options that only some methods read, with their defaults.
_OWN_OPTIONS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "goal": ("explain", ("adaptive", _PREDICTOR)),
    "start": (None, METHODS),
    "max_rounds": (None, METHODS),
    "penalty": ("scad", METHODS),
    "concavity": (None, METHODS),
    "tune": (None, METHODS),
    "ebic_gamma": (1, METHODS),
    "start_best": (0, ("adaptive", "gc-ss", "pc-ss")),
    "null_rank": (1, ("pc-ss", "isis")),
    "admit": (1, ("adaptive", "gc-ss")),
    "look_ahead": (3, ("adaptive", "gc-ss", "pc-ss")),
    "conditional": ("studentised", ("adaptive", "gc-ss", "pc-ss", "psc")),
    "interactions": ("auto", ("adaptive", _PREDICTOR)),
    "family": (None, ("isis",)),
    "variant": ("vanilla", ("isis",)),
    "dispersion": (None, ("isis",)),
}


@dataclass(frozen=True)
class Settings:
    method: str
    goal: str
    start: tuple[int, ...]  # positions in X
    start_best: int
    null_rank: int
    admit: int
    max_features: int | None
    max_rounds: int | None
    look_ahead: int
    conditional: str
    interactions: str
    penalty: str
    concavity: float | None
    l1_ratio: float | None
    tune: str
    ebic_gamma: float
    tune_folds: int
    family: str | None
    variant: str
    dispersion: float | None
    seed: int

    @property
    def shape(self) -> Penalty:
        return as_penalty(self.penalty, self.concavity, self.l1_ratio)


def as_settings(problem: Problem, method: Any, options: dict[str, Any]) -> Settings:
    """`options` holds every option of `select` that is a field of Settings."""
    method = choice("method", method, METHODS)
    if problem.response.kind == "classes":
        _check_classes(problem, method, options)
    checked = dict(options)
    least = {"start_best": 0, "look_ahead": 0, "seed": 0, "null_rank": 1, "admit": 1}
    least |= {"tune_folds": 2, "max_features": 1, "max_rounds": 1}
    for name, minimum in least.items():
        if options[name] is not None or not name.startswith("max_"):
            checked[name] = whole_number(name, options[name], minimum)
    choice("conditional", options["conditional"], ("studentised", "raw"))
    if options["conditional"] == "raw" and not problem.design.is_independent:
        raise InputError('{conditional}="raw" cannot allow for {groups} or {serial}; leave it out')
    choice("interactions", options["interactions"], ("auto", "all", "none"))
    choice("variant", options["variant"], ("vanilla", "permutation", "aggr", "cons"))
    choice("goal", options["goal"], ("explain", "predict"))
    _refuse_unread(method, checked)
    as_penalty(options["penalty"], options["concavity"], options["l1_ratio"])
    tune = options["tune"]
    checked["tune"] = TUNINGS[0] if tune is None else choice("tune", tune, TUNINGS)
    if method == "isis":
        checked["family"] = checked_family(options["family"], problem.response)
    elif options["penalty"] == "enet" or tune == "aic":
        raise InputError('{penalty}="enet" and {tune}="aic" need {method}="isis"')
    checked["ebic_gamma"] = gamma = number("ebic_gamma", options["ebic_gamma"])
    if not 0 <= gamma <= 1 or (gamma != 1 and checked["tune"] != "ebic"):
        raise InputError('{ebic_gamma} must be from 0 to 1, and is only for {tune}="ebic"')
    if options["dispersion"] is not None and checked["family"] == "multinomial":
        raise InputError('{dispersion} has no effect on {family}="multinomial"; leave it out')
    if options["dispersion"] is not None:
        checked["dispersion"] = number("dispersion", options["dispersion"], 0)
    checked["start"] = _starting_set(problem, options["start"])
    cap = checked["max_features"] or MOST_FEATURES
    if cap > MOST_FEATURES and options["goal"] == "explain":
        raise ValueError(
            f"max_features must be at most {MOST_FEATURES}, not {cap}; to keep more, use screen"
        )
    if len(checked["start"]) + checked["start_best"] > cap:
        raise ValueError(f"start and start_best name more features than the {cap} a model may have")
    return Settings(method=method, **checked)


def _refuse_unread(method: str, options: dict[str, Any]) -> None:
    reader = _PREDICTOR if (method, options["goal"]) == ("adaptive", "predict") else method
    for name, (default, readers) in _OWN_OPTIONS.items():
        if reader in readers or np.array_equal(options[name], default):
            continue
        if reader == _PREDICTOR:
            message = '{argument} has no effect on {goal}="predict"; leave it out'
            raise InputError(message, argument=name)
        raise ValueError(
            f"{name} has no effect on method={method!r}; leave it out, or use "
            + " or ".join(repr(each) for each in readers if each in METHODS)
        )


def _check_classes(problem: Problem, method: str, options: dict[str, Any]) -> None:
    count = len(problem.response.labels or ())
    if method not in ("adaptive", "isis"):
        raise InputError(
            "y has {count} unordered classes, but {name!r} needs an order; use "
            '{method}="adaptive", or pass y as numbers or {ordered_categories}',
            count=count,
            name=method,
        )
    if count > MOST_CLASSES:
        raise ValueError(
            f"y has {count:,} unordered classes, but select takes at most {MOST_CLASSES}; merge "
            "the rare ones, or screen"
        )
    if options["conditional"] == "raw":
        raise InputError('{conditional}="raw" needs an ordered y, not classes; leave it out')


def _starting_set(problem: Problem, start: Any) -> tuple[int, ...]:
    if start is None:
        return ()
    positions = []
    for key in [start] if isinstance(start, str | Real) else start:
        if isinstance(key, str):
            position = problem.features.find(key, "start")
        else:
            position = whole_number("a position in start", key)
        if position is None or not np.isin(position, problem.candidates):
            message = "{start} holds {what}, which is not one of the candidate columns of {X}"
            named = (
                Text("{name!r}", name=key)
                if isinstance(key, str)
                else Text("{position}", position=key)
            )
            raise InputError(message, what=named)
        positions.append(position)
    return tuple(dict.fromkeys(positions))
