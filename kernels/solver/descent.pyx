# pyscreen: vectorised
"""Steps that minimise a quadratic model of a loss plus a SCAD, MCP or lasso penalty."""
cimport cython
from libc.math cimport INFINITY, fabs, hypot, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from kernels.solver.algebra cimport cholesky_row, dot

cdef enum:
    MAX_SWEEPS = 1000


cdef struct Shape:
    # The penalty's slope is λ (`lam`) up to `knee`, then falls at the rate `bend` to 0 at `flat`.
    double lam
    double knee
    double flat
    double bend


cdef inline double height(Shape shape, double size) noexcept nogil:
    cdef double past = max(min(size, shape.flat) - shape.knee, 0)
    return shape.lam * min(size, shape.flat) - shape.bend * past * past / 2


cdef inline double slope(Shape shape, double size) noexcept nogil:
    return max(shape.lam - shape.bend * max(size - shape.knee, 0), 0)


cdef inline double shrink(Shape shape, double pull, double curvature, double size) noexcept nogil:
    """The minimum of curvature·b²/2 − pull·b + penalty(b) downhill of b = `size`, for pull ≥ 0."""
    cdef double soft = max(pull - shape.lam, 0) / curvature, whole = pull / curvature
    if curvature > shape.bend:
        if soft <= shape.knee:
            return soft
        if whole >= shape.flat:
            return whole
        return (pull - shape.lam - shape.bend * shape.knee) / (curvature - shape.bend)
    # Concave between the knee and the flat, so there may be a minimum on each side.
    size = min(max(size, shape.knee), shape.flat)
    if soft > shape.knee or (whole >= shape.flat and curvature * size + slope(shape, size) < pull):
        return whole
    return soft


cdef inline double raised(double diagonal, double ridge) noexcept nogil:
    """Each curvature is damped on its own scale: an outlier can make it a million times more."""
    return max(fabs(diagonal), 1e-10) * (1 + ridge)


cdef bint factorise(
    const double[:, ::1] matrix, const char* idle, double ridge, double* lower
) noexcept nogil:
    """Cholesky's factor of `matrix` with its diagonal raised, if that is positive definite apart
    from the `idle` rows and columns."""
    cdef Py_ssize_t k = matrix.shape[0], a
    cdef double diagonal
    for a in range(k):
        diagonal = matrix[a, a]
        if idle[a]:
            memset(lower + a * k, 0, (a + 1) * sizeof(double))
        elif not cholesky_row(
            &matrix[a, 0], raised(diagonal, ridge), 1e-13 * fabs(diagonal), lower, k, a
        ):
            return False
    return True


