# pyscreen: vectorised
"""The location, scale and tails of columns, without NumPy's cost for each step."""
from libc.math cimport INFINITY, NAN, sqrt

from kernels.simd.vectors cimport LANES, ZEROS, across, lanes
from kernels.solver.algebra cimport dot


def power_sums(const double[::1] values):
    """Σv², Σv³ and Σv⁴."""
    cdef lanes seconds = ZEROS, thirds = ZEROS, fourths = ZEROS, cells, squares
    cdef Py_ssize_t n = values.shape[0], i
    cdef double second, third, fourth, square
    with nogil:
        for i in range(n // LANES):
            cells = (<const lanes*>&values[0])[i]
            squares = cells * cells
            seconds += squares
            thirds += squares * cells
            fourths += squares * squares
        second, third, fourth = across(&seconds), across(&thirds), across(&fourths)
        for i in range(n - n % LANES, n):
            square = values[i] * values[i]
            second += square
            third += square * values[i]
            fourth += square * square
    return second, third, fourth


cdef inline double total(const double* values, Py_ssize_t n) noexcept nogil:
    cdef lanes sums = ZEROS
    cdef double rest = 0
    cdef Py_ssize_t i
    for i in range(n // LANES):
        sums += (<const lanes*>values)[i]
    for i in range(n - n % LANES, n):
        rest += values[i]
    return rest + across(&sums)


def winsorise(double[:, ::1] columns, const double[:, ::1] bounds):
    """Hold each row of `columns` within its bounds. A NaN stays."""
    cdef Py_ssize_t j, i
    cdef double low, high, cell
    cdef double* column
    with nogil:
        for j in range(columns.shape[0]):
            column, low, high = &columns[j, 0], bounds[j, 0], bounds[j, 1]
            for i in range(columns.shape[1] if high < INFINITY else 0):
                cell = low if column[i] < low else column[i]
                column[i] = high if cell > high else cell


def standardise(double[:, ::1] columns, double[:] means, double[:] sds, const double[:] df):
    """Give each row of `columns` a mean of 0, 0 for each NaN, and `df` as its sum of squares.

    `means` and `sds` must be near enough for no square to overflow, and are made exact. A column
    whose sd is 0 is filled with zeros.
    """
    cdef Py_ssize_t n = columns.shape[1], j, i, observed
    cdef double mean, unit, shift, sd, cell
    cdef double* column
    with nogil:
        for j in range(columns.shape[0]):
            column, mean, unit = &columns[j, 0], means[j], sds[j] if sds[j] > 0 else INFINITY
            if unit > 1e-300:
                unit = 1 / unit
                for i in range(n):
                    column[i] = (column[i] - mean) * unit
            else:  # it has no inverse
                for i in range(n):
                    column[i] = (column[i] - mean) / unit
            shift = total(column, n) / n
            if shift != shift:
                shift, observed = 0, 0
                for i in range(n):
                    if column[i] == column[i]:
                        shift, observed = shift + column[i], observed + 1
                shift /= max(observed, 1)
            for i in range(n):
                cell = column[i] - shift
                column[i] = cell if cell == cell else 0
            sd = sqrt(dot(column, column, n) / df[j])
            unit = 1 / sd if sd else 0
            for i in range(n):
                column[i] *= unit
            means[j] += shift * sds[j]
            sds[j] *= sd


cdef inline Py_ssize_t count_below(
    const double* ordered, Py_ssize_t n, double value, bint or_equal
) noexcept nogil:
    cdef Py_ssize_t low = 0, middle
    while low < n:
        middle = (low + n) // 2
        if ordered[middle] < value or (or_equal and ordered[middle] == value):
            low = middle + 1
        else:
            n = middle
    return low


cdef inline double nearest_reach(
    const double* ordered, Py_ssize_t n, double centre, Py_ssize_t count
) noexcept nogil:
    """How far from `centre` the `count` nearest values lie. They are a run, found by bisection."""
    cdef Py_ssize_t low = 0, high = n - count, middle
    while low < high:
        middle = (low + high) // 2
        if centre - ordered[middle] > ordered[middle + count] - centre:
            low = middle + 1
        else:
            high = middle
    return max(centre - ordered[low], ordered[low + count - 1] - centre)


def median_bounds(const double[:, ::1] ordered, double deviations, double[:, ::1] out):
    """For each sorted row, its median less and plus so many typical deviations from it.

    NaNs come last and are passed over. The typical deviation is the median of those that are not 0.
    Bounds that would cut nothing are NaN.
    """
    cdef Py_ssize_t j, n, tied
    cdef const double* row
    cdef double median, reach
    with nogil:
        for j in range(ordered.shape[0]):
            row = &ordered[j, 0]
            out[j, 0] = out[j, 1] = NAN
            n = count_below(row, ordered.shape[1], INFINITY, True)
            if not n:
                continue
            median = row[(n - 1) // 2] / 2 + row[n // 2] / 2
            tied = count_below(row, n, median, True) - count_below(row, n, median, False)
            reach = deviations * nearest_reach(row, n, median, (n + tied + 1) // 2)
            if max(median - row[0], row[n - 1] - median) > reach:
                out[j, 0], out[j, 1] = median - reach, median + reach
