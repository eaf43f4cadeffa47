# Tie blocks without a sort, for columns of few distinct values: the range is cut into equal cells,
# and if no cell holds two different values then the cells are the blocks. Each function writes the
# blocks and returns their number, or 0 if it cannot.

cdef enum:
    MOST_CELLS = 16384

cdef struct Blocks:
    int32_t* index
    int32_t* sizes
    double* levels  # NULL unless wanted

cdef struct Counter:
    int32_t* counts  # of each cell; all zero between columns
    double* levels  # of each cell
    int32_t* cells  # of each value


cdef Py_ssize_t count_whole_numbers(
    Counter* counter, const Column* column, Blocks out
) noexcept nogil:
    """The commonest case, such as genotypes: a few consecutive numbers that all occur."""
    cdef const double* values = column.values
    cdef const int32_t* slots = column.slots
    cdef int32_t* cells = counter.cells
    cdef double lowest = from_ordinal(column.lowest)
    cdef double span = from_ordinal(column.highest) - lowest
    if not 1 <= span < 8 or column.count < 32 or span != <int32_t>span:
        return 0
    cdef int32_t cell, size, blocks = <int32_t>span + 1
    cdef Py_ssize_t i, count = column.count
    cdef int others = 0
    for i in range(count):
        cells[i] = <int32_t>(values[i] - lowest)
        others += cells[i] + lowest != values[i]
    if others:
        return 0
    for cell in range(blocks):
        size = 0
        for i in range(count):
            size += cells[i] == cell
        if not size:
            return 0
        out.sizes[cell] = size
        if out.levels != NULL:
            out.levels[cell] = lowest + cell
    for i in range(count):
        out.index[i] = cells[slots[i]]
    return blocks


cdef Py_ssize_t count_cells(Counter* counter, const Column* column, Blocks out) noexcept nogil:
    cdef const double* values = column.values
    cdef const int32_t* slots = column.slots
    cdef int32_t* counts = counter.counts
    cdef int32_t* cells = counter.cells
    cdef double* levels = counter.levels
    cdef double lowest = from_ordinal(column.lowest)
    cdef Py_ssize_t i, start, stop, count = column.count
    cdef int32_t cell, blocks = 0, n_cells = <int32_t>min(count // 2, MOST_CELLS)
    cdef double scale = cells_per_unit(column, n_cells)
    cdef int clashes = 0
    if scale <= 0:
        return 0
    for start in range(0, count, 256):  # in pieces, so that a continuous column fails early
        stop = min(start + 256, count)
        for i in range(start, stop):
            cells[i] = <int32_t>((values[i] - lowest) * scale)
        for i in range(start, stop):
            cell = cells[i]
            if not counts[cell]:
                levels[cell] = values[i]
            counts[cell] += 1
            clashes += levels[cell] != values[i]
        if clashes:
            break
    if not clashes:
        for cell in range(n_cells):
            if counts[cell]:
                out.sizes[blocks] = counts[cell]
                if out.levels != NULL:
                    out.levels[blocks] = levels[cell]
                counts[cell] = blocks
                blocks += 1
        for i in range(count):
            out.index[i] = counts[cells[slots[i]]]
    memset(counts, 0, n_cells * sizeof(int32_t))
    return blocks
