# Random changes to a chunk of tie blocks that need no second sort by x.


cdef inline uint64_t next_random(uint64_t* state) noexcept nogil:
    """Steele, Lea and Flood's SplitMix64."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


def break_ties(chunk, uint64_t seed, const Py_ssize_t[::1] positions):
    """Put the tied rows of each dense column in an order drawn from the seed and its position.

    Constant columns stay as they are.
    """
    cdef int64_t[:, ::1] header = chunk.header
    cdef int32_t[::1] index = chunk.index, sizes = chunk.sizes
    cdef int32_t[:, ::1] scratch = np.empty((2, index.shape[0] // header.shape[0]), np.int32)
    cdef int32_t* codes = &scratch[0, 0]
    cdef int32_t* firsts = &scratch[1, 0]
    cdef int32_t* order
    cdef int32_t* filled
    cdef int32_t block, row, swap, total
    cdef Py_ssize_t column, listed
    cdef uint64_t state
    with nogil:
        for column in range(header.shape[0]):
            if header[column, BLOCKS] < 2 or is_tie_free(&header[column, 0]):
                continue
            listed = header[column, LISTED]
            order, filled = &index[header[column, START]], &sizes[header[column, START]]
            memcpy(codes, order, 4 * listed)
            total = 0
            for block in range(header[column, BLOCKS]):
                firsts[block] = total
                total += filled[block]
                filled[block] = 0
            state = seed + positions[column]
            state = next_random(&state)
            for row in range(listed):  # an inside-out Fisher-Yates shuffle within each block
                block = codes[row]
                filled[block] += 1
                swap = firsts[block] + <int32_t>((next_random(&state) >> 32) * filled[block] >> 32)
                order[firsts[block] + filled[block] - 1] = order[swap]
                order[swap] = row
            header[column, BLOCKS] = listed


def permute(chunk, const Py_ssize_t[::1] permutation, int32_t[::1] places, int32_t[::1] index):
    """Write the chunk's `places` and `index` as they are once place i moves to permutation[i]."""
    cdef const int64_t[:, ::1] header = chunk.header
    cdef const int32_t[::1] old_places = chunk.places, old_index = chunk.index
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
            if is_tie_free(&header[column, 0]):
                for i in range(listed):
                    index[start + i] = <int32_t>moves[old_index[start + i]]
            else:
                for i in range(listed):
                    index[start + moves[i]] = old_index[start + i]
