# Least squares on a basis, over all rows or over those in which a column is observed.
#
# The table has a row for each position: the orthonormal basis, which starts with the constant, and
# then y's residuals, padded with zeros to whole pairs of vectors.
from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from kernels.conditional.scored cimport MOST_SCORES, Scored, dot
from kernels.simd.vectors cimport LANES, lanes


cdef extern from *:
    # Curves can be dependent on a column's observed rows. Without a ridge their rounding error
    # would grow until it looked like signal.
    const double RIDGE "1e-12"

cdef enum:
    STRIP = 256  # rows of the table that stay in the cache while each of its parts is read


cdef struct Table:
    const double* rows
    const double* vectors  # the transpose, without padding
    Py_ssize_t n, width
    Py_ssize_t size  # of the basis
    Py_ssize_t count  # with the residuals
    double in_span  # the share of a sum of squares below which nothing is left


cdef struct Factor:
    # First the lower triangle of a Gram matrix of the table's vectors. `factorise` makes it the
    # basis's Cholesky factor, with reciprocals on its diagonal; below that come the residuals'
    # coordinates, and on the diagonal what is left of their squares.
    double* cells
    Py_ssize_t rank
    bint is_identity


cdef inline Table open_table(table) except *:
    """Valid as long as the arrays of `table`, a `pyscreen.stats.conditional.Table`, live."""
    cdef const double[:, ::1] rows = table.rows, vectors = table.vectors
    return Table(
        &rows[0, 0], &vectors[0, 0], rows.shape[0], rows.shape[1], table.size, vectors.shape[0],
        table.in_span,
    )


cdef inline void multiply_strip(
    const Table* table, const Scored* x, Py_ssize_t count, Py_ssize_t first, double* products
) noexcept nogil:
    cdef lanes sums[MOST_SCORES][2]
    cdef const lanes* cells
    cdef double score
    cdef Py_ssize_t i, a, part, width = table.width
    for part in range(width // (2 * LANES)):
        for a in range(count):
            sums[a][0] = (<lanes*>(products + a * width))[2 * part]
            sums[a][1] = (<lanes*>(products + a * width))[2 * part + 1]
        for i in range(first, min(first + STRIP, x.listed)):
            cells = <const lanes*>(table.rows + x.positions[i] * width) + 2 * part
            for a in range(count):
                score = x.values[a * x.stride + i]
                sums[a][0] += cells[0] * score
                sums[a][1] += cells[1] * score
        for a in range(count):
            (<lanes*>(products + a * width))[2 * part] = sums[a][0]
            (<lanes*>(products + a * width))[2 * part + 1] = sums[a][1]


cdef inline void multiply(const Table* table, const Scored* x, double* products) noexcept nogil:
    """Each score's listed values times each of the table's vectors, in a row of `products`."""
    cdef Py_ssize_t strip
    memset(products, 0, MOST_SCORES * table.width * sizeof(double))
    for strip in range((x.listed + STRIP - 1) // STRIP):
        if x.count == 1:  # a constant count lets the compiler keep the sums in registers
            multiply_strip(table, x, 1, strip * STRIP, products)
        elif x.count == 2:
            multiply_strip(table, x, 2, strip * STRIP, products)
        else:
            multiply_strip(table, x, MOST_SCORES, strip * STRIP, products)


cdef inline void multiply_centred(
    const Table* table, const Scored* x, double* products
) noexcept nogil:
    """The same for the scores themselves, which differ from the listed values by a constant."""
    cdef Py_ssize_t a
    multiply(table, x, products)
    for a in range(x.count if x.listed < x.observed else 0):
        products[a * table.width] = 0


cdef inline void add_square(
    const Table* table, Factor* gram, const double* row, double weight
) noexcept nogil:
    cdef Py_ssize_t i, part
    cdef lanes* cells
    cdef double scale
    for i in range(table.count):
        cells, scale = <lanes*>(gram.cells + i * table.width), weight * row[i]
        for part in range(i // LANES + 1):
            cells[part] += (<const lanes*>row)[part] * scale


cdef inline void set_gram(
    const Table* table, Factor* gram, const Scored* x, const double* totals
) noexcept nogil:
    """Over x's observed rows. `totals` has each vector's sum of squares over all rows."""
    cdef Py_ssize_t i, k = 0
    cdef bint subtract = 2 * x.observed > table.n
    memset(gram.cells, 0, table.count * table.width * sizeof(double))
    for i in range(table.n if x.observed < table.n else 0):
        if k < x.listed and x.positions[k] == i:
            k += 1
            if not subtract:
                add_square(table, gram, table.rows + i * table.width, 1)
        elif subtract:
            add_square(table, gram, table.rows + i * table.width, -1)
    for i in range(table.count if subtract else 0):
        gram.cells[i * table.width + i] += totals[i]


cdef inline void factorise(const Table* table, Factor* factor) noexcept nogil:
    cdef Py_ssize_t i
    cdef double* row
    factor.rank, factor.is_identity = 0, False
    for i in range(table.count):
        row = factor.cells + i * table.width
        row[i] -= solve(table, factor, row, min(i, table.size))
        if i < table.size:
            factor.rank += row[i] > table.in_span
            row[i] = 1 / sqrt(max(row[i], 0) + RIDGE)


cdef inline double solve(
    const Table* table, const Factor* factor, double* products, Py_ssize_t count
) noexcept nogil:
    """Turn products with the basis into coordinates, and return their squared length."""
    cdef Py_ssize_t j
    cdef const double* row
    for j in range(0 if factor.is_identity else count):
        row = factor.cells + j * table.width
        products[j] = (products[j] - dot(row, products, j)) * row[j]
    return dot(products, products, count)


cdef inline void solve_back(
    const Table* table, const Factor* factor, const double* coordinates, double* coefficients
) noexcept nogil:
    """Turn coordinates into coefficients of the basis."""
    cdef Py_ssize_t j, k
    cdef const double* row
    cdef double value
    for j in range(table.size):
        coefficients[j] = coordinates[j]
    for j in range(-1 if factor.is_identity else table.size - 1, -1, -1):
        row = factor.cells + j * table.width
        value = coefficients[j] = coefficients[j] * row[j]
        for k in range(j):
            coefficients[k] -= value * row[k]


cdef inline void subtract_fit(
    const Table* table, const double* coefficients, double* values
) noexcept nogil:
    """From a value for each position."""
    cdef Py_ssize_t i, j, n = table.n, whole = table.size // 4
    cdef const double* vector
    cdef double c0, c1, c2, c3
    for j in range(whole):
        vector = table.vectors + 4 * j * n
        c0, c1 = coefficients[4 * j], coefficients[4 * j + 1]
        c2, c3 = coefficients[4 * j + 2], coefficients[4 * j + 3]
        for i in range(n):
            values[i] -= (
                (c0 * vector[i] + c1 * vector[n + i])
                + (c2 * vector[2 * n + i] + c3 * vector[3 * n + i])
            )
    for j in range(4 * whole, table.size):
        vector, c0 = table.vectors + j * n, coefficients[j]
        for i in range(n):
            values[i] -= c0 * vector[i]


cdef inline void keep_listed(const Scored* x, double* values) noexcept nogil:
    """Move the values at x's listed positions to the front."""
    cdef const int32_t* positions = x.positions
    cdef Py_ssize_t i
    for i in range(x.listed):
        values[i] = values[positions[i]]
