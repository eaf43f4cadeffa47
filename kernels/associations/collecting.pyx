# pyscreen: vectorised
"""The few cells of a matrix of evidence that reach a floor, or are the best yet of their row."""
from libc.stdint cimport int32_t

import numpy as np

cdef enum:
    STRETCH = 32  # cells that are compared at once


def collect(const float[:, :] evidence, float floor, float[::1] best, int32_t[::1] best_at):
    """Returns the rows and columns of the cells that reach `floor`. One axis must be contiguous.

    A cell above its row's `best` replaces it, and its column goes in `best_at`.
    """
    cdef bint by_row = evidence.strides[1] == sizeof(float) or evidence.shape[1] == 1
    cdef Py_ssize_t lines = evidence.shape[not by_row], length = evidence.shape[by_row]
    cdef Py_ssize_t line, stretch, first, size, i, row, column, count = 0
    cdef int32_t[:, ::1] found = np.empty((2, lines * length), np.int32)
    cdef float[::1] bars = np.minimum(best, np.float32(floor))
    cdef const float* cells
    cdef int32_t reached
    cdef float bar
    with nogil:
        for line in range(lines):
            for stretch in range((length + STRETCH - 1) // STRETCH):
                first = stretch * STRETCH
                cells = &evidence[line, first] if by_row else &evidence[first, line]
                size, reached = min(STRETCH, length - first), 0
                if size < STRETCH:
                    reached = 1
                elif by_row:
                    bar = bars[line]
                    for i in range(STRETCH):
                        reached += cells[i] >= bar
                else:
                    for i in range(STRETCH):
                        reached += cells[i] >= bars[first + i]
                for i in range(size if reached else 0):
                    row, column = (line, first + i) if by_row else (first + i, line)
                    if cells[i] < bars[row]:
                        continue
                    if cells[i] > best[row]:
                        best[row], best_at[row] = cells[i], <int32_t>column
                        bars[row] = min(cells[i], floor)
                    if cells[i] >= floor:
                        found[0, count], found[1, count] = <int32_t>row, <int32_t>column
                        count += 1
    return np.asarray(found)[:, :count]
