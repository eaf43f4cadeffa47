# Many dot products at once, in tiles that stay in registers. Unlike BLAS's, each has the same bits
# whatever stands beside it.
from kernels.simd.vectors cimport LANES, ZEROS, across, inlined, keep_in_register, lanes

cdef enum:
    TILE_ROWS = 4
    TILE_COLUMNS = 3


cdef inline inlined tile_of_height(
    const double** left, int height, const double** right, Py_ssize_t length, double* tile
) noexcept nogil:
    cdef lanes sums[TILE_ROWS][TILE_COLUMNS]
    cdef lanes cells[TILE_COLUMNS]
    cdef lanes cell
    cdef Py_ssize_t i, a, b
    for a in range(height):
        for b in range(TILE_COLUMNS):
            sums[a][b] = ZEROS
    for i in range(length // LANES):
        for b in range(TILE_COLUMNS):
            cells[b] = (<const lanes*>right[b])[i]
            keep_in_register(cells[b])
        for a in range(height):
            cell = (<const lanes*>left[a])[i]
            keep_in_register(cell)
            for b in range(TILE_COLUMNS):
                sums[a][b] += cell * cells[b]
    for a in range(height):
        for b in range(TILE_COLUMNS):
            cell = sums[a][b]
            tile[a * TILE_COLUMNS + b] = across(&cell)


cdef inline void dot_tile(
    const double** left, Py_ssize_t height, const double** right, Py_ssize_t width,
    Py_ssize_t length, double* tile
) noexcept nogil:
    """Left a times right b, as tile[a * TILE_COLUMNS + b]. Each side has at most a tile's worth."""
    cdef const double* rows[TILE_ROWS]
    cdef const double* columns[TILE_COLUMNS]
    cdef Py_ssize_t i, a, b
    for a in range(TILE_ROWS):
        rows[a] = left[min(a, height - 1)]
    for b in range(TILE_COLUMNS):
        columns[b] = right[min(b, width - 1)]
    if height == 1:
        tile_of_height(rows, 1, columns, length, tile)
    else:
        tile_of_height(rows, TILE_ROWS, columns, length, tile)
    for i in range(length - length % LANES, length):
        for a in range(height):
            for b in range(TILE_COLUMNS):
                tile[a * TILE_COLUMNS + b] += rows[a][i] * columns[b][i]


cdef inline void add_dots(
    const double** left, Py_ssize_t height, const double** right, Py_ssize_t width,
    Py_ssize_t length, double sign, double* out, Py_ssize_t stride
) noexcept nogil:
    """Add sign × left a × right b to out[a * stride + b], for up to TILE_ROWS on the left."""
    cdef double tile[TILE_ROWS * TILE_COLUMNS]
    cdef Py_ssize_t a, b, count, first = 0
    while first < width:
        count = min(width - first, <Py_ssize_t>TILE_COLUMNS)
        dot_tile(left, height, right + first, count, length, tile)
        for a in range(height):
            for b in range(count):
                out[a * stride + first + b] += sign * tile[a * TILE_COLUMNS + b]
        first += count


cdef inline void add_gram(
    const double** vectors, Py_ssize_t count, Py_ssize_t length, double sign, double* out,
    Py_ssize_t stride
) noexcept nogil:
    """The same for the lower triangle of the vectors' Gram matrix, and a few cells above it."""
    cdef Py_ssize_t height, top = 0
    while top < count:
        height = min(count - top, <Py_ssize_t>TILE_ROWS)
        add_dots(
            vectors + top, height, vectors, top + height, length, sign, out + top * stride, stride
        )
        top += height
