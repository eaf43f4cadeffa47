"""Midranks of ordered columns, and the Wilcoxon test of each class of rows."""
from libc.math cimport M_LN2, NAN, fabs, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from kernels.nulls.linear_tail cimport (
    Scores, condense_scores, describe_scores, log_linear_tail, needs_values
)
from kernels.nulls.special cimport log_normal_tail
from kernels.ordering.tie_blocks cimport (
    BLOCKS, LISTED, OBSERVED, ZERO_BLOCK, Chunk, Column, column_at, is_tie_free, open_chunk
)

import numpy as np

cdef enum:  # what is found for each class
    ROWS = 0
    NONZERO = 1
    TOTAL = 2
    WINS = 3  # Mann and Whitney's U
    Z = 4
    LOG_P = 5
    FIELDS = 6

cdef enum:
    FEW_BLOCKS = 64

cdef double ORDINARY_Z = 1.5  # up to which the normal law will do for a column of many values


cdef inline double block_size(const Column* column, Py_ssize_t k) noexcept nogil:
    return 1 if is_tie_free(column.header) else column.sizes[k]


cdef inline void set_blocks(const Column* column, int32_t* blocks) noexcept nogil:
    """The tie block of each listed row."""
    cdef Py_ssize_t i
    if is_tie_free(column.header):
        for i in range(column.header[LISTED]):
            blocks[column.index[i]] = <int32_t>i
    else:
        for i in range(column.header[LISTED]):
            blocks[i] = column.index[i]


cdef inline void set_midranks(const double* sizes, Py_ssize_t count, double* out) noexcept nogil:
    """For each block, the rows below it and half of its own."""
    cdef double below = 0
    cdef Py_ssize_t k
    for k in range(count):
        out[k], below = below + 0.5 * sizes[k], below + sizes[k]


def midranks(chunk, float[:, ::1] out):
    """Each column's midranks by position, within ±1, and NaN where it is missing.

    The chunk must have neither runs nor unlisted zeros.
    """
    cdef Chunk opened = open_chunk(chunk)
    cdef Column column
    cdef Py_ssize_t i, j, listed, n = out.shape[1]
    cdef float[::1] levels = np.empty(n, np.float32)
    cdef double unit, below
    cdef float* row
    with nogil:
        for j in range(opened.columns):
            column, row = column_at(&opened, j), &out[j, 0]
            listed, below = column.header[LISTED], 0
            unit = 1.0 / max(listed, 1)
            for i in range(n if listed < n else 0):
                row[i] = NAN
            if is_tie_free(column.header):
                for i in range(listed):
                    row[column.positions[column.index[i]] if listed < n else column.index[i]] = (
                        <float>((2 * i + 1) * unit - 1)
                    )
                continue
            for i in range(column.header[BLOCKS]):
                levels[i] = <float>((2 * below + column.sizes[i]) * unit - 1)
                below += column.sizes[i]
            for i in range(listed):
                row[column.positions[i] if listed < n else i] = levels[column.index[i]]


cdef inline void describe_held(
    Scores* shape, const double* sizes, Py_ssize_t count, double* held_sizes, double* ranks
) noexcept nogil:
    """The midranks of the blocks that hold rows. `held_sizes` may be `sizes`."""
    cdef Py_ssize_t k, held = 0
    for k in range(count):
        held_sizes[held] = sizes[k]
        held += sizes[k] > 0
    set_midranks(held_sizes, held, ranks)
    describe_scores(shape, ranks, held_sizes, held)


cdef inline void test_class(double* found, double others, Scores* ranks) noexcept nogil:
    """From U and the midranks of both sides together: z, and the tail of `screen`'s Spearman."""
    cdef double levels[2]
    cdef double sizes[2]
    cdef Scores member
    cdef double own = found[ROWS], r
    if not (own and others and ranks.sd > 0):
        return
    r = (found[WINS] - 0.5 * own * others) / (ranks.sd * sqrt(own * others))
    levels[0], levels[1], sizes[0], sizes[1] = 0, 1, others, own
    describe_scores(&member, levels, sizes, 2)
    if needs_values(r, ranks, &member):
        condense_scores(ranks)
    found[Z], found[LOG_P] = r * sqrt(own + others - 1), min(log_linear_tail(r, ranks, &member), 0)


