# pyscreen: vectorised
"""One pass over columns for their moments and their standardised products with weights.

Each column gets a row of `out`: the fields below, a product for each of the first k columns of
`weights`, and then for every column of `weights` its sum over the missing rows.
"""
from cython cimport floating
from libc.math cimport NAN, sqrt
from libc.stdint cimport int8_t, int32_t, int64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from kernels.linear.observed_pairs cimport PairSums, add_pairs
from kernels.simd.panels cimport (
    HEIGHT, Layout, Panel, first_finite, layout_of, mark_gaps, number, offset, open_panel, picked,
    read_tile, strip_panels
)
from kernels.simd.vectors cimport LANES, ZEROS, all_positive, lane_of, lanes, line_aligned

import numpy as np

cdef enum:  # of a row of `out`
    OBSERVED = 0
    MEAN = 1
    SD = 2  # NaN if the column's powers leave the range of doubles
    SKEWNESS = 3
    KURTOSIS = 4
    SQUARES = 5  # on request, the product of the squared cells with the last of the k weights
    FIELDS = 6

cdef enum:  # of a column's running sums, which go on as its row of `out` does
    POWERS = 0  # the first four
    MAGNIFIED = 4  # squares so scaled that they cannot underflow
    MISSING = 5
    WEIGHTED_SQUARES = 6
    SUMS = 7


cdef struct Weights:
    const double* values
    const double* totals
    Py_ssize_t k
    Py_ssize_t width
    bint squares


cdef inline void add_products(
    lanes* sums, const lanes* tile, const double* weights, Py_ssize_t count, Py_ssize_t width,
    Py_ssize_t height
) noexcept nogil:
    cdef Py_ssize_t i, j, first = 0
    cdef lanes partial[4]
    while first + 4 <= count:
        for j in range(4):
            partial[j] = ZEROS
        for i in range(height):
            for j in range(4):
                partial[j] += tile[i] * weights[i * width + first + j]
        for j in range(4):
            sums[first + j] += partial[j]
        first += 4
    for j in range(first, count):
        partial[0] = partial[1] = partial[2] = partial[3] = ZEROS
        for i in range(height):
            partial[i & 3] += tile[i] * weights[i * width + j]
        sums[j] += (partial[0] + partial[1]) + (partial[2] + partial[3])


cdef inline bint add_powers(lanes* sums, const lanes* tile, bint regardless) noexcept nogil:
    """Unless `regardless`, refuse if a cell is NaN or a column's squares still sum to 0."""
    cdef lanes first, second, third, fourth, square
    cdef lanes parts[4][4]  # four short chains of additions finish sooner than a long one
    cdef Py_ssize_t i
    for i in range(4):
        parts[i][0], parts[i][1] = tile[i], tile[i] * tile[i]
        parts[i][2], parts[i][3] = parts[i][1] * tile[i], parts[i][1] * parts[i][1]
    for i in range(4, HEIGHT):
        square = tile[i] * tile[i]
        parts[i & 3][0] += tile[i]
        parts[i & 3][1] += square
        parts[i & 3][2] += square * tile[i]
        parts[i & 3][3] += square * square
    first = (parts[0][0] + parts[1][0]) + (parts[2][0] + parts[3][0])
    second = (parts[0][1] + parts[1][1]) + (parts[2][1] + parts[3][1])
    third = (parts[0][2] + parts[1][2]) + (parts[2][2] + parts[3][2])
    fourth = (parts[0][3] + parts[1][3]) + (parts[2][3] + parts[3][3])
    second += sums[POWERS + 1]
    if not (regardless or all_positive(second)):
        return False
    sums[POWERS] += first
    sums[POWERS + 1] = second
    sums[POWERS + 2] += third
    sums[POWERS + 3] += fourth
    return True


