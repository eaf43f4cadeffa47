# The two-sided permutation p-value of the correlation r between two lists of scores, that is, of a
# linear statistic: the sum of a[i] b[pi(i)]. It never rises with |r|.
#
# Most columns need only the exact first four cumulants. Where a few rows carry much of the variance
# or the statistic moves in coarse steps, a p-value under about 0.05 also reads the scores.
#
# Below, z = r √(n - 1) has mean 0 and variance 1 over the permutations. The thresholds were set by
# simulation: benchmarks/study_nulls.py and tests/test_linear_tail.py measure the levels they give.
from libc.math cimport INFINITY, M_LN2, M_SQRT1_2, erfc, exp, fabs, log, log1p, sqrt

from kernels.nulls.special cimport log_normal_tail, log_skewed_tail
from kernels.simd.vectors cimport LANES, ZEROS, across, clear, lanes


cdef extern from *:
    const double BODY "1.9"  # the z up to which a rough p-value will do
    const double ONE_ROW_SHARE "0.4"  # of the variance, from which a row gets a tail of its own
    const double NEGLIGIBLE "4.0"  # the gap in log p at which the light side is dropped
    const double HALF_WAY "4.0"  # bins are even in d / (HALF_WAY + d), at d sds from the mean
    # Four cumulants describe the tail between these bounds, which are shares of n.
    const double MOST_KURTOSIS "0.35"  # on the product of the two kurtoses
    const double LEAST_EXCESS "(-0.1)"  # on the product of the two excess kurtoses
    const double MOST_SKEWNESS "0.1"  # on the squared product of the two skewnesses
    # Two values have kurtosis = skewness² + 1. Scores below this line count as two-valued.
    const double TWO_VALUED_SLOPE "1.15"
    const double TWO_VALUED_INTERCEPT "1.5"

cdef enum:
    BINS_A_SIDE = 5
    BINS = 11  # with one for values at the mean, so that a change of sign only mirrors them
    MOST_ATOMS = 22
    FEWEST_ROWS = 8  # for cumulants to describe a tail
    MOST_TILTS = 80
    LONG_LIST = 32  # values, from which it pays to sum them by vectors


cdef struct Scores:
    double n
    double mean
    double sd  # the root mean square about the mean
    double skewness
    double kurtosis  # 3 for a normal law
    const double* values
    const double* counts  # NULL if each value stands once
    Py_ssize_t size
    # Set by `condense_scores`: a few standardised values that stand for them all.
    int atoms
    double nodes[MOST_ATOMS]
    double masses[MOST_ATOMS]
    double step  # the typical gap between neighbouring values; until condensed, a bound on it


cdef inline void set_shape(Scores* s, double n, double skewness, double kurtosis) noexcept nogil:
    """Enough for `log_linear_tail` wherever `needs_values` is false."""
    s.n, s.skewness, s.kurtosis = n, skewness, kurtosis
    s.step = sqrt(4 + skewness * skewness)  # that of two values
    s.atoms = 0


cdef inline void describe_scores(
    Scores* s, const double* values, const double* counts, Py_ssize_t size
) noexcept nogil:
    """The values may come in any order, and must outlive `s` unless it is condensed."""
    cdef double n = 0, total = 0, second = 0, third = 0, fourth = 0, count, gap
    cdef Py_ssize_t i, vectors = size // LANES if size >= LONG_LIST else 0
    cdef lanes sums[5]
    cdef lanes weights, gaps
    clear(sums, 5, size)
    for i in range(vectors):
        weights = (<const lanes*>counts)[i] if counts else ZEROS + 1
        sums[0] += weights
        sums[1] += weights * ((<const lanes*>values)[i] - values[0])
    if vectors:
        n, total = across(sums), across(sums + 1)
    for i in range(vectors * LANES, size):
        count = counts[i] if counts else 1
        n += count
        total += count * (values[i] - values[0])
    s.mean = values[0] + total / n
    for i in range(vectors):
        gaps = (<const lanes*>values)[i] - s.mean
        weights = ((<const lanes*>counts)[i] if counts else ZEROS + 1) * gaps * gaps
        sums[2] += weights
        sums[3] += weights * gaps
        sums[4] += weights * gaps * gaps
    if vectors:
        second, third, fourth = across(sums + 2), across(sums + 3), across(sums + 4)
    for i in range(vectors * LANES, size):
        gap = values[i] - s.mean
        count = (counts[i] if counts else 1) * gap * gap
        second += count
        third += count * gap
        fourth += count * gap * gap
    s.values, s.counts, s.size, s.sd = values, counts, size, sqrt(second / n)
    if second > 0:
        set_shape(s, n, third / (second * s.sd), fourth * n / (second * second))
    else:
        set_shape(s, n, 0, 0)


