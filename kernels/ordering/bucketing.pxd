# Many 64-bit keys, dealt into short buckets by their leading bits. Within a bucket, 32 bits tell
# nearly all keys apart, so the buckets are sorted by narrow keys, one bucket in each lane.
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from kernels.ordering.network cimport lanes_to_spaced_runs, runs_to_lanes, sort_each_lane
from kernels.ordering.sorter cimport (
    MANY, NARROW_LIMIT, WIDE_BASE, Sorter, label_bits_for, next_run, run_network, write_order
)
from kernels.ordering.values cimport HAND, bit_length
from kernels.simd.vectors cimport SIDE, inlined, keep_scalar, narrow

cdef enum:
    LEAST_BUCKET = 256  # keys; neighbouring cells are joined up to a bucket's capacity
    MOST_BUCKET = 2048
    RUN_SPACING = MOST_BUCKET + 16  # off a power of two, so that runs do not share cache sets
    MOST_BUCKETS = 512  # to deal into at once, unless they would exceed MOST_BUCKET
    FEWEST_BITS = 8  # that one deal uses up, which bounds the depth
    MOST_BITS = 15
    DEAL_TABLES = 3 << MOST_BITS
    MOST_DEALS = 64 // FEWEST_BITS + 2


cdef struct Bucket:
    const uint64_t* keys
    Py_ssize_t start  # in the order
    Py_ssize_t size
    uint64_t lowest  # a bound on its keys
    int bits  # and on their excess over that


cdef struct Output:  # as `write_order` writes it
    int label_bits
    int32_t* order
    uint8_t* collided


cdef inline bint needs_buckets(Py_ssize_t count) noexcept nogil:
    return count > NARROW_LIMIT


