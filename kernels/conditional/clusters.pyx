# pyscreen: vectorised
"""Tests of each column's scores against y's when the rows come in independent groups.

With M the inverse of a working covariance, x̃ and ỹ the residuals of generalised least squares, and
w = M ỹ, the statistic is U = w·x̃. Its variance is estimated from each group's own part of U.
"""
cimport cython
from libc.math cimport M_LN2, NAN, expm1, log1p, sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from kernels.conditional.least_squares cimport Table, multiply, open_table
from kernels.conditional.scored cimport (
    MOST_SCORES, Batch, Scored, describe_raw, dot, open_batch, scored_at
)
from kernels.nulls.linear_tail cimport Scores, condense_scores, describe_scores, log_linear_tail
from kernels.nulls.special cimport log_normal_tail
from kernels.simd.vectors cimport LANES, ZEROS, lanes

import numpy as np

WEIGHT_MULTIPLE = LANES  # of the width of the arrays that have a column for each score of y


@cython.final
cdef class ClusterProjector:
    """With scratch space for one thread. `pyscreen.stats.clusters.Sandwich` describes `model`.

    Past a z of `gate`, the test is also held to the permutation tail of the rows, unless x is
    continuous and both sides have less than `light_kurtosis`.
    """

    cdef object arrays
    cdef Table table
    cdef Scored x
    cdef const int32_t[::1] labels
    cdef const double[::1] row_weights, sizes, shared, between, df, information, squares, totals
    cdef const double[:, ::1] weights, shares, factors
    cdef const double[:, :, ::1] loads
    cdef double[:, ::1] products, sums
    cdef double[::1] statistics, variances, cells, counts
    cdef uint8_t[:, ::1] shapes
    cdef Py_ssize_t count
    cdef bint is_pooled, is_between
    cdef double gate, light_kurtosis, within_df, within_weight, mean_reciprocal
    cdef double left, within, among  # x̃'Mx̃, and x's variances within and among the groups

    def __init__(self, model, double gate, double light_kurtosis):
        self.arrays, self.table = model, open_table(model.table)
        self.labels, self.row_weights, self.sizes = model.labels, model.row_weights, model.sizes
        self.weights, self.loads = model.weights, model.loads
        self.shares, self.factors, self.df = model.shares, model.factors, model.df
        self.information, self.shared, self.between = model.information, model.shared, model.between
        self.squares, self.totals = model.squares, model.totals
        self.is_pooled, self.is_between = model.is_pooled, model.is_between
        self.gate, self.light_kurtosis, self.count = gate, light_kurtosis, len(model.df)
        cdef Py_ssize_t b, n = self.table.n, width = self.weights.shape[1]
        self.within_df, self.within_weight = model.within_df, model.within_weight
        self.mean_reciprocal = np.mean(1 / model.sizes)
        self.products = np.empty((MOST_SCORES, self.table.width))
        self.sums = np.empty((len(model.sizes), width))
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
        cdef double u, square, independent
        with nogil:
            for j in range(columns.columns):
                self.x = scored_at(&columns, j)
                if not self.x.count:
                    continue
                multiply(&self.table, &self.x, &self.products[0, 0])
                for a in range(self.x.count):
                    if not self.sum_groups(a):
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
                        log_floor[j, a, b] = self.log_floor(a, b)
                        log_p[j, a, b] = max(log_t_tail(square, self.df[b]), log_floor[j, a, b])
                        u = max(min(u / sqrt(self.left * self.information[b]), 1), -1)
                        r[j, a, b] = u if a else u * self.x.sign
                    if a == 0:
                        sd_ratio[j] = sqrt(self.information[0] / self.left)

    cdef bint sum_groups(self, Py_ssize_t a) noexcept nogil:
        """Whether the covariates leave anything of score a. The listed values serve as they are."""
        cdef Py_ssize_t width = self.weights.shape[1], parts = width // LANES, one = self.count
        cdef Py_ssize_t i, g, k, part, at, groups = self.sums.shape[0], size = self.table.size
        cdef const double* values = self.x.values + a * self.x.stride
        cdef const double* coefficients = &self.products[a, 0]
        cdef const lanes* weights = <const lanes*>&self.weights[0, 0]
        cdef const lanes* loads = <const lanes*>&self.loads[0, 0, 0]
        cdef const int32_t* labels = &self.labels[0]
        cdef const double* row_weights = &self.row_weights[0]
        cdef double* cells = &self.cells[0]
        cdef lanes* sums = <lanes*>&self.sums[0, 0]
        cdef lanes total, own
        cdef double squares, between = 0, means = 0
        memset(sums, 0, groups * width * sizeof(double))
        for part in range(parts):
            for i in range(self.x.listed):
                at = self.x.positions[i]
                sums[labels[at] * parts + part] += weights[at * parts + part] * values[i]
                cells[i] = row_weights[at] * values[i]
        self.left = squares = dot(cells, values, self.x.listed)
        for g in range(groups):
            self.left -= self.shared[g] * self.sums[g, one] ** 2
        self.left -= dot(coefficients, coefficients, size)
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
            between += self.between[g] * self.sums[g, one] ** 2
            means += (self.sums[g, one] / self.sizes[g]) ** 2
        self.within = self.left - between
        self.within *= (self.within > self.table.in_span * squares) / self.within_weight
        self.among = max(means / groups - self.within * self.mean_reciprocal, 0)
        if self.is_between:
            self.left = between
        self.sum_errors()
        return self.left > self.table.in_span * squares * self.mean_reciprocal

    cdef void sum_errors(self) noexcept nogil:
        """Σ factor × (a group's part − its share of U)². The pooled parts are x̃'s group sums."""
        cdef Py_ssize_t g, part, parts = self.weights.shape[1] // LANES
        cdef const lanes* sums = <const lanes*>&self.sums[0, 0]
        cdef const lanes* shares = <const lanes*>&self.shares[0, 0]
        cdef const lanes* factors = <const lanes*>&self.factors[0, 0]
        cdef lanes total, error, statistics
        for part in range(parts):
            total, statistics = ZEROS, (<lanes*>&self.statistics[0])[part]
            for g in range(self.sums.shape[0]):
                error = sums[g * parts + part]
                if self.is_pooled:
                    error = ZEROS + self.sums[g, self.count]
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
