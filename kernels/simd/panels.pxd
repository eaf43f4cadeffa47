# Reads a dense array of any type and layout as tiles of doubles, HEIGHT rows by LANES columns.
# Each column has a vector lane to itself, so its sums have the same bits wherever it stands.
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy

from kernels.simd.vectors cimport LANES, PREFETCH, TO_L1, ZEROS, lanes, lanes_at, transpose_lanes

cdef enum:
    HEIGHT = 16
    STRIP_BYTES = 1 << 18  # of running sums held at once while reading along rows

ctypedef fused number:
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


cdef struct Layout:  # steps count cells, not bytes
    Py_ssize_t n
    Py_ssize_t row_step
    Py_ssize_t column_step
    const Py_ssize_t* rows  # NULL for all rows in order


cdef struct Panel:
    Py_ssize_t starts[LANES]  # of each column; the last panel repeats its last column
    int64_t origins[LANES]  # room for LANES numbers: the value each column is measured from
    bint adjacent
    # The rest is for the reader to keep.
    bint has_gaps
    double low[LANES]
    double high[LANES]


cdef inline const Py_ssize_t* picked(const Py_ssize_t[::1] picks) noexcept:
    if picks is None:
        return NULL
    return &picks[0]


cdef inline Layout layout_of(const number[:, :] values, const Py_ssize_t[::1] rows) noexcept:
    cdef Layout layout
    layout.n = values.shape[0] if rows is None else rows.shape[0]
    layout.row_step = values.strides[0] // <Py_ssize_t>sizeof(number)
    layout.column_step = values.strides[1] // <Py_ssize_t>sizeof(number)
    layout.rows = picked(rows)
    return layout


cdef inline Py_ssize_t strip_panels(
    const Layout* layout, Py_ssize_t columns, Py_ssize_t depth
) noexcept nogil:
    """How many panels, of `depth` running sums each, to take down the rows together."""
    if llabs(layout.column_step) >= llabs(layout.row_step):
        return 1
    return min(STRIP_BYTES // (depth * <Py_ssize_t>sizeof(lanes)), columns // LANES) + 1


cdef inline double offset(number value, number origin) noexcept nogil:
    """value - origin, rounded only once."""
    if number is int64_t or number is uint64_t:
        if value < origin:
            return -<double>(<uint64_t>origin - <uint64_t>value)
        return <double>(<uint64_t>value - <uint64_t>origin)
    else:
        return <double>value - <double>origin


cdef inline Py_ssize_t row_start(const Layout* layout, Py_ssize_t i) noexcept nogil:
    return (layout.rows[i] if layout.rows else i) * layout.row_step


cdef inline number first_finite(const number* column, const Layout* layout) noexcept nogil:
    """Measured from one of its own cells, a column keeps its digits and a constant is all 0."""
    cdef Py_ssize_t i
    cdef number value
    for i in range(layout.n):
        value = column[row_start(layout, i)]
        if value - value == 0:
            return value
    return 0


cdef inline void open_panel(
    Panel* panel, const number* values, const Layout* layout, const Py_ssize_t* columns,
    Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t lane, column
    panel.adjacent, panel.has_gaps = True, False
    for lane in range(LANES):
        column = min(first + lane, count - 1)
        panel.starts[lane] = (columns[column] if columns else column) * layout.column_step
        (<number*>panel.origins)[lane] = first_finite(values + panel.starts[lane], layout)
        panel.adjacent &= panel.starts[lane] == panel.starts[0] + lane


cdef inline lanes offsets(const number* cells, const number* origins, bint shared) noexcept nogil:
    cdef lanes vector
    cdef int32_t widened[LANES]
    cdef Py_ssize_t lane
    if number is int64_t or number is uint64_t:
        for lane in range(LANES):
            (<double*>&vector)[lane] = offset(cells[lane], origins[0 if shared else lane])
        return vector
    elif number is int8_t or number is uint8_t or number is int16_t or number is uint16_t:
        for lane in range(LANES):
            widened[lane] = <int32_t>cells[lane] - origins[0 if shared else lane]
        return lanes_at(widened)
    else:
        vector = (<const lanes*>cells)[0] if number is double else lanes_at(cells)
        return vector - <double>origins[0] if shared else vector - lanes_at(origins)


cdef inline lanes as_lanes(const number* cells) noexcept nogil:
    cdef number zero = 0
    if number is double:
        return (<const lanes*>cells)[0]
    elif number is int64_t or number is uint64_t or number is float:
        return lanes_at(cells)
    else:
        return offsets(cells, &zero, True)


cdef inline void read_tile(
    lanes* tile, const Panel* panel, const number* values, const Layout* layout, Py_ssize_t top
) noexcept nogil:
    """Rows from `top` on, less each column's origin. Rows past the end read as 0."""
    cdef Py_ssize_t i, lane, part, ahead, height = min(<Py_ssize_t>HEIGHT, layout.n - top)
    cdef const number* cells
    cdef number origins[LANES]
    cdef number scattered[LANES]
    cdef lanes square[LANES]
    memcpy(origins, panel.origins, sizeof(origins))
    # `ahead` leads from a cell to one that is read soon. Fetching it early halves the time.
    if panel.adjacent:
        ahead = 768 // sizeof(number) if layout.rows else HEIGHT * layout.row_step
        for i in range(height):
            cells = values + panel.starts[0] + row_start(layout, top + i)
            PREFETCH(<size_t>cells + ahead * sizeof(number), TO_L1)
            tile[i] = offsets(cells, origins, False)
    elif layout.row_step == 1 and not layout.rows and height == HEIGHT:
        ahead = min(<Py_ssize_t>(1536 // sizeof(number)), layout.n)
        if top + ahead >= layout.n:
            ahead += LANES * layout.column_step - layout.n
        for part in range(HEIGHT // LANES):
            for lane in range(LANES):
                cells = values + panel.starts[lane] + top + part * LANES
                PREFETCH(<size_t>cells + ahead * sizeof(number), TO_L1)
                square[lane] = offsets(cells, origins + lane, True)
            transpose_lanes(square)
            for i in range(LANES):
                tile[part * LANES + i] = square[i]
    else:
        ahead = LANES * layout.column_step + top * layout.row_step
        for lane in range(LANES):
            PREFETCH(<size_t>values + (panel.starts[lane] + ahead) * sizeof(number), TO_L1)
            PREFETCH(<size_t>values + (panel.starts[lane] + ahead) * sizeof(number) + 64, TO_L1)
        for i in range(height):
            cells = values + row_start(layout, top + i)
            for lane in range(LANES):
                scattered[lane] = cells[panel.starts[lane]]
            tile[i] = offsets(scattered, origins, False)
    for i in range(height, HEIGHT):
        tile[i] = ZEROS


cdef inline void mark_gaps(double* tile, double* gaps) noexcept nogil:
    """Where a cell is missing, set it to 0 and its gap to 1."""
    cdef Py_ssize_t i
    cdef double cell
    for i in range(HEIGHT * LANES):
        cell = tile[i]
        gaps[i] = 0.0 if cell == cell else 1.0
        tile[i] = cell if cell == cell else 0.0
