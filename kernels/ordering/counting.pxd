# Tie blocks without a sort, for columns of few distinct values: the range is cut into equal cells,
# and if no cell holds two different values then the cells are the blocks. Each function writes the
# blocks and returns their number, or 0 if it cannot.
from libc.math cimport fabs, rint
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from kernels.ordering.values cimport HAND, Values, cells_per_unit, from_ordinal
from kernels.simd.vectors cimport PREFETCH, TO_L2, inlined, keep_scalar

cdef enum:
    MOST_CELLS = 16384
    MOST_DECIMALS = 3
    TRIAL = 512  # values to try first, so that a continuous column fails early

cdef struct Blocks:
    int32_t* index
    int32_t* sizes
    double* levels  # NULL unless wanted

cdef struct Counter:
    int32_t* counts  # of each cell
    int32_t* block_of  # each cell
    double* levels  # of each cell
    int32_t* cells  # of each value
    bint wants_levels


cdef inline int32_t whole_cells(
    Counter* counter, const Values* column, int32_t most
) noexcept nogil:
    """Give each number from the lowest on a cell, and return how many; 0 unless that fits."""
    cdef const double* values = column.values
    cdef int32_t* cells = counter.cells
    cdef double lowest = from_ordinal(column.lowest)
    cdef double span = from_ordinal(column.highest) - lowest
    if not 1 <= span < most or span != <int32_t>span:
        return 0
    cdef Py_ssize_t i, count = column.count
    cdef int64_t others = 0
    for i in range(count):
        cells[i] = <int32_t>(values[i] - lowest)
        others |= cells[i] + lowest != values[i]
    if others:
        return 0
    for i in range(<int32_t>span + 1 if counter.wants_levels else 0):
        counter.levels[i] = lowest + i
    return <int32_t>span + 1


