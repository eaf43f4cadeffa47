# Fetches the next columns from memory, a few cache lines at a time, while this one is sorted.

cdef extern from "vectors.h" nogil:
    void PREFETCH(const void*)

cdef struct Prefetcher:  # `pieces` stretches of `length` bytes, `stride` apart
    const char* start
    Py_ssize_t length
    Py_ssize_t stride
    Py_ssize_t pieces
    Py_ssize_t done  # bytes of the current stretch
    Py_ssize_t pace  # cache lines at a time


cdef inline void prefetch(Prefetcher* ahead) noexcept nogil:
    cdef Prefetcher state = ahead[0]
    cdef Py_ssize_t lines = state.pace
    while lines and state.pieces:
        PREFETCH(state.start + state.done)
        lines -= 1
        state.done += 64
        if state.done >= state.length:
            state.start, state.pieces, state.done = state.start + state.stride, state.pieces - 1, 0
    ahead[0] = state
