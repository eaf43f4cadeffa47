# The exact order of one column. Each value becomes a truncated key that carries the value's label;
# the network sorts the keys, and the few that collide are then ordered by their full values.

cdef enum:
    NARROW_LIMIT = 4096  # beyond this many values, 32-bit keys collide too often
    INSERTION_LIMIT = 12
    CACHED_ROWS = 1 << 17

cdef extern from *:
    const uint64_t WIDE_BASE "(1ULL << 61)"  # keeps a wide key a normal, positive double
    const int64_t INFINITE "(0x7FFLL << 52)"

cdef struct Column:
    const double* values
    const int32_t* labels  # of each value: the numbers below `count`, in any order
    const int32_t* slots  # where the value with each label is
    Py_ssize_t count
    int64_t lowest  # as `ordinal`s
    int64_t highest
    int64_t zeros

cdef struct Sorter:
    void* keys  # aligned, with room for the padding
    void* spare  # the same, for the network's own use
    void* bucket  # the same, for one bucket of a long column
    uint64_t* dealt
    int32_t* tables
    Prefetcher ahead
    double* gathered
    uint8_t* tied  # whether each sorted value equals the one before it
    int narrow_pause  # columns for which to skip 32-bit keys, because they just failed
    int bucket_pause  # the same for buckets, after two failures in a row
    bint bucket_failed
    Py_ssize_t moved  # values that had to be ordered again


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


cdef void find_range(Column* column) noexcept nogil:
    cdef const double* values = column.values
    cdef int64_t key, lowest = INT64_MAX, highest = -INT64_MAX, zeros = 0
    cdef Py_ssize_t i
    for i in range(column.count):
        key = ordinal(values[i])
        lowest = min(lowest, key)
        highest = max(highest, key)
        zeros += key == 0
    column.lowest, column.highest, column.zeros = lowest, highest, zeros


cdef inline double cells_per_unit(const Column* column, double cells) noexcept nogil:
    """The scale that spreads the column over `cells` equal cells, or 0 if its range allows none."""
    cdef double span = from_ordinal(column.highest) - from_ordinal(column.lowest)
    return (cells - 0.5) / span if 1e-290 < span < 1e290 else 0


ctypedef fused key_t:
    uint32_t
    uint64_t


