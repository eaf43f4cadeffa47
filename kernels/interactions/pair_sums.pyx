# pyscreen: vectorised
"""Σ w[i] a[i] b[i] for all pairs of columns of 8-bit codes, in integer arithmetic.

This is a matrix product. Its 16-bit multiplications go twice as fast as single precision's, and its
sums have the same bits however the columns are cut into tiles.
"""
from libc.math cimport fabsf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t
from libc.string cimport memcpy, memset

from kernels.simd.short_products cimport STRIP, strip_products
from kernels.simd.vectors cimport TOTALS, line_aligned, totals

import numpy as np

cdef enum:
    DEPTH = 512  # rows at a time: 512 × 255 × 127² is just under 2³¹

LARGEST_WEIGHT = 255


cdef void pack_right(
    const int8_t* codes, Py_ssize_t stride, Py_ssize_t count, Py_ssize_t twos, int32_t* panels
) noexcept nogil:
    """Each panel has its columns side by side, two rows at a time."""
    cdef int16_t widened[DEPTH]
    cdef int32_t* out
    cdef Py_ssize_t j, i, width = 2 * TOTALS
    for j in range(count):
        for i in range(2 * twos):
            widened[i] = codes[j * stride + i]
        out = panels + j // width * width * twos + j % width
        for i in range(twos):
            memcpy(out + i * width, widened + 2 * i, 4)


cdef void pack_left(
    const int8_t* codes, Py_ssize_t stride, Py_ssize_t count, Py_ssize_t twos,
    const int16_t* weights, int16_t* strip,
) noexcept nogil:
    cdef Py_ssize_t j, i
    for j in range(count):
        for i in range(2 * twos):
            strip[j * DEPTH + i] = <int16_t>(codes[j * stride + i] * weights[i])


cdef inline bint any_above(
    const float* sums, const float* scales, Py_ssize_t count, float least
) noexcept nogil:
    cdef int32_t found = 0
    cdef Py_ssize_t k
    for k in range(count):
        found |= fabsf(sums[k] * scales[k]) > least
    return found


def large_sums(
    const int8_t[:, ::1] left,
    const float[::1] left_scales,
    const int8_t[:, ::1] right,
    const float[::1] right_scales,
    const int16_t[::1] weights,
    const Py_ssize_t[::1] firsts,
    float least,
):
    """The pairs (j, k) whose sum, times both scales, exceeds `least` in size; and those values.

    Columns are rows of `left` and `right`, of even length. Column j meets those from firsts[j] on,
    which must not fall as j rises. Scales are positive, or 0 for a column that is to be left out.
    """
    cdef Py_ssize_t n = weights.shape[0], m = left.shape[0], p = right.shape[0]
    cdef Py_ssize_t width = 2 * TOTALS, stride = (p + width - 1) // width * width
    cdef Py_ssize_t start = 0, twos, number, row, count, first, j, k, found = 0
    cdef int32_t[::1] room = np.zeros(stride * min(n, DEPTH) // 2 + 16, np.int32)
    cdef float[:, ::1] sums = np.empty((STRIP + (m if n > DEPTH else 0), stride), np.float32)
    cdef int32_t* panels = <int32_t*>line_aligned(&room[0])
    cdef int32_t[::1] strip_sums = np.empty(STRIP * stride, np.int32)
    cdef int32_t* latest = &strip_sums[0]
    cdef int16_t[::1] strip_room = np.zeros(STRIP * DEPTH, np.int16)
    cdef int16_t* strip = &strip_room[0]
    cdef float* out
    cdef float bar
    pairs, values = np.empty((4 * p, 2), np.int32), np.empty(4 * p, np.float32)
    cdef int32_t[:, ::1] found_pairs = pairs
    cdef float[::1] found_values = values
    with nogil:
        while start < n:
            twos = min(n - start, DEPTH) // 2
            pack_right(&right[0, start], n, p, twos, panels)
            for number in range((m + STRIP - 1) // STRIP):
                row = number * STRIP
                count, out = min(m - row, STRIP), &sums[row if n > DEPTH else 0, 0]
                if firsts[row] >= p:
                    break
                if not start:
                    memset(out, 0, STRIP * stride * sizeof(float))
                pack_left(&left[row, start], n, count, twos, &weights[start], strip)
                for k in range(firsts[row] // width, stride // width):
                    strip_products(
                        strip, DEPTH, <totals*>(panels + k * width * twos), twos,
                        <totals*>(latest + k * width), stride // TOTALS,
                    )
                for j in range(count):
                    for k in range(j * stride + firsts[row], j * stride + p):
                        out[k] += latest[k]
                for j in range(row, row + count if start + DEPTH >= n else row):
                    first = firsts[j]
                    bar = least / left_scales[j] if left_scales[j] else 0
                    if first < p and left_scales[j] and any_above(
                        out + first, &right_scales[first], p - first, bar
                    ):
                        if found + p > found_values.shape[0]:
                            with gil:
                                found_pairs = pairs = np.concatenate([pairs, pairs])
                                found_values = values = np.concatenate([values, values])
                        for k in range(first, p):
                            if right_scales[k] and fabsf(out[k] * right_scales[k]) > bar:
                                found_pairs[found, 0], found_pairs[found, 1] = j, k
                                found_values[found] = out[k] * right_scales[k] * left_scales[j]
                                found += 1
                    out += stride
            start += DEPTH
    return pairs[:found].copy(), values[:found].copy()


def sums_of_squares(const int8_t[:, ::1] codes, const int16_t[::1] weights):
    """Σ w[i] a[i]² for each column."""
    squares = np.zeros(codes.shape[0], np.int64)
    cdef int64_t[::1] out = squares
    cdef const int8_t* row
    cdef const int16_t* weight
    cdef int32_t total
    cdef Py_ssize_t i, j, part, n = codes.shape[1]
    with nogil:
        for j in range(codes.shape[0]):
            for part in range((n + DEPTH - 1) // DEPTH):
                row, weight, total = &codes[j, part * DEPTH], &weights[part * DEPTH], 0
                for i in range(min(n - part * DEPTH, DEPTH)):
                    total += <int16_t>(row[i] * row[i]) * weight[i]
                out[j] += total
    return squares
