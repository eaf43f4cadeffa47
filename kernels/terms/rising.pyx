"""A rising function of an index, fitted by least squares. SciPy's takes 0.2 s to import."""

import numpy as np


def rising_fit(const double[::1] sums, const Py_ssize_t[::1] counts, double[::1] out):
    """Write each ordered run's fitted value, by pooling adjacent violators; return the steps."""
    cdef double[::1] totals = np.empty(sums.shape[0]), sizes = np.empty(sums.shape[0])
    cdef Py_ssize_t[::1] firsts = np.empty(sums.shape[0] + 1, np.intp)
    cdef Py_ssize_t run, step, top = 0
    with nogil:
        for run in range(sums.shape[0]):
            totals[top], sizes[top], firsts[top] = sums[run], counts[run], run
            while top and totals[top - 1] * sizes[top] >= totals[top] * sizes[top - 1]:
                totals[top - 1] += totals[top]
                sizes[top - 1] += sizes[top]
                top -= 1
            top += 1
        firsts[top] = sums.shape[0]
        for step in range(top):
            for run in range(firsts[step], firsts[step + 1]):
                out[run] = totals[step] / sizes[step]
    return top
