# A column's values before they are ordered, and their range.
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcpy


cdef extern from *:
    const int64_t INFINITE "(0x7FFLL << 52)"  # the ordinal of inf

cdef enum:
    # Values whose addresses are all loaded before any is stored to. One at a time, each load would
    # wait on the store before it, which takes up to three times as long.
    HAND = 8


cdef struct Values:
    const double* values
    const int32_t* labels  # of each value: the numbers below `count`, in any order
    const int32_t* slots  # where the value with each label is
    Py_ssize_t count
    int64_t lowest  # as `ordinal`s
    int64_t highest
    int64_t zeros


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


cdef inline void find_range(Values* column) noexcept nogil:
    cdef const double* values = column.values
    cdef int64_t key, lowest = INT64_MAX, highest = -INT64_MAX, zeros = 0
    cdef Py_ssize_t i
    for i in range(column.count):
        key = ordinal(values[i])
        lowest = min(lowest, key)
        highest = max(highest, key)
        zeros += key == 0
    column.lowest, column.highest, column.zeros = lowest, highest, zeros


cdef inline double scale_for(double span, double cells) noexcept nogil:
    return (cells - 0.5) / span if 1e-290 < span < 1e290 else 0


cdef inline double cells_per_unit(const Values* column, double cells) noexcept nogil:
    """The scale that spreads the column over `cells` equal cells, or 0 if its range allows none."""
    return scale_for(from_ordinal(column.highest) - from_ordinal(column.lowest), cells)