cdef bint add_awkward(
    lanes* sums, lanes* tile, const double* rows, const Weights* weights, Py_ssize_t height
) noexcept nogil:
    """Add the powers of a tile that may have gaps or tiny cells. Return whether it had gaps."""
    cdef lanes gaps[HEIGHT]
    cdef lanes missing = ZEROS, cell
    cdef Py_ssize_t i
    mark_gaps(<double*>tile, <double*>gaps)
    add_powers(sums, tile, True)
    if not all_positive(sums[POWERS + 1]):
        for i in range(HEIGHT):
            cell = tile[i] * 1e180
            sums[MAGNIFIED] += cell * cell
    for i in range(HEIGHT):
        missing += gaps[i]
    if all_positive(0.5 - missing):
        return False
    sums[MISSING] += missing
    add_products(sums + SUMS + weights.k, gaps, rows, weights.width, weights.width, height)
    return True


cdef inline void add_tile(
    lanes* sums, lanes* tile, Panel* panel, const Weights* weights, Py_ssize_t top,
    Py_ssize_t height
) noexcept nogil:
    cdef const double* rows = weights.values + top * weights.width
    cdef Py_ssize_t i
    if panel.has_gaps or not add_powers(sums, tile, False):
        panel.has_gaps = add_awkward(sums, tile, rows, weights, height)
    if height == HEIGHT:  # a constant height lets the loops unroll
        add_products(sums + SUMS, tile, rows, weights.k, weights.width, HEIGHT)
    else:
        add_products(sums + SUMS, tile, rows, weights.k, weights.width, height)
    if weights.squares:
        for i in range(HEIGHT):
            tile[i] *= tile[i]
        add_products(sums + WEIGHTED_SQUARES, tile, rows + weights.k - 1, 1, weights.width, height)


cdef void standardise(
    double* out, const double* sums, Py_ssize_t step, double origin, Py_ssize_t n,
    const Weights* weights
) noexcept nogil:
    cdef double observed = n - sums[MISSING * step], share = 1 / max(observed, 1)
    cdef double mean = sums[POWERS * step] * share, second = sums[(POWERS + 1) * step] * share
    cdef double third = sums[(POWERS + 2) * step] * share
    cdef double fourth = sums[(POWERS + 3) * step] * share
    cdef double variance = second - mean * mean, unit = 0, correction = sqrt(1 - share)
    cdef double* gaps = out + FIELDS + weights.k
    cdef Py_ssize_t j
    if sums[MAGNIFIED * step] == 0 and sums[(POWERS + 1) * step] == 0:
        out[SD] = 0
    elif variance > 1e-130 and fourth < 1e280:
        unit = 1 / sqrt(variance)
        out[SD] = variance * unit / correction
    else:
        out[SD] = unit = NAN
    (<int64_t*>out)[OBSERVED] = <int64_t>observed
    out[MEAN] = origin + mean
    out[SKEWNESS] = (third - mean * (3 * variance + mean * mean)) * unit * unit * unit
    out[KURTOSIS] = (
        fourth - mean * (4 * third - mean * (6 * second - 3 * mean * mean))
    ) * (unit * unit) * (unit * unit)
    for j in range(weights.width):
        gaps[j] = sums[(SUMS + weights.k + j) * step]
    for j in range(weights.k):
        out[FIELDS + j] = (
            sums[(SUMS + j) * step] - mean * (weights.totals[j] - gaps[j])
        ) * unit * correction
    out[SQUARES] = 0
    if weights.squares:
        j = weights.k - 1
        out[SQUARES] = (
            sums[WEIGHTED_SQUARES * step]
            - mean * (2 * sums[(SUMS + j) * step] - mean * (weights.totals[j] - gaps[j]))
        ) * (unit * correction) ** 2


cdef Weights as_weights(const double[:, ::1] weights, const double[::1] totals, bint squares):
    cdef Weights described = Weights(NULL, NULL, totals.shape[0], weights.shape[1], squares)
    if described.width:
        described.values = &weights[0, 0]
    if described.k:
        described.totals = &totals[0]
    return described


