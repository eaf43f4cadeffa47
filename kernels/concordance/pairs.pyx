# pyscreen: vectorised
"""Sums over the comparable pairs of rows, without visiting the pairs.

Rows come in the order of y. `bounds` starts each run of rows that tie in y and in `event`, and
ends with n. A pair is comparable when its rows lie in different runs and the earlier is an event.
A sweep takes a run at a time: each row first reads what its partners left, then leaves its own.
"""
cimport cython
from libc.math cimport copysign, fabs, log1p, sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memset

from kernels.concordance.fenwick cimport count_below, count_in
from kernels.concordance.gaussian_grid cimport (
    CACHED_ROWS, COARSE, FINE, Grid, Tables, allocated, tabulate
)
from kernels.concordance.sweeps cimport Work, carry, differentiate, sum_densities
from kernels.simd.vectors cimport LANES, ZEROS, inlined, lanes, line_aligned
from kernels.solver.algebra cimport add_combinations, dot, multiply

cdef Tables FINE_TABLES, COARSE_TABLES
tabulate(&FINE_TABLES, FINE, 0.4)
tabulate(&COARSE_TABLES, COARSE, 0.53)


cdef inline inlined panel_products(
    const double* columns, int count, const lanes* panel, Py_ssize_t n, lanes* out,
    Py_ssize_t stride
) noexcept nogil:
    """Of `count` columns, at most 8, with the LANES columns of a panel."""
    cdef lanes sums[8]
    cdef Py_ssize_t row
    cdef int a
    for a in range(count):
        sums[a] = ZEROS
    for row in range(n):
        for a in range(count):
            sums[a] += columns[a * n + row] * panel[row]
    for a in range(count):
        out[a * stride] = sums[a]


cdef int half_hessian(
    const Work* work, const double* columns, Py_ssize_t k, Py_ssize_t blocks, lanes* out
) except -1 nogil:
    """X'AX for the A of `carry`, as k rows of `blocks` vectors."""
    cdef Py_ssize_t n = work.grid.n, block, lane, row, a
    cdef void* memory = allocated(malloc((2 * n + work.grid.nodes) * sizeof(lanes) + 64))
    cdef lanes* panel = <lanes*>line_aligned(memory)
    cdef lanes* carried = panel + n
    cdef const double* column
    for block in range(blocks):
        for lane in range(LANES):
            column = columns + min(block * LANES + lane, k - 1) * n
            for row in range(n):
                (<double*>panel)[row * LANES + lane] = column[row]
        carry(work, panel, carried + n, carried)
        a = 0
        while a + 8 <= k:
            panel_products(columns + a * n, 8, carried, n, out + a * blocks + block, blocks)
            a += 8
        while a + 3 <= k:
            panel_products(columns + a * n, 3, carried, n, out + a * blocks + block, blocks)
            a += 3
        for a in range(a, k):
            panel_products(columns + a * n, 1, carried, n, out + a * blocks + block, blocks)
    free(memory)
    return 0


cdef double onto_ellipsoid(
    const double[:, ::1] metric, const double[::1] beta, double* theta, double* normal
) noexcept nogil:
    """Return √(β'Sβ), and write θ = β/√(β'Sβ) and the normal Sθ to the ellipsoid θ'Sθ = 1."""
    cdef Py_ssize_t k = beta.shape[0], a
    multiply(&metric[0, 0], k, &beta[0], 1, k, normal)
    cdef double length = sqrt(dot(normal, &beta[0], k))
    for a in range(k):
        theta[a], normal[a] = beta[a] / length, normal[a] / length
    return length


def count_pairs(
    const int32_t[::1] bounds,
    const uint8_t[::1] event,
    const int32_t[::1] levels,
    int32_t[::1] net,
    int32_t[::1] pairs,
):
    """Add each row's concordant less discordant pairs to `net`, and its comparable pairs to
    `pairs`. `levels` are the ranks of the score, from 0, with equal scores alike."""
    cdef Py_ssize_t n = levels.shape[0], runs = bounds.shape[0] - 1, step, run, row
    cdef int32_t* tree = <int32_t*>allocated(malloc(2 * n * sizeof(int32_t)))
    cdef int32_t* at = tree + n
    cdef int32_t seen, lower
    cdef int rising
    with nogil:
        for rising in range(2):
            memset(tree, 0, 2 * n * sizeof(int32_t))
            seen = 0
            for step in range(runs):
                run = step if rising else runs - 1 - step
                if rising or event[bounds[run]]:
                    for row in range(bounds[run], bounds[run + 1]):
                        lower = count_below(tree, levels[row])
                        net[row] += (2 * rising - 1) * (lower - (seen - lower - at[levels[row]]))
                        pairs[row] += seen
                if not rising or event[bounds[run]]:
                    for row in range(bounds[run], bounds[run + 1]):
                        count_in(tree, n, levels[row])
                        at[levels[row]] += 1
                        seen += 1
    free(tree)


