# pyscreen: vectorised
"""Correlations between scores of the ranks of x and of y, and the tests that are built on them."""
from libc.math cimport INFINITY, M_LN2, NAN, log, log1p, sqrt
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

from kernels.nulls.special cimport log_skewed_tail
from kernels.ordering.tie_blocks cimport (
    BLOCKS, LISTED, OBSERVED, RUNS, START, Chunk, Column, column_at, is_tie_free, open_chunk
)
from kernels.rank_tests.margins cimport (
    Margin, log_chance, log_correlation_tail, log_one_class_tail, new_margin, set_feature,
    set_response, set_tie_free
)
from kernels.rank_tests.scores cimport TIERS, X_DEGREE, Y_DEGREE, Side, dimension
from kernels.rank_tests.tables cimport (
    PowerSums, Table, centre, correlate_tie_free, fill_table, observed_third_moment, pair_rows,
    shuffled_sums, standardise
)
from kernels.rank_tests.terms cimport (
    BEND_FROM, CLASSES, TERMS, XI, Weights, above_floor, as_weights, combine_terms,
    log_chi_square_tail, log_deviance_tail, log_squares_tail, name_pattern
)
from kernels.simd.vectors cimport LANES, PADDING, lanes

import numpy as np


cdef struct Gates:  # below which a column is too ordinary to be worth an exact tail
    double far_tail  # the log p-value from which a term's direction is looked at
    double xi_z  # up to which ξ cannot beat the first term
    # A tie-free column within all of these is well short of `far_tail` in every term.
    double ordinary_chi2  # of the first tier
    double ordinary_excess  # (chi2 - df)² / df of each later one
    double ordinary_xi_z
    double ordinary_xi_skewness


cdef double log_tier_tail(Table* table, Side* x, Side* y, int tier, double far_tail) noexcept nogil:
    cdef double squares = table.squares[tier], log_p = log_squares_tail(squares, x, y, tier)
    if log_p >= far_tail:
        return log_p
    return max(log_p, log_deviance_tail(
        (x.n - 1) * squares, dimension(x, tier) * dimension(y, tier),
        observed_third_moment(table, x, y, tier) / squares,
    ))


cdef double log_best_class_tail(const Table* table, Margin* x, const Side* y) noexcept nogil:
    """The Wilcoxon test of the class that stands out most, with Bonferroni's factor."""
    cdef Py_ssize_t k, best = 0
    cdef double square, largest = 0, log_count = log(y.groups)
    for k in range(y.groups):
        square = table.sums[k][0] * table.sums[k][0] * y.sizes[k] / (y.n - y.sizes[k])
        if square > largest * (1 + 1e-9) or (
            square > largest * (1 - 1e-9) and y.sizes[k] > y.sizes[best]
        ):
            best, largest = k, square
    if largest * (y.n - 1) < 2 * log_count + 1:  # the p-value is above 0.1
        return 0
    return min(log_one_class_tail(sqrt(largest), x, y.sizes[best]) + log_count, 0)


cdef inline bint is_ordinary(
    const Table* table, Side* x, Side* y, double xi_z, const Gates* gates
) noexcept nogil:
    """Each tier's (n - 1) Σ r² is about chi-square under the null."""
    cdef bint ordinary = table.squares[0] * (x.n - 1) < gates.ordinary_chi2
    cdef double df, excess
    cdef int tier
    for tier in range(1, TIERS):
        df = dimension(x, tier) * dimension(y, tier)
        excess = max(table.squares[tier] * (x.n - 1) - df, 0)
        ordinary &= excess * excess < gates.ordinary_excess * df
    return ordinary & (xi_z < gates.ordinary_xi_z)


