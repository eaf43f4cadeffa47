"""`interactions`: the pairs of features whose joint effect on y is not the sum of their own."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen._options import number, whole_number
from pyscreen._types import Array, Positions
from pyscreen.data.copies import without_copies
from pyscreen.data.cores import serial_blas
from pyscreen.data.description import described
from pyscreen.data.execution import as_execution
from pyscreen.data.problem import as_problem
from pyscreen.results.interactions import InteractionResult
from pyscreen.screening.additive import additive_model
from pyscreen.screening.pair_scan import PairScan
from pyscreen.screening.pair_search import PairSearch

_NEAREST_MISSES = 3


@serial_blas
def interactions(
    X: Any,
    y: Any,
    *,
    fdr: float | None = 0.05,
    keep: int | None = None,
    given: Any = None,
    groups: Any = None,
    serial: bool = False,
    response: str = "auto",
    n_jobs: int | None = None,
    memory: int | str | None = None,
    progress: bool = False,
) -> InteractionResult:
    """Find the pairs of features in which the effect of one on y depends on the other.

    Each pair's product is tested beyond the covariates, the two features' own curves, and a curve
    in every feature that matters by itself. The rules `fdr` and `keep` intersect.

    Parameters
    ----------
    X : array, data frame, sparse matrix or on-disk array
        A row for each sample. A pair's evidence comes from the rows in which both are observed.
    y : array, Survival or column name
        The response. Rows in which it is missing are left out.
    fdr : float
        Keep the pairs whose q-value, over all pairs, is at most this. With None, or 1, keep the
        `keep` best whatever their q-values.
    keep : int
        Keep at most this many pairs.
    given : list of columns of X, or an array or frame of values
        Covariates to condition on. They are in no pair.
    groups : array or column name
        A label for each row, if rows come from the same donor, family or cage.
    serial : bool
        The rows are in time order, within each of the `groups` if there are any.
    response : {"auto", "ordered", "classes"}
        How to read y. Under "auto", numbers are ordered and strings are classes.
    n_jobs : int
        Threads; by default, every core that the process may use.
    memory : int or str
        How much the scores of X may take at a time, in bytes or as in "512MB".
    progress : bool
        Show a progress bar.

    Returns
    -------
    InteractionResult
        The kept `pairs`, best first, with their `effects`, `pvalues` and `qvalues`.

    References
    ----------
    Tukey (1949), One degree of freedom for non-additivity, Biometrics 5(3).
    Benjamini and Hochberg (1995), Controlling the false discovery rate, JRSS B 57(1).

    Examples
    --------
    >>> import numpy as np, pyscreen as ps
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(400, 300))
    >>> y = X[:, 0] ** 2 + X[:, 3] * X[:, 7] + rng.normal(size=400)
    >>> ps.interactions(X, y, fdr=0.01).pairs
    array([[3, 7]])
    """
    level = 1.0 if fdr is None or fdr == 1 else number("fdr", fdr, 0, 1)
    count = None if keep is None else whole_number("keep", keep, 1)
    if level == 1 and count is None:
        raise InputError("without an {fdr}, say how many pairs to {keep}")
    execution = as_execution(n_jobs, memory, progress)
    problem = as_problem(X, y, given, response, groups=groups, serial=serial)
    problem = without_copies(problem, execution)
    scan = PairScan(problem.features, problem.candidates, execution)
    sides = scan.sides
    p = sides.varying_columns()
    if p < 2:
        raise InputError(
            "a pair needs two features that vary, but {X} has {count} besides {y} and {given}",
            count=p,
        )
    model = additive_model(problem, sides)
    search = PairSearch(scan, model.tests(problem), p * (p - 1) // 2)
    found, qvalues = search.run(level, count, model.sides)
    n_found = int(np.count_nonzero(qvalues <= level))
    n_kept = min(n_found, count or n_found)
    shown = slice(n_kept or _NEAREST_MISSES)
    found, features = found[shown], problem.features

    def level_names(at: Positions) -> tuple[str, ...]:
        both = zip(sides.columns[at].tolist(), sides.levels[at].tolist(), strict=True)
        return tuple("" if code < 0 else features.classes[j][code] for j, code in both)

    classes: Array = np.array(model.scale.classes or [""], object)
    return InteractionResult(
        **described(replace(problem, notes=problem.notes + search.notes)),
        method="score tests",
        settings={
            "fdr": None if level == 1 else level,
            "keep": count,
            "n_groups": problem.design.n_groups,
            "serial": bool(serial),
        },
        listed=sides.columns[found["sides"]],
        listed_effects=found["effect"].copy(),
        listed_log_pvalues=found["log_p"].copy(),
        listed_qvalues=qvalues[shown].copy(),
        first_levels=level_names(found["sides"][:, 0]),
        second_levels=level_names(found["sides"][:, 1]),
        classes=tuple(classes[found["row"]]),
        n_kept=n_kept,
        n_features=features.n_columns,
        n_tested=p,
        n_constant=len(problem.candidates) - p,
        scale=model.scale.name,
        is_bent=model.is_bent,
        main_effects=sides.columns[model.sides],
    )
