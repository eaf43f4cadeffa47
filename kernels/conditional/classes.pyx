# pyscreen: vectorised
"""The joint test of each score of x over y's classes, given a basis: an analysis of covariance."""
cimport cython
from libc.math cimport M_LN2, expm1, log, log1p, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from kernels.conditional.few_gaps cimport (
    Gaps, borrow_factor, factorise_gaps, fit, list_gaps, rank_without
)
from kernels.conditional.least_squares cimport (
    Factor, add_square, allocate_factor, factorise, keep_listed, set_gram, solve_back, subtract_fit
)
from kernels.conditional.scored cimport (
    MOST_SCORES, Batch, Scored, describe_raw, dot, open_batch, scored_at, spread_out, sum_powers
)
from kernels.conditional.table cimport (
    Group, Table, allocate_group, begin_batch, multiply_centred, open_table
)
from kernels.nulls.linear_tail cimport Scores, describe_scores, log_linear_tail
from kernels.nulls.special cimport log_normal_tail, log_skewed_tail
from kernels.rank_tests.terms cimport log_chi_square_tail, log_deviance_tail

import numpy as np


@cython.final
cdef class ClassProjector:
    """One response's classes, with scratch space for one thread. Its table has the basis alone.

    `labels` is each position's class. `doubts` is the chance, given the covariates, that it is of
    another; None makes x's variance count as equal everywhere. Up to a log p-value of `gates[a]`
    a score keeps the plain F test, but the first is corrected unless all the gates are -inf.
    """

    cdef object arrays, memory
    cdef Table table
    cdef Group group
    cdef Factor factor, within  # of the basis, and of what the classes leave of it
    cdef Gaps gaps, within_gaps  # the same, for a column with few gaps
    cdef double[:, ::1] class_rows  # what each class takes out of the Gram matrix, as a gap does
    cdef Scored x
    cdef const int32_t[::1] labels
    cdef const double[::1] doubts, gates
    cdef double[:, ::1] products
    cdef const Py_ssize_t[::1] ends  # of each class's positions; None if the classes are mixed
    # Sums over the observed rows of each class: of 1 and of the basis, plain and times the doubts.
    cdef double[::1] sizes, weights
    cdef double[:, ::1] totals, weighted_totals
    cdef double[::1] tallies  # the memory of those four
    cdef double[::1] complete_tallies  # and what it holds for a column without gaps
    cdef double[::1] sums, ones, scratch, cells, class_variances
    cdef double[::1] indicator, counts, powers
    cdef double[::1] class_squares  # what the basis leaves of each class's indicator
    cdef bint is_complete  # whether the factors and totals are those of all rows
    cdef bint is_plain
    cdef double df, class_df, light_kurtosis

    def __init__(self, table, labels, doubts, gates, double light_kurtosis):
        self.light_kurtosis = light_kurtosis
        self.arrays, self.table = table, open_table(table)
        self.labels, self.doubts, self.gates = labels, doubts, gates
        self.is_plain = np.isinf(gates).all()
        classes, width = np.max(labels) + 1, self.table.width
        is_sorted = (np.diff(labels) >= 0).all()
        self.ends = np.cumsum(np.bincount(labels)) if is_sorted else None
        self.products = np.empty((MOST_SCORES, width))
        self.tallies = tallies = np.zeros(2 * classes * (1 + width))
        self.sizes, self.weights = tallies[: 2 * classes].reshape(2, classes)
        self.totals, self.weighted_totals = tallies[2 * classes :].reshape(2, classes, width)
        cdef Py_ssize_t at
        with nogil:
            for at in range(self.table.n):
                self.tally(at, 1)
        self.complete_tallies = tallies.copy()
        self.memory = (
            allocate_group(&self.group, &self.table), allocate_factor(&self.factor, &self.table),
            allocate_factor(&self.within, &self.table),
        )
        borrow_factor(&self.gaps, &self.factor)
        self.class_rows = np.empty((classes, width))
        self.sums, self.class_variances, self.class_squares = np.empty((3, classes))
        self.ones, self.scratch = np.ones((2, width))
        self.cells, self.indicator, self.counts, self.powers = np.ones((4, self.table.n + 1))

    def test(
        self, batch, double[:, :, :] r, double[:, :, :] log_p, double[:, :] left, double[:] df,
        double[:] class_df
    ):
        """As `Projector.test`, with the multiple correlation on `class_df` dimensions for r.

        A second score of y, if there is room for it, is the class that stands out the most.
        """
        cdef Batch columns = open_batch(batch)
        cdef Table* table = &self.table
        cdef Py_ssize_t j, a
        cdef double rest, share, joint
        with nogil:
            begin_batch(&self.group)
            for j in range(columns.columns):
                self.x = scored_at(&columns, j)
                if not self.x.count:
                    continue
                if not (self.is_complete and self.x.observed == table.n):
                    self.fit_observed()
                df[j], class_df[j] = self.df, self.class_df
                multiply_centred(table, &columns, j, &self.group, &self.products[0, 0])
                for a in range(self.x.count if 0 < self.class_df < self.df else 0):
                    joint = self.joint_squares(a)
                    share = self.project(&self.products[a, 0])
                    rest = self.x.observed - share
                    if joint > 0 and rest > table.in_span * self.x.observed:
                        share = min(max(joint - share, 0) / rest, 1 - 1e-15)
                        left[j, a], r[j, a, 0] = rest / self.x.observed, sqrt(share)
                        log_p[j, a, 0] = self.log_tail(a, share / (1 - share))
                        if a == 0 and r.shape[2] > 1:
                            log_p[j, 0, 1] = self.log_best_class_tail(rest, &r[j, 0, 1])

    cdef void tally(self, Py_ssize_t at, double sign) noexcept nogil:
        """Add the row at this position to its class's sums, or take it out."""
        cdef Py_ssize_t k, c = self.labels[at]
        cdef const double* row = self.table.rows + at * self.table.width
        cdef double* totals = &self.totals[c, 0]
        cdef double* weighted = &self.weighted_totals[c, 0]
        cdef double doubt = 0 if self.doubts is None else sign * self.doubts[at]
        self.sizes[c] += sign
        self.weights[c] += doubt
        for k in range(self.table.size):
            totals[k] += sign * row[k]
            weighted[k] += doubt * row[k]

    cdef void tally_observed(self) noexcept nogil:
        """By way of the missing rows, if they are fewer."""
        cdef Py_ssize_t at, c, k = 0
        cdef bint is_listed, subtract = 2 * self.x.observed > self.table.n
        for at in range(self.tallies.shape[0]):
            self.tallies[at] = self.complete_tallies[at] if subtract else 0
        for at in range(self.table.n if self.x.observed < self.table.n else 0):
            is_listed = k < self.x.listed and self.x.positions[k] == at
            k += is_listed
            if is_listed != subtract:
                self.tally(at, 1 - 2 * subtract)
        for c in range(self.sizes.shape[0]):
            if not self.sizes[c]:
                self.weights[c] = 0  # and not its rounding error

    cdef void sum_classes(
        self, const double* values, const int32_t* positions, Py_ssize_t count
    ) noexcept nogil:
        """Add values at ascending `positions`, or at all if that is NULL, to `sums`."""
        cdef Py_ssize_t i, c, stop, first = 0
        cdef double powers[2]
        if self.ends is None:
            for i in range(count):
                self.sums[self.labels[positions[i] if positions else i]] += values[i]
            return
        for c in range(self.ends.shape[0]):
            stop = count_below(positions, count, self.ends[c]) if positions else self.ends[c]
            sum_powers(values + first, stop - first, powers)
            self.sums[c] += powers[0]
            first = stop

    cdef inline double project(self, double* products) noexcept nogil:
        return fit(&self.table, &self.factor, &self.gaps, products)

    cdef void fit_observed(self) noexcept nogil:
        cdef Py_ssize_t c, classes = 0, missing = self.table.n - self.x.observed
        self.tally_observed()
        for c in range(self.sizes.shape[0]):
            classes += self.sizes[c] > 0
        if 0 < missing < self.table.size - classes:
            self.factorise_few_gaps()
        else:
            self.factorise_grams()
        self.df = self.x.observed - self.factor.rank
        self.class_df = classes + self.within.rank - self.factor.rank
        self.is_complete = not missing
        self.factor.is_identity = self.is_complete or self.gaps.count
        for c in range(self.sizes.shape[0]):
            self.scratch[:] = self.totals[c]
            self.class_squares[c] = self.sizes[c] - self.project(&self.scratch[0])

    cdef void factorise_grams(self) noexcept nogil:
        cdef Table* table = &self.table
        cdef Py_ssize_t c
        self.gaps.count = self.within_gaps.count = 0
        set_gram(table, &self.factor, &self.x, &self.ones[0])
        memcpy(self.within.cells, self.factor.cells, table.size * table.width * sizeof(double))
        for c in range(self.sizes.shape[0]):
            if self.sizes[c]:
                add_square(table, &self.within, &self.totals[c, 0], -1 / self.sizes[c])
        factorise(table, &self.factor)
        factorise(table, &self.within)

    cdef void factorise_few_gaps(self) noexcept nogil:
        """The classes follow the gaps, whose own factor is then the top of theirs."""
        cdef Table* table = &self.table
        cdef Gaps* within = &self.within_gaps
        cdef Py_ssize_t c, k
        cdef double scale
        list_gaps(table, &self.gaps, &self.x)
        within[0] = self.gaps
        for c in range(self.sizes.shape[0]):
            if self.sizes[c]:
                scale = 1 / sqrt(self.sizes[c])
                for k in range(table.size):
                    self.class_rows[c, k] = scale * self.totals[c, k]
                within.rows[within.count] = &self.class_rows[c, 0]
                within.count += 1
        factorise_gaps(table, within)
        self.factor.rank = rank_without(table, &self.gaps)
        self.within.rank = rank_without(table, within)

    cdef double joint_squares(self, Py_ssize_t a) noexcept nogil:
        """What the classes explain of score a, and then the basis within the classes."""
        cdef const double* values = self.x.values + a * self.x.stride
        cdef double* products = &self.scratch[0]
        cdef double between = 0, mean
        cdef Py_ssize_t k, c
        for c in range(self.sizes.shape[0]):
            self.sums[c] = self.sizes[c] * self.x.zeros[a]
        self.sum_classes(values, self.x.positions, self.x.listed)
        memcpy(products, &self.products[a, 0], self.table.size * sizeof(double))
        for c in range(self.sizes.shape[0]):
            if self.sizes[c]:
                mean = self.sums[c] / self.sizes[c]
                between += mean * self.sums[c]
                for k in range(self.table.size):
                    products[k] -= mean * self.totals[c, k]
        return between + fit(&self.table, &self.within, &self.within_gaps, products)

    cdef inline double chi_square(self, double odds) noexcept nogil:
        """Bartlett's form of the F test, where `odds` is R² / (1 − R²)."""
        return (self.df - self.class_df / 2 - 1) * log1p(odds)

    cdef double log_tail(self, Py_ssize_t a, double odds) noexcept nogil:
        cdef double count = self.class_df, chi2 = self.chi_square(odds)
        cdef double log_p = log_chi_square_tail(chi2, count), mean = 1, square = 1
        if log_p > self.gates[a] and (a or self.is_plain):
            return log_p
        self.read_residuals(a)
        cdef Moments x = self.moments()
        if self.doubts is not None:
            self.weigh_classes(&mean, &square)
        # A sum of χ² variables with these weights, as one χ² (Satterthwaite 1946).
        count *= mean * mean / square
        chi2 = self.chi_square(odds / mean)
        if not self.x.is_continuous or x.excess > self.light_kurtosis - 3:
            # A few rows can bring R² near 1 by chance, where Fisher's law would be certain.
            chi2 = min(chi2, self.df * odds / (1 + odds) / mean)
        chi2 *= mean * mean / square
        log_p = log_shaped_tail(chi2, count, &x)
        if self.x.is_continuous or log_p > self.gates[a]:
            return log_p
        # Projection blurs a rare value, which can still fall in a small class by chance.
        memcpy(&self.indicator[0], &self.sums[0], self.sums.shape[0] * sizeof(double))
        spread_out(&self.x, a, 0, &self.cells[0], self.table.n)
        x = self.moments()
        memcpy(&self.sums[0], &self.indicator[0], self.sums.shape[0] * sizeof(double))
        return max(log_p, log_shaped_tail(chi2, count, &x))

    cdef void read_residuals(self, Py_ssize_t a) noexcept nogil:
        """Into `cells`, with 0 for a missing row."""
        spread_out(&self.x, a, 0, &self.cells[0], self.table.n)
        solve_back(&self.table, &self.factor, &self.products[a, 0], &self.scratch[0])
        subtract_fit(&self.table, &self.scratch[0], &self.cells[0])
        cdef Py_ssize_t at, k = 0
        for at in range(self.table.n if self.x.observed < self.table.n else 0):
            if k < self.x.listed and self.x.positions[k] == at:
                k += 1
            else:
                self.cells[at] = 0

    cdef double log_best_class_tail(self, double rest, double* best) noexcept nogil:
        """Bonferroni's p-value for the first score's largest partial correlation with a class."""
        cdef double odds = 0, count = 0, n = self.x.observed, share, own, square, log_p
        cdef Py_ssize_t c, winner = 0
        for c in range(self.sizes.shape[0]):
            if self.class_squares[c] > self.table.in_span * n:
                share = min(self.sums[c] ** 2 / (self.class_squares[c] * rest), 1 - 1e-15)
                own = share / (1 - share) / self.variance_ratio(c)
                count += 1
                if own >= odds:
                    odds, winner, best[0] = own, c, sqrt(share)
        square = (self.df - 1.5) * log1p(odds)  # see `Projector.log_tail`
        log_p = M_LN2 + log_normal_tail(sqrt(square)) + log(count)
        if log_p > self.gates[0]:
            return min(log_p, 0)
        log_p = self.log_class_tail(sqrt(-expm1(-square / (n - 2.5))), winner)
        return min(log_p + log(count), 0)

    cdef double log_class_tail(self, double r, Py_ssize_t c) noexcept nogil:
        """The longer of the permutation tails of the residuals and of the scores as they were."""
        cdef Table* table = &self.table
        cdef Scores x_shape, y_shape
        cdef double* indicator = &self.indicator[0]
        cdef double[2] levels = [0, 1]
        cdef double[2] counts = [table.n - self.sizes[c], self.sizes[c]]
        cdef Py_ssize_t i
        for i in range(table.n):
            indicator[i] = self.labels[i] == c
        self.scratch[:] = self.totals[c]
        self.project(&self.scratch[0])
        solve_back(table, &self.factor, &self.scratch[0], &self.scratch[0])
        subtract_fit(table, &self.scratch[0], indicator)
        self.read_residuals(0)
        if self.x.observed < table.n:
            keep_listed(&self.x, &self.cells[0])
            keep_listed(&self.x, indicator)
        describe_scores(&x_shape, &self.cells[0], NULL, self.x.observed)
        describe_scores(&y_shape, indicator, NULL, self.x.observed)
        cdef double log_p = log_linear_tail(r, &x_shape, &y_shape)
        if self.x.is_continuous:
            return log_p
        describe_raw(&self.x, 0, table.n, &self.cells[0], &self.counts[0], &x_shape)
        describe_scores(&y_shape, levels, counts, 2)
        return max(log_p, log_linear_tail(r, &x_shape, &y_shape))

    cdef inline double variance_ratio(self, Py_ssize_t c) noexcept nogil:
        """Below 1 it is not trusted, as one class has few rows to speak for it."""
        if self.doubts is None or not self.weights[c] > 0:
            return 1
        return max(self.class_variances[c] / self.weights[c], 1)

    cdef Moments moments(self) noexcept nogil:
        """Of the residuals in `cells`, which become their squares over the mean square.

        `sums` becomes their sum in each class.
        """
        cdef Moments x = Moments(0, 0, 0, 0, 0, 0)
        cdef double second, n = self.x.observed, value, square, squares = 0, cubes = 0
        cdef double* cells = &self.cells[0]
        cdef double* powers = &self.powers[0]
        cdef Py_ssize_t i, c, rows = self.table.n
        self.sums[:] = 0
        self.sum_classes(cells, NULL, rows)
        for i in range(rows):
            powers[i] = cells[i] * cells[i] * cells[i]
        second = dot(cells, cells, rows) / n
        x.excess, x.sixth = dot(powers, cells, rows), dot(powers, powers, rows)
        x.skewness = dot(powers, &self.counts[0], rows)  # those are all 1 between uses
        x.skewness /= n * second * sqrt(second)
        x.excess = x.excess / (n * second * second) - 3
        x.sixth = x.sixth / (n * second ** 3) - 15 * x.excess - 10 * x.skewness ** 2 - 15
        value = 1 / second
        for i in range(rows):
            cells[i] *= cells[i] * value
        for c in range(self.sizes.shape[0]):
            if self.sizes[c]:
                value = (1 - self.sizes[c] / n) ** 2 / self.sizes[c]
                x.smallness += value
                x.smallness_squares += value * value
                square = self.sums[c] ** 2 / (self.sizes[c] * second)
                squares += square
                cubes += square * self.sums[c] / (self.sizes[c] * sqrt(second))
        x.shift = x.skewness * cubes / squares if squares > 0 else 0
        return x

    cdef void weigh_classes(self, double* mean, double* square) noexcept nogil:
        """The mean and mean square over the classes of x's variance, where each is in doubt."""
        cdef Table* table = &self.table
        cdef double* cells = &self.cells[0]
        cdef double* products = &self.scratch[0]
        cdef double total = 0, variance
        cdef Py_ssize_t k, c
        for k in range(table.size):
            products[k] = dot(cells, table.vectors + k * table.n, table.n)
        self.project(products)
        solve_back(table, &self.factor, products, products)
        for c in range(self.sizes.shape[0]):
            self.class_variances[c] = dot(&self.weighted_totals[c, 0], products, table.size)
        mean[0] = square[0] = 0
        for c in range(self.sizes.shape[0]):
            if self.weights[c] > 0:
                variance = max(self.class_variances[c] / self.weights[c], 1e-3)
                mean[0] += variance
                square[0] += variance * variance
                total += 1
        mean[0], square[0] = mean[0] / total, square[0] / total