cdef void run_network(Sorter* sorter, key_t* keys, Py_ssize_t count) noexcept nogil:
    cdef int width = sizeof(wide) // 8 if key_t is uint64_t else sizeof(narrow) // 4
    cdef Py_ssize_t i, size = padded_size(count, width), used = (count + width - 1) // width
    for i in range(count, size):
        keys[i] = <key_t>(WIDE_BASE * 3 if key_t is uint64_t else UINT32_MAX)
    if key_t is uint64_t:
        sort_network(<wide*>keys, size // width, used, <wide*>sorter.spare, &sorter.ahead)
    else:
        sort_network(<narrow*>keys, size // width, used, <narrow*>sorter.spare, &sorter.ahead)


cdef Py_ssize_t sort_keys(
    Sorter* sorter, key_t* keys, Py_ssize_t count, int label_bits, int32_t* order,
    uint8_t* collided
) noexcept nogil:
    """Sort the keys, write their labels, flag each that collides with the last, and count those."""
    cdef key_t mask = ((<key_t>1) << label_bits) - 1
    cdef Py_ssize_t i
    cdef key_t collisions = 0
    if key_t is uint64_t and needs_buckets(count):
        sort_by_buckets(sorter, <uint64_t*>keys, sorter.dealt, count, sorter.tables)
    else:
        run_network(sorter, keys, count)
    for i in range(count - 1):
        order[i] = <int32_t>(keys[i] & mask)
        collisions += ((keys[i] ^ keys[i + 1]) <= mask)
    if count:
        order[count - 1] = <int32_t>(keys[count - 1] & mask)
    if collisions:
        for i in range(1, count):
            collided[i] = (keys[i] ^ keys[i - 1]) <= mask
    return <Py_ssize_t>collisions


cdef Py_ssize_t sort_narrow(
    Sorter* sorter, const Column* column, double scale, int label_bits, int32_t* order
) noexcept nogil:
    cdef uint32_t* keys = <uint32_t*>sorter.keys
    cdef const double* values = column.values
    cdef const int32_t* labels = column.labels
    cdef double lowest = from_ordinal(column.lowest)
    cdef Py_ssize_t i, count = column.count
    for i in range(count):
        keys[i] = <uint32_t><int32_t>((values[i] - lowest) * scale) << label_bits | labels[i]
    return sort_keys(sorter, keys, count, label_bits, order, sorter.tied)


cdef Py_ssize_t sort_wide(
    Sorter* sorter, const Column* part, int label_bits, int32_t* order, uint8_t* collided
) noexcept nogil:
    cdef uint64_t* keys = <uint64_t*>sorter.keys
    cdef const double* values = part.values
    cdef const int32_t* labels = part.labels
    cdef uint64_t lowest = part.lowest
    cdef int dropped = max(0, bit_length(part.highest - lowest) + label_bits - 61)
    cdef Py_ssize_t i, count = part.count
    cdef double least = from_ordinal(part.lowest), whole = 2.0 ** 52
    cdef double scale = cells_per_unit(part, 1LL << min(60 - label_bits, 50))
    cdef uint64_t key
    for i in range(count):
        # Ordinals tell small values apart, and a linear scale tells apart clusters far from 0.
        key = (ordinal(values[i]) - lowest) >> dropped
        if scale:
            key += bits_of((values[i] - least) * scale + whole) - bits_of(whole)
        keys[i] = WIDE_BASE + (key << label_bits) + labels[i]
    return sort_keys(sorter, keys, count, label_bits, order, collided)


cdef void settle_run(
    Sorter* sorter, const Column* column, int label_bits, Py_ssize_t start, Py_ssize_t count,
    int32_t* order, bint gathered
) noexcept nogil:
    """Order the `count` colliding entries from `start` by their full values, and flag the ties."""
    cdef double* values = sorter.gathered + start
    cdef int32_t* labels = order + start
    cdef uint8_t* tied = sorter.tied + start
    cdef Column run = Column(values, labels, NULL, count, 0, 0, 0)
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


cdef void settle_runs(
    Sorter* sorter, const Column* column, int label_bits, Py_ssize_t start, Py_ssize_t stop,
    int32_t* order, bint gathered
) noexcept nogil:
    cdef Py_ssize_t first = next_run(sorter.tied, &start, stop)
    while first >= 0:
        settle_run(sorter, column, label_bits, first, start - first, order, gathered)
        first = next_run(sorter.tied, &start, stop)


cdef inline Py_ssize_t next_run(
    const uint8_t* flags, Py_ssize_t* cursor, Py_ssize_t stop
) noexcept nogil:
    """The first entry of the next run of flagged neighbours, or -1. Moves `cursor` to its end."""
    if cursor[0] + 1 >= stop:
        return -1
    cdef const uint8_t* found = <uint8_t*>memchr(flags + cursor[0] + 1, 1, stop - cursor[0] - 1)
    if found == NULL:
        return -1
    cdef const uint8_t* end = <uint8_t*>memchr(found, 0, flags + stop - found)
    cursor[0] = stop if end == NULL else end - flags
    return found - flags - 1


cdef bint only_ties_collided(
    Sorter* sorter, const Column* column, int32_t* order, Py_ssize_t collisions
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


cdef bint is_monotone(const Column* column, int32_t* order) noexcept nogil:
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


cdef Py_ssize_t sort_column(Sorter* sorter, const Column* column, int32_t* order) noexcept nogil:
    """Write the labels by ascending value, ties by ascending label.

    Returns how many values equal the one before. If there are any, `sorter.tied` flags them.
    """
    cdef const uint8_t* tied = sorter.tied
    cdef Py_ssize_t i, collisions, count = column.count
    cdef int32_t ties = 0
    cdef int label_bits = max(2, bit_length(count - 1))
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
    if not collisions:
        return 0
    sorter.tied[0] = False
    cdef bint many = collisions > count // 16
    if many and only_ties_collided(sorter, column, order, collisions):
        return collisions
    sorter.moved = 0
    settle_runs(sorter, column, label_bits, 0, count, order, many)
    if scale and sorter.moved > count // 16:
        sorter.narrow_pause = 32
    for i in range(count):
        ties += tied[i]
    return ties


cdef void sort_places(
    Sorter* sorter, int32_t* places, Py_ssize_t count, Py_ssize_t n, int32_t* order
) noexcept nogil:
    """Sort distinct places below n, and write where each came from."""
    cdef uint32_t* narrow_keys = <uint32_t*>sorter.keys
    cdef uint64_t* wide_keys = <uint64_t*>sorter.keys
    cdef int label_bits = bit_length(count)
    cdef Py_ssize_t i
    if count == 2:
        order[0], order[1] = places[0] > places[1], places[0] < places[1]
        places[0], places[1] = places[order[0]], places[order[1]]
    elif bit_length(n) + label_bits <= 32:
        for i in range(count):
            narrow_keys[i] = <uint32_t>places[i] << label_bits | <uint32_t>i
        sort_keys(sorter, narrow_keys, count, label_bits, order, sorter.tied)
        for i in range(count):
            places[i] = narrow_keys[i] >> label_bits
    else:
        for i in range(count):
            wide_keys[i] = WIDE_BASE + (<uint64_t>places[i] << label_bits) + i
        sort_keys(sorter, wide_keys, count, label_bits, order, sorter.tied)
        for i in range(count):
            places[i] = <int32_t>((wide_keys[i] - WIDE_BASE) >> label_bits)
