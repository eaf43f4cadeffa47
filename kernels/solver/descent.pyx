"""Steps that minimise a quadratic model of a loss plus a SCAD, MCP or lasso penalty."""
cimport cython
from libc.math cimport INFINITY, copysign, fabs, sqrt
from libc.stdlib cimport free, malloc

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


cdef bint factorise(const double[:, ::1] matrix, double ridge, double* lower) noexcept nogil:
    """Cholesky's factor of `matrix` with its diagonal raised, if that is positive definite."""
    cdef Py_ssize_t k = matrix.shape[0], a, b, c
    cdef double rest
    for a in range(k):
        for b in range(a + 1):
            rest = raised(matrix[a, a], ridge) if a == b else matrix[a, b]
            for c in range(b):
                rest -= lower[a * k + c] * lower[b * k + c]
            if a > b:
                lower[a * k + b] = rest / lower[b * k + b]
            elif rest > 1e-13 * fabs(matrix[a, a]):
                lower[a * k + a] = sqrt(rest)
            else:
                return False
    return True


cdef void substitute(const double* lower, double* vector, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t a, b
    for a in range(k):
        for b in range(a):
            vector[a] -= lower[a * k + b] * vector[b]
        vector[a] /= lower[a * k + a]
    for a in range(k - 1, -1, -1):
        vector[a] /= lower[a * k + a]
        for b in range(a):
            vector[b] -= lower[a * k + b] * vector[a]


@cython.final
cdef class Descent:
    """A penalty on all but the first `unpenalised` coefficients.

    Its slope is λ up to |β| = knee·λ and falls to 0 at flat·λ: (1, a) is SCAD, (0, γ) is MCP, and
    (inf, inf) is the lasso. Coefficient j is measured as stretch[j]·|β_j| in finding its slope.
    With `on_sphere`, β has unit length and the loss depends on its direction alone.
    """

    cdef double knee, flat
    cdef Py_ssize_t unpenalised
    cdef bint on_sphere
    cdef const double[::1] stretch

    def __cinit__(
        self,
        double knee,
        double flat,
        Py_ssize_t unpenalised,
        bint on_sphere,
        const double[::1] stretch,
    ):
        self.knee, self.flat, self.unpenalised = knee, flat, unpenalised
        self.on_sphere, self.stretch = on_sphere, stretch

    cdef inline Shape shape(self, double lam, Py_ssize_t j) noexcept nogil:
        if lam == 0 or j < self.unpenalised:
            return Shape(0, 0, 0, 0)
        if self.flat == INFINITY or not self.stretch[j] > 0:
            return Shape(lam, INFINITY, INFINITY, 0)
        return Shape(
            lam,
            self.knee * lam / self.stretch[j],
            self.flat * lam / self.stretch[j],
            self.stretch[j] / (self.flat - self.knee),
        )

    cdef double multiplier(self, double lam, const double[::1] beta) noexcept nogil:
        """Lagrange's, for the sphere: the penalty's slope along β."""
        cdef double radial = 0
        cdef Py_ssize_t j
        if self.on_sphere:
            for j in range(beta.shape[0]):
                radial += slope(self.shape(lam, j), fabs(beta[j])) * fabs(beta[j])
        return radial

    def penalty(self, double lam, const double[::1] beta):
        cdef double value = 0
        cdef Py_ssize_t j
        for j in range(beta.shape[0]):
            value += height(self.shape(lam, j), fabs(beta[j]))
        return value

    def violation(self, double lam, const double[::1] beta, const double[::1] gradient):
        """The largest breach of the optimality conditions."""
        cdef double worst = 0, radial = self.multiplier(lam, beta), force, held
        cdef Py_ssize_t j
        for j in range(beta.shape[0]):
            force = gradient[j] - radial * beta[j]
            held = slope(self.shape(lam, j), fabs(beta[j]))
            force = fabs(force + copysign(held, beta[j])) if beta[j] else fabs(force) - held
            worst = max(force, worst)
        return worst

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
        cdef Py_ssize_t k = beta.shape[0], j, other, _sweep
        cdef double* force = <double*>malloc((k + 1) * k * sizeof(double))
        cdef double* lower = force + k
        cdef double ridge = 0, radial, curvature, pull, change, largest, length = 0
        cdef Shape shape
        # Outweighs the penalty's concavity along β, or steps would go there and gain nothing.
        cdef double sign, stiffness = 0
        if self.on_sphere and self.flat < INFINITY:
            stiffness = 3 / (self.flat - self.knee)
        if force == NULL:
            raise MemoryError()
        with nogil:
            if not factorise(hessian, 0, lower):
                ridge = 0.05 if self.on_sphere else 1e-10  # elsewhere it is convex
                while ridge < INFINITY and not factorise(hessian, ridge / 2, lower):
                    ridge *= 4
            ridge += damping
            radial = self.multiplier(lam, beta)
            for j in range(k):
                out[j], force[j] = beta[j], gradient[j] - radial * beta[j]
            if lam == 0:
                if ridge == 0 or factorise(hessian, ridge, lower):
                    substitute(lower, force, k)
                    for j in range(k):
                        out[j] -= force[j]
            else:
                for _sweep in range(MAX_SWEEPS):
                    largest = 0
                    for j in range(k):
                        curvature = raised(hessian[j, j], ridge) + stiffness * beta[j] * beta[j]
                        pull = curvature * out[j] - force[j]
                        sign = copysign(1, pull)
                        shape = self.shape(lam, j)
                        pull = sign * shrink(shape, sign * pull, curvature, sign * out[j])
                        change, out[j] = pull - out[j], pull + 0.0  # no −0
                        if change:
                            pull = stiffness * beta[j]
                            for other in range(k):
                                force[other] += change * (hessian[j, other] + pull * beta[other])
                            force[j] += change * (raised(hessian[j, j], ridge) - hessian[j, j])
                            largest = max(largest, fabs(change) * curvature)
                    if largest <= tolerance:
                        break
            if self.on_sphere:
                for j in range(k):
                    length += out[j] * out[j]
                for j in range(k):
                    out[j] /= sqrt(length)
        free(force)
        return not self.on_sphere or 0 < length < INFINITY
