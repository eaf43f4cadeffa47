# One side of a rank test, x or y, as groups of tied rows, and the scores that it is tested by:
# orthonormal polynomials in each group's level, or class indicators.
from libc.math cimport sqrt
from libc.string cimport memset

from kernels.nulls.mantel cimport MatrixSummary, MatrixSums, summarise_matrix
from kernels.simd.vectors cimport across, clear, lanes, padded

cdef enum:
    X_DEGREE = 4
    Y_DEGREE = 3
    TIERS = 3  # nested sets of scores, of degree 1, 2 and all


cdef struct Polynomials:
    # Score a is the sum over i <= a of weights[a][i] (level^(i + 1) - means[i]). It has mean 0 and
    # mean square 1. Weights are 0 from `degree` on.
    int degree
    double means[X_DEGREE]
    double weights[X_DEGREE][X_DEGREE]


cdef struct Side:
    double n
    Py_ssize_t groups
    double* sizes
    double* levels
    bint nominal
    Polynomials scores
    bint summarised  # whether the two fields below are filled
    MatrixSummary projections[TIERS]  # on the span of each tier's scores
    double triples[X_DEGREE][X_DEGREE][X_DEGREE]  # mean products of three scores


cdef inline void power_sums(
    double* levels, double* weights, Py_ssize_t count, double* out
) noexcept nogil:
    """out[k] = the weighted sum of level^k, for k up to twice X_DEGREE."""
    cdef lanes sums[2 * X_DEGREE + 1]
    cdef lanes term, level
    cdef Py_ssize_t i, k
    clear(sums, 2 * X_DEGREE + 1, count)
    padded(levels, count)
    for i in range(padded(weights, count)):
        term, level = (<lanes*>weights)[i], (<lanes*>levels)[i]
        for k in range(2 * X_DEGREE + 1):
            sums[k] += term
            term *= level
    for k in range(2 * X_DEGREE + 1):
        out[k] = across(&sums[k])


cdef inline void orthonormalise(
    Polynomials* scores, const double* sums, int degree, const Polynomials* usual
) noexcept nogil:
    """Gram-Schmidt on `power_sums`. No score gets over twice the scale that it has in `usual`."""
    cdef double covariance[X_DEGREE]
    cdef double unit = 1 / sums[0], left, shared
    cdef int a, b, i
    memset(scores, 0, sizeof(Polynomials))
    for a in range(X_DEGREE):
        scores.means[a] = sums[a + 1] * unit
    for a in range(degree):
        for i in range(a + 1):
            covariance[i] = sums[a + i + 2] * unit - scores.means[a] * scores.means[i]
        left = covariance[a]
        for b in range(a):
            shared = 0
            for i in range(b + 1):
                shared += scores.weights[b][i] * covariance[i]
            left -= shared * shared
            for i in range(b + 1):
                scores.weights[a][i] -= shared * scores.weights[b][i]
        if usual != NULL:
            left = max(left, 0.25 / (usual.weights[a][a] * usual.weights[a][a]))
        elif not left > 1e-9 * covariance[a]:  # rounding would decide this score
            memset(scores.weights[a], 0, sizeof(scores.weights[a]))
            return
        scores.weights[a][a] = 1
        left = 1 / sqrt(left)
        for i in range(a + 1):
            scores.weights[a][i] *= left
        scores.degree = a + 1


cdef inline void set_midranks(Side* side) noexcept nogil:
    """Levels from `sizes`: twice the centred midranks, which are whole numbers."""
    cdef double below = -side.n
    cdef Py_ssize_t k
    for k in range(side.groups):
        side.levels[k] = below + side.sizes[k]
        below += 2 * side.sizes[k]


cdef inline void set_scores(Side* side, int degree) noexcept nogil:
    """Polynomials of at most that degree, from `sizes` and `levels`."""
    cdef double sums[2 * X_DEGREE + 1]
    power_sums(side.levels, side.sizes, side.groups, sums)
    orthonormalise(&side.scores, sums, <int>min(degree, side.groups - 1), NULL)
    side.summarised = False


