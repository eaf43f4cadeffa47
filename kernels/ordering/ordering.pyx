# pyscreen: vectorised
"""Rank sorting: dense, sparse and incomplete columns as the tie blocks of tie_blocks.pxd."""
cimport cython
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcpy, memset

from kernels.ordering.blocking cimport write_blocks, write_levels, write_runs
from kernels.ordering.bucketing cimport (
    DEAL_TABLES, MOST_BUCKET, MOST_DEALS, RUN_SPACING, needs_buckets
)
from kernels.ordering.counting cimport MOST_CELLS, Blocks, Counter, count_cells, count_whole_numbers
from kernels.ordering.network cimport MOST_SLAB, padded_size
from kernels.ordering.reading cimport BY_ROWS, Source, plan_prefetch, read_columns, type_code
from kernels.ordering.shuffling cimport deal, next_random, shuffle
from kernels.ordering.side_by_side cimport (
    FEWEST_ROWS, MOST_ROWS, Batch, find_ranges, is_worth_sorting, sort_side_by_side
)
from kernels.ordering.sorter cimport MANY, NARROW_LIMIT, Sorter, label_bits_for, write_order
from kernels.ordering.sorting cimport settle_collisions, sort_column, sort_positions
from kernels.ordering.tie_blocks cimport (
    BLOCKS, LISTED, OBSERVED, RUNS, START, ZERO_BLOCK, is_tie_free
)
from kernels.ordering.values cimport INFINITE, Values, bits_of, find_range, invert, ordinal
from kernels.simd.vectors cimport SIDE, narrow

import numpy as np

cdef enum:
    PANEL_CELLS = 1 << 14  # of a row-major X, transposed at a time; it stays in the L2 cache
    PREFETCH_LEAD = 1000  # cells whose sorting takes longer than a trip to memory
    BATCH_PAUSE = 512
    TALL_PANEL_CELLS = 1 << 23  # the most, when whole cache lines of each row need more

# The share of zeros, or of distinct values, from which a column takes the form made for them.
cdef double MOSTLY = 0.8


cdef void* aligned(list owner, Py_ssize_t size) except NULL:
    """Memory on a cache line's boundary, which lives as long as `owner`."""
    owner.append(np.empty(size + 64, dtype=np.uint8))
    cdef uint8_t[::1] memory = owner[len(owner) - 1]
    return <void*>((<uintptr_t>&memory[0] + 63) & ~<uintptr_t>63)


cdef Sorter new_sorter(list owner, Py_ssize_t n) except *:
    cdef Sorter sorter
    memset(&sorter, 0, sizeof(Sorter))
    sorter.keys = aligned(owner, 8 * padded_size(n, 16))
    sorter.spare = aligned(owner, 8 * padded_size(min(n, 8 * MOST_SLAB), 16))
    sorter.gathered, sorter.tied = <double*>aligned(owner, 8 * n), <uint8_t*>aligned(owner, n)
    if needs_buckets(n):
        sorter.bucket = aligned(owner, 8 * NARROW_LIMIT + sizeof(narrow) * MOST_BUCKET)
        sorter.runs = <uint32_t*>aligned(owner, 4 * SIDE * RUN_SPACING)
        sorter.dealt = <uint64_t*>aligned(owner, 8 * n)
        sorter.tables = <int32_t*>aligned(owner, 4 * DEAL_TABLES * MOST_DEALS)
    return sorter


cdef inline bint is_mostly_zero(Py_ssize_t zeros, Py_ssize_t n) noexcept nogil:
    return zeros >= MOSTLY * n