cdef class Scanner:
    """One response's scores, with scratch space for one thread.

    `groups` numbers the distinct responses, by position. For a censored response, `events` says
    which groups are events. With `classes` the groups have no order. Only the first `tiers` are
    tested. `weights` has one for each term, and `gates` is a dict of the fields of `Gates`.
    """

    cdef const int32_t[::1] groups
    cdef const uint8_t[::1] events
    cdef bint classes
    cdef int tiers
    cdef Weights weights
    cdef Gates gates
    cdef Margin x, whole, part
    cdef Table table
    cdef object reals, integers

    def __init__(self, groups, events, bint classes, int tiers, weights, gates):
        self.weights, self.gates = as_weights(weights), gates
        self.groups, self.events, self.classes, self.tiers = groups, events, classes, tiers
        cdef Py_ssize_t n = len(groups)
        cdef double[:, ::1] reals = np.empty((13, n + PADDING))
        cdef int32_t[:, ::1] integers = np.empty((6, n + 1), np.int32)
        cdef double[:, ::1] sums = np.empty((n + 1, X_DEGREE))
        self.reals, self.integers = (reals, sums), integers
        self.x = new_margin(reals[0:4], integers[0])
        self.whole = new_margin(reals[4:8], integers[1])
        self.part = new_margin(reals[8:12], integers[2])
        self.table.sums = <double(*)[X_DEGREE]>&sums[0, 0]
        self.table.values, self.table.labels = &reals[12, 0], &integers[3, 0]
        self.table.chain, self.table.heads = &integers[4, 0], &integers[5, 0]
        with nogil:
            self.read_response(&self.whole, NULL, n)

    cdef void read_response(self, Margin* y, const int32_t* positions, Py_ssize_t n) noexcept nogil:
        cdef const uint8_t* events = NULL
        cdef Py_ssize_t rows = self.groups.shape[0]
        if self.events is not None:
            events = &self.events[0]
        if self.groups[rows - 1] == rows - 1 and events == NULL and not self.classes:
            set_tie_free(y, n, Y_DEGREE)
            y.values = y.side.levels
        else:
            set_response(y, &self.groups[0], positions, n, events, self.classes)

    def score(
        self, chunk, const uint8_t[::1] nominal, const double[:, ::1] xi, double[:] correlation,
        double[:] log_p, float[:, :] terms, int8_t[:] pattern, double[:] auc
    ):
        """Test each column on its observed rows. One that cannot be tested gets a log_p of inf.

        The rows of `xi` are ξ, its standard score, and its null skewness or NaN to leave it out.
        """
        cdef Chunk opened = open_chunk(chunk)
        cdef Column column
        cdef Py_ssize_t i, j, n = self.groups.shape[0]
        # Incomplete columns of one length share their scores, so they are taken together.
        cdef const Py_ssize_t[::1] order = np.argsort(chunk.header[:, OBSERVED], kind="stable")
        cdef double tails[TERMS]
        cdef int term, winner
        cdef Margin* x = &self.x
        cdef Margin* y
        with nogil:
            for i in range(opened.columns):
                j = order[i]
                column, y = column_at(&opened, j), &self.whole
                correlation[j], log_p[j], pattern[j], auc[j] = 0, INFINITY, 0, NAN
                for term in range(TERMS):
                    terms[j, term] = NAN
                if column.header[BLOCKS] < 2:
                    continue
                if column.header[OBSERVED] < n:
                    y = &self.part
                    self.read_response(y, column.positions, column.header[OBSERVED])
                if not dimension(&y.side, 0):
                    continue
                if y.tie_free and is_tie_free(column.header) and not nominal[j]:
                    correlate_tie_free(&self.table, x, y, &column)
                else:
                    set_feature(x, &column, nominal[j], 0)
                    pair_rows(&self.table, x, y, column.positions if x.unlisted >= 0 else NULL)
                    fill_table(&self.table, x, y, y.exposures != NULL)
                self.test(y, xi[1, j], xi[2, j], tails)
                log_p[j] = combine_terms(tails, &self.weights, &winner)
                for term in range(TERMS):
                    terms[j, term] = <float>tails[term]
                if nominal[j] or self.classes:
                    pattern[j] = CLASSES
                    continue
                if x.flipped:
                    self.table.r[0][0] = -self.table.r[0][0]
                correlation[j] = self.table.r[0][0]
                if y.side.groups == 2 and self.events is None:
                    # 1/2 + ρ sd(x's midranks) / √(n₀ n₁), where a level is twice a midrank.
                    auc[j] = 0.5 + 0.5 * correlation[j] / (
                        x.side.scores.weights[0][0] * sqrt(y.side.sizes[0] * y.side.sizes[1])
                    )
                pattern[j] = name_pattern(self.table.r, 1 / (y.side.n - 1), winner, xi[0, j])

    def levels(self):
        """y's first score at each position, not scaled."""
        return np.array(<double[:self.groups.shape[0]]>self.whole.values)

    def shuffled(self, const Py_ssize_t[:, ::1] permutations):
        """The levels of y under each permutation, as `permuted` reads them."""
        cdef Py_ssize_t i, b, count = permutations.shape[0], n = permutations.shape[1]
        cdef double[:, :, ::1] levels = np.zeros(((count + LANES - 1) // LANES, n, LANES))
        with nogil:
            for b in range(count):
                for i in range(n):
                    levels[b // LANES, i, b % LANES] = self.whole.values[permutations[b, i]]
        return levels

    def permuted(
        self, chunk, const uint8_t[::1] nominal, const double[:, ::1] xi_z,
        const double[::1] xi_skewness, const Py_ssize_t[:, ::1] permutations,
        const double[:, :, ::1] shuffled, Py_ssize_t[::1] lacking, double[:, ::1] log_p
    ):
        """Log p-values under each permutation. Missing cells stand mid-column.

        `lacking` counts down each permutation's small p-values. Once it has enough of them, a
        column that cannot be one is given 0 untested.
        """
        cdef Chunk opened = open_chunk(chunk)
        cdef Column column
        cdef Py_ssize_t i, j, b, n = self.groups.shape[0]
        cdef Margin* x = &self.x
        cdef Margin* y = &self.whole
        cdef const int32_t* listed
        cdef int32_t* partners = self.part.own_labels
        cdef PowerSums sums
        cdef double tails[TERMS]
        cdef int winner
        cdef bint is_regular
        self.table.exposed = False  # a shuffle parts x from the censoring too
        with nogil:
            for j in range(opened.columns):
                column = column_at(&opened, j)
                if column.header[BLOCKS] < 2 or not dimension(&y.side, 0):
                    log_p[j, :] = INFINITY
                    continue
                set_feature(x, &column, nominal[j], n - column.header[OBSERVED])
                listed = column.positions if x.unlisted >= 0 else NULL
                is_regular = x.side.groups == n and not (
                    x.side.nominal or y.side.nominal
                    or abs(xi_skewness[j]) > self.gates.ordinary_xi_skewness
                )
                for b in range(permutations.shape[0]):
                    if x.side.nominal or y.side.nominal:
                        for i in range(x.listed):
                            partners[i] = <int32_t>permutations[b, listed[i] if listed else i]
                        pair_rows(&self.table, x, y, partners)
                        fill_table(&self.table, x, y, False)
                    else:
                        if b % LANES == 0:
                            sums = shuffled_sums(x, listed, <lanes*>&shuffled[b // LANES, 0, 0])
                        centre(&self.table, x, &y.side.scores, <double*>&sums + b % LANES, LANES)
                        standardise(&self.table, &x.side.scores, &y.side.scores)
                    if is_regular and lacking[b] <= 0 and is_ordinary(
                        &self.table, &x.side, &y.side, xi_z[j, b], &self.gates
                    ):
                        log_p[j, b] = 0
                        continue
                    self.test(y, xi_z[j, b], xi_skewness[j], tails)
                    log_p[j, b] = combine_terms(tails, &self.weights, &winner)
                    lacking[b] -= log_p[j, b] < self.gates.far_tail

    cdef void test(self, Margin* y, double xi_z, double xi_skewness, double* tails) noexcept nogil:
        cdef Side* x = &self.x.side
        cdef double df, last = 0, chi2
        cdef int tier
        for tier in range(TIERS):
            df = dimension(x, tier) * dimension(&y.side, tier)
            if df == last or tier >= self.tiers or (tier and x.n < 4):
                tails[tier] = NAN
                continue
            last = df
            if df == 1:
                tails[tier] = log_correlation_tail(self.table.r[0][0], &self.x, y)
            else:
                tails[tier] = log_tier_tail(&self.table, x, &y.side, tier, self.gates.far_tail)
            if self.table.exposed and tails[tier] < 0:  # Bartlett's -(n - 2 - df / 2) log(1 - R²)
                chi2 = min(self.table.exposed_squares[tier], 1 - 1e-9)
                chi2 = -max(x.n - 2 - df / 2, 0) * log1p(-chi2)
                tails[tier] = max(tails[tier], log_chi_square_tail(chi2, df))
        if y.side.nominal and not x.nominal:  # classes have no ξ, and this takes its place
            tails[XI] = log_best_class_tail(&self.table, &self.x, &y.side)
        elif xi_skewness != xi_skewness:
            tails[XI] = NAN
        else:
            tails[XI] = log_skewed_tail(xi_z, xi_skewness) if xi_z > self.gates.xi_z else 0
        for tier in range(TERMS):
            if tails[tier] < BEND_FROM * (M_LN2 - y.log_n):  # as the chance is at most 1 / n
                tails[tier] = above_floor(tails[tier], log_chance(y) + M_LN2)
        if x.groups == y.side.groups == 2 and self.table.r[0][0] ** 2 > 1 - 0.5 / x.n:
            tails[0] = log_chance(y) + M_LN2 * (2 * x.sizes[0] == x.n)  # x is y, or its opposite


def combine(const double[:, ::1] terms, weights):
    """Each row's log p-value, from those of its terms, of which there may be up to TERMS."""
    cdef Weights described = as_weights([*weights, *[1] * (TERMS - terms.shape[1])])
    cdef double[::1] log_p = np.empty(terms.shape[0])
    cdef double padded[TERMS]
    cdef Py_ssize_t j
    cdef int term, winner
    with nogil:
        for j in range(terms.shape[0]):
            for term in range(TERMS):
                padded[term] = terms[j, term] if term < terms.shape[1] else NAN
            log_p[j] = combine_terms(padded, &described, &winner)
    return np.asarray(log_p)


def order_rows(chunk, const Py_ssize_t[::1] columns, int32_t[:, ::1] orders):
    """The positions by x of columns without a zero block: ties by position, missing rows last."""
    cdef const int64_t[:, ::1] header = chunk.header
    cdef const int32_t[::1] positions = chunk.positions, index = chunk.index, sizes = chunk.sizes
    cdef Py_ssize_t i, j, start, listed, n = orders.shape[1], filled, position
    cdef int32_t[::1] slots = np.empty(n + 1, np.int32)
    cdef const int64_t* column
    with nogil:
        for j in range(columns.shape[0]):
            column = &header[columns[j], 0]
            start, listed = column[START], column[LISTED]
            if column[RUNS] or is_tie_free(column):
                for i in range(listed):
                    orders[j, i] = index[start + i]
            else:
                slots[0] = 0
                for i in range(column[BLOCKS]):
                    slots[i + 1] = slots[i] + sizes[start + i]
                for i in range(listed):
                    orders[j, slots[index[start + i]]] = <int32_t>i
                    slots[index[start + i]] += 1
            if listed < n:
                for i in range(listed):
                    orders[j, i] = positions[start + orders[j, i]]
                filled = listed
                for position in range(n):
                    i = position - (filled - listed)
                    if i == listed or positions[start + i] != position:
                        orders[j, filled] = <int32_t>position
                        filled += 1
