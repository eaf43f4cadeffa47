# pyscreen: vectorised
"""Turns columns into scores (see scored.pxd), and scores of rows into scores of other units."""
cimport cython
from libc.math cimport NAN, fabs, frexp, ldexp, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from kernels.conditional.scored cimport (
    MOST_SCORES, Batch, Scored, begun, finish, open_batch, scored_at, spread_out, standardise,
    sum_powers
)
from kernels.ordering.tie_blocks cimport (
    BLOCKS, LISTED, OBSERVED, Chunk, Column, column_at, is_tie_free, open_chunk
)
from kernels.ordering.values cimport invert
from kernels.rank_tests.oriented_column cimport OrientedColumn, allocate_column, orient
from kernels.rank_tests.scores cimport Polynomials, Side, scores_at, set_scores
from kernels.simd.vectors cimport LANES, PADDING, keep_scalar, lanes, lanes_at, padded

import numpy as np


cdef extern from *:
    const double ROUNDING "1e-20"  # a variance this small, of scores that had 1, is rounding error

cdef enum:
    ENOUGH_VALUES = 32  # so many distinct ones make a column continuous


@cython.final
cdef class RankScorer:
    """Orthonormal polynomials in each column's midranks, with scratch space for one thread.

    With `integrals`, the first score is instead a function of the rank whose integral up to the
    share k / n of the rows is integrals[k]. Tied rows get its mean.
    """

    cdef OrientedColumn x
    cdef object memory
    cdef const double[::1] integrals
    cdef double[:, ::1] table  # each score, by tie block
    cdef Py_ssize_t tie_free_rows  # if the table is that of a tie-free column, its length

    def __init__(self, Py_ssize_t n, integrals):
        self.memory, self.integrals = allocate_column(&self.x, n), integrals
        self.table = np.zeros((MOST_SCORES, n + PADDING))

    def score(self, chunk, Py_ssize_t first, batch):
        """Fill `batch` with as many columns as fit, from `first` on, and return how many."""
        cdef Chunk columns = open_chunk(chunk)
        cdef Batch out = open_batch(batch)
        cdef Column column
        cdef Scored x
        cdef Py_ssize_t j = 0, cells = 0
        cdef bint is_plain
        with nogil:
            while j < out.columns and first + j < columns.columns:
                column = column_at(&columns, first + j)
                cells += column.header[LISTED]
                if cells + PADDING > out.stride:
                    break
                x = begun(&out, j)
                x.observed = column.header[OBSERVED]
                if column.header[BLOCKS] > 1:
                    is_plain = is_tie_free(column.header) and x.observed == self.x.rows
                    if not (is_plain and self.tie_free_rows == self.x.rows):
                        orient(&self.x, &column)
                        self.tabulate(out.degree)
                    if is_plain:
                        self.look_up_tie_free(column.index, &x)
                    else:
                        self.look_up(&x)
                finish(&out, j, &x)
                j += 1
        return j

    cdef void tabulate(self, int degree) noexcept nogil:
        cdef Side* side = &self.x.side
        cdef lanes vectors[MOST_SCORES]
        cdef Py_ssize_t k, a
        if side.groups == side.n == self.tie_free_rows:
            return
        self.tie_free_rows = side.groups if side.groups == side.n else 0
        set_scores(side, degree)
        for k in range(padded(side.levels, side.groups)):
            scores_at(&side.scores, (<lanes*>side.levels)[k], vectors)
            for a in range(MOST_SCORES):
                (<lanes*>&self.table[a, 0])[k] = vectors[a]
        if self.integrals is not None:
            self.replace_first_score()

    cdef void replace_first_score(self) noexcept nogil:
        cdef Side* side = &self.x.side
        cdef const double* integrals = &self.integrals[0]
        cdef double* scores = &self.table[0, 0]
        cdef double below = 0, last = integrals[0], squares = 0, at, here
        cdef double step = self.x.rows / side.n
        cdef Py_ssize_t k, node
        for k in range(side.groups):
            below += side.sizes[k]
            at = below * step
            node = min(<Py_ssize_t>at, self.x.rows - 1)
            here = integrals[node] + (at - node) * (integrals[node + 1] - integrals[node])
            scores[k] = (here - last) / side.sizes[k]
            squares += scores[k] * (here - last)
            last = here
        step = sqrt(side.n / squares)
        for k in range(side.groups):
            scores[k] *= step

    cdef void look_up_tie_free(self, const int32_t* order, Scored* x) noexcept nogil:
        """For a complete column, once the table is ready. It is turned as by `orient`."""
        cdef Py_ssize_t i, a, n = self.x.rows, width = self.table.shape[1]
        cdef int32_t* ranks = self.x.blocks
        cdef const double* scores = &self.table[0, 0]
        invert(order, n, ranks)
        x.listed, x.count, x.is_continuous = n, self.x.side.scores.degree, True
        if 2 * ranks[2 * ranks[0] == n - 1] < n - 1:
            x.sign = -1
            for i in range(n):
                ranks[i] = <int32_t>(n - 1) - ranks[i]
        for i in range(n):
            x.positions[i] = <int32_t>i
        if x.count < MOST_SCORES:
            for a in range(x.count):
                gather(scores + a * width, ranks, x.values + a * x.stride, n)
        else:
            evaluate(self.x.side.scores, ranks, x.values, x.stride, n)
            gather(scores, ranks, x.values, n)

    cdef void look_up(self, Scored* x) noexcept nogil:
        cdef const int32_t* blocks = self.x.blocks
        cdef const double* scores
        cdef double* values
        cdef double zero
        cdef Py_ssize_t i, a
        x.listed, x.count = self.x.listed, self.x.side.scores.degree
        x.sign = -1 if self.x.flipped else 1
        x.is_continuous = self.x.side.groups >= min(ENOUGH_VALUES, 0.8 * x.observed)
        for i in range(x.listed):
            x.positions[i] = self.x.positions[i]
        for a in range(x.count):
            scores, values = &self.table[a, 0], x.values + a * x.stride
            zero = x.zeros[a] = scores[self.x.zero_block] if self.x.unlisted else 0
            for i in range(x.listed):
                values[i] = scores[blocks[i]] - zero


