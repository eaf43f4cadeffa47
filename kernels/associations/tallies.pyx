"""Counts of the whole numbers in a compressed sparse matrix, by column and class of rows.

Both functions read the rows, or if not `by_row` the columns, from `first` to `stop`.
"""
from libc.stdint cimport int32_t, int64_t

ctypedef fused cell_t:
    float
    double
    int32_t
    int64_t

ctypedef fused index_t:
    int32_t
    int64_t


def find_largest(
    const cell_t[::1] data, const index_t[::1] indices, const index_t[::1] starts, bint by_row,
    Py_ssize_t first, Py_ssize_t stop, int32_t limit, int32_t[::1] largest
):
    """Raise each column's `largest`. False if a cell is not a whole number from 0 to `limit`."""
    cdef Py_ssize_t line, i, column
    cdef int32_t value
    cdef bint fits = True
    with nogil:
        for line in range(first, stop):
            for i in range(starts[line], starts[line + 1]):
                if not (0 <= data[i] <= limit and data[i] == <int32_t>data[i]):
                    fits = False
                    break
                column, value = indices[i] if by_row else line, <int32_t>data[i]
                if value > largest[column]:
                    largest[column] = value
            if not fits:
                break
    return fits


def add_tallies(
    const cell_t[::1] data, const index_t[::1] indices, const index_t[::1] starts, bint by_row,
    Py_ssize_t first, Py_ssize_t stop, const int32_t[::1] classes, const Py_ssize_t[::1] offsets,
    int32_t[:, ::1] tallies
):
    """Count a cell of value v in tallies[its row's class, its column's offset + v]."""
    cdef Py_ssize_t line, i, width = tallies.shape[1]
    cdef int32_t* own
    with nogil:
        for line in range(first, stop):
            if by_row:
                own = &tallies[classes[line], 0]
                for i in range(starts[line], starts[line + 1]):
                    own[offsets[indices[i]] + <Py_ssize_t>data[i]] += 1
            else:
                own = &tallies[0, offsets[line]]
                for i in range(starts[line], starts[line + 1]):
                    own[classes[indices[i]] * width + <Py_ssize_t>data[i]] += 1
