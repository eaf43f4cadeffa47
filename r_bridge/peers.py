"""The real R packages, called through rpy2 on NumPy data. Positions count from 0.

>>> round(xicor([0.5, 0.1, 0.9, 0.3, 0.7, 0.8, 0.2], [3, 1, 4, 1, 5, 9, 2]).xi.item(), 2)
0.37
"""

import importlib.util
import os
import shutil
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pyscreen import Survival
from pyscreen._types import Floats, Positions


class NotInstalledError(ImportError):
    """R, rpy2 or an R package is missing."""


class Xicor(NamedTuple):
    xi: Floats
    sd: Floats
    pvalue: Floats


class Sis(NamedTuple):
    first_screen: Positions  # best first
    selected: Positions  # ascending
    coef: Floats  # for each column of X
    intercept: float


class Ncvreg(NamedTuple):
    lambdas: Floats
    intercepts: Floats
    coef: Floats  # a row for each λ
    n_convex: int  # how many of the λ, from the first, it finds locally convex


@cache
def _robjects() -> Any:
    has_r = "R_HOME" in os.environ or shutil.which("R")
    if not has_r or importlib.util.find_spec("rpy2") is None:
        raise NotInstalledError("R and rpy2 are needed; `make test-r` makes an environment of both")
    from rpy2 import robjects

    return robjects


def load(package: str) -> str:
    """Load an R package, and return its version, or with "R" that of R."""
    source = "function(p) if (requireNamespace(p, quietly = TRUE)) packageDescription(p)$Version"
    found = _function(source)("base" if package == "R" else package)
    if found is _robjects().NULL:
        raise NotInstalledError(f'{package} is not installed; in R, install.packages("{package}")')
    return str(found[0])


@cache
def _function(source: str, package: str | None = None) -> Any:
    if package is not None:
        load(package)
    return _robjects().r(source)


def _to_r(value: Any) -> Any:
    if isinstance(value, Survival):
        return _function("survival::Surv", "survival")(_to_r(value.time), _to_r(value.event))
    if np.isscalar(value):
        return value.item() if isinstance(value, np.generic) else value
    from rpy2.rinterface import FloatSexpVector, IntSexpVector

    values = np.asarray(value, dtype=np.float64)
    vector = FloatSexpVector.from_memoryview(values.ravel("F").data)
    if values.ndim > 1:
        vector.do_slot_assign("dim", IntSexpVector(values.shape))
    return vector


def _call(package: str, source: str, *values: Any, **options: Any) -> list[Floats]:
    """Run R's `source`, a function that returns a list of numeric vectors or matrices."""
    function = _function(source, package)
    outputs = function(*map(_to_r, values), **{k: _to_r(v) for k, v in options.items()})
    return [np.array(output, dtype=np.float64) for output in outputs]


def xicor(X: Any, y: Any, *, pvalue: bool = True, repeats: int = 1, seed: int = 0) -> Xicor:
    """`XICOR::xicor` on each column. It breaks ties in x at random: `repeats` gives a row for each.

    Without `pvalue`, only ξ is computed, and the rest is NaN.
    """
    source = """function(x, y, pvalue, repeats, seed) {
      set.seed(seed)
      x <- as.matrix(x)
      one <- function(k) c(unlist(XICOR::xicor(x[, k], y, pvalue = pvalue)), NaN, NaN)[1:3]
      asplit(vapply(rep(seq_len(ncol(x)), repeats), one, numeric(3)), 1)
    }"""
    outputs = _call("XICOR", source, X, y, pvalue, repeats, seed)
    return Xicor(*(part.reshape(repeats, -1) if repeats > 1 else part for part in outputs))


def concordance(scores: Any, y: Any) -> Floats:
    """`survival::concordance` of y with each column of `scores`.

    Its `timefix`, which ties values of y that are close beside their mean, is turned off. Only
    `concordancefit`, which does its work, heeds that option.
    """
    source = """function(x, y) {
      one <- function(score) survival::concordancefit(y, score, timefix = FALSE)$concordance
      list(apply(as.matrix(x), 2, one))
    }"""
    return _call("survival", source, scores, y)[0]


def dcor(X: Any, y: Any) -> Floats:
    """`energy::dcor` of y with each column."""
    return _call("energy", "function(x, y) list(apply(as.matrix(x), 2, energy::dcor, y))", X, y)[0]


def sis(X: Any, y: Any, **options: Any) -> Sis:
    """`SIS::SIS`, with its own options, such as `family="binomial", iter=False`.

    Its running commentary and its warnings are dropped.
    """
    source = """function(x, y, ..., seed = 1, parallel = FALSE) {
      run <- function() suppressWarnings(SIS::SIS(x, y, ..., seed = seed, parallel = parallel))
      utils::capture.output(fit <- run())
      lapply(fit[c("sis.ix0", "ix", "coef.est")], as.double)
    }"""
    first_screen, selected, estimates = _call("SIS", source, X, y, **options)
    positions = selected.astype(np.intp) - 1
    lead = len(estimates) - len(positions)  # Cox's model has no intercept
    coef = np.zeros(np.shape(X)[1])
    coef[positions] = estimates[lead:]
    intercept = float(estimates[0]) if lead else 0.0
    return Sis(first_screen.astype(np.intp) - 1, np.sort(positions), coef, intercept)


def ncvreg(X: Any, y: Any, **options: Any) -> Ncvreg:
    """`ncvreg::ncvreg`, with its own options, such as `penalty="SCAD", nlambda=20`."""
    source = """function(x, y, ...) {
      fit <- ncvreg::ncvreg(x, y, ...)
      list(fit$lambda, fit$beta, min(fit$convex.min, length(fit$lambda)))
    }"""
    lambdas, beta, n_convex = _call("ncvreg", source, X, y, **options)
    return Ncvreg(lambdas, beta[0], beta[1:].T, int(n_convex[0]))
