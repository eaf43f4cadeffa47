"""Isotonic regression of a score of y on each column, and what it leaves unexplained."""
from libc.math cimport log, sqrt
from libc.string cimport memset

from kernels.ordering.tie_blocks cimport (
    BLOCKS, LISTED, OBSERVED, ZERO_BLOCK, Chunk, Column, column_at, is_tie_free, open_chunk
)

import numpy as np

cdef enum:
    FEWEST_BINS = 6
    ROWS_PER_BIN = 4


cdef struct Groups:  # of rows, in ascending order of x
    Py_ssize_t count
    double* sizes
    double* sums


cdef double pool(const Groups* blocks, double sign, Groups* pools) noexcept nogil:
    """Pool adjacent violators, for a rising or a falling fit. Returns its sum of squares."""
    cdef Py_ssize_t k, top = 0
    cdef double size, total, squares = 0
    for k in range(blocks.count):
        size, total = blocks.sizes[k], blocks.sums[k]
        while top and sign * (pools.sums[top - 1] * size - total * pools.sizes[top - 1]) >= 0:
            top -= 1
            size, total = size + pools.sizes[top], total + pools.sums[top]
        pools.sizes[top], pools.sums[top] = size, total
        top += 1
    pools.count = top
    for k in range(top):
        squares += pools.sums[k] * pools.sums[k] / pools.sizes[k]
    return squares


cdef void subtract_fit(Groups* blocks, const Groups* pools) noexcept nogil:
    cdef Py_ssize_t k, at = -1
    cdef double left = 0
    for k in range(blocks.count):
        if left == 0:
            at += 1
            left = pools.sizes[at]
        blocks.sums[k] -= blocks.sizes[k] * pools.sums[at] / pools.sizes[at]
        left -= blocks.sizes[k]


cdef double binned_excess(const Groups* blocks, double n, double variance) noexcept nogil:
    """The largest χ² between equal bins, at any of several widths, beyond what noise gives."""
    cdef double bins = FEWEST_BINS, largest = 0, size, total, squares, df
    cdef Py_ssize_t k
    while bins == FEWEST_BINS or ROWS_PER_BIN * bins <= n:
        size = total = squares = 0
        df = -1
        for k in range(blocks.count):
            size, total = size + blocks.sizes[k], total + blocks.sums[k]
            if size * bins >= n or k == blocks.count - 1:
                squares, df = squares + total * total / size, df + 1
                size = total = 0
        largest = max(largest, squares / variance - df - 2.5 * sqrt(2 * max(df - FEWEST_BINS, 0)))
        bins *= 4
    return largest


def isotonic_fits(chunk, const double[:] scores):
    """Two χ² statistics for each column: of the better monotone fit, and of its residuals.

    Each is net of noise, which gives an isotonic fit to k values about log k. The first is negative
    for a falling fit. `scores` go by position. The chunk must have no runs.
    """
    cdef Chunk opened = open_chunk(chunk)
    cdef Column column
    cdef Py_ssize_t i, j, k, row, rows = scores.shape[0]
    cdef double[:, ::1] out = np.zeros((2, opened.columns)), scratch = np.empty((4, rows))
    cdef Groups blocks = Groups(0, &scratch[0, 0], &scratch[1, 0])
    cdef Groups pools = Groups(0, &scratch[2, 0], &scratch[3, 0])
    cdef double all_total = 0, all_squares = 0, n, total, squares, value, sign, fitted
    cdef bint tie_free
    with nogil:
        for i in range(rows):
            all_total, all_squares = all_total + scores[i], all_squares + scores[i] * scores[i]
        for j in range(opened.columns):
            column = column_at(&opened, j)
            n, blocks.count = column.header[OBSERVED], column.header[BLOCKS]
            if blocks.count < 2:
                continue
            tie_free, total, squares = is_tie_free(column.header), 0, 0
            memset(blocks.sums, 0, blocks.count * sizeof(double))
            for i in range(column.header[LISTED]):
                row = column.index[i] if tie_free else i
                value = scores[column.positions[row] if column.header[LISTED] < rows else row]
                blocks.sums[i if tie_free else column.index[i]] += value
                total, squares = total + value, squares + value * value
            if column.header[ZERO_BLOCK] >= 0:
                blocks.sums[column.header[ZERO_BLOCK]] = all_total - total
                total, squares = all_total, all_squares
            for k in range(blocks.count):
                blocks.sizes[k] = 1 if tie_free else column.sizes[k]
                blocks.sums[k] -= blocks.sizes[k] * total / n
            squares -= total * total / n
            if not squares > 0:
                continue
            sign = 1 if pool(&blocks, 1, &pools) >= pool(&blocks, -1, &pools) else -1
            fitted = pool(&blocks, sign, &pools)
            subtract_fit(&blocks, &pools)
            out[0, j] = sign * max(n * fitted / squares - log(blocks.count), 0)
            out[1, j] = binned_excess(&blocks, n, squares / n)
    return np.asarray(out)
