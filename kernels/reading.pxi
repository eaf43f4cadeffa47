# Columns of any numeric type and strides, copied into contiguous doubles.

cdef extern from "vectors.h" nogil:
    void PREFETCH(const void*)

ctypedef fused cell_t:
    double
    float
    int8_t
    uint8_t
    int16_t
    uint16_t
    int32_t
    uint32_t
    int64_t
    uint64_t

cdef struct Source:
    const char* data
    Py_ssize_t row_stride
    Py_ssize_t column_stride
    const Py_ssize_t* rows  # NULL for all of them
    Py_ssize_t n
    char code  # of the type, as in `type_code`


cdef char type_code(dtype) except -1:
    """The dtype's place among those of `cell_t`."""
    return "f8 f4 i1 u1 i2 u2 i4 u4 i8 u8".split().index(dtype.str[1:])


cdef void read_down(const cell_t* data, const Source* source, double* out) noexcept nogil:
    cdef Py_ssize_t i, n = source.n, step = source.row_stride // <Py_ssize_t>sizeof(cell_t)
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


cdef void read_across(
    const cell_t* unused, const Source* source, const Py_ssize_t* offsets, Py_ssize_t width,
    double* out, Py_ssize_t spacing
) noexcept nogil:
    """Transpose eight rows at a time, so that each cache line is fetched and written once."""
    cdef const char* rows[8]
    cdef const char* ahead
    cdef double* target
    cdef Py_ssize_t i, j, k, offset, n = source.n
    cdef Py_ssize_t span = max(offsets[width - 1] - offsets[0], offsets[0] - offsets[width - 1])
    cdef Py_ssize_t line = max(1, 64 * (width - 1) // max(span, 1))  # columns in a cache line
    for i in range(0, n, 8):
        for k in range(8):
            rows[k] = row_address(source, min(i + k, n - 1))
            ahead = row_address(source, min(i + k + 16, n - 1))
            j = 0
            while j < width:
                PREFETCH(ahead + offsets[j])
                j += line
            PREFETCH(ahead + offsets[width - 1])
        for j in range(width):
            target, offset = out + j * spacing + i, offsets[j]
            for k in range(8):
                target[k] = <double>(<const cell_t*>(rows[k] + offset))[0]


cdef void read_as(
    const cell_t* data, const Source* source, const Py_ssize_t* offsets, Py_ssize_t width,
    double* out, Py_ssize_t spacing
) noexcept nogil:
    if width == 1:
        read_down(<const cell_t*>(<const char*>data + offsets[0]), source, out)
    else:
        read_across(data, source, offsets, width, out, spacing)


cdef void read_columns(
    const Source* source, const Py_ssize_t* offsets, Py_ssize_t width, double* out,
    Py_ssize_t spacing
) noexcept nogil:
    """Copy the columns at these byte offsets to `out`, `spacing` apart: a multiple of 8."""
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