cdef struct Bin:  # of distances from the mean
    double count
    double total
    double squares
    double nearest
    double farthest


cdef inline void fill_bins(Bin* bins, const Scores* s) noexcept nogil:
    """Bins in ascending order, half on each side of the mean, that widen away from it."""
    cdef double reach[2]
    cdef double unit = 1 / s.sd, distance, count
    cdef Py_ssize_t i, k, side
    cdef Bin* home
    reach[0] = reach[1] = 1e-9
    for i in range(s.size):
        distance = (s.values[i] - s.mean) * unit
        reach[0], reach[1] = max(reach[0], -distance), max(reach[1], distance)
    for k in range(2):
        reach[k] = (BINS_A_SIDE - 1e-6) * (HALF_WAY + reach[k]) / reach[k]
    for k in range(BINS):
        bins[k] = Bin(0, 0, 0, INFINITY, 0)
    for i in range(s.size):
        count = s.counts[i] if s.counts else 1
        distance = (s.values[i] - s.mean) * unit
        side = (distance > 1e-9) - (distance < -1e-9)
        distance = fabs(distance)
        k = 1 + <Py_ssize_t>(reach[side > 0] * distance / (HALF_WAY + distance))
        home = bins + (BINS_A_SIDE + side * k)
        home.count += count
        home.total += count * distance
        home.squares += count * distance * distance
        home.nearest, home.farthest = min(home.nearest, distance), max(home.farthest, distance)


cdef inline void add_atom(Scores* s, double node, double mass) noexcept nogil:
    s.nodes[s.atoms], s.masses[s.atoms] = node, mass
    s.atoms += 1


cdef inline void condense_scores(Scores* s) noexcept nogil:
    """Worth calling once for scores that many columns share; otherwise it is done on demand."""
    if s.atoms or not s.sd > 0:
        return
    cdef Bin bins[BINS]
    fill_bins(bins, s)
    cdef double below = 0, edge = 0, gaps = 0, weights = 0
    cdef double side, mean, variance, slack, inner, outer_mass, share, gap, width
    cdef Py_ssize_t k
    cdef Bin* b
    for k in range(BINS):
        b = bins + k
        if b.count == 0:
            continue
        side = 1 if k > BINS_A_SIDE else -1
        share, gap = below * (s.n - below), min(side * b.nearest, side * b.farthest) - edge
        gaps += share * gap * gap
        weights += share * gap
        mean, width = b.total / b.count, b.farthest - b.nearest
        variance, slack = b.squares / b.count - mean * mean, b.farthest - mean
        if width < 1e-6 or variance <= 0:
            add_atom(s, side * mean, b.count)
        else:
            # Two atoms keep the bin's mean and variance. One at its far end errs on the safe side.
            inner = mean - variance / slack
            outer_mass = b.count * variance / (variance + slack * slack)
            add_atom(s, side * inner, b.count - outer_mass)
            add_atom(s, side * b.farthest, outer_mass)
            share = below + (outer_mass if side < 0 else b.count - outer_mass)
            share *= (s.n - share) * (b.farthest - inner)
            weights += share
            if inner - b.nearest < 1e-3 * width:  # the bin holds just two values
                gaps += share * width
        below += b.count
        edge = max(side * b.nearest, side * b.farthest)
    s.step = gaps / weights


cdef inline double log_sum(double first, double second) noexcept nogil:
    return max(first, second) + log1p(exp(-fabs(first - second)))


cdef inline double squared_skewness(const Scores* a, const Scores* b) noexcept nogil:
    """Of the statistic, whose skewness is exactly γ_a γ_b √(n - 1) / (n - 2)."""
    return (a.skewness * b.skewness) ** 2 * (a.n - 1) / ((a.n - 2) * (a.n - 2))


cdef inline double excess_kurtosis(const Scores* a, const Scores* b) noexcept nogil:
    """Of the statistic; like its skewness, exact (Pitman 1937)."""
    cdef double n = a.n, ways = n * (n - 2) * (n - 3)
    return (
        ((n + 1) * (a.kurtosis - 3) + 6) * ((n + 1) * (b.kurtosis - 3) + 6) * (n - 1) - 6 * ways
    ) / (ways * (n + 1))


