# The concordance weights of an incomplete column count only its observed rows, so each column has
# its own. They are running counts when the rows are read in the order of y.
from libc.stdint cimport int8_t

from kernels.simd.panels cimport HEIGHT, mark_gaps
from kernels.simd.vectors cimport ZEROS, lanes


cdef struct PairSums:
    lanes unit  # scales the cells
    lanes later  # observed rows after the current run of ties in y
    lanes events  # observed events before it
    lanes exposure  # comparable pairs whose event is not after it
    lanes run[3]  # the count, sum and sum of squares of its cells
    lanes total  # of all cells
    lanes product  # cells times weights
    lanes powers[3]  # the weights' second, third and fourth
    lanes exposed[2]  # cells and squared cells times exposure


cdef inline void add_pairs(
    PairSums* sums, lanes* tile, const int8_t* closes, Py_ssize_t height
) noexcept nogil:
    cdef PairSums s = sums[0]
    cdef lanes gaps[HEIGHT]
    cdef lanes cell, weight, term
    cdef Py_ssize_t i
    mark_gaps(<double*>tile, <double*>gaps)
    for i in range(height):
        cell = tile[i] * s.unit
        s.run[0] += 1 - gaps[i]
        s.run[1] += cell
        s.run[2] += cell * cell
        if not closes[i]:
            continue
        s.later -= s.run[0]
        weight = s.events
        if closes[i] > 0:
            weight -= s.later
            s.events += s.run[0]
            s.exposure += s.run[0] * s.later
        term = s.run[0] * weight * weight
        s.powers[0] += term
        s.powers[1] += term * weight
        s.powers[2] += term * (weight * weight)
        s.total += s.run[1]
        s.product += s.run[1] * weight
        s.exposed[0] += s.run[1] * s.exposure
        s.exposed[1] += s.run[2] * s.exposure
        s.run[0] = s.run[1] = s.run[2] = ZEROS
    sums[0] = s