def score_tallies(
    const int32_t[:, ::1] tallies, const Py_ssize_t[::1] offsets, const double[::1] class_sizes,
    Py_ssize_t reference, double[:, :, ::1] out
):
    """What `ClassSums.score` gives, from each class's number of cells of each value above 0.

    Column j's values 0, 1, ... have the entries of `tallies` from offsets[j] on.
    """
    cdef Py_ssize_t c, j, k, count, widest = np.diff(offsets).max(), classes = tallies.shape[0]
    cdef double[:, ::1] scratch = np.empty((4, widest))
    cdef double* sizes = &scratch[0, 0]
    cdef double* ranks = &scratch[1, 0]
    cdef double* merged = &scratch[2, 0]
    cdef double* merged_ranks = &scratch[3, 0]
    cdef const int32_t* own
    cdef double* found
    cdef double others = np.sum(class_sizes) if reference < 0 else class_sizes[reference]
    cdef Scores shape
    with nogil:
        for j in range(out.shape[0]):
            count = offsets[j + 1] - offsets[j]
            memset(sizes, 0, count * sizeof(double))
            sizes[0] = others
            for c in range(max(reference, 0), classes if reference < 0 else reference + 1):
                own = &tallies[c, offsets[j]]
                for k in range(1, count):
                    sizes[k], sizes[0] = sizes[k] + own[k], sizes[0] - own[k]
            set_midranks(sizes, count, ranks)
            if reference < 0:
                describe_held(&shape, sizes, count, merged, merged_ranks)
            for c in range(classes):
                own, found = &tallies[c, offsets[j]], &out[j, c, 0]
                for k in range(1, count):
                    found[NONZERO] += own[k]
                    found[TOTAL] += own[k] * <double>k
                    found[WINS] += own[k] * ranks[k]
                found[ROWS] = class_sizes[c]
                found[WINS] += (found[ROWS] - found[NONZERO]) * ranks[0]
                if reference < 0:
                    found[WINS] -= 0.5 * found[ROWS] * found[ROWS]
                    test_class(found, others - found[ROWS], &shape)
                elif c != reference:
                    merged[0] = sizes[0] + found[ROWS] - found[NONZERO]
                    for k in range(1, count):
                        merged[k] = sizes[k] + own[k]
                    describe_held(&shape, merged, count, merged, merged_ranks)
                    test_class(found, others, &shape)


