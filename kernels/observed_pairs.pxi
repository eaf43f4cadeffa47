# The concordance weights of an incomplete column count only its observed rows, so each column has
# its own. They are running counts when the rows are read in the order of y.
from cython cimport floating
from libc.stdint cimport int8_t


cdef struct PairSums:
    lanes unit  # scales the cells
    lanes later  # observed rows after the current run of ties in y
    lanes events  # observed events before it
    lanes exposure  # comparable pairs whose event is not after it
    lanes run[3]  # the count, sum and sum of squares of its cells
    lanes total  # of all cells
    lanes product  # cells times weights
    lanes powers[3]  # the weights' second, third and fourth
    lanes exposed[2]  # cells and squared cells times exposure


cdef void add_pairs(
    PairSums* sums, lanes* tile, const int8_t* closes, Py_ssize_t height
) noexcept nogil:
    cdef PairSums s = sums[0]
    cdef lanes gaps[HEIGHT]
    cdef lanes cell, weight, term
    cdef Py_ssize_t i
    mark_gaps(<double*>tile, <double*>gaps)
    for i in range(height):
        cell = tile[i] * s.unit
        s.run[0] += 1 - gaps[i]
        s.run[1] += cell
        s.run[2] += cell * cell
        if not closes[i]:
            continue
        s.later -= s.run[0]
        weight = s.events
        if closes[i] > 0:
            weight -= s.later
            s.events += s.run[0]
            s.exposure += s.run[0] * s.later
        term = s.run[0] * weight * weight
        s.powers[0] += term
        s.powers[1] += term * weight
        s.powers[2] += term * (weight * weight)
        s.total += s.run[1]
        s.product += s.run[1] * weight
        s.exposed[0] += s.run[1] * s.exposure
        s.exposed[1] += s.run[2] * s.exposure
        s.run[0] = s.run[1] = s.run[2] = ZEROS
    sums[0] = s


cdef inline double lane_of(const lanes* vector, Py_ssize_t lane) noexcept nogil:
    return (<const double*>vector)[lane]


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
