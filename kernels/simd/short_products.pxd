# The heart of a matrix product in 16-bit integers, which goes twice as fast as single precision's.
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy

from kernels.simd.vectors cimport NO_TOTALS, add_totals, inlined, totals, twos_products

cdef enum:
    STRIP = 5  # vectors on the left that meet one panel, two `totals` wide, in registers


cdef inline inlined strip_products(
    const int16_t* strip, Py_ssize_t strip_stride, const totals* panel, Py_ssize_t twos,
    totals* out, Py_ssize_t out_stride
) noexcept nogil:
    """The panel has its vectors side by side, two entries at a time."""
    cdef totals sums[STRIP][2]
    cdef totals left, first, second
    cdef int32_t two
    cdef Py_ssize_t i, j
    for j in range(STRIP):
        sums[j][0] = sums[j][1] = NO_TOTALS
    for i in range(twos):
        first, second = panel[2 * i], panel[2 * i + 1]
        for j in range(STRIP):
            memcpy(&two, strip + j * strip_stride + 2 * i, 4)
            left = NO_TOTALS + two
            add_totals(&sums[j][0], twos_products(left, first))
            add_totals(&sums[j][1], twos_products(left, second))
    for j in range(STRIP):
        out[j * out_stride], out[j * out_stride + 1] = sums[j][0], sums[j][1]
