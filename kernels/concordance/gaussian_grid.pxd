# A Gaussian is the convolution of two narrower ones, and the trapezoid rule on that integral is
# exact to rounding: with nodes t spaced δ apart, φ(u − v) = Σ bump(u − t) bump(v − t) / δ.
#
# The rule errs by 2 exp(−π² / (2δ²)), and a window of m nodes by exp(−(mδ / 2)²). These balance at
# δ = 0.4 for 32 nodes, where they are 1e-13, and at δ = 0.53 for 16, where they are 1e-7.
from libc.math cimport M_PI, erfc, exp, sqrt
from libc.stdlib cimport free, malloc, qsort

from kernels.simd.vectors cimport LANES, inlined, lanes

cdef enum:
    FINE = 32  # nodes in the window around each row
    COARSE = 16
    MOST_VECTORS = FINE // LANES
    FINE_TERMS = 14  # of the Taylor series in a row's offset from the middle of its window
    COARSE_TERMS = 9
    CACHED_ROWS = 1 << 15  # up to this many rows, their bumps are kept between sweeps

ctypedef double Series[FINE_TERMS][FINE]


cdef struct Tables:  # at each node t of a window
    double node_at[FINE]
    Series bump  # exp(−(u − t)²), scaled to sum to 1 over the nodes
    Series bump_below  # its sum over the nodes below t
    Series step  # the integral up to u of a bump at t
    int width  # FINE or COARSE
    double spacing  # δ, in bandwidths


cdef inline void tabulate(Tables* tables, int width, double spacing) noexcept:
    """The Taylor coefficients of exp(−(u − t)²) in u are H_k(t) exp(−t²) / k!."""
    cdef int node, term
    cdef double t, previous, current
    tables.width, tables.spacing = width, spacing
    for node in range(width):
        t = tables.node_at[node] = (node - (width - 1) / 2.0) * spacing
        previous, current = 0, exp(-t * t) / sqrt(M_PI)
        tables.step[0][node] = erfc(t) / 2
        for term in range(FINE_TERMS):
            tables.bump[term][node] = current * spacing
            tables.bump_below[term][node] = (
                tables.bump_below[term][node - 1] + tables.bump[term][node - 1] if node else 0
            )
            if term + 1 < FINE_TERMS:
                tables.step[term + 1][node] = current / (term + 1)
            previous, current = current, 2 * (t * current - previous) / (term + 1)  # Hermite


cdef inline inlined expand(Series series, int width, double offset, lanes* out) noexcept nogil:
    cdef lanes values
    cdef int part, term, terms = FINE_TERMS if width == FINE else COARSE_TERMS
    for part in range(width // LANES):
        values = (<lanes*>series[terms - 1])[part]
        for term in range(terms - 2, -1, -1):
            values = values * offset + (<lanes*>series[term])[part]
        out[part] = values


cdef inline double total(lanes values) noexcept nogil:
    cdef double* cells = <double*>&values
    cdef double even = 0, odd = 0
    cdef int pair
    for pair in range(LANES // 2):
        even += cells[2 * pair]
        odd += cells[2 * pair + 1]
    return even + odd if LANES > 1 else cells[0]


cdef inline void* allocated(void* memory) except NULL nogil:
    if memory == NULL:
        with gil:
            raise MemoryError()
    return memory


cdef struct Grid:
    Tables* tables
    Py_ssize_t n
    Py_ssize_t nodes
    double bandwidth
    double nodes_per_unit  # of z
    Py_ssize_t* first  # the node at which each row's window starts
    double* offset
    lanes* bumps  # NULL if they are not kept


cdef struct Point:
    double z
    Py_ssize_t row


cdef inline int by_z(const void* left, const void* right) noexcept nogil:
    cdef double a = (<const Point*>left).z, b = (<const Point*>right).z
    return (a > b) - (a < b)


cdef inline void set_window(
    Grid* grid, Py_ssize_t row, double distance, Py_ssize_t base
) noexcept nogil:
    cdef Tables* tables = grid.tables
    cdef double position = distance * grid.nodes_per_unit
    cdef Py_ssize_t node = <Py_ssize_t>(position + 0.5)
    grid.first[row] = base + node
    grid.offset[row] = (position - node) * tables.spacing
    grid.nodes = max(grid.nodes, base + node + tables.width)
    if grid.bumps != NULL and tables.width == FINE:
        expand(tables.bump, FINE, grid.offset[row], grid.bumps + row * (FINE // LANES))
    elif grid.bumps != NULL:
        expand(tables.bump, COARSE, grid.offset[row], grid.bumps + row * (COARSE // LANES))


cdef inline int lay_grid(Grid* grid, const double* z) except -1 nogil:
    cdef Py_ssize_t row, base = 0
    cdef double low = z[0], high = z[0]
    cdef Point* points
    for row in range(grid.n):
        if z[row] - z[row] != 0:
            with gil:
                raise OverflowError("the index is not finite")
        low, high = min(low, z[row]), max(high, z[row])
    grid.nodes = 0
    if (high - low) * grid.nodes_per_unit < grid.n + 4096:
        for row in range(grid.n):
            set_window(grid, row, z[row] - low, 0)
        return 0
    # Outliers would blow up the grid, so close the gaps that no window spans.
    points = <Point*>allocated(malloc(grid.n * sizeof(Point)))
    for row in range(grid.n):
        points[row].z, points[row].row = z[row], row
    qsort(points, grid.n, sizeof(Point), by_z)
    for row in range(grid.n):
        if row and (points[row].z - points[row - 1].z) * grid.nodes_per_unit > grid.tables.width:
            low, base = points[row].z, grid.nodes
        set_window(grid, points[row].row, points[row].z - low, base)
    free(points)
    return 0


cdef inline lanes* bump_of(
    const Grid* grid, int width, Py_ssize_t row, lanes* scratch
) noexcept nogil:
    if grid.bumps != NULL:
        return grid.bumps + row * (width // LANES)
    expand(grid.tables.bump, width, grid.offset[row], scratch)
    return scratch
