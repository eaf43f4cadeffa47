# A bitonic sorting network on SIMD vectors. It has no branches that depend on the keys, so every
# distribution takes the same O(n log² n) time.

cdef extern from "vectors.h" nogil:
    ctypedef struct narrow:
        pass
    ctypedef struct wide:
        pass
    narrow narrow_min(narrow, narrow)
    narrow narrow_max(narrow, narrow)
    narrow narrow_zip_low(narrow, narrow)
    narrow narrow_zip_high(narrow, narrow)
    narrow narrow_reverse(narrow)
    wide wide_min(wide, wide)
    wide wide_max(wide, wide)
    wide wide_zip_low(wide, wide)
    wide wide_zip_high(wide, wide)
    wide wide_reverse(wide)

ctypedef fused vector:
    narrow
    wide


cdef inline int lanes(vector* v) noexcept nogil:
    if vector is narrow:
        return sizeof(narrow) // 4
    else:
        return sizeof(wide) // 8


cdef inline void exchange(vector* low, vector* high) noexcept nogil:
    cdef vector a = low[0], b = high[0]
    if vector is narrow:
        low[0], high[0] = narrow_min(a, b), narrow_max(a, b)
    else:
        low[0], high[0] = wide_min(a, b), wide_max(a, b)


cdef inline void exchange_mirrored(vector* low, vector* high) noexcept nogil:
    # `high` stays reversed: the steps that follow sort it either way.
    if vector is narrow:
        high[0] = narrow_reverse(high[0])
    else:
        high[0] = wide_reverse(high[0])
    exchange(low, high)


cdef inline void interleave(vector* first, vector* second) noexcept nogil:
    cdef vector a = first[0], b = second[0]
    if vector is narrow:
        first[0], second[0] = narrow_zip_low(a, b), narrow_zip_high(a, b)
    else:
        first[0], second[0] = wide_zip_low(a, b), wide_zip_high(a, b)


cdef inline void interleave_apart(vector* v, int distance) noexcept nogil:
    """One step of a transposition of eight vectors."""
    cdef int i
    for i in range(8):
        if not i & distance:
            interleave(v + i, v + i + distance)


cdef inline void exchange_apart(vector* v, int distance) noexcept nogil:
    """One stage on eight vectors."""
    cdef int i
    for i in range(8):
        if not i & distance:
            exchange(v + i, v + i + distance)


cdef inline void exchange_in_lanes(vector* v) noexcept nogil:
    interleave_apart(v, 1)
    exchange_apart(v, 1)


cdef inline void finish_lanes(vector* v) noexcept nogil:
    """Sort each of eight bitonic vectors. Interleaving a pair lines up the lanes to compare."""
    if lanes(v) >= 16:
        exchange_in_lanes(v)
    if lanes(v) >= 8:
        exchange_in_lanes(v)
    if lanes(v) >= 4:
        exchange_in_lanes(v)
        exchange_in_lanes(v)
    interleave_apart(v, 1)


cdef inline void mirror_runs(vector* v, int length) noexcept nogil:
    """The first stage in merging neighbouring runs of `length` among eight vectors."""
    cdef int i
    for i in range(8):
        if not i & length:
            exchange_mirrored(v + i, v + (i ^ (2 * length - 1)))


cdef inline void sort_each_lane(vector* v) noexcept nogil:
    """Batcher's 19 comparators on eight vectors."""
    exchange_apart(v, 1)
    exchange_apart(v, 2)
    exchange(v + 1, v + 2)
    exchange(v + 5, v + 6)
    exchange_apart(v, 4)
    exchange(v + 2, v + 4)
    exchange(v + 3, v + 5)
    exchange(v + 1, v + 2)
    exchange(v + 3, v + 4)
    exchange(v + 5, v + 6)


cdef inline void transpose(vector* v) noexcept nogil:
    interleave_apart(v, 4)
    interleave_apart(v, 2)
    interleave_apart(v, 1)


cdef inline void copy_eight(
    vector* source, Py_ssize_t source_step, vector* target, Py_ssize_t target_step
) noexcept nogil:
    cdef int i
    for i in range(8):
        target[i * target_step] = source[i * source_step]


