"""`select`: the few features that matter together."""

import inspect
from typing import Any

from pyscreen.data.copies import without_copies
from pyscreen.data.cores import serial_blas
from pyscreen.data.execution import as_execution
from pyscreen.data.problem import as_problem
from pyscreen.results.selection import SelectResult
from pyscreen.selection.compacting import compacted
from pyscreen.selection.fitting import fit_problem
from pyscreen.selection.settings import as_settings


@serial_blas
def select(
    X: Any,
    y: Any,
    method: str = "adaptive",
    *,
    goal: str = "explain",
    given: Any = None,
    groups: Any = None,
    serial: bool = False,
    response: str = "auto",
    start: Any = None,
    start_best: int = 0,
    null_rank: int = 1,
    admit: int = 1,
    max_features: int | None = None,
    max_rounds: int | None = None,
    look_ahead: int = 3,
    conditional: str = "studentised",
    interactions: str = "auto",
    penalty: str = "scad",
    concavity: float | None = None,
    l1_ratio: float | None = None,
    tune: str | None = None,
    ebic_gamma: float = 1.0,
    tune_folds: int = 5,
    family: str | None = None,
    variant: str = "vanilla",
    dispersion: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    progress: bool = False,
) -> SelectResult:
    """Choose the features that matter together, and fit an index of them that orders y.

    Parameters
    ----------
    X : array, data frame, sparse matrix or on-disk array
        A row for each sample. A missing cell counts as its column's mean. A factor enters whole.
    y : array, Survival or column name
        Numbers, classes or a censored time. Rows in which it is missing are left out.
    method : {"adaptive", "gc-ss", "pc-ss", "psc", "isis"}
        "adaptive" finds lines, curves, factors, products and informative gaps, and like "isis"
        takes more than two unordered classes. The next three are linear, and in each round admit
        the best feature, all that beat a shuffle, or a batch. All four maximise the smoothed
        C-statistic. The last is iterative SIS with a penalised likelihood.
    goal : {"explain", "predict"}
        Vouch for a few features, or predict as well as possible with as many as help. The second
        stacks ridges and sparse fits, adds the curves and products that improve them, reports its
        own out-of-fold C-index, and makes no claim about single features. Of the options below
        `response`, it shapes its model by `max_features`, `interactions`, `tune_folds` and `seed`.
    given : list of columns of X, or an array or frame of values
        Covariates that always stay in the model, unpenalised.
    groups : array or column name
        A label for each row, if rows come from the same donor, family or cage.
    serial : bool
        The rows are in time order, within each of the `groups` if there are any.
    response : {"auto", "ordered", "classes"}
        How to read y. Under "auto", numbers are ordered and strings are classes.
    start : list of columns of X
        Features to start from, which may later be dropped.
    start_best : int
        Start from this many of the marginally best features (the paper's K).
    null_rank : int
        Which of a shuffle's scores to beat: 1 is the largest (the paper's q).
    admit : int
        How many features "adaptive" or "gc-ss" admits in each round (the paper's p₀).
    max_features : int
        The largest model, by default about n / log n. With goal="predict", the length of a short
        list; by default there is no limit.
    max_rounds : int
        The most rounds of screening, by default 10 for "isis".
    look_ahead : int
        How many features below the threshold are tried before the search gives up.
    conditional : {"studentised", "raw"}
        The score of a feature given the model: ours, or the paper's.
    interactions : {"auto", "all", "none"}
        Which products "adaptive" looks for. Under "auto" it scans every pair of features while
        n·p²/2 is under 10⁹, and beyond that the pairs of the most promising.
    penalty : {"scad", "mcp", "lasso", "enet"}
        The penalty on the standardised coefficients. The elastic net is for "isis".
    concavity : float
        The a of SCAD (3.7 by default) or the γ of MCP (3).
    l1_ratio : float
        The lasso's share of the elastic net, which is glmnet's alpha: 0.5 by default.
    tune : {"ebic", "bic", "aic", "cv"}
        What chooses λ, by default "ebic". Plain "bic" lets in noise when features are many, and
        "aic", which is for "isis", lets in more.
    ebic_gamma : float
        From 0 to 1: the EBIC's penalty for a feature is log n + 2γ log p.
    tune_folds : int
        The folds of tune="cv" and of goal="predict".
    family : {"gaussian", "binomial", "poisson", "cox", "multinomial"}
        The likelihood of "isis": by default whichever suits y, but never Poisson.
    variant : {"vanilla", "permutation", "aggr", "cons"}
        What "isis" admits in each round: enough to fill the model; only those that beat a shuffle;
        only those that both halves of the rows would admit; or enough on which the halves agree.
    dispersion : float
        A known dispersion for the criterion of "isis", such as the variance of Gaussian noise.
    seed : int
        For shuffles and folds.
    n_jobs : int
        Threads; by default every core that the process may use.
    memory : int or str
        The budget for copies of blocks of X, in bytes or as a size such as "512MB".
    progress : bool
        Show a progress bar for slow passes over X.

    Returns
    -------
    SelectResult
        The selected features, their terms, tests and stand-ins, and a `predict` method.

    References
    ----------
    Fan and Lv (2008), Sure independence screening for ultrahigh dimensional feature space, Journal
    of the Royal Statistical Society B 70, 849–911. Chen and Chen (2008), Extended Bayesian
    information criteria for model selection with large model spaces, Biometrika 95, 759–771.

    Examples
    --------
    >>> import pyscreen as ps
    >>> X, y, *_ = ps.datasets.selection_design("hidden")
    >>> fit = ps.select(X, y)
    >>> fit.selected.tolist()
    [0, 1, 2, 3]
    >>> fit.predict(X).shape
    (200,)
    """
    options = {name: value for name, value in locals().items() if name in DEFAULTS}
    execution = as_execution(n_jobs, memory, progress)
    problem = as_problem(X, y, given, response, groups=groups, serial=serial)
    problem = without_copies(compacted(problem, execution), execution)
    return fit_problem(problem, as_settings(problem, method, options), execution)


# The options that shape the model, as opposed to those that say what the data are or how to run.
DEFAULTS = {
    name: parameter.default
    for name, parameter in inspect.signature(select).parameters.items()
    if parameter.kind is parameter.KEYWORD_ONLY
    and name not in ("given", "groups", "serial", "response", "n_jobs", "memory", "progress")
}