cdef inline void gather(
    const double* scores, const int32_t* blocks, double* values, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        keep_scalar()
        values[i] = scores[blocks[i]]


cdef inline void evaluate(
    Polynomials scores, const int32_t* ranks, double* values, Py_ssize_t stride, Py_ssize_t n
) noexcept nogil:
    """The scores after the first, at tie-free ranks. That is quicker than to look them up."""
    cdef lanes vectors[MOST_SCORES]
    cdef Py_ssize_t i, a
    for i in range((n + LANES - 1) // LANES):
        scores_at(&scores, lanes_at(ranks + i * LANES) * 2 - <double>(n - 1), vectors)
        for a in range(1, MOST_SCORES):
            (<lanes*>(values + a * stride))[i] = vectors[a]


cdef inline void list_observed(Scored* x, Py_ssize_t n) noexcept nogil:
    """Each of x's scores has n values, with NaN in the same places. Close those gaps."""
    cdef Py_ssize_t i, a, listed = 0
    cdef double* values = x.values
    cdef double sums[2]
    sum_powers(values, n, sums)
    if sums[1] == sums[1]:
        for i in range(n):
            x.positions[i] = <int32_t>i
        x.listed = x.observed = n
        return
    for i in range(n):
        x.positions[listed] = <int32_t>i
        listed += values[i] == values[i]
    for a in range(x.count if listed < n else 0):
        values = x.values + a * x.stride
        for i in range(listed):
            values[i] = values[x.positions[i]]
    x.listed = x.observed = listed


cdef inline void standardise_scores(Scored* x, double least, double* variances) noexcept nogil:
    cdef Py_ssize_t a
    if not x.listed:
        x.count = 0
    for a in range(x.count):
        variances[a] = standardise(x.values + a * x.stride, x.listed, least)


cdef inline bint is_continuous(const double* values, Py_ssize_t size) noexcept nogil:
    """Whether enough values are distinct, which most columns show in their first few."""
    cdef double seen[ENOUGH_VALUES]
    cdef Py_ssize_t i, k, count = 0
    for i in range(size):
        k = 0
        while k < count and seen[k] != values[i]:
            k += 1
        if k == count:
            seen[count] = values[i]
            count += 1
            if count == ENOUGH_VALUES:
                return True
    return count >= 0.8 * size


def score_values(const cython.floating[:, :, ::1] values, batch):
    """Standardise values[a, j], score a of column j, which has NaN in its missing rows."""
    cdef Batch out = open_batch(batch)
    cdef Py_ssize_t i, j, a, n = values.shape[2]
    cdef double variances[MOST_SCORES]
    cdef double* cells
    cdef double largest, scale, origin
    cdef int exponent
    cdef Scored x
    with nogil:
        for j in range(values.shape[1]):
            x = begun(&out, j)
            x.count = values.shape[0]
            for a in range(x.count):
                cells = x.values + a * x.stride
                for i in range(n):
                    cells[i] = values[a, j, i]
            list_observed(&x, n)
            x.is_continuous = is_continuous(x.values, x.listed)
            for a in range(x.count):
                # Near 1 first, so that no square overflows, and a constant leaves exact zeros.
                cells, largest = x.values + a * x.stride, 0
                for i in range(x.listed):
                    largest = max(largest, fabs(cells[i]))
                frexp(largest, &exponent)
                scale = ldexp(1, -exponent // 2)
                origin = cells[0] * scale * scale
                for i in range(x.listed):
                    cells[i] = cells[i] * scale * scale - origin
            standardise_scores(&x, 0, variances)
            finish(&out, j, &x)


def expand(batch, cython.floating[:, :, ::1] out):
    """Write score a of column j to out[a, j], with 0 for a missing row or an absent score."""
    cdef Batch columns = open_batch(batch)
    cdef Py_ssize_t i, j, a, n = out.shape[2]
    cdef double[::1] cells = np.empty(n)
    cdef double sign
    cdef Scored x
    with nogil:
        for j in range(columns.columns):
            x = scored_at(&columns, j)
            for a in range(out.shape[0]):
                if a >= x.count:
                    memset(&out[a, j, 0], 0, n * sizeof(cython.floating))
                    continue
                spread_out(&x, a, 0, &cells[0], n)
                sign = 1 if a else x.sign
                for i in range(n):
                    out[a, j, i] = <cython.floating>(sign * cells[i])


def filter_series(
    batch, const Py_ssize_t[::1] bounds, const double[::1] lags, out, double[::1] sds
):
    """Scores of x[t] − Σ lags[k] x[t − 1 − k], about their mean in each series.

    Positions are in time order, and series s runs from bounds[s] to bounds[s + 1].
    Its first len(lags) times are left out, and so is any that reads a missing cell. `sds` gets the
    standard deviation that each first score had before it was scaled again.
    """
    cdef Batch source = open_batch(batch), target = open_batch(out)
    cdef Py_ssize_t j, a, units = 0, n = bounds[bounds.shape[0] - 1]
    cdef double[::1] series = np.empty(n)
    cdef double variances[MOST_SCORES]
    cdef const double* values
    cdef Scored x, filtered
    with nogil:
        for j in range(source.columns):
            x, filtered = scored_at(&source, j), begun(&target, j)
            filtered.count, filtered.sign, filtered.is_continuous = x.count, x.sign, x.is_continuous
            for a in range(x.count):
                values = x.values + a * x.stride
                if x.listed < n:
                    spread_out(&x, a, NAN, &series[0], n)
                    values = &series[0]
                units = apply_lags(values, bounds, lags, filtered.values + a * filtered.stride)
            if x.count:
                list_observed(&filtered, units)
                standardise_scores(&filtered, ROUNDING, variances)
                sds[j] = sqrt(variances[0]) if filtered.count else 0
            finish(&target, j, &filtered)


cdef inline Py_ssize_t apply_lags(
    const double* series, const Py_ssize_t[::1] bounds, const double[::1] lags, double* out
) noexcept nogil:
    cdef Py_ssize_t s, k, t, size, seen, units = 0, order = lags.shape[0]
    cdef const double* now
    cdef const double* before
    cdef double lag, total
    for s in range(bounds.shape[0] - 1):
        now, size = series + bounds[s] + order, max(bounds[s + 1] - bounds[s] - order, 0)
        lag, before = lags[0] if order else 0, now - (order > 0)
        for t in range(size):
            out[t] = now[t] - lag * before[t]
        for k in range(1, order):
            lag, before = lags[k], now - 1 - k
            for t in range(size):
                out[t] -= lag * before[t]
        if bounds.shape[0] > 2:
            total, seen = 0, 0
            for t in range(size):
                if out[t] == out[t]:
                    total += out[t]
                    seen += 1
            total /= max(seen, 1)
            for t in range(size):
                out[t] -= total
        out += size
        units += size
    return units
