# The exact order of one column. Each value becomes a truncated key that carries the value's label;
# the network sorts the keys, and the few that collide are then ordered by their full values.
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from kernels.ordering.bucketing cimport Output, needs_buckets, sort_by_buckets
from kernels.ordering.sorter cimport (
    MANY, NARROW_LIMIT, WIDE_BASE, Sorter, label_bits_for, next_run, run_network, write_order
)
from kernels.ordering.values cimport (
    Values, bit_length, bits_of, cells_per_unit, find_range, from_ordinal, ordinal
)

cdef enum:
    INSERTION_LIMIT = 12
    CACHED_ROWS = 1 << 17


cdef inline Py_ssize_t sort_narrow_keys(
    Sorter* sorter, Py_ssize_t count, int label_bits, int32_t* order
) noexcept nogil:
    """Sort `sorter.keys`, and do as `write_order`."""
    run_network(sorter, <uint32_t*>sorter.keys, count)
    return write_order(<uint32_t*>sorter.keys, count, label_bits, order, sorter.tied)


cdef inline Py_ssize_t sort_wide_keys(
    Sorter* sorter, Py_ssize_t count, uint64_t top, int label_bits, int32_t* order,
    uint8_t* collided
) noexcept nogil:
    """The same for keys of WIDE_BASE + (up to `top` << label_bits) + label. They are lost."""
    cdef uint64_t* keys = <uint64_t*>sorter.keys
    if not needs_buckets(count):
        run_network(sorter, keys, count)
        return write_order(keys, count, label_bits, order, collided)
    memset(collided + 1, 0, <uint32_t>(count - 1))
    return sort_by_buckets(
        sorter, keys, sorter.dealt, count, WIDE_BASE, WIDE_BASE + (top + 1 << label_bits) - 1,
        Output(label_bits, order, collided), sorter.tables,
    )


cdef struct KeyScale:
    double tiny  # magnitudes below this are spaced evenly, not by their exponents
    uint64_t lowest  # the least `log_scaled` value
    int dropped  # bits of those
    double least  # value
    double scale  # of the linear part, or 0


cdef inline int64_t log_scaled(double value, double tiny) noexcept nogil:
    """`ordinal`, without the thousand exponents near 0 that would leave most keys unused."""
    cdef int64_t magnitude = bits_of(fabs(value) + tiny) - bits_of(tiny)
    cdef int64_t sign = bits_of(value) >> 63
    return (magnitude ^ sign) - sign


cdef inline uint64_t wide_key(double value, KeyScale by) noexcept nogil:
    """A log scale tells small values apart, and a linear one tells apart clusters far from 0."""
    cdef uint64_t key = (log_scaled(value, by.tiny) - by.lowest) >> by.dropped
    cdef double whole = 2.0 ** 52
    if by.scale:
        key += bits_of((value - by.least) * by.scale + whole) - bits_of(whole)
    return key


cdef inline Py_ssize_t sort_narrow(
    Sorter* sorter, const Values* column, double scale, int label_bits, int32_t* order
) noexcept nogil:
    cdef uint32_t* keys = <uint32_t*>sorter.keys
    cdef const double* values = column.values
    cdef const int32_t* labels = column.labels
    cdef double lowest = from_ordinal(column.lowest)
    cdef Py_ssize_t i, count = column.count
    for i in range(count):
        keys[i] = <uint32_t><int32_t>((values[i] - lowest) * scale) << label_bits | labels[i]
    return sort_narrow_keys(sorter, count, label_bits, order)


cdef inline Py_ssize_t sort_wide(
    Sorter* sorter, const Values* part, int label_bits, int32_t* order, uint8_t* collided
) noexcept nogil:
    cdef uint64_t* keys = <uint64_t*>sorter.keys
    cdef const double* values = part.values
    cdef const int32_t* labels = part.labels
    cdef Py_ssize_t i, count = part.count
    cdef double most = from_ordinal(part.highest)
    cdef KeyScale by
    by.least = from_ordinal(part.lowest)
    by.scale = cells_per_unit(part, 1LL << min(60 - label_bits, 50))
    by.tiny = (most - by.least) * 2.0 ** -32 if by.scale and by.least <= 0 <= most else 0
    by.lowest = log_scaled(by.least, by.tiny)
    by.dropped = max(0, bit_length(log_scaled(most, by.tiny) - by.lowest) + label_bits - 61)
    for i in range(count):
        keys[i] = WIDE_BASE + (wide_key(values[i], by) << label_bits) + labels[i]
    # One more, in case only the loop's arithmetic is fused.
    return sort_wide_keys(sorter, count, wide_key(most, by) + 1, label_bits, order, collided)


cdef inline void settle_run(
    Sorter* sorter, const Values* column, int label_bits, Py_ssize_t start, Py_ssize_t count,
    int32_t* order, bint gathered
) noexcept nogil:
    """Order the `count` colliding entries from `start` by their full values, and flag the ties."""
    cdef double* values = sorter.gathered + start
    cdef int32_t* labels = order + start
    cdef uint8_t* tied = sorter.tied + start
    cdef Values run = Values(values, labels, NULL, count, 0, 0)
    cdef Py_ssize_t i, j
    cdef int32_t label
    cdef double value
    cdef int descents = 0
    for i in range(0 if gathered else count):
        values[i] = column.values[column.slots[labels[i]]]
    for i in range(1, count):
        descents += values[i] < values[i - 1]
    if descents:
        sorter.moved += count
        if count > INSERTION_LIMIT:
            # The run's range is smaller than the column's, so its own keys tell more apart.
            find_range(&run)
            if sort_wide(sorter, &run, label_bits, labels, tied):
                settle_runs(sorter, column, label_bits, start, start + count, order, False)
            else:
                memset(tied + 1, 0, count - 1)
            return
        for i in range(1, count):
            value, label, j = values[i], labels[i], i
            while j and values[j - 1] > value:
                values[j], labels[j] = values[j - 1], labels[j - 1]
                j -= 1
            values[j], labels[j] = value, label
    for i in range(1, count):
        tied[i] = values[i] == values[i - 1]


