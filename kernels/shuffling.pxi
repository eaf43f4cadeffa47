# Random changes to a chunk of tie blocks that need no second sort by x.


cdef inline uint64_t next_random(uint64_t* state) noexcept nogil:
    """Steele, Lea and Flood's SplitMix64."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


def break_ties(chunk, uint64_t seed, const Py_ssize_t[::1] positions):
    """Put the tied rows of each column in an order drawn from the seed and its position.

    Constant columns stay as they are. No column may have unlisted zeros.
    """
    cdef int64_t[:, ::1] header = chunk.header
    cdef int32_t[::1] index = chunk.index, sizes = chunk.sizes
    cdef int32_t[:, ::1] scratch = np.empty((4, index.shape[0] // header.shape[0] + 1), np.int32)
    cdef int32_t* order
    cdef int32_t* runs
    cdef Py_ssize_t column, run
    cdef uint64_t state
    with nogil:
        for column in range(header.shape[0]):
            if header[column, BLOCKS] < 2 or is_tie_free(&header[column, 0]):
                continue
            order, runs = &index[header[column, START]], &sizes[header[column, START]]
            state = seed + positions[column]
            state = next_random(&state)
            if header[column, RUNS]:
                for run in range(header[column, RUNS]):
                    shuffle(order + runs[2 * run], runs[2 * run + 1], &state)
            else:
                deal(&header[column, 0], order, runs, state, scratch)
            header[column, BLOCKS], header[column, RUNS] = header[column, LISTED], 0


cdef inline void shuffle(int32_t* rows, uint64_t count, uint64_t* shared_state) noexcept nogil:
    """Fisher and Yates's, from the front."""
    cdef uint64_t i, slot, state = shared_state[0]
    for i in range(1, count):
        slot = (next_random(&state) >> 32) * (i + 1) >> 32
        rows[i], rows[slot] = rows[slot], rows[i]
    shared_state[0] = state


cdef void deal(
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


def permute(chunk, const Py_ssize_t[::1] permutation, int32_t[::1] places, int32_t[::1] index):
    """Write the chunk's `places` and `index` as they are once place i moves to permutation[i]."""
    cdef const int64_t[:, ::1] header = chunk.header
    cdef const int32_t[::1] old_places = chunk.places, old_index = chunk.index, sizes = chunk.sizes
    cdef Py_ssize_t column, start, listed, i, n = permutation.shape[0]
    cdef list owner = []
    cdef Sorter sorter = new_sorter(owner, n)
    cdef int32_t* came_from = <int32_t*>aligned(owner, 4 * n)
    cdef Py_ssize_t* new_rows = <Py_ssize_t*>aligned(owner, sizeof(Py_ssize_t) * n)
    cdef const Py_ssize_t* moves
    with nogil:
        for column in range(header.shape[0]):
            start, listed = header[column, START], header[column, LISTED]
            moves = &permutation[0]
            if listed < n:
                for i in range(listed):
                    places[start + i] = <int32_t>permutation[old_places[start + i]]
                sort_places(&sorter, &places[start], listed, n, came_from)
                for i in range(listed):
                    new_rows[came_from[i]] = i
                moves = new_rows
            if header[column, RUNS] or is_tie_free(&header[column, 0]):
                for i in range(listed):
                    index[start + i] = <int32_t>moves[old_index[start + i]]
                for i in range(start, start + 2 * header[column, RUNS], 2):
                    sort_places(&sorter, &index[start + sizes[i]], sizes[i + 1], n, came_from)
            else:
                for i in range(listed):
                    index[start + moves[i]] = old_index[start + i]