cdef inline void count_keys(
    const uint64_t* keys, Py_ssize_t count, uint64_t lowest, int shift, int32_t* counts
) noexcept nogil:
    cdef uint64_t cells[HAND]
    cdef Py_ssize_t i, k
    for i in range(count // HAND):
        for k in range(HAND):
            cells[k] = (keys[i * HAND + k] - lowest) >> shift
        for k in range(HAND):
            counts[cells[k]] += 1
    for i in range(count - count % HAND, count):
        counts[(keys[i] - lowest) >> shift] += 1


cdef inline inlined deal_hand(
    const uint64_t* keys, int count, uint64_t lowest, int shift, const int32_t* bucket_of,
    int32_t* cursors, uint64_t* dealt
) noexcept nogil:
    cdef uint32_t slots[HAND]
    cdef uint32_t bucket
    cdef int k
    for k in range(count):
        slots[k] = bucket_of[(keys[k] - lowest) >> shift]
    for k in range(count):
        bucket = slots[k]
        slots[k] = cursors[bucket]
        cursors[bucket] += 1
    for k in range(count):
        dealt[slots[k]] = keys[k]


cdef inline Py_ssize_t sort_by_buckets(
    Sorter* sorter, uint64_t* keys, uint64_t* dealt, Py_ssize_t count, uint64_t lowest,
    uint64_t highest, Output out, int32_t* tables
) noexcept nogil:
    """Order distinct `keys`, whose bounds are given, and count their collisions.

    Both `keys` and `dealt`, which has room for as many, are overwritten. `out.collided` must be 0.
    """
    cdef int bits = min(max(bit_length(count) - 4, FEWEST_BITS), MOST_BITS)
    # Keys that collide must share a cell, so no cell is cut within the labels.
    lowest = lowest >> out.label_bits << out.label_bits
    cdef int shift = max(bit_length(highest - lowest) - bits, out.label_bits)
    cdef Py_ssize_t cells = ((highest - lowest) >> shift) + 1, capacity = LEAST_BUCKET
    cdef int32_t* bucket_of = tables  # of each cell; at first, its count
    cdef int32_t* cursors = tables + cells
    cdef int32_t* last_cells = cursors + cells
    cdef Py_ssize_t i, size, last = 0, start = 0, filled = 0
    while capacity < MOST_BUCKET and capacity * MOST_BUCKETS < count:
        capacity *= 2
    memset(bucket_of, 0, cells * sizeof(int32_t))
    count_keys(keys, count, lowest, shift, bucket_of)
    cursors[0] = 0
    for i in range(cells):
        size = bucket_of[i]
        if filled + size > start + capacity and size and filled > start:
            last_cells[last] = <int32_t>i - 1
            last, start = last + 1, filled
            cursors[last] = <int32_t>start
        bucket_of[i] = <int32_t>last
        filled += size
    last_cells[last] = <int32_t>cells - 1
    for i in range(count // HAND):
        deal_hand(keys + i * HAND, HAND, lowest, shift, bucket_of, cursors, dealt)
    deal_hand(keys + count - count % HAND, count % HAND, lowest, shift, bucket_of, cursors, dealt)

    cdef Bucket group[SIDE]
    cdef Bucket bucket = Bucket(dealt, 0, 0, lowest, 0)
    cdef Py_ssize_t grouped = 0, collisions = 0
    cdef uint64_t bound
    for i in range(last + 1):
        bound = lowest + (<uint64_t>(last_cells[i] + 1) << shift)
        bucket.keys, bucket.size = dealt + bucket.start, cursors[i] - bucket.start
        bucket.bits = bit_length(bound - 1 - bucket.lowest)
        if bucket.size <= capacity:
            group[grouped], grouped = bucket, grouped + 1
        elif needs_buckets(bucket.size):
            collisions += deal_again(
                sorter, dealt + bucket.start, keys + bucket.start, &bucket, out,
                tables + DEAL_TABLES,
            )
        else:
            collisions += sort_alone(sorter, &bucket, out)
        if grouped == sizeof(narrow) // 4 or grouped and i == last:
            collisions += sort_group(sorter, group, grouped, out)
            grouped = 0
        bucket.start, bucket.lowest = cursors[i], bound
    return collisions


cdef inline Py_ssize_t deal_again(
    Sorter* sorter, uint64_t* keys, uint64_t* dealt, const Bucket* bucket, Output out,
    int32_t* tables
) noexcept nogil:
    """For one overfull cell."""
    cdef int64_t lowest = INT64_MAX, highest = 0
    cdef uint64_t label, mask = (1ULL << out.label_bits) - 1
    cdef Py_ssize_t i, count = bucket.size
    out.order, out.collided = out.order + bucket.start, out.collided + bucket.start
    for i in range(count):
        lowest, highest = min(lowest, <int64_t>keys[i]), max(highest, <int64_t>keys[i])
    if <uint64_t>(lowest ^ highest) > mask:
        return sort_by_buckets(sorter, keys, dealt, count, lowest, highest, out, tables)
    for i in range(count):  # all collide, so their labels become the keys
        label = keys[i] & mask
        keys[i] = WIDE_BASE + (label << out.label_bits) + label
    highest = WIDE_BASE + (mask << out.label_bits) + mask
    sort_by_buckets(sorter, keys, dealt, count, WIDE_BASE, highest, out, tables)
    memset(out.collided + 1, 1, count - 1)
    return count - 1


cdef inline Py_ssize_t sort_alone(Sorter* sorter, const Bucket* bucket, Output out) noexcept nogil:
    """By the full keys."""
    cdef uint64_t* keys = <uint64_t*>sorter.bucket
    memcpy(keys, bucket.keys, sizeof(uint64_t) * <uint32_t>bucket.size)
    run_network(sorter, keys, bucket.size)
    return write_order(
        keys, bucket.size, out.label_bits, out.order + bucket.start, out.collided + bucket.start
    )


cdef inline Py_ssize_t sort_group(
    Sorter* sorter, const Bucket* group, Py_ssize_t count, Output out
) noexcept nogil:
    """A short key is the leading bits of a full one, and then its index in the bucket."""
    cdef narrow* vectors = <narrow*>sorter.bucket
    cdef Py_ssize_t i, k, size, found, longest = 0, collisions = 0, failures = 0
    cdef const uint64_t* keys
    cdef uint64_t lowest
    cdef uint32_t* run
    cdef int shift
    if sorter.bucket_pause:
        sorter.bucket_pause -= 1
        for k in range(count):
            collisions += sort_alone(sorter, group + k, out)
        return collisions
    for k in range(count):
        longest = max(longest, group[k].size)
    cdef int index_bits = label_bits_for(longest)
    for k in range(count):
        keys, size, lowest = group[k].keys, group[k].size, group[k].lowest
        run = sorter.runs + k * RUN_SPACING
        shift = max(group[k].bits + index_bits - 32, out.label_bits)
        for i in range(size):
            run[i] = <uint32_t>((keys[i] - lowest) >> shift) << index_bits | <uint32_t>i
        memset(run + size, 255, sizeof(uint32_t) * <uint32_t>(longest - size))
    runs_to_lanes(sorter.runs, RUN_SPACING, longest, vectors)
    sort_each_lane(vectors, longest, &sorter.ahead)
    lanes_to_spaced_runs(vectors, longest, sorter.runs, RUN_SPACING)
    for k in range(count):
        found = finish_bucket(group + k, sorter.runs + k * RUN_SPACING, index_bits, out)
        failures += found < 0
        collisions += found if found >= 0 else sort_alone(sorter, group + k, out)
    if 2 * failures > count:
        sorter.bucket_pause = 8
    return collisions


cdef inline Py_ssize_t finish_bucket(
    const Bucket* bucket, const uint32_t* run, int index_bits, Output out
) noexcept nogil:
    """From its sorted short keys. Gives -1 if many of them are alike, as tied values' are."""
    cdef const uint64_t* keys = bucket.keys
    cdef int32_t* order = out.order + bucket.start
    cdef uint8_t* collided = out.collided + bucket.start
    cdef uint32_t mask = (1U << out.label_bits) - 1
    cdef Py_ssize_t i, j, first, stop = 0, collisions = 0, count = bucket.size
    cdef Py_ssize_t alike = write_order(run, count, index_bits, order, collided)
    cdef int32_t index
    if alike > count // MANY:
        memset(collided + 1, 0, <uint32_t>(count - 1))
        return -1
    first = next_run(collided, &stop, count) if alike else -1
    while first >= 0:
        for i in range(first + 1, stop):
            index, j = order[i], i
            while j > first and keys[order[j - 1]] > keys[index]:
                order[j], j = order[j - 1], j - 1
            order[j] = index
        for i in range(first + 1, stop):
            collided[i] = (keys[order[i]] ^ keys[order[i - 1]]) <= mask
            collisions += collided[i]
        first = next_run(collided, &stop, count)
    for i in range(count // HAND):
        label_hand(keys, order + i * HAND, HAND, mask)
    label_hand(keys, order + count - count % HAND, count % HAND, mask)
    return collisions


cdef inline inlined label_hand(
    const uint64_t* keys, int32_t* order, int count, uint32_t mask
) noexcept nogil:
    """From indices in the bucket to labels."""
    cdef int k
    for k in range(count):
        keep_scalar()
        order[k] = <uint32_t>keys[<uint32_t>order[k]] & mask
