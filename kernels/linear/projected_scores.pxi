# One column's scores, each with mean 0 and mean square 1 over its observed rows.

cdef enum:
    MOST_CLASSES = 256  # a class is tested if it holds at least one in so many rows


@cython.final
cdef class Feature:
    cdef OrientedColumn column
    cdef object memory
    cdef int degree
    cdef Py_ssize_t plain_rows  # if the scores are those of a tie-free column, its length
    cdef double[:, ::1] scores  # by block, less `zero_scores`; the last row stays 0
    cdef double zero_scores[X_DEGREE]  # of the unlisted rows

    def __init__(self, Py_ssize_t n, int degree):
        self.memory = allocate_column(&self.column, n)
        self.degree, self.scores = degree, np.zeros((n + PADDING, X_DEGREE))

    cdef Py_ssize_t set_scores(self) noexcept nogil:
        """Orthonormal polynomials in the levels; returns how many."""
        cdef lanes vectors[X_DEGREE]
        cdef Py_ssize_t k, a, lane
        cdef Side* side = &self.column.side
        cdef bint plain = self.degree and side.groups == side.n and not self.column.unlisted
        if plain and self.plain_rows == side.n:
            return side.scores.degree
        self.plain_rows = side.groups if plain else 0
        set_scores(side, max(self.degree, 1))
        for k in range(padded(side.levels, side.groups)):
            scores_at(&side.scores, (<lanes*>side.levels)[k], vectors)
            for lane in range(LANES):
                for a in range(X_DEGREE):
                    self.scores[k * LANES + lane, a] = (<double*>vectors)[a * LANES + lane]
        self.shift_to_zeros()
        return side.scores.degree

    cdef Py_ssize_t set_classes(self, Py_ssize_t* next_class) noexcept nogil:
        """Indicators of the next few classes; returns how many."""
        cdef Py_ssize_t k, count = 0
        cdef double n = self.column.side.n, size
        self.plain_rows = 0
        while count < X_DEGREE and next_class[0] < self.column.side.groups:
            size = self.column.side.sizes[next_class[0]]
            if size * MOST_CLASSES >= n:
                for k in range(self.column.side.groups):
                    self.scores[k, count] = -sqrt(size / (n - size))
                self.scores[next_class[0], count] = sqrt((n - size) / size)
                count += 1
            next_class[0] += 1
        self.shift_to_zeros()
        return count

    cdef void shift_to_zeros(self) noexcept nogil:
        cdef Py_ssize_t k, a
        for a in range(X_DEGREE):
            self.zero_scores[a] = (
                self.scores[self.column.zero_block, a] if self.column.unlisted else 0
            )
        if self.column.unlisted:
            for k in range(self.column.side.groups):
                for a in range(X_DEGREE):
                    self.scores[k, a] -= self.zero_scores[a]
