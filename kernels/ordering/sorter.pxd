# What the sorts by network and by buckets share: their scratch space and their keys.
from libc.stdint cimport UINT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr

from kernels.ordering.network cimport padded_size, sort_network
from kernels.ordering.prefetching cimport Prefetcher
from kernels.ordering.values cimport bit_length
from kernels.simd.vectors cimport narrow, wide


cdef extern from *:
    const uint64_t WIDE_BASE "(1ULL << 61)"  # keeps a wide key a normal, positive double

cdef enum:
    NARROW_LIMIT = 4096  # beyond this many values, 32-bit keys collide too often
    MANY = 16  # collisions are many if more than one key in so many has one


cdef struct Sorter:
    void* keys  # aligned, with room for the padding
    void* spare  # the same, for the network's own use
    void* bucket  # the same, for a few buckets of a long column
    uint32_t* runs  # those buckets' short keys, one after another
    uint64_t* dealt
    int32_t* tables
    Prefetcher ahead
    double* gathered
    uint8_t* tied  # whether each sorted value equals the one before it
    int narrow_pause  # columns for which to skip 32-bit keys, because they just failed
    int bucket_pause  # the same for groups of buckets
    Py_ssize_t moved  # values that had to be ordered again


ctypedef fused key_t:
    uint32_t
    uint64_t


cdef inline void run_network(Sorter* sorter, key_t* keys, Py_ssize_t count) noexcept nogil:
    cdef int width = sizeof(wide) // 8 if key_t is uint64_t else sizeof(narrow) // 4
    cdef Py_ssize_t i, size = padded_size(count, width), used = (count + width - 1) // width
    for i in range(count, size):
        keys[i] = <key_t>(WIDE_BASE * 3 if key_t is uint64_t else UINT32_MAX)
    if key_t is uint64_t:
        sort_network(<wide*>keys, size // width, used, <wide*>sorter.spare, &sorter.ahead)
    else:
        sort_network(<narrow*>keys, size // width, used, <narrow*>sorter.spare, &sorter.ahead)


cdef inline int label_bits_for(Py_ssize_t count) noexcept nogil:
    return max(2, bit_length(count - 1))


cdef inline Py_ssize_t write_order(
    const key_t* keys, Py_ssize_t count, int label_bits, int32_t* order, uint8_t* collided
) noexcept nogil:
    """Write sorted keys' labels, and count the keys that collide with the one before.

    If there are any, `collided` flags them, from its second entry on.
    """
    cdef key_t mask = ((<key_t>1) << label_bits) - 1, collisions = 0
    cdef Py_ssize_t i
    for i in range(count - 1):
        order[i] = <int32_t>(keys[i] & mask)
        collisions += ((keys[i] ^ keys[i + 1]) <= mask)
    if count:
        order[count - 1] = <int32_t>(keys[count - 1] & mask)
    if collisions:
        for i in range(1, count):
            collided[i] = (keys[i] ^ keys[i - 1]) <= mask
    return <Py_ssize_t>collisions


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
