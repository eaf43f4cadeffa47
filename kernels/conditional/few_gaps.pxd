# Least squares on the observed rows of a column that lacks fewer rows than the basis has vectors.
#
# With B the basis's missing rows, the Gram matrix is G = I − B'B, and by Woodbury's identity
# G⁻¹ = I + B'(I − BB')⁻¹B. So only a matrix with a row for each gap need be factorised.
from libc.string cimport memcpy, memset

from kernels.conditional.least_squares cimport Factor, cholesky, rank_of, solve
from kernels.conditional.scored cimport Scored, dot
from kernels.conditional.table cimport Table
from kernels.simd.dot_products cimport add_gram


cdef struct Gaps:
    Py_ssize_t count
    const double** rows  # of the table
    double* factor  # Cholesky's, of I − BB', with reciprocals on its diagonal; as wide as the table
    double* scratch  # with an entry for each gap


cdef inline void borrow_factor(Gaps* gaps, const Factor* factor) noexcept nogil:
    """The gaps take the place of the factor, and so may have its memory."""
    gaps.rows, gaps.factor, gaps.scratch = factor.vectors, factor.cells, factor.held


cdef inline void list_gaps(const Table* table, Gaps* gaps, const Scored* x) noexcept nogil:
    cdef Py_ssize_t i, k = 0
    gaps.count = 0
    for i in range(table.n):
        if k < x.listed and x.positions[k] == i:
            k += 1
        else:
            gaps.rows[gaps.count] = table.rows + i * table.width
            gaps.count += 1


cdef inline void factorise_gaps(const Table* table, Gaps* gaps) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(gaps.count):
        memset(gaps.factor + i * table.width, 0, gaps.count * sizeof(double))
        gaps.factor[i * table.width + i] = 1
    add_gram(gaps.rows, gaps.count, table.size, -1, gaps.factor, table.width)
    cholesky(table, gaps.factor, gaps.count, gaps.count)


cdef inline Py_ssize_t rank_without(const Table* table, const Gaps* gaps) noexcept nogil:
    """Of the basis."""
    return table.size - gaps.count + rank_of(table, gaps.factor, gaps.count, gaps.scratch)


cdef inline double fit(
    const Table* table, const Factor* factor, Gaps* gaps, double* products
) noexcept nogil:
    """As `solve`. With few gaps, the coordinates are coefficients, as under the identity."""
    if gaps.count:
        return to_coefficients(table, gaps, products)
    return solve(table, factor, products, table.size)


cdef inline double to_coefficients(const Table* table, Gaps* gaps, double* products) noexcept nogil:
    """Turn products b with the basis into G⁻¹b, and return b'G⁻¹b."""
    cdef double* own = gaps.scratch
    cdef const double* row
    cdef double explained = dot(products, products, table.size), value
    cdef Py_ssize_t i, k
    for i in range(gaps.count):
        row = gaps.factor + i * table.width
        own[i] = (dot(gaps.rows[i], products, table.size) - dot(row, own, i)) * row[i]
    explained += dot(own, own, gaps.count)
    for i in range(gaps.count - 1, -1, -1):
        row = gaps.factor + i * table.width
        value = own[i] * row[i]
        for k in range(i):
            own[k] -= value * row[k]
        row = gaps.rows[i]
        for k in range(table.size):
            products[k] += value * row[k]
    return explained


cdef inline double refit_residual(
    const Table* table, Gaps* gaps, Py_ssize_t at, double* products, double* coefficients
) noexcept nogil:
    """Of the table's vector `at`, which is orthogonal to the basis. Returns its lost squares."""
    cdef double lost = 0, value
    cdef Py_ssize_t i, k
    memset(products, 0, table.size * sizeof(double))
    for i in range(gaps.count):
        value = gaps.rows[i][at]
        lost += value * value
        for k in range(table.size):
            products[k] -= value * gaps.rows[i][k]
    memcpy(coefficients, products, table.size * sizeof(double))
    return lost + to_coefficients(table, gaps, coefficients)
