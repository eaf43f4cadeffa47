# pyscreen: vectorised
"""Tests of each column's scores against y's, both projected off a basis of the covariates."""
cimport cython
from libc.math cimport INFINITY, M_LN2, NAN, exp, expm1, fabs, log, log1p, sqrt
from libc.stdint cimport int8_t, int32_t, uint8_t
from libc.string cimport memset

from kernels.nulls.linear_tail cimport Scores, condense_scores, describe_scores, log_linear_tail
from kernels.nulls.special cimport log_normal_tail
from kernels.ordering.tie_blocks cimport BLOCKS, OBSERVED, Chunk, Column, column_at, open_chunk
from kernels.rank_tests.oriented_column cimport OrientedColumn, allocate_column, orient
from kernels.rank_tests.scores cimport TIERS, X_DEGREE, Y_DEGREE, Side, scores_at, set_scores
from kernels.rank_tests.terms cimport (
    CLASSES, TERMS, Correlations, Weights, as_weights, combine_terms, name_pattern
)
from kernels.simd.vectors cimport LANES, PADDING, ZEROS, lanes, padded

import numpy as np

include "projected_scores.pxi"
include "projected_basis.pxi"

# Up to this z a term keeps its plain variance and the normal tail; later tiers count for less.
ORDINARY = 1.5
cdef double FIRST_GATE = ORDINARY, LATER_GATE = 2.5
cdef double UNEXPLAINED = 0.03  # a score with a smaller share in the basis stands for its residual


cdef struct Tier:
    double count
    double largest  # z, as studentised by the plain variance
    double log_p


