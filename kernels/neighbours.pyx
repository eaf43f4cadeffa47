# pyscreen: vectorised
"""The neighbour sum S = Σ|r[i + 1] - r[i]| behind ξ and ω̂, and its permutation null."""
from libc.math cimport INFINITY, NAN, frexp, ldexp, rint, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from mantel cimport (
    MatrixSummary, MatrixSums, log_skewed_tail, mantel_third_cumulant, mantel_variance,
    summarise_matrix
)
from tie_blocks cimport BLOCKS, LISTED, OBSERVED, START, ZERO_BLOCK, is_tie_free, rank_observed

import numpy as np

include "neighbour_null.pxi"

cdef enum:
    EXACT_ROWS = 1 << 21  # up to here, n³ / 2 fits in 64 bits

ctypedef fused sum_t:
    int64_t
    double

cdef struct Column:
    const int64_t* header
    const int32_t* index
    const int32_t* sizes
    const int32_t* places
    const int32_t* ranks  # of the listed rows; of all rows if there is a zero block

cdef struct Null:
    double variance
    double skewness
    double slack  # the continuity correction, in standard deviations


cdef inline uint32_t distance(int32_t a, int32_t b) noexcept nogil:
    return a - b if a > b else b - a


cdef int64_t neighbour_sum(const int32_t* ranks, Py_ssize_t n) noexcept nogil:
    cdef int64_t total = 0
    cdef uint32_t short_total = 0
    cdef Py_ssize_t i
    if n < 65536:  # twice as many lanes
        for i in range(1, n):
            short_total += distance(ranks[i], ranks[i - 1])
        return short_total
    for i in range(1, n):
        total += distance(ranks[i], ranks[i - 1])
    return total


cdef inline void visit(
    int32_t* balance, sum_t* within, sum_t* link, Py_ssize_t block, int64_t rank
) noexcept nogil:
    """Add a row to the sums of |r_a - r_b| within its block and between neighbouring blocks.

    Rows come by ascending y, so its rank counts for each earlier row and against each later one:
    a block's `balance` is the difference.
    """
    within[block] += rank * (balance[block] + 1)
    link[block - 1] += rank * balance[block - 1]
    link[block] += rank * balance[block + 1]
    balance[block] += 2


cdef void visit_around_zeros(
    const Column* column, int32_t* balance, sum_t* within, sum_t* link, const int64_t* rank_sums,
    double all_pairs
) noexcept nogil:
    """Visit the listed rows only: what the zeros add follows from running sums of the ranks."""
    cdef Py_ssize_t i, place, block, listed = column.header[LISTED]
    cdef Py_ssize_t n = column.header[OBSERVED], zero = column.header[ZERO_BLOCK]
    cdef int64_t rank, from_zeros, zeros_total = rank_sums[n], listed_below = 0
    cdef double with_listed = 0
    for i in range(listed):
        zeros_total -= column.ranks[column.places[i]]
    for i in range(listed):
        place, block = column.places[i], column.index[i]
        rank = column.ranks[place]
        balance[zero] = <int32_t>(2 * (place - i) - (n - listed))
        visit(balance, within, link, block, rank)
        from_zeros = zeros_total - 2 * (rank_sums[place] - listed_below)
        link[zero - 1] += from_zeros * (block == zero - 1)
        link[zero] += from_zeros * (block == zero + 1)
        with_listed += rank * (balance[zero] + 2 * i - listed + 1) + from_zeros
        listed_below += rank
    within[zero] = <sum_t>rint(all_pairs - with_listed)


cdef inline double fixed_point_unit(double bound) noexcept nogil:
    """The power of two that scales sums below `bound` to fill 62 bits."""
    cdef int exponent = 0
    frexp(bound, &exponent)
    return ldexp(1, 62 - exponent)