cdef inline bint has_mostly_zeros(const double* values, Py_ssize_t n) noexcept nogil:
    """Most columns show in their first quarter that they have not."""
    cdef Py_ssize_t i, quarter, zeros = n
    for quarter in range(4):
        for i in range(n * quarter // 4, n * (quarter + 1) // 4):
            zeros -= values[i] != 0
        if not is_mostly_zero(zeros, n):
            return False
    return True


def rank(const double[::1] values):
    """For values without NaN: (rows, positions, ranks, tied), as in `pyscreen.data.ranking`."""
    cdef Py_ssize_t i, n = values.shape[0]
    cdef list owner = []
    cdef Sorter sorter = new_sorter(owner, n)
    arrays = np.empty(n, np.int32), np.arange(n, dtype=np.int32), np.empty(n, np.int32)
    cdef int32_t[::1] rows = arrays[0], positions = arrays[1], ranks = arrays[2]
    cdef Values column = Values(&values[0], &positions[0], &positions[0], n, 0, 0)
    cdef bint tied
    with nogil:
        find_range(&column)
        tied = sort_column(&sorter, &column, &rows[0]) > 0
        invert(&rows[0], n, &positions[0])
        for i in range(n):
            ranks[i] = i + 1
        if tied:
            for i in range(n - 1, 0, -1):
                ranks[i - 1] = ranks[i] if sorter.tied[i] else i
    return (*arrays, tied)


@cython.final
cdef class Orderer:
    """Scratch space for one thread, and the chunk of tie blocks that it fills."""

    cdef list memory
    cdef const int32_t[::1] row_at, position_of
    cdef int64_t[:, ::1] header
    cdef int32_t[::1] positions, index, sizes
    cdef double[::1] levels
    cdef Py_ssize_t n
    cdef Sorter sorter
    cdef Counter counter
    cdef Batch batch
    cdef Py_ssize_t batch_pause  # columns to order one by one, because a batch gained little
    cdef bint runs, unlist_zeros
    cdef int counting_pause  # columns for which to skip counting, because it just failed
    cdef int32_t* identity  # 0, 1, 2, ..., filled as far as `identity_size`
    cdef Py_ssize_t identity_size
    cdef int32_t* order
    cdef double* listed_values
    cdef double* panel
    cdef Py_ssize_t panel_size
    # Whether a value may have been an integer too large for a double to tell from its neighbours.
    cdef readonly bint saw_huge

    def __init__(
        self, row_at, position_of, header, positions, index, sizes, levels, runs, unlist_zeros
    ):
        self.runs, self.unlist_zeros = runs, unlist_zeros
        self.row_at, self.position_of, self.header = row_at, position_of, header
        self.positions, self.index, self.sizes, self.levels = positions, index, sizes, levels
        self.n = n = len(row_at)
        self.memory = []
        self.sorter = new_sorter(self.memory, n)
        self.order = <int32_t*>aligned(self.memory, 4 * n)
        self.identity = <int32_t*>aligned(self.memory, 4 * n)
        self.listed_values = <double*>aligned(self.memory, 8 * n)
        cells = min(2 * n, MOST_CELLS)
        self.counter.counts = <int32_t*>aligned(self.memory, 4 * cells)
        self.counter.block_of = <int32_t*>aligned(self.memory, 4 * cells)
        self.counter.levels = <double*>aligned(self.memory, 8 * cells)
        self.counter.cells, self.counter.wants_levels = self.order, len(levels) > 0

    def dense(self, values, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] offsets):
        """Order the columns of `values` that start at these byte offsets, on these rows or all."""
        cdef Source source = Source(
            <const char*><uintptr_t>values.__array_interface__["data"][0],
            values.strides[0],
            values.itemsize,
            NULL,
            self.n,
            type_code(values.dtype),
            False,
        )
        cdef Py_ssize_t j, ahead, first = 0, count = offsets.shape[0], width = 1
        cdef Py_ssize_t spacing = (self.n + 7) // 8 * 8 | 8  # odd in cache lines, to spread them
        cdef bint in_place = source.code == 0 and source.row_stride == 8 and rows is None
        if rows is not None:
            source.rows = &rows[0]
        if abs(values.strides[1]) < abs(values.strides[0]):
            width = min(128 // values.itemsize, max(1, TALL_PANEL_CELLS // spacing))
            width = min(count, max(width, PANEL_CELLS // spacing))
        cdef bint batches = FEWEST_ROWS <= self.n <= MOST_ROWS and count >= SIDE
        if batches:
            self.reserve_batch()
        self.reserve_panel(0 if in_place and not batches else width * spacing)
        with nogil:
            while first < count:
                if batches and self.batch_pause <= 0 and first + SIDE <= count:
                    if first + 2 * SIDE <= count:
                        self.sorter.ahead = plan_prefetch(&source, &offsets[first + SIDE], SIDE)
                    read_columns(&source, &offsets[first], SIDE, self.batch.rows, BY_ROWS)
                    first += SIDE * self.order_batch(first)
                    continue
                width = min(width, count - first)
                self.batch_pause -= width
                if not in_place:
                    read_columns(&source, &offsets[first], width, self.panel, spacing)
                ahead = first + width + PREFETCH_LEAD // (width * self.n)
                if ahead < count:
                    self.sorter.ahead = plan_prefetch(
                        &source, &offsets[ahead], min(width, count - ahead)
                    )
                    source.prefetched = self.sorter.ahead.pieces > 0
                for j in range(width):
                    self.header[first + j, START] = (first + j) * self.n
                    self.order_dense(
                        <const double*>(source.data + offsets[first + j])
                        if in_place else self.panel + j * spacing,
                        &self.header[first + j, 0],
                    )
                first += width
                source.prefetched &= self.sorter.ahead.pieces < self.n // 2
            self.sorter.ahead.pieces = 0

    def sparse(self, const double[::1] data, const int32_t[::1] rows, const int64_t[::1] starts):
        """Order as many of a CSC matrix's columns as the chunk holds, and return how many."""
        cdef Py_ssize_t column = 0, used = 0, first, stored, i
        cdef Py_ssize_t most = min(starts.shape[0] - 1, self.header.shape[0])
        cdef int64_t* header
        cdef int expand
        self.reserve_panel(self.n)
        with nogil:
            while column < most:
                first, stored = starts[column], starts[column + 1] - starts[column]
                expand = not is_mostly_zero(self.n - stored, self.n)
                for i in range(first, first + stored):
                    expand |= data[i] != data[i]  # y is ranked again among the observed rows
                if used + (self.n if expand else stored + 1) > self.index.shape[0]:
                    break
                header = &self.header[column, 0]
                header[START] = used
                if expand:
                    memset(self.panel, 0, 8 * self.n)
                    for i in range(first, first + stored):
                        self.panel[rows[i]] = data[i]
                    self.order_dense(self.panel, header)
                elif stored:
                    self.order_sparse(&data[first], &rows[first], stored, header)
                else:
                    self.order_nonzero(0, header)
                used += max(header[LISTED], header[BLOCKS], 1)
                column += 1
        return column

    cdef reserve_panel(self, Py_ssize_t size):
        if size > self.panel_size:
            self.panel, self.panel_size = <double*>aligned(self.memory, 8 * size), size

    cdef reserve_batch(self):
        cdef Batch* batch = &self.batch
        cdef Py_ssize_t i, n = self.n
        if batch.rows != NULL:
            return
        batch.spacing = (n + 15) // 16 * 16 | 16
        batch.rows = <double*>aligned(self.memory, 8 * SIDE * n)
        batch.slots = <int32_t*>aligned(self.memory, 4 * n)
        batch.keys = <narrow*>aligned(self.memory, sizeof(narrow) * padded_size(n, 1))
        batch.runs = <uint32_t*>aligned(self.memory, 4 * SIDE * batch.spacing)
        for i in range(n):
            batch.slots[i] = SIDE * self.row_at[i]

    cdef bint order_batch(self, Py_ssize_t first) noexcept nogil:
        """Whether it did. A column with gaps or many ties is ordered again on its own."""
        cdef Batch* batch = &self.batch
        cdef Py_ssize_t i, k, collisions, failures = 0, n = self.n
        cdef int label_bits = label_bits_for(n)
        cdef Values column = Values(NULL, NULL, batch.slots, n, 0, 0)
        cdef int64_t* header
        cdef int32_t* order
        find_ranges(batch, n, 1 << (32 - label_bits))
        if not is_worth_sorting(batch, n):
            self.batch_pause = BATCH_PAUSE
            return False
        sort_side_by_side(batch, &self.position_of[0], n, label_bits, &self.sorter.ahead)
        for k in range(SIDE):
            header, column.values = &self.header[first + k, 0], batch.rows + k
            header[START] = (first + k) * n
            order, collisions = &self.index[header[START]], n
            if batch.scale[k]:
                collisions = write_order(
                    batch.runs + k * batch.spacing, n, label_bits, order, self.sorter.tied
                )
            if collisions > n // MANY:
                failures += 1
                for i in range(n):
                    self.panel[i] = column.values[i * SIDE]
                self.order_dense(self.panel, header)
                continue
            column.lowest, column.highest = ordinal(batch.lowest[k]), ordinal(batch.highest[k])
            self.begin_header(&column, header)
            if collisions or self.counter.wants_levels:
                self.write_sorted(
                    &column, header, self.runs,
                    settle_collisions(&self.sorter, &column, order, collisions),
                )
            else:
                header[BLOCKS] = n
        self.batch_pause = BATCH_PAUSE if 2 * failures > SIDE else 0
        return True

    cdef void order_dense(self, const double* values, int64_t* header) noexcept nogil:
        cdef Values column = Values(values, &self.position_of[0], &self.row_at[0], self.n, 0, 0)
        find_range(&column)
        if column.highest > INFINITE or column.lowest < -INFINITE:
            self.order_listed(self.list_rows(values, header, False), header, self.runs)
        elif self.count_simply(&column, header):
            pass
        elif self.unlist_zeros and has_mostly_zeros(values, self.n):
            self.order_nonzero(self.list_rows(values, header, True), header)
        else:
            self.order_column(&column, header, self.runs)

    cdef Py_ssize_t list_rows(
        self, const double* values, const int64_t* header, bint skip_zeros
    ) noexcept nogil:
        """List the values in the order of their positions, without the zeros or else the NaNs."""
        cdef int32_t* positions = &self.positions[header[START]]
        cdef const int32_t* row_at = &self.row_at[0]
        cdef double* listed_values = self.listed_values
        cdef Py_ssize_t position, listed = 0
        cdef double value
        for position in range(self.n):
            value = values[row_at[position]]
            listed_values[listed], positions[listed] = value, <int32_t>position
            listed += bits_of(value) & INT64_MAX != 0 if skip_zeros else value == value
        return listed

    cdef void order_sparse(
        self, const double* values, const int32_t* rows, Py_ssize_t stored, int64_t* header
    ) noexcept nogil:
        cdef int32_t* positions = &self.positions[header[START]]
        cdef double* nonzero = self.sorter.gathered
        cdef Py_ssize_t i, listed = 0
        for i in range(stored):
            positions[listed], nonzero[listed] = self.position_of[rows[i]], values[i]
            listed += values[i] != 0
        sort_positions(&self.sorter, positions, listed, self.n, self.order)
        for i in range(listed):
            self.listed_values[i] = nonzero[self.order[i]]
        self.order_nonzero(listed, header)

    cdef void order_nonzero(self, Py_ssize_t listed, int64_t* header) noexcept nogil:
        """Order `listed_values`, and put the other rows in a block of zeros."""
        self.order_listed(listed, header, False)
        cdef Blocks out = self.blocks_at(header)
        cdef Py_ssize_t i, blocks = header[BLOCKS], zero = 0, negative = 0
        for i in range(listed):
            negative += self.listed_values[i] < 0
        if blocks == listed:
            for i in range(listed):
                self.order[out.index[i]] = <int32_t>i
                out.sizes[i] = 1
            memcpy(out.index, self.order, 4 * listed)
        while negative:
            negative -= out.sizes[zero]
            zero += 1
        for i in range(listed):
            out.index[i] += out.index[i] >= zero
        for i in range(blocks, zero, -1):
            out.sizes[i] = out.sizes[i - 1]
            if out.levels != NULL:
                out.levels[i] = out.levels[i - 1]
        out.sizes[zero] = <int32_t>(self.n - listed)
        if out.levels != NULL:
            out.levels[zero] = 0
        header[OBSERVED], header[BLOCKS], header[ZERO_BLOCK] = self.n, blocks + 1, zero

    cdef void order_listed(self, Py_ssize_t listed, int64_t* header, bint runs) noexcept nogil:
        """Order `listed_values`, which are in the order of their positions."""
        cdef int32_t* identity = self.identity
        cdef Values column = Values(self.listed_values, identity, identity, listed, 0, 0)
        while self.identity_size < listed:
            identity[self.identity_size] = <int32_t>self.identity_size
            self.identity_size += 1
        find_range(&column)
        if not self.count_simply(&column, header):
            self.order_column(&column, header, runs)

    cdef Blocks blocks_at(self, const int64_t* header) noexcept nogil:
        cdef Py_ssize_t start = header[START]
        cdef double* levels = &self.levels[start] if self.levels.shape[0] else NULL
        return Blocks(&self.index[start], &self.sizes[start], levels)

    cdef void begin_header(self, const Values* column, int64_t* header) noexcept nogil:
        header[OBSERVED] = header[LISTED] = column.count
        header[BLOCKS], header[ZERO_BLOCK], header[RUNS] = 0, -1, 0
        self.saw_huge |= max(column.highest, -column.lowest) >= ordinal(2.0 ** 53)

    cdef bint count_simply(self, const Values* column, int64_t* header) noexcept nogil:
        """Begin the header, and finish the column if it is empty, constant or a few numbers."""
        cdef Blocks out = self.blocks_at(header)
        self.begin_header(column, header)
        if not column.count:
            return True
        if column.lowest == column.highest:
            memset(out.index, 0, 4 * column.count)
            out.sizes[0], header[BLOCKS] = <int32_t>column.count, 1
            if out.levels != NULL:
                out.levels[0] = column.values[0]
        else:
            header[BLOCKS] = count_whole_numbers(&self.counter, column, out)
        return header[BLOCKS] > 0

    cdef void order_column(self, const Values* column, int64_t* header, bint runs) noexcept nogil:
        cdef Blocks out = self.blocks_at(header)
        cdef Py_ssize_t blocks = 0, count = column.count
        cdef bint tried = self.counting_pause == 0 or count > NARROW_LIMIT
        if tried:
            blocks = count_cells(&self.counter, column, out)
        self.counting_pause = 0 if blocks else 16 if tried else self.counting_pause - 1
        if blocks:
            header[BLOCKS] = blocks
        else:
            self.write_sorted(column, header, runs, sort_column(&self.sorter, column, out.index))

    cdef void write_sorted(
        self, const Values* column, int64_t* header, bint runs, Py_ssize_t ties
    ) noexcept nogil:
        """From the order in the column's `index`, and the sorter's flags of its ties."""
        cdef Blocks out = self.blocks_at(header)
        cdef Py_ssize_t count = column.count
        header[BLOCKS] = count - ties
        if out.levels != NULL:
            write_levels(column, self.sorter.tied if ties else NULL, out)
        # Counted columns have fewer blocks than this, so a column has one form by either way.
        if ties and runs and count - ties > min(MOSTLY * count, 2 * MOST_CELLS):
            header[RUNS] = write_runs(self.sorter.tied, count, out.sizes)
        elif ties:
            write_blocks(self.sorter.tied, count, self.order, out)


def break_ties(chunk, uint64_t seed, const Py_ssize_t[::1] columns):
    """Put each column's tied rows in an order drawn from the seed and its entry of `columns`.

    Constant columns stay as they are. No column may have unlisted zeros.
    """
    cdef int64_t[:, ::1] header = chunk.header
    cdef int32_t[::1] index = chunk.index, sizes = chunk.sizes
    cdef int32_t[:, ::1] scratch = np.empty((4, index.shape[0] // header.shape[0] + 1), np.int32)
    cdef int32_t* order
    cdef int32_t* runs
    cdef Py_ssize_t column, run
    cdef uint64_t state
    with nogil:
        for column in range(header.shape[0]):
            if header[column, BLOCKS] < 2 or is_tie_free(&header[column, 0]):
                continue
            order, runs = &index[header[column, START]], &sizes[header[column, START]]
            state = seed + columns[column]
            state = next_random(&state)
            if header[column, RUNS]:
                for run in range(header[column, RUNS]):
                    shuffle(order + runs[2 * run], runs[2 * run + 1], &state)
            else:
                deal(&header[column, 0], order, runs, state, scratch)
            header[column, BLOCKS], header[column, RUNS] = header[column, LISTED], 0


def permute(chunk, const Py_ssize_t[::1] permutation, int32_t[::1] positions, int32_t[::1] index):
    """Write the chunk's `positions` and `index` once position i has moved to permutation[i]."""
    cdef const int64_t[:, ::1] header = chunk.header
    cdef const int32_t[::1] old_positions = chunk.positions, old_index = chunk.index
    cdef const int32_t[::1] sizes = chunk.sizes
    cdef Py_ssize_t column, start, listed, i, n = permutation.shape[0]
    cdef list owner = []
    cdef Sorter sorter = new_sorter(owner, n)
    cdef int32_t* came_from = <int32_t*>aligned(owner, 4 * n)
    cdef Py_ssize_t* new_rows = <Py_ssize_t*>aligned(owner, sizeof(Py_ssize_t) * n)
    cdef const Py_ssize_t* moves
    with nogil:
        for column in range(header.shape[0]):
            start, listed = header[column, START], header[column, LISTED]
            moves = &permutation[0]
            if listed < n:
                for i in range(listed):
                    positions[start + i] = <int32_t>permutation[old_positions[start + i]]
                sort_positions(&sorter, &positions[start], listed, n, came_from)
                for i in range(listed):
                    new_rows[came_from[i]] = i
                moves = new_rows
            if header[column, RUNS] or is_tie_free(&header[column, 0]):
                for i in range(listed):
                    index[start + i] = <int32_t>moves[old_index[start + i]]
                for i in range(start, start + 2 * header[column, RUNS], 2):
                    sort_positions(&sorter, &index[start + sizes[i]], sizes[i + 1], n, came_from)
            else:
                for i in range(listed):
                    index[start + moves[i]] = old_index[start + i]
