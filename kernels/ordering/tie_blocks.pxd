# A chunk of columns as ordered tie blocks: what `ordering` writes and every rank kernel reads.
#
# A row's *position* is its index when all rows are sorted by y. Column c of a chunk has a row
# header[c] of the fields below, and owns the entries from header[c, START] on in each flat array:
#
#   positions[i], i < LISTED
#                           The positions of the listed rows, ascending. Not written when every
#                           row is listed. Unlisted rows are zeros if ZERO_BLOCK is not -1, and
#                           missing otherwise.
#   index[i], i < LISTED    A tie-free column: which listed row has the i-th smallest x.
#                           Any other: the tie block of the i-th listed row.
#   sizes[k], k < BLOCKS    The rows in block k, unlisted zeros included; blocks ascend in x.
#                           Not written for a tie-free column.
#   levels[k], k < BLOCKS   The value of x in block k. Written only on request.
#
# On request too, a column of mostly distinct values comes with RUNS above 0. Its `index` is then
# an order as if it were tie-free, with tied rows by ascending position, and its k-th run of ties
# covers sizes[2k + 1] entries of `index` from entry sizes[2k] on.
from libc.stdint cimport int32_t, int64_t

cdef enum:
    START = 0
    OBSERVED = 1  # rows that are not missing
    LISTED = 2
    BLOCKS = 3  # distinct values
    ZERO_BLOCK = 4
    RUNS = 5
    HEADER_FIELDS = 6


cdef struct Column:  # its row of the header, and its entries of each flat array
    const int64_t* header
    const int32_t* positions
    const int32_t* index
    const int32_t* sizes
    const double* levels  # NULL unless they were asked for


cdef struct Chunk:
    Py_ssize_t columns
    Column arrays  # from their starts


cdef inline Chunk open_chunk(chunk) except *:
    """Valid as long as the arrays of `chunk`, a `pyscreen.measures.tie_blocks.Chunk`, live."""
    cdef const int64_t[:, ::1] header = chunk.header
    cdef const int32_t[::1] positions = chunk.positions, index = chunk.index, sizes = chunk.sizes
    cdef const double[::1] levels = chunk.levels
    cdef Chunk opened = Chunk(header.shape[0], Column(NULL, NULL, NULL, NULL, NULL))
    if opened.columns:
        opened.arrays = Column(&header[0, 0], &positions[0], &index[0], &sizes[0], NULL)
        if levels.shape[0]:
            opened.arrays.levels = &levels[0]
    return opened


cdef inline Column column_at(const Chunk* chunk, Py_ssize_t j) noexcept nogil:
    cdef const Column* arrays = &chunk.arrays
    cdef const int64_t* header = arrays.header + j * HEADER_FIELDS
    cdef Py_ssize_t start = header[START]
    cdef const double* levels = arrays.levels + start if arrays.levels else NULL
    return Column(
        header, arrays.positions + start, arrays.index + start, arrays.sizes + start, levels
    )


cdef inline bint is_tie_free(const int64_t* header) noexcept nogil:
    return header[BLOCKS] == header[LISTED] and header[ZERO_BLOCK] < 0


cdef inline bint rank_observed(
    const int32_t* ranks, const int32_t* positions, Py_ssize_t listed, int32_t* out
) noexcept nogil:
    """Rank y again among an incomplete column's listed rows, and say whether it has ties there."""
    cdef Py_ssize_t i
    cdef int32_t rank = 0, above = 0, ties = 0
    for i in range(listed - 1, -1, -1):
        rank = rank if ranks[positions[i]] == above else <int32_t>i + 1
        ties |= rank != i + 1
        out[i], above = rank, ranks[positions[i]]
    return ties
