# pyscreen: vectorised
"""Least squares on a model's columns. Arrays have a row for each column or vector."""
from libc.math cimport sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from kernels.solver.algebra cimport add_combinations, cholesky_row, dot, multiply


cdef double* scratch(Py_ssize_t count) except NULL:
    cdef double* memory = <double*>malloc((count + 1) * sizeof(double))
    if memory == NULL:
        raise MemoryError()
    return memory


def multiply_rows(const double[:, ::1] few, const double[:, ::1] many, double[:, ::1] out):
    """out = few · many', in one pass over `many`."""
    if few.shape[0] and many.shape[0]:
        with nogil:
            multiply(&many[0, 0], many.shape[0], &few[0, 0], few.shape[0], few.shape[1], &out[0, 0])


cdef void take_off(
    double* vectors, Py_ssize_t m, const double* columns, Py_ssize_t k, Py_ssize_t n,
    const double* precision, double* products
) noexcept nogil:
    cdef double* coef = products + m * k if precision != NULL else products
    cdef Py_ssize_t j
    multiply(columns, k, vectors, m, n, products)
    if precision != NULL:
        multiply(precision, k, products, m, k, coef)
    for j in range(m * k):
        coef[j] /= -n if precision != NULL else -1
    add_combinations(columns, k, vectors, m, n, coef)


def project_off(
    double[:, ::1] vectors, const double[:, ::1] columns, const double[:, ::1] precision=None
):
    """Leave the residuals of least squares in `vectors`.

    `precision` is the inverse of columns · columns'/n. Without it, `columns` are orthonormal.
    """
    cdef Py_ssize_t m = vectors.shape[0], k = columns.shape[0]
    if not m or not k:
        return
    cdef const double* inverse = NULL
    if precision is not None:
        inverse = &precision[0, 0]
    cdef double* products = scratch(2 * m * k)
    with nogil:
        take_off(&vectors[0, 0], m, &columns[0, 0], k, columns.shape[1], inverse, products)
    free(products)


def unit_residuals(double[:, ::1] vectors, const double[:, ::1] basis):
    """Centre `vectors`, project them off an orthonormal `basis`, and give them a length of 1."""
    cdef Py_ssize_t m = vectors.shape[0], k = basis.shape[0], n = vectors.shape[1], b, i
    cdef double* products = scratch(m * k)
    cdef double* vector
    cdef double mean, length
    with nogil:
        for b in range(m):
            vector, mean = &vectors[b, 0], 0
            for i in range(n):
                mean += vector[i]
            mean /= n
            for i in range(n):
                vector[i] -= mean
        if m and k:
            take_off(&vectors[0, 0], m, &basis[0, 0], k, n, NULL, products)
        for b in range(m):
            vector = &vectors[b, 0]
            length = sqrt(dot(vector, vector, n))
            for i in range(n if length else 0):
                vector[i] /= length
    free(products)


def extend_basis(double[:, ::1] basis, Py_ssize_t size, const double[::1] column):
    """Write in row `size` the direction in which `column` leaves the orthonormal rows before it.

    Returns its squared distance from them.
    """
    cdef Py_ssize_t n = column.shape[0], i
    cdef double* products = scratch(size)
    cdef double* rest = &basis[size, 0]
    cdef double square, unit
    with nogil:
        memcpy(rest, &column[0], n * sizeof(double))
        take_off(rest, 1, &basis[0, 0], size, n, NULL, products)
        square = dot(rest, rest, n)
        if square < 1e-3 * n:  # of a standardised column: so much cancelled that once is not exact
            take_off(rest, 1, &basis[0, 0], size, n, NULL, products)
            square = dot(rest, rest, n)
        unit = 1 / sqrt(square) if square else 0
        for i in range(n):
            rest[i] *= unit
    free(products)
    return square


def invert(const double[:, ::1] gram, double least, double[:, ::1] out):
    """Write the inverse of a Gram matrix, and return how many columns were left out of it.

    A column is left out, with zeros in `out`, if those before it leave it at most `least`.
    With Cholesky's L, row j of U = L⁻ᵀ solves L u = e_j, and the inverse is U Uᵀ.
    """
    cdef Py_ssize_t k = gram.shape[0], a, b, left_out = 0
    cdef double* lower = scratch(2 * k * k)
    cdef double* upper = lower + k * k
    with nogil:
        for a in range(k):
            left_out += not cholesky_row(&gram[a, 0], gram[a, a], least, lower, k, a)
            upper[a * k + a] = lower[a * k + a]
            for b in range(a):
                upper[b * k + a] = (
                    -dot(lower + a * k + b, upper + b * k + b, a - b) * lower[a * k + a]
                )
        for a in range(k):
            for b in range(a + 1):
                out[a, b] = out[b, a] = dot(upper + a * k + a, upper + b * k + a, k - a)
    free(lower)
    return left_out


def secant_update(double[:, ::1] hessian, const double[::1] move, const double[::1] change):
    """Make `hessian` map `move` to the gradient's `change`, and say if that could be done.

    The BFGS formula, H + yy'/(y's) − Hss'H/(s'Hs), needs both curvatures to be positive.
    """
    cdef Py_ssize_t k = move.shape[0], a, b
    cdef double* expected = scratch(k)
    cdef double* row
    cdef double seen, assumed, gained, lost
    with nogil:
        multiply(&hessian[0, 0], k, &move[0], 1, k, expected)
        seen, assumed = dot(&move[0], &change[0], k), dot(&move[0], expected, k)
        for a in range(k if seen > 0 and assumed > 0 else 0):
            row, gained, lost = &hessian[a, 0], change[a] / seen, expected[a] / assumed
            for b in range(k):
                row[b] += gained * change[b] - lost * expected[b]
    free(expected)
    return seen > 0 and assumed > 0
