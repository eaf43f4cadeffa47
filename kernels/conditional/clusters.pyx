# pyscreen: vectorised
"""Tests of each column's scores against y's when the rows come in independent groups.

With M the inverse of a working covariance, x̃ and ỹ the residuals of generalised least squares, and
w = M ỹ, the statistic is U = w·x̃. Its variance is estimated from each group's own part of U.
"""
cimport cython
from libc.math cimport M_LN2, NAN, expm1, log1p, sqrt
from libc.stdint cimport int32_t, uint8_t

from kernels.conditional.scored cimport (
    MOST_SCORES, Batch, Scored, describe_raw, dot, open_batch, scored_at
)
from kernels.conditional.table cimport (
    Group, Table, allocate_group, begin_batch, multiply, open_table
)
from kernels.nulls.linear_tail cimport Scores, condense_scores, describe_scores, log_linear_tail
from kernels.nulls.special cimport log_normal_tail
from kernels.simd.vectors cimport LANES, ZEROS, lanes

import numpy as np

WEIGHT_MULTIPLE = LANES  # of the width of the arrays that have a column for each score of y


@cython.final
cdef class ClusterProjector:
    """With scratch space for one thread. `pyscreen.stats.clusters.Sandwich` describes `model`.

    The rows of a group are consecutive. A later score whose t² is `ordinary` gets a p-value of 1.
    Past a z of `gate`, the test is also held to the permutation tail of the rows, unless x is
    continuous and both sides have less than `light_kurtosis`.
    """

    cdef object arrays, memory
    cdef Table table
    cdef Group group
    cdef Scored x
    cdef const int32_t[::1] ends
    cdef const double[::1] row_weights, sizes, shared, between, df, information, squares, totals
    cdef const double[:, ::1] weights, shares, factors
    cdef const double[:, :, ::1] loads
    cdef const double[::1] constants, reciprocal_squares
    cdef double[:, ::1] products
    cdef double[:, :, ::1] sums
    cdef double[::1] statistics, variances, coefficients, cells, counts
    cdef uint8_t[:, ::1] shapes
    cdef Py_ssize_t count
    cdef bint is_pooled, is_between
    cdef double ordinary, gate, light_kurtosis, within_df, within_weight, mean_reciprocal
    cdef double left, within, among  # x̃'Mx̃, and x's variances within and among the groups

    def __init__(self, model, double ordinary, double gate, double light_kurtosis):
        self.ordinary = ordinary
        self.arrays, self.table = model, open_table(model.table)
        self.memory = allocate_group(&self.group, &self.table)
        self.row_weights, self.sizes = model.row_weights, model.sizes
        ends = np.cumsum(model.sizes).astype(np.int32)
        self.ends, self.constants = ends, model.table.vectors[0, ends - 1]
        self.reciprocal_squares, self.coefficients = model.sizes ** -2, np.empty(self.table.size)
        self.weights, self.loads = model.weights, model.loads
        self.shares, self.factors, self.df = model.shares, model.factors, model.df
        self.information, self.shared, self.between = model.information, model.shared, model.between
        self.squares, self.totals = model.squares, model.totals
        self.is_pooled, self.is_between = model.is_pooled, model.is_between
        self.gate, self.light_kurtosis, self.count = gate, light_kurtosis, len(model.df)
        cdef Py_ssize_t b, n = self.table.n, width = self.weights.shape[1]
        self.within_df, self.within_weight = model.within_df, model.within_weight
        self.mean_reciprocal = np.mean(1 / model.sizes)
        self.products = np.zeros((MOST_SCORES, self.table.width))
        self.sums = np.empty((MOST_SCORES, len(model.sizes), width))
        self.statistics, self.variances = np.empty((2, width))
        self.cells, self.counts = np.empty(n + 1), np.ones(n + 1)
        self.shapes = np.zeros((self.count, sizeof(Scores)), np.uint8)
        for b in range(self.count):
            self.cells[:n] = self.weights[:, b]
            describe_scores(<Scores*>&self.shapes[b, 0], &self.cells[0], NULL, n)
            condense_scores(<Scores*>&self.shapes[b, 0])

    def test(
        self, batch, double[:, :, :] r, double[:, :, :] log_p, double[:] sd_ratio,
        double[:, :, :] f, double[:, :, :] design_effect, double[:, :, :] log_floor
    ):
        """`f` is U² over its estimated variance, which is `design_effect` times that of
        independent rows. `log_floor` is the least that `log_p` may become.
        """
        cdef Batch columns = open_batch(batch)
        cdef Py_ssize_t j, a, b
        cdef double u, square, independent, floor
        with nogil:
            begin_batch(&self.group)
            for j in range(columns.columns):
                self.x = scored_at(&columns, j)
                if not self.x.count:
                    continue
                if self.table.size > 1:
                    multiply(&self.table, &columns, j, &self.group, &self.products[0, 0])
                if self.x.count > 2:  # a constant count keeps the sums in registers
                    self.sum_groups(MOST_SCORES)
                elif self.x.count == 2:
                    self.sum_groups(2)
                else:
                    self.sum_groups(1)
                for a in range(self.x.count):
                    if not self.project(a):
                        continue
                    for b in range(self.count):
                        if not self.df[b] > 0:
                            continue
                        u, independent = self.statistics[b], self.within * self.squares[b]
                        square = u * u / max(self.variances[b], 1e-15 * u * u + 1e-300)
                        f[j, a, b] = square
                        design_effect[j, a, b] = (
                            self.variances[b] / independent if independent > 0 else NAN
                        )
                        log_floor[j, a, b] = log_p[j, a, b] = 0
                        if square > self.ordinary or a == 0:
                            log_floor[j, a, b] = floor = self.log_floor(a, b)
                            log_p[j, a, b] = max(log_t_tail(square, self.df[b]), floor)
                        u = max(min(u / sqrt(self.left * self.information[b]), 1), -1)
                        r[j, a, b] = u if a else u * self.x.sign
                    if a == 0:
                        sd_ratio[j] = sqrt(self.information[0] / self.left)

    cdef inline void sum_groups(self, Py_ssize_t count) noexcept nogil:
        """Each score's listed values times the weights, by group. They need not be centred."""
        cdef Py_ssize_t parts = self.weights.shape[1] // LANES, groups = self.sizes.shape[0]
        cdef Py_ssize_t i, g, a, part, stride = self.x.stride, listed = self.x.listed
        cdef const double* values = self.x.values
        cdef const int32_t* positions = self.x.positions
        cdef const lanes* weights
        cdef lanes* sums = <lanes*>&self.sums[0, 0, 0]
        cdef lanes own[MOST_SCORES]
        cdef int32_t end
        for part in range(parts):
            weights, i = <const lanes*>&self.weights[0, 0] + part, 0
            for g in range(groups):
                end = self.ends[g]
                for a in range(count):
                    own[a] = ZEROS
                while i < listed and positions[i] < end:
                    for a in range(count):
                        own[a] += weights[positions[i] * parts] * values[a * stride + i]
                    i += 1
                for a in range(count):
                    sums[(a * groups + g) * parts + part] = own[a]

    cdef double weighted_squares(self, Py_ssize_t a) noexcept nogil:
        cdef const double* values = self.x.values + a * self.x.stride
        cdef const double* row_weights = &self.row_weights[0]
        cdef double* cells = &self.cells[0]
        cdef Py_ssize_t i
        if self.x.listed == self.table.n:
            for i in range(self.x.listed):
                cells[i] = row_weights[i] * values[i]
        else:
            for i in range(self.x.listed):
                cells[i] = row_weights[self.x.positions[i]] * values[i]
        return dot(cells, values, self.x.listed)

    cdef bint project(self, Py_ssize_t a) noexcept nogil:
        """Take the covariates out of score a's sums, and say whether they leave anything."""
        cdef Py_ssize_t width = self.weights.shape[1], parts = width // LANES
        cdef Py_ssize_t g, k, part, groups = self.sizes.shape[0], size = self.table.size
        cdef const lanes* loads = <const lanes*>&self.loads[0, 0, 0]
        cdef lanes* sums = <lanes*>&self.sums[a, 0, 0]
        cdef const double* plain = &self.sums[a, 0, self.count]  # with weights of 1
        cdef double* coefficients = &self.coefficients[0]
        cdef lanes total, own
        cdef double squares = self.weighted_squares(a), shared = 0, between = 0, means = 0, square
        for g in range(groups):
            shared += self.shared[g] * plain[g * width] * plain[g * width]
        for k in range(size):
            coefficients[k] = self.products[a, k]
        if size == 1:  # the constant's column of the table is alike within each group
            coefficients[0] = 0
            for g in range(groups):
                coefficients[0] += self.constants[g] * plain[g * width]
        self.left = squares - shared - dot(coefficients, coefficients, size)
        for part in range(parts):
            total = ZEROS
            for g in range(groups):
                own = sums[g * parts + part]
                for k in range(size):
                    own -= loads[(g * size + k) * parts + part] * coefficients[k]
                sums[g * parts + part] = own
                total += own
            (<lanes*>&self.statistics[0])[part] = total
        for g in range(groups):
            square = plain[g * width] * plain[g * width]
            between += self.between[g] * square
            means += self.reciprocal_squares[g] * square
        self.within = self.left - between
        self.within *= (self.within > self.table.in_span * squares) / self.within_weight
        self.among = max(means / groups - self.within * self.mean_reciprocal, 0)
        if self.is_between:
            self.left = between
        self.sum_errors(a)
        return self.left > self.table.in_span * squares * self.mean_reciprocal

    cdef void sum_errors(self, Py_ssize_t a) noexcept nogil:
        """Σ factor × (a group's part − its share of U)². The pooled parts are x̃'s group sums."""
        cdef Py_ssize_t g, part, parts = self.weights.shape[1] // LANES
        cdef const lanes* sums = <const lanes*>&self.sums[a, 0, 0]
        cdef const lanes* shares = <const lanes*>&self.shares[0, 0]
        cdef const lanes* factors = <const lanes*>&self.factors[0, 0]
        cdef lanes total, error, statistics
        for part in range(parts):
            total, statistics = ZEROS, (<lanes*>&self.statistics[0])[part]
            for g in range(self.sizes.shape[0]):
                error = sums[g * parts + part]
                if self.is_pooled:
                    error = ZEROS + self.sums[a, g, self.count]
                error -= shares[g * parts + part] * statistics
                total += factors[g * parts + part] * error * error
            (<lanes*>&self.variances[0])[part] = total

    cdef double log_floor(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """The log p-value under a random intercept for x.

        A few groups may agree by chance, or because x and y are both rare, and then their spread
        understates the variance.
        """
        cdef double variance = self.within * self.squares[b] + self.among * self.totals[b]
        cdef double n = self.table.n, share, square, log_p, kurtosis
        cdef Scores x_shape
        cdef Scores* y_shape = <Scores*>&self.shapes[b, 0]
        if self.variances[b] < 1e-9 * self.statistics[b] ** 2 * self.mean_reciprocal:
            # Only discrete values agree exactly, which a change of each group's sign could undo.
            return (1 - self.sizes.shape[0]) * M_LN2
        share = self.statistics[b] ** 2 / (variance * self.within_df) if variance > 0 else 1
        square = -max(self.within_df - 1.5, 0.5) * log1p(-min(share, 1 - 1e-15))
        if share >= 1:
            return -1e300
        if square <= self.gate * self.gate or (
            self.x.is_continuous and self.x.count > 1 and y_shape.kurtosis < self.light_kurtosis
        ):
            return M_LN2 + log_normal_tail(sqrt(square))
        describe_raw(&self.x, a, self.table.n, &self.cells[0], &self.counts[0], &x_shape)
        log_p = M_LN2 + log_normal_tail(sqrt(square))
        kurtosis = max(x_shape.kurtosis, y_shape.kurtosis)
        if not self.x.is_continuous or kurtosis > self.light_kurtosis:
            log_p = log_linear_tail(sqrt(-expm1(-square / (n - 2.5))), &x_shape, y_shape)
        return log_p


cdef inline double log_t_tail(double square, double df) noexcept nogil:
    """Two-sided, by Wallace's (1959) normal deviate. It errs on the safe side for few df."""
    return M_LN2 + log_normal_tail(sqrt(max(df - 0.5, 0) * log1p(square / df)))
