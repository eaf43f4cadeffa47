# Columns of any numeric type and strides, copied into contiguous doubles.
from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
)

from kernels.ordering.prefetching cimport Prefetcher
from kernels.simd.panels cimport as_lanes, number
from kernels.simd.vectors cimport LANES, PREFETCH, SIDE, TO_L2, inlined, lanes, transpose_lanes

cdef enum:
    PREFETCH_BYTES = 1 << 23
    BY_ROWS = 0

cdef struct Source:
    const char* data
    Py_ssize_t row_stride
    Py_ssize_t itemsize
    const Py_ssize_t* rows  # NULL for all of them
    Py_ssize_t n
    char code  # of the type, as in `type_code`
    bint prefetched


cdef inline char type_code(dtype) except -1:
    """The dtype's index among those of `number`."""
    return "f8 f4 i1 u1 i2 u2 i4 u4 i8 u8".split().index(dtype.str[1:])


cdef inline void read_down(const number* data, const Source* source, double* out) noexcept nogil:
    cdef Py_ssize_t i, n = source.n, step = source.row_stride // <Py_ssize_t>sizeof(number)
    cdef const Py_ssize_t* rows = source.rows
    if rows != NULL:
        for i in range(n):
            out[i] = <double>data[rows[i] * step]
    elif step == 1:
        for i in range(n):
            out[i] = <double>data[i]
    else:
        for i in range(n):
            out[i] = <double>data[i * step]


cdef inline const char* row_address(const Source* source, Py_ssize_t i) noexcept nogil:
    return source.data + (i if source.rows == NULL else source.rows[i]) * source.row_stride


