"""Backward elimination in least squares, by sweeping one column at a time out of the inverse."""


def eliminate(
    double[:, ::1] precision, double[::1] beta, Py_ssize_t[::1] order, double[::1] rises
):
    """Write the columns, the last to leave first, and by how much each raised the RSS.

    `precision` is (X'X)⁻¹, and it and `beta` are overwritten. Column k leaves with a rise of
    β_k²/P_kk, after which P loses P_k P_k'/P_kk. Those that remain are kept in front.
    """
    cdef Py_ssize_t count = beta.shape[0], step, last, k, a, b
    cdef double share
    with nogil:
        for k in range(count):
            order[k] = k
        for step in range(count):
            last, k = count - 1 - step, 0
            for a in range(1, last + 1):
                if beta[a] * beta[a] * precision[k, k] < beta[k] * beta[k] * precision[a, a]:
                    k = a
            order[k], order[last] = order[last], order[k]
            beta[k], beta[last] = beta[last], beta[k]
            for a in range(last + 1):
                precision[a, k], precision[a, last] = precision[a, last], precision[a, k]
            for a in range(last + 1):
                precision[k, a], precision[last, a] = precision[last, a], precision[k, a]
            rises[last] = beta[last] * beta[last] / precision[last, last]
            for a in range(last):
                share = precision[last, a] / precision[last, last]
                beta[a] -= share * beta[last]
                for b in range(last):
                    precision[a, b] -= share * precision[last, b]
