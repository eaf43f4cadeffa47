# Least squares on a basis, over all rows or over those in which a column is observed.
from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from kernels.conditional.scored cimport Scored, dot
from kernels.conditional.table cimport Table
from kernels.simd.dot_products cimport TILE_COLUMNS, TILE_ROWS, add_gram, dot_tile
from kernels.simd.vectors cimport LANES, lanes


cdef extern from *:
    # Curves can be dependent on a column's observed rows. Without a ridge their rounding error
    # would grow until it looked like signal.
    const double RIDGE "1e-12"
    const double DOUBTFUL "1e-4"  # a smaller pivot may be the ridge's doing

cdef enum:
    HELD_ROWS = 136  # added to a Gram matrix at once; odd in cache lines, to spread them


cdef struct Factor:
    # First the lower triangle of a Gram matrix of the table's vectors. `factorise` makes it the
    # basis's Cholesky factor, with reciprocals on its diagonal; below that come the residuals'
    # coordinates, and on the diagonal what is left of their squares.
    double* cells
    Py_ssize_t rank
    bint is_identity
    double* held  # HELD_ROWS entries of each of the table's vectors
    const double** vectors  # room for a pointer to each


cdef inline object allocate_factor(Factor* factor, const Table* table):
    """The caller keeps the returned object for as long as it uses the factor."""
    import numpy as np
    cdef double[::1] cells = np.empty(table.count * (table.width + HELD_ROWS))
    cdef size_t[::1] vectors = np.empty(table.count, np.uintp)
    factor.cells, factor.held = &cells[0], &cells[table.count * table.width]
    factor.vectors = <const double**>&vectors[0]
    return cells, vectors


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
    cdef Py_ssize_t i, j, k = 0, held = 0
    cdef bint is_listed, subtract = 2 * x.observed > table.n
    memset(gram.cells, 0, table.count * table.width * sizeof(double))
    for j in range(table.count):
        gram.vectors[j] = gram.held + j * HELD_ROWS
    for i in range(table.n if x.observed < table.n else 0):
        is_listed = k < x.listed and x.positions[k] == i
        k += is_listed
        if is_listed != subtract:
            for j in range(table.count):
                gram.held[j * HELD_ROWS + held] = table.rows[i * table.width + j]
            held += 1
        if held == HELD_ROWS or held and i == table.n - 1:
            add_gram(gram.vectors, table.count, held, 1 - 2 * subtract, gram.cells, table.width)
            held = 0
    for i in range(table.count if subtract else 0):
        gram.cells[i * table.width + i] += totals[i]


cdef inline void factorise(const Table* table, Factor* factor) noexcept nogil:
    cholesky(table, factor.cells, table.count, table.size)
    factor.rank, factor.is_identity = rank_of(table, factor.cells, table.size, factor.held), False


cdef inline Py_ssize_t rank_of(
    const Table* table, const double* cells, Py_ssize_t size, double* scratch
) noexcept nogil:
    """Of the first `size` rows, once they are factorised.

    A vector that those before it span, with coefficients c, is left with RIDGE (1 + |c|²).
    """
    cdef Py_ssize_t i, rank = 0
    cdef const double* row
    cdef double left
    for i in range(size):
        row = cells + i * table.width
        left = 1 / (row[i] * row[i]) - RIDGE
        if table.in_span < left < DOUBTFUL:
            memcpy(scratch, row, i * sizeof(double))
            substitute_back(cells, table.width, i, scratch)
            left -= 2 * RIDGE * dot(scratch, scratch, i)  # twice, for rounding
        rank += left > table.in_span
    return rank


cdef inline void cholesky(
    const Table* table, double* cells, Py_ssize_t count, Py_ssize_t size
) noexcept nogil:
    """Of the first `size` of `count` rows, laid out as in a Factor."""
    cdef Py_ssize_t i, j, top
    cdef double* row
    cdef const double* above
    for i in range(count):
        row, top = cells + i * table.width, i - i % TILE_ROWS
        if i == top:
            solve_rows(cells, table.width, row, min(count - i, <Py_ssize_t>TILE_ROWS), min(i, size))
        for j in range(top, min(i, size)):
            above = cells + j * table.width
            row[j] = (row[j] - dot(row, above, j)) * above[j]
        row[i] -= dot(row, row, min(i, size))
        if i < size:
            row[i] = 1 / sqrt(max(row[i], 0) + RIDGE)


cdef inline void solve_rows(
    const double* factor, Py_ssize_t width, double* rows, Py_ssize_t height, Py_ssize_t size
) noexcept nogil:
    """`solve` for a tile's worth of rows, which then share each pass over the factor."""
    cdef const double* left[TILE_ROWS]
    cdef const double* above[TILE_COLUMNS]
    cdef double tile[TILE_ROWS * TILE_COLUMNS]
    cdef Py_ssize_t a, b, k, count, first = 0
    cdef double value
    for a in range(height):
        left[a] = rows + a * width
    while first < size:
        count = min(size - first, <Py_ssize_t>TILE_COLUMNS)
        for b in range(count):
            above[b] = factor + (first + b) * width
        dot_tile(left, height, above, count, first, tile)
        for b in range(count):
            for a in range(height):
                value = left[a][first + b] - tile[a * TILE_COLUMNS + b]
                for k in range(first, first + b):
                    value -= left[a][k] * above[b][k]
                rows[a * width + first + b] = value * above[b][first + b]
        first += count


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
    cdef Py_ssize_t j
    for j in range(table.size):
        coefficients[j] = coordinates[j]
    if not factor.is_identity:
        substitute_back(factor.cells, table.width, table.size, coefficients)


cdef inline void substitute_back(
    const double* cells, Py_ssize_t width, Py_ssize_t size, double* values
) noexcept nogil:
    cdef Py_ssize_t j, k
    cdef const double* row
    cdef double value
    for j in range(size - 1, -1, -1):
        row = cells + j * width
        value = values[j] = values[j] * row[j]
        for k in range(j):
            values[k] -= value * row[k]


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
