"""`select`: the few features that matter together."""

from typing import Any

from pyscreen.data.execution import as_execution
from pyscreen.data.problem import as_problem
from pyscreen.results.selection import SelectResult
from pyscreen.selection.fitting import fit_problem
from pyscreen.selection.settings import as_settings


def select(
    X: Any,
    y: Any,
    method: str = "gc-ss",
    *,
    given: Any = None,
    response: str = "auto",
    start: Any = None,
    start_best: int = 0,
    null_rank: int = 1,
    admit: int = 1,
    max_features: int | None = None,
    max_rounds: int | None = None,
    look_ahead: int = 3,
    conditional: str = "studentised",
    penalty: str = "scad",
    concavity: float | None = None,
    tune: str | None = None,
    tune_folds: int = 5,
    family: str | None = None,
    variant: str = "vanilla",
    dispersion: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    progress: bool = False,
) -> SelectResult:
    """Choose the features whose weighted sum orders y best, and estimate their weights.

    Parameters
    ----------
    X : array, data frame, sparse matrix or on-disk array
        A row for each sample. A missing cell counts as its column's mean.
    y : array, Survival or column name
        An ordered, two-class or censored response. Rows in which it is missing are left out.
    method : {"gc-ss", "pc-ss", "psc", "isis"}
        The first three maximise the smoothed C-statistic, and in each round admit the best feature,
        all that beat a shuffle, or a batch. The last is iterative SIS with a penalised likelihood.
    given : list of columns of X, or an array or frame of values
        Covariates that always stay in the model, unpenalised.
    response : {"auto", "ordered", "classes"}
        How to read y. Under "auto", numbers are ordered and strings are classes.
    start : list of columns of X
        Features to start from, which may later be dropped.
    start_best : int
        Start from this many of the marginally best features (the paper's K).
    null_rank : int
        Which of a shuffle's scores to beat: 1 is the largest (the paper's q).
    admit : int
        How many features "gc-ss" admits in each round (the paper's p₀).
    max_features : int
        The largest model, by default about n / log n.
    max_rounds : int
        The most rounds of screening, by default 10 for "isis".
    look_ahead : int
        How many features below the threshold are tried before the search gives up.
    conditional : {"studentised", "raw"}
        The score of a feature given the model: ours, or the paper's.
    penalty : {"scad", "mcp", "lasso"}
        The penalty on the standardised coefficients.
    concavity : float
        The a of SCAD (3.7 by default) or the γ of MCP (3).
    tune : {"ebic", "bic", "cv"}
        What chooses λ, by default "ebic". Plain "bic" lets in noise when features are many.
    tune_folds : int
        The folds of tune="cv".
    family : {"gaussian", "binomial", "poisson", "cox"}
        The likelihood of "isis": by default Cox, binomial or Gaussian, as suits y.
    variant : {"vanilla", "permutation"}
        Whether "isis" fills the model in each round, or admits only those that beat a shuffle.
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
    problem = as_problem(X, y, given, response)
    return fit_problem(problem, as_settings(problem, method, options), execution)


# The options that shape the model, as opposed to those that say what the data are or how to run.
DEFAULTS = {
    name: default
    for name, default in (select.__kwdefaults__ or {}).items()
    if name not in ("given", "response", "n_jobs", "memory", "progress")
}
