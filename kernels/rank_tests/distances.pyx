# pyscreen: vectorised
"""Distance correlation in O(n log n) a column, and its permutation p-value.

a and b are the matrices of distances in x and in y. Only the sum of a[i, j] b[i, j] needs more than
running sums: rows are taken in the order of y, and a tree over x holds the count and the sum of
those taken so far.
"""
cimport cython
from libc.math cimport INFINITY, NAN, cbrt, copysign, fabs, isfinite, log, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from kernels.nulls.linear_tail cimport (
    BODY, Scores, condense_scores, describe_scores, log_linear_tail
)
from kernels.nulls.mantel cimport mantel_third_cumulant, mantel_variance
from kernels.nulls.special cimport log_skewed_tail
from kernels.ordering.tie_blocks cimport BLOCKS, OBSERVED, Chunk, Column, column_at, open_chunk
from kernels.rank_tests.distance_moments cimport (
    Distances, leading_share, mean_ratio, sum_distances, sum_third_order
)
from kernels.rank_tests.oriented_column cimport OrientedColumn, allocate_column, orient
from kernels.simd.vectors cimport LANES, PREFETCH, TO_L1, lanes, line_aligned

import numpy as np

cdef enum:
    FAN = 8  # a node has, for each child, the count and then the sum under the children before it
    FAN_BITS = 3
    MOST_LEVELS = 11

# The mean distance over the distance deviation: 1.58 for a uniform law and 1.78 for a normal one.
cdef double CONTINUOUS_RATIO = 1.7
cdef double[FAN][FAN] LATER = np.triu(np.ones((FAN, FAN)), 1)