cdef double averaged_sum(
    const Column* column, int32_t* balance, sum_t* within, sum_t* link, double* inverse,
    const int64_t* rank_sums, const ResponseNull* y, MatrixSummary* summary
) noexcept nogil:
    """The mean of S over all orders of the tied rows. Also writes the summary of their matrix."""
    cdef Py_ssize_t i, k, blocks = column.header[BLOCKS]
    cdef const int32_t* index = column.index
    cdef const int32_t* ranks = column.ranks
    cdef const int32_t* sizes = column.sizes
    for k in range(blocks):
        balance[k], inverse[k] = -sizes[k], 1.0 / sizes[k]
    (balance - 1)[0] = balance[blocks] = 0
    inverse[blocks] = 0
    memset(within, 0, 8 * blocks)
    memset(link - 1, 0, 8 * (blocks + 1))
    if column.header[ZERO_BLOCK] < 0:
        for i in range(column.header[LISTED]):
            visit(balance, within, link, index[i], ranks[i])
    else:
        visit_around_zeros(column, balance, within, link, rank_sums, y.total / 2)

    # Fixed-point sums vectorise, and do not depend on the order of the blocks, so -x equals x.
    cdef double total_unit = fixed_point_unit(y.n * y.n), unit = fixed_point_unit(3.0 * blocks)
    cdef int64_t total = 0, squares = 0, cubes = 0, triangles = 0
    cdef double own, pair
    for k in range(blocks):
        own, pair = inverse[k], inverse[k] * inverse[k + 1]
        total += <int64_t>(total_unit * 2 * own * within[k])
        total += <int64_t>(total_unit * pair * link[k])
        squares += <int64_t>(unit * (1 - own)) + <int64_t>(unit * 0.5 * pair)
        cubes += <int64_t>(unit * (1 - own) * own) + <int64_t>(unit * 0.25 * pair * pair)
        triangles += <int64_t>(unit * (1 - own) * (1 - 2 * own))
        triangles += <int64_t>(unit * 0.75 * pair * (2 - (own + inverse[k + 1])))
    summary[0] = neighbour_summary(
        y.n, squares / unit, cubes / unit, triangles / unit,
        Ends(inverse[0], inverse[1]), Ends(inverse[blocks - 1], inverse[blocks - 2]), blocks == 2,
    )
    return total / total_unit