cdef inline void scores_at(const Polynomials* scores, lanes level, lanes* out) noexcept nogil:
    cdef lanes centred[X_DEGREE]
    cdef lanes power = level
    cdef int a, i
    for a in range(X_DEGREE):
        centred[a] = power - scores.means[a]
        power *= level
        out[a] = scores.weights[a][0] * centred[0]
        for i in range(1, a + 1):
            out[a] += scores.weights[a][i] * centred[i]


cdef inline int tier_degree(const Polynomials* scores, int tier) noexcept nogil:
    return scores.degree if tier == TIERS - 1 else min(scores.degree, tier + 1)


cdef inline double dimension(const Side* side, int tier) noexcept nogil:
    return side.groups - 1 if side.nominal else tier_degree(&side.scores, tier)


cdef inline MatrixSummary summarise_projection(
    double n, double rank, double h2, double h3, double cubes, double form
) noexcept nogil:
    """For a projection H with zero row sums and diagonal h: sum h^2, sum h^3, sum H^3 and h'Hh."""
    cdef MatrixSums sums = MatrixSums(
        -rank, rank - h2, cubes - h3, h2, -h3, h3 - h2, form - h3, rank - 3 * h2 + 2 * h3
    )
    cdef MatrixSummary summary = summarise_matrix(n, &sums)
    # The diagonal, which a Mantel statistic leaves out, is a multiple of the row effects.
    cdef double scale = sqrt(n / 2)
    summary.row_by_squares *= scale
    summary.row_squares *= n / 2
    summary.row_form *= n / 2
    summary.row_cubes *= scale * n / 2
    return summary


cdef inline void summarise_classes(Side* side) noexcept nogil:
    cdef double n = side.n, rank = side.groups - 1, h2 = 0, h3 = 0, cubes = -1 / n, size, h
    cdef Py_ssize_t k
    for k in range(side.groups):
        size = side.sizes[k]
        h = 1 / size - 1 / n
        h2 += size * h * h
        h3 += size * h * h * h
        cubes += size * size * (h * h * h + 1 / (n * n * n))
    for k in range(TIERS):
        side.projections[k] = summarise_projection(n, rank, h2, h3, cubes, h2 - rank * rank / n)


cdef inline void summarise_polynomials(Side* side) noexcept nogil:
    cdef lanes f[X_DEGREE]
    cdef lanes triples[X_DEGREE][X_DEGREE][X_DEGREE]
    cdef lanes leverages[TIERS][2]
    cdef lanes size, h
    cdef Py_ssize_t i, a, b, c
    cdef double n = side.n, mean, cubes, form, trace
    cdef int tier, degree
    memset(triples, 0, sizeof(triples))
    memset(leverages, 0, sizeof(leverages))
    for i in range(padded(side.sizes, side.groups)):
        size = (<lanes*>side.sizes)[i]
        scores_at(&side.scores, (<lanes*>side.levels)[i], f)
        for a in range(X_DEGREE):
            for b in range(a + 1):
                for c in range(b + 1):
                    triples[a][b][c] += size * f[a] * f[b] * f[c]
        h = f[0] * f[0]
        for a in range(TIERS):
            leverages[a][0] += size * h * h
            leverages[a][1] += size * h * h * h
            h += f[1] * f[1] if a == 0 else f[2] * f[2] + f[3] * f[3]
    for a in range(X_DEGREE):
        for b in range(a + 1):
            for c in range(b + 1):
                mean = across(&triples[a][b][c]) / n
                side.triples[a][b][c] = side.triples[a][c][b] = side.triples[b][a][c] = mean
                side.triples[b][c][a] = side.triples[c][a][b] = side.triples[c][b][a] = mean
    for tier in range(TIERS):
        degree = tier_degree(&side.scores, tier)
        cubes = form = 0
        for a in range(degree):
            trace = 0
            for b in range(degree):
                trace += side.triples[a][b][b]
                for c in range(degree):
                    cubes += side.triples[a][b][c] * side.triples[a][b][c]
            form += trace * trace
        side.projections[tier] = summarise_projection(
            n, degree, across(&leverages[tier][0]) / (n * n),
            across(&leverages[tier][1]) / (n * n * n), cubes / n, form / n,
        )


cdef inline void summarise(Side* side) noexcept nogil:
    """Dear, and so left until some statistic is large enough to need its tail."""
    if side.summarised:
        return
    if side.nominal:
        summarise_classes(side)
    else:
        summarise_polynomials(side)
    side.summarised = True
