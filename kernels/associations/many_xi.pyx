# pyscreen: vectorised
"""The sums behind ξ for many columns and many responses, with one of the two across a vector."""
from cython cimport floating
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from kernels.simd.vectors cimport inlined

import numpy as np

cdef enum:
    WIDTH = 64  # responses that are walked together
    STEPS = 8  # distances that are added before their sum is widened
    SERIES = 32  # running sums that are walked together

SHORT_ROWS = 65535 // STEPS  # up to here, 16 bits hold the ranks and such a sum
SERIES_WIDTH = SERIES

ctypedef fused rank_t:
    int16_t
    int32_t


cdef struct Totals:  # of which 16-bit ranks use the first
    uint32_t narrow[WIDTH]
    int64_t wide[WIDTH]


cdef inline inlined add_steps(Totals* totals, rank_t** first, rank_t** second) noexcept nogil:
    cdef Py_ssize_t b, k
    cdef rank_t gap, high, low
    cdef uint16_t narrow
    cdef uint32_t wide
    for b in range(WIDTH):
        narrow = wide = 0
        for k in range(STEPS):
            high, low = max(first[k][b], second[k][b]), min(first[k][b], second[k][b])
            gap = <rank_t>(high - low)
            narrow, wide = narrow + <uint16_t>gap, wide + <uint32_t>gap
        if rank_t is int16_t:
            totals.narrow[b] += narrow
        else:
            totals.wide[b] += wide


cdef inline void add_path(
    Totals* totals, rank_t* ranks, const int32_t* order, Py_ssize_t count
) noexcept nogil:
    """The distances between neighbours among `count` rows."""
    cdef rank_t* rows[STEPS + 1]
    cdef Py_ssize_t k, i = 0
    while i + STEPS < count:
        for k in range(STEPS + 1):
            rows[k] = ranks + WIDTH * <Py_ssize_t>order[i + k]
        add_steps(totals, &rows[0], &rows[1])
        i += STEPS
    if i < count - 1:
        for k in range(STEPS + 1):
            rows[k] = ranks + WIDTH * <Py_ssize_t>order[min(i + k, count - 1)]
        add_steps(totals, &rows[0], &rows[1])


cdef inline void add_pairs(
    double* sums, double weight, rank_t* ranks, const int32_t* order, Py_ssize_t size,
    Py_ssize_t following
) noexcept nogil:
    """The distances from a block's rows to the `following` rows, or if none, to one another."""
    cdef rank_t* first[STEPS]
    cdef rank_t* second[STEPS]
    cdef Py_ssize_t a, b, k, waiting = 0
    cdef Totals totals
    clear(&totals, ranks)
    for a in range(size):
        for b in range(size if following else a + 1, size + following):
            first[waiting] = ranks + WIDTH * <Py_ssize_t>order[a]
            second[waiting] = ranks + WIDTH * <Py_ssize_t>order[b]
            waiting += 1
            if waiting == STEPS:
                add_steps(&totals, &first[0], &second[0])
                waiting = 0
        if a % 16 == 15:  # before 32 bits overflow
            flush(sums, weight, &totals, ranks)
    if waiting:
        for k in range(waiting, STEPS):
            first[k] = second[k] = ranks
        add_steps(&totals, &first[0], &second[0])
    flush(sums, weight, &totals, ranks)


cdef inline void clear(Totals* totals, rank_t* kind) noexcept nogil:
    if rank_t is int16_t:
        memset(totals.narrow, 0, sizeof(totals.narrow))
    else:
        memset(totals.wide, 0, sizeof(totals.wide))


cdef inline void flush(double* sums, double weight, Totals* totals, rank_t* kind) noexcept nogil:
    cdef Py_ssize_t b
    for b in range(WIDTH):
        if rank_t is int16_t:
            sums[b] += weight * <int32_t>totals.narrow[b]
        else:
            sums[b] += weight * totals.wide[b]
    clear(totals, kind)