cdef Null permutation_null(const MatrixSummary* x, const ResponseNull* y) noexcept nogil:
    cdef double variance = mantel_variance(y.n, x, &y.distances)
    if variance < 1e-11 * y.squares / (y.n * y.n):  # every permutation gives the same sum
        return Null(0, NAN, 0)
    # The sum moves in the steps of y's ranks, or in smaller ones where ties in x average them.
    cdef double unit = 1 / sqrt(variance), share = 2 * x.cubes / x.squares if x.squares > 0 else 1
    return Null(
        variance, -mantel_third_cumulant(y.n, x, &y.distances) * unit * unit * unit,
        0.5 * min(max(share, 0), 1) * y.step * unit,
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
    cdef int32_t[:, ::1] integers
    cdef double[:, ::1] reals
    cdef int64_t[::1] rank_sums

    def __init__(self, ranking, bint paper=False):
        """With `paper`, score by ω̂ in place of ξ. Ties must then have been broken."""
        self.ranks, self.tied, self.paper = ranking.ranks, ranking.tied, paper
        cdef Py_ssize_t n = self.ranks.shape[0]
        with nogil:
            self.response = response_null(&self.ranks[0], n, self.tied)
            self.tie_free = tie_free_null(&self.response)
        self.integers = np.empty((2, n + 2), np.int32)
        self.reals = np.empty((3, n + 2))
        self.rank_sums = None

    def score(self, chunk, double[:] score, double[:] z, double[:] log_p=None, double[:] skew=None):
        """Write each column's ξ or ω̂, its z under permutation, its log p and its null skewness."""
        cdef const int64_t[:, ::1] header = chunk.header
        cdef const int32_t[::1] places = chunk.places, index = chunk.index, sizes = chunk.sizes
        cdef Py_ssize_t j, start
        cdef bint wants_p = log_p is not None, wants_skew = skew is not None
        cdef Column column
        cdef Null null
        if self.rank_sums is None and chunk.header[:, ZERO_BLOCK].max() >= 0:
            self.rank_sums = np.cumsum(np.append(0, self.ranks), dtype=np.int64)
        with nogil:
            for j in range(header.shape[0]):
                start = header[j, START]
                column = Column(
                    &header[j, 0], &index[start], &sizes[start], &places[start], &self.ranks[0]
                )
                score[j], z[j] = 0, -INFINITY
                null = self.score_column(&column, &score[j], &z[j])
                if wants_skew:
                    skew[j] = null.skewness
                if wants_p:
                    log_p[j] = 0
                    if null.variance:
                        log_p[j] = log_skewed_tail(z[j] - null.slack, null.skewness)

    cdef Null score_column(self, Column* column, double* score, double* z) noexcept nogil:
        """A null without spread has a skewness of NaN."""
        cdef Py_ssize_t i, n = column.header[OBSERVED]
        cdef ResponseNull y = self.response
        cdef Null null = self.tie_free
        cdef MatrixSummary summary
        cdef bint tied = self.tied, complete = n == self.ranks.shape[0]
        cdef const int32_t* ranks = column.index  # a tie-free y is ranked by its places
        cdef int32_t* scratch = &self.integers[0, 0]
        cdef double total
        if column.header[BLOCKS] < 2 or n < 3:
            return Null(0, NAN, 0)
        if not complete:
            if tied:
                column.ranks = &self.integers[1, 0]
                tied = rank_observed(&self.ranks[0], column.places, n, &self.integers[1, 0])
            if column.ranks[0] == n:
                return Null(0, NAN, 0)
            y = response_null(column.ranks, n, tied)
        if is_tie_free(column.header):
            if tied:
                for i in range(n):
                    scratch[i] = column.ranks[column.index[i]]
                ranks = scratch
            total = neighbour_sum(ranks, n)
            if not complete:
                null = tie_free_null(&y)
        else:
            total = self.tied_sum(column, &y, &summary)
            null = permutation_null(&summary, &y)
            # With few blocks the tail is heavier than three moments say; this is set by simulation.
            null.skewness += 0.7 / (2 + summary.squares)
        if self.paper:
            total -= ranks[n - 1] - ranks[0]
            null = with_end_term(null, &y)
            score[0] = (y.mean - total) / (2 * y.n * y.n)
        else:
            score[0] = 1 - total / y.mean
        z[0] = (y.mean - total) / sqrt(null.variance) if null.variance else 0
        return null

    cdef double tied_sum(
        self, const Column* column, const ResponseNull* y, MatrixSummary* summary
    ) noexcept nogil:
        cdef int32_t* balance = &self.integers[0, 1]
        cdef double* inverse = &self.reals[2, 0]
        cdef double* within = &self.reals[0, 0]
        cdef double* link = &self.reals[1, 1]
        cdef const int64_t* rank_sums = NULL
        if column.header[ZERO_BLOCK] >= 0:
            rank_sums = &self.rank_sums[0]
        if y.n <= EXACT_ROWS:
            return averaged_sum(
                column, balance, <int64_t*>within, <int64_t*>link, inverse, rank_sums, y, summary
            )
        return averaged_sum(column, balance, within, link, inverse, rank_sums, y, summary)

    def permuted_z(
        self, chunk, const Py_ssize_t[::1] columns, const int32_t[:, ::1] ranks, double[:, ::1] z
    ):
        """`score`'s z for complete tie-free columns, under each column of permuted ranks."""
        cdef const int64_t[:, ::1] header = chunk.header
        cdef const int32_t[::1] index = chunk.index
        cdef Py_ssize_t i, j, b, n = ranks.shape[0], count = ranks.shape[1]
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
                for i in range(1, n):
                    last, this = this, &ranks[order[i], 0]
                    for b in range(count):
                        totals[b] += distance(this[b], last[b])
                for b in range(count):
                    z[columns[j], b] = (self.response.mean - totals[b]) * unit


cdef inline Null with_end_term(Null null, const ResponseNull* y) noexcept nogil:
    """ω̂ also has r_n - r_1, which has mean 0 and is uncorrelated with S."""
    return Null(null.variance + y.squares / (y.n * (y.n - 1)), null.skewness, null.slack)
