"""The sums of powers behind a score's tail, without NumPy's cost for each."""


def power_sums(const double[:] values):
    """Σv², Σv³ and Σv⁴."""
    cdef double second = 0, third = 0, fourth = 0, square
    cdef Py_ssize_t row
    with nogil:
        for row in range(values.shape[0]):
            square = values[row] * values[row]
            second += square
            third += square * values[row]
            fourth += square * square
    return second, third, fourth
