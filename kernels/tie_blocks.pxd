# A chunk of columns as ordered tie blocks: what `ordering` writes and every rank kernel reads.
#
# A row's *place* is its position when all rows are sorted by y. Column c of a chunk has a row
# header[c] of the fields below, and owns the entries from header[c, START] on in each flat array:
#
#   places[i], i < LISTED   The places of the listed rows, ascending. Not written when every row
#                           is listed. Unlisted rows are zeros if ZERO_BLOCK
#                           is not -1, and missing otherwise.
#   index[i], i < LISTED    A tie-free column: which listed row has the i-th smallest x.
#                           Any other: the tie block of the i-th listed row.
#   sizes[k], k < BLOCKS    The rows in block k, unlisted zeros included; blocks ascend in x.
#                           Not written for a tie-free column.
#   levels[k], k < BLOCKS   The value of x in block k. Written only on request.
#
# On request too, a column of mostly distinct values comes with RUNS above 0. Its `index` is then
# an order as if it were tie-free, with tied rows by ascending place, and its k-th run of ties
# covers sizes[2k + 1] entries of `index` from entry sizes[2k] on.
from libc.stdint cimport int32_t, int64_t

cdef enum:
    START = 0
    OBSERVED = 1  # rows that are not missing
    LISTED = 2
    BLOCKS = 3  # distinct values
    ZERO_BLOCK = 4
    RUNS = 5


cdef inline bint is_tie_free(const int64_t* header) noexcept nogil:
    return header[BLOCKS] == header[LISTED] and header[ZERO_BLOCK] < 0


cdef inline bint rank_observed(
    const int32_t* ranks, const int32_t* places, Py_ssize_t listed, int32_t* out
) noexcept nogil:
    """Rank y again among an incomplete column's listed rows, and say whether it has ties there."""
    cdef Py_ssize_t i
    cdef int32_t rank = 0, above = 0, ties = 0
    for i in range(listed - 1, -1, -1):
        rank = rank if ranks[places[i]] == above else <int32_t>i + 1
        ties |= rank != i + 1
        out[i], above = rank, ranks[places[i]]
    return ties
