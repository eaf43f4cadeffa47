# pyscreen: vectorised
"""How a residual's mean varies over equal bins of each column: the scan for curves.

Each column's row of `out` has the sums of squares that polynomials in the bin's number explain, up
to each degree from 1 to DEGREE; then that which the bins themselves explain; then how many hold a
row. `bins` has the centre of each column's bins and their width. Missing cells are passed over.
"""
from libc.stdint cimport int32_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from kernels.simd.panels cimport (
    HEIGHT, Layout, Panel, layout_of, number, open_panel, picked, read_tile, strip_panels
)
from kernels.simd.vectors cimport LANES, ZEROS, lane_of, lanes, line_aligned

cdef enum:
    BINS = 32  # one more holds the missing cells
    HIGHEST = 7
    DEPTH = 2 * (BINS + 1)  # a count and a sum for each

N_BINS, DEGREE = BINS, HIGHEST


cdef inline int32_t bin_at(double position) noexcept nogil:
    """Of a position that is measured in bins from the lowest edge."""
    position = BINS - 1 if position > BINS - 1 else position
    position = 0 if position < 0 else position
    return <int32_t>(position if position == position else BINS)


cdef inline lanes over(lanes sums, lanes squares) noexcept nogil:
    """Their ratio, or 0 once a polynomial has vanished on the bins that hold a row."""
    cdef Py_ssize_t lane
    cdef double square, inverse
    cdef lanes inverses
    for lane in range(LANES):
        square = lane_of(&squares, lane)
        inverse = 1 / (square + 1e-300)
        (<double*>&inverses)[lane] = inverse if square > 1e-16 else 0
    return sums * inverses


cdef void explain(const double* tallies, double* out, Py_ssize_t width) noexcept nogil:
    """For `width` columns' tallies, by the three-term recurrence of orthogonal polynomials:

    p[k + 1] = (t − a) p[k] − b p[k − 1], with a = <t p, p>/<p, p> and b = <p, p>/<p[k−1], p[k−1]>.
    """
    cdef lanes counts[BINS]
    cdef lanes sums[BINS]
    cdef lanes now[BINS]
    cdef lanes before[BINS]
    cdef lanes squares, moment, product, weighted, a, b, newer
    cdef lanes earlier = ZEROS, explained = ZEROS, constant = ZEROS
    cdef Py_ssize_t k, lane, degree
    cdef double between, filled
    for k in range(BINS):
        now[k], before[k] = ZEROS + 1.0, ZEROS
        for lane in range(LANES):
            (<double*>(counts + k))[lane] = tallies[lane * DEPTH + 2 * k]
            (<double*>(sums + k))[lane] = tallies[lane * DEPTH + 2 * k + 1]
    for degree in range(HIGHEST + 1):
        squares = moment = product = ZEROS
        for k in range(BINS):
            weighted = counts[k] * now[k] * now[k]
            squares += weighted
            moment += weighted * (4.0 * k / BINS - 2)
            product += sums[k] * now[k]
        if degree:
            explained += over(product * product, squares)
            for lane in range(width):
                out[lane * (HIGHEST + 2) + degree - 1] = lane_of(&explained, lane)
        else:
            constant = over(product * product, squares)
        a, b, earlier = over(moment, squares), over(squares, earlier), squares
        for k in range(BINS):
            newer = ((4.0 * k / BINS - 2) - a) * now[k] - b * before[k]
            before[k], now[k] = now[k], newer
    squares = product = ZEROS
    for k in range(BINS):
        a = over(ZEROS + 1.0, counts[k])
        squares += sums[k] * sums[k] * a
        product += counts[k] * a
    for lane in range(width):
        between, filled = lane_of(&squares, lane), lane_of(&product, lane)
        out[lane * (HIGHEST + 2) + HIGHEST] = between - lane_of(&constant, lane)
        out[lane * (HIGHEST + 2) + HIGHEST + 1] = <int32_t>(filled + 0.5)


