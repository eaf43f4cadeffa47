# Linear algebra on matrices that are too thin or too small for BLAS to repay its packing.
#
# A matrix has a contiguous row of n numbers for each of its vectors.
from libc.math cimport sqrt

from kernels.simd.vectors cimport LANES, ZEROS, across, inlined, lanes

cdef enum:
    MANY = 4  # a tile of MANY vectors by FEW keeps its sums in registers
    FEW = 3


cdef inline double dot(const double* left, const double* right, Py_ssize_t n) noexcept nogil:
    cdef lanes even = ZEROS, odd = ZEROS
    cdef Py_ssize_t i, twos = n // (2 * LANES)
    cdef double total = 0
    for i in range(twos):
        even += (<const lanes*>left)[2 * i] * (<const lanes*>right)[2 * i]
        odd += (<const lanes*>left)[2 * i + 1] * (<const lanes*>right)[2 * i + 1]
    for i in range(twos * 2 * LANES, n):
        total += left[i] * right[i]
    even += odd
    return total + across(&even)


cdef inline inlined product_tile(
    const double* many, int height, const double* few, int width, Py_ssize_t n, double* out,
    Py_ssize_t k
) noexcept nogil:
    cdef lanes sums[MANY][FEW]
    cdef lanes cells
    cdef double total
    cdef Py_ssize_t i, whole = n // LANES
    cdef int a, b
    for a in range(height):
        for b in range(width):
            sums[a][b] = ZEROS
    for i in range(whole):
        for a in range(height):
            cells = (<const lanes*>(many + a * n))[i]
            for b in range(width):
                sums[a][b] += cells * (<const lanes*>(few + b * n))[i]
    for a in range(height):
        for b in range(width):
            cells = sums[a][b]
            total = across(&cells)
            for i in range(whole * LANES, n):
                total += many[a * n + i] * few[b * n + i]
            out[b * k + a] = total


cdef inline inlined combination_tile(
    const double* many, int height, double* few, int width, Py_ssize_t n, const double* coef,
    Py_ssize_t k
) noexcept nogil:
    cdef double weights[FEW][MANY]
    cdef lanes cells[MANY]
    cdef lanes total
    cdef Py_ssize_t i, whole = n // LANES
    cdef int a, b
    for b in range(width):
        for a in range(height):
            weights[b][a] = coef[b * k + a]
    for i in range(whole):
        for a in range(height):
            cells[a] = (<const lanes*>(many + a * n))[i]
        for b in range(width):
            total = (<lanes*>(few + b * n))[i]
            for a in range(height):
                total += weights[b][a] * cells[a]
            (<lanes*>(few + b * n))[i] = total
    for i in range(whole * LANES, n):
        for b in range(width):
            for a in range(height):
                few[b * n + i] += weights[b][a] * many[a * n + i]


cdef inline inlined tile(
    bint combines, const double* many, int height, double* few, int width, Py_ssize_t n,
    double* small, Py_ssize_t k
) noexcept nogil:
    if combines:
        combination_tile(many, height, few, width, n, small, k)
    else:
        product_tile(many, height, few, width, n, small, k)


cdef inline inlined tile_row(
    bint combines, const double* many, int height, double* few, Py_ssize_t m, Py_ssize_t n,
    double* small, Py_ssize_t k
) noexcept nogil:
    cdef Py_ssize_t b, rest = m - m % FEW
    for b in range(m // FEW):
        tile(combines, many, height, few + b * FEW * n, FEW, n, small + b * FEW * k, k)
    if m % FEW == 2:
        tile(combines, many, height, few + rest * n, 2, n, small + rest * k, k)
    elif m % FEW == 1:
        tile(combines, many, height, few + rest * n, 1, n, small + rest * k, k)


cdef inline inlined tiles(
    bint combines, const double* many, Py_ssize_t k, double* few, Py_ssize_t m, Py_ssize_t n,
    double* small
) noexcept nogil:
    cdef Py_ssize_t a
    for a in range(k // MANY):
        tile_row(combines, many + a * MANY * n, MANY, few, m, n, small + a * MANY, k)
    for a in range(k - k % MANY, k):
        tile_row(combines, many + a * n, 1, few, m, n, small + a, k)


cdef inline void multiply(
    const double* many, Py_ssize_t k, const double* few, Py_ssize_t m, Py_ssize_t n, double* out
) noexcept nogil:
    """out = few · many', which is m by k. `many` is read once."""
    tiles(False, many, k, <double*>few, m, n, out)


cdef inline void add_combinations(
    const double* many, Py_ssize_t k, double* few, Py_ssize_t m, Py_ssize_t n, const double* coef
) noexcept nogil:
    """few += coef · many, where `coef` is m by k."""
    tiles(True, many, k, few, m, n, <double*>coef)


cdef inline bint cholesky_row(
    const double* row, double diagonal, double least, double* lower, Py_ssize_t k, Py_ssize_t a
) noexcept nogil:
    """Row `a` of the k by k factor, which keeps the inverses of its pivots on the diagonal.

    If the squared pivot is not above `least`, that inverse is 0, and later rows pass over this one.
    """
    cdef double* own = lower + a * k
    cdef Py_ssize_t b
    for b in range(a):
        own[b] = (row[b] - dot(own, lower + b * k, b)) * lower[b * k + b]
    diagonal -= dot(own, own, a)
    own[a] = 1 / sqrt(diagonal) if diagonal > least else 0
    return diagonal > least