cdef inline void open_bounds(
    Panel* panel, number* origins, const double* bounds, Py_ssize_t count
) noexcept nogil:
    """Bring each origin within its column's bounds, and measure these from it."""
    cdef Py_ssize_t lane
    cdef double low, high
    for lane in range(LANES):
        low, high = bounds[2 * min(lane, count - 1)], bounds[2 * min(lane, count - 1) + 1]
        if origins[lane] < low or origins[lane] > high:
            origins[lane] = <number>(low if origins[lane] < low else high)
        panel.low[lane], panel.high[lane] = low - origins[lane], high - origins[lane]


cdef inline void winsorise_tile(double* tile, const Panel* panel, Py_ssize_t height) noexcept nogil:
    cdef Py_ssize_t i, lane
    cdef double cell
    cdef Panel own = panel[0]  # a copy, which the tile cannot overlap
    for i in range(height):
        for lane in range(LANES):
            cell = tile[i * LANES + lane]
            cell = own.low[lane] if cell < own.low[lane] else cell
            tile[i * LANES + lane] = own.high[lane] if cell > own.high[lane] else cell


def dense_products(
    const number[:, :] values, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns,
    const double[:, ::1] bounds, const double[:, ::1] weights, const double[::1] totals,
    bint squares, double[:, ::1] out
):
    """`totals` has the sums of the first k columns of `weights`. Picks and bounds may be None."""
    cdef Weights w = as_weights(weights, totals, squares)
    cdef Py_ssize_t count = out.shape[0], depth = SUMS + w.k + w.width
    cdef Layout layout = layout_of(values, rows)
    cdef const Py_ssize_t* picks = picked(columns)
    cdef Py_ssize_t strip = strip_panels(&layout, count, depth), first = 0
    cdef Py_ssize_t top, height, used, panel, column
    cdef Panel* panels = <Panel*>malloc(strip * (sizeof(Panel) + depth * sizeof(lanes)) + 64)
    if not panels:
        raise MemoryError
    cdef lanes* sums = <lanes*>line_aligned(panels + strip)
    cdef lanes room[HEIGHT + 8]
    cdef lanes* tile = <lanes*>line_aligned(room)
    cdef const number* cells = &values[0, 0]
    cdef bint winsorises = bounds is not None
    with nogil:
        while first < count:
            used = min(strip, (count - first + LANES - 1) // LANES)
            memset(sums, 0, used * depth * sizeof(lanes))
            for panel in range(used):
                column = first + panel * LANES
                open_panel(panels + panel, cells, &layout, picks, column, count)
                if winsorises:
                    open_bounds(
                        panels + panel, <number*>panels[panel].origins, &bounds[column, 0],
                        count - column,
                    )
            top = 0
            while top < layout.n:
                height = min(<Py_ssize_t>HEIGHT, layout.n - top)
                for panel in range(used):
                    read_tile(tile, panels + panel, cells, &layout, top)
                    if winsorises:
                        winsorise_tile(<double*>tile, panels + panel, height)
                    add_tile(sums + panel * depth, tile, panels + panel, &w, top, height)
                top += HEIGHT
            for column in range(min(used * LANES, count - first)):
                panel = column // LANES
                standardise(
                    &out[first + column, 0], <double*>(sums + panel * depth) + column % LANES,
                    LANES, (<number*>panels[panel].origins)[column % LANES], layout.n, &w
                )
            first += used * LANES
    free(panels)


def sparse_products(
    const number[::1] values, const int32_t[::1] rows, const Py_ssize_t[::1] starts,
    const double[:, ::1] weights, const double[::1] totals, bint squares, double[:, ::1] out
):
    """The same for the three arrays of a CSC matrix."""
    cdef Weights w = as_weights(weights, totals, squares)
    cdef Layout layout = Layout(weights.shape[0], 1, 0, NULL)
    cdef double[::1] sums = np.empty(SUMS + w.k + w.width)
    cdef Py_ssize_t column, entry, j
    cdef double cell, square, first, second, third, fourth
    cdef bint varies
    cdef number origin
    with nogil:
        for column in range(out.shape[0]):
            sums[:] = 0
            first = second = third = fourth = origin = 0
            varies = False
            if starts[column + 1] - starts[column] == layout.n:
                origin = first_finite(&values[starts[column]], &layout)
            for entry in range(starts[column], starts[column + 1]):
                cell = offset(values[entry], origin)
                if cell != cell:
                    sums[MISSING] += 1
                    for j in range(w.width):
                        sums[SUMS + w.k + j] += weights[rows[entry], j]
                    continue
                square = cell * cell
                first += cell
                second += square
                third += square * cell
                fourth += square * square
                varies |= cell != 0
                for j in range(w.k):
                    sums[SUMS + j] += cell * weights[rows[entry], j]
                if squares:
                    sums[WEIGHTED_SQUARES] += square * weights[rows[entry], w.k - 1]
            sums[POWERS], sums[POWERS + 1], sums[POWERS + 2] = first, second, third
            sums[POWERS + 3], sums[MAGNIFIED] = fourth, varies
            standardise(&out[column, 0], &sums[0], 1, origin, layout.n, &w)


def observed_pair_sums(
    const floating[:, :] values, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns,
    const int8_t[::1] closes, const double[::1] observed, const double[::1] units,
    double[:, ::1] out
):
    """A column of `out` for each of `columns`, which are centred and multiplied by their `units`.

    Its rows get the product with the weights, that of the squares with the exposures, and the
    weights' second to fourth power sums. `rows` ascend in y. `closes` is 1 at the last of a run of
    tied events, -1 at the last of tied censorings, and 0 elsewhere.
    """
    cdef Layout layout = layout_of(values, rows)
    cdef Py_ssize_t count = columns.shape[0], first = 0, top, used, panel, column, lane, k
    cdef Py_ssize_t strip = strip_panels(&layout, count, sizeof(PairSums) // sizeof(lanes))
    cdef Panel* panels = <Panel*>malloc(strip * (sizeof(Panel) + sizeof(PairSums)) + 64)
    if not panels:
        raise MemoryError
    cdef PairSums* sums = <PairSums*>line_aligned(panels + strip)
    cdef PairSums* s
    cdef lanes tile[HEIGHT]
    cdef const floating* cells = &values[0, 0]
    cdef double mean
    with nogil:
        while first < count:
            used = min(strip, (count - first + LANES - 1) // LANES)
            memset(sums, 0, used * sizeof(PairSums))
            for panel in range(used):
                open_panel(
                    panels + panel, cells, &layout, &columns[0], first + panel * LANES, count
                )
            for column in range(min(used * LANES, count - first)):
                s, lane = sums + column // LANES, column % LANES
                (<double*>&s.unit)[lane] = units[first + column]
                (<double*>&s.later)[lane] = observed[first + column]
            top = 0
            while top < layout.n:
                for panel in range(used):
                    read_tile(tile, panels + panel, cells, &layout, top)
                    add_pairs(
                        sums + panel, tile, &closes[top], min(<Py_ssize_t>HEIGHT, layout.n - top)
                    )
                top += HEIGHT
            for column in range(first, min(first + used * LANES, count)):
                s, lane = sums + (column - first) // LANES, column % LANES
                mean = lane_of(&s.total, lane) / observed[column]
                out[0, column] = lane_of(&s.product, lane)
                out[1, column] = lane_of(&s.exposed[1], lane) - mean * (
                    2 * lane_of(&s.exposed[0], lane) - mean * lane_of(&s.powers[0], lane)
                )
                for k in range(3):
                    out[2 + k, column] = lane_of(&s.powers[k], lane)
            first += used * LANES
    free(panels)
