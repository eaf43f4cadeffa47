# Exact permutation moments of a Mantel statistic, sum over i != j of a[i, j] b[pi(i), pi(j)], for
# symmetric matrices whose diagonals are ignored.
#
# Each matrix splits into a[i, j] = mean + u[i] + u[j] + A[i, j], where u sums to 0 and A is
# U-centred: its diagonal and its row sums are 0.


cdef struct MatrixSums:  # over i != j, with r[i] the sum of row i
    double total  # a
    double squares  # a^2
    double cubes  # a^3
    double row_squares  # r^2
    double row_cubes  # r^3
    double row_by_squares  # r[i] a[i, j]^2
    double row_form  # r[i] a[i, j] r[j]
    double triangles  # the trace of a^3


cdef struct MatrixSummary:
    double squares  # A^2
    double cubes  # A^3
    double triangles  # the trace of A^3
    double row_squares  # u^2
    double row_cubes  # u^3
    double row_by_squares  # u[i] A[i, j]^2
    double row_form  # u[i] A[i, j] u[j]


cdef inline MatrixSummary summarise_matrix(double n, const MatrixSums* a) noexcept nogil:
    """Needs n >= 3. For a matrix with equal row sums, the four row fields come out as 0."""
    cdef MatrixSummary s
    cdef double row_mean = a.total / n, mean = row_mean / (n - 1), unit = 1 / (n - 2)
    cdef double row_ss = a.row_squares - a.total * row_mean
    s.row_squares = row_ss * unit * unit
    s.row_cubes = (a.row_cubes - row_mean * (3 * row_ss + a.total * row_mean)) * unit * unit * unit
    s.row_form = 2 * s.row_cubes + unit * unit * (
        a.row_form - row_mean * (a.row_squares + row_ss) + mean * row_ss
    )
    s.row_by_squares = (
        (a.row_by_squares - row_mean * a.squares - 2 * mean * row_ss) * unit
        - 2 * s.row_form - (n - 4) * s.row_cubes
    )
    s.squares = a.squares - mean * a.total - 2 * row_ss * unit
    s.cubes = (
        a.cubes - 3 * mean * a.squares + 2 * mean * mean * a.total
        - 6 * (s.row_by_squares + s.row_form) - 2 * (n - 4) * s.row_cubes
    )
    s.triangles = (
        a.triangles - 3 * mean * (a.row_squares - a.squares) + 2 * (n - 2) * mean * mean * a.total
        + 6 * s.row_by_squares - 3 * (n - 4) * s.row_form + (6 * n - 16) * s.row_cubes
    )
    return s


cdef inline double mantel_variance(
    double n, const MatrixSummary* a, const MatrixSummary* b
) noexcept nogil:
    """4 (n - 2)² Σu² Σv² / (n - 1) + 2 ΣA² ΣB² / (n (n - 3)): the two parts are uncorrelated."""
    cdef double variance = 4 * (n - 2) * (n - 2) / (n - 1) * a.row_squares * b.row_squares
    return variance + 2 * a.squares * b.squares / (n * (n - 3)) if n > 3 else variance


cdef inline double mantel_third_cumulant(
    double n, const MatrixSummary* a, const MatrixSummary* b
) noexcept nogil:
    # Terms are grouped by how many distinct rows they span; spanK is one over the number of ways
    # to choose K rows, and 0 where there are not so many.
    cdef double span2 = 1 / (n * (n - 1)), span3 = span2 / (n - 2), weight = 2 * (n - 2)
    cdef double rows = weight * weight * weight * n * n * span3 * a.row_cubes * b.row_cubes
    if n < 4:
        return rows
    cdef double span4 = span3 / (n - 3)
    cdef double span5 = span4 / (n - 4) if n > 4 else 0
    cdef double span6 = span5 / (n - 5) if n > 5 else 0
    return (
        rows
        + 6 * weight * weight * (n - 1) * (n - 2) * span4 * a.row_form * b.row_form
        + 3 * weight * (4 * span2 + 20 * span3 + 52 * span4 + 64 * span5)
        * a.row_by_squares * b.row_by_squares
        + (4 * span2 + 24 * span3 + 56 * span4) * a.cubes * b.cubes
        + 8 * span3 * a.triangles * b.triangles
        + 24 * span4 * (a.cubes - a.triangles) * (b.cubes - b.triangles)
        + (48 * span5 + 64 * span6) * (2 * a.cubes - a.triangles) * (2 * b.cubes - b.triangles)
    )
