# pyscreen: vectorised
"""Σ w[i] a[i] b[i] for all pairs of columns of 8-bit codes, as a matrix product in bytes.

w a is rounded to a byte and b to one of nine grades, which keeps 97% of a normal column's variance.
Bytes multiply some three times as fast as single precision, and their sums have the same bits
however the columns are cut into tiles.
"""
from libc.math cimport fabsf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from kernels.simd.vectors cimport (
    NO_PARTIAL, NO_TOTALS, TOTALS, add_partial, as_totals, fours_products, line_aligned, partial,
    totals
)

import numpy as np

cdef enum:
    RUN = 64  # rows in a partial sum: 64 / 2 × 8 × 127 is just under 2¹⁵
    DEPTH = 1024  # rows at a time
    STRIP = 5  # columns on the left that meet one panel, two vectors wide, in registers

ROW_MULTIPLE = 8
LARGEST_WEIGHT, WEIGHT_UNIT, GRADE_UNIT = 255, 256, 32


cdef inline uint8_t grade(int8_t code) noexcept nogil:
    """From 0 to 8, in steps of GRADE_UNIT."""
    return <uint8_t>((code + 144) >> 5)


cdef void pack_right(
    const int8_t* codes, Py_ssize_t stride, Py_ssize_t count, Py_ssize_t rows, int32_t* panels
) noexcept nogil:
    """Each panel has its columns side by side, four rows at a time."""
    cdef uint8_t grades[DEPTH]
    cdef int32_t* out
    cdef Py_ssize_t j, i, width = 2 * TOTALS
    for j in range(count):
        for i in range(rows):
            grades[i] = grade(codes[j * stride + i])
        out = panels + j // width * width * (rows // 4) + j % width
        for i in range(rows // 4):
            memcpy(out + i * width, grades + 4 * i, 4)


cdef int32_t pack_left(
    const int8_t* codes, const int16_t* weights, Py_ssize_t rows, int8_t* out
) noexcept nogil:
    """Returns the sum of what it wrote."""
    cdef int32_t total = 0
    cdef int16_t product
    cdef Py_ssize_t i
    for i in range(rows):
        product = <int16_t>(codes[i] * weights[i] + 128) >> 8
        out[i] = <int8_t>product
        total += product
    return total


cdef inline void add_four(
    partial[2]* sums, const int8_t* strip, const totals* panel, Py_ssize_t i
) noexcept nogil:
    cdef totals left, first = panel[2 * i], second = panel[2 * i + 1]
    cdef int32_t four
    cdef Py_ssize_t j
    for j in range(STRIP):
        memcpy(&four, strip + j * DEPTH + 4 * i, 4)
        left = NO_TOTALS + four
        add_partial(&sums[j][0], fours_products(first, left))
        add_partial(&sums[j][1], fours_products(second, left))


cdef void add_products(
    const int8_t* strip, const totals* panel, Py_ssize_t rows, totals* out, Py_ssize_t stride
) noexcept nogil:
    cdef partial sums[STRIP][2]
    cdef Py_ssize_t run, i, j
    for run in range((rows + RUN - 1) // RUN):
        for j in range(STRIP):
            sums[j][0] = sums[j][1] = NO_PARTIAL
        for i in range(run * RUN // 8, min(rows, (run + 1) * RUN) // 8):
            add_four(sums, strip, panel, 2 * i)
            add_four(sums, strip, panel, 2 * i + 1)
        for j in range(STRIP):
            out[j * stride] += as_totals(sums[j][0])
            out[j * stride + 1] += as_totals(sums[j][1])


cdef inline bint scale_sums(
    float* sums, float total, const float* means, const float* scales, Py_ssize_t count, float least
) noexcept nogil:
    """Centre and scale the right side, and say whether any sum then exceeds `least` in size."""
    cdef int32_t found = 0
    cdef Py_ssize_t k
    for k in range(count):
        # In doubles the product is exact, so fusing it with the subtraction changes no bit.
        sums[k] = <float>(sums[k] - <double>total * means[k]) * scales[k]
        found |= fabsf(sums[k]) > least
    return found


def large_sums(
    const int8_t[:, ::1] left,
    const float[::1] left_scales,
    const int8_t[:, ::1] right,
    const float[::1] right_means,
    const float[::1] right_scales,
    const int16_t[::1] weights,
    const Py_ssize_t[::1] firsts,
    float least,
):
    """The pairs (j, k) whose sum, times both scales, exceeds `least` in size; and those values.

    Columns are the rows of `left` and `right`, whose length is a ROW_MULTIPLE. The sum is of
    w a / WEIGHT_UNIT times the centred grades of b. Column j meets those from firsts[j] on, which
    must not fall as j rises. Scales are positive, or 0 for a column that is to be left out.
    """
    cdef Py_ssize_t n = weights.shape[0], m = left.shape[0], p = right.shape[0]
    cdef Py_ssize_t width = 2 * TOTALS, stride = (p + width - 1) // width * width
    cdef Py_ssize_t start = 0, rows, number, row, count, first, j, k, found = 0
    cdef int32_t[::1] room = np.zeros(stride * min(n, DEPTH) // 4 + 16, np.int32)
    cdef int32_t[::1] strip_sums = np.empty(STRIP * stride, np.int32)
    cdef int8_t[:, ::1] strip = np.zeros((STRIP, DEPTH), np.int8)
    cdef float[:, ::1] sums = np.empty((STRIP + (m if n > DEPTH else 0), stride), np.float32)
    cdef int64_t[::1] left_totals = np.zeros(m, np.int64)
    cdef int32_t* panels = <int32_t*>line_aligned(&room[0])
    cdef int32_t* latest = &strip_sums[0]
    cdef float* out
    cdef float bar
    pairs, values = np.empty((4 * p, 2), np.int32), np.empty(4 * p, np.float32)
    cdef int32_t[:, ::1] found_pairs = pairs
    cdef float[::1] found_values = values
    with nogil:
        while start < n:
            rows = min(n - start, DEPTH)
            pack_right(&right[0, start], n, p, rows, panels)
            for number in range((m + STRIP - 1) // STRIP):
                row = number * STRIP
                count, out = min(m - row, STRIP), &sums[row if n > DEPTH else 0, 0]
                if firsts[row] >= p:
                    break
                if not start:
                    memset(out, 0, STRIP * stride * sizeof(float))
                for j in range(count):
                    left_totals[row + j] += pack_left(
                        &left[row + j, start], &weights[start], rows, &strip[j, 0]
                    )
                memset(latest, 0, STRIP * stride * sizeof(int32_t))
                for k in range(firsts[row] // width, stride // width):
                    add_products(
                        &strip[0, 0], <totals*>(panels + k * width * (rows // 4)), rows,
                        <totals*>(latest + k * width), stride // TOTALS,
                    )
                for k in range(count * stride):
                    out[k] += latest[k]
                for j in range(row, row + count if start + DEPTH >= n else row):
                    first = firsts[j]
                    bar = least / left_scales[j] if left_scales[j] else 0
                    if first < p and left_scales[j] and scale_sums(
                        out + first, left_totals[j], &right_means[first], &right_scales[first],
                        p - first, bar,
                    ):
                        if found + p > found_values.shape[0]:
                            with gil:
                                found_pairs = pairs = np.concatenate([pairs, pairs])
                                found_values = values = np.concatenate([values, values])
                        for k in range(first, p):
                            if fabsf(out[k]) > bar and right_scales[k]:
                                found_pairs[found, 0], found_pairs[found, 1] = j, k
                                found_values[found] = out[k] * left_scales[j]
                                found += 1
                    out += stride
            start += DEPTH
    return pairs[:found].copy(), values[:found].copy()


def weighted_moments(const int8_t[:, ::1] codes, const int16_t[::1] weights):
    """For each column, Σ w a², and Σ w g and Σ w g² of its grades g."""
    moments = np.zeros((3, codes.shape[0]), np.int64)
    cdef int64_t[:, ::1] out = moments
    cdef const int8_t* row
    cdef const int16_t* weight
    cdef int32_t squares, grades, grade_squares
    cdef int16_t g
    cdef Py_ssize_t i, j, part, n = codes.shape[1], size = 512  # 512 × 255 × 127² < 2³¹
    with nogil:
        for j in range(codes.shape[0]):
            for part in range((n + size - 1) // size):
                row, weight = &codes[j, part * size], &weights[part * size]
                squares = grades = grade_squares = 0
                for i in range(min(n - part * size, size)):
                    g = grade(row[i])
                    squares += <int16_t>(row[i] * row[i]) * weight[i]
                    grades += g * weight[i]
                    grade_squares += <int16_t>(g * g) * weight[i]
                out[0, j] += squares
                out[1, j] += grades
                out[2, j] += grade_squares
    return moments
