# Short columns, sorted SIDE at a time with a column in each lane. The network then needs no
# shuffles, and a row-major X is read as it lies.
from libc.math cimport fabs
from libc.stdint cimport int32_t, uint32_t

from kernels.ordering.network cimport keys_per_vector, lanes_to_spaced_runs, sort_each_lane
from kernels.ordering.prefetching cimport Prefetcher
from kernels.ordering.values cimport scale_for
from kernels.simd.vectors cimport LANES, SIDE, lanes, lanes_max, lanes_min, narrow, narrow_keys

cdef enum:
    FEWEST_ROWS = 16  # a square of the widest vectors
    MOST_ROWS = 2048  # beyond which the keys leave the L1 cache, and 32 bits collide often


cdef struct Batch:
    double* rows  # SIDE values for each row
    int32_t* slots  # where in `rows` the row with each label starts
    narrow* keys  # the network's vectors
    uint32_t* runs  # each column's sorted keys, `spacing` apart
    Py_ssize_t spacing
    double lowest[SIDE]
    double highest[SIDE]
    double scale[SIDE]  # 0 for a column that is constant, or not finite


cdef inline void find_ranges(Batch* batch, Py_ssize_t n, double cells) noexcept nogil:
    cdef const lanes* rows = <const lanes*>batch.rows
    cdef lanes lowest[SIDE]
    cdef lanes highest[SIDE]
    cdef lanes total[SIDE]  # only to find NaN, which the other two may pass over
    cdef Py_ssize_t i, k, parts = SIDE // LANES
    cdef double span
    for k in range(parts):
        lowest[k] = highest[k] = total[k] = rows[k]
    for i in range(1, n):
        for k in range(parts):
            lowest[k] = lanes_min(lowest[k], rows[i * parts + k])
            highest[k] = lanes_max(highest[k], rows[i * parts + k])
            total[k] += rows[i * parts + k]
    for k in range(parts):
        (<lanes*>batch.lowest)[k], (<lanes*>batch.highest)[k] = lowest[k], highest[k]
        (<lanes*>batch.scale)[k] = total[k] * 0
    for k in range(SIDE):
        span = batch.highest[k] - batch.lowest[k] + batch.scale[k]
        batch.scale[k] = scale_for(span, cells)


cdef inline bint is_worth_sorting(const Batch* batch, Py_ssize_t n) noexcept nogil:
    """Not if most columns have gaps, or start and end at their extremes as sorted ones do."""
    cdef Py_ssize_t k, others = 0
    cdef double first, last
    for k in range(SIDE):
        first, last = batch.rows[k], batch.rows[(n - 1) * SIDE + k]
        others += not batch.scale[k] or fabs(last - first) == batch.highest[k] - batch.lowest[k]
    return 2 * others <= SIDE


cdef inline void sort_side_by_side(
    Batch* batch, const int32_t* labels, Py_ssize_t n, int label_bits, Prefetcher* ahead
) noexcept nogil:
    """Fill `runs` with each column's sorted keys, as `sort_narrow` would make them."""
    cdef narrow* keys = batch.keys
    cdef Py_ssize_t i, k, part, first, width = keys_per_vector(keys)
    cdef const lanes* row
    cdef lanes lowest[2]
    cdef lanes scale[2]
    cdef Py_ssize_t second = LANES > 1  # a vector of keys holds two of doubles, or the one lane
    for part in range(SIDE // width):
        first = part * width
        for k in range(second + 1):
            lowest[k] = (<lanes*>(batch.lowest + first))[k]
            scale[k] = (<lanes*>(batch.scale + first))[k]
        for i in range(n):
            row = <const lanes*>(batch.rows + i * SIDE + first)
            keys[i] = narrow_keys(
                (row[0] - lowest[0]) * scale[0], (row[second] - lowest[second]) * scale[second],
                label_bits, labels[i],
            )
        sort_each_lane(keys, n, ahead)
        lanes_to_spaced_runs(keys, n, batch.runs + first * batch.spacing, batch.spacing)
