# A batch of columns as scores: what `scoring` writes and the conditional tests read.
#
# Column j has a row header[j] of the fields below, and owns the entries from header[j, START] on in
# `positions` and in each row of `values`. Its COUNT scores have mean 0 and mean square 1 over the
# OBSERVED rows. If fewer are LISTED, the others share the scores zeros[j], and `values` holds the
# listed rows' scores less those. Otherwise the rows that are not listed are missing.
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t

from kernels.nulls.linear_tail cimport Scores, condense_scores, describe_scores
from kernels.simd.vectors cimport LANES, ZEROS, across, clear, lanes

cdef enum:
    START = 0
    OBSERVED = 1
    LISTED = 2
    COUNT = 3
    SIGN = 4  # -1 if these are the scores of -x
    CONTINUOUS = 5  # 1 if hardly any of x's values tie
    FIELDS = 6
    MOST_SCORES = 4


cdef struct Batch:
    int64_t* header
    int32_t* positions  # ascending within a column
    double* values
    double* zeros
    Py_ssize_t columns, degree, stride


cdef struct Scored:  # one column
    Py_ssize_t observed, listed, count, stride
    int64_t sign
    bint is_continuous
    int32_t* positions
    double* values
    double* zeros


cdef inline Batch open_batch(batch) except *:
    """Valid as long as the arrays of `batch`, a `pyscreen.stats.scores.Batch`, live."""
    cdef int64_t[:, ::1] header = batch.header
    cdef int32_t[::1] positions = batch.positions
    cdef double[:, ::1] values = batch.values, zeros = batch.zeros
    return Batch(
        &header[0, 0], &positions[0], &values[0, 0], &zeros[0, 0],
        header.shape[0], values.shape[0], values.shape[1],
    )


cdef inline Scored scored_at(const Batch* batch, Py_ssize_t j) noexcept nogil:
    cdef const int64_t* header = batch.header + j * FIELDS
    return Scored(
        header[OBSERVED], header[LISTED], header[COUNT], batch.stride, header[SIGN],
        header[CONTINUOUS], batch.positions + header[START], batch.values + header[START],
        batch.zeros + j * MOST_SCORES,
    )


cdef inline Scored begun(Batch* batch, Py_ssize_t j) noexcept nogil:
    """An empty column j, which follows the one before it. `finish` records it."""
    cdef int64_t* header = batch.header + j * FIELDS
    cdef int a
    header[START] = header[START - FIELDS] + header[LISTED - FIELDS] if j else 0
    header[OBSERVED] = header[LISTED] = header[COUNT] = header[CONTINUOUS] = 0
    header[SIGN] = 1
    for a in range(MOST_SCORES):
        batch.zeros[j * MOST_SCORES + a] = 0
    return scored_at(batch, j)


cdef inline void finish(Batch* batch, Py_ssize_t j, const Scored* x) noexcept nogil:
    cdef int64_t* header = batch.header + j * FIELDS
    header[OBSERVED], header[LISTED] = x.observed, x.listed
    header[COUNT], header[SIGN], header[CONTINUOUS] = x.count, x.sign, x.is_continuous


cdef inline double dot(const double* a, const double* b, Py_ssize_t size) noexcept nogil:
    cdef lanes even = ZEROS, odd = ZEROS
    cdef Py_ssize_t i, pairs = size // (2 * LANES)
    for i in range(pairs):
        even += (<const lanes*>a)[2 * i] * (<const lanes*>b)[2 * i]
        odd += (<const lanes*>a)[2 * i + 1] * (<const lanes*>b)[2 * i + 1]
    even += odd
    cdef double total = across(&even)
    for i in range(pairs * 2 * LANES, size):
        total += a[i] * b[i]
    return total


cdef inline void sum_powers(const double* values, Py_ssize_t size, double* sums) noexcept nogil:
    """Of the values and of their squares."""
    cdef lanes parts[4]
    cdef lanes even, odd
    cdef Py_ssize_t i, pairs = size // (2 * LANES)
    clear(parts, 4, size)
    for i in range(pairs):
        even, odd = (<const lanes*>values)[2 * i], (<const lanes*>values)[2 * i + 1]
        parts[0] += even
        parts[1] += odd
        parts[2] += even * even
        parts[3] += odd * odd
    even, odd = parts[0] + parts[1], parts[2] + parts[3]
    sums[0], sums[1] = across(&even), across(&odd)
    for i in range(pairs * 2 * LANES, size):
        sums[0] += values[i]
        sums[1] += values[i] * values[i]


cdef inline double standardise(double* values, Py_ssize_t size, double least) noexcept nogil:
    """Returns the variance that the values had. If it is not above `least`, they become 0.

    Their mean must not be many times their standard deviation.
    """
    cdef double sums[2]
    cdef Py_ssize_t i
    sum_powers(values, size, sums)
    cdef double mean = sums[0] / size, variance = sums[1] / size - mean * mean, scale = 0
    if variance > least + 1e-13 * mean * mean:
        scale = 1 / sqrt(variance)
    for i in range(size):
        values[i] = (values[i] - mean) * scale
    return variance if scale else 0


cdef inline void spread_out(
    const Scored* x, Py_ssize_t a, double missing, double* out, Py_ssize_t n
) noexcept nogil:
    """Score a at each of the n positions."""
    cdef const double* values = x.values + a * x.stride
    cdef double zero = x.zeros[a], unlisted = zero if x.listed < x.observed else missing
    cdef Py_ssize_t i
    if x.listed == n:
        for i in range(n):
            out[i] = values[i]
        return
    for i in range(n):
        out[i] = unlisted
    for i in range(x.listed):
        out[x.positions[i]] = values[i] + zero


cdef inline void describe_raw(
    const Scored* x, Py_ssize_t a, Py_ssize_t n, double* cells, double* ones, Scores* shape
) noexcept nogil:
    """Over n rows, with a missing cell at the mean. Both arrays have n + 1 cells."""
    cdef Py_ssize_t i
    for i in range(x.listed):
        cells[i] = x.values[a * x.stride + i]
    cells[x.listed], ones[x.listed] = 0, n - x.listed
    describe_scores(shape, cells, ones, x.listed + (n > x.listed))
    condense_scores(shape)
    ones[x.listed] = 1
