"""`pyscreen demo`: the main jobs on simulated data, where the truth is known."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

import pyscreen as ps
from pyscreen._options import whole_number
from pyscreen.datasets import screening_model
from pyscreen.results.report import Report

_SCREENS: dict[str, dict[str, Any]] = {
    "Pearson (SIS)": {"method": "pearson"},
    "CR-SIS": {"method": "cr-sis"},
    "BanditCR-SIS": {"method": "cr-sis", "bandit": True, "keep": 10},
    "omnibus (default)": {},
}


def demo(command: str, seed: int) -> None:
    rng = np.random.default_rng(whole_number("seed", seed))
    for number, part in enumerate((_screening, _selection, _donors, _prediction, _responses), 1):
        print(f"{number}. {part(rng)}\n", flush=True)
    print("Now try your own data: pyscreen screen FILE --target COLUMN")


def _timed(function: Callable[..., Any], X: Any, y: Any, **options: Any) -> tuple[Any, float]:
    function(X[:, :30], y, **options)  # so that imports are not timed
    start = time.perf_counter()
    return function(X, y, **options), round(time.perf_counter() - start, 2)


def _table(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    return {name: [row[name] for row in rows] for name in rows[0]}


def _screening(rng: Generator) -> Report:
    seed = int(rng.integers(2**31))
    X, y, support, _ = screening_model("oscillation", n=15_000, p=2_000, seed=seed)
    rows = []
    for label, options in _SCREENS.items():
        result, seconds = _timed(ps.screen, X, y, **options)
        ranks = np.argsort(result.ranking) + 1
        found = {f"rank of x{column}": int(ranks[column]) for column in support}
        rows.append({"method": label, "seconds": seconds, **found})
    story = [
        "screen: which of 2,000 features on 15,000 rows are related to y, in any way?",
        "   Here y = sin(8 x0) + cos(6 x20) + noise, which no straight line fits.",
    ]
    return Report(story, _table(rows))


def _selection(rng: Generator) -> Report:
    X = rng.normal(size=(400, 2000))
    y = np.exp(X[:, 0] + X[:, 1] ** 2 + X[:, 2] * X[:, 3] + rng.normal(0, 0.5, 400))
    fit, seconds = _timed(ps.select, X, y)
    found = np.count_nonzero(fit.selected < 4)
    story = [
        "select: which of 2,000 features on 400 rows matter together, and how?",
        "   Here y = exp(x0 + x1² + x2·x3 + noise). Neither x2 nor x3 has a trend of its own.",
    ]
    columns = ("feature", "estimate", "lower", "upper", "pvalue")
    outcome = (
        f"In {seconds:.2f} s it found {found} of the 4 true features, and "
        f"{len(fit.selected) - found} false ones."
    )
    return Report(story, {name: fit.table()[name] for name in columns}, [outcome])


def _donors(rng: Generator) -> Report:
    donors = np.arange(1200) // 100
    is_case = donors % 2
    X = 0.4 * rng.normal(size=(12, 2000))[donors] + rng.normal(size=(1200, 2000))
    X[:, :20] += 2 * is_case[:, None]
    rows = []
    for label, groups in (("as independent", None), ("with groups=donor", donors)):
        kept = ps.screen(X, is_case, fdr=0.05, groups=groups).selected
        true = int(np.count_nonzero(kept < 20))
        rows.append({"cells taken": label, "true findings": true, "false ones": len(kept) - true})
    story = [
        "Related rows: 1,200 cells come from 6 cases and 6 controls, and 20 of 2,000 genes differ.",
        "   Both screens ask for a false discovery rate of 5%.",
    ]
    return Report(story, _table(rows))


def _prediction(rng: Generator) -> Report:
    X = rng.normal(size=(1500, 2000))
    y = 100 * np.exp(0.1 * (X[:, :15].sum(axis=1) + 2 * np.abs(X[:, 15]) + rng.normal(size=1500)))
    fit, seconds = _timed(ps.select, X[:500], y[:500], goal="predict")
    expected, (low, high) = (fit.predict(X[500:], type=kind).T for kind in ("response", "interval"))
    new, claimed = y[500:], fit.performance.concordance
    story = [
        'select(goal="predict"): a skewed y that rests on 16 of 2,000 features, from 500 rows.',
        f"   The fit took {seconds:.2f} s, and put its own C-index at {claimed:.2f}.",
        f"   On 1,000 new rows that is {ps.concordance(expected, new):.2f}, R² is "
        f"{1 - np.mean((new - expected) ** 2) / new.var():.2f}, and its 90% intervals cover "
        f"{np.mean((low <= new) & (new <= high)):.0%}.",
    ]
    return Report(story, {})


def _responses(rng: Generator) -> Report:
    X = rng.binomial(2, 0.3, (300, 20_000)).astype(np.int8)
    Y = rng.normal(size=(300, 500))
    Y[:, :100] += X[:, :100]
    found, seconds = _timed(ps.associate, X, Y, method="spearman")
    true = np.count_nonzero((found.features == found.responses) & (found.features < 100))
    story = [
        "associate: 20,000 genotypes against 500 genes, of which 100 have a variant behind them.",
        f"   In {seconds:.2f} s it tested {found.n_pairs:,} pairs, and at a 5% FDR kept "
        f"{true} true and {len(found.features) - true} false ones.",
    ]
    return Report(story, {})
