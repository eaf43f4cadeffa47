# A bitonic sorting network on SIMD vectors. It has no branches that depend on the keys, so every
# distribution takes the same O(n log² n) time.
from libc.stdint cimport uint32_t
from libc.string cimport memset

from kernels.ordering.prefetching cimport Prefetcher, prefetch
from kernels.simd.vectors cimport (
    IN_REGISTERS, inlined, narrow, narrow_load, narrow_max, narrow_min, narrow_reverse,
    narrow_stage_high, narrow_stage_low, narrow_store, narrow_zip_high, narrow_zip_low, wide,
    wide_max, wide_min, wide_reverse, wide_zip_high, wide_zip_low
)

cdef enum:
    MOST_SLAB = 1 << 14

ctypedef fused vector:
    narrow
    wide


cdef inline int keys_per_vector(vector* v) noexcept nogil:
    if vector is narrow:
        return sizeof(narrow) // 4
    else:
        return sizeof(wide) // 8


cdef inline inlined exchange(vector* low, vector* high) noexcept nogil:
    cdef vector a = low[0], b = high[0]
    if vector is narrow:
        low[0], high[0] = narrow_min(a, b), narrow_max(a, b)
    else:
        low[0], high[0] = wide_min(a, b), wide_max(a, b)


cdef inline inlined reverse(vector* v) noexcept nogil:
    cdef vector a = v[0]
    if vector is narrow:
        v[0] = narrow_reverse(a)
    else:
        v[0] = wide_reverse(a)


cdef inline inlined interleave(vector* first, vector* second) noexcept nogil:
    cdef vector a = first[0], b = second[0]
    if vector is narrow:
        first[0], second[0] = narrow_zip_low(a, b), narrow_zip_high(a, b)
    else:
        first[0], second[0] = wide_zip_low(a, b), wide_zip_high(a, b)


cdef inline int first_of_pair(int pair, int distance) noexcept nogil:
    """Loops count pairs: with a test in its body, GCC would not unroll one into registers."""
    return pair + (pair & -distance)