@cython.final
cdef class DistanceScanner:
    """One response, ascending and scaled to about 1, with scratch space for one thread."""

    cdef OrientedColumn x
    cdef object memory
    cdef Distances whole, part, across
    cdef Scores whole_shape
    cdef double[:, ::1] reals
    cdef double[::1] tree

    def __init__(self, const double[::1] y):
        cdef Py_ssize_t n = y.shape[0]
        self.memory = allocate_column(&self.x, n)
        self.tree = np.empty(3 * n + 2 * FAN * (MOST_LEVELS + 1))
        self.reals = np.ones((7, n))
        self.reals[0, :] = y
        self.whole.levels, self.whole.row_sums = &self.reals[0, 0], &self.reals[1, 0]
        self.part.levels, self.part.row_sums = &self.reals[2, 0], &self.reals[3, 0]
        self.whole.sizes = self.part.sizes = &self.reals[4, 0]
        self.across.levels, self.across.sizes = self.x.side.levels, self.x.side.sizes
        self.across.row_sums = &self.reals[5, 0]
        sum_distances(&self.whole, n, n)
        sum_third_order(&self.whole)
        self.describe_component(&self.whole_shape, &self.whole)

    def score(
        self, chunk, double[:] dcor, double[:] strength, double[:] log_p=None,
        const Py_ssize_t[:, :] permutations=None, double[:, ::1] null=None
    ):
        """`null` gets the strengths under `permutations`, for columns that list every row."""
        cdef Chunk opened = open_chunk(chunk)
        cdef Column column
        cdef Distances* x = &self.across
        cdef Distances* y
        cdef Py_ssize_t i, j, b, count
        cdef double covariance, square, ratio
        cdef bint wants_tails = log_p is not None, wants_null = null is not None
        cdef int32_t[::1] unmoved = np.empty(self.reals.shape[1] * wants_null, np.int32)
        with nogil:
            for j in range(opened.columns):
                column = column_at(&opened, j)
                count = column.header[BLOCKS]
                dcor[j], strength[j] = 0, -INFINITY
                if count and not (
                    isfinite(column.levels[0]) and isfinite(column.levels[count - 1])
                ):
                    dcor[j] = NAN
                    continue
                if count < 2:
                    continue
                orient(&self.x, &column)
                y = self.observed_response(column.header[OBSERVED])
                if y == NULL:
                    continue
                sum_distances(x, count, y.n)
                covariance = self.covariance(y)
                square = min(max(covariance / (x.deviation * y.deviation), 0), 1)
                # Less its null mean, which is taken to be the same for all tie-free columns.
                ratio = CONTINUOUS_RATIO if count == self.whole.n else mean_ratio(x)
                dcor[j], strength[j] = sqrt(square), (y.n - 1) * square - ratio * mean_ratio(y)
                if wants_tails and y.n > 2:
                    log_p[j] = self.log_tail(covariance, y)
                if not wants_null:
                    continue
                for i in range(self.x.listed):
                    unmoved[i] = self.x.blocks[i]
                for b in range(permutations.shape[0]):
                    for i in range(self.x.listed):
                        self.x.blocks[permutations[b, i]] = unmoved[i]
                    null[j, b] = strength[j] + (y.n - 1) * (
                        self.covariance(y) / (x.deviation * y.deviation) - square
                    )

    cdef Distances* observed_response(self, Py_ssize_t n) noexcept nogil:
        """NULL if y is constant on the column's observed rows."""
        if n == self.whole.n:
            return &self.whole
        cdef Py_ssize_t i
        cdef double middle = self.whole.levels[self.x.positions[n // 2]]
        for i in range(n):
            self.part.levels[i] = self.whole.levels[self.x.positions[i]] - middle
        sum_distances(&self.part, n, n)
        return &self.part if self.part.deviation > 0 else NULL

    cdef double covariance(self, const Distances* y) noexcept nogil:
        """The sum of products of the doubly centred distances.

        That is Σ a[i, j] b[i, j] - 2 Σ a[i, .] b[i, .] / n + a[., .] b[., .] / n²; a dot sums.
        """
        cdef const Distances* x = &self.across
        cdef const int32_t* blocks = self.x.blocks
        cdef const int32_t* positions = self.x.positions
        cdef bint sparse = self.x.unlisted > 0
        cdef Py_ssize_t i, row, listed = self.x.listed
        cdef double pairs = self.listed_pairs(y.levels, sparse), rows = 0
        cdef double zero_row = x.row_sums[self.x.zero_block] if sparse else 0
        cdef double total = 0, before = 0, value, to_listed
        for i in range(listed):
            row = positions[i] if sparse else i
            rows += (x.row_sums[blocks[i]] - zero_row) * y.row_sums[row]
            total += y.levels[row]
        rows += zero_row * y.sums.total
        for i in range(listed if sparse else 0):  # the pairs with an unlisted zero
            value = y.levels[positions[i]]
            to_listed = value * (2 * i - listed) + total - 2 * before
            before += value
            value = fabs(x.levels[blocks[i]] - x.levels[self.x.zero_block])
            pairs += value * (y.row_sums[positions[i]] - to_listed)
        return 2 * (pairs - rows / y.n) + x.sums.total * y.sums.total / (y.n * y.n)

    cdef double listed_pairs(self, const double* y, bint sparse) noexcept nogil:
        """The sum over pairs of listed rows of their distance in x times that in y."""
        cdef const Distances* x = &self.across
        cdef const int32_t* blocks = self.x.blocks
        cdef double* tiers[MOST_LEVELS]
        cdef double* node = <double*>line_aligned(&self.tree[0])
        cdef Py_ssize_t i, key, level, part, depth = 0, nodes = x.count
        cdef double value, count, total, earlier, to_listed, taken = 0, pairs = 0
        cdef double zero = x.levels[self.x.zero_block] if sparse else 0, zeros = self.x.unlisted
        cdef lanes later
        while nodes > 1:
            nodes = (nodes + FAN - 1) >> FAN_BITS
            tiers[depth] = node
            node += 2 * FAN * nodes
            depth += 1
        memset(tiers[0], 0, (node - tiers[0]) * sizeof(double))
        for i in range(self.x.listed):
            if depth > 4:  # the lowest tiers outgrow the cache
                key = blocks[min(i + 16, self.x.listed - 1)]
                PREFETCH(<size_t>(x.levels + key), TO_L1)
                PREFETCH(<size_t>(x.row_sums + key), TO_L1)
                for level in range(2):
                    key >>= FAN_BITS
                    PREFETCH(<size_t>(tiers[level] + 2 * FAN * key), TO_L1)
                    PREFETCH(<size_t>(tiers[level] + 2 * FAN * key + FAN), TO_L1)
            key = blocks[i]
            value, to_listed = x.levels[key], x.row_sums[key]
            count = total = 0
            for level in range(depth):
                node = tiers[level] + 2 * FAN * (key >> FAN_BITS)
                count += node[key & (FAN - 1)]
                total += node[FAN + (key & (FAN - 1))]
                for part in range(FAN // LANES):
                    later = (<lanes*>LATER[key & (FAN - 1)])[part]
                    (<lanes*>node)[part] += later
                    (<lanes*>(node + FAN))[part] += later * value
                key >>= FAN_BITS
            earlier = value * (2 * count - i) + taken - 2 * total
            taken += value
            # y counts for each row before it, and against each row after it.
            to_listed -= zeros * fabs(value - zero)
            pairs += y[self.x.positions[i] if sparse else i] * (2 * earlier - to_listed)
        return pairs

    cdef void describe_component(self, Scores* shape, const Distances* d) noexcept nogil:
        """Stands for the leading eigenvector: distances from the median to the power 3/4.

        An outlier adds to the statistic as its distance does, so to the root of it by the power
        1/2. The rest is a margin for the eigenvectors that follow.
        """
        cdef double* roots = &self.reals[6, 0]
        cdef Py_ssize_t k = 0
        cdef double median, root, below = d.sizes[0]
        while 2 * below < d.n:
            k += 1
            below += d.sizes[k]
        median = (d.levels[k] + d.levels[k + (2 * below == d.n)]) / 2
        for k in range(d.count):
            root = sqrt(fabs(d.levels[k] - median))
            roots[k] = copysign(root * sqrt(root), d.levels[k] - median)
        describe_scores(shape, roots, d.sizes, d.count)
        condense_scores(shape)

    cdef double log_tail(self, double covariance, Distances* y) noexcept nogil:
        """The larger of a three-moment tail and that of the strongest linear component alone."""
        cdef Distances* x = &self.across
        cdef Scores x_shape, own
        cdef Scores* y_shape = &self.whole_shape
        sum_third_order(x)
        if y != &self.whole:
            sum_third_order(y)
        cdef double n = y.n, variance = mantel_variance(n, &x.summary, &y.summary)
        if not variance * n * n > 1e-9 * (x.deviation * y.deviation) ** 2:
            return 0  # every permutation gives the same value
        cdef double excess = covariance - x.sums.total * y.sums.total / (n * n * (n - 1))
        cdef double log_p = log_skewed_tail(
            excess / sqrt(variance),
            mantel_third_cumulant(n, &x.summary, &y.summary) / (variance * sqrt(variance)),
        )
        # The root bounds the product of the two largest eigenvalues.
        cdef double square = 1 + (n - 1) * excess / cbrt(x.trace_cubed * y.trace_cubed)
        if not square > BODY * BODY:
            return log_p
        self.describe_component(&x_shape, x)
        if y != &self.whole:
            y_shape = &own
            self.describe_component(y_shape, y)
        # The other components fatten the tail by about the share of the squares that they hold.
        cdef double share = min(leading_share(x), leading_share(y))
        cdef double leading = log_linear_tail(sqrt(square / (n - 1)), &x_shape, y_shape)
        return max(log_p, min(leading - log(share), 0))