cdef inline void settle_runs(
    Sorter* sorter, const Values* column, int label_bits, Py_ssize_t start, Py_ssize_t stop,
    int32_t* order, bint gathered
) noexcept nogil:
    cdef Py_ssize_t first = next_run(sorter.tied, &start, stop)
    while first >= 0:
        settle_run(sorter, column, label_bits, first, start - first, order, gathered)
        first = next_run(sorter.tied, &start, stop)


cdef inline bint only_ties_collided(
    Sorter* sorter, const Values* column, int32_t* order, Py_ssize_t collisions
) noexcept nogil:
    """Check all collisions in one sweep, which beats visiting each run when there are many."""
    cdef double* values = sorter.gathered
    cdef const uint8_t* collided = sorter.tied
    cdef Py_ssize_t i, count = column.count
    cdef int32_t* wanted = <int32_t*>sorter.keys
    cdef Py_ssize_t listed = 0
    cdef int distinct = 0
    if count > CACHED_ROWS and collisions < count // 4:  # each value fetched is two cache misses
        for i in range(count - 1):
            wanted[listed] = <int32_t>i
            listed += collided[i] | collided[i + 1]
        wanted[listed] = <int32_t>count - 1
        for i in range(listed + 1):
            values[wanted[i]] = column.values[column.slots[order[wanted[i]]]]
    else:
        for i in range(count):
            values[i] = column.values[column.slots[order[i]]]
    for i in range(1, count):
        distinct += collided[i] & (values[i] != values[i - 1])
    return distinct == 0


cdef inline bint is_monotone(const Values* column, int32_t* order) noexcept nogil:
    """Whether the values rise or fall throughout, as an index or a time does. Writes the order."""
    cdef const double* values = column.values
    cdef const int32_t* labels = column.labels
    cdef Py_ssize_t i, last = column.count - 1
    cdef int64_t rises = 0, falls = 0
    if min(ordinal(values[0]), ordinal(values[last])) != column.lowest:
        return False
    for i in range(last):
        rises += values[i] < values[i + 1]
        falls += values[i] > values[i + 1]
    if rises == last:
        memcpy(order, labels, 4 * column.count)
    elif falls == last:
        for i in range(column.count):
            order[i] = labels[last - i]
    return rises == last or falls == last


cdef inline Py_ssize_t sort_column(
    Sorter* sorter, const Values* column, int32_t* order
) noexcept nogil:
    """Write the labels by ascending value, ties by ascending label.

    Returns how many values equal the one before. If there are any, `sorter.tied` flags them.
    """
    cdef Py_ssize_t ties, collisions, count = column.count
    cdef int label_bits = label_bits_for(count)
    cdef double scale = 0
    if is_monotone(column, order):
        return 0
    if sorter.narrow_pause:
        sorter.narrow_pause -= 1
    elif count <= NARROW_LIMIT:
        scale = cells_per_unit(column, 1 << (32 - label_bits))
    if scale:
        collisions = sort_narrow(sorter, column, scale, label_bits, order)
    else:
        collisions = sort_wide(sorter, column, label_bits, order, sorter.tied)
    ties = settle_collisions(sorter, column, order, collisions)
    if scale and sorter.moved > count // MANY:
        sorter.narrow_pause = 32
    return ties


cdef inline Py_ssize_t settle_collisions(
    Sorter* sorter, const Values* column, int32_t* order, Py_ssize_t collisions
) noexcept nogil:
    """After `write_order`, finish as `sort_column` does. Reads values only through `slots`."""
    cdef const uint8_t* tied = sorter.tied
    cdef Py_ssize_t i, count = column.count
    cdef int32_t ties = 0
    cdef bint many = collisions > count // MANY
    sorter.moved = 0
    if not collisions:
        return 0
    sorter.tied[0] = False
    if many and only_ties_collided(sorter, column, order, collisions):
        return collisions
    settle_runs(sorter, column, label_bits_for(count), 0, count, order, many)
    for i in range(count):
        ties += tied[i]
    return ties


cdef inline void sort_positions(
    Sorter* sorter, int32_t* positions, Py_ssize_t count, Py_ssize_t n, int32_t* order
) noexcept nogil:
    """Sort distinct positions below n, and write where each came from."""
    cdef uint32_t* short_keys = <uint32_t*>sorter.keys
    cdef uint64_t* wide_keys = <uint64_t*>sorter.keys
    cdef int label_bits = bit_length(count)
    cdef Py_ssize_t i
    if count == 2:
        order[0], order[1] = positions[0] > positions[1], positions[0] < positions[1]
        positions[0], positions[1] = positions[order[0]], positions[order[1]]
    elif bit_length(n) + label_bits <= 32:
        for i in range(count):
            short_keys[i] = <uint32_t>positions[i] << label_bits | <uint32_t>i
        sort_narrow_keys(sorter, count, label_bits, order)
        for i in range(count):
            positions[i] = short_keys[i] >> label_bits
    else:
        for i in range(count):
            wide_keys[i] = WIDE_BASE + (<uint64_t>positions[i] << label_bits) + i
        sort_wide_keys(sorter, count, n, label_bits, order, sorter.tied)
        memcpy(short_keys, positions, 4 * count)
        for i in range(count):
            positions[i] = short_keys[order[i]]
