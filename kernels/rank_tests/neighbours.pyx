# pyscreen: vectorised
"""The neighbour sum S = Σ|r[i + 1] - r[i]| behind ξ and ω̂, and its permutation null."""
from libc.math cimport INFINITY, NAN, isnan, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t

from kernels.nulls.mantel cimport MatrixSummary, mantel_third_cumulant, mantel_variance
from kernels.nulls.special cimport log_skewed_tail
from kernels.ordering.tie_blocks cimport (
    BLOCKS, OBSERVED, RUNS, START, ZERO_BLOCK, Chunk, Column, column_at, is_tie_free, open_chunk,
    rank_observed
)
from kernels.rank_tests.neighbour_null cimport Ends, ResponseNull, neighbour_summary, response_null
from kernels.rank_tests.neighbour_sums cimport (
    averaged_over_blocks, averaged_over_runs, distance, neighbour_sum
)

import numpy as np

cdef enum:
    KNOWN_TAILS = 4096
    EXACT_ROWS = 1 << 21  # up to here, n³ / 2 fits in 64 bits

# With few tie blocks the tail is heavier than three moments say. Set by simulation;
# benchmarks/study_nulls.py measures the levels that it gives.
cdef double FEW_BLOCKS_SKEWNESS = 0.7
# A column with one row apart from the rest has no U-centred part, bar rounding. Any other's sum of
# squares is of order 1.
cdef double ROUNDING = 1e-6


cdef struct Null:
    double variance
    double skewness
    double slack  # the continuity correction, in standard deviations
    double sd  # of ξ itself


cdef Null permutation_null(const MatrixSummary* x, const ResponseNull* y) noexcept nogil:
    cdef double variance = mantel_variance(y.n, x, &y.distances)
    if variance < 1e-11 * y.squares / (y.n * y.n):  # every permutation gives the same sum
        return Null(0, NAN, 0, 0)
    # The sum moves in the steps of y's ranks, or in smaller ones where ties in x average them.
    cdef double unit = 1 / sqrt(variance)
    cdef double share = 2 * x.cubes / x.squares if x.squares > ROUNDING else 1
    return Null(
        variance, -mantel_third_cumulant(y.n, x, &y.distances) * unit * unit * unit,
        0.5 * min(max(share, 0), 1) * y.step * unit, 1 / (unit * y.mean),
    )


cdef Null tie_free_null(const ResponseNull* y) noexcept nogil:
    cdef MatrixSummary x = neighbour_summary(
        y.n, (y.n - 1) / 2, (y.n - 1) / 4, 0, Ends(1, 1), Ends(1, 1), False
    )
    return permutation_null(&x, y)


