"""Compares sets of features by the deviance that each one explains, against its price."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Protocol

from pyscreen.selection.candidates import Support


class Evidence(Protocol):
    price: float  # of one feature
    least: int  # features in a model

    def price_of(self, size: int) -> float: ...
    def gain(self, support: Support, feature: int) -> float: ...
    def weakest(self, support: Support) -> int: ...


def without(support: Support, feature: int) -> Support:
    return tuple(k for k in support if k != feature)


def worsening(model: Evidence, old: Support, new: Support) -> float:
    """The rise in the criterion from `old` to `new`: deviance plus a price for each feature."""
    union = old + tuple(k for k in new if k not in old)
    rise = model.price_of(len(new)) - model.price_of(len(old))
    for sign, support in (1, new), (-1, old):
        for feature in union:
            if feature not in support:
                rise += sign * model.gain(support, feature)
                support += (feature,)
    return rise


def preferred(model: Evidence, supports: Iterable[Support]) -> int:
    """Which of these, which tend to shrink, the criterion prefers. Reads only what it needs."""
    best, lowest, criterion, previous = 0, 0.0, 0.0, None
    for step, support in enumerate(supports):
        if len(support) < model.least:
            break
        if previous is not None and support != previous:
            criterion += worsening(model, previous, support)
        if criterion <= lowest:
            best, lowest = step, criterion
        elif criterion > lowest + model.price:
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
    if len(kept) == model.least == 1 and model.gain((), kept[0]) < model.price:
        kept = (max(pool, key=partial(model.gain, ())),)  # only the best is excused the price
    while dropped := [k for k in pool if k not in kept]:
        best = max(dropped, key=partial(model.gain, kept))
        if worsening(model, kept, (*kept, best)) >= 0:
            break
        kept = tuple(k for k in pool if k in kept or k == best)
    return kept
