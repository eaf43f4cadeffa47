# Random orders of tied rows, which need no second sort by x.
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from kernels.ordering.tie_blocks cimport BLOCKS, LISTED
from kernels.ordering.values cimport HAND
from kernels.simd.vectors cimport inlined, keep_scalar

cdef enum:
    SWAPS = HAND // 2  # each has two addresses to keep in registers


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
    cdef Py_ssize_t block, row, slot = 0, listed = header[LISTED]
    cdef uint64_t bits
    memcpy(codes, index, 4 * <size_t>listed)
    for block in range(header[BLOCKS]):
        starts[block] = cursors[block] = <int32_t>slot
        slot += sizes[block]
    for row in range((listed + 1) // 2):
        bits = next_random(&state)
        draws[2 * row], draws[2 * row + 1] = <uint32_t>bits, bits >> 32
    for row in range(listed // HAND):
        place_hand(codes + row * HAND, draws + row * HAND, HAND, starts, cursors)
    row = listed - listed % HAND
    place_hand(codes + row, draws + row, listed % HAND, starts, cursors)
    for row in range(listed // SWAPS):
        swap_hand(codes, draws, row * SWAPS, SWAPS, index)
    swap_hand(codes, draws, listed - listed % SWAPS, listed % SWAPS, index)


cdef inline inlined place_hand(
    int32_t* codes, uint32_t* draws, int count, const int32_t* starts, int32_t* cursors
) noexcept nogil:
    """Turn each row's block into that block's last slot so far, and its draw into its own slot."""
    cdef uint32_t blocks[HAND]
    cdef uint32_t start, last
    cdef int k
    for k in range(count):
        keep_scalar()
        blocks[k] = codes[k]
    for k in range(count):
        keep_scalar()
        start, last = starts[blocks[k]], cursors[blocks[k]]
        cursors[blocks[k]], codes[k] = last + 1, last
        draws[k] = start + (draws[k] * <uint64_t>(last + 1 - start) >> 32)


cdef inline inlined swap_hand(
    const int32_t* lasts, const uint32_t* slots, Py_ssize_t first, int count, int32_t* index
) noexcept nogil:
    cdef uint32_t last[SWAPS]
    cdef uint32_t slot[SWAPS]
    cdef int k
    for k in range(count):
        keep_scalar()
        last[k], slot[k] = lasts[first + k], slots[first + k]
    for k in range(count):
        index[last[k]] = index[slot[k]]
        index[slot[k]] = <int32_t>(first + k)