cdef class ClassSums:
    """Scratch space for one thread. Class c has the positions from bounds[c] to bounds[c + 1]."""

    cdef const Py_ssize_t[::1] bounds
    cdef Py_ssize_t reference
    cdef int32_t[::1] blocks
    cdef Py_ssize_t[::1] starts  # of each class among a column's listed rows
    cdef double[::1] sizes, ranks, own, merged, merged_ranks

    def __init__(self, bounds, Py_ssize_t reference):
        """Each class is set against the class `reference`, or if that is -1, against the rest."""
        n = bounds[len(bounds) - 1]
        self.bounds, self.reference = bounds, reference
        self.blocks, self.starts = np.empty(n, np.int32), np.zeros(len(bounds), np.intp)
        self.sizes, self.ranks, self.own, self.merged, self.merged_ranks = np.zeros((5, n))

    def score(self, chunk, double[:, :, ::1] out):
        """Fill `out`, which is zeros of columns by classes by the six fields. Needs `levels`."""
        cdef Chunk opened = open_chunk(chunk)
        cdef Column column
        cdef Py_ssize_t j
        with nogil:
            for j in range(opened.columns):
                column = column_at(&opened, j)
                if column.header[BLOCKS]:
                    self.score_column(&column, &out[j, 0, 0])

    cdef void score_column(self, const Column* column, double* out) noexcept nogil:
        cdef Py_ssize_t c, i, k, classes = self.bounds.shape[0] - 1, count = column.header[BLOCKS]
        cdef Py_ssize_t zero = column.header[ZERO_BLOCK]
        cdef const int32_t* blocks = &self.blocks[0]
        cdef double* sizes = &self.sizes[0]
        cdef double* ranks = &self.ranks[0]
        cdef double* found
        cdef double unlisted, total, nonzero, rank_sum, level, others = 0, ties = 0
        cdef Scores shape
        set_blocks(column, &self.blocks[0])
        self.find_starts(column)
        if self.reference < 0:
            for k in range(count):
                sizes[k] = block_size(column, k)
        else:
            memset(sizes, 0, count * sizeof(double))
            others = self.add_class(column, self.reference, sizes)
            for k in range(count):
                ties += sizes[k] * sizes[k] * sizes[k]
        set_midranks(sizes, count, ranks)
        if self.reference < 0:
            describe_scores(&shape, ranks, sizes, count)
        for c in range(classes):
            found, unlisted = out + c * FIELDS, self.unlisted(column, c)
            total = nonzero = 0
            rank_sum = unlisted * ranks[zero] if unlisted else 0
            for i in range(self.starts[c], self.starts[c + 1]):
                level = column.levels[blocks[i]]
                total, nonzero, rank_sum = total + level, nonzero + (level != 0), (
                    rank_sum + ranks[blocks[i]]
                )
            found[ROWS] = unlisted + (self.starts[c + 1] - self.starts[c])
            found[NONZERO], found[TOTAL], found[WINS] = nonzero, total, rank_sum
            if self.reference < 0:
                found[WINS] -= 0.5 * found[ROWS] * found[ROWS]
                test_class(found, column.header[OBSERVED] - found[ROWS], &shape)
            elif c != self.reference and found[ROWS] and others:
                self.against_reference(column, c, found, others, ties)

    cdef void find_starts(self, const Column* column) noexcept nogil:
        cdef Py_ssize_t c, low = 0, high, middle, classes = self.bounds.shape[0] - 1
        for c in range(1, classes + 1):
            high = column.header[LISTED]
            if high == self.bounds[classes]:
                low = high = self.bounds[c]
            while low < high:
                middle = (low + high) // 2
                if column.positions[middle] < self.bounds[c]:
                    low = middle + 1
                else:
                    high = middle
            self.starts[c] = low

    cdef inline double unlisted(self, const Column* column, Py_ssize_t c) noexcept nogil:
        if column.header[ZERO_BLOCK] < 0:
            return 0
        return self.bounds[c + 1] - self.bounds[c] - (self.starts[c + 1] - self.starts[c])

    cdef double add_class(self, const Column* column, Py_ssize_t c, double* sizes) noexcept nogil:
        """Count the class's rows into the tie blocks, and return their number."""
        cdef Py_ssize_t i
        cdef double unlisted = self.unlisted(column, c)
        for i in range(self.starts[c], self.starts[c + 1]):
            sizes[self.blocks[i]] += 1
        if unlisted:
            sizes[column.header[ZERO_BLOCK]] += unlisted
        return unlisted + (self.starts[c + 1] - self.starts[c])

    cdef void against_reference(
        self, const Column* column, Py_ssize_t c, double* found, double others, double ties
    ) noexcept nogil:
        """`ties` is Σ t³ over the reference's blocks. Most classes cost only their own rows."""
        cdef Py_ssize_t i, k, count = column.header[BLOCKS]
        cdef double* own = &self.own[0]
        cdef double n = others + found[ROWS], size, variance
        cdef Scores shape
        if count > FEW_BLOCKS:
            self.add_class(column, c, own)
            for i in range(self.starts[c], self.starts[c + 1] + (column.header[ZERO_BLOCK] >= 0)):
                k = self.blocks[i] if i < self.starts[c + 1] else column.header[ZERO_BLOCK]
                size = self.sizes[k]
                ties, own[k] = ties + (size + own[k]) ** 3 - size ** 3, 0
            variance = found[ROWS] * others * (n * n * n - ties) / (12 * n * (n - 1))
            if not variance > 0:
                return
            found[Z] = (found[WINS] - 0.5 * found[ROWS] * others) / sqrt(variance)
            if fabs(found[Z]) < ORDINARY_Z:
                found[LOG_P] = min(M_LN2 + log_normal_tail(fabs(found[Z])), 0)
                return
        self.add_class(column, c, own)
        for k in range(count):
            self.merged[k], own[k] = self.sizes[k] + own[k], 0
        describe_held(&shape, &self.merged[0], count, &self.merged[0], &self.merged_ranks[0])
        test_class(found, others, &shape)
