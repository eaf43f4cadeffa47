"""`markers`: the features that set each class apart, from one ordering of each column."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pyscreen._messages import InputError
from pyscreen._options import choice
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.column import listing
from pyscreen.data.cores import serial_blas
from pyscreen.data.description import described
from pyscreen.data.execution import Execution, as_execution
from pyscreen.data.layers import anndata_table
from pyscreen.data.matching import Matcher
from pyscreen.data.problem import Problem, as_features, as_problem
from pyscreen.data.response import Response
from pyscreen.measures.class_sums import class_sums
from pyscreen.results.markers import MarkerResult
from pyscreen.screening.driver import score_columns
from pyscreen.screening.methods import measure_for
from pyscreen.stats.significance import adjusted

_PSEUDO_MEAN = 1e-9  # scanpy's, which keeps the fold change of an absent gene finite


@serial_blas
def markers(
    X: Any,
    classes: Any,
    *,
    reference: str | None = None,
    given: Any = None,
    groups: Any = None,
    layer: str | None = None,
    scale: str | None = None,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    progress: bool = False,
) -> MarkerResult:
    """Compare each class with the rest, in every column of X, by Wilcoxon's rank-sum test.

    Parameters
    ----------
    X : array, data frame, sparse matrix, AnnData or on-disk array
        A row for each sample, such as a cell. Each column is tested on its observed rows.
    classes : array or column name
        Each row's class. Rows in which it is missing are left out.
    reference : str
        A class with which to compare each other one, in place of the rest.
    given : list of columns of X, or an array or frame of values
        Covariates to condition the test on. The AUC, means and shares stay as observed.
    groups : array or column name
        A label for each row, where rows with the same label are related, as a donor's cells are.
    layer : str
        The layer of an AnnData to read in place of its X, or "raw".
    scale : {"linear", "log1p", "log2"}
        What X holds, for the fold changes alone. The default is "log1p" for the X of an AnnData
        that scanpy has marked so, and otherwise "linear".
    n_jobs : int
        Threads; by default, every core that the process may use.
    memory : int or str
        How much of X may be copied at a time, in bytes or as in "512MB".
    progress : bool
        Show a progress bar.

    Returns
    -------
    MarkerResult
        The AUC, log fold change, shares of non-zeros, p-values and q-values, classes by features.

    Examples
    --------
    >>> import numpy as np, pyscreen as ps
    >>> classes = np.repeat(["B", "NK", "T"], 20)
    >>> counts = np.random.default_rng(0).poisson(1 + 5 * (classes[:, None] == ["T", "B", "NK"]))
    >>> marks = ps.markers(counts, classes, reference="T")
    >>> marks.classes, marks.auc.shape
    (('B', 'NK'), (2, 3))
    """
    if scale is None:
        scale = "log1p" if layer in (None, "raw") and "log1p" in _unstructured(X) else "linear"
    choice("scale", scale, ("linear", "log1p", "log2"))
    execution = as_execution(n_jobs, memory, progress)
    if layer is not None:
        X = anndata_table(X, layer)
    features = as_features(X)
    Matcher(features).column(classes, "classes")  # so that its errors have its own name
    problem = as_problem(features, classes, given, "classes", groups=groups)
    problem.require_numbers("markers")
    labels, codes = _in_level_order(problem.response)
    base = None if reference is None else _position_of(reference, labels)
    compared = np.delete(np.arange(len(labels)), [] if base is None else [base])
    found = class_sums(problem, codes, base, execution).transpose(2, 1, 0)
    arrays = _compared(found, compared, base, scale)
    if problem.given is not None or groups is not None:
        for row, code in enumerate(compared.tolist()):
            tests = _conditional_test(problem, codes, code, base, execution)
            arrays["scores"][row], arrays["log_pvalues"][row] = tests
    arrays["pvalues"] = np.exp(arrays["log_pvalues"])
    arrays["qvalues"] = np.array([adjusted(row, "bh") for row in arrays["pvalues"]])
    fields = described(problem)
    fields |= {name: _in_column_order(problem, name, values) for name, values in arrays.items()}
    return MarkerResult(
        **fields,
        method="Wilcoxon's test",
        classes=tuple(labels[code] for code in compared),
        class_sizes=np.bincount(codes)[compared],
        tested=np.array(problem.candidates),
        settings={
            "classes": classes if isinstance(classes, str) else None,
            "reference": None if base is None else labels[base],
            "layer": layer,
            "scale": scale,
        },
    )


def _unstructured(X: Any) -> Any:
    return X.uns if type(X).__name__ == "AnnData" else ()


def _in_level_order(response: Response) -> tuple[list[str], Positions]:
    """The classes that occur, as declared or else ascending, and each row's among them."""
    found, order = response.labels or (), response.level_order or ()
    return [found[k] for k in order], np.argsort(order)[response.values]


def _position_of(reference: Any, labels: list[str]) -> int:
    forms = [str(reference)]
    if not isinstance(reference, str) and float(reference).is_integer():  # as R has only 1.0
        forms += [str(int(reference)), str(float(reference))]
    for form in forms:
        if form in labels:
            return labels.index(form)
    raise InputError(
        "{reference} is {name!r}, but the {classes} are {labels}",
        name=reference,
        labels=listing(labels, 20),
    )


def _compared(found: Floats, compared: Positions, base: int | None, scale: str) -> dict[str, Array]:
    """From the kernel's sums, as fields by classes by columns."""
    rows, nonzero, totals, wins, z, log_p = found[:, compared]
    with np.errstate(all="ignore"):
        rows_out, nonzero_out, totals_out = (
            found[:3].sum(axis=1, keepdims=True) - found[:3, compared]
            if base is None
            else found[:3, [base]]
        )
        means = totals / rows, np.broadcast_to(totals_out / rows_out, rows.shape)
        changes = means[0] - means[1]
        if scale != "log2":
            inside, outside = map(np.expm1, means) if scale == "log1p" else means
            changes = np.log2(inside + _PSEUDO_MEAN) - np.log2(outside + _PSEUDO_MEAN)
        return {
            "auc": np.where(rows * rows_out > 0, wins / (rows * rows_out), np.nan),
            "log_fold_changes": changes,
            "means_in": means[0],
            "means_out": means[1],
            "shares_in": nonzero / rows,
            "shares_out": np.broadcast_to(nonzero_out / rows_out, rows.shape),
            "scores": z,
            "log_pvalues": log_p,
        }


def _conditional_test(
    problem: Problem, codes: Positions, code: int, base: int | None, execution: Execution
) -> tuple[Floats, Floats]:
    """The z and log p-value of `screen`'s "spearman" for one class."""
    from scipy.special import ndtri_exp

    own = replace(problem, response=Response("ordered", (codes == code).view(np.uint8)))
    if base is not None:
        own = own.with_rows(np.flatnonzero((codes == code) | (codes == base)))
    measure = measure_for("spearman", own, 0)
    scores = measure.conclude(score_columns(own.features, measure, own.candidates, execution))
    return -ndtri_exp(scores["log_p"] - math.log(2)) * np.sign(scores["effect"]), scores["log_p"]


def _in_column_order(problem: Problem, name: str, values: Floats) -> Floats:
    if len(problem.candidates) == problem.features.n_columns:
        return np.ascontiguousarray(values)
    untested = {"scores": 0, "log_pvalues": 0, "pvalues": 1, "qvalues": 1}.get(name, np.nan)
    whole = np.full((len(values), problem.features.n_columns), untested, np.float64)
    whole[:, problem.candidates] = values
    return whole
