# A column's values before they are ordered, and their range.
from libc.math cimport isnan
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from kernels.simd.vectors cimport LANES, across, keep_scalar, lane_of, lanes, lanes_max, lanes_min


cdef extern from *:
    const int64_t INFINITE "(0x7FFLL << 52)"  # the ordinal of inf

cdef enum:
    # Values whose addresses are all loaded before any is stored to. One at a time, each load would
    # wait on the store before it, which takes up to three times as long.
    HAND = 8
    CHAINS = 2  # of running minima, so that one need not wait for another


cdef struct Values:
    const double* values
    const int32_t* labels  # of each value: the numbers below `count`, in any order
    const int32_t* slots  # where the value with each label is
    Py_ssize_t count
    int64_t lowest  # as `ordinal`s
    int64_t highest


cdef inline int64_t bits_of(double value) noexcept nogil:
    cdef int64_t bits = 0
    memcpy(&bits, &value, 8)
    return bits


cdef inline int64_t ordinal(double value) noexcept nogil:
    """An integer in the same order as the value. Both zeros give 0, and NaN lies beyond ±inf."""
    cdef int64_t bits = bits_of(value), sign = bits >> 63
    return (bits & INT64_MAX ^ sign) - sign


cdef inline double from_ordinal(int64_t bits) noexcept nogil:
    cdef double value = 0
    cdef int64_t magnitude = -bits if bits < 0 else bits
    memcpy(&value, &magnitude, 8)
    return -value if bits < 0 else value


cdef inline int bit_length(uint64_t value) noexcept nogil:
    cdef int bits = 0, shift = 32
    while shift:
        if value >> shift:
            value >>= shift
            bits += shift
        shift >>= 1
    return bits + <int>value


cdef inline void invert(const int32_t* order, Py_ssize_t count, int32_t* places) noexcept nogil:
    """places[order[i]] = i."""
    cdef uint32_t hand[HAND]
    cdef Py_ssize_t i, k
    for i in range(count // HAND):
        for k in range(HAND):
            keep_scalar()
            hand[k] = order[i * HAND + k]
        for k in range(HAND):
            places[hand[k]] = <int32_t>(i * HAND + k)
    for i in range(count - count % HAND, count):
        places[order[i]] = <int32_t>i


cdef inline void find_range(Values* column) noexcept nogil:
    """A NaN takes the range beyond ±INFINITE."""
    cdef const double* values = column.values
    cdef const lanes* vectors = <const lanes*>values
    cdef lanes least[CHAINS]
    cdef lanes most[CHAINS]
    cdef lanes sizes[CHAINS]  # only to find NaN, which the other two may pass over
    cdef int64_t key, lowest = INT64_MAX, highest = -INT64_MAX
    cdef Py_ssize_t i, k, rounds = column.count // (CHAINS * LANES)
    if rounds:
        for k in range(CHAINS):
            least[k] = most[k] = vectors[k]
            sizes[k] = vectors[k] * vectors[k]
        for i in range(1, rounds):
            for k in range(CHAINS):
                least[k] = lanes_min(least[k], vectors[i * CHAINS + k])
                most[k] = lanes_max(most[k], vectors[i * CHAINS + k])
                sizes[k] += vectors[i * CHAINS + k] * vectors[i * CHAINS + k]
        for k in range(1, CHAINS):
            least[0], most[0] = lanes_min(least[0], least[k]), lanes_max(most[0], most[k])
            sizes[0] += sizes[k]
        for k in range(LANES):
            lowest = min(lowest, ordinal(lane_of(least, k)))
            highest = max(highest, ordinal(lane_of(most, k)))
        if isnan(across(sizes)):
            lowest, highest = -INT64_MAX, INT64_MAX
    for i in range(rounds * CHAINS * LANES, column.count):
        key = ordinal(values[i])
        lowest, highest = min(lowest, key), max(highest, key)
    column.lowest, column.highest = lowest, highest


cdef inline double scale_for(double span, double cells) noexcept nogil:
    return (cells - 0.5) / span if 1e-290 < span < 1e290 else 0


cdef inline double cells_per_unit(const Values* column, double cells) noexcept nogil:
    """The scale that spreads the column over `cells` equal cells, or 0 if its range allows none."""
    return scale_for(from_ordinal(column.highest) - from_ordinal(column.lowest), cells)
