# The omnibus test's terms: their tails, their combination, and the pattern that they show.
from libc.math cimport INFINITY, M_LN2, exp, log, log1p, sqrt
from libc.stdint cimport int8_t

from kernels.nulls.mantel cimport mantel_third_cumulant, mantel_variance
from kernels.nulls.special cimport log_normal_tail, log_skewed_tail
from kernels.rank_tests.scores cimport TIERS, X_DEGREE, Y_DEGREE, Side, dimension, summarise


cdef extern from *:
    const double BEND_FROM "0.75"  # the share of the least possible log p-value

cdef enum:
    XI = TIERS  # the terms are one for each tier of scores, and then ξ
    TERMS = TIERS + 1

cdef enum:  # positions in pyscreen.measures.measure.PATTERNS
    INCREASING = 1
    DECREASING = 2
    CURVED = 3
    SPREAD = 4
    IRREGULAR = 5
    CLASSES = 6

ctypedef double[X_DEGREE][Y_DEGREE] Correlations  # between each score of x and each score of y


cdef struct Weights:
    double of[TERMS]
    double log_of[TERMS]


cdef inline Weights as_weights(weights) except *:
    """From a sequence with a positive weight for each term."""
    cdef Weights described
    cdef int term
    if len(weights) != TERMS:
        raise ValueError("there must be one weight for each term")
    for term in range(TERMS):
        described.of[term] = weights[term]
        described.log_of[term] = log(described.of[term])
    return described


cdef inline double combine_terms(
    const double* log_p, const Weights* weights, int* winner
) noexcept nogil:
    """The weighted Šidák log p-value: p = 1 - Π(1 - w m), where m is the least p / w of the terms.

    A term that does not apply is NaN. The product is built up as p / m, which does not underflow.
    """
    cdef double least = INFINITY, m, p_over_m = 0
    cdef int term, count = 0
    winner[0] = 0
    for term in range(TERMS):
        count += log_p[term] == log_p[term]
        if log_p[term] - weights.log_of[term] < least:
            least, winner[0] = log_p[term] - weights.log_of[term], term
    if count < 2:
        return log_p[winner[0]] if count else 0
    m = exp(least)
    for term in range(TERMS):
        if log_p[term] == log_p[term]:
            p_over_m += weights.of[term] * (1 - p_over_m * m)
    return min(least + log(p_over_m), 0)


cdef inline double log_squares_tail(double squares, Side* x, Side* y, int tier) noexcept nogil:
    """For a tier's sum of squared correlations, from its exact permutation moments."""
    cdef double n = x.n, df = dimension(x, tier) * dimension(y, tier), variance
    cdef double excess = squares - df / (n - 1)
    if tier and excess * (n - 1) < sqrt(2 * df):  # too ordinary to beat the first term
        return 0
    summarise(x)
    summarise(y)
    variance = mantel_variance(n, &x.projections[tier], &y.projections[tier])
    if not variance * n * n > 1e-6:  # every permutation gives the same sum
        return 0
    return log_skewed_tail(
        excess / sqrt(variance),
        mantel_third_cumulant(n, &x.projections[tier], &y.projections[tier])
        / (variance * sqrt(variance)),
    )


cdef inline double log_chi_square_tail(double chi2, double df) noexcept nogil:
    """A chi-square on k df has mean k, variance 2k and skewness √(8 / k)."""
    if df == 1:
        return M_LN2 + log_normal_tail(sqrt(chi2))
    return log_skewed_tail((chi2 - df) / sqrt(2 * df), sqrt(8 / df))


cdef inline double log_deviance_tail(double chi2, double df, double shift) noexcept nogil:
    """A chi-square tail, with the excess of Pearson's statistic turned into a Poisson deviance.

    `shift` is the distance from the origin times the null's skewness in that direction. Three
    moments of the sum average over all directions, and so understate the far tail of a skewed one.
    """
    cdef double excess = chi2 - df
    if shift > 1e-4:  # the deviance of a count of (1 + s) m, over its Pearson term s² m
        excess *= 2 * ((1 + shift) * log1p(shift) - shift) / (shift * shift)
    return log_chi_square_tail(df + excess, df)


cdef inline double above_floor(double log_p, double floor) noexcept nogil:
    """Bend a log p-value that nears the least possible one, keeping the order.

    The hyperbola meets the identity with slope 1 at BEND_FROM * floor, and tends to `floor`.
    """
    cdef double room = (1 - BEND_FROM) * floor
    if not log_p < BEND_FROM * floor:
        return log_p
    return floor - room * room / (log_p - floor + 2 * room)


cdef inline double third_moment(const Side* side, const double* weights, int degree) noexcept nogil:
    """Of a weighted sum of the side's scores."""
    cdef double total = 0
    cdef int a, b, c
    for a in range(degree):
        for b in range(degree):
            for c in range(degree):
                total += side.triples[a][b][c] * weights[a] * weights[b] * weights[c]
    return total


cdef inline double joint_third_moment(
    const Side* x, const Side* y, Correlations r, int x_degree, int y_degree
) noexcept nogil:
    """Of the sum of r[a][b] times score a of x times score b of y, if the two are independent."""
    cdef double total = 0, inner
    cdef double mixed[Y_DEGREE][Y_DEGREE]
    cdef double once[Y_DEGREE]
    cdef int a, b, c, d, e, f
    for a in range(x_degree):
        for d in range(y_degree):
            for f in range(y_degree):
                mixed[d][f] = 0
        for c in range(x_degree):
            for f in range(y_degree):
                once[f] = 0
                for e in range(x_degree):
                    once[f] += x.triples[a][c][e] * r[e][f]
                for d in range(y_degree):
                    mixed[d][f] += r[c][d] * once[f]
        for b in range(y_degree):
            inner = 0
            for d in range(y_degree):
                for f in range(y_degree):
                    inner += y.triples[b][d][f] * mixed[d][f]
            total += r[a][b] * inner
    return total


cdef inline int8_t name_pattern(Correlations r, double noise, int winner, double xi) noexcept nogil:
    """`noise` is the mean of a squared correlation under the null."""
    cdef double curved = 0, spread = 0, monotone = r[0][0] * r[0][0]
    cdef int a, b
    for a in range(X_DEGREE):
        if a and r[a][0]:
            curved += r[a][0] * r[a][0] - noise
        for b in range(1, Y_DEGREE):
            if r[a][b]:
                spread += r[a][b] * r[a][b] - noise
    if winner == XI and monotone + curved + spread < xi:
        return IRREGULAR
    # A tight trend in y shows in each of its higher scores too, so these count for less.
    if winner == 0 or monotone >= max(curved, spread / Y_DEGREE):
        return INCREASING if r[0][0] > 0 else DECREASING
    return CURVED if curved >= spread / Y_DEGREE else SPREAD
