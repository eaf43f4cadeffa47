# The correlations between the scores of two margins.
from libc.stdint cimport int32_t
from libc.string cimport memset

from kernels.ordering.tie_blocks cimport Column
from kernels.rank_tests.margins cimport Margin, is_flipped, set_tie_free
from kernels.rank_tests.scores cimport (
    TIERS, X_DEGREE, Y_DEGREE, Polynomials, Side, orthonormalise, power_sums, tier_degree
)
from kernels.rank_tests.terms cimport Correlations, joint_third_moment, third_moment
from kernels.simd.vectors cimport ZEROS, across, clear, lanes, padded


cdef struct PowerSums:
    lanes of[X_DEGREE + 1][Y_DEGREE]  # u^(a + 1) v^(b + 1); in the last row, v^(b + 1) alone


cdef struct Table:
    double squares[TIERS]  # each tier's sum of squared correlations
    bint exposed  # whether the next field is filled
    double exposed_squares[TIERS]  # as `squares`, with the variances of a censored y's rows
    Correlations r  # polynomials with polynomials
    Correlations powers  # the covariances of the powers of the levels, from which those come
    double (*sums)[X_DEGREE]  # each class with polynomials
    double cubes  # classes with classes: see `observed_third_moment`
    # The response at each listed row of x, and where that is among its own rows (NULL: in step).
    double* y_values
    const int32_t* y_labels
    const int32_t* partners
    double* values  # these four are scratch space
    int32_t* labels
    int32_t* chain
    int32_t* heads


