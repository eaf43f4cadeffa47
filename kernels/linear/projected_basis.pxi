# Least squares on the covariates' basis, over all rows or over those in which a column is observed.

cdef double IN_SPAN = 1e-9  # the share of a sum of squares below which nothing is left
# Splines can be dependent on a column's observed rows. Without a ridge their rounding error would
# grow until it looked like signal.
cdef double RIDGE = 1e-12


@cython.final
cdef class Basis:
    cdef const double[:, ::1] vectors  # the basis, then y's residuals
    cdef const double[:, ::1] rows  # their transpose, padded to whole lanes
    cdef Py_ssize_t size, observed
    cdef double freedom
    cdef const double[::1] totals  # the residuals' sums of squares
    cdef double[::1] squares  # the same when fitted again on the observed rows
    # For an incomplete column, `factor` has the Cholesky factor of the basis's Gram matrix, with
    # reciprocals on its diagonal, and below it the residuals' coordinates in the new basis.
    cdef double[:, ::1] factor
    cdef double[::1] coefficients, fit

    def __init__(self, vectors, rows, totals):
        count, n = vectors.shape
        self.vectors, self.rows, self.totals, self.squares = vectors, rows, totals, totals.copy()
        self.size, self.factor = count - len(totals), np.empty((count, rows.shape[1]))
        self.coefficients, self.fit = np.empty(self.size), np.empty(n)

    cdef void keep_rows(self, const int32_t* places, Py_ssize_t observed) noexcept nogil:
        cdef Py_ssize_t i, j, k, n = self.rows.shape[0], count = self.vectors.shape[0]
        cdef bint subtract = 2 * observed > n
        cdef double total
        self.observed, self.freedom = observed, observed - self.size
        if observed == n:
            for j in range(count - self.size):
                self.squares[j] = self.totals[j]
            return
        memset(&self.factor[0, 0], 0, count * self.factor.shape[1] * sizeof(double))
        k = 0
        for i in range(n):
            if k < observed and places[k] == i:
                k += 1
                if not subtract:
                    self.add_row(i, 1)
            elif subtract:
                self.add_row(i, -1)
        for i in range(count):
            if subtract:
                self.factor[i, i] += 1 if i < self.size else self.totals[i - self.size]
            total = self.factor[i, i] - self.solve(&self.factor[i, 0], min(i, self.size))
            if i >= self.size:
                self.squares[i - self.size] = total
            else:
                self.factor[i, i] = 1 / sqrt(max(total, 0) + RIDGE)
                self.freedom += total < IN_SPAN

    cdef inline void add_row(self, Py_ssize_t row, double sign) noexcept nogil:
        cdef const double* cells = &self.rows[row, 0]
        cdef Py_ssize_t i, part
        for i in range(self.vectors.shape[0]):
            for part in range(i // LANES + 1):
                (<lanes*>&self.factor[i, 0])[part] += (<lanes*>cells)[part] * (sign * cells[i])

    cdef inline double solve(self, double* products, Py_ssize_t count) noexcept nogil:
        """Turn products with the basis into coordinates, and return their squared length."""
        cdef Py_ssize_t j, k
        cdef double total = 0, value
        for j in range(count):
            if self.observed < self.rows.shape[0]:
                value = products[j]
                for k in range(j):
                    value -= self.factor[j, k] * products[k]
                products[j] = value * self.factor[j, j]
            total += products[j] * products[j]
        return total

    cdef double studentise(self, double* products, double squares, double* z) noexcept nogil:
        """A z for each residual, or NaN. Returns what the basis leaves of the score's `squares`."""
        cdef double left = squares - self.solve(products, self.size), product
        cdef Py_ssize_t b, k
        for b in range(self.squares.shape[0]):
            product, z[b] = products[self.size + b], NAN
            if self.observed < self.rows.shape[0]:
                for k in range(self.size):
                    product -= products[k] * self.factor[self.size + b, k]
            if left > IN_SPAN * squares and self.squares[b] > IN_SPAN * self.totals[b]:
                z[b] = product * sqrt(self.freedom / (left * self.squares[b]))
        return left

    cdef const double* fitted(self, const double* coordinates) noexcept nogil:
        """At every place; valid until the next call."""
        cdef Py_ssize_t i, j, k, n = self.rows.shape[0]
        cdef double* fit = &self.fit[0]
        cdef const double* vector
        cdef double value
        memset(fit, 0, n * sizeof(double))
        for j in range(self.size - 1, -1, -1):
            value, vector = coordinates[j], &self.vectors[j, 0]
            if self.observed < n:
                for k in range(j + 1, self.size):
                    value -= self.factor[k, j] * self.coefficients[k]
                value *= self.factor[j, j]
            self.coefficients[j] = value
            for i in range(n):
                fit[i] += value * vector[i]
        return fit

    cdef void observed_residuals(
        self, Py_ssize_t b, const int32_t* places, double* out
    ) noexcept nogil:
        cdef const double* fit = self.fitted(&self.factor[self.size + b, 0])
        cdef Py_ssize_t i
        for i in range(self.observed):
            out[i] = self.vectors[self.size + b, places[i]] - fit[places[i]]