cdef inline double log_moment_tail(double z, const Scores* a, const Scores* b) noexcept nogil:
    """A gamma law for the skewness, stretched to the kurtosis.

    A gamma law has an excess kurtosis of 1.5 γ². What remains, if negative, is that of a symmetric
    beta law with z² <= reach, -6 / (reach + 2), whose normal deviate is about
    √(-(reach - 1.5) log(1 - z² / reach)).
    """
    cdef double n = a.n, skewness = sqrt(squared_skewness(a, b))
    cdef double excess = excess_kurtosis(a, b) - 1.5 * skewness * skewness
    cdef double square = z * z, reach, share, log_p
    if excess < -1e-9:  # a symmetric beta law, as in the t test
        reach = -6 / excess - 2
        # If it would end short of |r| = 1, it goes on as a normal law.
        share = min(square / reach, 0.4 + 0.5 * reach / n if reach < n - 1 else 1 - 1e-15)
        square = (reach - 1.5) * (max(square / reach - share, 0) - log1p(-share))
    else:
        square *= (2 + excess) / (1 + sqrt(1 + excess * square / 3))
    z = sqrt(square)
    if skewness < 1e-6:
        log_p = M_LN2 + log_normal_tail(z)
    else:
        log_p = log_normal_tail(z + skewness / 6 * (square - 1))  # the light side, Cornish-Fisher
        log_p = log_sum(log_p, log_skewed_tail(z, skewness))
    return log_p if log_p > -n else max(log_p, -n * log(n))


cdef inline double log_saddle_tail(
    double z, double sign, const Scores* fixed, const Scores* drawn, double floor
) noexcept nogil:
    """log P(sign Z >= z), or `floor` if that is more, were one side drawn with replacement.

    With K the cumulant generating function, w = √(2 (t K'(t) - K(t))) and u = t √K''(t), the tail
    at K'(t) is the normal one at Barndorff-Nielsen's r* = w + log(u / w) / w. That is found at
    tilts t that do not depend on z, and its running maximum is interpolated: no more steps than
    solving for the tilt, and the tail stays monotone.
    """
    cdef double unit = sign / sqrt(fixed.n), highest = 0, lowest = 0, largest = 0
    cdef double tilt = 0, variance = 1, last_mean = 0, last_root = 0
    cdef double cumulant, mean, root, slope, top, term, total, first, second
    cdef int i, j, _
    for j in range(drawn.atoms):
        highest, lowest = max(highest, drawn.nodes[j]), min(lowest, drawn.nodes[j])
    for i in range(fixed.atoms):
        slope = unit * fixed.nodes[i]
        largest = max(largest, slope * highest, slope * lowest)
    for _ in range(MOST_TILTS):
        tilt += max(min(0.8 / sqrt(variance), 1 / largest), 0.25 * tilt)
        cumulant = mean = variance = 0
        for i in range(fixed.atoms):
            slope = unit * fixed.nodes[i]
            top = highest if slope > 0 else lowest
            total = first = second = 0
            for j in range(drawn.atoms):
                term = drawn.masses[j] * exp(tilt * slope * (drawn.nodes[j] - top))
                total += term
                first += term * drawn.nodes[j]
                second += term * drawn.nodes[j] * drawn.nodes[j]
            first /= total
            cumulant += fixed.masses[i] * (log(total / drawn.n) + tilt * slope * top)
            mean += fixed.masses[i] * slope * first
            variance += fixed.masses[i] * slope * slope * (second / total - first * first)
        if not (variance > 1e-9 and tilt * mean > cumulant):
            break
        root = sqrt(2 * (tilt * mean - cumulant))
        root = max(last_root, root + log(tilt * sqrt(variance) / root) / max(root, 1))
        if mean >= z:
            last_root += (root - last_root) * (z - last_mean) / (mean - last_mean)
            break
        last_mean, last_root = mean, root
        if log_normal_tail(root) < floor:
            break
    return max(log_normal_tail(last_root), floor)