cdef inline Py_ssize_t count_below(
    const int32_t* ascending, Py_ssize_t count, Py_ssize_t bound
) noexcept nogil:
    cdef Py_ssize_t middle, low = 0
    while low < count:
        middle = (low + count) // 2
        if ascending[middle] < bound:
            low = middle + 1
        else:
            count = middle
    return low


cdef struct Moments:
    double skewness, excess, sixth  # x's standardised cumulants
    double smallness, smallness_squares  # Σ h and Σ h², with h about 1 / a class's size
    double shift  # see `log_deviance_tail`


cdef inline double log_shaped_tail(double chi2, double df, const Moments* x) noexcept nogil:
    """With the cumulants that Σ (class sum)² / size has if the rows are independent.

    Only what lengthens the tail is counted. Small classes and a skewed x do so most in the
    direction in which the classes differ, which the deviance allows for.
    """
    cdef double excess = max(x.excess, 0), variance = 2 * df + excess * x.smallness
    cdef double third = (
        8 * df + (12 * excess + 4 * x.skewness ** 2) * x.smallness
        + max(x.sixth, 0) * x.smallness_squares
    )
    return max(
        log_skewed_tail((chi2 - df) / sqrt(variance), third / (variance * sqrt(variance))),
        log_deviance_tail(chi2, df, x.shift),
    )
