# pyscreen: vectorised
"""Coordinate descent for penalised least squares, on a Gram matrix."""
from libc.math cimport copysign, fabs


cdef inline double minimiser(
    double pull, double curvature, double lambda_, double concavity
) noexcept nogil:
    """Of curvature·b²/2 − pull·b + the MCP, whose concavity is relative to the curvature."""
    if fabs(pull) <= lambda_:
        return 0
    if fabs(pull) >= concavity * lambda_:
        return pull / curvature
    return (pull - copysign(lambda_, pull)) / (curvature * (1 - 1 / concavity))


def descend(
    const float[:, ::1] gram,
    const Py_ssize_t[::1] order,
    double lambda_,
    double concavity,
    double tolerance,
    int most_sweeps,
    double[::1] beta,
    double[::1] pulls,
):
    """Minimise βᵀGβ/2 − cᵀβ plus the penalty, over the columns in `order`.

    G is the leading block of `gram`. `pulls` are c − Gβ, and move with `beta`. An infinite
    `concavity` gives the lasso. It stops when no step gains more than tolerance²/2.
    """
    cdef Py_ssize_t size = pulls.shape[0], i, j, k
    cdef double step, largest
    cdef const float* column
    if min(gram.shape[0], gram.shape[1], beta.shape[0]) < size:
        raise ValueError("each pull needs its coefficient and its row of the Gram matrix")
    for k in range(order.shape[0]):
        if not 0 <= order[k] < size:
            raise ValueError("a column to move has no pull")
    with nogil:
        for _ in range(most_sweeps):
            largest = 0
            for k in range(order.shape[0]):
                j = order[k]
                if not beta[j] and fabs(pulls[j]) <= lambda_:
                    continue
                column = &gram[j, 0]
                if column[j] <= 0:
                    continue
                step = pulls[j] + column[j] * beta[j]
                step = minimiser(step, column[j], lambda_, concavity) - beta[j]
                beta[j] += step
                largest = max(largest, step * step * column[j])
                for i in range(size):
                    pulls[i] -= column[i] * step
            if largest <= tolerance * tolerance:
                break
