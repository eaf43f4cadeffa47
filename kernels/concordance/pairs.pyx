# pyscreen: vectorised
"""Sums over the comparable pairs of rows, without visiting the pairs.

Rows come in the order of y. `bounds` starts each run of rows that tie in y and in `event`, and
ends with n. A pair is comparable when its rows lie in different runs and the earlier is an event.
A sweep takes a run at a time: each row first reads what its partners left, then leaves its own.
"""
cimport cython
from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memset

from kernels.concordance.fenwick cimport count_below, count_in
from kernels.concordance.gaussian_grid cimport (
    CACHED_ROWS, COARSE, FINE, Grid, Tables, allocated, lay_grid, tabulate, total
)
from kernels.concordance.sweeps cimport Work, carry, differentiate, sum_densities
from kernels.simd.vectors cimport LANES, ZEROS, lanes

COLUMN_MULTIPLE = LANES
cdef Tables FINE_TABLES, COARSE_TABLES
tabulate(&FINE_TABLES, FINE, 0.4)
tabulate(&COARSE_TABLES, COARSE, 0.53)


cdef inline void add_cross_products(
    const double* left, const lanes* right, Py_ssize_t n, Py_ssize_t k, Py_ssize_t blocks,
    lanes* out
) noexcept nogil:
    """Add left' right to `out`, for the first k columns of `left`. Rows are `blocks` vectors long.

    Four rows are added at a time, so that `out` is read and written a quarter as often.
    """
    cdef Py_ssize_t width = blocks * LANES, row = 0, a, b
    cdef const lanes* cells
    cdef double first, second, third, fourth
    while row + 4 <= n:
        cells = right + row * blocks
        for a in range(k):
            first, second = left[row * width + a], left[(row + 1) * width + a]
            third, fourth = left[(row + 2) * width + a], left[(row + 3) * width + a]
            for b in range(blocks):
                out[a * blocks + b] += (first * cells[b] + second * cells[blocks + b]) + (
                    third * cells[2 * blocks + b] + fourth * cells[3 * blocks + b]
                )
        row += 4
    for row in range(row, n):
        for a in range(k):
            for b in range(blocks):
                out[a * blocks + b] += left[row * width + a] * right[row * blocks + b]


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
        with nogil:
            value = differentiate(&self.work, &z[0], &gradient[0])
        return value

    def density(self, const double[::1] z, double[::1] out):
        """Write Σ_j φ((z_i − z_j)/h) / (h n(n − 1)) for each row i, over all rows j."""
        with nogil:
            lay_grid(&self.work.grid, &z[0])
            sum_densities(&self.work, &out[0])

    def loss(
        self,
        const double[:, ::1] columns,
        const double[:, ::1] metric,
        const double[::1] beta,
        double[::1] z,
        double[::1] weights,
        double[::1] gradient,
        double[:, ::1] hessian,
    ):
        """−C_s at z = Xβ/√(β'Sβ), for X = `columns` and S = `metric`.

        `columns` is padded with zeros to a multiple of COLUMN_MULTIPLE.

        Fills in z, the gradient of C_s in z as `weights`, and the loss's gradient and Hessian in β.
        The loss is flat along β, so there the Hessian is given its mean curvature. `hessian` may
        be None, which saves most of the time when X has many columns.
        """
        cdef Py_ssize_t n = self.work.grid.n, k = beta.shape[0], width = columns.shape[1]
        cdef Py_ssize_t blocks = width // LANES, row, a, b
        cdef bint wants_hessian = hessian is not None
        cdef Py_ssize_t kept = n if wants_hessian and k > 1 else 0
        cdef double* carried = <double*>allocated(calloc((kept + k + 4) * width, sizeof(double)))
        cdef double* half = carried + kept * width  # plus its transpose, h times the Hessian of C_s
        cdef double* theta = half + k * width
        cdef double* normal = theta + width  # to the ellipsoid θ'Sθ = 1
        cdef double* pull = normal + width  # the gradient of C_s in θ
        cdef double* turn = pull + width
        cdef double value, length = 0, radial = 0, stiffness = 0
        cdef lanes* cells
        cdef lanes values
        try:
            with nogil:
                for a in range(k):
                    for b in range(k):
                        normal[a] += metric[a, b] * beta[b]
                    length += normal[a] * beta[a]
                length = sqrt(length)
                for a in range(k):
                    theta[a], normal[a] = beta[a] / length, normal[a] / length
                for row in range(n):
                    values = ZEROS
                    for b in range(blocks):
                        values += (<lanes*>&columns[row, 0])[b] * (<lanes*>theta)[b]
                    z[row] = total(values)
                value = differentiate(&self.work, &z[0], &weights[0])
                for row in range(n if k > 1 else 0):
                    for b in range(blocks):
                        (<lanes*>pull)[b] += weights[row] * (<lanes*>&columns[row, 0])[b]
                if kept:
                    carry(&self.work, &columns[0, 0], blocks, True, True, -1, carried)
                    for row in range(n):
                        cells = <lanes*>&columns[row, 0]
                        for b in range(blocks):
                            values = 0.5 * self.work.curvature[row] * cells[b]
                            (<lanes*>carried)[row * blocks + b] += values
                    add_cross_products(&columns[0, 0], <lanes*>carried, n, k, blocks, <lanes*>half)
                for a in range(k):
                    radial += pull[a] * theta[a]
                for a in range(k):
                    gradient[a] = (radial * normal[a] - pull[a]) / length
            if not wants_hessian:
                return -value
            with nogil:
                for a in range(k):
                    for b in range(k):
                        hessian[a, b] = radial * metric[a, b] - (
                            half[a * width + b] + half[b * width + a]
                        ) / self.work.grid.bandwidth
                        turn[a] += hessian[a, b] * theta[b]
                    stiffness += turn[a] * theta[a] + fabs(hessian[a, a]) / k
                for a in range(k):
                    for b in range(k):
                        hessian[a, b] += normal[a] * (stiffness * normal[b] - turn[b])
                        hessian[a, b] = (hessian[a, b] - turn[a] * normal[b]) / (length * length)
        finally:
            free(carried)
        return -value
