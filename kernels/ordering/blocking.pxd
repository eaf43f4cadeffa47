# From the order in `out.index` and its flags of ties to the forms of tie_blocks.pxd.
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from kernels.ordering.counting cimport Blocks
from kernels.ordering.sorter cimport next_run
from kernels.ordering.values cimport Values


cdef inline void write_levels(const Values* column, const uint8_t* tied, Blocks out) noexcept nogil:
    cdef Py_ssize_t i, block = -1
    for i in range(column.count):
        block += tied == NULL or not tied[i]
        out.levels[block] = column.values[column.slots[out.index[i]]]


cdef inline void write_blocks(
    const uint8_t* tied, Py_ssize_t count, int32_t* order, Blocks out
) noexcept nogil:
    cdef Py_ssize_t i, block = -1
    memcpy(order, out.index, 4 * count)
    for i in range(count):
        block += 1 - tied[i]
        out.index[order[i]] = <int32_t>block
        out.sizes[block] = <int32_t>i + 1
    for i in range(block, 0, -1):
        out.sizes[i] -= out.sizes[i - 1]


cdef inline Py_ssize_t write_runs(
    const uint8_t* tied, Py_ssize_t count, int32_t* runs
) noexcept nogil:
    cdef Py_ssize_t found = 0, stop = 0, first = next_run(tied, &stop, count)
    while first >= 0:
        runs[2 * found], runs[2 * found + 1] = <int32_t>first, <int32_t>(stop - first)
        found += 1
        first = next_run(tied, &stop, count)
    return found
