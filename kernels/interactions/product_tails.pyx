"""Two-sided p-values of many columns' products with one vector of residuals."""
from libc.math cimport INFINITY, M_LN2, exp, fabs, log, sqrt

from kernels.nulls.linear_tail cimport (
    Scores, condense_scores, describe_scores, log_linear_tail, log_sum
)
from kernels.nulls.special cimport log_normal_tail

import numpy as np

cdef enum:
    MOST_STEPS = 60


def log_tails(const double[::1] r, const double[:, ::1] columns, const double[::1] vector):
    """log P(|R| >= |r[j]|), where R correlates columns[j] with a shuffle of `vector`."""
    result = np.zeros(r.shape[0])
    cdef double[::1] out = result
    cdef Scores column, shuffled
    cdef Py_ssize_t j, n = vector.shape[0]
    with nogil:
        describe_scores(&shuffled, &vector[0], NULL, n)
        condense_scores(&shuffled)
        for j in range(r.shape[0]):
            describe_scores(&column, &columns[j, 0], NULL, n)
            if column.sd > 0 and shuffled.sd > 0:
                out[j] = min(log_linear_tail(r[j], &column, &shuffled), 0)
    return result


cdef double log_saddlepoint(
    const double* a, double sign, const double* chances, Py_ssize_t n, double u, double variance
) noexcept nogil:
    """log P(sign Σ a (y − p) >= u > 0), for independent y that are 1 with the chances p.

    K(t) = Σ log(1 − p + p exp(t a)) − t a p. Where K'(t) = u, the tail is the normal one at
    Barndorff-Nielsen's r* = w + log(t √K''(t) / w) / w, with w² = 2 (t u − K(t)). Near the end of
    the range r* falls away, and Chernoff's bound exp(−w² / 2) takes over.
    """
    cdef double tilt, low = 0, high = INFINITY, largest = 0, reach = 0
    cdef double slope, grown, total, chance, mean, cumulant, product, root
    cdef Py_ssize_t i, _
    for i in range(n):
        slope = sign * a[i]
        largest = max(largest, fabs(slope))
        reach += slope * ((slope > 0) - chances[i])
    if u > reach * (1 + 1e-9):
        return -INFINITY
    tilt = min(u / variance, 3 / largest)
    for _ in range(MOST_STEPS):
        mean = variance = cumulant = 0
        product = 1
        for i in range(n):
            slope = sign * a[i]
            grown = chances[i] * exp(min(tilt * slope, 200))
            total = 1 - chances[i] + grown
            chance = grown / total
            mean += slope * (chance - chances[i])
            variance += slope * slope * chance * (1 - chance)
            cumulant += max(tilt * slope - 200, 0) - tilt * slope * chances[i]
            product *= total
            if not 1e-100 < product < 1e100:  # one logarithm serves many rows
                cumulant, product = cumulant + log(product), 1
        root = sqrt(max(2 * (tilt * u - cumulant - log(product)), 1e-300))
        if (mean - u) * (mean - u) < 1e-7 * variance or variance < 1e-12 * largest * largest:
            break
        low, high = (tilt, high) if mean < u else (low, tilt)
        tilt = min(tilt + (u - mean) / variance, 3 * tilt)
        if not low < tilt < high:
            tilt = (low + high) / 2
    return min(
        log_normal_tail(root + log(max(tilt * sqrt(variance), 1e-300) / root) / root),
        -root * root / 2,
    )


def log_binary_tails(
    const double[::1] u, const double[:, ::1] columns, const double[::1] chances, double body
):
    """log P(|Σ columns[j] (y − chances)| >= |u[j]|), which is normal up to a z of `body`."""
    result = np.zeros(u.shape[0])
    cdef double[::1] out = result
    cdef const double* a
    cdef double variance
    cdef Py_ssize_t i, j, n = chances.shape[0]
    with nogil:
        for j in range(u.shape[0]):
            a, variance = &columns[j, 0], 0
            for i in range(n):
                variance += a[i] * a[i] * chances[i] * (1 - chances[i])
            if u[j] * u[j] > body * body * variance > 0:
                out[j] = min(0, log_sum(
                    log_saddlepoint(a, 1, &chances[0], n, fabs(u[j]), variance),
                    log_saddlepoint(a, -1, &chances[0], n, fabs(u[j]), variance),
                ))
            elif variance > 0:
                out[j] = M_LN2 + log_normal_tail(fabs(u[j]) / sqrt(variance))
    return result
