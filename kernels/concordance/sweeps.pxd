# Sums of φ and Φ over comparable pairs, as passes over the runs of y that read and write a grid.
#
# Each pass is compiled once for each `width` of window, so that its loops unroll.
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from kernels.concordance.fenwick cimport count_below, count_in
from kernels.concordance.gaussian_grid cimport (
    COARSE, FINE, MOST_VECTORS, Grid, Tables, allocated, bump_of, expand, lay_grid, total
)
from kernels.simd.vectors cimport LANES, ZEROS, inlined, lanes


cdef struct Work:
    Grid grid
    Py_ssize_t runs
    const int32_t* bounds
    const uint8_t* event
    double unit  # turns a sum of products of bumps into a pair's term in the gradient
    double* curvature  # the diagonal of the Hessian in z


cdef inline inlined sweep_window(
    const Work* work, int width, bint rising, double* mass, double* gradient, double* value
) noexcept nogil:
    """Add the part of `gradient` and `curvature` that is due to each row's earlier (or later)
    partners. A rising sweep adds the sum of Φ over the pairs to `value`."""
    cdef Grid grid = work.grid
    cdef Tables* tables = grid.tables
    cdef double* below = mass + grid.nodes  # the mass below a node, of the bumps that span it
    cdef int32_t* starts = <int32_t*>(below + grid.nodes)  # a tree of the bumps' first nodes
    cdef lanes scratch[MOST_VECTORS]
    cdef lanes other[MOST_VECTORS]
    cdef lanes* bump = scratch
    cdef lanes* window
    cdef lanes near = ZEROS, density, moment
    cdef double far = 0, read, unit = work.unit if rising else -work.unit
    cdef Py_ssize_t runs = work.runs, step, start, stop, row, part
    for step in range(runs):
        row = step if rising else runs - 1 - step
        start, stop = work.bounds[row], work.bounds[row + 1]
        if rising or work.event[start]:
            for row in range(start, stop):
                bump, window = bump_of(&grid, width, row, scratch), <lanes*>(mass + grid.first[row])
                density = moment = ZEROS
                for part in range(width // LANES):
                    density += bump[part] * window[part]
                    moment += bump[part] * window[part] * (<lanes*>tables.node_at)[part]
                read = total(density)
                gradient[row] += unit * read
                work.curvature[row] += 2 * unit * (total(moment) - grid.offset[row] * read)
                if rising:
                    expand(tables.step, width, grid.offset[row], other)
                    for part in range(width // LANES):
                        near += other[part] * window[part]
                    far += below[grid.first[row]]
                    far += count_below(starts, grid.first[row] - width + 1)
        if not rising or work.event[start]:
            for row in range(start, stop):
                if stop - start > 1 or not work.event[start]:  # or else it is still at hand
                    bump = bump_of(&grid, width, row, scratch)
                window = <lanes*>(mass + grid.first[row])
                for part in range(width // LANES):
                    window[part] += bump[part]
                if rising:
                    expand(tables.bump_below, width, grid.offset[row], other)
                    window = <lanes*>(below + grid.first[row])
                    for part in range(width // LANES):
                        window[part] += other[part]
                    count_in(starts, grid.nodes, grid.first[row])
    value[0] += far + total(near)


cdef inline double differentiate(Work* work, const double* z, double* gradient) except -1 nogil:
    """C_s at z. Lays the grid, and fills in `gradient` and `curvature`."""
    cdef Py_ssize_t n = work.grid.n
    cdef double value = 0
    lay_grid(&work.grid, z)
    cdef size_t size = work.grid.nodes * (2 * sizeof(double) + sizeof(int32_t))
    cdef double* mass = <double*>allocated(calloc(1, size))
    memset(gradient, 0, n * sizeof(double))
    memset(work.curvature, 0, n * sizeof(double))
    if work.grid.tables.width == FINE:
        sweep_window(work, FINE, False, mass, gradient, &value)
        memset(mass, 0, size)
        sweep_window(work, FINE, True, mass, gradient, &value)
    else:
        sweep_window(work, COARSE, False, mass, gradient, &value)
        memset(mass, 0, size)
        sweep_window(work, COARSE, True, mass, gradient, &value)
    free(mass)
    return value / (n * (n - 1.0))


cdef inline inlined carry_window(
    const Work* work, int width, const lanes* panel, lanes* mass, lanes* out
) noexcept nogil:
    cdef Grid grid = work.grid
    cdef Tables* tables = grid.tables
    cdef lanes scratch[MOST_VECTORS]
    cdef lanes sums[4]
    cdef lanes* bump
    cdef lanes* window
    cdef lanes values
    cdef Py_ssize_t run, start, stop, row, part, node
    memset(mass, 0, grid.nodes * sizeof(lanes))
    for run in range(work.runs):
        start, stop = work.bounds[run], work.bounds[run + 1]
        for row in range(start, stop):
            bump, window = bump_of(&grid, width, row, scratch), mass + grid.first[row]
            for part in range(width // LANES):
                scratch[part] = ((<lanes*>tables.node_at)[part] - grid.offset[row]) * bump[part]
            sums[0] = sums[1] = sums[2] = sums[3] = ZEROS
            for node in range(width // 4):
                for part in range(4):
                    sums[part] += (<double*>scratch)[4 * node + part] * window[4 * node + part]
            values = (sums[0] + sums[1]) + (sums[2] + sums[3])
            out[row] = 0.5 * work.curvature[row] * panel[row] - 2 * work.unit * values
        for row in range(start, stop if work.event[start] else start):
            bump, window = bump_of(&grid, width, row, scratch), mass + grid.first[row]
            values = panel[row]
            for node in range(width):
                window[node] += (<double*>bump)[node] * values


cdef inline void carry(
    const Work* work, const lanes* panel, lanes* mass, lanes* out
) noexcept nogil:
    """out = A·panel, where A + A' is h times the Hessian of C_s in z.

    Below its diagonal A has minus the slope of φ at each pair's difference. A panel has LANES
    columns, and `mass` has room for a vector at each node.
    """
    if work.grid.tables.width == FINE:
        carry_window(work, FINE, panel, mass, out)
    else:
        carry_window(work, COARSE, panel, mass, out)


cdef inline inlined density_window(
    const Work* work, int width, double* mass, double* out
) noexcept nogil:
    cdef Grid grid = work.grid
    cdef lanes scratch[MOST_VECTORS]
    cdef lanes* bump
    cdef lanes* window
    cdef lanes read
    cdef Py_ssize_t row, part
    for row in range(grid.n):
        bump, window = bump_of(&grid, width, row, scratch), <lanes*>(mass + grid.first[row])
        for part in range(width // LANES):
            window[part] += bump[part]
    for row in range(grid.n):
        bump, window = bump_of(&grid, width, row, scratch), <lanes*>(mass + grid.first[row])
        read = ZEROS
        for part in range(width // LANES):
            read += bump[part] * window[part]
        out[row] = work.unit * total(read)


cdef inline int sum_densities(const Work* work, double* out) except -1 nogil:
    cdef double* mass = <double*>allocated(calloc(work.grid.nodes, sizeof(double)))
    if work.grid.tables.width == FINE:
        density_window(work, FINE, mass, out)
    else:
        density_window(work, COARSE, mass, out)
    free(mass)
    return 0
