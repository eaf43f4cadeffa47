# Many 64-bit keys, dealt into short buckets by their leading bits. Within a bucket, 32 bits tell
# nearly all keys apart, so the network there has twice the lanes and a fraction of the stages.
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from kernels.ordering.sorter cimport NARROW_LIMIT, Sorter, next_run, run_network
from kernels.ordering.values cimport bit_length
from kernels.simd.vectors cimport wide

cdef enum:
    BUCKET = 2048  # keys; neighbouring cells are joined up to this
    FEWEST_BITS = 8  # that one deal uses up, which bounds the depth
    MOST_BITS = 13
    DEAL_TABLES = 2 << MOST_BITS


cdef struct Span:
    uint64_t lowest
    int bits  # of the highest key less the lowest


cdef inline bint needs_buckets(Py_ssize_t count) noexcept nogil:
    """The wider the vectors, the longer the network alone keeps ahead."""
    cdef Py_ssize_t width = sizeof(wide) // 8
    return count > max(512 * width * width * width, <Py_ssize_t>NARROW_LIMIT)


cdef inline Span span_of(const uint64_t* keys, Py_ssize_t count) noexcept nogil:
    cdef int64_t lowest = INT64_MAX, highest = 0
    cdef Py_ssize_t i
    for i in range(count):
        lowest, highest = min(lowest, <int64_t>keys[i]), max(highest, <int64_t>keys[i])
    return Span(lowest, bit_length(highest - lowest))


cdef inline void sort_by_buckets(
    Sorter* sorter, uint64_t* keys, uint64_t* dealt, Py_ssize_t count, int32_t* tables
) noexcept nogil:
    """Sort distinct `keys` in place. `dealt` has room for as many."""
    cdef Span span = span_of(keys, count)
    cdef int bits = min(max(bit_length(count) - 5, FEWEST_BITS), MOST_BITS)
    cdef int shift = max(span.bits - bits, 0)
    cdef int32_t* bucket_of = tables  # of each cell; at first, its count
    cdef int32_t* cursors = tables + (1 << bits)
    cdef Py_ssize_t i, size, bucket = 0, start = 0, filled = 0
    cdef int32_t* cursor
    memset(bucket_of, 0, sizeof(int32_t) << bits)
    for i in range(count):
        bucket_of[(keys[i] - span.lowest) >> shift] += 1
    cursors[0] = 0
    for i in range(1 << bits):
        size = bucket_of[i]
        if size and filled > start and filled + size > start + BUCKET:
            bucket, start = bucket + 1, filled
            cursors[bucket] = <int32_t>start
        bucket_of[i] = <int32_t>bucket
        filled += size
    for i in range(count):
        cursor = cursors + bucket_of[(keys[i] - span.lowest) >> shift]
        dealt[cursor[0]] = keys[i]
        cursor[0] += 1
    start = 0
    for i in range(bucket + 1):
        size = cursors[i] - start
        if size <= NARROW_LIMIT:
            sort_bucket(sorter, dealt + start, size, keys + start)
        else:
            memcpy(keys + start, dealt + start, 8 * size)
            sort_by_buckets(sorter, keys + start, dealt + start, size, tables + DEAL_TABLES)
        start += size


cdef inline void sort_bucket(
    Sorter* sorter, const uint64_t* keys, Py_ssize_t count, uint64_t* out
) noexcept nogil:
    if sorter.bucket_pause:
        sorter.bucket_pause -= 1
    elif sort_bucket_narrowly(sorter, keys, count, out):
        return
    else:
        sorter.bucket_pause = sorter.bucket_failed * 8
        sorter.bucket_failed = True
    memcpy(sorter.bucket, keys, 8 * count)
    run_network(sorter, <uint64_t*>sorter.bucket, count)
    memcpy(out, sorter.bucket, 8 * count)


cdef inline bint sort_bucket_narrowly(
    Sorter* sorter, const uint64_t* keys, Py_ssize_t count, uint64_t* out
) noexcept nogil:
    """Fails if 32 bits leave many keys alike, as they do tied values."""
    cdef uint32_t* short_keys = <uint32_t*>sorter.bucket
    cdef Span span = span_of(keys, count)
    cdef int label_bits = bit_length(count - 1), shift = max(span.bits + label_bits - 32, 0)
    cdef uint32_t mask = (1 << label_bits) - 1, collisions = 0
    cdef Py_ssize_t i, j, first, stop = 0
    cdef uint64_t key
    cdef uint8_t collided[NARROW_LIMIT]
    for i in range(count):
        short_keys[i] = <uint32_t>((keys[i] - span.lowest) >> shift) << label_bits | <uint32_t>i
    run_network(sorter, short_keys, count)
    for i in range(1, count):
        collided[i] = (short_keys[i] ^ short_keys[i - 1]) <= mask
        collisions += collided[i]
    if collisions > count // 16:
        return False
    for i in range(count):
        out[i] = keys[short_keys[i] & mask]
    first = next_run(collided, &stop, count)
    while first >= 0:
        for i in range(first + 1, stop):
            key, j = out[i], i
            while j > first and out[j - 1] > key:
                out[j], j = out[j - 1], j - 1
            out[j] = key
        first = next_run(collided, &stop, count)
    sorter.bucket_failed = False
    return True
