# One column of a chunk of tie blocks, laid out alike whether or not it is tied, sparse or complete.
from libc.math cimport fabs, frexp, ldexp
from libc.stdint cimport int32_t, int64_t

from kernels.ordering.tie_blocks cimport BLOCKS, LISTED, OBSERVED, ZERO_BLOCK, Column, is_tie_free
from kernels.ordering.values cimport invert
from kernels.rank_tests.scores cimport Side, set_midranks
from kernels.simd.vectors cimport PADDING


cdef struct OrientedColumn:
    Side side  # the blocks' sizes, and their midranks or values
    Py_ssize_t rows, listed, unlisted, zero_block
    bint flipped  # x and -x are turned the same way, so that they get the same bits
    int32_t* positions  # of each listed row, with room for one more
    int32_t* blocks  # likewise


cdef inline object allocate_column(OrientedColumn* x, Py_ssize_t n):
    """Make room for n rows. The caller keeps the returned object for as long as it uses x."""
    cdef Py_ssize_t length = n + PADDING
    cdef bytearray memory = bytearray(2 * length * (sizeof(double) + sizeof(int32_t)))
    x.rows, x.side.sizes = n, <double*><char*>memory
    x.side.levels = x.side.sizes + length
    x.positions = <int32_t*>(x.side.levels + length)
    x.blocks = x.positions + length
    return memory


cdef inline void orient(OrientedColumn* x, const Column* column) noexcept nogil:
    """The levels are midranks, unless the column comes with its values."""
    cdef const int64_t* header = column.header
    cdef const int32_t* index = column.index
    cdef const int32_t* sizes = column.sizes
    cdef Py_ssize_t i, k, last = header[BLOCKS] - 1, listed = header[LISTED]
    cdef bint tie_free = is_tie_free(header), complete = listed == x.rows
    cdef int32_t* blocks = x.blocks
    cdef Side* side = &x.side
    side.n, side.groups, x.zero_block = header[OBSERVED], last + 1, header[ZERO_BLOCK]
    x.listed, x.unlisted = listed, header[OBSERVED] - listed
    for i in range(listed):
        x.positions[i] = <int32_t>i if complete else column.positions[i]
    if tie_free:
        invert(index, listed, blocks)
    else:
        for i in range(listed):
            blocks[i] = index[i]
    for k in range(last + 1):
        side.sizes[k] = 1 if tie_free else sizes[k]
    set_midranks(side)
    i = 0
    while i + 1 < listed and side.levels[blocks[i]] == 0:
        i += 1
    x.flipped = side.levels[blocks[i]] < 0
    if x.flipped:
        for i in range(listed):
            blocks[i] = <int32_t>last - blocks[i]
        x.zero_block = last - x.zero_block
        if not tie_free:
            for k in range(last + 1):
                side.sizes[k] = sizes[last - k]
            set_midranks(side)
    if column.levels:
        set_values(x, column.levels)


cdef inline void set_values(OrientedColumn* x, const double* values) noexcept nogil:
    """Levels that are the values less a median, scaled to keep their powers in range."""
    cdef Side* side = &x.side
    cdef Py_ssize_t k, last = side.groups - 1
    cdef int exponent
    frexp(max(fabs(values[0]), fabs(values[last])), &exponent)
    cdef double scale = ldexp(1, -exponent // 2), sign = -1 if x.flipped else 1
    cdef double* levels = side.levels
    cdef Py_ssize_t middle = 0, step = last + 1
    while step > 1:  # the levels are still midranks, so the median is where they reach 0
        middle += step // 2 * (levels[middle + step // 2 - 1] < 0)
        step -= step // 2
    cdef double median = values[last - middle if x.flipped else middle] * scale * scale
    for k in range(last + 1):
        levels[k] = sign * (values[last - k if x.flipped else k] * scale * scale - median)