def tabulate(basis, residuals):
    """What a `Projector` reads, from arrays with a row for each place.

    `basis` is orthonormal and centred, and y's `residuals` are orthogonal to it and centred.
    """
    cdef Py_ssize_t k, n = len(basis), size = 1 + basis.shape[1], count = size + residuals.shape[1]
    width = (count + 7) // 8 * 8
    room = np.zeros(n * width + 8)
    rows = room[-room.ctypes.data % 64 // 8:][:n * width].reshape(n, width)  # on cache lines
    rows[:, 0], rows[:, 1:size], rows[:, size:count] = n ** -0.5, basis, residuals
    vectors = rows[:, :count].T.copy()
    shapes = np.zeros((count - size, sizeof(Scores)), np.uint8)
    cdef const double[:, ::1] values = vectors[size:]
    cdef uint8_t[:, ::1] described = shapes
    for k in range(count - size):
        describe_scores(<Scores*>&described[k, 0], &values[k, 0], NULL, n)
        condense_scores(<Scores*>&described[k, 0])
    return vectors, rows, (vectors[size:] ** 2).sum(axis=1), shapes


@cython.final
cdef class Projector:
    """One response's residuals, with scratch space for one thread.

    `variances[l]` has the variance of residual l at each place and then in total; None makes them
    equal. x is scored by polynomials in its rank, or for a `degree` of 0 by its value. Unless y's
    `kind` is "classes", the residuals are of ever higher polynomials.
    """

    cdef Basis basis
    cdef Feature x
    cdef OrientedColumn* column  # that of x
    cdef Weights weights
    cdef const double[:, ::1] variances
    cdef double[:, ::1] products, z
    cdef double[::1] x_residuals, y_residuals, counts
    cdef const uint8_t[:, ::1] shapes
    cdef Py_ssize_t size
    cdef bint classes
    cdef Tier tiers[TIERS]
    cdef double first_z

    def __init__(self, tables, variances, int degree, str kind, weights=None):
        vectors, rows, totals, self.shapes = tables
        self.basis, self.x = Basis(vectors, rows, totals), Feature(len(rows), degree)
        self.variances, self.classes = variances, kind == "classes"
        self.column = &self.x.column
        self.weights = as_weights(weights or (24 if kind == "censored" else 7, 1, 1, 1))
        self.products = np.empty((X_DEGREE, rows.shape[1]))
        self.z = np.empty((X_DEGREE, len(totals)))
        self.x_residuals, self.y_residuals = np.empty((2, len(rows) + 1))
        self.counts = np.ones(len(rows) + 1)

    def score(
        self, chunk, const uint8_t[::1] nominal, double[:] correlation, double[:] z,
        double[:] log_p, float[:, :] terms, int8_t[:] pattern
    ):
        """`correlation` and `z` are of the first term. An untestable column gets a log_p of inf."""
        cdef Chunk opened = open_chunk(chunk)
        cdef Column column
        cdef double tails[TERMS]
        cdef Correlations r
        cdef Py_ssize_t j
        cdef int term, winner
        with nogil:
            for j in range(opened.columns):
                column = column_at(&opened, j)
                memset(self.tiers, 0, sizeof(self.tiers))
                memset(r, 0, sizeof(r))
                self.first_z = 0
                if column.header[BLOCKS] > 1:
                    if self.x.degree:
                        column.levels = NULL
                    orient(self.column, &column)
                    self.basis.keep_rows(self.column.positions, column.header[OBSERVED])
                    self.test(nominal[j] and column.header[BLOCKS] > 2, r)
                for term in range(TERMS):
                    tails[term] = least_of(&self.tiers[term]) if term < TIERS else NAN
                    terms[j, term] = <float>tails[term]
                correlation[j], z[j] = r[0][0], self.first_z
                log_p[j], pattern[j] = INFINITY, 0
                if self.tiers[0].count:  # or else the covariates fix the order of x or of y
                    log_p[j] = combine_terms(tails, &self.weights, &winner)
                    pattern[j] = (
                        CLASSES if nominal[j] or self.classes
                        else name_pattern(r, 1 / self.basis.freedom, winner, 0)
                    )

    cdef void test(self, bint nominal, Correlations r) noexcept nogil:
        cdef Py_ssize_t a, b, count, next_class = 0
        cdef double left[X_DEGREE]
        cdef Tier* tier
        cdef bint is_read
        while self.basis.freedom >= 2:
            count = self.x.set_classes(&next_class) if nominal else self.x.set_scores()
            self.multiply()
            for a in range(count):
                left[a] = self.basis.studentise(
                    &self.products[a, 0], self.column.side.n, &self.z[a, 0]
                )
                for b in range(self.z.shape[1]):
                    if self.z[a, b] == self.z[a, b]:
                        tier = self.tier_of(0 if nominal else a, b)
                        tier.count += 1
                        tier.largest = max(tier.largest, fabs(self.z[a, b]))
                        if b < Y_DEGREE:
                            r[a][b] = self.z[a, b] / sqrt(self.basis.freedom)
            for a in range(count):
                is_read = False
                for b in range(self.z.shape[1]):
                    tier = self.tier_of(0 if nominal else a, b)
                    if fabs(self.z[a, b]) >= 0.7 * tier.largest:
                        self.add_term(a, b, tier, left[a], &is_read)
            if not nominal or next_class == self.column.side.groups:
                break
        if self.column.flipped:
            r[0][0] = -r[0][0]

    cdef inline Tier* tier_of(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return &self.tiers[min(max(a, 0 if self.classes else b), TIERS - 1)]

    cdef void multiply(self) noexcept nogil:
        """Each score of x times each vector of the basis and each residual."""
        cdef lanes sums[2][X_DEGREE]
        cdef lanes cells
        cdef const double* scores
        cdef const int32_t* places = self.column.positions
        cdef const int32_t* blocks = self.column.blocks
        cdef const double* table = &self.x.scores[0, 0]
        cdef Py_ssize_t i, a, half, row, part, width = self.basis.rows.shape[1]
        cdef const double* rows
        # Rows go in pairs, so one more that scores 0 stands at the end.
        self.column.positions[self.column.listed] = 0
        self.column.blocks[self.column.listed] = <int32_t>(self.x.scores.shape[0] - 1)
        for part in range(width // LANES):
            rows = &self.basis.rows[0, part * LANES]
            for a in range(X_DEGREE):
                sums[0][a] = sums[1][a] = ZEROS
            for i in range((self.column.listed + 1) // 2):
                for half in range(2):
                    row = 2 * i + half
                    cells = (<const lanes*>(rows + places[row] * width))[0]
                    scores = table + blocks[row] * X_DEGREE
                    for a in range(X_DEGREE):
                        sums[half][a] += cells * scores[a]
            for a in range(X_DEGREE):
                (<lanes*>&self.products[a, 0])[part] = sums[0][a] + sums[1][a]
        if self.column.unlisted:  # the scores were shifted to make the zeros' 0
            for a in range(X_DEGREE):
                self.products[a, 0] = 0

    cdef void add_term(
        self, Py_ssize_t a, Py_ssize_t b, Tier* tier, double left, bint* is_read
    ) noexcept nogil:
        cdef double z = fabs(self.z[a, b]), n = self.column.side.n, log_p
        cdef Scores x_shape, own
        cdef Scores* y_shape = <Scores*>&self.shapes[b, 0]
        if z <= (FIRST_GATE if tier == self.tiers else LATER_GATE):
            log_p = M_LN2 + log_normal_tail(z)
        else:
            if not is_read[0]:
                self.read_residuals(a, left < (1 - UNEXPLAINED) * n)
                is_read[0] = True
            self.counts[self.size] = n - self.size
            describe_scores(
                &x_shape, &self.x_residuals[0], &self.counts[0], self.size + (n > self.size)
            )
            if n < y_shape.n:
                y_shape = &own
                self.basis.observed_residuals(b, self.column.positions, &self.y_residuals[0])
                describe_scores(y_shape, &self.y_residuals[0], NULL, <Py_ssize_t>n)
            if self.variances is not None:
                z /= sqrt(self.variance_ratio(b, x_shape.kurtosis * y_shape.kurtosis))
            log_p = log_linear_tail(z / sqrt(n - 1), &x_shape, y_shape)
            self.counts[self.size] = 1  # not sooner: the tail may read the counts
        tier.log_p = min(tier.log_p, log_p)
        if a == b == 0:
            self.first_z = z

    cdef void read_residuals(self, Py_ssize_t a, bint project) noexcept nogil:
        """One for each listed row and then one for all the others, unless these need their own."""
        cdef Py_ssize_t i, n = self.basis.rows.shape[0]
        cdef double* cells = &self.x_residuals[0]
        cdef double zero = self.x.zero_scores[a]
        cdef const double* fitted = self.basis.fitted(&self.products[a, 0]) if project else NULL
        if project and self.column.unlisted:
            self.size = n
            for i in range(n):
                cells[i] = zero - fitted[i]
            for i in range(self.column.listed):
                cells[self.column.positions[i]] += self.x.scores[self.column.blocks[i], a]
            return
        self.size = self.column.listed
        for i in range(self.size):
            cells[i] = self.x.scores[self.column.blocks[i], a] + zero
            if project:
                cells[i] -= fitted[self.column.positions[i]]
        cells[self.size] = zero

    cdef double variance_ratio(self, Py_ssize_t b, double kurtosis) noexcept nogil:
        """A term's variance over its plain one: above 1 if x varies most where y does."""
        cdef const double* cells = &self.x_residuals[0]
        cdef Py_ssize_t i, n = self.basis.rows.shape[0]
        cdef double rest = cells[self.size] ** 2 if self.size < self.column.side.n else 0, square
        cdef double squares = rest * n, weighted = rest * self.variances[b, n], ratio
        for i in range(self.size):
            square = cells[i] * cells[i] - rest
            squares += square
            weighted += square * self.variances[
                b, i if self.size == n else self.column.positions[i]
            ]
        ratio = max(weighted * self.basis.freedom / (squares * self.basis.squares[b]), 1e-9)
        # Below 1 it is trusted only as far as enough rows speak for it.
        return max(ratio, min(ratio + 2 * kurtosis / (self.column.side.n * ratio), 1))


cdef inline double least_of(const Tier* tier) noexcept nogil:
    """Šidák's log p-value for the smallest of a tier's terms; NaN if it has none."""
    if tier.count < 2:
        return tier.log_p if tier.count else NAN
    if tier.log_p < -30:
        return tier.log_p + log(tier.count)
    return log(-expm1(tier.count * log1p(-exp(tier.log_p))))
