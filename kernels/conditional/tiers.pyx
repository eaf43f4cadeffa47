"""From the p-value of each pair of scores to those of the omnibus's terms, and its pattern."""
from libc.math cimport INFINITY, NAN, exp, expm1, log, log1p
from libc.stdint cimport int8_t
from libc.string cimport memset

from kernels.rank_tests.scores cimport X_DEGREE, Y_DEGREE
from kernels.rank_tests.terms cimport (
    TERMS, Correlations, Weights, as_weights, combine_terms, name_pattern
)


cdef inline double log_sidak(double least, double count) noexcept nogil:
    """For the smallest of `count` p-values: 1 − (1 − p)^count. NaN if there are none."""
    if count < 2:
        return least if count else NAN
    if least < -30:
        return least + log(count)
    return log(-expm1(count * log1p(-exp(least))))


def combine_pairs(
    const double[:, :, :] r, const double[:, :, :] log_p, const double[:] df,
    const Py_ssize_t[:, ::1] tiers, weights, double[:] combined, float[:, :] terms,
    int8_t[:] pattern
):
    """Pair (a, b) belongs to term tiers[a, b]. A column whose first term is absent gets inf."""
    cdef Weights weighting = as_weights(weights)
    cdef double least[TERMS]
    cdef double counts[TERMS]
    cdef Correlations shown
    cdef Py_ssize_t j, a, b, term
    cdef int winner
    with nogil:
        for j in range(r.shape[0]):
            memset(least, 0, sizeof(least))
            memset(counts, 0, sizeof(counts))
            memset(shown, 0, sizeof(shown))
            for a in range(r.shape[1]):
                for b in range(r.shape[2]):
                    if log_p[j, a, b] == log_p[j, a, b]:
                        term = tiers[a, b]
                        counts[term] += 1
                        least[term] = min(least[term], log_p[j, a, b])
                        if a < X_DEGREE and b < Y_DEGREE:
                            shown[a][b] = r[j, a, b]
            for term in range(TERMS):
                least[term] = log_sidak(least[term], counts[term]) if counts[0] else NAN
                terms[j, term] = <float>least[term]
            combined[j], pattern[j] = INFINITY, 0
            if counts[0]:
                combined[j] = combine_terms(least, &weighting, &winner)
                pattern[j] = name_pattern(shown, 1 / df[j], winner, 0)
