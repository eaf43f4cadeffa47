"""`associate`: test every feature against every response, with one FDR over all the pairs."""

from typing import Any

import numpy as np

from pyscreen._messages import InputError, Text
from pyscreen._options import choice, number, whole_number
from pyscreen._version import __version__
from pyscreen.data.cores import serial_blas
from pyscreen.data.execution import as_execution
from pyscreen.data.many import ManyProblems, as_many_problems
from pyscreen.data.problem import Problem
from pyscreen.measures.measure import PATTERNS
from pyscreen.results.associations import AssociationResult, BestFeatures
from pyscreen.screening.associations.exact import ExactTests
from pyscreen.screening.associations.rank_sieves import OmnibusSieve, XiSieve
from pyscreen.screening.associations.scope import Scope
from pyscreen.screening.associations.search import Rule, Search
from pyscreen.screening.associations.sieves import CorrelationSieve, Sieve
from pyscreen.screening.methods import check_suits
from pyscreen.screening.whole_test import missingness_for
from pyscreen.stats.significance import adjusted

_METHODS = ("omnibus", "xi", "spearman", "pearson")
_SYMMETRIC = ("spearman", "pearson")
_DEFAULT_FDR = 0.05
_MANY = 0.1  # of the pairs
_FEWEST_TO_SIFT = 4  # responses: preparing X for the sieve costs about as many screens
# With fewer rows a permutation test is too coarse for the sieve to follow, and with more its 16-bit
# scores are.
_ROWS_TO_SIFT = range(20, 1 << 21)


@serial_blas
def associate(
    X: Any,
    Y: Any = None,
    method: str = "omnibus",
    *,
    fdr: float | None = None,
    keep: int | None = None,
    fdr_method: str = "bh",
    given: Any = None,
    groups: Any = None,
    within: float | None = None,
    feature_loci: Any = None,
    response_loci: Any = None,
    missingness: str | None = None,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    progress: bool = False,
) -> AssociationResult:
    """Test each column of X against each column of Y, and keep the pairs that stand out.

    A pair's p-value is the one that `screen` gives for that response. No matrix of all the pairs is
    ever held.

    Parameters
    ----------
    X : array, data frame, sparse matrix or on-disk array
        The features, with a row for each sample.
    Y : array, data frame, sparse matrix, on-disk array, or list of str
        The responses, or the names of columns of X. Without Y, this is the network of X: "pearson"
        and "spearman" test each pair of its columns once, and the others in both directions.
    method : {"omnibus", "xi", "spearman", "pearson"}
        The measure of dependence.
    fdr : float
        Keep the pairs whose q-value, over all pairs, is at most this. It is 0.05 unless `keep` is
        set.
    keep : int
        Keep at most this many pairs, the best.
    fdr_method : {"bh", "by"}
        Benjamini–Hochberg, or Benjamini–Yekutieli, which holds under any dependence.
    given : list of columns of X, or an array or frame of values
        Covariates to condition on.
    groups : array or column name
        A label for each row, where rows with the same label are related, as a donor's cells are.
    within : float
        Test only the pairs that are at most this far apart on one chromosome.
    feature_loci : table
        For `within`, the "chromosome" and "position" of each column of X, in order or with a column
        of their names. By default they come with X, as from a PLINK file.
    response_loci : table
        The same for Y, whose columns may have a "start" and an "end".
    missingness : {"test", "ignore"}
        Whether the omnibus also tests if a feature's being missing depends on the response. The
        default is "test", but "ignore" for PLINK genotypes.
    n_jobs : int
        Threads; by default, every core that the process may use.
    memory : int or str
        How much of X and Y may be copied at a time, in bytes or as in "512MB". The result may have
        one pair for each 64 bytes of this.
    progress : bool
        Show a progress bar.

    Returns
    -------
    AssociationResult
        The kept pairs, best first, and each response's `best` feature.

    Examples
    --------
    >>> import numpy as np, pyscreen as ps
    >>> rng = np.random.default_rng(0)
    >>> X, Y = rng.normal(size=(200, 500)), rng.normal(size=(200, 40))
    >>> Y[:, 3] += 2 * X[:, 7] ** 2
    >>> found = ps.associate(X, Y, fdr=0.001)
    >>> found.features, found.responses, found.patterns.tolist()
    (array([7]), array([3]), ['curved'])
    """
    choice("method", method, _METHODS)
    fdr = _DEFAULT_FDR if fdr is None and keep is None else fdr
    settings: dict[str, Any] = {
        "fdr": None if fdr is None else number("fdr", fdr, 0, 1),
        "keep": None if keep is None else whole_number("keep", keep, 1),
        "fdr_method": choice("fdr_method", fdr_method, ("bh", "by")),
        "within": None if within is None else number("within", within, 0),
    }
    execution = as_execution(n_jobs, memory, progress)
    many = as_many_problems(X, Y, given, groups)
    check_responses(method, many)
    many = many.without_copies(execution)
    settings["missingness"] = missingness_for(missingness, method, many.shared.features)
    scope = Scope(many, symmetric=method in _SYMMETRIC)
    if within is not None:
        scope.limit(many, settings["within"], feature_loci, response_loci)
    elif feature_loci is not None or response_loci is not None:
        raise InputError("loci serve only to limit the pairs; set {within} to a distance")
    rule = Rule(settings["fdr"], settings["keep"], fdr_method, scope.n_pairs)
    search = Search(ExactTests(many, method, settings["missingness"], execution), scope, rule)
    suits = len(many.responses) >= _FEWEST_TO_SIFT and len(many.shared.response) in _ROWS_TO_SIFT
    if not (suits and many.shared.design.is_independent):
        search.test_whole(many.responses)
    else:
        search.sift(_sieve_for(method, many.shared, settings["missingness"]))
    return _result(many, method, settings, search)


