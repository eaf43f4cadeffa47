# pyscreen: vectorised
"""How far polynomials in each column of 8-bit codes go with some vectors."""
from libc.math cimport sqrt
from libc.stdint cimport int8_t

from kernels.simd.vectors cimport LANES, ZEROS, across, lanes

import numpy as np

cdef enum:
    DEGREE = 4


cdef void set_moments(const lanes* cells, Py_ssize_t vectors, double* moments) noexcept nogil:
    """The sums of the powers from 1 to 2 × DEGREE."""
    cdef lanes sums[2 * DEGREE]
    cdef lanes powers[DEGREE]
    cdef Py_ssize_t i, d
    for d in range(2 * DEGREE):
        sums[d] = ZEROS
    for i in range(vectors):
        set_powers(cells[i], powers)
        for d in range(DEGREE):
            sums[d] += powers[d]
            sums[DEGREE + d] += powers[d] * powers[DEGREE - 1]
    for d in range(2 * DEGREE):
        moments[d + 1] = across(&sums[d])


cdef void set_products(
    const lanes* cells, const lanes* weights, Py_ssize_t vectors, double* products
) noexcept nogil:
    cdef lanes sums[DEGREE]
    cdef lanes powers[DEGREE]
    cdef Py_ssize_t i, d
    for d in range(DEGREE):
        sums[d] = ZEROS
    for i in range(vectors):
        set_powers(cells[i], powers)
        for d in range(DEGREE):
            sums[d] += powers[d] * weights[i]
    for d in range(DEGREE):
        products[d] = across(&sums[d])


cdef inline void set_powers(lanes x, lanes* powers) noexcept nogil:
    powers[0], powers[1] = x, x * x
    powers[2], powers[3] = powers[1] * x, powers[1] * powers[1]


def polynomial_products(const int8_t[:, ::1] codes, Py_ssize_t n, const double[:, ::1] weights):
    """out[j, k, d]: centred weights[k] times column j's orthonormal polynomial of degree d + 1.

    Both arrays have zeros after their n rows, up to whole vectors. A column with too few values
    for a degree has 0 there.
    """
    result = np.empty((codes.shape[0], weights.shape[0], DEGREE))
    cdef double[:, :, ::1] out = result
    cdef double[::1] room = np.empty(codes.shape[1])
    cdef double* cells = &room[0]
    cdef const int8_t* row
    cdef double* z
    cdef double moments[2 * DEGREE + 1]
    cdef double factor[DEGREE][DEGREE]  # Cholesky's, with reciprocals on its diagonal
    cdef double left
    cdef Py_ssize_t i, j, k, a, b, vectors = codes.shape[1] // LANES
    with nogil:
        for j in range(codes.shape[0]):
            row = &codes[j, 0]
            for i in range(vectors * LANES):
                cells[i] = row[i]
            set_moments(<lanes*>cells, vectors, moments)
            for a in range(DEGREE):
                for b in range(a + 1):
                    left = moments[a + b + 2] - moments[a + 1] * moments[b + 1] / n
                    for k in range(b):
                        left -= factor[a][k] * factor[b][k]
                    if b < a:
                        factor[a][b] = left * factor[b][b]
                    else:
                        factor[a][a] = 1 / sqrt(left) if left > 1e-9 * moments[2 * a + 2] else 0
            for k in range(weights.shape[0]):
                z = &out[j, k, 0]
                set_products(<lanes*>cells, <const lanes*>&weights[k, 0], vectors, z)
                for a in range(DEGREE):
                    for b in range(a):
                        z[a] -= factor[a][b] * z[b]
                    z[a] *= factor[a][a]
    return result