cdef inline void pair_rows(
    Table* table, const Margin* x, const Margin* y, const int32_t* partners
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double* values = table.values
    cdef const double* levels = y.values
    table.partners, table.y_values, table.y_labels = partners, y.values, y.labels
    if partners == NULL:
        return
    table.y_values, table.y_labels = table.values, table.labels
    if y.side.nominal:
        for i in range(x.listed):
            table.labels[i] = y.labels[partners[i]]
    else:
        for i in range(x.listed):
            values[i] = levels[partners[i]]


cdef inline void correlate_tie_free(
    Table* table, Margin* x, const Margin* y, const Column* column
) noexcept nogil:
    """Without ties on either side, `index` is y's ranks in the order of x: nothing is looked up."""
    cdef const int32_t* index = column.index
    cdef Py_ssize_t i, n = y.listed
    cdef double* values = table.values
    set_tie_free(x, n, X_DEGREE)
    x.flipped, x.unlisted, table.exposed = is_flipped(column), -1, False
    if x.flipped:
        for i in range(n):
            values[i] = 2.0 * index[n - 1 - i] + (1 - n)
    else:
        for i in range(n):
            values[i] = 2.0 * index[i] + (1 - n)
    correlate(table, x, y, x.side.levels, values)


cdef inline void fill_table(
    Table* table, Margin* x, const Margin* y, bint by_exposure
) noexcept nogil:
    """`by_exposure` allows for a feature that changes how long rows are followed."""
    table.exposed = by_exposure
    if x.side.nominal and y.side.nominal:
        cross_classes(table, x, &y.side)
    elif x.side.nominal:
        sum_by_class(table, x, x, y, x.labels, table.y_values)
        square_by_class(table, &x.side, &y.side)
        if by_exposure:
            expose_classes(table, x, y)
    elif y.side.nominal:
        sum_by_class(table, x, y, x, table.y_labels, x.values)
        square_by_class(table, &y.side, &x.side)
    else:
        correlate(table, x, y, x.values, table.y_values)
        if by_exposure:
            expose_scores(table, x, y)


cdef inline void add_powers(PowerSums* sums, lanes u, lanes v) noexcept nogil:
    cdef lanes powers[Y_DEGREE]
    cdef lanes power = u
    cdef int a, b
    for b in range(Y_DEGREE):
        powers[b] = powers[b - 1] * v if b else v
        sums.of[X_DEGREE][b] += powers[b]
    for a in range(X_DEGREE):
        for b in range(Y_DEGREE):
            sums.of[a][b] += power * powers[b]
        power *= u


cdef inline void correlate(
    Table* table, Margin* x, const Margin* y, double* u, double* v
) noexcept nogil:
    """From the levels of x and y at the listed rows, with a row in each lane."""
    cdef PowerSums sums
    cdef double totals[X_DEGREE + 1][Y_DEGREE]
    cdef Py_ssize_t i, a, b
    clear(&sums.of[0][0], (X_DEGREE + 1) * Y_DEGREE, x.side.n)
    padded(v, x.listed)
    for i in range(padded(u, x.listed)):
        add_powers(&sums, (<lanes*>u)[i], (<lanes*>v)[i])
    for a in range(X_DEGREE + 1):
        for b in range(Y_DEGREE):
            totals[a][b] = across(&sums.of[a][b])
    centre(table, x, &y.side.scores, &totals[0][0], 1)
    standardise(table, &x.side.scores, &y.side.scores)


cdef inline PowerSums shuffled_sums(
    const Margin* x, const int32_t* positions, const lanes* y
) noexcept nogil:
    """With a permutation in each lane."""
    cdef PowerSums sums
    cdef Py_ssize_t i
    clear(&sums.of[0][0], (X_DEGREE + 1) * Y_DEGREE, x.side.n)
    for i in range(x.listed):
        add_powers(&sums, x.values[i] - ZEROS, y[positions[i] if positions else i])
    return sums


cdef inline void centre(
    Table* table, const Margin* x, const Polynomials* g, const double* totals, Py_ssize_t stride
) noexcept nogil:
    """From the listed rows' sums, laid out as PowerSums, to covariances over all rows."""
    cdef double rest, unit = 1 / x.side.n
    cdef double level = x.side.levels[x.unlisted] if x.unlisted >= 0 else 0
    cdef Py_ssize_t a, b
    for b in range(Y_DEGREE):
        rest = g.means[b] - totals[(X_DEGREE * Y_DEGREE + b) * stride] * unit
        for a in range(X_DEGREE):
            rest *= level
            table.powers[a][b] = rest + (
                totals[(a * Y_DEGREE + b) * stride] * unit - x.side.scores.means[a] * g.means[b]
            )


cdef inline void standardise(
    Table* table, const Polynomials* f, const Polynomials* g
) noexcept nogil:
    cdef Correlations half
    cdef double total
    cdef Py_ssize_t i, a, b
    for a in range(X_DEGREE):
        for b in range(Y_DEGREE):
            total = f.weights[a][0] * table.powers[0][b]
            for i in range(1, a + 1):
                total += f.weights[a][i] * table.powers[i][b]
            half[a][b] = total
    table.squares[1] = table.squares[2] = 0
    for a in range(X_DEGREE):
        for b in range(Y_DEGREE):
            total = g.weights[b][0] * half[a][0]
            for i in range(1, b + 1):
                total += g.weights[b][i] * half[a][i]
            table.r[a][b] = total
            table.squares[1 if a < 2 and b < 2 else 2] += total * total
    table.squares[0] = table.r[0][0] * table.r[0][0]
    table.squares[2] += table.squares[1]


cdef inline void expose_scores(Table* table, Margin* x, const Margin* y) noexcept nogil:
    """Standardise again with rows weighted by their exposure.

    That gives the variance of a sum of martingale residuals, however x affects the censoring.
    """
    cdef double sums[2 * X_DEGREE + 1]
    cdef Polynomials scores
    cdef Py_ssize_t i, count = x.listed
    cdef double* exposures = y.exposures
    if x.unlisted >= 0:
        exposures = x.spare
        exposures[count], x.values[count] = y.total_exposure, x.side.levels[x.unlisted]
        for i in range(count):
            exposures[i] = y.exposures[table.partners[i]]
            exposures[count] -= exposures[i]
        count += 1
    power_sums(x.values, exposures, count, sums)
    orthonormalise(&scores, sums, x.side.scores.degree, &x.side.scores)
    cdef Table weighted = table[0]
    standardise(&weighted, &scores, &y.side.scores)
    table.exposed_squares = weighted.squares


cdef inline void sum_by_class(
    Table* table, const Margin* x, const Margin* classes, const Margin* ordered,
    const int32_t* labels, const double* values
) noexcept nogil:
    """Each class's mean of each score of the ordered margin."""
    cdef const Polynomials* scores = &ordered.side.scores
    cdef const Side* side = &classes.side
    cdef double rest[X_DEGREE]
    cdef double power, level = 0
    cdef double* sums
    cdef Py_ssize_t i, k, a
    if ordered == x and x.unlisted >= 0:  # no score changes if unlisted rows' powers are taken off
        level = x.side.levels[x.unlisted]
    memset(table.sums, 0, side.groups * sizeof(table.sums[0]))
    rest[0] = level
    for a in range(1, X_DEGREE):
        rest[a] = rest[a - 1] * level
    for i in range(x.listed):
        sums, power = table.sums[labels[i]], values[i]
        for a in range(X_DEGREE):
            sums[a] += power - rest[a]
            power *= values[i]
    if classes == x and x.unlisted >= 0:
        for a in range(X_DEGREE):
            power = side.n * scores.means[a]
            for k in range(side.groups):
                power -= table.sums[k][a]
            table.sums[x.unlisted][a] = power
    for k in range(side.groups):
        sums = table.sums[k]
        for a in range(X_DEGREE):
            sums[a] = sums[a] / side.sizes[k] + (rest[a] - scores.means[a])
        for a in range(X_DEGREE - 1, -1, -1):
            sums[a] *= scores.weights[a][a]
            for i in range(a):
                sums[a] += scores.weights[a][i] * sums[i]


cdef inline void expose_classes(Table* table, Margin* x, const Margin* y) noexcept nogil:
    """What `expose_scores` is to an ordered feature."""
    cdef double* exposure = x.spare
    cdef double own, rest = y.total_exposure, mean = y.total_exposure / y.side.n
    cdef Py_ssize_t i
    memset(exposure, 0, x.side.groups * sizeof(double))
    for i in range(x.listed):
        own = y.exposures[table.partners[i] if table.partners else i]
        exposure[x.labels[i]] += own
        rest -= own
    if x.unlisted >= 0:
        exposure[x.unlisted] = rest
    table.exposed_squares[0] = 0
    for i in range(x.side.groups):
        own = max(exposure[i] / (x.side.sizes[i] * mean), 1)
        table.exposed_squares[0] += x.side.sizes[i] * table.sums[i][0] ** 2 / (own * x.side.n)


cdef inline void square_by_class(
    Table* table, const Side* classes, const Side* ordered
) noexcept nogil:
    cdef Py_ssize_t k, a
    cdef double total = 0
    for a in range(X_DEGREE):
        for k in range(classes.groups):
            total += classes.sizes[k] * table.sums[k][a] * table.sums[k][a]
        table.squares[min(a, TIERS - 1)] = total / classes.n


cdef inline void cross_classes(Table* table, Margin* x, const Side* y) noexcept nogil:
    """Pearson's contingency statistic over n, visiting only the cells that hold rows."""
    cdef double* counts = x.spare
    cdef double n = y.n, squares = 0, cubes = 0, rest, ratio
    cdef Py_ssize_t i, k, label
    memset(counts, 0, x.side.groups * sizeof(double))
    for label in range(y.groups):
        table.heads[label] = -1
    for i in range(x.listed):
        table.chain[i], table.heads[table.y_labels[i]] = table.heads[table.y_labels[i]], <int32_t>i
    for label in range(y.groups):
        i, rest = table.heads[label], y.sizes[label]
        while i >= 0:
            counts[x.labels[i]] += 1
            i, rest = table.chain[i], rest - 1
        if x.unlisted >= 0:
            ratio = n * rest / (x.side.sizes[x.unlisted] * y.sizes[label])
            squares, cubes = squares + rest * ratio, cubes + rest * ratio * ratio
        i = table.heads[label]
        while i >= 0:
            k = x.labels[i]
            ratio = n * counts[k] / (x.side.sizes[k] * y.sizes[label])
            squares, cubes = squares + counts[k] * ratio, cubes + counts[k] * ratio * ratio
            counts[k], i = 0, table.chain[i]
    table.squares[0], table.cubes = squares / n - 1, (cubes - 3 * squares) / n + 2


cdef inline double observed_third_moment(
    Table* table, const Side* x, const Side* y, int tier
) noexcept nogil:
    """Under independence, of the tier's products of scores, weighted by their correlations."""
    cdef const Side* classes = x if x.nominal else y
    cdef const Side* ordered = y if x.nominal else x
    cdef int degree = tier_degree(&ordered.scores, tier)
    cdef double total = 0
    cdef Py_ssize_t k
    if ordered.nominal:
        return table.cubes
    if not classes.nominal:
        return joint_third_moment(x, y, table.r, degree, tier_degree(&y.scores, tier))
    for k in range(classes.groups):
        total += classes.sizes[k] * third_moment(ordered, table.sums[k], degree)
    return total / classes.n
