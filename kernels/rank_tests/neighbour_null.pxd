# The neighbour sum is a Mantel statistic, the sum over i != j of a[i, j] |r[i] - r[j]|, where
# a[i, j] is half the chance that rows i and j are neighbours in x. These are the sums over each of
# the two matrices from which its permutation moments follow.
from libc.stdint cimport int32_t

from kernels.nulls.mantel cimport MatrixSummary, MatrixSums, summarise_matrix


cdef struct ResponseNull:
    double n
    double mean  # of the neighbour sum, whatever the ties in x; it equals Chatterjee's 2D / n
    double total  # of the distances between all ordered pairs
    double squares
    double step  # the typical gap between neighbouring ranks
    MatrixSummary distances


cdef inline MatrixSums tie_free_distance_sums(double n) noexcept nogil:
    cdef double square = n * n, base = n * (square - 1)
    return MatrixSums(
        total=base / 3,
        squares=base * n / 6,
        cubes=base * (3 * square - 2) / 30,
        row_squares=base * (7 * square - 8) / 60,
        row_cubes=base * (18 * square * square - 45 * square + 32) / 420,
        row_by_squares=base * n * (11 * square - 14) / 180,
        row_form=base * (17 * square * square - 39 * square + 24) / 420,
        triangles=base * (square - 4) * n / 30,
    )


cdef inline MatrixSums distance_sums(const int32_t* ranks, Py_ssize_t count) noexcept nogil:
    """One pass over the groups of equal y, with running sums of powers of the lower ranks."""
    cdef MatrixSums sums = MatrixSums(0, 0, 0, 0, 0, 0, 0, 0)
    cdef double n = count, centre = 0, squares = 0, size, r, row, cubes, triple_weight
    cdef double lower[4]  # the sums of r^0 .. r^3 over lower groups
    cdef double lower_rows = 0, lower_rows_by_rank = 0
    cdef double lower_by_position[4]
    cdef Py_ssize_t k, first = 0
    cdef double power
    while first < count:
        centre += <double>ranks[first] * (ranks[first] - first)
        first = ranks[first]
    centre /= n
    first = 0
    while first < count:
        squares += (ranks[first] - centre) * (ranks[first] - centre) * (ranks[first] - first)
        first = ranks[first]
    for k in range(4):
        lower[k] = lower_by_position[k] = 0
    first = 0
    while first < count:
        size, r = ranks[first] - first, ranks[first] - centre
        row = r * (2 * lower[0] - n) - 2 * lower[1]
        cubes = cubed_distances(r, lower)
        triple_weight = first + ranks[first]  # twice the group's mean position, plus one
        sums.total += size * row
        sums.cubes += 2 * size * cubes
        sums.row_squares += size * row * row
        sums.row_cubes += size * row * row * row
        sums.row_by_squares += size * row * (n * r * r + squares)
        sums.row_form += 2 * size * row * (r * lower_rows - lower_rows_by_rank)
        # For r_i <= r_j <= r_k, three times the distances' product is d_ik³ - d_ij³ - d_jk³.
        sums.triangles += 2 * size * (
            (triple_weight - n) * cubes - cubed_distances(r, lower_by_position)
        )
        lower_rows += size * row
        lower_rows_by_rank += size * row * r
        power = size
        for k in range(4):
            lower[k] += power
            lower_by_position[k] += power * triple_weight
            power *= r
        first = ranks[first]
    sums.squares = 2 * n * squares
    return sums


cdef inline double cubed_distances(double r, const double* powers) noexcept nogil:
    return ((powers[0] * r - 3 * powers[1]) * r + 3 * powers[2]) * r - powers[3]


cdef inline double squared_gaps(const int32_t* ranks, Py_ssize_t n) noexcept nogil:
    """Summed over the ordered pairs of rows that each gap between neighbouring ranks separates."""
    cdef double total = 0, gap
    cdef Py_ssize_t below = ranks[0]
    while below < n:
        gap = ranks[below] - below
        total += 2 * gap * gap * below * (n - below)
        below = ranks[below]
    return total


cdef inline ResponseNull response_null(
    const int32_t* ranks, Py_ssize_t n, bint tied
) noexcept nogil:
    cdef MatrixSums sums = distance_sums(ranks, n) if tied else tie_free_distance_sums(n)
    return ResponseNull(
        n, sums.total / n, sums.total, sums.squares,
        squared_gaps(ranks, n) / sums.total if tied else 1, summarise_matrix(n, &sums),
    )


cdef struct Ends:  # reciprocal sizes of the two blocks at one end of a column, outermost first
    double outer
    double inner


cdef inline MatrixSummary neighbour_summary(
    double n, double squares, double cubes, double triangles, Ends first, Ends last, bint meet
) noexcept nogil:
    """Each row of a sums to 1, less 1 / (2 size) in the end blocks. Two blocks `meet`."""
    # Both ends enter alike and in a fixed order, so that -x gives the same bits as x.
    if first.outer > last.outer or (
        first.outer == last.outer and first.inner > last.inner
    ):
        first, last = last, first
    cdef double ends = first.outer + last.outer
    cdef double ends_squared = first.outer * first.outer + last.outer * last.outer
    cdef double end_rows = ends - ends_squared + 0.25 * (
        first.outer * first.outer * first.inner + last.outer * last.outer * last.inner
    )
    cdef MatrixSums sums = MatrixSums(
        total=n - 1,
        squares=squares,
        cubes=cubes,
        row_squares=n - 2 + ends / 4,
        row_cubes=n - 3 + 0.75 * ends - ends_squared / 8,
        row_by_squares=squares - end_rows / 2,
        row_form=n - 3 + (3 * ends - ends_squared + meet * first.outer * last.outer) / 4,
        triangles=triangles,
    )
    return summarise_matrix(n, &sums)
