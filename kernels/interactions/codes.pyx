"""Columns as 8-bit scores of their ranks."""
from libc.math cimport fabs, rint
from libc.stdint cimport int8_t, int32_t
from libc.string cimport memset

from kernels.ordering.tie_blocks cimport (
    BLOCKS, LISTED, OBSERVED, ZERO_BLOCK, Chunk, Column, column_at, is_tie_free, open_chunk
)

import numpy as np

cdef enum:
    LARGEST = 127

LARGEST_CODE = LARGEST


cdef void tabulate(
    const int32_t* sizes, Py_ssize_t blocks, Py_ssize_t observed, const double[::1] quantiles,
    double* scores, int8_t* codes,
) noexcept nogil:
    """Each tie block's code. No `sizes` means no ties."""
    cdef double below = 0, mean = 0, size, unit, at
    cdef double step = (quantiles.shape[0] - 1.0) / observed
    cdef Py_ssize_t k, node
    for k in range(blocks):
        size = sizes[k] if sizes else 1
        at = (below + size / 2) * step
        node = <Py_ssize_t>at
        scores[k] = quantiles[node] + (at - node) * (quantiles[node + 1] - quantiles[node])
        mean += size * scores[k] / observed
        below += size
    unit = LARGEST / max(fabs(scores[0] - mean), fabs(scores[blocks - 1] - mean))
    for k in range(blocks):
        codes[k] = <int8_t>rint((scores[k] - mean) * unit)


def encode(chunk, Py_ssize_t n, const double[::1] quantiles, int8_t[:, ::1] out):
    """Write each column's centred scores by position, with 0 for a gap.

    `quantiles` has the score at evenly spaced shares of the rows, from 0 to 1.
    """
    cdef Chunk columns = open_chunk(chunk)
    cdef Column column
    cdef double[::1] scores = np.empty(n)
    cdef int8_t[:, ::1] tables = np.empty((2, n), np.int8)
    cdef int8_t* plain = &tables[0, 0]
    cdef int8_t* tied = &tables[1, 0]
    cdef int8_t* row
    cdef const int32_t* index
    cdef const int32_t* positions
    cdef Py_ssize_t j, i, listed, plain_rows = 0
    with nogil:
        for j in range(columns.columns):
            column, row = column_at(&columns, j), &out[j, 0]
            listed, index, positions = column.header[LISTED], column.index, column.positions
            memset(row, 0, out.shape[1])
            if column.header[BLOCKS] < 2:
                continue
            if is_tie_free(column.header):
                if listed != plain_rows:
                    tabulate(NULL, listed, listed, quantiles, &scores[0], plain)
                plain_rows = listed
                for i in range(listed):
                    row[index[i] if listed == n else positions[index[i]]] = plain[i]
            else:
                tabulate(
                    column.sizes, column.header[BLOCKS], column.header[OBSERVED], quantiles,
                    &scores[0], tied,
                )
                if column.header[ZERO_BLOCK] >= 0:
                    memset(row, tied[column.header[ZERO_BLOCK]], n)
                for i in range(listed):
                    row[i if listed == n else positions[i]] = tied[index[i]]