cdef inline double log_one_row_tail(double z, const Scores* a, const Scores* b) noexcept nogil:
    """If one row holds much of a's variance, the tail follows b, which a saddlepoint would blur.

    With s that row's share, z is about √s b[k] + √(1 - s) N(0, 1), for a row k drawn at random.
    """
    cdef int k, top = 0
    for k in range(a.atoms):
        if fabs(a.nodes[k]) > fabs(a.nodes[top]):
            top = k
    cdef double share = a.nodes[top] * a.nodes[top] / (a.n - 1), total = 0, centre
    if share < ONE_ROW_SHARE:
        return -INFINITY
    cdef double blur = M_SQRT1_2 / sqrt(max(1 - share, 1e-12))
    for k in range(b.atoms):
        centre = sqrt(share) * fabs(b.nodes[k]) + 1e-5
        total += b.masses[k] * (erfc((z - centre) * blur) + erfc((z + centre) * blur))
    return log(0.5 * total / b.n) if total > 0 else -INFINITY


cdef inline bint is_lumpy(const Scores* a, const Scores* b) noexcept nogil:
    """Whether single rows weigh so much that four cumulants do not describe the tail."""
    return (
        a.n < FEWEST_ROWS
        or a.kurtosis * b.kurtosis > MOST_KURTOSIS * a.n
        or (a.kurtosis - 3) * (b.kurtosis - 3) < LEAST_EXCESS * a.n
        or (a.skewness * b.skewness) ** 2 > MOST_SKEWNESS * a.n
    )


cdef inline double moment_reach(const Scores* a, const Scores* b) noexcept nogil:
    """The z up to which the moments suffice: further out, the size of a step begins to tell."""
    return BODY if is_lumpy(a, b) else max(BODY, 0.5 * sqrt(a.n) / (a.step * b.step + 1e-9))


cdef inline bint needs_values(double r, const Scores* a, const Scores* b) noexcept nogil:
    cdef double z = fabs(r) * sqrt(a.n - 1)
    return z > BODY and z > moment_reach(a, b)


cdef inline double two_valued_step(const Scores* s) noexcept nogil:
    """The gap between the two values, if the moments say that there are hardly more; else 0."""
    cdef double square = s.skewness * s.skewness
    return sqrt(4 + square) if s.kurtosis < TWO_VALUED_SLOPE * square + TWO_VALUED_INTERCEPT else 0


cdef inline double log_body_tail(double z, const Scores* a, const Scores* b) noexcept nogil:
    cdef double square = z * z
    if is_lumpy(a, b):
        z = max(z - 0.5 * two_valued_step(a) * two_valued_step(b) / sqrt(a.n), 0)
    else:  # Edgeworth's terms of order 1/n: κ₄ He₃(z) / 24 + κ₃² He₅(z) / 72
        z -= z * (
            excess_kurtosis(a, b) * (square - 3) * (1.0 / 24)
            + squared_skewness(a, b) * (15 + square * (square - 10)) * (1.0 / 72)
        )
    return M_LN2 + log_normal_tail(z)


cdef inline double log_condensed_tail(double z, const Scores* a, const Scores* b) noexcept nogil:
    cdef Scores fixed = a[0] if a.kurtosis > b.kurtosis else b[0]
    cdef Scores drawn = b[0] if a.kurtosis > b.kurtosis else a[0]
    condense_scores(&fixed)
    condense_scores(&drawn)
    # The continuity correction: z moves in steps of about step_a step_b / √n.
    cdef double inner = max(z - 0.5 * fixed.step * drawn.step / sqrt(a.n), 0)
    if not is_lumpy(a, b):
        return log_moment_tail(inner, a, b)
    cdef double sign = 1 if a.skewness * b.skewness > 0 else -1
    cdef double heavy = log_saddle_tail(inner, sign, &fixed, &drawn, -INFINITY)
    cdef double light = log_saddle_tail(inner, -sign, &fixed, &drawn, heavy - NEGLIGIBLE)
    return max(
        log_sum(heavy, light),
        log_one_row_tail(inner, &fixed, &drawn),
        log_one_row_tail(inner, &drawn, &fixed),
    )


cdef inline double log_linear_tail(double r, const Scores* a, const Scores* b) noexcept nogil:
    """log P(|R| >= |r|) over permutations. Both sides have the same n."""
    if a.n < 3 or not fabs(r) > 0:
        return 0
    # Each range of z starts from where the last one ended, so that the whole is monotone.
    cdef double z = min(fabs(r), 1) * sqrt(a.n - 1), log_p = log_body_tail(min(z, BODY), a, b)
    if z <= BODY:
        return log_p
    cdef double reach = moment_reach(a, b)
    if reach > BODY:
        log_p = min(log_p, log_moment_tail(min(z, reach), a, b))
    return log_p if z <= reach else min(log_p, log_condensed_tail(z, a, b))