cdef inline Py_ssize_t count_whole_numbers(
    Counter* counter, const Values* column, Blocks out
) noexcept nogil:
    """The commonest case, such as genotypes: a few consecutive numbers that all occur."""
    cdef const int32_t* slots = column.slots
    cdef const int32_t* cells = counter.cells
    cdef Py_ssize_t i, count = column.count
    cdef int32_t cell, size, blocks = whole_cells(counter, column, <int32_t>min(count // 4, 12))
    if not blocks:
        return 0
    for cell in range(blocks):
        size = 0
        for i in range(count):
            size += cells[i] == cell
        if not size:
            return 0
        out.sizes[cell] = size
        if out.levels != NULL:
            out.levels[cell] = counter.levels[cell]
    for i in range(count):
        out.index[i] = cells[slots[i]]
    return blocks


cdef inline int32_t decimal_cells(
    Counter* counter, const Values* column, int32_t most
) noexcept nogil:
    """As `whole_cells`, for numbers with one to MOST_DECIMALS digits after the point."""
    cdef const double* values = column.values
    cdef int32_t* cells = counter.cells
    cdef double lowest = from_ordinal(column.lowest), highest = from_ordinal(column.highest)
    cdef double scale = 1, first = 0, last = 0, misses
    cdef Py_ssize_t i, count = column.count
    cdef int64_t others = 0
    cdef int _
    for _ in range(MOST_DECIMALS):
        scale *= 10
        first, last = rint(lowest * scale), rint(highest * scale)
        if not (last - first < most and fabs(first) < 1e15):
            return 0
        misses = (first / scale != lowest) + (last / scale != highest)
        for i in range(min(count, 4)):
            misses += rint(values[i] * scale) / scale != values[i]
        if not misses:
            break
    else:
        return 0
    for i in range(count):
        cells[i] = <int32_t>(values[i] * scale - first + 0.5)
        others |= (cells[i] + first) / scale != values[i]
    if others:
        return 0
    for i in range(<int32_t>(last - first) + 1 if counter.wants_levels else 0):
        counter.levels[i] = (first + i) / scale
    return <int32_t>(last - first) + 1


cdef inline bint fits_cells(
    Counter* counter, const Values* column, Py_ssize_t count, double scale
) noexcept nogil:
    """Put the first `count` values in cells, and say whether each cell holds one value only."""
    cdef const double* values = column.values
    cdef int32_t* cells = counter.cells
    cdef double* levels = counter.levels
    cdef double lowest = from_ordinal(column.lowest)
    cdef Py_ssize_t i
    cdef int64_t clashes = 0
    for i in range(count):
        cells[i] = <int32_t>((values[i] - lowest) * scale)
    for i in range(count):
        levels[cells[i]] = values[i]
    for i in range(count):
        clashes |= levels[cells[i]] != values[i]
    return not clashes


cdef inline inlined count_hand(const int32_t* cells, int count, int32_t* counts) noexcept nogil:
    cdef uint32_t hand[HAND]
    cdef int k
    for k in range(count):
        hand[k] = cells[k]
    for k in range(count):
        counts[hand[k]] += 1


cdef inline int32_t number_hand(
    const int32_t* counts, int count, int32_t blocks, int32_t* block_of, int32_t* sizes
) noexcept nogil:
    """Give each cell the next block, and return how many are then in use."""
    cdef int32_t hand[HAND]
    cdef int k
    for k in range(count):
        keep_scalar()
        hand[k] = counts[k]
    for k in range(count):  # an empty cell's size is overwritten by the next
        block_of[k], sizes[blocks] = blocks, hand[k]
        blocks += hand[k] > 0
    return blocks


cdef inline inlined look_up_hand(
    const int32_t* slots, int count, const int32_t* cells, const int32_t* block_of, int32_t* index
) noexcept nogil:
    cdef uint32_t hand[HAND]
    cdef int k
    for k in range(count):
        hand[k] = cells[slots[k]]
    for k in range(count):
        index[k] = block_of[hand[k]]


cdef inline Py_ssize_t count_cells(
    Counter* counter, const Values* column, Blocks out
) noexcept nogil:
    cdef const int32_t* slots = column.slots
    cdef const int32_t* cells = counter.cells
    cdef int32_t* counts = counter.counts
    cdef int32_t* block_of = counter.block_of
    cdef Py_ssize_t i, count = column.count
    cdef int32_t cell, blocks = 0, n_cells = <int32_t>min(count // 2, MOST_CELLS)
    cdef double scale = cells_per_unit(column, n_cells)
    cdef int32_t most = <int32_t>min(2 * count, MOST_CELLS)
    cdef int32_t numbers = whole_cells(counter, column, most)
    numbers = numbers or decimal_cells(counter, column, most)
    if numbers:
        n_cells = numbers
    elif scale <= 0 or count > 4 * TRIAL and not fits_cells(counter, column, TRIAL, scale):
        return 0
    elif not fits_cells(counter, column, count, scale):
        return 0
    memset(counts, 0, <uint32_t>n_cells * sizeof(int32_t))
    for i in range(count // HAND):
        PREFETCH(<size_t>(column.values + count + i * HAND), TO_L2)  # most often the next column
        count_hand(cells + i * HAND, HAND, counts)
    count_hand(cells + count - count % HAND, count % HAND, counts)
    for i in range(n_cells // HAND):
        blocks = number_hand(counts + i * HAND, HAND, blocks, block_of + i * HAND, out.sizes)
    i = n_cells - n_cells % HAND
    blocks = number_hand(counts + i, n_cells % HAND, blocks, block_of + i, out.sizes)
    if blocks > count // 2:
        return 0
    for cell in range(n_cells if out.levels != NULL else 0):
        out.levels[block_of[cell]] = counter.levels[cell]
    for i in range(count // HAND):
        look_up_hand(slots + i * HAND, HAND, cells, block_of, out.index + i * HAND)
    i = count - count % HAND
    look_up_hand(slots + i, count % HAND, cells, block_of, out.index + i)
    return blocks