@cython.final
cdef class Sweep:
    """The smoothed C-statistic of one response, with work space for one thread to reuse.

    Each pair's term is exact to rounding, or with `coarse` to 1e-6 in about half the time.
    """

    cdef const int32_t[::1] bounds
    cdef const uint8_t[::1] event
    cdef Work work
    cdef object latest  # the index for which `work` holds the grid and the curvatures

    def __cinit__(
        self, const int32_t[::1] bounds, const uint8_t[::1] event, double bandwidth,
        bint coarse=False
    ):
        cdef Py_ssize_t n = event.shape[0]
        cdef Work* work = &self.work
        cdef Grid* grid = &work.grid
        self.bounds, self.event = bounds, event
        work.bounds, work.event, work.runs = &bounds[0], &event[0], bounds.shape[0] - 1
        grid.tables = &COARSE_TABLES if coarse else &FINE_TABLES
        grid.n, grid.bandwidth = n, bandwidth
        grid.nodes_per_unit = 1 / grid.tables.spacing / bandwidth
        work.unit = grid.nodes_per_unit / (n * (n - 1.0))
        grid.first = <Py_ssize_t*>allocated(malloc(n * sizeof(Py_ssize_t)))
        grid.offset = <double*>allocated(malloc(2 * n * sizeof(double)))
        work.curvature = grid.offset + n
        if n <= CACHED_ROWS:
            grid.bumps = <lanes*>allocated(malloc(n * grid.tables.width * sizeof(double)))

    def __dealloc__(self):
        free(self.work.grid.first)
        free(self.work.grid.offset)
        free(self.work.grid.bumps)

    def statistic(self, const double[::1] z, double[::1] gradient):
        """C_s at z. Fills in its gradient."""
        cdef double value
        self.latest = None
        with nogil:
            value = differentiate(&self.work, &z[0], &gradient[0])
        return value

    cdef int revisit(self, z) except -1:
        cdef const double[::1] index
        cdef double* gradient
        if z is not self.latest:
            index, self.latest = z, None
            gradient = <double*>allocated(malloc(index.shape[0] * sizeof(double)))
            try:
                with nogil:
                    differentiate(&self.work, &index[0], gradient)
            finally:
                free(gradient)
            self.latest = z
        return 0

    def local_ranks(self, z, const double[::1] gradient, bint stretched, double[::1] out):
        """Write each row's centred rank in y among the rows with a like index.

        The `gradient` of C_s is that rank times the density of the index, which wastes the rows in
        its tails. `stretched` gives normal scores, under which a few extreme rows count for more.
        """
        cdef Py_ssize_t n = out.shape[0], row
        cdef double mean = 0, rank
        self.revisit(z)
        with nogil:
            sum_densities(&self.work, &out[0])
            for row in range(n):
                rank = gradient[row] / out[row]
                if stretched:  # by Pólya's approximation
                    rank = copysign(sqrt(-log1p(-rank * rank)), rank)
                out[row] = rank
                mean += rank
            mean /= n
            for row in range(n):
                out[row] -= mean

    def loss(
        self,
        const double[:, ::1] columns,
        const double[:, ::1] metric,
        const double[::1] beta,
        z,
        double[::1] weights,
        double[::1] gradient,
    ):
        """−C_s at z = Xβ/√(β'Sβ), for X' = `columns` and S = `metric`.

        Fills in z, which must not be changed later; the gradient of C_s in z as `weights`; and the
        loss's gradient in β.
        """
        cdef double[::1] index = z
        cdef Py_ssize_t n = index.shape[0], k = beta.shape[0], a
        cdef double* theta = <double*>allocated(malloc(2 * k * sizeof(double)))
        cdef double* normal = theta + k
        cdef double* pull = &gradient[0]  # at first, the gradient of C_s in θ
        cdef double value, length, radial
        self.latest = None
        try:
            with nogil:
                length = onto_ellipsoid(metric, beta, theta, normal)
                memset(&index[0], 0, n * sizeof(double))
                add_combinations(&columns[0, 0], k, &index[0], 1, n, theta)
                value = differentiate(&self.work, &index[0], &weights[0])
                multiply(&columns[0, 0], k, &weights[0], 1, n, pull)
                radial = dot(pull, theta, k)
                for a in range(k):
                    gradient[a] = (radial * normal[a] - pull[a]) / length if k > 1 else 0
        finally:
            free(theta)
        self.latest = z
        return -value

    def hessian(
        self,
        const double[:, ::1] columns,
        const double[:, ::1] metric,
        const double[::1] beta,
        z,
        const double[::1] weights,
        double[:, ::1] out,
    ):
        """Write the Hessian in β, where `loss` gave z and `weights`.

        The loss is flat along β, so there the Hessian is given its mean curvature.
        """
        self.revisit(z)
        cdef const double[::1] index = z
        cdef Py_ssize_t k = beta.shape[0], blocks = (k + LANES - 1) // LANES, a, b
        cdef Py_ssize_t width = blocks * LANES
        cdef double* half = <double*>allocated(calloc((k + 3) * width, sizeof(double)))
        cdef double* theta = half + k * width
        cdef double* normal = theta + width
        cdef double* turn = normal + width
        cdef double length, radial, stiffness = 0
        try:
            with nogil:
                length = onto_ellipsoid(metric, beta, theta, normal)
                radial = dot(&index[0], &weights[0], index.shape[0])
                half_hessian(&self.work, &columns[0, 0], k, blocks, <lanes*>half)
                for a in range(k):
                    for b in range(k):
                        out[a, b] = radial * metric[a, b] - (
                            half[a * width + b] + half[b * width + a]
                        ) / self.work.grid.bandwidth
                    turn[a] = dot(&out[a, 0], theta, k)
                    stiffness += turn[a] * theta[a] + fabs(out[a, a]) / k
                for a in range(k):
                    for b in range(k):
                        out[a, b] += normal[a] * (stiffness * normal[b] - turn[b])
                        out[a, b] = (out[a, b] - turn[a] * normal[b]) / (length * length)
        finally:
            free(half)