cdef void add_blocks(
    double* sums, rank_t* ranks, const int32_t* order, const int32_t* sizes, Py_ssize_t blocks,
    Py_ssize_t n
) noexcept nogil:
    """E[S] over the orders of tied rows: see docs/screening-methods.md."""
    cdef Py_ssize_t k, size, following, at = 0, path = 0  # where the present stretch began
    cdef Totals totals
    clear(&totals, ranks)
    for k in range(blocks if blocks < n else 0):
        size, following = sizes[k], sizes[k + 1] if k + 1 < blocks else 0
        if size > 1:
            add_pairs(sums, 2.0 / size, ranks, order + at, size, 0)
        if size * following != 1:
            add_path(&totals, ranks, order + path, at + 1 - path)
            path = at + size
            if following:
                add_pairs(sums, 1.0 / (size * following), ranks, order + at, size, following)
        at += size
    add_path(&totals, ranks, order + path, n - path)
    flush(sums, 1, &totals, ranks)


def neighbour_deficits(
    const int32_t[:, ::1] orders, const int32_t[:, ::1] sizes, const int64_t[::1] blocks,
    const rank_t[:, :] ranks, const double[::1] means, floating[:, ::1] out
):
    """out[j, k] is means[k] less the neighbour sum of ranks[:, k] in the order of column j.

    A column has blocks[j] tie blocks, of sizes[j] if it has ties. Rows of `ranks` are contiguous.
    """
    cdef Py_ssize_t i, j, b, group, first, width, n = ranks.shape[0]
    cdef rank_t[:, ::1] panel = np.zeros((n + 1, WIDTH), np.asarray(ranks).dtype)
    cdef rank_t* start = <rank_t*>((<size_t>&panel[0, 0] + 63) & ~<size_t>63)
    cdef double sums[WIDTH]
    cdef floating* row
    with nogil:
        for group in range((ranks.shape[1] + WIDTH - 1) // WIDTH):
            first = group * WIDTH
            width = min(WIDTH, ranks.shape[1] - first)
            for i in range(n):
                memcpy(start + i * WIDTH, &ranks[i, first], width * sizeof(rank_t))
            for j in range(orders.shape[0]):
                memset(sums, 0, sizeof(sums))
                add_blocks(sums, start, &orders[j, 0], &sizes[j, 0], blocks[j], n)
                row = &out[j, first]
                for b in range(width):
                    row[b] = <floating>(means[first + b] - sums[b])


cdef inline inlined add_squares(
    const floating* series, const int32_t* order, const floating* weights, Py_ssize_t n,
    bint weighted, floating* out
) noexcept nogil:
    cdef floating running[SERIES]
    cdef floating total[SERIES]
    cdef const floating* rows[STEPS]
    cdef floating value, added
    cdef Py_ssize_t b, step, t = 0
    for b in range(SERIES):
        running[b] = total[b] = 0
    while t + STEPS < n:  # a few steps at a time keep the sums in registers
        for step in range(STEPS):
            rows[step] = series + SERIES * <Py_ssize_t>order[t + step]
        for b in range(SERIES):
            value, added = running[b], 0
            for step in range(STEPS):
                value = value + rows[step][b]
                added = added + (weights[t + step] * value if weighted else value) * value
            running[b], total[b] = value, total[b] + added
        t += STEPS
    for step in range(t, n - 1):
        rows[0] = series + SERIES * <Py_ssize_t>order[step]
        for b in range(SERIES):
            running[b] += rows[0][b]
            total[b] += (weights[step] * running[b] if weighted else running[b]) * running[b]
    for b in range(SERIES):
        out[b] = total[b]


def squared_running_sums(
    const floating[:, :, ::1] series, const int32_t[:, ::1] orders, const floating[:, ::1] weights,
    floating[:, ::1] out
):
    """Σ weights[k, t] (the sum of a series over the rows orders[k, :t + 1])², for each k.

    t stops before the last row. `series` is groups by rows by SERIES_WIDTH, and `out` has a column
    for each of these series.
    """
    cdef Py_ssize_t group, k, n = orders.shape[1]
    uneven = (np.asarray(weights)[:, : n - 1] != 1).any(axis=1)
    cdef const uint8_t[::1] weighted = uneven.view(np.uint8)
    cdef const floating* own
    cdef floating* sums
    with nogil:
        for group in range(series.shape[0]):
            own = &series[group, 0, 0]
            for k in range(orders.shape[0]):
                sums = &out[k, group * SERIES]
                if weighted[k]:
                    add_squares(own, &orders[k, 0], &weights[k, 0], n, True, sums)
                else:
                    add_squares(own, &orders[k, 0], own, n, False, sums)