def dense_bins(
    const number[:, :] values, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns,
    const double[:, ::1] bins, const double[::1] residuals, double[:, ::1] out
):
    cdef Layout layout = layout_of(values, rows)
    cdef const Py_ssize_t* picks = picked(columns)
    cdef Py_ssize_t count = out.shape[0], strip = strip_panels(&layout, count, DEPTH), first = 0
    cdef Py_ssize_t top, used, panel, column, lane, i
    cdef Panel* panels = <Panel*>malloc(strip * (sizeof(Panel) + DEPTH * sizeof(lanes)) + 64)
    if not panels:
        raise MemoryError
    cdef double* tallies = <double*>line_aligned(panels + strip)
    cdef double* own
    cdef lanes room[HEIGHT + 8]
    cdef lanes* tile = <lanes*>line_aligned(room)
    cdef int32_t slots[HEIGHT * LANES]
    cdef const number* cells = &values[0, 0]
    cdef Panel* at
    with nogil:
        while first < count:
            used = min(strip, (count - first + LANES - 1) // LANES)
            memset(tallies, 0, used * DEPTH * sizeof(lanes))
            for panel in range(used):
                at = panels + panel
                open_panel(at, cells, &layout, picks, first + panel * LANES, count)
                for lane in range(LANES):  # a cell's position is low + high · its offset
                    column = min(first + panel * LANES + lane, count - 1)
                    at.high[lane] = 1 / bins[column, 1]
                    at.low[lane] = BINS // 2 + at.high[lane] * (
                        <double>(<number*>at.origins)[lane] - bins[column, 0]
                    )
            top = 0
            while top < layout.n:
                for panel in range(used):
                    at, own = panels + panel, tallies + panel * DEPTH * LANES
                    read_tile(tile, at, cells, &layout, top)
                    for i in range(HEIGHT):
                        tile[i] = tile[i] * (<lanes*>at.high)[0] + (<lanes*>at.low)[0]
                    for i in range(HEIGHT * LANES):
                        slots[i] = 2 * bin_at((<double*>tile)[i])
                    for i in range(min(<Py_ssize_t>HEIGHT, layout.n - top)):
                        add_row(own, slots + i * LANES, residuals[top + i])
                top += HEIGHT
            for panel in range(used):
                column = first + panel * LANES
                explain(
                    tallies + panel * DEPTH * LANES, &out[column, 0],
                    min(<Py_ssize_t>LANES, count - column),
                )
            first += used * LANES
    free(panels)


cdef inline void add_row(double* tallies, const int32_t* slots, double residual) noexcept nogil:
    cdef Py_ssize_t lane
    cdef double* tally
    for lane in range(LANES):
        tally = tallies + lane * DEPTH + slots[lane]
        tally[0] += 1
        tally[1] += residual


def sparse_bins(
    const double[::1] values, const int32_t[::1] rows, const Py_ssize_t[::1] starts,
    const double[:, ::1] bins, const double[::1] residuals, double[:, ::1] out
):
    """The same for the three arrays of a CSC matrix."""
    cdef double tallies[DEPTH * LANES]
    cdef double* own
    cdef double total = 0, listed, scale, low
    cdef Py_ssize_t n = residuals.shape[0], count = out.shape[0], column, entry, lane, slot
    with nogil:
        for entry in range(n):
            total += residuals[entry]
        for column in range(count):
            lane = column % LANES
            if not lane:
                memset(tallies, 0, sizeof(tallies))
            own, listed, scale = tallies + lane * DEPTH, 0, 1 / bins[column, 1]
            low = BINS // 2 - scale * bins[column, 0]
            for entry in range(starts[column], starts[column + 1]):
                slot = 2 * bin_at(values[entry] * scale + low)
                own[slot] += 1
                own[slot + 1] += residuals[rows[entry]]
                listed += residuals[rows[entry]]
            if starts[column + 1] - starts[column] < n:
                own[2 * bin_at(low)] += n - (starts[column + 1] - starts[column])
                own[2 * bin_at(low) + 1] += total - listed
            if lane == LANES - 1 or column == count - 1:
                explain(tallies, &out[column - lane, 0], lane + 1)
