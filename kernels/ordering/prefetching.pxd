# Fetches the next columns from memory, a few cache lines at a time, while this one is sorted.
from kernels.simd.vectors cimport PREFETCH, TO_L2


cdef struct Prefetcher:  # `pieces` stretches of `length` bytes, `stride` apart
    const char* start
    Py_ssize_t length
    Py_ssize_t stride
    Py_ssize_t pieces
    const Py_ssize_t* rows  # unless NULL, each piece is one cell, `stride` times its row away
    Py_ssize_t done  # bytes of the current stretch
    Py_ssize_t pace  # cache lines at a time


cdef inline void prefetch(Prefetcher* ahead) noexcept nogil:
    cdef Prefetcher state = ahead[0]
    cdef Py_ssize_t k, lines = state.pace
    if state.rows != NULL:
        lines = min(8 * lines, state.pieces)  # each cell may have a cache line to itself
        for k in range(lines):
            PREFETCH(<size_t>(state.start + state.rows[k] * state.stride), TO_L2)
        ahead.rows, ahead.pieces = state.rows + lines, state.pieces - lines
        return
    while lines and state.pieces:
        PREFETCH(<size_t>(state.start + state.done), TO_L2)
        lines -= 1
        state.done += 64
        if state.done >= state.length:
            state.start, state.pieces, state.done = state.start + state.stride, state.pieces - 1, 0
    ahead[0] = state
