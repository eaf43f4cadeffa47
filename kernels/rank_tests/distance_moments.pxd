# Sums over the matrix of distances between ascending values, each in one pass.
from libc.math cimport cbrt, sqrt

from kernels.nulls.mantel cimport MatrixSummary, MatrixSums, summarise_matrix


cdef struct Distances:
    double n
    Py_ssize_t count
    double* levels
    double* sizes
    double* row_sums  # at each level
    double first, second  # sums of the values and of their squares
    MatrixSums sums
    # These three describe the doubly centred matrix.
    double deviation  # the root of its sum of squares
    double trace_cubed
    MatrixSummary summary


cdef inline void sum_distances(Distances* d, Py_ssize_t count, double n) noexcept nogil:
    cdef double first = 0, second = 0, below = 0, before = 0, total = 0, row_squares = 0
    cdef double size, level, row
    cdef Py_ssize_t k
    for k in range(count):
        first += d.sizes[k] * d.levels[k]
        second += d.sizes[k] * d.levels[k] * d.levels[k]
    for k in range(count):
        size, level = d.sizes[k], d.levels[k]
        d.row_sums[k] = row = level * (2 * below - n) + first - 2 * before
        below += size
        before += size * level
        total += size * row
        row_squares += size * row * row
    d.n, d.count, d.first, d.second = n, count, first, second
    d.sums.total, d.sums.row_squares = total, row_squares
    d.sums.squares = 2 * (n * second - first * first)
    d.deviation = sqrt(d.sums.squares - 2 * row_squares / n + total * total / (n * n))


cdef inline double mean_ratio(const Distances* d) noexcept nogil:
    return d.sums.total / (d.n * d.deviation)


cdef inline void sum_third_order(Distances* d) noexcept nogil:
    """After `sum_distances`."""
    cdef double n = d.n, below = 0, first = 0, second = 0, third = 0, rows = 0, row_levels = 0
    cdef double cubes = 0, row_cubes = 0, by_squares = 0, form = 0, triangles = 0
    cdef double size, level, row, left, left_squares, squares
    cdef Py_ssize_t k
    for k in range(d.count):
        size, level, row = d.sizes[k], d.levels[k], d.row_sums[k]
        left = level * below - first
        left_squares = level * (left - first) + second
        squares = level * (n * level - 2 * d.first) + d.second
        cubes += size * (level * (left_squares - level * first + 2 * second) - third)
        triangles += size * (left * (squares - left_squares) + left_squares * (row - left))
        by_squares += size * row * squares
        row_cubes += size * row * row * row
        form += size * row * (level * rows - row_levels)
        below += size
        first += size * level
        second += size * level * level
        third += size * level * level * level
        rows += size * row
        row_levels += size * row * level
    d.sums.cubes, d.sums.triangles, d.sums.row_form = 2 * cubes, 6 * triangles, 2 * form
    d.sums.row_cubes, d.sums.row_by_squares = row_cubes, by_squares
    cdef double mean = d.sums.total / n, scale = sqrt(2 / n)
    d.trace_cubed = 6 * triangles - 3 * (2 * form - mean * d.sums.row_squares) / n - mean ** 3
    # Double centring leaves 2/n of the row effects, and its diagonal multiplies their share by n/2.
    d.summary = summarise_matrix(n, &d.sums)
    d.summary.row_by_squares *= scale
    d.summary.row_squares *= scale * scale
    d.summary.row_form *= scale * scale
    d.summary.row_cubes *= scale * scale * scale


cdef inline double leading_share(const Distances* d) noexcept nogil:
    """At most this much of the sum of squares is the largest eigenvalue's."""
    return (cbrt(d.trace_cubed) / d.deviation) ** 2
