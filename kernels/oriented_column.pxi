# One column of a chunk of tie blocks, laid out alike whether or not it is tied, sparse or complete.
from libc.math cimport fabs, frexp, ldexp
from libc.stdint cimport int32_t, int64_t

from rank_scores cimport PADDING, Side, set_midranks
from tie_blocks cimport BLOCKS, LISTED, OBSERVED, ZERO_BLOCK, is_tie_free


cdef class OrientedColumn:
    cdef Side side  # the blocks' sizes, and their midranks or values
    cdef Py_ssize_t listed, unlisted, zero_block
    cdef bint flipped  # x and -x are turned the same way, so that they get the same bits
    cdef int32_t* places
    cdef int32_t[::1] own_places, blocks  # of each listed row
    cdef double[:, ::1] groups

    def __init__(self, Py_ssize_t n):
        self.own_places, self.blocks = np.zeros((2, n + 1), np.int32)
        self.groups = np.empty((2, n + PADDING))
        self.side.sizes, self.side.levels = &self.groups[0, 0], &self.groups[1, 0]
        self.places = &self.own_places[0]

    cdef void read(
        self, const int64_t* header, const int32_t* places, const int32_t* index,
        const int32_t* sizes, const double* values
    ) noexcept nogil:
        cdef Py_ssize_t i, k, last = header[BLOCKS] - 1, listed = header[LISTED]
        cdef bint tie_free = is_tie_free(header), complete = listed == self.blocks.shape[0] - 1
        cdef int32_t* blocks = &self.blocks[0]
        cdef Side* side = &self.side
        side.n, side.groups, self.zero_block = header[OBSERVED], last + 1, header[ZERO_BLOCK]
        self.listed, self.unlisted = listed, header[OBSERVED] - listed
        for i in range(listed):
            self.places[i] = <int32_t>i if complete else places[i]
        if tie_free:
            for i in range(listed):
                blocks[index[i]] = <int32_t>i
        else:
            for i in range(listed):
                blocks[i] = index[i]
        for k in range(last + 1):
            side.sizes[k] = 1 if tie_free else sizes[k]
        set_midranks(side)
        i = 0
        while i + 1 < listed and side.levels[blocks[i]] == 0:
            i += 1
        self.flipped = side.levels[blocks[i]] < 0
        if self.flipped:
            for i in range(listed):
                blocks[i] = <int32_t>last - blocks[i]
            self.zero_block = last - self.zero_block
            if not tie_free:
                for k in range(last + 1):
                    side.sizes[k] = sizes[last - k]
                set_midranks(side)
        if values:
            self.set_values(values)

    cdef void set_values(self, const double* values) noexcept nogil:
        """Levels that are the values less a median, scaled to keep their powers in range."""
        cdef Side* side = &self.side
        cdef Py_ssize_t k, last = side.groups - 1
        cdef int exponent
        frexp(max(fabs(values[0]), fabs(values[last])), &exponent)
        cdef double scale = ldexp(1, -exponent // 2), sign = -1 if self.flipped else 1
        cdef double* levels = side.levels
        cdef Py_ssize_t middle = 0, step = last + 1
        while step > 1:  # the levels are still midranks, so the median is where they reach 0
            middle += step // 2 * (levels[middle + step // 2 - 1] < 0)
            step -= step // 2
        cdef double median = values[last - middle if self.flipped else middle] * scale * scale
        for k in range(last + 1):
            levels[k] = sign * (values[last - k if self.flipped else k] * scale * scale - median)
