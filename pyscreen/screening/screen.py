"""`screen`: score every feature against y, and keep the best."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen._options import choice, flag, number, whole_number
from pyscreen._types import Array
from pyscreen.data.copies import without_copies
from pyscreen.data.cores import serial_blas
from pyscreen.data.description import described
from pyscreen.data.execution import Execution, as_execution
from pyscreen.data.problem import Problem, as_problem
from pyscreen.data.ranking import best_first
from pyscreen.measures.measure import PATTERNS, Measure
from pyscreen.measures.relatives import with_kinships
from pyscreen.results.screening import ScreenResult
from pyscreen.screening.bandit import Bandit, Round, race
from pyscreen.screening.effects import allele_frequencies, aucs_of, slopes_of
from pyscreen.screening.hints import identifier_notes, inflation_notes, order_notes
from pyscreen.screening.methods import METHODS, check_suits
from pyscreen.screening.resolution import resolution_notes
from pyscreen.screening.rules import kept_columns
from pyscreen.screening.ties import untied
from pyscreen.screening.whole_test import missingness_for, whole_test
from pyscreen.stats.significance import adjusted

_RANK_METHODS = ("omnibus", "spearman", "xi", "cr-sis")


@serial_blas
def screen(
    X: Any,
    y: Any,
    method: str = "omnibus",
    *,
    keep: int | None = None,
    fdr: float | None = None,
    fdr_method: str = "bh",
    threshold: float | None = None,
    permutations: int | None = None,
    null_rank: int = 1,
    null_quantile: float = 0.5,
    max_correlation: float | None = None,
    window: float | None = None,
    genomic_control: bool = False,
    given: Any = None,
    groups: Any = None,
    serial: bool = False,
    kinship: Any = None,
    response: str = "auto",
    missingness: str | None = None,
    bandit: bool = False,
    bandit_alpha: float = 0.35,
    bandit_eta: float = 1.4,
    bandit_schedule: str = "adaptive",
    seed: int = 0,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    progress: bool = False,
) -> ScreenResult:
    """Score each column of X against y, one at a time, and keep the best.

    The rules `keep`, `fdr`, `threshold` and `permutations` intersect. With none of them,
    ⌊n / log n⌋ features are kept.

    Parameters
    ----------
    X : array, data frame, sparse matrix or on-disk array
        A row for each sample. Each column is scored on the rows in which it is observed.
    y : array, Survival or column name
        The response. Rows in which it is missing are left out.
    method : {"omnibus", "xi", "cr-sis", "concordance", "pearson", "spearman", "dcor", "moderated"}
        The measure of dependence. "omnibus" finds monotone, curved and irregular relations.
        "moderated" is a t test with variances shrunk across features, for very few rows.
    keep : int
        Keep at most this many features.
    fdr : float
        Keep features whose q-value is at most this.
    fdr_method : {"bh", "by"}
        Benjamini–Hochberg, or Benjamini–Yekutieli, which holds under any dependence.
    threshold : float
        Keep features whose score is at least this.
    permutations : int
        Shuffle y this many times, and keep features that beat the shuffles' best.
    null_rank : int
        Which of each shuffle's scores to beat: 1 is the largest.
    null_quantile : float
        The quantile of those scores over the shuffles. 0.95 admits noise in 5% of screens.
    max_correlation : float
        Skip a feature whose absolute correlation with a better, kept one exceeds this. With
        `fdr`, the rate then holds among the features that are kept.
    window : float
        Apply `max_correlation` only to markers of one chromosome that are at most this many base
        pairs apart; or, if X has no map, to features at most this many columns apart.
    genomic_control : bool
        Divide the test statistics by their inflation factor.
    given : list of columns of X, or an array or frame of values
        Covariates to condition on.
    groups : array or column name
        A label for each row, if rows come from the same donor, family or cage.
    serial : bool
        The rows are in time order, within each of the `groups` if there are any.
    kinship : bool or matrix
        For relatives: their n × n kinship, or True to estimate it from X, leaving out each
        marker's own chromosome where that is known. At most 15,000 rows.
    response : {"auto", "ordered", "classes"}
        How to read y. Under "auto", numbers are ordered and strings are classes; the omnibus
        also tests whether a few whole numbers are codes of classes.
    missingness : {"test", "ignore"}
        Whether the omnibus also tests if a cell's being missing depends on y, as it does below a
        detection limit. The default is "test", but "ignore" for PLINK genotypes.
    bandit : bool
        Drop weak features on growing subsamples of the rows (BanditCR-SIS).
    bandit_alpha : float
        A larger α starts from a smaller subsample: faster, and riskier.
    bandit_eta : float
        α is divided by this after each round.
    bandit_schedule : {"adaptive", "paper"}
        Stop halving as soon as one exact pass is cheaper, or play all of the paper's rounds.
    seed : int
        For broken ties, subsamples and shuffles.
    n_jobs : int
        Threads; by default, every core that the process may use.
    memory : int or str
        How much of X may be copied at a time, in bytes or as in "512MB".
    progress : bool
        Show a progress bar.

    Returns
    -------
    ScreenResult
        The scores, p-values and ranking of all the columns, and those that were `selected`.

    References
    ----------
    Ouyang, Li, Yu and Meng: screening by Chatterjee's rank correlation ("cr-sis" and the bandit).
    Ma, Li, Lin and Li: Concordance measure-based feature screening and variable selection.

    Examples
    --------
    >>> import numpy as np, pyscreen as ps
    >>> X = np.random.default_rng(0).normal(size=(200, 1000))
    >>> ps.screen(X, X[:, 7] ** 2, keep=1).selected
    array([7])
    """
    choice("method", method, METHODS)
    settings: dict[str, Any] = {
        "keep": _optional(whole_number, "keep", keep, 1),
        "fdr": _optional(number, "fdr", fdr, 0, 1),
        "fdr_method": choice("fdr_method", fdr_method, ("bh", "by")),
        "threshold": _optional(number, "threshold", threshold),
        "permutations": _optional(whole_number, "permutations", permutations, 1),
        "null_rank": whole_number("null_rank", null_rank, 1),
        "null_quantile": number("null_quantile", null_quantile, 0, 1),
        "max_correlation": _optional(number, "max_correlation", max_correlation, 0, 1),
        "window": _optional(number, "window", window, 0),
        "genomic_control": flag("genomic_control", genomic_control),
        "bandit": flag("bandit", bandit),
        "bandit_alpha": number("bandit_alpha", bandit_alpha, 0, 1e6),
        "bandit_eta": number("bandit_eta", bandit_eta, 1),
        "bandit_schedule": choice("bandit_schedule", bandit_schedule, ("adaptive", "paper")),
        "seed": whole_number("seed", seed),
    }
    execution = as_execution(n_jobs, memory, progress)
    problem = as_problem(X, y, given, response, groups=groups, serial=serial, kinship=kinship)
    check_suits(method, problem)
    _check_options(method, problem, settings)
    settings |= {
        "n_groups": problem.design.n_groups,
        "serial": bool(serial),
        "kinship": problem.design.kinship is not None,
    }
    problem = with_kinships(without_copies(problem, execution), execution)
    settings["missingness"] = missingness_for(missingness, method, problem.features)
    measure_on = partial(
        whole_test,
        method,
        seed=settings["seed"],
        missingness=settings["missingness"],
    )
    return _screen(problem, measure_on, settings, execution)


def _check_options(method: str, problem: Problem, settings: dict[str, Any]) -> None:
    if settings["window"] is not None and settings["max_correlation"] is None:
        raise InputError("{window} limits {max_correlation}, which is not set; pass both")
    if settings["bandit"] and METHODS[method].pools_features:
        raise InputError(
            "{bandit} drops features whose variances {name!r} needs; leave it out", name=method
        )
    if settings["bandit"] and not problem.design.is_independent:
        raise InputError(
            "{bandit} draws single rows, so it cannot allow for {groups}, {serial} or {kinship}; "
            "leave it out"
        )


def _optional(check: Any, name: str, value: Any, *limits: float) -> Any:
    return None if value is None else check(name, value, *limits)


def _screen(
    problem: Problem,
    measure_on: Callable[[Problem], Measure],
    settings: dict[str, Any],
    execution: Execution,
) -> ScreenResult:
    measure = measure_on(problem)
    n, p, candidates = len(problem.response), problem.features.n_columns, problem.candidates
    count = settings["keep"] or int(n / math.log(n))
    rounds = [Round(n, len(candidates))]
    if settings["bandit"]:
        adaptive = settings["bandit_schedule"] == "adaptive"
        bandit = Bandit(settings["bandit_alpha"], settings["bandit_eta"], adaptive)
        rounds = bandit.schedule(n, len(candidates), count, measure.cost, problem.features.costs())
    outcome = race(problem, measure, measure_on, rounds, execution)
    scores = outcome.scores
    varies = scores["strength"] > -np.inf

    reference = outcome.first_scores if varies.all() else outcome.first_scores[varies]
    log_p = np.array(scores["log_p"])
    if settings["genomic_control"]:
        log_p = measure.deflated(scores, reference)
    log_p[outcome.dropped] = 0  # a test that was abandoned finds nothing
    pvalues = np.exp(log_p)
    finalists = outcome.finalists[best_first(scores["strength"][outcome.finalists])]
    qvalues = adjusted(pvalues, settings["fdr_method"], likely=finalists)

    passing = finalists[varies[finalists]]
    if measure.name in _RANK_METHODS:
        passing = untied(problem, scores, passing, execution)
    ranking = np.concatenate([passing, outcome.dropped, finalists[len(passing) :]])
    selected = kept_columns(
        problem,
        measure,
        settings,
        execution,
        scores=scores,
        pvalues=pvalues,
        qvalues=qvalues,
        ranked=passing,
        count=count,
    )

    def in_column_order(values: Array, otherwise: float) -> Array:
        if len(candidates) == p:
            return np.ascontiguousarray(values)
        whole = np.full(p, otherwise, dtype=values.dtype)
        whole[candidates] = values
        return whole

    if len(candidates) < p:
        ranking = np.concatenate([candidates[ranking], np.delete(np.arange(p), candidates)])
    inflation = measure.inflation(reference)
    # Smoothness in time also looks like a dependence that the features share, but explains it.
    notes = (
        *problem.notes,
        *identifier_notes(problem),
        *(
            order_notes(problem)
            or [*measure.notes(scores), *inflation_notes(problem, inflation, len(reference))]
        ),
        *resolution_notes(problem, measure, qvalues),
    )
    slopes = slopes_of(measure.name, problem, scores)
    aucs = aucs_of(problem, scores, passing, execution)
    return ScreenResult(
        **described(replace(problem, notes=notes)),
        method=measure.name,
        scores=in_column_order(scores["score"], 0),
        strengths=in_column_order(scores["strength"], -np.inf),
        ranking=ranking,
        selected=selected,
        pvalues=in_column_order(pvalues, 1),
        log_pvalues=in_column_order(log_p, 0),
        qvalues=in_column_order(qvalues, 1),
        effects=in_column_order(scores["effect"], 0),
        slopes=slopes and in_column_order(slopes[0], np.nan),
        slope_errors=slopes and in_column_order(slopes[1], np.nan),
        auc=None if aucs is None else in_column_order(aucs, np.nan),
        n_observed=in_column_order(scores["observed"], n),
        pattern_codes=in_column_order(scores["pattern"], 0),
        pattern_labels=PATTERNS,
        descriptions={
            name: tuple(values.tolist()) if values.dtype == object else np.array(values)
            for name, values in problem.features.descriptions.items()
        }
        | allele_frequencies(problem, execution),
        n_tested=len(candidates),
        n_constant=len(candidates) - int(np.count_nonzero(varies)),
        inflation=inflation,
        round_rows=np.array([each.rows for each in rounds]),
        round_features=np.array([each.features for each in rounds]),
        settings=settings,
    )
