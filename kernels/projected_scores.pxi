# One column's scores, each with mean 0 and mean square 1 over its observed rows.

cdef enum:
    MOST_CLASSES = 256  # a class is tested if it holds at least one in so many rows


@cython.final
cdef class Feature:
    cdef int degree
    cdef Side side
    cdef Py_ssize_t listed, unlisted, zero_block
    cdef bint flipped  # x and -x are turned the same way, so that they get the same bits
    cdef Py_ssize_t plain_rows  # if the scores are those of a tie-free column, its length
    cdef int32_t* places
    cdef int32_t[::1] own_places, blocks  # of each listed row
    cdef double[:, ::1] groups
    cdef double[:, ::1] scores  # by block, less `zero_scores`
    cdef double zero_scores[X_DEGREE]  # of the unlisted rows

    def __init__(self, Py_ssize_t n, int degree):
        self.degree = degree
        self.own_places, self.blocks = np.zeros((2, n + 1), np.int32)
        self.groups, self.scores = np.empty((2, n + PADDING)), np.zeros((n + PADDING, X_DEGREE))
        self.side.sizes, self.side.levels = &self.groups[0, 0], &self.groups[1, 0]
        self.places = &self.own_places[0]

    cdef void read(
        self, const int64_t* header, const int32_t* places, const int32_t* index,
        const int32_t* sizes, const double* values
    ) noexcept nogil:
        cdef Py_ssize_t i, k, last = header[BLOCKS] - 1, listed = header[LISTED]
        cdef bint tie_free = is_tie_free(header), complete = listed == self.blocks.shape[0] - 1
        cdef int32_t* blocks = &self.blocks[0]
        cdef Side* side = &self.side
        side.n, side.groups, self.zero_block = header[OBSERVED], last + 1, header[ZERO_BLOCK]
        self.listed, self.unlisted = listed, header[OBSERVED] - listed
        for i in range(listed):
            self.places[i] = <int32_t>i if complete else places[i]
        if tie_free:
            for i in range(listed):
                blocks[index[i]] = <int32_t>i
        else:
            for i in range(listed):
                blocks[i] = index[i]
        for k in range(last + 1):
            side.sizes[k] = 1 if tie_free else sizes[k]
        set_midranks(side)
        i = 0
        while i + 1 < listed and side.levels[blocks[i]] == 0:
            i += 1
        self.flipped = side.levels[blocks[i]] < 0
        if self.flipped:
            for i in range(listed):
                blocks[i] = <int32_t>last - blocks[i]
            self.zero_block = last - self.zero_block
            if not tie_free:
                for k in range(last + 1):
                    side.sizes[k] = sizes[last - k]
                set_midranks(side)
        if values:
            self.set_values(values)
        self.places[listed], blocks[listed] = 0, <int32_t>(self.scores.shape[0] - 1)

    cdef void set_values(self, const double* values) noexcept nogil:
        """Levels that are the values less their mean, scaled to keep their powers in range."""
        cdef Side* side = &self.side
        cdef Py_ssize_t k, last = side.groups - 1
        cdef int exponent
        frexp(max(fabs(values[0]), fabs(values[last])), &exponent)
        cdef double scale = ldexp(1, -exponent // 2), total = 0
        for k in range(last + 1):
            side.levels[k] = (-values[last - k] if self.flipped else values[k]) * scale * scale
        for k in range(last, -1, -1):
            side.levels[k] -= side.levels[0]
            total += side.sizes[k] * side.levels[k]
        for k in range(last + 1):
            side.levels[k] -= total / side.n

    cdef Py_ssize_t set_scores(self) noexcept nogil:
        """Orthonormal polynomials in the levels; returns how many."""
        cdef lanes vectors[X_DEGREE]
        cdef Py_ssize_t k, a, lane
        cdef bint plain = self.degree and self.side.groups == self.side.n and not self.unlisted
        if plain and self.plain_rows == self.side.n:
            return self.side.scores.degree
        self.plain_rows = self.side.groups if plain else 0
        set_scores(&self.side, max(self.degree, 1))
        for k in range(padded(self.side.levels, self.side.groups)):
            scores_at(&self.side.scores, (<lanes*>self.side.levels)[k], vectors)
            for lane in range(LANES):
                for a in range(X_DEGREE):
                    self.scores[k * LANES + lane, a] = (<double*>vectors)[a * LANES + lane]
        self.shift_to_zeros()
        return self.side.scores.degree

    cdef Py_ssize_t set_classes(self, Py_ssize_t* next_class) noexcept nogil:
        """Indicators of the next few classes; returns how many."""
        cdef Py_ssize_t k, count = 0
        cdef double n = self.side.n, size
        self.plain_rows = 0
        while count < X_DEGREE and next_class[0] < self.side.groups:
            size = self.side.sizes[next_class[0]]
            if size * MOST_CLASSES >= n:
                for k in range(self.side.groups):
                    self.scores[k, count] = -sqrt(size / (n - size))
                self.scores[next_class[0], count] = sqrt((n - size) / size)
                count += 1
            next_class[0] += 1
        self.shift_to_zeros()
        return count

    cdef void shift_to_zeros(self) noexcept nogil:
        cdef Py_ssize_t k, a
        for a in range(X_DEGREE):
            self.zero_scores[a] = self.scores[self.zero_block, a] if self.unlisted else 0
        if self.unlisted:
            for k in range(self.side.groups):
                for a in range(X_DEGREE):
                    self.scores[k, a] -= self.zero_scores[a]
