"""Permutation p-values of the correlations between columns and a vector of weights."""
from libc.math cimport NAN
from libc.string cimport memcpy
from linear_tail cimport (
    Scores, condense_scores, describe_scores, log_linear_tail, needs_values, set_shape,
)

import numpy as np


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


def tails_from_moments(
    const double[:] r, const double[:] observed, const double[:] skewness,
    const double[:] kurtosis, const double[:, :] weight_shapes, bytes summary, double[:] log_p
):
    """NaN where the moments do not suffice. `weight_shapes` serves the incomplete columns."""
    cdef Scores a, own, shared = restored(summary)
    cdef Scores* b
    cdef Py_ssize_t k
    with nogil:
        for k in range(r.shape[0]):
            set_shape(&a, observed[k], skewness[k], kurtosis[k])
            b = &shared
            if a.n != shared.n:
                b = &own
                set_shape(b, a.n, weight_shapes[0, k], weight_shapes[1, k])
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
            log_p[k] = log_linear_tail(r[k], &a, &b) if a.spread > 0 else 0
    return np.asarray(log_p)
