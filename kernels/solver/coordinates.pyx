# pyscreen: vectorised
"""Coordinate descent for penalised least squares on some rows of a pool of columns.

It works on the residuals and needs no Gram matrix, so that many folds can share one pool.
"""
from libc.math cimport copysign, fabs

from kernels.simd.vectors cimport LANES, PADDING, ZEROS, across, lanes

ROW_MULTIPLE = PADDING


cdef inline double dot(const lanes* a, const lanes* b, Py_ssize_t count) noexcept nogil:
    cdef lanes even = ZEROS, odd = ZEROS
    cdef Py_ssize_t i
    for i in range(0, count, 2):
        even += a[i] * b[i]
        odd += a[i + 1] * b[i + 1]
    even += odd
    return across(&even)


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
    const double[:, ::1] pool,
    const double[::1] weights,
    const double[::1] curvatures,
    const Py_ssize_t[::1] working,
    Py_ssize_t unpenalised,
    double lambda_,
    double concavity,
    double tolerance,
    int most_sweeps,
    double[::1] beta,
    double[::1] residuals,
):
    """Minimise Σ weights·(y − βᵀpool)²/2 plus the penalty, over the `working` rows of `pool`.

    `residuals` are weights·(y − βᵀpool), and move with `beta`. An infinite `concavity` gives the
    lasso. It stops when no step gains more than tolerance²/2. Lengths are multiples of
    ROW_MULTIPLE.
    """
    cdef Py_ssize_t n = pool.shape[1], count = n // LANES, i, j, k
    cdef double step, largest
    cdef bint is_whole = True
    cdef const lanes* column
    cdef const lanes* by_row = <const lanes*>&weights[0]
    cdef lanes* left = <lanes*>&residuals[0]
    if n % PADDING or weights.shape[0] != n or residuals.shape[0] != n:
        raise ValueError("the pool, the weights and the residuals need one padded length")
    limit = min(pool.shape[0], beta.shape[0], curvatures.shape[0])
    for k in range(working.shape[0]):
        if not 0 <= working[k] < <Py_ssize_t>limit:
            raise ValueError("a working column is not in the pool")
    with nogil:
        for _ in range(most_sweeps):
            largest = 0
            for k in range(working.shape[0]):
                j = working[k]
                if curvatures[j] <= 0 or not (is_whole or beta[j]):
                    continue
                column = <const lanes*>&pool[j, 0]
                step = dot(column, left, count) + curvatures[j] * beta[j]
                if j < unpenalised:
                    step = step / curvatures[j] - beta[j]
                else:
                    step = minimiser(step, curvatures[j], lambda_, concavity) - beta[j]
                if step:
                    beta[j] += step
                    largest = max(largest, step * step * curvatures[j])
                    for i in range(count):
                        left[i] -= column[i] * by_row[i] * step
            if largest <= tolerance * tolerance and is_whole:
                break
            is_whole = largest <= tolerance * tolerance
