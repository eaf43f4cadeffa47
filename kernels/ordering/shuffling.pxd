# Random orders of tied rows, which need no second sort by x.
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from kernels.ordering.tie_blocks cimport BLOCKS, LISTED


cdef inline uint64_t next_random(uint64_t* state) noexcept nogil:
    """Steele, Lea and Flood's SplitMix64."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline void shuffle(int32_t* rows, uint64_t count, uint64_t* shared_state) noexcept nogil:
    """Fisher and Yates's, from the front."""
    cdef uint64_t i, slot, state = shared_state[0]
    for i in range(1, count):
        slot = (next_random(&state) >> 32) * (i + 1) >> 32
        rows[i], rows[slot] = rows[slot], rows[i]
    shared_state[0] = state


cdef inline void deal(
    const int64_t* header, int32_t* index, const int32_t* sizes, uint64_t state,
    int32_t[:, ::1] scratch
) noexcept nogil:
    """Turn `index` from each row's block into the rows of each block in turn, shuffled.

    Each row takes a random slot among its block's so far, so no loop depends on a block's size.
    """
    cdef int32_t* codes = &scratch[0, 0]
    cdef int32_t* starts = &scratch[1, 0]
    cdef int32_t* cursors = &scratch[2, 0]
    cdef uint32_t* draws = <uint32_t*>&scratch[3, 0]
    cdef Py_ssize_t block, row, slot = 0, last, listed = header[LISTED]
    cdef uint64_t bits
    memcpy(codes, index, 4 * <size_t>listed)
    for block in range(header[BLOCKS]):
        starts[block] = cursors[block] = <int32_t>slot
        slot += sizes[block]
    for row in range((listed + 1) // 2):
        bits = next_random(&state)
        draws[2 * row], draws[2 * row + 1] = <uint32_t>bits, bits >> 32
    for row in range(listed):
        block = codes[row]
        last = cursors[block]
        cursors[block] = <int32_t>last + 1
        slot = starts[block] + (draws[row] * <uint64_t>(last + 1 - starts[block]) >> 32)
        index[last] = index[slot]
        index[slot] = <int32_t>row
