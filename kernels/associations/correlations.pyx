# pyscreen: vectorised
"""The squared products of many vectors of length 1 with many others, in 16-bit integers.

By the Cauchy-Schwarz inequality no sum exceeds SCALE², whatever the vectors' size. Rounding adds
about 0.4 / SCALE to a product, and the sums have the same bits however they are cut into tiles.
"""
from libc.math cimport rintf
from libc.stdint cimport int16_t, int32_t

from kernels.simd.short_products cimport STRIP, strip_products
from kernels.simd.vectors cimport TOTALS, line_aligned, totals

import numpy as np

cdef enum:
    SCALE = 32000
    DEPTH = 256  # twos of entries at a time, so that a panel's stay in the L1 cache
    WIDEST = 32  # at least 2 * TOTALS
    BAND = 16 * STRIP  # vectors on the left whose entries stay in the L2 cache


def rounded(const float[:, :] vectors):
    """Rows of `vectors` as the left side of `squared_products`."""
    cdef Py_ssize_t i, j, n = vectors.shape[1]
    out = np.zeros((vectors.shape[0] + STRIP, n + n % 2), np.int16)
    cdef int16_t[:, ::1] rows = out
    cdef const float* vector
    cdef int16_t* row
    cdef Py_ssize_t step = vectors.strides[1] // <Py_ssize_t>sizeof(float)
    with nogil:
        for j in range(vectors.shape[0]):
            vector, row = &vectors[j, 0], &rows[j, 0]
            for i in range(n):
                row[i] = <int16_t><int32_t>rintf(vector[i * step] * <float>SCALE)
    return out


def packed(const float[:, :] vectors):
    """Rows of `vectors` as the right side: panels by twos of entries by a few vectors."""
    cdef const int32_t[:, ::1] twos = rounded(vectors).view(np.int32)
    cdef Py_ssize_t i, j, k, width = 2 * TOTALS, count = vectors.shape[0], depth = twos.shape[1]
    cdef Py_ssize_t panels = (count + width - 1) // width
    cdef int32_t[::1] room = np.zeros(panels * depth * width + 16, np.int32)
    cdef int32_t* out = <int32_t*>line_aligned(&room[0])
    with nogil:
        for k in range(panels):
            for i in range(depth):
                for j in range(min(width, count - k * width)):
                    out[(k * depth + i) * width + j] = twos[k * width + j, i]
    start = out - &room[0]
    return np.asarray(room)[start : start + panels * depth * width].reshape(panels, depth, width)


def squared_products(const int16_t[:, ::1] left, const int32_t[:, :, ::1] right):
    """The rows of `left`, less the last STRIP, by the vectors of `right` and any zeros after."""
    cdef Py_ssize_t width = 2 * TOTALS, count = left.shape[0] - STRIP, depth = right.shape[1]
    cdef Py_ssize_t stride = right.shape[0] * width, band, part, k, strip, row, j, b, at
    result = np.empty((count + STRIP, stride), np.float32)
    cdef float[:, ::1] out = result
    cdef int32_t sums[STRIP * WIDEST]
    cdef float unit = 1.0 / (<float>SCALE * SCALE), value
    cdef float* cells
    cdef Py_ssize_t parts = (depth + DEPTH - 1) // DEPTH
    with nogil:
        for band in range((count + BAND - 1) // BAND):
            for part in range(parts):
                at = part * DEPTH
                for k in range(right.shape[0]):
                    for strip in range((min(BAND, count - band * BAND) + STRIP - 1) // STRIP):
                        row = band * BAND + strip * STRIP
                        strip_products(
                            &left[row, 2 * at], 2 * depth, <const totals*>&right[k, at, 0],
                            min(DEPTH, depth - at), <totals*>sums, 2,
                        )
                        for j in range(STRIP):
                            cells = &out[row + j, k * width]
                            for b in range(2 * TOTALS):
                                value = sums[j * width + b] * unit + (cells[b] if part else 0)
                                cells[b] = value * value if part == parts - 1 else value
    return result[:count]


SPARE_ROWS = STRIP
