"""The permutation p-values of many columns' correlations with one vector."""
from kernels.nulls.linear_tail cimport Scores, condense_scores, describe_scores, log_linear_tail

import numpy as np


def log_tails(const double[::1] r, const double[:, ::1] columns, const double[::1] vector):
    """log P(|R| >= |r[j]|), where R correlates columns[j] with a shuffle of `vector`."""
    result = np.zeros(r.shape[0])
    cdef double[::1] out = result
    cdef Scores column, shuffled
    cdef Py_ssize_t j, n = vector.shape[0]
    with nogil:
        describe_scores(&shuffled, &vector[0], NULL, n)
        condense_scores(&shuffled)
        for j in range(r.shape[0]):
            describe_scores(&column, &columns[j, 0], NULL, n)
            if column.sd > 0 and shuffled.sd > 0:
                out[j] = min(log_linear_tail(r[j], &column, &shuffled), 0)
    return result
