# pyscreen: vectorised
"""How residuals' means vary over the levels of each factor."""
from libc.stdint cimport int32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from kernels.simd.vectors cimport LANES, lanes

WIDTH_MULTIPLE = LANES


def between_levels(const int32_t[:, ::1] slots, const double[:, ::1] vectors, double[:, ::1] out):
    """For each factor, its df and then each vector's sum of squares between its levels.

    A factor's row of `slots` has each sample's level from 1, or 0 if it is missing. `vectors` has a
    row for each sample, which begins with a 1 and is padded to a multiple of WIDTH_MULTIPLE.
    """
    cdef Py_ssize_t n = slots.shape[1], width = vectors.shape[1], blocks = width // LANES
    cdef Py_ssize_t factor, row, b, level, levels
    cdef int32_t most = 0
    cdef const int32_t* own
    cdef const lanes* cells
    cdef lanes* sums
    cdef double* table
    cdef double count, excess
    with nogil:
        for factor in range(slots.shape[0]):
            own, most = &slots[factor, 0], 0
            for row in range(n):
                most = max(most, own[row])
            levels = most + 1
            table = <double*>calloc(levels * width, sizeof(double))
            if table == NULL:
                with gil:
                    raise MemoryError()
            for row in range(n):
                sums, cells = <lanes*>(table + own[row] * width), <const lanes*>&vectors[row, 0]
                for b in range(blocks):
                    sums[b] += cells[b]
            memset(table, 0, width * sizeof(double))  # now for the sums over all the levels
            for level in range(1, levels):
                for b in range(width):
                    table[b] += table[level * width + b]
            out[factor, :] = 0
            out[factor, 0] = -1
            for level in range(1, levels):
                count = table[level * width]
                out[factor, 0] += count > 0
                for b in range(1, out.shape[1] if count else 0):
                    excess = table[level * width + b] - count * table[b] / table[0]
                    out[factor, b] += excess * excess / count
            free(table)
