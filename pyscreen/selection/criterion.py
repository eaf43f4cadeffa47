"""Compares supports by an extended BIC: the deviance that each leaves, plus a penalty."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Protocol

from pyscreen.selection.candidates import Support
from pyscreen.selection.ebic import Criterion


class Evidence(Protocol):
    criterion: Criterion

    def gain(self, support: Support, term: int) -> float: ...
    def weakest(self, support: Support) -> int: ...


def without(support: Support, term: int) -> Support:
    return tuple(k for k in support if k != term)


def worsening(model: Evidence, old: Support, new: Support) -> float:
    """The rise in the criterion from `old` to `new`, by the gains that lead to their union."""
    union = old + tuple(k for k in new if k not in old)
    rise = model.criterion(new) - model.criterion(old)
    for sign, support in (1, new), (-1, old):
        for term in union:
            if term not in support:
                rise += sign * model.gain(support, term)
                support += (term,)
    return rise


def margin(model: Evidence, support: Support, term: int) -> float:
    """By how much `term` would lower the criterion of `support`."""
    return model.gain(support, term) - model.criterion.threshold(support, term)


def preferred(model: Evidence, supports: Iterable[Support]) -> int:
    """Which of these, which tend to shrink, the criterion prefers. Reads only what it needs."""
    best, lowest, value, previous = 0, 0.0, 0.0, None
    for step, support in enumerate(supports):
        if len(support) < model.criterion.least:
            break
        if previous is not None and support != previous:
            value += worsening(model, previous, support)
        if value <= lowest:
            best, lowest = step, value
        elif value > lowest + model.criterion.patience(support):
            break
        previous = support
    return best


def pruned(model: Evidence, support: Support, pool: Support) -> Support:
    """Backward elimination from `support`, after which any of `pool` that then pay come back.

    Elimination sees better than a penalty when features are redundant. But both go by the size of
    a coefficient, in which rare noise can outdo a true feature.
    """
    seen = [support]

    def shrinking() -> Iterator[Support]:
        yield support
        while seen[-1]:
            seen.append(without(seen[-1], model.weakest(seen[-1])))
            yield seen[-1]

    kept = seen[preferred(model, shrinking())]
    if len(kept) == model.criterion.least == 1 and margin(model, (), kept[0]) < 0:
        kept = (max(pool, key=partial(margin, model, ())),)  # only the best is excused its penalty
    while dropped := [k for k in pool if k not in kept]:
        best = max(dropped, key=partial(margin, model, kept))
        if margin(model, kept, best) <= 0:
            break
        kept = tuple(k for k in pool if k in kept or k == best)
    return kept