cdef class Neighbours:
    """One response's ranks and null, with scratch space for one thread."""

    cdef const int32_t[::1] ranks
    cdef bint tied, paper
    cdef ResponseNull response
    cdef Null tie_free
    cdef double tie_free_sd
    cdef double[:, ::1] tails
    cdef int32_t[:, ::1] integers
    cdef double[:, ::1] reals
    cdef int64_t[::1] rank_sums

    def __init__(self, ranking, bint paper=False):
        """With `paper`, score by ω̂ instead of ξ. Ties must then have been broken."""
        self.ranks, self.tied, self.paper = ranking.ranks, ranking.tied, paper
        cdef Py_ssize_t n = self.ranks.shape[0]
        with nogil:
            self.response = response_null(&self.ranks[0], n, self.tied)
            self.tie_free = tie_free_null(&self.response)
        self.integers = np.empty((2, n + 2), np.int32)
        self.reals = np.empty((3, n + 2))
        self.rank_sums = None
        self.tie_free_sd, self.tails = sqrt(self.tie_free.variance), np.zeros((KNOWN_TAILS, 2))

    def score(
        self, chunk, double[:] score, double[:] z, double[:] log_p=None, double[:] skew=None,
        double[:] sd=None
    ):
        """Write each column's ξ or ω̂; and under permutation its z, log p, skewness and sd."""
        cdef Chunk opened = open_chunk(chunk)
        cdef Py_ssize_t j
        cdef bint wants_p = log_p is not None, wants_sd = sd is not None
        cdef Column column
        cdef Null null
        cdef double[::1] corrected = np.empty(opened.columns)
        cdef double[:] skewness = np.empty(opened.columns) if skew is None else skew
        if self.rank_sums is None and chunk.header[:, ZERO_BLOCK].max() >= 0:
            self.rank_sums = np.cumsum(np.pad(self.ranks, (1, 0)), dtype=np.int64)
        with nogil:
            for j in range(opened.columns):
                column = column_at(&opened, j)
                score[j], z[j] = 0, -INFINITY
                null = self.score_column(&column, &score[j], &z[j])
                if wants_sd:
                    sd[j] = null.sd
                corrected[j], skewness[j] = z[j] - null.slack, null.skewness
            # In a loop of their own, the tails of several columns are worked on at once.
            for j in range(opened.columns if wants_p else 0):
                log_p[j] = 0 if isnan(skewness[j]) else self.log_tail(corrected[j], skewness[j])

    cdef inline double log_tail(self, double z, double skewness) noexcept nogil:
        """Short columns' sums repeat often, and their tails would cost a sixth of the time."""
        if skewness != self.tie_free.skewness:
            return log_skewed_tail(z, skewness)
        cdef double* known = &self.tails[<int64_t>(z * self.tie_free_sd + 1e15) % KNOWN_TAILS, 0]
        if known[0] != z or known[1] == 0:
            known[0], known[1] = z, log_skewed_tail(z, skewness)
        return known[1]

    cdef Null score_column(self, const Column* column, double* score, double* z) noexcept nogil:
        """A null of no variance has a skewness of NaN."""
        cdef Py_ssize_t i, n = column.header[OBSERVED]
        cdef ResponseNull y = self.response
        cdef Null null = self.tie_free
        cdef MatrixSummary summary
        cdef bint tied = self.tied, complete = n == self.ranks.shape[0]
        cdef const int32_t* ranks = column.index  # a tie-free y is ranked by its positions
        cdef const int32_t* y_ranks = &self.ranks[0]
        cdef int32_t* scratch = &self.integers[0, 0]
        cdef double total
        if column.header[BLOCKS] < 2 or n < 3:
            return Null(0, NAN, 0, 0)
        if not complete:
            if tied:
                y_ranks = &self.integers[1, 0]
                tied = rank_observed(&self.ranks[0], column.positions, n, &self.integers[1, 0])
            if y_ranks[0] == n:
                return Null(0, NAN, 0, 0)
            y = response_null(y_ranks, n, tied)
        if tied and (column.header[RUNS] or is_tie_free(column.header)):
            for i in range(n):
                scratch[i] = y_ranks[column.index[i]]
            ranks = scratch
        if is_tie_free(column.header):
            total = neighbour_sum(ranks, n)
            if not complete:
                null = tie_free_null(&y)
        else:
            total = self.tied_sum(column, y_ranks, ranks, &y, &summary)
            null = permutation_null(&summary, &y)
            if column.header[BLOCKS] < n:
                null.skewness += FEW_BLOCKS_SKEWNESS / (2 + summary.squares)
        if self.paper:
            total -= ranks[n - 1] - ranks[0]
            null = with_end_term(null, &y)
            score[0] = (y.mean - total) / (2 * y.n * y.n)
        else:
            score[0] = 1 - total / y.mean  # Chatterjee's ξ = 1 - n S / (2 Σ l (n - l))
        z[0] = (y.mean - total) / sqrt(null.variance) if null.variance else 0
        return null

    cdef double tied_sum(
        self, const Column* column, const int32_t* y_ranks, const int32_t* ranks_by_x,
        const ResponseNull* y, MatrixSummary* summary
    ) noexcept nogil:
        cdef int32_t* balance = &self.integers[0, 1]
        cdef double* inverse = &self.reals[2, 0]
        cdef double* within = &self.reals[0, 0]
        cdef double* link = &self.reals[1, 1]
        cdef const int64_t* rank_sums = NULL
        if column.header[RUNS]:
            return averaged_over_runs(column, ranks_by_x, within, link, inverse, summary)
        if column.header[ZERO_BLOCK] >= 0:
            rank_sums = &self.rank_sums[0]
        if y.n <= EXACT_ROWS:
            return averaged_over_blocks(
                column, y_ranks, balance, <int64_t*>within, <int64_t*>link, inverse, rank_sums, y,
                summary,
            )
        return averaged_over_blocks(
            column, y_ranks, balance, within, link, inverse, rank_sums, y, summary
        )

    def tie_free_null(self):
        """The mean and sd of a complete, tie-free column's neighbour sum."""
        return self.response.mean, self.tie_free_sd

    def tie_free_skewness(self):
        return self.tie_free.skewness

    def permuted_z(
        self, chunk, const Py_ssize_t[::1] columns, const int32_t[:, ::1] ranks, double[:, ::1] z
    ):
        """`score`'s z for complete tie-free columns, under each column of permuted ranks."""
        cdef const int64_t[:, ::1] header = chunk.header
        cdef const int32_t[::1] index = chunk.index
        cdef Py_ssize_t j, b, n = ranks.shape[0], count = ranks.shape[1]
        cdef int64_t[::1] sums = np.empty(count, np.int64)
        cdef int64_t* totals = &sums[0]
        cdef const int32_t* order
        cdef const int32_t* this
        cdef const int32_t* last
        cdef Null null = self.tie_free
        if self.paper:
            null = with_end_term(null, &self.response)
        cdef double unit = 1 / sqrt(null.variance) if null.variance else 0
        with nogil:
            for j in range(columns.shape[0]):
                order = &index[header[columns[j], START]]
                this, last = &ranks[order[0], 0], &ranks[order[n - 1], 0]
                for b in range(count):
                    totals[b] = self.paper * (this[b] - last[b])
                add_distances(totals, &ranks[0, 0], count, order, n)
                for b in range(count):
                    z[columns[j], b] = (self.response.mean - totals[b]) * unit


cdef void add_distances(
    int64_t* totals, const int32_t* ranks, Py_ssize_t count, const int32_t* order, Py_ssize_t n
) noexcept nogil:
    """The neighbour sum of each of `count` columns of ranks, eight rows at a time."""
    cdef const int32_t* rows[9]
    cdef Py_ssize_t i = 0, k, b, stride = 8 if n < 1 << 29 else 1  # so that 32 bits hold the sum
    cdef uint32_t total
    while i < n - 1:
        for k in range(9):
            rows[k] = ranks + count * order[min(i + min(k, stride), n - 1)]
        i += stride
        for b in range(count):
            total = 0
            for k in range(8):
                total += distance(rows[k][b], rows[k + 1][b])
            totals[b] += total


cdef inline Null with_end_term(Null null, const ResponseNull* y) noexcept nogil:
    """ω̂ also has r_n - r_1, which has mean 0 and is uncorrelated with S."""
    return Null(null.variance + y.squares / (y.n * (y.n - 1)), null.skewness, null.slack, NAN)
