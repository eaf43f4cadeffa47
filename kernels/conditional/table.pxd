# A basis and y's residuals, and their products with columns' scores.
#
# The table has a row for each position: the orthonormal basis, which starts with the constant, and
# then y's residuals, padded with zeros to whole pairs of vectors.
from libc.string cimport memcpy, memset

from kernels.conditional.scored cimport MOST_SCORES, Batch, Scored, scored_at
from kernels.simd.dot_products cimport TILE_ROWS, add_dots
from kernels.simd.vectors cimport LANES, lanes

cdef enum:
    STRIP = 512  # positions that stay in the cache while each part of the table is read
    PART = 48  # vectors whose strips do so while each column is read
    GROUP = 16  # columns that share one pass over the table
    SPARSE = 4  # a column that lists under one row in so many is multiplied by those rows alone


cdef struct Table:
    const double* rows
    const double* vectors  # the transpose, without padding
    Py_ssize_t n, width
    Py_ssize_t size  # of the basis
    Py_ssize_t count  # with the residuals
    double in_span  # the share of a sum of squares below which nothing is left


cdef struct Group:  # of a batch's columns, multiplied together
    Py_ssize_t first, stop
    double* products  # a row as wide as the table for each score of a column that is not sparse
    Py_ssize_t starts[GROUP]  # each column's first row there
    double* strips  # the scores of columns with unlisted rows, spread out


cdef inline Table open_table(table) except *:
    """Valid as long as the arrays of `table`, a `pyscreen.stats.conditional.Table`, live."""
    cdef const double[:, ::1] rows = table.rows, vectors = table.vectors
    return Table(
        &rows[0, 0], &vectors[0, 0], rows.shape[0], rows.shape[1], table.size, vectors.shape[0],
        table.in_span,
    )


cdef inline object allocate_group(Group* group, const Table* table):
    """The caller keeps the returned object for as long as it uses the group."""
    import numpy as np
    cdef double[::1] memory = np.empty(GROUP * MOST_SCORES * (table.width + min(table.n, STRIP)))
    group.products, group.strips = &memory[0], &memory[GROUP * MOST_SCORES * table.width]
    return memory


cdef inline void begin_batch(Group* group) noexcept nogil:
    group.first = group.stop = 0


cdef inline bint is_sparse(const Table* table, const Scored* x) noexcept nogil:
    return SPARSE * x.listed < table.n


cdef inline Py_ssize_t spread_strip(
    const Scored* x, Py_ssize_t k, Py_ssize_t top, Py_ssize_t length, double* strips
) noexcept nogil:
    """Each score at `length` positions from `top`, and so from entry k on. Returns the next k."""
    cdef Py_ssize_t a
    memset(strips, 0, x.count * length * sizeof(double))
    while k < x.listed and x.positions[k] < top + length:
        for a in range(x.count):
            strips[a * length + x.positions[k] - top] = x.values[a * x.stride + k]
        k += 1
    return k


cdef inline void multiply_group(
    const Table* table, const Batch* batch, Py_ssize_t first, Group* group
) noexcept nogil:
    cdef const double* scores[GROUP * MOST_SCORES]
    cdef const double* vectors[PART]
    cdef Py_ssize_t done[GROUP]
    cdef Py_ssize_t j, a, k, strip, top, length, count, part, width
    cdef Scored x
    group.first, group.stop = first, min(first + GROUP, batch.columns)
    memset(done, 0, sizeof(done))
    for strip in range((table.n + STRIP - 1) // STRIP):
        top, count = strip * STRIP, 0
        length = min(table.n - top, <Py_ssize_t>STRIP)
        for j in range(group.stop - first):
            x, group.starts[j] = scored_at(batch, first + j), count
            if is_sparse(table, &x):
                continue
            if x.listed < table.n:
                done[j] = spread_strip(&x, done[j], top, length, group.strips + count * length)
            for a in range(x.count):
                scores[count] = (
                    group.strips + count * length if x.listed < table.n
                    else x.values + a * x.stride + top
                )
                count += 1
        if not strip:
            memset(group.products, 0, count * table.width * sizeof(double))
        for part in range((table.count + PART - 1) // PART):
            width = min(table.count - part * PART, <Py_ssize_t>PART)
            for k in range(width):
                vectors[k] = table.vectors + (part * PART + k) * table.n + top
            for k in range((count + TILE_ROWS - 1) // TILE_ROWS):
                a = k * TILE_ROWS
                add_dots(
                    scores + a, min(count - a, <Py_ssize_t>TILE_ROWS), vectors, width, length, 1,
                    group.products + a * table.width + part * PART, table.width,
                )


cdef inline void multiply_listed(
    const Table* table, const Scored* x, Py_ssize_t count, Py_ssize_t first, double* products
) noexcept nogil:
    """A strip of the listed rows."""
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


cdef inline void multiply(
    const Table* table, const Batch* batch, Py_ssize_t j, Group* group, double* products
) noexcept nogil:
    """Column j's listed values times each of the table's vectors, in a row for each score.

    After `begin_batch`, columns must come in ascending order.
    """
    cdef Scored x = scored_at(batch, j)
    cdef Py_ssize_t strip
    if not is_sparse(table, &x):
        if j >= group.stop:
            multiply_group(table, batch, j, group)
        memcpy(
            products, group.products + group.starts[j - group.first] * table.width,
            x.count * table.width * sizeof(double),
        )
        return
    memset(products, 0, MOST_SCORES * table.width * sizeof(double))
    for strip in range((x.listed + STRIP - 1) // STRIP):
        if x.count == 1:  # a constant count lets the compiler keep the sums in registers
            multiply_listed(table, &x, 1, strip * STRIP, products)
        elif x.count == 2:
            multiply_listed(table, &x, 2, strip * STRIP, products)
        else:
            multiply_listed(table, &x, MOST_SCORES, strip * STRIP, products)


cdef inline void multiply_centred(
    const Table* table, const Batch* batch, Py_ssize_t j, Group* group, double* products
) noexcept nogil:
    """The same for the scores themselves, which differ from the listed values by a constant."""
    cdef Scored x = scored_at(batch, j)
    cdef Py_ssize_t a
    multiply(table, batch, j, group, products)
    for a in range(x.count if x.listed < x.observed else 0):
        products[a * table.width] = 0
