"""The loop behind every method: screen given the model, admit the best, select among them."""

from typing import NamedTuple

from pyscreen.selection.admission import Rule
from pyscreen.selection.candidates import Support
from pyscreen.selection.model import Path

NO_SIGNAL = "no feature passed the test for a first feature"
REPEATED = "a model repeated"
FULL = "the model reached its size cap"
PERFECT = "the fit is perfect"
OUT_OF_ROUNDS = "max_rounds was reached"


class Round(NamedTuple):
    admitted: Support
    dropped: Support
    model: Support  # at the end of the round
    best_score: float
    threshold: float


class Outcome(NamedTuple):
    path: Path
    rounds: list[Round]
    stopped: str
    last_pool: Support  # the terms among which the last round selected
    notes: tuple[str, ...] = ()


def search(rule: Rule) -> Outcome:
    """The paper's three steps. The `rule` says which terms a method admits, and when it selects."""
    model, rounds = rule.model, []
    screened: set[frozenset[int]] = set()
    start = rule.start()
    if start is None:
        return Outcome(model.tune(()), [], NO_SIGNAL, ())
    support = start.terms
    if support:
        rounds.append(Round(support, (), support, start.best_score, start.threshold))
    while True:
        screened.add(frozenset(support))
        is_last = len(screened) >= rule.max_rounds

        # 1. Screen the terms outside the model, and admit the best.
        offer = rule.admit(support)
        pool = support + offer.terms
        if rule.defers(support, offer) and not (
            is_last or rule.is_full(pool) or model.is_perfect(pool)
        ):
            support = pool
            rounds.append(Round(offer.terms, (), support, offer.best_score, offer.threshold))
            continue

        # 2. Select among the model and those admitted.
        path, support = rule.select(pool)
        dropped = tuple(term for term in pool if term not in support)
        rounds.append(Round(offer.terms, dropped, support, offer.best_score, offer.threshold))

        # 3. Stop when a model repeats or is full.
        if not (support or rule.has_signal):
            return Outcome(path, rounds, NO_SIGNAL, (), rule.notes())
        for reason, holds in (
            (PERFECT, model.is_perfect(support)),
            (FULL, rule.is_full(support) and rule.cap < model.candidates.p),
            (REPEATED, rule.is_repeat(support, screened)),
            (OUT_OF_ROUNDS, is_last),
        ):
            if holds:
                return Outcome(path, rounds, reason, pool, rule.notes())
