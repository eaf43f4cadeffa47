# Logarithms of the upper tails of the normal and gamma laws, which do not underflow.
from libc.math cimport M_LN2, M_PI, M_SQRT1_2, erfc, exp, fabs, lgamma, log, log1p, sqrt


cdef inline double log_normal_tail(double z) noexcept nogil:
    if -2.5 < z < 4:  # a least-squares rational fit, good to 5e-9 and much quicker
        return -M_LN2 - z * (
            0.7978845594082553 + z * (0.8394239642644986 + z * (0.43139267885010907 + z * (
                0.12971287876097284 + z * (0.023744146986507363 + z * (
                    0.002477991758105299 + z * 0.00011451257574521968)))))
        ) / (
            1 + z * (0.6531196470787926 + z * (0.23457356192518322 + z * (
                0.045240119118392166 + z * (0.004989055367480642 + z * (
                    0.00022559684793346116 + z * 1.351570598742508e-07)))))
        )
    if z < 30:
        return log(0.5 * erfc(z * M_SQRT1_2))
    # φ(z) over Laplace's continued fraction for Mills's ratio.
    return -0.5 * z * z - log((z + 1 / (z + 2 / (z + 3 / z))) * sqrt(2 * M_PI))


cdef inline double log_gamma_tail(double shape, double x) noexcept nogil:
    """The regularised upper incomplete gamma function, to about seven digits. For small shapes."""
    if x <= 0:
        return 0
    cdef double front = shape * log(x) - x - lgamma(shape + 1), term = 1, total = 1
    cdef int k = 0
    if x < shape + 3:  # P(a, x) = x^a e^-x / Γ(a + 1) Σ x^k / ((a + 1) ... (a + k))
        while term > 1e-12 * total:
            k += 1
            term *= x / (shape + k)
            total += term
        return log1p(-exp(front) * total)
    # Legendre's Γ(a, x) = x^a e^-x / (x + 1 - a - 1 (1 - a) / (x + 3 - a - 2 (2 - a) / ...)).
    total = x + 25 - shape
    for k in range(12, 0, -1):
        total = x + 2 * k - 1 - shape - k * (k - shape) / total
    return front + log(shape / total)


cdef inline double log_skewed_tail(double z, double skewness) noexcept nogil:
    """log P(Z >= z) for the standardised gamma law of that skewness; the normal if it is <= 0.

    The law has shape a = 4 / γ², and z stands at x = a (1 + t), where t = z γ / 2.
    """
    if not skewness > 0:
        return log_normal_tail(z)
    cdef double t = 0.5 * z * skewness, root
    if t <= -1:
        return 0
    if skewness > 3:
        return log_gamma_tail(4 / (skewness * skewness), 4 * (1 + t) / (skewness * skewness))
    # Barndorff-Nielsen's r* = w + log(z / w) / w, with w² = 2a (t - log(1 + t)); by its series in t
    # where that would cancel.
    if fabs(t) < 0.01:
        root = z * (1 - t * (1.0 / 3 - t * (7.0 / 36 - t * 73.0 / 540)))
        return log_normal_tail(root + skewness * (1.0 / 6 - t / 72))
    root = sqrt(2 * (t - log(1 + t))) / fabs(t)
    return log_normal_tail(z * root - log(root) / (z * root))