def _sieve_for(method: str, problem: Problem, missingness: str) -> Sieve:
    if method == "omnibus":
        return OmnibusSieve(problem, missingness == "test")
    if method == "xi":
        return XiSieve(problem)
    return CorrelationSieve(problem, ranked=method == "spearman")


def check_responses(method: str, many: ManyProblems) -> None:
    check_suits(method, many.shared)
    if method == "omnibus" or many.is_network:
        return
    for response in np.intersect1d(list(many.Y.classes), many.responses).tolist():
        if len(many.Y.classes[response]) > 2:
            raise InputError(
                "column {column!r} of {Y} has unordered classes, which {name!r} cannot use; use "
                '{method}="omnibus", or leave it out',
                column=many.Y.name(response),
                name=method,
            )


def _result(
    many: ManyProblems, method: str, settings: dict[str, Any], search: Search
) -> AssociationResult:
    problem, scope = many.shared, search.scope
    pairs, qvalues = search.rule.kept(search.pairs)
    pvalues, tested = search.best_pvalues(), scope.counts > 0
    best_qvalues = np.ones(len(pvalues))
    best_qvalues[tested] = adjusted(pvalues[tested], settings["fdr_method"])
    notes = problem.notes + scope.notes
    if idle := np.count_nonzero(tested & (search.best_features < 0)):
        notes += (f"Responses that are constant, or have no feature that varies: {idle:,}.",)
    if (
        not many.is_network
        and np.count_nonzero(qvalues <= _DEFAULT_FDR) > _MANY * scope.n_pairs > 100
    ):
        note = (
            "Over a tenth of the pairs pass. Batches, ancestry or related rows would do that too: "
            "see {given} and {groups}."
        )
        notes += (Text(note),)
    return AssociationResult(
        descriptions={
            name: tuple(kept.tolist())
            if (kept := values[pairs["feature"]]).dtype == object
            else kept
            for name, values in problem.features.descriptions.items()
        },
        method=method,
        features=pairs["feature"].astype(np.intp),
        responses=pairs["response"].astype(np.intp),
        effects=pairs["effect"].copy(),
        pvalues=np.exp(pairs["log_p"]),
        log_pvalues=pairs["log_p"].copy(),
        qvalues=qvalues,
        pattern_codes=pairs["pattern"].copy(),
        pattern_labels=PATTERNS,
        best=BestFeatures(search.best_features, pvalues, best_qvalues, scope.counts),
        feature_names=problem.features.names,
        response_names=many.Y.names,
        given_names=() if problem.given is None else problem.given.names,
        n_samples=len(problem.response),
        n_dropped=problem.n_dropped,
        n_columns=problem.features.n_columns,
        n_pairs=scope.n_pairs,
        is_network=many.is_network,
        settings=settings,
        notes=notes,
        version=__version__,
    )
