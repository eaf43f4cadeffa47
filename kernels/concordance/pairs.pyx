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

from kernels.concordance.gaussian_grid cimport (
    CACHED_ROWS, NODES, SPACING, VECTORS, Grid, Tables, allocated, bump_of, expand, lay_grid,
    tabulate, total
)
from kernels.simd.vectors cimport LANES, ZEROS, lanes

COLUMN_MULTIPLE = LANES
cdef Tables TABLES
tabulate(&TABLES)


cdef inline void count_in(int32_t* tree, Py_ssize_t size, Py_ssize_t key) noexcept nogil:
    """Add a key to a Fenwick tree."""
    while key < size:
        tree[key] += 1
        key |= key + 1


cdef inline int32_t count_below(const int32_t* tree, Py_ssize_t key) noexcept nogil:
    cdef int32_t count = 0
    while key > 0:
        count += tree[key - 1]
        key &= key - 1
    return count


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
    """The smoothed C-statistic of one response, with work space for one thread to reuse."""

    cdef const int32_t[::1] bounds
    cdef const uint8_t[::1] event
    cdef Grid grid
    cdef double unit  # turns a sum of products of bumps into a pair's term in the gradient
    cdef double* curvature  # the diagonal of the Hessian in z

    def __cinit__(self, const int32_t[::1] bounds, const uint8_t[::1] event, double bandwidth):
        cdef Py_ssize_t n = event.shape[0]
        self.bounds, self.event = bounds, event
        self.unit = 1 / (SPACING * n * (n - 1.0)) / bandwidth
        self.grid.tables, self.grid.n, self.grid.bandwidth = &TABLES, n, bandwidth
        self.grid.first = <Py_ssize_t*>allocated(malloc(n * sizeof(Py_ssize_t)))
        self.grid.offset = <double*>allocated(malloc(2 * n * sizeof(double)))
        self.curvature = self.grid.offset + n
        if n <= CACHED_ROWS:
            self.grid.bumps = <lanes*>allocated(malloc(n * NODES * sizeof(double)))

    def __dealloc__(self):
        free(self.grid.first)
        free(self.grid.offset)
        free(self.grid.bumps)

    cdef inline double sweep(self, bint rising, double* gradient) except -1 nogil:
        """Add the part of `gradient` and `curvature` that is due to each row's earlier (or later)
        partners. A rising sweep returns the sum of Φ over the pairs."""
        cdef Grid grid = self.grid
        cdef double* mass = <double*>allocated(
            calloc(grid.nodes, 2 * sizeof(double) + sizeof(int32_t))
        )
        cdef double* below = mass + grid.nodes  # the mass below a node, of the bumps that span it
        cdef int32_t* starts = <int32_t*>(below + grid.nodes)  # a tree of the bumps' first nodes
        cdef lanes scratch[VECTORS]
        cdef lanes other[VECTORS]
        cdef lanes* bump = scratch
        cdef lanes* window
        cdef lanes near = ZEROS, density, moment
        cdef double far = 0, read, unit = self.unit if rising else -self.unit
        cdef Py_ssize_t runs = self.bounds.shape[0] - 1, step, start, stop, row, part
        for step in range(runs):
            row = step if rising else runs - 1 - step
            start, stop = self.bounds[row], self.bounds[row + 1]
            if rising or self.event[start]:
                for row in range(start, stop):
                    bump, window = bump_of(&grid, row, scratch), <lanes*>(mass + grid.first[row])
                    density = moment = ZEROS
                    for part in range(VECTORS):
                        density += bump[part] * window[part]
                        moment += bump[part] * window[part] * (<lanes*>TABLES.node_at)[part]
                    read = total(density)
                    gradient[row] += unit * read
                    self.curvature[row] += 2 * unit * (total(moment) - grid.offset[row] * read)
                    if rising:
                        expand(TABLES.step, grid.offset[row], other)
                        for part in range(VECTORS):
                            near += other[part] * window[part]
                        far += below[grid.first[row]]
                        far += count_below(starts, grid.first[row] - NODES + 1)
            if not rising or self.event[start]:
                for row in range(start, stop):
                    if stop - start > 1 or not self.event[start]:  # or else it is still at hand
                        bump = bump_of(&grid, row, scratch)
                    window = <lanes*>(mass + grid.first[row])
                    for part in range(VECTORS):
                        window[part] += bump[part]
                    if rising:
                        expand(TABLES.bump_below, grid.offset[row], other)
                        window = <lanes*>(below + grid.first[row])
                        for part in range(VECTORS):
                            window[part] += other[part]
                        count_in(starts, grid.nodes, grid.first[row])
        free(mass)
        return far + total(near)

    cdef double differentiate(self, const double* z, double* gradient) except -1 nogil:
        lay_grid(&self.grid, z)
        memset(gradient, 0, self.grid.n * sizeof(double))
        memset(self.curvature, 0, self.grid.n * sizeof(double))
        self.sweep(False, gradient)
        return self.sweep(True, gradient) / (self.grid.n * (self.grid.n - 1.0))

    cdef inline int carry(
        self, const double[:, ::1] columns, bint rising, bint slope, double sign, double* out
    ) except -1 nogil:
        """Add to each row of `out` the columns of its earlier (or later) partners, each weighted by
        `sign` times φ (or its slope) at the pair's difference."""
        cdef Grid grid = self.grid
        cdef char* memory = <char*>allocated(malloc((grid.nodes + 1) * sizeof(lanes)))
        cdef lanes* mass = <lanes*>(memory + sizeof(lanes) - <size_t>memory % sizeof(lanes))
        cdef lanes scratch[VECTORS]
        cdef lanes sums[4]
        cdef lanes* bump
        cdef lanes* window
        cdef lanes values
        cdef Py_ssize_t runs = self.bounds.shape[0] - 1, blocks = columns.shape[1] // LANES
        cdef Py_ssize_t block, step, start, stop, row, part, node
        for block in range(blocks):
            memset(mass, 0, grid.nodes * sizeof(lanes))
            for step in range(runs):
                row = step if rising else runs - 1 - step
                start, stop = self.bounds[row], self.bounds[row + 1]
                if rising or self.event[start]:
                    for row in range(start, stop):
                        bump, window = bump_of(&grid, row, scratch), mass + grid.first[row]
                        if slope:
                            for part in range(VECTORS):
                                values = (<lanes*>TABLES.node_at)[part] - grid.offset[row]
                                scratch[part] = 2.0 * values * bump[part]
                            bump = scratch
                        sums[0] = sums[1] = sums[2] = sums[3] = ZEROS
                        for node in range(NODES // 4):
                            for part in range(4):
                                values = window[4 * node + part]
                                sums[part] += (<double*>bump)[4 * node + part] * values
                        values = (sums[0] + sums[1]) + (sums[2] + sums[3])
                        (<lanes*>out)[row * blocks + block] += sign * self.unit * values
                if not rising or self.event[start]:
                    for row in range(start, stop):
                        bump, window = bump_of(&grid, row, scratch), mass + grid.first[row]
                        values = (<lanes*>&columns[row, block * LANES])[0]
                        for node in range(NODES):
                            window[node] += (<double*>bump)[node] * values
        free(memory)
        return 0

    def statistic(self, const double[::1] z, double[::1] gradient):
        """C_s at z. Fills in its gradient."""
        cdef double value
        with nogil:
            value = self.differentiate(&z[0], &gradient[0])
        return value

    def density(self, const double[::1] z, double[::1] out):
        """Write Σ_j φ((z_i − z_j)/h) / (h n(n − 1)) for each row i, over all rows j."""
        cdef lanes scratch[VECTORS]
        cdef lanes* bump
        cdef lanes* window
        cdef lanes read
        cdef double* mass
        cdef Py_ssize_t row, part
        with nogil:
            lay_grid(&self.grid, &z[0])
            mass = <double*>allocated(calloc(self.grid.nodes, sizeof(double)))
            for row in range(self.grid.n):
                bump = bump_of(&self.grid, row, scratch)
                window = <lanes*>(mass + self.grid.first[row])
                for part in range(VECTORS):
                    window[part] += bump[part]
            for row in range(self.grid.n):
                bump = bump_of(&self.grid, row, scratch)
                window, read = <lanes*>(mass + self.grid.first[row]), ZEROS
                for part in range(VECTORS):
                    read += bump[part] * window[part]
                out[row] = self.unit * total(read)
            free(mass)

    def partners(self, const double[::1] z, const double[:, ::1] columns, double[:, ::1] out):
        """Add Σ_j sign(y_i − y_j) φ((z_i − z_j)/h) x_j / (h n(n − 1)) to each row i of `out`.

        Here and below, `columns` is padded with zeros to a multiple of COLUMN_MULTIPLE.
        """
        with nogil:
            lay_grid(&self.grid, &z[0])
            self.carry(columns, True, False, 1, &out[0, 0])
            self.carry(columns, False, False, -1, &out[0, 0])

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

        Fills in z, the gradient of C_s in z as `weights`, and the loss's gradient and Hessian in β.
        The loss is flat along β, so there the Hessian is given its mean curvature.
        """
        cdef Py_ssize_t n = self.grid.n, k = beta.shape[0], width = columns.shape[1]
        cdef Py_ssize_t blocks = width // LANES, row, a, b
        cdef double* carried = <double*>allocated(calloc((n + k + 4) * width, sizeof(double)))
        cdef double* half = carried + n * width  # with its transpose, h times the Hessian of C_s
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
                value = self.differentiate(&z[0], &weights[0])
                if k > 1:
                    self.carry(columns, True, True, -1, carried)
                    for row in range(n):
                        cells = <lanes*>&columns[row, 0]
                        for b in range(blocks):
                            (<lanes*>pull)[b] += weights[row] * cells[b]
                            values = (<lanes*>carried)[row * blocks + b]
                            values += 0.5 * self.curvature[row] * cells[b]
                            for a in range(k):
                                (<lanes*>half)[a * blocks + b] += columns[row, a] * values
                for a in range(k):
                    radial += pull[a] * theta[a]
                for a in range(k):
                    gradient[a] = (radial * normal[a] - pull[a]) / length
                    for b in range(k):
                        hessian[a, b] = radial * metric[a, b] - (
                            half[a * width + b] + half[b * width + a]
                        ) / self.grid.bandwidth
                        turn[a] += hessian[a, b] * theta[b]
                    stiffness += turn[a] * theta[a] + fabs(hessian[a, a]) / k
                for a in range(k):
                    for b in range(k):
                        hessian[a, b] += normal[a] * (stiffness * normal[b] - turn[b])
                        hessian[a, b] = (hessian[a, b] - turn[a] * normal[b]) / (length * length)
        finally:
            free(carried)
        return -value
