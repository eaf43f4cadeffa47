"""Scores and permutation p-values from the products of columns with a vector of weights."""
from libc.math cimport INFINITY, NAN, fabs, sqrt
from libc.stdint cimport int8_t, int32_t, int64_t
from libc.string cimport memcpy

from kernels.nulls.linear_tail cimport (
    Scores, condense_scores, describe_scores, log_linear_tail, needs_values, set_shape
)
from kernels.rank_tests.terms cimport DECREASING, INCREASING

import numpy as np

# Sums over a column's observed rows, with z the standardised column and w the weights.
cdef enum:
    PRODUCT = 0  # z w
    VARIANCE = 1  # z^2 times the variance of w
    SQUARES = 2  # w^2, and so on
    CUBES = 3
    FOURTHS = 4

cdef double DOMINANT_SHARE = 0.5
cdef double HEAVY_KURTOSIS = 10  # above the 9 of an exponential law, so that short columns pass


def summarise_weights(const double[::1] weights):
    """What the tails need of the weights, as bytes."""
    cdef Scores b
    describe_scores(&b, &weights[0], NULL, weights.shape[0])
    condense_scores(&b)
    return (<char*>&b)[:sizeof(Scores)]


cdef Scores restored(bytes summary):
    cdef Scores b
    memcpy(&b, <const char*>summary, sizeof(Scores))
    return b


def score_products(
    records, const double[:, ::1] incomplete, bytes summary, bint as_slope, bint is_guarded, out,
    double[::1] r
):
    """Fill `out` from the columns' records, with a log_p of NaN where the moments do not suffice.

    `incomplete` has the sums of each incomplete column that varies. The score is |r|, or with
    `as_slope` the absolute product for each ordered pair of rows. `r` gets what is to be tested.
    """
    cdef const int64_t[:] observed = records["observed"]
    cdef const double[:] sd = records["spread"], products = records["products"][:, 0]
    cdef const double[:] skewness = records["skewness"], kurtosis = records["kurtosis"]
    cdef const double[:] variances = records["squares"]
    cdef double[:] score = out["score"], strength = out["strength"], log_p = out["log_p"]
    cdef int32_t[:] count = out["observed"]
    cdef int8_t[:] pattern = out["pattern"], dominated = out["dominated"]
    cdef Scores a, own, shared = restored(summary)
    cdef Scores* b
    cdef Py_ssize_t k, taken = 0
    cdef double n, product, variance, squares, z
    with nogil:
        for k in range(r.shape[0]):
            n = count[k] = <int32_t>observed[k]
            product, variance, b = products[k], variances[k], &shared
            squares = shared.n * shared.sd * shared.sd
            if n < shared.n and sd[k] > 0:
                product, variance = incomplete[PRODUCT, taken], incomplete[VARIANCE, taken]
                squares, b = incomplete[SQUARES, taken], &own
                set_shape(
                    b, n, incomplete[CUBES, taken] * sqrt(n / squares) / squares,
                    incomplete[FOURTHS, taken] * n / (squares * squares),
                )
                taken += 1
            # A cell that holds a share s of the variance gives a kurtosis of about s² n.
            dominated[k] = kurtosis[k] > max(DOMINANT_SHARE * DOMINANT_SHARE * n, HEAVY_KURTOSIS)
            if not (sd[k] > 0 and squares > 0):
                score[k] = 0 if sd[k] >= 0 else NAN
                strength[k], log_p[k], pattern[k] = -INFINITY, 0, 0
                continue
            z = fabs(product) / sqrt(squares)
            score[k] = fabs(product) / (n * (n - 1)) if as_slope else min(z / sqrt(n - 1), 1)
            if is_guarded:  # by the larger of the permutation variance and the sandwich one
                z /= sqrt(max(variance * n / (squares * (n - 1)), 1))
            strength[k], r[k] = z, z / sqrt(n - 1)
            pattern[k] = (product > 0) * INCREASING + (product < 0) * DECREASING
            set_shape(&a, n, skewness[k], kurtosis[k])
            log_p[k] = NAN if needs_values(r[k], &a, b) else log_linear_tail(r[k], &a, b)


def tails_from_values(
    const double[::1] r, const double[::1] values, const Py_ssize_t[::1] starts,
    const double[::1] weights, bytes summary
):
    """Column k has the values from starts[k] on.

    If `weights` is None, it is complete, with zeros for the rest. Otherwise those are all its
    observed values, and `weights` has theirs.
    """
    cdef Scores a, b = restored(summary)
    cdef Py_ssize_t n = <Py_ssize_t>b.n, k, i, size
    cdef double[::1] log_p = np.empty(r.shape[0]), cells = np.empty(n + 1), counts = np.ones(n + 1)
    cdef bint complete = weights is None
    with nogil:
        for k in range(r.shape[0]):
            size = starts[k + 1] - starts[k]
            if complete and size < n:
                for i in range(size):
                    cells[i + 1] = values[starts[k] + i]
                cells[0], counts[0] = 0, n - size
                describe_scores(&a, &cells[0], &counts[0], size + 1)
            else:
                describe_scores(&a, &values[starts[k]], NULL, size)
            if not complete:
                describe_scores(&b, &weights[starts[k]], NULL, size)
                condense_scores(&b)
            log_p[k] = log_linear_tail(r[k], &a, &b) if a.sd > 0 else 0
    return np.asarray(log_p)