cdef void substitute(const double* lower, double* vector, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t a, b
    cdef double solved
    for a in range(k):
        vector[a] = (vector[a] - dot(lower + a * k, vector, a)) * lower[a * k + a]
    for a in range(k - 1, -1, -1):
        solved = vector[a] = vector[a] * lower[a * k + a]
        for b in range(a):
            vector[b] -= lower[a * k + b] * solved


cdef inline double length_of(const double* values, Py_ssize_t count) noexcept nogil:
    cdef double squares = 0
    cdef Py_ssize_t j
    if count == 1:
        return fabs(values[0])
    for j in range(count):
        squares += values[j] * values[j]
    return sqrt(squares)


@cython.final
cdef class Descent:
    """A penalty on the last coefficients, which come in terms of these `sizes`.

    A term of d coefficients is penalised by their length b, at λ√d (Yuan and Lin 2006). The slope
    is that λ up to b = knee·λ and falls to 0 at flat·λ: (1, a) is SCAD, (0, γ) is MCP, and
    (inf, inf) is the lasso. In finding the slope, b is multiplied by the term's mean `stretch`.
    With `on_sphere`, β has unit length and the loss depends on its direction alone.
    """

    cdef double knee, flat
    cdef Py_ssize_t unpenalised, terms  # an unpenalised coefficient counts as a term
    cdef Py_ssize_t* starts
    cdef bint on_sphere
    cdef const double[::1] stretch

    def __cinit__(self, double knee, double flat, sizes, bint on_sphere, const double[::1] stretch):
        cdef Py_ssize_t size
        self.knee, self.flat, self.on_sphere, self.stretch = knee, flat, on_sphere, stretch
        self.unpenalised = stretch.shape[0] - sum(sizes)
        self.starts = <Py_ssize_t*>malloc((stretch.shape[0] + 1) * sizeof(Py_ssize_t))
        if self.starts == NULL:
            raise MemoryError()
        self.starts[0] = 0
        for size in [1] * self.unpenalised + list(sizes):
            if size:
                self.starts[self.terms + 1] = self.starts[self.terms] + size
                self.terms += 1

    def __dealloc__(self):
        free(self.starts)

    cdef inline Py_ssize_t size(self, Py_ssize_t term) noexcept nogil:
        return self.starts[term + 1] - self.starts[term]

    cdef inline double length(self, const double* values, Py_ssize_t term) noexcept nogil:
        return length_of(values + self.starts[term], self.size(term))

    cdef inline Shape shape(self, double lam, Py_ssize_t term) noexcept nogil:
        cdef double stretch = 0
        cdef Py_ssize_t j
        if lam == 0 or term < self.unpenalised:
            return Shape(0, 0, 0, 0)
        for j in range(self.starts[term], self.starts[term + 1]):
            stretch += self.stretch[j]
        if self.size(term) > 1:
            stretch /= self.size(term)
            lam *= sqrt(self.size(term))
        if self.flat == INFINITY or not stretch > 0:
            return Shape(lam, INFINITY, INFINITY, 0)
        return Shape(
            lam,
            self.knee * lam / stretch,
            self.flat * lam / stretch,
            stretch / (self.flat - self.knee),
        )

    cdef double multiplier(self, double lam, const double[::1] beta) noexcept nogil:
        """Lagrange's, for the sphere: the penalty's slope along β."""
        cdef double radial = 0, length
        cdef Py_ssize_t term
        if self.on_sphere:
            for term in range(self.terms):
                length = self.length(&beta[0], term)
                radial += slope(self.shape(lam, term), length) * length
        return radial

    def penalty(self, double lam, const double[::1] beta):
        cdef double value = 0
        cdef Py_ssize_t term
        for term in range(self.terms):
            value += height(self.shape(lam, term), self.length(&beta[0], term))
        return value

    def violation(self, double lam, const double[::1] beta, const double[::1] gradient):
        """The largest breach of the optimality conditions."""
        cdef double worst = 0, radial = self.multiplier(lam, beta), force, held, length, breach
        cdef Py_ssize_t term, j
        for term in range(self.terms):
            length = self.length(&beta[0], term)
            held = slope(self.shape(lam, term), length)
            breach = 0
            for j in range(self.starts[term], self.starts[term + 1]):
                force = gradient[j] - radial * beta[j] + (held * beta[j] / length if length else 0)
                breach = hypot(breach, force) if breach else fabs(force)
            worst = max(breach if length else breach - held, worst)
        return worst

    cdef void mark_idle(
        self, double lam, const double* beta, const double* gradient, char* idle
    ) noexcept nogil:
        """On the sphere, terms that are rightly 0 sit out a step. The loss is far from convex in
        them, and the ridge that made up for that would shorten the others' steps to a crawl."""
        cdef Py_ssize_t term
        cdef bint rests
        for term in range(self.terms):
            rests = self.on_sphere and self.length(beta, term) == 0
            rests = rests and self.length(gradient, term) < self.shape(lam, term).lam
            memset(idle + self.starts[term], rests, self.size(term))

    cdef double sweep(
        self, double lam, const double* beta, const double[:, ::1] hessian, const char* idle,
        double ridge, double stiffness, double* force, double* pull, double* out
    ) noexcept nogil:
        """Minimise over each term in turn, and return the largest change in its `force`.

        A term's Hessian is bounded by its largest row sum, which makes the step a soft threshold.
        """
        cdef Py_ssize_t k = hessian.shape[0], term, start, stop, j, other
        cdef double largest = 0, curvature, row, strength, along, kept, change
        for term in range(self.terms):
            start, stop = self.starts[term], self.starts[term + 1]
            if idle[start]:
                continue
            curvature = along = 0
            for j in range(start, stop):
                row = raised(hessian[j, j], ridge)
                for other in range(start, stop):
                    row += fabs(hessian[j, other]) if other != j else 0
                curvature = max(curvature, row)
            curvature += stiffness * self.length(beta, term) ** 2
            for j in range(start, stop):
                pull[j] = curvature * out[j] - force[j]
            strength = self.length(pull, term)
            for j in range(start, stop):
                pull[j] = pull[j] / strength if strength else 0
                along += pull[j] * out[j]
            kept = shrink(self.shape(lam, term), strength, curvature, along)
            for j in range(start, stop):
                change, out[j] = kept * pull[j] - out[j], kept * pull[j] + 0.0  # no −0
                if change:
                    row = stiffness * beta[j]
                    for other in range(k):
                        force[other] += change * (hessian[j, other] + row * beta[other])
                    force[j] += change * (raised(hessian[j, j], ridge) - hessian[j, j])
                    largest = max(largest, fabs(change) * curvature)
        return largest

    def step(
        self,
        double lam,
        const double[::1] beta,
        const double[::1] gradient,
        const double[:, ::1] hessian,
        double damping,
        double tolerance,
        double[::1] out,
    ):
        """Put in `out` the minimum of the penalised model, whose Hessian is made positive definite
        and then gains `damping` times its diagonal. Returns False if that is no point of the
        sphere."""
        cdef Py_ssize_t k = beta.shape[0], j, _sweep
        cdef double* force = <double*>malloc((k + 1) * k * sizeof(double) + k)
        cdef double* lower = force + k
        cdef char* idle = <char*>(lower + k * k)
        cdef double ridge = 0, radial, largest, length = 0
        # Outweighs the penalty's concavity along β, or steps would go there and gain nothing.
        cdef double stiffness = 0
        if self.on_sphere and self.flat < INFINITY:
            stiffness = 3 / (self.flat - self.knee)
        if force == NULL:
            raise MemoryError()
        with nogil:
            self.mark_idle(lam, &beta[0], &gradient[0], idle)
            if not factorise(hessian, idle, 0, lower):
                ridge = 0.05 if self.on_sphere else 1e-10  # elsewhere it is convex
                while ridge < INFINITY and not factorise(hessian, idle, ridge / 2, lower):
                    ridge *= 4
            ridge += damping
            radial = self.multiplier(lam, beta)
            for j in range(k):
                out[j], force[j] = beta[j], gradient[j] - radial * beta[j]
            if lam == 0:
                if ridge == 0 or factorise(hessian, idle, ridge, lower):
                    substitute(lower, force, k)
                    for j in range(k):
                        out[j] -= force[j]
            else:
                for _sweep in range(MAX_SWEEPS):
                    largest = self.sweep(
                        lam, &beta[0], hessian, idle, ridge, stiffness, force, lower, &out[0]
                    )
                    if largest <= tolerance:
                        break
            if self.on_sphere:
                for j in range(k):
                    length += out[j] * out[j]
                for j in range(k):
                    out[j] /= sqrt(length)
        free(force)
        return not self.on_sphere or 0 < length < INFINITY
