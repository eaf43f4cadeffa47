# pyscreen: vectorised
"""Tests of each column's scores against y's, both projected off a basis of the covariates."""
cimport cython
from libc.math cimport M_LN2, expm1, log1p, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from kernels.conditional.few_gaps cimport (
    Gaps, borrow_factor, factorise_gaps, fit, list_gaps, rank_without, refit_residual,
    to_coefficients
)
from kernels.conditional.least_squares cimport (
    Factor, allocate_factor, factorise, keep_listed, set_gram, solve_back, subtract_fit
)
from kernels.conditional.scored cimport (
    MOST_SCORES, Batch, Scored, describe_raw, dot, open_batch, scored_at, spread_out
)
from kernels.conditional.table cimport (
    GROUP, Group, Table, allocate_group, begin_batch, multiply_centred, open_table
)
from kernels.nulls.linear_tail cimport (
    Scores, condense_scores, describe_scores, log_linear_tail, log_moment_tail
)
from kernels.nulls.special cimport log_normal_tail
from kernels.simd.vectors cimport LANES

import numpy as np

GROUP_COLUMNS = GROUP
ROW_MULTIPLE = max(2 * LANES, 8)  # of a table's width


@cython.final
cdef class Projector:
    """One response's residuals, with scratch space for one thread.

    `raw[b]` is y's score b before its projection.
    `variances[b]` has the variance of residual b at each position and then in total; zeros or None
    make them equal. Up to a z of `gates[a, b]` a term keeps the normal tail, and unless it is the
    first, its plain variance. A score with less than `negligible` of its squares in the basis
    stands for its residual in those corrections. Scores below `light_kurtosis` have no rows that
    stand out.
    """

    cdef object arrays, memory
    cdef Table table
    cdef Group group
    cdef Factor factor
    cdef Gaps gaps  # if they are few, they take the factor's place
    cdef Scored x
    cdef const double[:, ::1] variances, gates
    cdef double negligible, light_kurtosis, df
    cdef double[:, ::1] products
    cdef double[::1] totals, coefficients, x_residuals, y_residuals, excess, counts
    cdef uint8_t[:, ::1] shapes
    cdef Py_ssize_t read, size  # which score's residuals are at hand, and how many stand alone
    cdef Py_ssize_t absorbed
    cdef Scores x_shape

    def __init__(
        self, table, const double[:, ::1] raw, variances, gates, double negligible,
        double light_kurtosis
    ):
        self.light_kurtosis, self.absorbed = light_kurtosis, table.absorbed
        self.arrays, self.table = table, open_table(table)
        self.variances, self.gates, self.negligible = variances, gates, negligible
        cdef Py_ssize_t b, n = self.table.n, size = self.table.size, count = self.table.count
        self.products = np.empty((MOST_SCORES, self.table.width))
        self.memory = (
            allocate_group(&self.group, &self.table), allocate_factor(&self.factor, &self.table)
        )
        self.totals = np.append(np.ones(size), (table.vectors[size:] ** 2).sum(axis=1))
        self.coefficients, self.counts = np.empty(size), np.ones(n + 1)
        borrow_factor(&self.gaps, &self.factor)
        self.x_residuals, self.y_residuals, self.excess = np.empty((3, n + 1))
        self.shapes = np.zeros((2 * (count - size), sizeof(Scores)), np.uint8)
        for b in range(count - size):
            describe_scores(self.shape_of(b), self.table.vectors + (size + b) * n, NULL, n)
            condense_scores(self.shape_of(b))
            describe_scores(self.raw_shape_of(b), &raw[b, 0], NULL, n)
            condense_scores(self.raw_shape_of(b))

    cdef inline Scores* raw_shape_of(self, Py_ssize_t b) noexcept nogil:
        return self.shape_of(self.table.count - self.table.size + b)

    cdef inline Scores* shape_of(self, Py_ssize_t b) noexcept nogil:
        return <Scores*>&self.shapes[b, 0]

    cdef inline double* gram_row(self, Py_ssize_t at) noexcept nogil:
        return self.factor.cells + at * self.table.width

    def test(
        self, batch, double[:, :, :] r, double[:, :, :] log_p, double[:, :] left, double[:] df,
        double[:] sd_ratio
    ):
        """Fill in each term that can be tested: its partial correlation and log p-value.

        `left` is the share of each score's squares that the basis leaves, in `df` dimensions.
        `sd_ratio` is that of y's first residual to x's, which turns r into a slope.
        """
        cdef Batch columns = open_batch(batch)
        cdef Table* table = &self.table
        cdef Py_ssize_t j, a, b, at
        cdef double* products
        cdef double rest, product, squares
        with nogil:
            begin_batch(&self.group)
            for j in range(columns.columns):
                self.x, self.read = scored_at(&columns, j), -1
                if not self.x.count:
                    continue
                self.fit_observed()
                df[j] = self.df = self.x.observed - self.factor.rank - self.absorbed
                multiply_centred(table, &columns, j, &self.group, &self.products[0, 0])
                for a in range(self.x.count if self.df >= 2 else 0):
                    products = &self.products[a, 0]
                    rest = self.x.observed - fit(table, &self.factor, &self.gaps, products)
                    if not rest > table.in_span * self.x.observed or self.is_constant(a):
                        continue
                    left[j, a] = rest / self.x.observed
                    for b in range(table.count - table.size):
                        at = table.size + b
                        product, squares = products[at], self.totals[at]
                        if self.x.observed < table.n:
                            product -= dot(products, self.gram_row(at), table.size)
                            squares = self.gram_row(at)[at]
                        if squares > table.in_span * self.totals[at]:
                            if a + b == 0:
                                sd_ratio[j] = sqrt(squares / rest)
                            product /= sqrt(rest * squares)
                            r[j, a, b] = product if a else product * self.x.sign
                            log_p[j, a, b] = self.log_tail(a, b, product, left[j, a], squares)

    cdef void fit_observed(self) noexcept nogil:
        """Below the basis's rows, the factor gets what a score's coordinates are multiplied by."""
        cdef Table* table = &self.table
        cdef Py_ssize_t at, missing = table.n - self.x.observed
        self.factor.is_identity, self.factor.rank, self.gaps.count = True, table.size, 0
        if missing >= table.size:
            set_gram(table, &self.factor, &self.x, &self.totals[0])
            factorise(table, &self.factor)
        elif missing:
            list_gaps(table, &self.gaps, &self.x)
            factorise_gaps(table, &self.gaps)
            self.factor.rank = rank_without(table, &self.gaps)
            for at in range(table.size, table.count):
                self.gram_row(at)[at] = self.totals[at] - refit_residual(
                    table, &self.gaps, at, self.gram_row(at), &self.coefficients[0]
                )

    cdef inline bint is_uneven(self, Py_ssize_t b) noexcept nogil:
        return self.variances is not None and self.variances[b, self.table.n] > 0

    cdef inline bint is_constant(self, Py_ssize_t a) noexcept nogil:
        """Such a score is all zeros, and any other soon shows that it is not."""
        cdef Py_ssize_t i
        for i in range(self.x.listed):
            if self.x.values[a * self.x.stride + i]:
                return False
        return True

    cdef double log_tail(
        self, Py_ssize_t a, Py_ssize_t b, double r, double left, double squares
    ) noexcept nogil:
        """Student's law on the residual df, corrected for unequal variances and for the shapes.

        With t² / (df − 1) = r² / (1 − r²), the normal deviate has z² = (df − 1.5) log(1 + that)
        (Wallace 1959). The permutation tail is taken at the r that gives n rows the same z.
        """
        cdef double n = self.x.observed, gate = self.gates[a, b], ratio = 1, log_p
        cdef double odds = r * r / max(1 - r * r, 1e-15), square = (self.df - 1.5) * log1p(odds)
        cdef Scores own
        cdef Scores* y_shape = self.shape_of(b)
        if square <= gate * gate:
            if a + b or not self.is_uneven(b):
                return M_LN2 + log_normal_tail(sqrt(square))
        self.read_residuals(a, left)
        if self.is_uneven(b):
            ratio = self.variance_ratio(b, &self.x_residuals[0], squares, y_shape.kurtosis)
            square = (self.df - 1.5) * log1p(odds / ratio)
            if square <= gate * gate:
                return M_LN2 + log_normal_tail(sqrt(square))
        self.counts[self.size] = n - self.size
        describe_scores(
            &self.x_shape, &self.x_residuals[0], &self.counts[0] if n > self.size else NULL,
            self.size + (n > self.size),
        )
        if n < self.table.n:
            y_shape = &own
            self.describe_observed(b, y_shape)
        if (
            a + b == 0 and self.x.is_continuous and self.size == n
            and max(self.x_shape.kurtosis, y_shape.kurtosis) < self.light_kurtosis
        ):
            log_p = self.log_smooth_tail(r, odds, squares, y_shape)
        else:
            log_p = log_linear_tail(sqrt(-expm1(-square / (n - 2.5))), &self.x_shape, y_shape)
        self.counts[self.size] = 1  # not sooner: the tail may read the counts
        if self.x.is_continuous or self.raw_shape_of(b).kurtosis < self.light_kurtosis:
            return log_p
        # Projection blurs a rare value, most of all in a row of high leverage, but x and y still
        # share that row only by chance.
        describe_raw(&self.x, a, self.table.n, &self.excess[0], &self.counts[0], &own)
        if own.kurtosis < self.light_kurtosis:
            return log_p
        r = sqrt(-expm1(-square / (n - 2.5)))
        return max(log_p, log_linear_tail(r, &own, self.raw_shape_of(b)))

    cdef double log_smooth_tail(
        self, double r, double odds, double squares, const Scores* y_shape
    ) noexcept nogil:
        """The first term's tail, where no few rows can decide it.

        A true effect lends x the shape and the variances of y, which would be held against it. So
        these are read from what y leaves of x, as in a t test.
        """
        cdef Py_ssize_t i, n = self.size
        cdef double* errors = &self.y_residuals[0]
        cdef const double* y = errors
        cdef double slope = r * self.x_shape.sd / y_shape.sd, normal = 3 - 6 / (n + 1.0)
        cdef Scores shape
        if n == self.table.n:
            y = self.table.vectors + self.table.size * n
        for i in range(n):
            errors[i] = self.x_residuals[i] - slope * y[i]
        describe_scores(&shape, errors, NULL, n)
        # Within a standard error of a normal sample's kurtosis, that is taken to be the truth.
        shape.kurtosis = min(shape.kurtosis + sqrt(24 / (self.df + 15)), normal)
        self.x_shape.kurtosis = max(self.x_shape.kurtosis, shape.kurtosis)
        if self.is_uneven(0) and shape.sd > 1e-6 * self.x_shape.sd:
            odds /= self.variance_ratio(0, errors, squares, y_shape.kurtosis)
        r = sqrt(-expm1(-(self.df - 1.5) * log1p(odds) / (n - 2.5)))
        return log_moment_tail(r * sqrt(n - 1), &self.x_shape, y_shape)

    cdef void read_residuals(self, Py_ssize_t a, double left) noexcept nogil:
        """One for each listed row and then one for all the others, unless these need their own."""
        cdef Scored* x = &self.x
        cdef double* cells = &self.x_residuals[0]
        cdef Py_ssize_t i
        if self.read == a:
            return
        self.read, self.size = a, x.listed
        if left > 1 - self.negligible:
            for i in range(x.listed):
                cells[i] = x.values[a * x.stride + i] + x.zeros[a]
            cells[x.listed] = x.zeros[a]
            return
        spread_out(x, a, 0, cells, self.table.n)
        solve_back(&self.table, &self.factor, &self.products[a, 0], &self.coefficients[0])
        subtract_fit(&self.table, &self.coefficients[0], cells)
        self.size = x.observed
        if x.observed < self.table.n:
            keep_listed(x, cells)

    cdef void describe_observed(self, Py_ssize_t b, Scores* shape) noexcept nogil:
        """y's residual b, when it is fitted again on x's observed rows."""
        cdef Table* table = &self.table
        cdef double* cells = &self.y_residuals[0]
        memcpy(cells, table.vectors + (table.size + b) * table.n, table.n * sizeof(double))
        solve_back(table, &self.factor, self.gram_row(table.size + b), &self.coefficients[0])
        if self.gaps.count:
            to_coefficients(table, &self.gaps, &self.coefficients[0])
        subtract_fit(table, &self.coefficients[0], cells)
        keep_listed(&self.x, cells)
        describe_scores(shape, cells, NULL, self.x.observed)

    cdef double variance_ratio(
        self, Py_ssize_t b, const double* cells, double y_squares, double kurtosis
    ) noexcept nogil:
        """A term's variance over its plain one, Σ x² v / (Σ x² · mean v), for y's variances v."""
        cdef const double* variances = &self.variances[b, 0]
        cdef double* excess = &self.excess[0]
        cdef Py_ssize_t i, n = self.table.n, size = self.size
        cdef double rest = cells[size] ** 2 if size < self.x.observed else 0
        cdef double squares = dot(cells, cells, size) + rest * (self.x.observed - size)
        cdef double weighted = rest * variances[n], fourths, ratio
        for i in range(size):
            excess[i] = cells[i] * cells[i] - rest
        if size == n:
            weighted += dot(excess, variances, n)
        else:
            for i in range(size):
                weighted += excess[i] * variances[self.x.positions[i]]
        ratio = max(weighted * self.df / (squares * y_squares), 1e-9)
        if ratio >= 1:
            return ratio
        # Below 1 it is trusted only as far as enough rows speak for it.
        fourths = dot(excess, excess, size) + rest * (2 * squares - rest * self.x.observed)
        return min(ratio + 2 * kurtosis * fourths / (squares * squares * ratio), 1)