cdef inline inlined interleave_apart(vector* v, int count, int distance) noexcept nogil:
    cdef int pair, i
    for pair in range(count // 2):
        i = first_of_pair(pair, distance)
        interleave(v + i, v + i + distance)


cdef inline inlined exchange_apart(vector* v, int count, int distance) noexcept nogil:
    cdef int pair, i
    for pair in range(count // 2):
        i = first_of_pair(pair, distance)
        exchange(v + i, v + i + distance)


cdef inline inlined mirror_runs(vector* v, int count, int length, bint across) noexcept nogil:
    """The first stage in merging neighbouring runs of `length` vectors."""
    cdef int pair, i
    for pair in range(count // 2):
        i = first_of_pair(pair, length)
        if across:  # it stays reversed: the stages that follow sort it either way
            reverse(v + (i ^ (2 * length - 1)))
        exchange(v + i, v + (i ^ (2 * length - 1)))


cdef inline inlined copy_eight(
    vector* source, Py_ssize_t skip, vector* target, Py_ssize_t step
) noexcept nogil:
    # Written out, because a loop becomes a memcpy, which keeps the vectors out of registers.
    target[0], target[step] = source[0], source[skip]
    target[2 * step], target[3 * step] = source[2 * skip], source[3 * skip]
    target[4 * step], target[5 * step] = source[4 * skip], source[5 * skip]
    target[6 * step], target[7 * step] = source[6 * skip], source[7 * skip]


# A tile is sixteen vectors: enough independent work to hide the shuffles' latency.

cdef inline inlined copy_tile(vector* source, vector* target) noexcept nogil:
    copy_eight(source, 1, target, 1)
    copy_eight(source + 8, 1, target + 8, 1)


cdef inline inlined finish_runs(vector* v, int length, bint across) noexcept nogil:
    cdef int stage
    if length > 4:
        exchange_apart(v, IN_REGISTERS, 4)
    if length > 2:
        exchange_apart(v, IN_REGISTERS, 2)
    if length > 1:
        exchange_apart(v, IN_REGISTERS, 1)
    if across:  # interleaving a pair of vectors lines up the next lanes to compare
        for stage in range(4):
            if 2 << stage <= keys_per_vector(v):
                interleave_apart(v, IN_REGISTERS, 1)
                exchange_apart(v, IN_REGISTERS, 1)
        interleave_apart(v, IN_REGISTERS, 1)


cdef inline inlined finish_tile(vector* v, int length, bint across) noexcept nogil:
    """Sort each bitonic run of `length` vectors: each lane apart, or `across` the lanes."""
    finish_runs(v, length, across)
    if IN_REGISTERS == 8:
        finish_runs(v + 8, length, across)


cdef inline inlined merge_in_tile(vector* v, int length, bint across) noexcept nogil:
    mirror_runs(v, 16, length, across)
    finish_tile(v, length, across)


cdef inline inlined sort_tile_lanes(vector* v) noexcept nogil:
    """Batcher's odd-even merge sort on each eight vectors, then one bitonic merge."""
    cdef int i
    exchange_apart(v, 16, 1)
    exchange_apart(v, 16, 2)
    for i in range(0, 16, 4):
        exchange(v + i + 1, v + i + 2)
    exchange_apart(v, 16, 4)
    for i in range(0, 16, 8):
        exchange(v + i + 2, v + i + 4)
        exchange(v + i + 3, v + i + 5)
        exchange(v + i + 1, v + i + 2)
        exchange(v + i + 3, v + i + 4)
        exchange(v + i + 5, v + i + 6)
    merge_in_tile(v, 8, False)


cdef inline void merge_tile(vector* keys, Py_ssize_t run) noexcept nogil:
    """Merge a tile's sorted runs of `run` vectors."""
    cdef vector tile[16]
    cdef vector* v = &tile[0]
    copy_tile(keys, v)
    if run <= 1:
        merge_in_tile(v, 1, True)
    if run <= 2:
        merge_in_tile(v, 2, True)
    if run <= 4:
        merge_in_tile(v, 4, True)
    merge_in_tile(v, 8, True)
    copy_tile(v, keys)


cdef inline inlined clean_tiles(
    vector* keys, int part, Py_ssize_t used, bint across, Prefetcher* ahead
) noexcept nogil:
    cdef vector tile[16]
    cdef vector* v = &tile[0]
    cdef Py_ssize_t start
    for start in range(0, used, 16):
        prefetch(ahead)
        copy_tile(keys + start, v)
        if part == 16:
            exchange_apart(v, 16, 8)
        finish_tile(v, 8, across)
        copy_tile(v, keys + start)


cdef inline void clean_parts(
    vector* keys, Py_ssize_t part, Py_ssize_t used, bint across, Prefetcher* ahead
) noexcept nogil:
    """Sort each bitonic sequence of `part` vectors, up to the padding at `used`."""
    cdef vector tile[8]
    cdef vector* v = &tile[0]
    cdef Py_ssize_t i, start = 0, step = part // 8
    # Constant arguments keep a tile in registers.
    if part == 16 and across:
        clean_tiles(keys, 16, used, True, ahead)
    elif part == 16:
        clean_tiles(keys, 16, used, False, ahead)
    elif part < 16 and across:
        clean_tiles(keys, 8, used, True, ahead)
    elif part < 16:
        clean_tiles(keys, 8, used, False, ahead)
    while start < used and part > 16:
        for i in range(start, start + step):  # up to three stages for each trip to memory
            copy_eight(keys + i, step, v, 1)
            exchange_apart(v, 8, 4)
            exchange_apart(v, 8, 2)
            if part >= 64:
                exchange_apart(v, 8, 1)
            copy_eight(v, 1, keys + i, step)
        clean_parts(keys + start, step, min(part, used - start), across, ahead)
        start += part


cdef inline void merge(
    vector* keys, Py_ssize_t size, Py_ssize_t used, bint across, Prefetcher* ahead
) noexcept nogil:
    """Merge the two sorted halves of `size` vectors: each lane apart, or `across` the lanes."""
    cdef vector tile[8]
    cdef vector* v = &tile[0]
    cdef Py_ssize_t i, k, step = size // 8
    for i in range(step):
        for k in range(4):
            v[k] = keys[i + k * step]
            v[7 - k] = keys[size - 1 - i - k * step]
        mirror_runs(v, 8, 4, across)
        exchange_apart(v, 8, 2)
        if size >= 64:
            exchange_apart(v, 8, 1)
        for k in range(4):
            keys[i + k * step] = v[k]
            keys[size - 1 - i - k * step] = v[7 - k]
    clean_parts(keys, step, used, across, ahead)


cdef inline void sort_lanes(
    vector* unsorted, vector* keys, Py_ssize_t size, Py_ssize_t used, Prefetcher* ahead
) noexcept nogil:
    """Sort each lane of `size` vectors on its own, into `keys`. Past `used` is padding."""
    cdef vector tile[16]
    cdef vector* v = &tile[0]
    cdef Py_ssize_t half = size // 2
    if size > 16:
        sort_lanes(unsorted, keys, half, min(used, half), ahead)
        if used > half:
            sort_lanes(unsorted + half, keys + half, half, used - half, ahead)
            merge(keys, size, used, False, ahead)
    else:
        prefetch(ahead)
        copy_tile(unsorted, v)
        sort_tile_lanes(v)
        copy_tile(v, keys)


cdef inline void lanes_to_runs(vector* keys, Py_ssize_t size, vector* runs) noexcept nogil:
    """Write each lane of `size` vectors as a run of consecutive keys."""
    cdef vector tile[16]
    cdef vector* v = &tile[0]
    cdef Py_ssize_t start, i, width = keys_per_vector(keys)
    cdef Py_ssize_t piece = 16 // width, run = size // width
    for start in range(0, size, 16):
        copy_tile(keys + start, v)
        interleave_apart(v, 16, 8)
        interleave_apart(v, 16, 4)
        interleave_apart(v, 16, 2)
        interleave_apart(v, 16, 1)
        for i in range(16):
            runs[i // piece * run + start // width + i % piece] = v[i]


cdef inline void merge_runs(
    vector* keys, Py_ssize_t size, Py_ssize_t used, Py_ssize_t run, Prefetcher* ahead
) noexcept nogil:
    """Merge sorted runs of `run` vectors, in `size` of which all past `used` are padding."""
    cdef Py_ssize_t half = size // 2
    if size <= run:
        return
    if size == 16:
        merge_tile(keys, run)
        return
    merge_runs(keys, half, min(used, half), run, ahead)
    if used > half:
        merge_runs(keys + half, half, used - half, run, ahead)
        merge(keys, size, used, True, ahead)


cdef inline Py_ssize_t padded_size(Py_ssize_t count, int width) noexcept nogil:
    """How many keys the network works on when `count` of them are real."""
    cdef Py_ssize_t size = 16 * width
    while size < count:
        size *= 2
    return size


cdef inline Py_ssize_t slab_size(Py_ssize_t used) noexcept nogil:
    """How many vectors to sort by lanes, which needs no shuffles but pads to whole slabs."""
    cdef Py_ssize_t slab = 16
    while slab < min(used, MOST_SLAB) and (-used & (2 * slab - 1)) <= used // 16:
        slab *= 2
    return slab


cdef inline void set_pace(Prefetcher* ahead, Py_ssize_t size, int width) noexcept nogil:
    """So that as many doubles as there are keys are fetched in the course of the sort."""
    cdef Py_ssize_t passes = 1
    while 16 << passes <= size:
        passes += 1
    ahead.pace = (2 * width + passes - 1) // passes


cdef inline void sort_each_lane(narrow* keys, Py_ssize_t used, Prefetcher* ahead) noexcept nogil:
    """Sort each lane of `used` vectors on its own. `keys` has room for their padding."""
    cdef Py_ssize_t size = padded_size(used, 1)
    memset(keys + used, 255, (size - used) * sizeof(narrow))
    set_pace(ahead, size, keys_per_vector(keys))
    sort_lanes(keys, keys, size, used, ahead)


cdef inline inlined transpose_stage(narrow* v, int distance) noexcept nogil:
    cdef narrow a, b
    cdef int pair, i, width = keys_per_vector(v)
    for pair in range(width // 2 if distance < width else 0):
        i = first_of_pair(pair, distance)
        a, b = v[i], v[i + distance]
        v[i] = narrow_stage_low(a, b, distance)
        v[i + distance] = narrow_stage_high(a, b, distance)


cdef inline inlined transpose_square(
    const uint32_t* source, Py_ssize_t skip, uint32_t* target, Py_ssize_t step
) noexcept nogil:
    """As many narrow vectors as each has lanes. They start `skip` and `step` keys apart."""
    cdef narrow square[16]
    cdef narrow* v = &square[0]
    cdef int i, width = keys_per_vector(v)
    for i in range(width):
        v[i] = narrow_load(source + i * skip)
    transpose_stage(v, 8)
    transpose_stage(v, 4)
    transpose_stage(v, 2)
    transpose_stage(v, 1)
    for i in range(width):
        narrow_store(target + i * step, v[i])


cdef inline void runs_to_lanes(
    const uint32_t* runs, Py_ssize_t spacing, Py_ssize_t used, narrow* keys
) noexcept nogil:
    """Put a run of `used` keys in each lane. Both sides are padded to whole squares."""
    cdef Py_ssize_t square, width = keys_per_vector(keys)
    for square in range((used + width - 1) // width):
        transpose_square(runs + square * width, spacing, <uint32_t*>(keys + square * width), width)


cdef inline void lanes_to_spaced_runs(
    narrow* keys, Py_ssize_t used, uint32_t* runs, Py_ssize_t spacing
) noexcept nogil:
    """The reverse of `runs_to_lanes`."""
    cdef Py_ssize_t square, width = keys_per_vector(keys)
    for square in range((used + width - 1) // width):
        transpose_square(<uint32_t*>(keys + square * width), width, runs + square * width, spacing)


cdef inline void sort_network(
    vector* keys, Py_ssize_t size, Py_ssize_t used, vector* spare, Prefetcher* ahead
) noexcept nogil:
    """Sort `size` vectors, a power of two from 16, of which all past `used` are padding."""
    cdef Py_ssize_t start = 0, slab = slab_size(used)
    set_pace(ahead, size, keys_per_vector(keys))
    while start < used:
        sort_lanes(keys + start, spare, slab, slab, ahead)
        lanes_to_runs(spare, slab, keys + start)
        start += slab
    merge_runs(keys, size, start, slab // keys_per_vector(keys), ahead)