cdef void sort_sixteen(vector* keys) noexcept nogil:
    """Sort each half of sixteen vectors, in registers."""
    cdef vector tile[16]
    cdef vector* v = &tile[0]
    cdef int i
    copy_eight(keys, 1, v, 1)
    copy_eight(keys + 8, 1, v + 8, 1)
    sort_each_lane(v)
    sort_each_lane(v + 8)
    if lanes(v) == 16:  # a lane must hold a whole vector's run before the transposition
        for i in range(8):
            exchange(v + i, v + 15 - i)
        clean_vectors(v)
        clean_vectors(v + 8)
        for i in range(8):
            interleave(v + i, v + i + 8)
    transpose(v)
    transpose(v + 8)
    merge_tile(v, keys)
    merge_tile(v + 8, keys + 8)


cdef inline void merge_tile(vector* v, vector* keys) noexcept nogil:
    """Merge eight vectors that hold sorted runs of eight keys or a vector, whichever is more."""
    if lanes(v) >= 8:
        mirror_runs(v, 1)
        finish_lanes(v)
    if lanes(v) >= 4:
        mirror_runs(v, 2)
        exchange_apart(v, 1)
        finish_lanes(v)
        mirror_runs(v, 4)
        exchange_apart(v, 2)
        exchange_apart(v, 1)
        finish_lanes(v)
    copy_eight(v, 1, keys, 1)


cdef inline void clean_vectors(vector* v) noexcept nogil:
    exchange_apart(v, 4)
    exchange_apart(v, 2)
    exchange_apart(v, 1)


cdef inline void clean_tile(vector* keys) noexcept nogil:
    cdef vector tile[8]
    cdef vector* v = &tile[0]
    copy_eight(keys, 1, v, 1)
    clean_vectors(v)
    finish_lanes(v)
    copy_eight(v, 1, keys, 1)


cdef void clean(vector* keys, Py_ssize_t size, Py_ssize_t used) noexcept nogil:
    """Sort a bitonic sequence of `size` vectors, of which all past `used` are padding."""
    cdef vector tile[8]
    cdef vector* v = &tile[0]
    cdef Py_ssize_t i, start, step = size // 8
    used = min(used, size)
    if size >= 64:  # three stages for each trip to memory
        for i in range(step):
            copy_eight(keys + i, step, v, 1)
            clean_vectors(v)
            copy_eight(v, 1, keys + i, step)
        start = 0
        while start < used:
            clean(keys + start, step, used - start)
            start += step
        return
    if size > 8:
        for i in range(step):
            copy_eight(keys + i, step, v, 1)
            exchange_apart(v, 4)
            if size == 32:
                exchange_apart(v, 2)
            copy_eight(v, 1, keys + i, step)
    for start in range(0, used, 8):
        clean_tile(keys + start)


cdef void merge(vector* keys, Py_ssize_t size, Py_ssize_t used) noexcept nogil:
    """Merge the two sorted halves of `size` vectors."""
    cdef vector tile[8]
    cdef vector* v = &tile[0]
    cdef Py_ssize_t i, k, start = 0, step = size // 8
    cdef Py_ssize_t part = max(step, 8)
    for i in range(step):
        for k in range(4):
            v[k] = keys[i + k * step]
            v[7 - k] = keys[size - 1 - i - k * step]
        mirror_runs(v, 4)
        if size >= 32:
            exchange_apart(v, 2)
        if size >= 64:
            exchange_apart(v, 1)
        for k in range(4):
            keys[i + k * step] = v[k]
            keys[size - 1 - i - k * step] = v[7 - k]
    while start < used:
        clean(keys + start, part, used - start)
        start += part


cdef void sort_vectors(vector* keys, Py_ssize_t size, Py_ssize_t used) noexcept nogil:
    """Sort `size` vectors, a power of two from 16, of which all past `used` are padding."""
    cdef Py_ssize_t half = size // 2
    if size == 16:
        sort_sixteen(keys)
        merge(keys, 16, 16)
        return
    sort_vectors(keys, half, min(used, half))
    if used > half:
        sort_vectors(keys + half, half, used - half)
        merge(keys, size, used)


cdef inline Py_ssize_t padded_size(Py_ssize_t count, int lanes) noexcept nogil:
    """How many keys the network works on when `count` of them are real."""
    cdef Py_ssize_t size = 16 * lanes
    while size < count:
        size *= 2
    return size
