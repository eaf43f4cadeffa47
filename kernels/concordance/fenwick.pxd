# Counts of the keys below any key, each update and query in O(log n).
from libc.stdint cimport int32_t


cdef inline void count_in(int32_t* tree, Py_ssize_t size, Py_ssize_t key) noexcept nogil:
    while key < size:
        tree[key] += 1
        key |= key + 1


cdef inline int32_t count_below(const int32_t* tree, Py_ssize_t key) noexcept nogil:
    cdef int32_t count = 0
    while key > 0:
        count += tree[key - 1]
        key &= key - 1
    return count