cdef inline inlined read_tile(
    const number* unused, const char** rows, Py_ssize_t offset, double* out, Py_ssize_t spacing
) noexcept nogil:
    """Eight rows of as many adjacent columns as a vector holds, transposed in registers."""
    cdef lanes square[LANES]
    cdef int part, k
    for part in range(8 // LANES):
        for k in range(LANES):
            square[k] = as_lanes(<const number*>(rows[part * LANES + k] + offset))
        transpose_lanes(square)
        for k in range(LANES):
            (<lanes*>(out + k * spacing))[part] = square[k]


cdef inline void read_across(
    const number* unused, const Source* source, const Py_ssize_t* offsets, Py_ssize_t width,
    double* out, Py_ssize_t spacing
) noexcept nogil:
    """Transpose eight rows at a time, so that each cache line is fetched and written once."""
    cdef const char* rows[8]
    cdef Py_ssize_t i, j, k, n = source.n, step = LANES
    cdef bint adjacent = is_one_stretch(source, offsets, width)
    for i in range(0, n, 8):
        for k in range(8):
            rows[k] = row_address(source, min(i + k, n - 1))
        if not source.prefetched:
            for k in range(i + 16, min(i + 24, n)):
                prefetch_row(row_address(source, k), offsets, width, adjacent)
        j = 0
        while adjacent and j + step <= width:
            read_tile(unused, rows, offsets[j], out + j * spacing + i, spacing)
            j += step
        for j in range(j, width):
            for k in range(8):
                out[j * spacing + i + k] = <double>(<const number*>(rows[k] + offsets[j]))[0]


cdef inline bint is_one_stretch(
    const Source* source, const Py_ssize_t* offsets, Py_ssize_t width
) noexcept nogil:
    """Whether these columns are side by side in each row."""
    cdef Py_ssize_t j
    for j in range(1, width):
        if offsets[j] - offsets[j - 1] != source.itemsize:
            return False
    return True


cdef inline void prefetch_row(
    const char* row, const Py_ssize_t* offsets, Py_ssize_t width, bint adjacent
) noexcept nogil:
    cdef Py_ssize_t j
    if adjacent:
        for j in range(offsets[0], offsets[width - 1], 64):
            PREFETCH(<size_t>(row + j), TO_L2)
    else:
        for j in range(width - 1):
            PREFETCH(<size_t>(row + offsets[j]), TO_L2)
    PREFETCH(<size_t>(row + offsets[width - 1]), TO_L2)


cdef inline void read_rows(
    const number* unused, const Source* source, const Py_ssize_t* offsets, double* out
) noexcept nogil:
    """SIDE columns, row by row."""
    cdef const char* columns[SIDE]
    cdef const number* cells
    cdef Py_ssize_t i, k, done = 0, n = source.n, step = LANES
    if is_one_stretch(source, offsets, SIDE):
        for i in range(n):
            cells = <const number*>(row_address(source, i) + offsets[0])
            for k in range(SIDE // LANES):
                (<lanes*>(out + i * SIDE))[k] = as_lanes(cells + k * LANES)
        return
    if source.rows == NULL and source.row_stride == sizeof(number):
        for k in range(SIDE):
            columns[k] = source.data + offsets[k]
        while done + step <= n:
            for k in range(SIDE // 8):
                read_tile(
                    unused, columns + 8 * k, done * sizeof(number), out + done * SIDE + 8 * k, SIDE
                )
            done += step
    for i in range(done, n):
        for k in range(SIDE):
            out[i * SIDE + k] = <double>(<const number*>(row_address(source, i) + offsets[k]))[0]


cdef inline void read_as(
    const number* data, const Source* source, const Py_ssize_t* offsets, Py_ssize_t width,
    double* out, Py_ssize_t spacing
) noexcept nogil:
    if spacing == BY_ROWS:
        read_rows(data, source, offsets, out)
    elif width == 1:
        read_down(<const number*>(<const char*>data + offsets[0]), source, out)
    else:
        read_across(data, source, offsets, width, out, spacing)


cdef inline void read_columns(
    const Source* source, const Py_ssize_t* offsets, Py_ssize_t width, double* out,
    Py_ssize_t spacing
) noexcept nogil:
    """Copy the columns at these byte offsets to `out`, `spacing` apart: a multiple of 8.

    With a spacing of BY_ROWS, there are SIDE columns, and each row's cells stay together.
    """
    if source.code == 0:
        read_as(<const double*>source.data, source, offsets, width, out, spacing)
    elif source.code == 1:
        read_as(<const float*>source.data, source, offsets, width, out, spacing)
    elif source.code == 2:
        read_as(<const int8_t*>source.data, source, offsets, width, out, spacing)
    elif source.code == 3:
        read_as(<const uint8_t*>source.data, source, offsets, width, out, spacing)
    elif source.code == 4:
        read_as(<const int16_t*>source.data, source, offsets, width, out, spacing)
    elif source.code == 5:
        read_as(<const uint16_t*>source.data, source, offsets, width, out, spacing)
    elif source.code == 6:
        read_as(<const int32_t*>source.data, source, offsets, width, out, spacing)
    elif source.code == 7:
        read_as(<const uint32_t*>source.data, source, offsets, width, out, spacing)
    elif source.code == 8:
        read_as(<const int64_t*>source.data, source, offsets, width, out, spacing)
    else:
        read_as(<const uint64_t*>source.data, source, offsets, width, out, spacing)


cdef inline Prefetcher plan_prefetch(
    const Source* source, const Py_ssize_t* offsets, Py_ssize_t width
) noexcept nogil:
    """How to fetch these columns ahead of time, if they lie in stretches and fit in the cache."""
    cdef const char* start = source.data + offsets[0]
    cdef Py_ssize_t lead = <uintptr_t>start % 64
    if source.rows == NULL and source.n * width * source.itemsize <= PREFETCH_BYTES:
        if source.row_stride == source.itemsize and (
            offsets[width - 1] - offsets[0] == (width - 1) * source.n * source.itemsize
        ):
            return Prefetcher(start, width * source.n * source.itemsize + lead, 0, 1, NULL, 0, 0)
        if is_one_stretch(source, offsets, width):
            # Each row's last lines: a first one that it shares came with the columns before.
            start += (width * source.itemsize - 1) % 64
            return Prefetcher(
                start, width * source.itemsize, source.row_stride, source.n, NULL, 0, 0
            )
    if source.rows != NULL and width == 1 and 64 * source.n <= PREFETCH_BYTES:
        return Prefetcher(start, 0, source.row_stride, source.n, source.rows, 0, 0)
    return Prefetcher(NULL, 0, 0, 0, NULL, 0, 0)
